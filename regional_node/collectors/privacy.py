"""Takes literals, credentials and error text out of what becomes a fact, and so leaves the region."""

import re
from collections.abc import Container

from lineage_mesh.model.facts import digest

_MAX_EXPRESSION = 4096
_USER = re.compile(
    r"(?<=://)[^/?#]*@|(?<=://)[^/@:]*:[^@]*@(?=[\w.-]+(?::\d+)?(?:[/?;]|$))|(?<=:thin:)[^@]*@|^[^:/@]+:(?!//|\w+:)[^@]*@"
)
_PARAMETERS = re.compile(r"[?;][\w.%\- ]+=.*", re.S)
_SECRET = r"[\w.-]*(?:password|passwd|pwd|secret|token|sig|signature|credential|key)[\w.-]*="
_SECRET_SETTING = re.compile(rf"(?:^|[\s:,&]){_SECRET}(?:'[^']*'|[^\s;&]*);?", re.I)
_SIGNED = re.compile(rf"\?(?:[^?]*&)?{_SECRET}.*", re.I | re.S)
_URL_ID = re.compile(r"(?<![^/])(?:\d+|[0-9a-f-]{16,}|[^/@]+@[^/]+)(?![^/])", re.I)
_SUBQUERY = re.compile(r"[(\s]*(?:select|with)\s", re.I)
_AZURE_CONTAINER = re.compile(r"(abfss?|wasbs?)://[^:/@]+@", re.I)
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|(?<!\w)\#\s[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<quoted>"(?:[^"]|"")*(?:"|\Z))
    |(?P<name>`[^`]*`)
    |(?<!\w)[nN]?[qQ]'.*?(?:[\])}>!]'|\Z)
    |'''.*?(?:'''|\Z)|'(?:[^']|'')*(?:'|\Z)
    |(?<![\w$])(?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?:(?P=tag)|\Z)
    |(?<![\w$\#])\d[\w.]*""",
    re.S | re.X,
)
_ERROR_CLASS = re.compile(r"\b(?:[a-z_]\w*\.)*[A-Z]\w{0,80}(?:Error|Exception)\b")
# Airflow's time-outs, Spark's error conditions, dbt's headings and Python's plainest exception.
_OTHER_CLASS = re.compile(
    r"\b(?:[a-z_]\w*\.)*Airflow[A-Za-z]{0,40}Timeout\b|(?<=^\[)[A-Z]+(?:[_.][A-Z]+){1,12}(?=\])"
    r"|^(?:Database|Compilation|Runtime|Parsing|Dependency) Error\b|^Exception(?=:)",
    re.M,
)


def without_credentials(text: str) -> str:
    """A namespace or a URL, less any user, password and URL parameters."""
    if "@" in text and not _AZURE_CONTAINER.match(text):
        text = _USER.sub("", text)
    return _SECRET_SETTING.sub("", _PARAMETERS.sub("", text)) if "=" in text else text


def without_values(name: str, namespace: str) -> str:
    """A dataset's name, less what it may hold as a URL, a signed path or a JDBC subquery."""
    if namespace.lower().startswith(("http://", "https://")):
        return _URL_ID.sub("{id}", name.partition("?")[0]) or "/"
    if _SUBQUERY.match(name):
        return without_literals(name)
    if "://" in name:
        return without_credentials(name)
    return _SIGNED.sub("", name) if "?" in name else name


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
    found = (form.search(text[:20_000]) for form in (_ERROR_CLASS, _OTHER_CLASS) for text in texts if text)
    return next((match[0][-200:].replace(" ", "") for match in found if match), None)
