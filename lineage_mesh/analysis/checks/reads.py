"""What a proposal's own SQL reads."""

from lineage_mesh.analysis.checks.tables import Tables
from lineage_mesh.analysis.view import View
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN
from lineage_mesh.sql.results import Output, Table

Reader = int | str  # the asset that is written, or a job's name
_ANY = -1


class Reads:
    def __init__(self, view: View, tables: Tables) -> None:
        self._columns, self._tables = view.fold.columns, tables
        self._named: set[tuple[Reader, int, int]] = set()
        self._possible: set[tuple[Reader, int, int]] = set()

    def __bool__(self) -> bool:
        return bool(self._named)

    def add(self, reader: Reader, output: Output) -> None:
        find_key = self._columns.find_key
        named = [(table, ASSET) for table in output.sources]
        named += [(edge.source, find_key(edge.source_column) or ASSET) for edge in output.edges]
        self._named.update((reader, it, key) for table, key in named for it in self._assets(table))
        keys = [_ANY] if output.stars else []
        for each in output.unresolved:
            is_of_column = each.reason in ("unknown_column", "ambiguous_column")
            parts = each.subject.split(".")
            keys += [find_key(part) or ASSET for part in parts] if is_of_column else [_ANY]
        for table in output.sources:
            assets = self._assets(table)
            self._possible.update((reader, it, key) for it in assets for key in keys)
            if not assets and "${" in table.name:  # such as an ephemeral model
                self._possible.add((reader, _ANY, _ANY))

    def names(self, reader: Reader, source: int, column: int) -> bool:
        return any((reader, source, key) in self._named for key in self._keys(column))

    def may_read(self, reader: Reader, source: int, column: int) -> bool:
        wanted = [(_ANY, _ANY), *((source, key) for key in (_ANY, *self._keys(column)))]
        return self.names(reader, source, column) or any((reader, *it) in self._possible for it in wanted)

    def _keys(self, column: int) -> tuple[int, ...]:
        """A field is read with its struct."""
        return (column, *self._columns.relatives.get(column, ())) if column >= FIRST_COLUMN else (ASSET,)

    def _assets(self, table: Table) -> tuple[int, ...]:
        return () if table.local else self._tables.of_sql(table).assets
