"""What operators have taken out of the graph: retired jobs and removed edges. Each snapshot applies them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, join
from lineage_mesh.model.edges import ASSET, Shape, asset_of, column_of
from lineage_mesh.model.facts import Source
from lineage_mesh.model.ledger import History
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.subjects import column_id, names_under, writers_of

if TYPE_CHECKING:
    from lineage_mesh.store.fold.snapshot import Snapshot

_ANY_WRITER = -1


class Retired(NamedTuple):
    """The spans that would be in force but for their job's retirement, and since when it is retired."""

    slots: Ints = NO_INTS
    since: Ints = NO_INTS

    def revived(self, fold: Fold, at: int) -> Ints:
        """The bindings that their job has reported again."""
        last_seen, valid_from = (
            it.values.take(self.slots) for it in (fold.spans.last_seen, fold.spans.valid_from)
        )
        confirmed = np.where(last_seen <= at, last_seen, valid_from)
        return fold.spans.binding.values.take(self.slots[confirmed > self.since])


class Retirements:
    """For the holder of the fold's lock."""

    def __init__(self, fold: Fold) -> None:
        self._fold = fold
        self._known: tuple[Mapping[str, History] | None, int, Ints] = (None, 0, NO_INTS)

    def end(self, slot: Ints, at: int) -> Retired:
        """Takes the bindings of retired jobs out of `slot`."""
        if Kind.RETIRE not in self._fold.annotations.ledger.families:
            return Retired()
        since = self._by_writer(at).take(self._fold.bindings.writer.values[: len(slot)])
        bindings = np.flatnonzero((since != FOREVER) & (slot >= 0))
        retired = Retired(slot.take(bindings), since.take(bindings))
        slot[bindings] = -1
        return retired

    def _by_writer(self, at: int) -> Ints:
        fold, ledger = self._fold, self._fold.annotations.ledger
        histories, known_at, since = self._known
        if histories is not ledger.families[Kind.RETIRE] or (known_at, len(since)) != (at, fold.writer_count):
            since = np.full(fold.writer_count, FOREVER, np.int64)
            for version in ledger.in_force(Kind.RETIRE, at):
                for writer in writers_of(fold, version.job) if version.job else ():
                    if writer < len(since):
                        since[writer] = version.entry.time
            self._known = (ledger.families[Kind.RETIRE], at, since)
        return since


class Removals:
    """The edges that operators have called wrong, between assets as a snapshot shows them."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._fold = fold = snapshot.fold
        shown_as = snapshot.shown_as
        rows = [
            (
                shown_as.item(source) << 32 | shown_as.item(target),
                column_id(fold, it.annotation.source),
                column_id(fold, it.annotation.asset),
                writer,
            )
            for it in snapshot.ledger.in_force(Kind.REMOVE_EDGE, snapshot.at)
            if it.annotation.kind == Kind.REMOVE_EDGE and it.other and it.asset
            for source in names_under(snapshot, it.other)
            for target in names_under(snapshot, it.asset)
            for writer in (writers_of(fold, it.job) if it.job else [_ANY_WRITER])
        ]
        self._rules = np.array(sorted(rows), np.int64).reshape(-1, 4).T
        self.suspects = np.zeros(len(snapshot.slot) if rows else 0, bool)  # by binding
        if rows:
            outputs = shown_as.take(fold.bindings.output.values[: len(snapshot.slot)])
            self.suspects = np.isin(outputs, column_of(self._rules[0]))

    def __bool__(self) -> bool:
        return bool(len(self.suspects))

    def cover(self, source: Ints, target: Ints, label: Ints, binding: Ints) -> Flags:
        """Which of the edges between these vertices are removed. Those that operators added never are."""
        pairs, source_columns, target_columns, writers = self._rules
        rules, edges = join(pairs, asset_of(source) << 32 | asset_of(target))
        fits = self._fold.labels.shape.values.take(label.take(edges)) != Shape.SOURCELESS
        made_by = self._fold.bindings.writer.values.take(binding)
        for stated, anything, actual in (
            (source_columns, ASSET, column_of(source)),
            (target_columns, ASSET, column_of(target)),
            (writers, _ANY_WRITER, made_by),
        ):
            wanted = stated.take(rules)
            fits &= (wanted == anything) | (wanted == actual.take(edges))
        removed = np.zeros(len(source), bool)
        removed[edges[fits]] = True
        removed &= self._fold.writers.source.values.take(made_by) != SOURCES.index(Source.OPERATOR)
        return removed
