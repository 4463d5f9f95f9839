"""Resolves a script, or each case of a JSON Lines file."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Options, Schemas
from lineage_mesh.sql.summary import Summary, summarize
from lineage_mesh.wire.documents import split_documents
from lineage_mesh.wire.text import decoded
from mesh_cli.ingest.reading import Reader
from mesh_cli.ingest.sources import named_source
from mesh_cli.parse.schemas import schemas_in_ddl, schemas_in_map


class _Case(msgspec.Struct):
    sql: str
    dialect: str | None = None
    schema: Any = None
    default_db: str | None = None
    default_schema: str | None = None


def read_schemas(file: str | None, options: Options) -> Schemas:
    text = read_text(file) if file else ""
    if text.strip() and not text.lstrip().startswith(("{", "[")):
        return schemas_in_ddl(text, options)
    try:
        return schemas_in_map(json.loads(text) if text.strip() else None)
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"not valid JSON: {error}", field="schema") from None


def parse_script(file: str, options: Options, schemas: Schemas) -> Summary:
    return summarize(Resolver().resolve(read_text(file), options, schemas))


def parse_cases(file: str, options: Options, schemas: Schemas) -> Iterator[dict[str, object]]:
    """One answer for each case, in order. What a case leaves out comes from the flags."""
    resolver = Resolver()
    for line, data in split_documents(_chunks(file)):
        document: Any = None
        try:
            document = json.loads(data)
            case = msgspec.convert(document, _Case)
            own = Options(
                case.dialect or options.dialect,
                case.default_db or options.default_db,
                case.default_schema or options.default_schema,
                options.variables,
            )
            known = schemas if case.schema is None else schemas_in_map(case.schema)
            summary = summarize(resolver.resolve(case.sql, own, known))
        except (ValueError, RecursionError, InvalidInputError) as error:
            summary = Summary([], [], [], 0, error=f"the case on line {line} cannot be used: {error}")
        yield {
            "id": document.get("id") if isinstance(document, dict) else None,
            **msgspec.to_builtins(summary),
        }


def read_text(file: str) -> str:
    text = "".join(decoded(_chunks(file)))
    if "\0" in text:
        raise InvalidInputError(f"{file} is not text")
    return text


def _chunks(file: str) -> Iterator[bytes]:
    source = named_source(file)
    reader = Reader(source, lambda _: None, lambda: None)
    yield from reader.chunks()
    if reader.failure:
        raise InvalidInputError(f"{source.label}: {reader.failure}")
