"""Column lineage from compiled SQL. Parents are resolved first, so that their columns expand stars."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import Name
from lineage_mesh.model.names import column_key
from lineage_mesh.sql.dialects import dialect_named
from lineage_mesh.sql.results import Column, Options, Output, ScriptLineage, Table
from regional_node.collectors.dbt.artifacts import CatalogTable
from regional_node.collectors.dbt.descriptions import catalog_columns
from regional_node.collectors.dbt.project import Project, code_of
from regional_node.collectors.dbt.snapshots import with_history_columns
from regional_node.collectors.sql.naming import Naming
from regional_node.collectors.sql.pool import ParserPool, Task
from regional_node.collectors.sql.schemas import History, fixed

_ENGINES = {
    "fabric": "tsql",
    "synapse": "tsql",
    "glue": "spark",
    "watsonx_presto": "trino",
    "materialize": "postgres",
}

Columns = tuple[Column, ...]


class Resolved(NamedTuple):
    outputs: dict[str, Output]  # by id, of the nodes whose SQL was read
    errors: dict[str, str]
    schemas: dict[Name, Columns]  # of the tables whose columns the artifacts give in full
    asked: set[Name]  # the tables whose columns had to be asked of the node


def dialect_of(adapter: str | None) -> str:
    try:
        return dialect_named(_ENGINES.get(adapter or "", adapter or "ansi")).name
    except InvalidInputError:
        return "ansi"


class Names:
    """Names the tables in a project's SQL. One that the manifest has gets the manifest's spelling."""

    def __init__(self, project: Project) -> None:
        self._others = Naming(project.place.namespace, dialect_of(project.metadata.adapter_type))
        self._known: dict[str, set[Name]] = {}
        for name in project.tables.values():
            # Some adapters leave the database out of their SQL.
            for spelling in {name.name.lower(), ".".join(name.name.lower().split(".")[-2:])}:
                self._known.setdefault(spelling, set()).add(name)

    def __call__(self, table: Table) -> Name:
        fitting = self._known.get(table.name.lower(), ()) if table.kind != "path" else ()
        exact = (name for name in fitting if name.name == table.name)
        return next(exact, None) or (min(fitting) if fitting else self._others(table))


async def resolve_columns(
    project: Project, catalog: dict[str, CatalogTable], pool: ParserPool, known: Callable[[Name], History]
) -> Resolved:
    """A model's columns are its SQL's, which may be newer than the catalog's. `known` has the node's."""
    stored = {project.tables[unique_id]: catalog_columns(table) for unique_id, table in catalog.items()}
    resolved = Resolved({}, {}, dict(stored), set())
    names, dialect = Names(project), dialect_of(project.metadata.adapter_type)

    def schemas(table: Table) -> History:
        name = names(table)
        if name in resolved.schemas:
            return fixed(resolved.schemas[name])
        resolved.asked.add(name)
        return known(name)

    for layer in _layers(project):
        nodes = [project.nodes[unique_id] for unique_id in layer]
        tasks = [
            Task(code_of(node) or "", Options(dialect, _default_db(node.database, dialect)), schemas)
            for node in nodes
        ]
        for unique_id, node, parsed in zip(layer, nodes, await pool.resolve(tasks), strict=True):
            pool.count("dbt", [parsed.lineage])
            output = _query(parsed.lineage)
            if isinstance(output, str):
                resolved.errors[unique_id] = output
                continue
            if node.resource_type == "snapshot":
                output = with_history_columns(output, node.config)
            resolved.outputs[unique_id] = output
            name = project.tables[unique_id]
            if _lists_all_columns(output):
                kept = stored.get(name, ()) if node.config.materialized in ("incremental", "snapshot") else ()
                resolved.schemas[name] = _with_leftovers(output, kept)
    return resolved


def _default_db(database: str | None, dialect: str) -> str | None:
    return database if dialect_named(dialect).name_parts == 3 else None


def _layers(project: Project) -> Iterator[list[str]]:
    compiled = {each for each in project.outputs if each in project.tables and code_of(project.nodes[each])}
    sorter = TopologicalSorter({each: compiled.intersection(project.parents(each)) for each in compiled})
    try:
        sorter.prepare()
    except CycleError:  # dbt parses such a project, though it will not run it
        yield sorted(compiled)
        return
    while layer := sorted(sorter.get_ready()):
        yield layer
        sorter.done(*layer)


def _query(lineage: ScriptLineage) -> Output | str:
    """What the model's SELECT returns, or why that is not known. Settings may come before it."""
    last = lineage.statements[-1] if lineage.statements else None
    if last is not None and last.error:
        return f"line {last.line}: {last.error}"
    queries = [output for output in (last.outputs if last else ()) if output.table is None]
    return queries[0] if queries else "it is not a query"


def _lists_all_columns(output: Output) -> bool:
    hidden = any(
        each.target_column is None and each.reason in ("unknown_schema", "opaque")
        for each in output.unresolved
    )
    return bool(output.written) and not output.stars and not hidden


def _with_leftovers(output: Output, stored: Columns) -> Columns:
    """A table that is not rebuilt keeps the columns that its SQL no longer gives."""
    columns = output.schema or tuple(Column(name) for name in output.written)
    keys = {column_key(column.name) for column in columns}
    return (*columns, *(column for column in stored if column_key(column.name) not in keys))
