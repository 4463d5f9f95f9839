"""Takes literals, credentials and error text out of what becomes a fact, and so leaves the region."""

import re
from collections.abc import Container

from lineage_mesh.model.facts import digest

_MAX_EXPRESSION = 4096
_USER = re.compile(r"(?<=://)[^/?#]*@|(?<=://)[^/@:]*:(?!\d+(?:[/,]|$))[^@]*@|(?<=:thin:)[^@]*@")
_PARAMETERS = re.compile(r"[?;][\w.%\- ]+=.*", re.S)
_AZURE_CONTAINER = re.compile(r"(abfss?|wasbs?)://[^:/@]+@", re.I)
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<quoted>"(?:[^"]|"")*(?:"|\Z))
    |(?P<name>`[^`]*`)
    |'''.*?(?:'''|\Z)|'(?:[^']|'')*(?:'|\Z)
    |(?<![\w$])(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?:(?P=tag)|\Z)
    |(?<![\w$#])\d[\w.]*""",
    re.S | re.X,
)
_ERROR_CLASS = re.compile(r"\b(?:[a-z_]\w*\.)*[A-Z]\w{0,80}(?:Error|Exception)\b")


def without_credentials(text: str) -> str:
    """A namespace or a name, less any user, password and URL parameters."""
    if "@" in text and not _AZURE_CONTAINER.match(text):
        text = _USER.sub("", text)
    return _PARAMETERS.sub("", text) if "=" in text else text


def without_literals(expression: str, identifiers: Container[str] = ()) -> str:
    """Double quotes hold a string in some dialects, so only known `identifiers` (lower case) keep theirs."""
    if escaped := re.search(r"\\['\"]", expression):
        # Dialects disagree on where such a string ends, so nothing after its start can be trusted.
        expression = re.split("['\"]", expression[: escaped.end()], maxsplit=1)[0] + "'"

    def mask(token: re.Match[str]) -> str:
        if token["comment"]:
            return " "
        known = token["name"] or (token["quoted"] and token["quoted"].strip('"').lower() in identifiers)
        return token[0] if known else "?"

    masked = " ".join(_TOKEN.sub(mask, expression).split())
    return masked if len(masked) <= _MAX_EXPRESSION else masked[:_MAX_EXPRESSION] + " ..."


def fingerprint(sql: str) -> str:
    """The same for statements that differ only in values, comments, spacing and case."""
    shape = _TOKEN.sub(lambda token: token["quoted"] or token["name"] or " ?"[not token["comment"]], sql)
    shape = re.sub(r"\?(?:\s*,\s*\?)+", "?", " ".join(shape.lower().split()))
    return digest(shape.encode()).hex()[:16]


def error_class(*texts: str | None) -> str | None:
    found = (_ERROR_CLASS.search(text[:20_000]) for text in texts if text)
    return next((match[0][-200:] for match in found if match), None)
