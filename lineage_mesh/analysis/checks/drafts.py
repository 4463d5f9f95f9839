"""What a proposal's scripts leave of each table, once all their statements have run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lineage_mesh.analysis.checks.tables import Named, Tables
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.checks import ProposedScript
from lineage_mesh.model.names import column_key
from lineage_mesh.sql.orders import Resolved
from lineage_mesh.sql.results import Alteration, Column, Output, Table


@dataclass
class Draft:
    """Columns are by their keys."""

    named: Named
    origin: str | None = None  # of the last statement that changed it
    routine: str | None = None  # whose body holds the last statement about it
    is_gone: bool = False
    new_name: str | None = None
    is_made: bool = False  # by the proposal, in place of whatever had the name
    columns: Sequence[Column] | None = None  # all that it is left with, if that is known
    altered: dict[str, Alteration] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)  # the columns that it had at some point
    origins: dict[str, str] = field(default_factory=dict)  # of the alterations
    reads: list[Output] = field(default_factory=list)  # the statements that now fill it

    def alter(self, change: Alteration, origin: str) -> None:
        """Adds it to the earlier ones of the column, under the name that the column had at first."""
        name = column_key(change.column)
        renamed = (
            it for it in self.altered.values() if not it.dropped and column_key(it.name or it.column) == name
        )
        earlier = next(renamed, None)
        if earlier is None and name in self.altered:
            return  # a new column, with the name of one that went
        before = earlier or Alteration(change.column)
        key = column_key(before.column)
        self.altered[key] = Alteration(
            before.column, change.dropped, change.name or before.name, change.type or before.type
        )
        self.origins[key] = origin

    def is_emptied(self, key: str) -> bool:
        """Whether a column was dropped or renamed, and nothing fills the one that took its name."""
        change = self.altered.get(key)
        if not change or not (change.dropped or column_key(change.name or key) != key):
            return False
        names = {key, *(first for first, it in self.altered.items() if column_key(it.name or "") == key)}
        fills = (it for it in self.reads if it.action not in ("alter", "create") or it.sources)
        return not any(column_key(edge.target_column or "") in names for it in fills for edge in it.edges)


class Drafts:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.by_identity: dict[str, Draft] = {}
        self.doubts: list[Gap] = []
        self.of_jobs: list[tuple[str, Output]] = []

    def of(self, named: Named) -> Draft:
        return self.by_identity.setdefault(named.identity, Draft(named))

    def run(self, script: ProposedScript, resolved: Resolved) -> None:
        place = f"{script.name}, line" if script.name else "line"
        for line, reason in resolved.unchecked:
            self.doubts.append(Gap("unread_sql", f"{place} {line}: {reason}"))
        statements = resolved.lineage.statements
        for statement in statements:
            origin = f"{place} {statement.line}"
            if len(statements) == 1 and any(it.sources and not it.table for it in statement.outputs):
                self.doubts.append(Gap("unread_sql", f"{origin}: nothing says what this query builds"))
            if statement.error:
                self.doubts.append(Gap("unread_sql", f"{origin}: {statement.error}"))
            # First, so that each table of a swap is there at the end.
            for output in statement.outputs:
                if output.table and (old := self._draft(output.previous)):
                    self._remove(old, origin, output.table.name)
            for output in statement.outputs:
                self._doubt(output, origin)
                if script.job:
                    self.of_jobs.append((script.job, output))
                if output.mapping or not (draft := self._draft(output.table)):
                    continue
                # A procedure that is only defined does not bring a table back.
                if not (draft.is_gone and statement.routine not in (None, draft.routine)):
                    draft.routine = statement.routine
                    self._apply(draft, output, origin)

    def _draft(self, table: Table | None) -> Draft | None:
        if table is None or table.local or table.kind == "path":
            return None
        return self.of(self._tables.of_sql(table))

    def _apply(self, draft: Draft, output: Output, origin: str) -> None:
        if output.action == "drop":
            self._remove(draft, origin, None)
            return
        if output.action in ("create", "rename"):
            if draft.is_gone or output.action == "rename" or output.sources:  # else it may be IF NOT EXISTS
                draft.altered = {}
            draft.is_made, draft.is_gone, draft.new_name, draft.columns = True, False, None, output.schema
            draft.reads, draft.origin = [], origin
        elif output.schema:
            draft.columns, draft.origin = output.schema, origin
        draft.added.update(column_key(it.name) for it in output.schema or ())
        for change in output.altered:
            draft.alter(change, origin)
        draft.reads.append(output)

    def _remove(self, draft: Draft, origin: str, new_name: str | None) -> None:
        draft.is_gone, draft.new_name, draft.origin, draft.reads = True, new_name, origin, []

    def _doubt(self, output: Output, origin: str) -> None:
        for each in output.unresolved:
            if each.reason == "opaque" and output.table is None:
                self.doubts.append(Gap("unread_sql", f"{origin}: it may change any table: {each.subject}"))
            elif each.reason == "unknown_column":
                self.doubts.append(
                    Gap("unknown_column", f"{origin}: no table that it reads has {each.subject}")
                )
