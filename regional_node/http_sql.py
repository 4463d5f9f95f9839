"""The body and parameters of the HTTP route for SQL."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from lineage_mesh.api.http import documented
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.requests import SqlScript
from lineage_mesh.model.times import parse_time
from lineage_mesh.wire.text import decoded
from regional_node.collectors.collected import invalid, parse

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*["}]|\s*\[\s*["\]]')
_ANY = msgspec.json.Decoder(dict[str, Any] | list[Any])
_PARAMETERS = (
    "job",
    "namespace",
    "dialect",
    "default_db",
    "default_schema",
    "event_time",
    "run_id",
    "user",
    "var",
)


class SqlRequest(msgspec.Struct):
    """Scripts; or one script; or SQL text. Parameters give the fields that a script leaves out."""

    scripts: list[SqlScript]


_BODY = documented(SqlRequest)
_BODY["content"]["text/plain"] = {"schema": {"type": "string"}}
SQL_REQUEST = {
    "requestBody": _BODY,
    "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in _PARAMETERS],
}


def read_scripts(body: bytes, parameters: Sequence[tuple[str, str]]) -> list[SqlScript | InvalidInputError]:
    """No statement starts as JSON does, so the content type need not be right."""
    defaults = _defaults(parameters)
    text = "".join(decoded([body]))
    document = parse(text.encode(), _ANY, "body") if _JSON.match(text) else [text]
    if isinstance(document, dict) and "scripts" in document:
        scripts = document.pop("scripts")
        defaults.update(document)
    else:
        scripts = [document] if isinstance(document, dict) else document
    if not isinstance(scripts, list) or not scripts:
        raise InvalidInputError("must be a list of one script or more", field="scripts")
    return [_script({"sql": each} if isinstance(each, str) else each, defaults) for each in scripts]


def _defaults(parameters: Sequence[tuple[str, str]]) -> dict[str, Any]:
    defaults: dict[str, Any] = {}
    for name, value in parameters:
        if name not in _PARAMETERS:
            raise InvalidInputError("is not a parameter of this route", field=name[:100])
        if name != "var":
            defaults[name] = value
        elif "=" in value:
            defaults.setdefault("variables", {}).update([value.split("=", 1)])
        else:
            raise InvalidInputError("must be NAME=VALUE", field=name)
    return defaults


def _script(given: object, defaults: dict[str, Any]) -> SqlScript | InvalidInputError:
    try:
        if isinstance(given, dict):
            given = {**defaults, **{name: value for name, value in given.items() if value is not None}}
            if isinstance(given.get("event_time"), str):
                given["event_time"] = parse_time(given["event_time"], "event_time")
        return msgspec.convert(given, SqlScript)
    except msgspec.ValidationError as error:
        problem = invalid(error, "script")
        return InvalidInputError(problem.message, field=(problem.field or "").removeprefix("script."))
    except InvalidInputError as error:
        return error.detached()
