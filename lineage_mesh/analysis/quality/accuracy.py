"""The evidence on whether edges are right, beside the reviews of events' own SQL that nodes make."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.quality.jobs import from_sources
from lineage_mesh.analysis.quality.memory import Memory, mixed, signatures
from lineage_mesh.analysis.quality.outputs import Outputs, pair
from lineage_mesh.analysis.quality.reading import Reader
from lineage_mesh.analysis.view import COLUMN_SHAPES, TABLE_SHAPES, View
from lineage_mesh.model.arrays import Flags, Ints, distinct, join
from lineage_mesh.model.edges import ASSET, Shape, vertex
from lineage_mesh.model.facts import Source
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.traits import Correction
from lineage_mesh.store.fold.bindings import UNMAPPED

_LISTED = 3


class _Edges(NamedTuple):
    owner: Ints  # the index of the comparison
    source: Ints
    column: Ints
    target: Ints
    is_direct: Flags

    def where(self, chosen: Flags) -> "_Edges":
        return _Edges(*(each[chosen] for each in self))

    @property
    def keys(self) -> Ints:
        keys: Ints = mixed(
            mixed(pair(self.owner, self.target)) + pair(self.source, self.column).astype(np.uint64)
        )
        return keys


class Comparisons:
    """An engine's column lineage for an output, against that from the SQL of a file, a log or a dbt model.

    Two jobs may both write a table, so the SQL must be the same job's, or read the same tables.
    """

    def __init__(self, reader: Reader, memory: Memory, outputs: Outputs, reviewed: Flags) -> None:
        """`reviewed` are the jobs whose own events have been checked against their SQL."""
        self._memory = memory
        mapped = outputs.traits & UNMAPPED == 0
        reported = from_sources(outputs.source, Source.EMITTER) & mapped & ~reviewed.take(outputs.job)
        parsed = np.flatnonzero(from_sources(outputs.source, Source.PARSER, Source.DBT) & mapped)
        parsed = parsed.take(outputs.asset.take(parsed).argsort(kind="stable"))
        fitting, owners = join(outputs.asset.take(parsed), outputs.asset[reported])
        rows, others = np.flatnonzero(reported).take(owners), parsed.take(fitting)
        self.job, self.asset = outputs.job.take(rows), outputs.asset.take(rows)
        self._same_job = self.job == outputs.job.take(others)
        self._sides = (outputs.binding.take(rows), outputs.binding.take(others))
        shown_as = reader.view.snapshot.shown_as
        aliases = np.flatnonzero(shown_as != np.arange(len(shown_as)))
        identity = mixed(pair(aliases, shown_as.take(aliases))).sum(dtype=np.uint64)
        keys = mixed(pair(*self._sides)) + identity
        keep = not reader.view.is_scoped
        checked, confirmed = memory.agreement.get(keys, lambda part: self._count(reader, part), keep=keep).T
        # Each of the engine's counts once, against the SQL that is most like it.
        order = np.lexsort((-confirmed, checked - confirmed, rows))
        order = order[checked.take(order) > 0]
        self.chosen = order.take(np.unique(rows.take(order), return_index=True)[1])
        self.checked, self.confirmed = checked, confirmed

    def describe(self, reader: Reader, index: int) -> str:
        view, sides = reader.view, self._compared(reader, np.array([index]))
        lines = set()
        for own, other, side in ((*sides, "the engine"), (*sides[::-1], "the SQL")):
            alone = own.where(own.is_direct & ~np.isin(own.keys, other.keys))
            for _, source, column, target, _ in zip(*(each.tolist() for each in alone), strict=True):
                ends = ((source, column), (self.asset.item(index), target))
                names = (
                    f"{view.fold.assets.shown_name[asset]}.{view.column_name(asset, key)}"
                    for asset, key in ends
                )
                lines.add(f"only {side} has {' -> '.join(names)}")
        return disagreement(self.checked.item(index), self.confirmed.item(index), sorted(lines)[:_LISTED])

    def _count(self, reader: Reader, part: Ints) -> Ints:
        """Engines differ on what is indirect, so an edge is checked if either side calls it direct."""
        sides = self._compared(reader, part)
        both = _Edges(*map(np.concatenate, zip(*sides, strict=True)))
        direct = both.where(both.is_direct)
        keys, first = np.unique(direct.keys, return_index=True)
        agreed, owners = np.isin(keys, sides[0].keys) & np.isin(keys, sides[1].keys), direct.owner.take(first)
        return np.stack([np.bincount(each, minlength=len(part)) for each in (owners, owners[agreed])], axis=1)

    def _compared(self, reader: Reader, part: Ints) -> tuple[_Edges, _Edges]:
        """The edges from tables that both sides read, into columns whose origin both give."""
        view, labels = reader.view, reader.view.fold.labels
        top_level = self._memory.top_level(view.fold.columns)
        is_parsed = np.array([label.parsed for label in labels.all[:]], bool)
        sides, tables, doubted = [], [], []
        for bindings in self._sides:
            rows, owner = reader.edges(bindings.take(part))
            source, label = view.snapshot.shown_as.take(rows[:, 0]), rows[:, 3]
            column, target = top_level.take(rows[:, 1:3]).T
            edges = _Edges(owner, source, column, target, ~labels.indirect.values.take(label))
            shape = labels.shape.values.take(label)
            sides.append(edges.where((shape == Shape.COLUMN) & ~is_parsed.take(label)))
            tables.append(distinct(pair(owner, source)))
            doubted.append(pair(owner, edges.target)[shape == Shape.DOUBTED])
        read = [signatures(len(part), each >> 32, each) for each in tables]
        comparable = self._same_job.take(part) | (read[0] == read[1])
        shared_tables = np.intersect1d(tables[0], tables[1])
        sides = [
            it.where(comparable.take(it.owner) & np.isin(pair(it.owner, it.source), shared_tables))
            for it in sides
        ]
        targets = [pair(each.owner, each.target) for each in sides]
        shared = np.setdiff1d(np.intersect1d(targets[0], targets[1]), np.concatenate(doubted))
        return sides[0].where(np.isin(targets[0], shared)), sides[1].where(np.isin(targets[1], shared))


def disagreement(checked: int, confirmed: int, examples: Sequence[str]) -> str:
    more = "; …" * (checked - confirmed > len(examples))
    return f"{checked - confirmed:,} of {checked:,} edges differ: {'; '.join(examples)}{more}"


class Corrected(NamedTuple):
    """An asset whose incoming edges an operator has corrected, and so has looked at."""

    asset: int
    corrections: list[Correction]
    left_standing: int  # reported edges of the same level


def corrected_assets(view: View, corrections: Sequence[Correction]) -> Iterator[Corrected]:
    by_asset: dict[int, list[Correction]] = {}
    for each in corrections:
        by_asset.setdefault(each.target, []).append(each)
    standing = dict.fromkeys(by_asset, 0)
    by_columns = {it.target for it in corrections if it.target_column != ASSET}
    tables = np.array(sorted(by_asset.keys() - by_columns), np.int32)
    columns = view.columns_ever(np.array(sorted(by_columns), np.int32)) if by_columns else tables[:0]
    for vertices, wanted in ((vertex(tables, ASSET), TABLE_SHAPES), (columns, COLUMN_SHAPES)):
        hops = view.shaped(view.hops(vertices, Direction.UPSTREAM), wanted)
        sources = view.fold.writers.source.values.take(view.fold.bindings.writer.values.take(hops.binding))
        hops = hops.where(~from_sources(sources, Source.OPERATOR))
        for target in (vertices.take(distinct(pair(hops.owner, hops.neighbour)) >> 32) >> 32).tolist():
            standing[target] += 1
    return (Corrected(asset, by_asset[asset], standing[asset]) for asset in by_asset)


def describe_correction(corrections: Sequence[Correction], reader: Reader, index: int) -> str:
    said, view = corrections[index], reader.view
    ends = (
        view.fold.assets.shown_name[asset]
        + ("" if column == ASSET else f".{view.column_name(asset, column)}")
        for asset, column in ((said.source, said.source_column), (said.target, said.target_column))
    )
    reason = f": {said.note.reason}" if said.note.reason else ""
    return f"{said.note.author} {'added' if said.added else 'removed'} {' -> '.join(ends)}{reason}"
