"""The schemas given to `parse`: a map of tables to columns, or the DDL that makes them."""

from collections.abc import Iterator

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Column, Options, Schemas
from lineage_mesh.sql.summary import schemas_from

_EXPECTED = 'expected {"db.table": {"column": "type"}}'


def schemas_in_map(document: object) -> Schemas:
    return schemas_from(dict(tables_in_map(document or {})))


def schemas_in_ddl(script: str, options: Options) -> Schemas:
    tables: dict[str, tuple[Column, ...]] = {}
    for statement in Resolver(0).resolve(script, options, lambda _: None).statements:
        if statement.error:
            raise InvalidInputError(f"line {statement.line}: {statement.error}", field="schema")
        tables |= {each.table.name: each.schema for each in statement.outputs if each.table and each.schema}
    return schemas_from(tables)


def tables_in_map(entry: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Column]]]:
    """Tables may also be nested under their databases, and list their columns without types."""
    name = ".".join(path)
    if isinstance(entry, list) and path and all(isinstance(column, str) for column in entry):
        yield name, list(map(Column, entry))
    elif not isinstance(entry, dict):
        raise InvalidInputError(f"{_EXPECTED}, but {name or 'it'} is not a map", field="schema")
    elif path and not any(isinstance(value, (dict, list)) for value in entry.values()):
        yield name, [Column(str(column), str(type_) if type_ else None) for column, type_ in entry.items()]
    else:
        for key, value in entry.items():
            yield from tables_in_map(value, (*path, str(key)))
