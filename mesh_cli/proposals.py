"""Reads the flags and files of `check`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from lineage_mesh.model.checks import Action, ProposedChange, ProposedColumn, ProposedSchema, ProposedScript
from lineage_mesh.model.errors import InvalidInputError
from mesh_cli.ingest.sql import lasting_name
from mesh_cli.parse.inputs import read_text
from mesh_cli.parse.schemas import tables_in_map

_NO_TYPE = ("null", "~")  # as YAML spells it
_DROPS = (Action.DROP_COLUMN, Action.DROP_TABLE)


def flagged_changes(flags: Iterable[tuple[Action, Sequence[str] | None]]) -> list[ProposedChange]:
    changes = []
    for action, values in flags:
        for value in values or ():
            name, _, to = (value, "", "") if action in _DROPS else value.partition("=")
            if not name.strip():
                raise InvalidInputError(f"{value!r} names nothing", field=action.replace("_", "-"))
            named = {"dataset" if action.is_of_table else "column_fqn": name.strip()}
            changes.append(ProposedChange(action=action, to=to.strip() or None, **named))
    return changes


def read_files(
    sql_files: Sequence[str], schema_files: Sequence[str], job: str | None, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The `scripts` and `schemas` of a check. `settings` are further fields of each script."""
    if job and len(sql_files) != 1:
        raise InvalidInputError("names the job of exactly one SQL file", field="job")
    scripts, schemas = [], []
    for file in sql_files:
        own = job or (None if file == "-" else lasting_name(Path(file)).removesuffix(".gz"))
        scripts.append(ProposedScript(sql=_text(file), name=_label(file), job=own, **settings))
    for file in schema_files:
        text = _text(file)
        if file.lower().endswith((".yaml", ".yml", ".json")) or text.lstrip().startswith(("{", "[")):
            schemas += _schemas(file, text)
        else:
            scripts.append(ProposedScript(sql=text, name=_label(file), **settings))
    return {"scripts": scripts, "schemas": schemas}


def _label(file: str) -> str:
    return "standard input" if file == "-" else file


def _text(file: str) -> str:
    """An empty one is more likely a fault of the pipeline than a safe change."""
    text = read_text(file)
    if not text.strip():
        raise InvalidInputError(f"{_label(file)} is empty")
    return text


def _schemas(file: str, text: str) -> list[ProposedSchema]:
    try:
        is_yaml = file.lower().endswith((".yaml", ".yml"))
        # As text, so that columns named `on` or `no` keep their names.
        tables = list(tables_in_map(yaml.load(text, yaml.BaseLoader) if is_yaml else json.loads(text)))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise InvalidInputError(f"{_label(file)}: {' '.join(str(error).split())}", field="schema") from None
    if not tables:
        raise InvalidInputError(f"{_label(file)} has no tables", field="schema")
    return [
        ProposedSchema(
            dataset=name,
            columns=tuple(
                ProposedColumn(name=it.name, type=None if it.type in _NO_TYPE else it.type) for it in columns
            ),
        )
        for name, columns in tables
    ]
