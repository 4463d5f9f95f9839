"""Finds the tables of a run's SQL among the run's own datasets."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lineage_mesh.model.facts import AssetDescription, Name, decode
from lineage_mesh.model.names import NamingRules, last_segment, place_of
from lineage_mesh.sql.dialects import Dialect
from lineage_mesh.sql.results import Column, Table
from regional_node.collectors.openlineage.datasets import Described
from regional_node.collectors.sql.graph_schemas import columns_of
from regional_node.collectors.sql.naming import Naming, physical_name

_RULES = NamingRules()
# Programs give these engines temporary views, which their SQL reads as if they were tables.
_WITH_PROGRAMS = ("spark", "flink")


class Dataset(NamedTuple):
    name: Name
    names: tuple[Name, ...]  # with its symlinks
    columns: tuple[Column, ...] | None


def dataset_of(described: Described, is_dbt: bool) -> Dataset:
    description = decode(described.content.body)
    assert isinstance(description, AssetDescription)
    columns = columns_of(description)
    # Until it has a catalog, dbt lists only the columns that someone has documented, and no types.
    whole = columns and (not is_dbt or all(column.type for column in columns))
    return Dataset(described.name, (described.name, *described.aliases), columns if whole else None)


class Binding:
    """A table that is none of the datasets is taken to be beside them."""

    def __init__(
        self, inputs: Sequence[Dataset], outputs: Sequence[Dataset], dialect: Dialect, engine: str, sql: str
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self._dialect = dialect
        self._engine = engine
        self._sql = sql
        self._sources: dict[Table, Name | None] = {}

    def source(self, table: Table) -> Name | None:
        if table not in self._sources:
            self._sources[table] = self._name(table, self.inputs, self.outputs)
        return self._sources[table]

    def target(self, table: Table) -> Name | None:
        return self._name(table, self.outputs, self.inputs)

    def schema_of(self, table: Table) -> Name | tuple[Column, ...] | None:
        name = self.source(table)
        given = (each.columns for each in (*self.inputs, *self.outputs) if each.name == name and each.columns)
        return next(given, name)

    def _name(self, table: Table, *groups: Sequence[Dataset]) -> Name | None:
        ranked = [
            (closeness, -preference, dataset.name)
            for preference, group in enumerate(groups)
            for dataset in group
            if (closeness := max(self._closeness(table, name) for name in dataset.names))
        ]
        if not ranked:
            return self._beside(table)
        best = {name for *rank, name in ranked if tuple(rank) == max(ranked)[:2]}
        return best.pop() if len(best) == 1 else None

    def _closeness(self, table: Table, name: Name) -> int:
        if table.physical and _RULES.asset(physical_name(table.physical))[:2] == _RULES.asset(name)[:2]:
            return 4
        if table.kind == "path":
            return 3 * (table.name.strip("/") == name.name.strip("/"))
        parts = [part.lower() for part in self._parts(table)]
        if place_of(name.namespace).holds_paths:
            return int(last_segment(name.name.rstrip("/")) == parts[-1])
        known = _parts_of(name)
        shared = min(len(parts), len(known))
        return 0 if parts[-shared:] != known[-shared:] else 3 if parts == known else 2

    def _parts(self, table: Table) -> tuple[str, ...]:
        """Less any that only the engine's defaults put there: the run's own are not known."""
        parts = table.parts
        while len(parts) > 1 and not re.search(rf"\b{re.escape(parts[0])}\b", self._sql, re.I):
            parts = parts[1:]
        return parts

    def _beside(self, table: Table) -> Name | None:
        if table.physical:
            return physical_name(table.physical)
        parts = self._parts(table)
        names = (name for each in (*self.outputs, *self.inputs) for name in each.names)
        sibling = next((name for name in names if place_of(name.namespace).kind == "table"), None)
        if sibling is None or table.kind == "path" or (len(parts) == 1 and self._engine in _WITH_PROGRAMS):
            return None
        known = _parts_of(sibling) if "/" in sibling.name else sibling.name.split(".")
        naming = Naming(sibling.namespace, self._dialect.name)
        name = naming.spelled(Table(parts, quoted=table.quoted)).name
        return Name(sibling.namespace, ".".join([*known[: -len(parts)], name]), scope=sibling.scope)


def _parts_of(name: Name) -> list[str]:
    text = re.sub(r'["`\[\]]', "", name.name.lower())
    if place_of(name.namespace).store == "glue":
        text = text.removeprefix("table/").replace("/", ".")
    return text.split(".")
