"""Fills in ${name}, {{ name }} and $(name), and takes out what only a client program reads."""

import re
from collections.abc import Iterable

# A variable with no value stays in the text as one word, spelled with letters that no script uses.
_OPEN, _CLOSE, _SIGNS = "\u1438", "\u1433", "\u1427\u1428\u1429\u142a"
_HIDDEN = str.maketrans("{}.:- ", _OPEN + _CLOSE + _SIGNS)
_SHOWN = str.maketrans({_OPEN: "${", _CLOSE: "}", **dict(zip(_SIGNS, ".:- ", strict=True))})
_SCOPE = re.compile(r"^(?:hivevar|hiveconf|spark|sparkconf|var|params|var\.value)[:.]", re.I)
_USE = re.compile(r"\$\{(?P<shell>[^{}\n]+)\}|\{\{-?(?P<jinja>[^{}]+?)-?\}\}|\$\((?P<sqlcmd>\w+)\)")
_ASSIGNMENT = (
    r"(?:^|(?<=;))[ \t]*set[ \t]+(?P<name>[\w.:-]+)[ \t]*=(?P<value>[^;\n]*)"
    r"|^[ \t]*:setvar[ \t]+(?P<sqlcmd_name>\w+)[ \t]+(?P<sqlcmd_value>[^\n]*)"
)
_USE_OR_ASSIGNMENT = re.compile(f"{_ASSIGNMENT}|{_USE.pattern}", re.I | re.M)
_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+(\S+)[ \t]*$", re.I | re.M)
_CLIENT_LINE = re.compile(
    r"^\\(?:(?P<copy>copy\s.*)|c(?:onnect)?[ \t]+(?P<database>\w+).*|[a-z.].*)$|^:setvar\s.*$", re.I | re.M
)
_INLINE_ROWS = re.compile(r"(?<=from stdin;\n)(?:.*\n)*?\\\.$", re.I | re.M)
_NOTEBOOK_CELL = re.compile(r"^(?:-- COMMAND -+|%sql)[ \t]*$", re.M)
_JINJA_COMMENT = re.compile(r"\{#.*?#\}", re.S)
_VERSIONED_COMMENT = re.compile(r"/\*!\d{5,6}(.*?)\*/", re.S)  # MySQL runs what is in one
_MAX_VALUE = 100_000  # assignments that double a value would otherwise fill the memory


def prepared(script: str, variables: Iterable[tuple[str, str]]) -> str:
    """Plain SQL, with every statement on the line where it was."""
    script = script.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", " ")
    if "-- COMMAND --" in script or "%sql" in script:
        script = _NOTEBOOK_CELL.sub(";", script)
    if "/*!" in script:
        script = _VERSIONED_COMMENT.sub(r" \1 ", script)
    if "{#" in script:
        script = _JINJA_COMMENT.sub(_blank, script)
    if "${" in script or "{{" in script or "$(" in script:
        script = _substituted(script, {_key(name): value for name, value in variables})
    if "\n\\" in script or script.startswith("\\") or ":setvar" in script:
        script = _CLIENT_LINE.sub(_as_sql, _INLINE_ROWS.sub(_blank, script))
    return _with_semicolons(script) if "elimiter" in script or "ELIMITER" in script else script


def hidden(variable: str) -> str:
    """One word that stands for a variable with no value."""
    return ("{" + re.sub(r"[^\w.:-]+", " ", variable).strip() + "}").translate(_HIDDEN)


def shown(text: str) -> str:
    """Writes the variables that had no value as ${name}."""
    return text.translate(_SHOWN) if _OPEN in text else text


def is_variable(name: str) -> bool:
    return name.startswith(_OPEN) and name.endswith(_CLOSE)


def _substituted(script: str, given: dict[str, str]) -> str:
    values = dict(given)

    def use(found: re.Match[str]) -> str:
        name = (found["shell"] or found["jinja"] or found["sqlcmd"]).strip()
        value = values.get(_key(name))
        return (hidden(name) if value is None else value).replace("\n", " ") + _blank(found)

    def use_or_assign(found: re.Match[str]) -> str:
        if found["name"]:
            values[_key(found["name"])] = _USE.sub(use, found["value"]).strip()[:_MAX_VALUE]
        elif found["sqlcmd_name"]:
            values[_key(found["sqlcmd_name"])] = found["sqlcmd_value"].strip().strip('"')
        else:
            return use(found)
        return _USE.sub(use, found[0])

    return _USE_OR_ASSIGNMENT.sub(use_or_assign, script)


def _key(name: str) -> str:
    return _SCOPE.sub("", name).lower()


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _as_sql(line: re.Match[str]) -> str:
    if line["copy"]:
        return f";{line['copy']};"
    return f";USE {line['database']};" if line["database"] else ""


def _with_semicolons(script: str) -> str:
    first, *rest = _DELIMITER.split(script)
    for delimiter, text in zip(rest[::2], rest[1::2], strict=True):
        first += text.replace(delimiter, ";")
    return first
