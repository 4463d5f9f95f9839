"""Turns a proposal into plain changes: one for each table or column that is dropped, renamed or retyped."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lineage_mesh.analysis.checks.casts import new_casts
from lineage_mesh.analysis.checks.drafts import Draft, Drafts
from lineage_mesh.analysis.checks.models import earlier_versions
from lineage_mesh.analysis.checks.reads import Reads
from lineage_mesh.analysis.checks.tables import Tables
from lineage_mesh.analysis.lookup import Start, find, find_start
from lineage_mesh.analysis.view import UNMAPPED_SHAPES, View
from lineage_mesh.model.answers import Gap, Ref
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.checks import Action, CheckQuestion
from lineage_mesh.model.edges import ASSET, column_of, vertex
from lineage_mesh.model.errors import NotFoundError, TooLargeError
from lineage_mesh.model.names import column_key
from lineage_mesh.model.requests import Direction, Level, Selector
from lineage_mesh.model.type_changes import TypeChange, type_change
from lineage_mesh.sql.orders import Resolved
from lineage_mesh.sql.proposed_text import placeholder
from lineage_mesh.sql.results import Alteration, Column

MAX_CHANGES = 1000


class Change(NamedTuple):
    action: Action
    start: Start
    subject: Ref
    to: str | None
    old_type: str | None
    origin: str | None

    @property
    def retyping(self) -> TypeChange:
        is_stated = self.action == Action.RETYPE_COLUMN and self.to
        return type_change(self.old_type, self.to) if is_stated else TypeChange.INCOMPATIBLE


@dataclass
class Proposal:
    reads: Reads
    changes: list[Change] = field(default_factory=list)
    doubts: list[Gap] = field(default_factory=list)
    new_tables: list[str] = field(default_factory=list)
    jobs: set[str] = field(default_factory=set)  # whose SQL it replaces
    redefined: set[int] = field(default_factory=set)  # assets that it makes anew, or drops
    files: set[int] = field(default_factory=set)  # the writers that are earlier versions of its files


def read_proposal(view: View, question: CheckQuestion, scripts: list[Resolved]) -> Proposal:
    reader = _Reader(view, Tables(view, question))
    for given in question.changes:
        reader.add(given.action, question.selector(given), given.to or None, None)
    drafts = Drafts(reader.tables)
    for script, resolved in zip(question.scripts, scripts, strict=True):
        drafts.run(script, resolved)
    named = [reader.tables.named(question.selector(it), it.dataset) for it in question.schemas]
    if named and not any(it.assets for it in named):  # more likely a wrong name or layout than all new
        drafts.doubts.append(Gap("unknown_table", "no table of the proposed schema is known"))
    for schema, table in zip(question.schemas, named, strict=True):
        draft = drafts.of(table)
        draft.is_made, draft.columns = True, [Column(it.name, it.type) for it in schema.columns]
    reader.proposal.doubts += drafts.doubts
    reader.proposal.jobs = {script.job for script in question.scripts if script.job}
    reader.proposal.jobs |= reader.tables.models.jobs
    reader.proposal.files = earlier_versions(view, question)
    for job, output in drafts.of_jobs:
        reader.proposal.reads.add(job, output)
    for draft in drafts.by_identity.values():
        reader.add_draft(draft)
    reader.doubt_views(drafts.by_identity.values())
    return reader.proposal


class _Reader:
    def __init__(self, view: View, tables: Tables) -> None:
        self._view, self.tables = view, tables
        self.proposal = Proposal(Reads(view, tables))

    def add(self, action: Action, selector: Selector, to: str | None, origin: str | None) -> None:
        view, changes = self._view, self.proposal.changes
        view.check_cancelled()
        if len(changes) == MAX_CHANGES:
            raise TooLargeError(
                f"it makes over {MAX_CHANGES:,} changes; check fewer at a time", field="changes"
            )
        found, column = find(view, selector)
        start, old_type = self._start(selector, found.assets, column), None
        if action == Action.RETYPE_COLUMN:
            types = {column_key(it.name): it.type for it in self.tables.present(found.assets).columns}
            old_type = types.get(column_key(column or ""))
        if action == Action.DROP_TABLE:
            self.proposal.redefined.update(found.assets)
        subject = replace(view.ref(found.assets[0]), column=column, aliases=())
        changes.append(Change(action, start, subject, to, old_type, origin))

    def _start(self, selector: Selector, assets: tuple[int, ...], column: str | None) -> Start:
        """As `find_start`, without reading a table's schema again for each of its columns."""
        key = self._view.fold.columns.find_key(column) if column else None
        if key and column and self.proposal.changes:
            listed = self.tables.present(assets).columns
            if any(column_key(it.name) == column_key(column) for it in listed):
                return Start(vertex(np.array(assets), key), Level.COLUMN)
        return find_start(self._view, selector)

    def add_draft(self, draft: Draft) -> None:
        selector, assets = draft.named
        if not assets:
            self._add_unknown(draft)
        elif draft.is_gone:
            self.add(
                Action.RENAME_TABLE if draft.new_name else Action.DROP_TABLE,
                selector,
                draft.new_name,
                draft.origin,
            )
        else:
            self._note_reads(draft)
            for change in self._differences(draft):
                self._add_column(draft, change)

    def _add_unknown(self, draft: Draft) -> None:
        name = draft.named.selector.dataset or ""
        if (call := placeholder(name))[0] == "model":
            text = f"a lone query is taken as a model, and the table of {call[1][0]} is not known; try --job"
            self._doubt("unknown_table", draft.origin, text)
        elif "${" in name and (draft.is_made or draft.is_gone):
            self._doubt("unknown_table", draft.origin, f"{name} may be any table; give a value with --var")
        elif draft.is_made and not draft.is_gone:
            self.proposal.new_tables.append(name)
            if twin := self.tables.lookalike(draft.named.selector):
                self._doubt("unknown_table", draft.origin, f"{name} is new, unless it is {twin}")
        elif not draft.is_made and (draft.is_gone or draft.altered or draft.columns):
            self._doubt(
                "unknown_table",
                draft.origin or next(iter(draft.origins.values())),
                f"no asset is named {name}",
            )

    def _add_column(self, draft: Draft, change: Alteration) -> None:
        action, to = Action.RETYPE_COLUMN, change.type
        if change.dropped:
            action, to = Action.DROP_COLUMN, None
        elif change.name and column_key(change.name) != column_key(change.column):
            action, to = Action.RENAME_COLUMN, change.name
        elif not to:
            return
        origin = draft.origins.get(column_key(change.column), draft.origin)
        try:
            self.add(action, replace(draft.named.selector, column=change.column), to, origin)
        except NotFoundError as error:
            if column_key(change.column) not in draft.added:
                self._doubt("unknown_column", origin, error.message)

    def _differences(self, draft: Draft) -> Iterator[Alteration]:
        view, assets = self._view, draft.named.assets
        name = view.fold.assets.shown_name[assets[0]]
        if draft.columns is None:
            if draft.is_made:
                self._doubt("unknown_schema", draft.origin, f"the new columns of {name} are not known")
            yield from draft.altered.values()
            return
        columns, is_whole = self.tables.present(assets)
        if not is_whole and self._has_opaque_consumers(assets):
            self._doubt("unknown_schema", draft.origin, f"the present columns of {name} are not known")
        old = {column_key(it.name): it for it in columns}
        if draft.is_made or not draft.altered:  # it has only the columns that it lists
            keys = column_of(view.with_edges(view.columns_ever(self._copies(assets)))).tolist()
            for used in sorted(view.column_name(assets[0], key) for key in keys):
                old.setdefault(column_key(used), Column(used))
        new = {column_key(it.name): it for it in draft.columns}
        for key, cast in new_casts(view, assets, draft.reads).items():
            if key in new and not new[key].type:
                new[key] = replace(new[key], type=cast)
        itemised = {holder for key in new for holder in _holders(key)}
        for key, column in old.items():
            holders = [holder for holder in _holders(key) if holder in old or holder in new]
            if key in new and not draft.is_emptied(key):
                if new[key].type and type_change(column.type, new[key].type) != TypeChange.SAME:
                    yield Alteration(column.name, type=new[key].type)
            elif key in draft.altered:
                yield draft.altered[key]
            elif key not in itemised and all(holder in itemised for holder in holders):
                yield Alteration(column.name, dropped=True)
        yield from (it for key, it in draft.altered.items() if key not in old and key not in new)

    def _has_opaque_consumers(self, assets: tuple[int, ...]) -> bool:
        hops = self._view.hops(vertex(self._copies(assets), ASSET), Direction.DOWNSTREAM)
        return bool(len(self._view.shaped(hops, UNMAPPED_SHAPES).owner))

    def _copies(self, assets: tuple[int, ...]) -> Ints:
        return np.array(
            list({copy for asset in assets for copy in self._view.snapshot.copies(asset)}), np.int32
        )

    def _note_reads(self, draft: Draft) -> None:
        if any(output.action == "create" for output in draft.reads):
            self.proposal.redefined.update(draft.named.assets)
        for output in draft.reads:
            for target in draft.named.assets:
                self.proposal.reads.add(target, output)

    def doubt_views(self, drafts: Iterable[Draft]) -> None:
        """The graph does not yet have what the proposal's own views read."""
        removals = [
            it for it in self.proposal.changes if it.action in (Action.DROP_COLUMN, Action.DROP_TABLE)
        ]
        for draft in drafts:
            reads = Reads(self._view, self.tables)
            for output in draft.reads:
                if output.action == "create" and output.table and output.table.kind == "view":
                    reads.add(0, output)
            for change in removals if reads else ():
                if any(reads.names(0, *divmod(it, 2**32)) for it in change.start.vertices.tolist()):
                    text = f"{draft.named.selector.dataset} reads {change.subject}, which is dropped"
                    self._doubt(
                        "unknown_column" if change.subject.column else "unknown_table", draft.origin, text
                    )

    def _doubt(self, reason: str, origin: str | None, text: str) -> None:
        self.proposal.doubts.append(Gap(reason, f"{origin}: {text}" if origin else text))


def _holders(path: str) -> list[str]:
    """The structs that a field may be within."""
    return [path[:dot] for dot, character in enumerate(path) if character == "."]
