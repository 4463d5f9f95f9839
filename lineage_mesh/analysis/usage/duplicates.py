"""Tables that seem to hold the same data. Like columns are not enough: lineage or a name must agree."""

import zlib
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from lineage_mesh.analysis.asset_graph import one_for_copies
from lineage_mesh.analysis.ordering import Adjacency
from lineage_mesh.analysis.usage import buckets
from lineage_mesh.analysis.usage.naming import among, by_name, flagged, name_ranks, owner_names, spelled
from lineage_mesh.analysis.usage.readers import from_outside
from lineage_mesh.analysis.usage.reads import Reads
from lineage_mesh.analysis.usage.stored import column_names, latest_figures
from lineage_mesh.analysis.view import shapes
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.edges import Shape, asset_of, column_of, vertex
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.usage import CleanupQuestion, DuplicateEvidence, DuplicatePair, Twin

_FEWEST_COLUMNS = 2
_PAGE_TABLES = 1024
_NAMED_SOURCES = 3
_SAME_ROWS = 0.99
_COLUMN = shapes(Shape.COLUMN)


class _Match(NamedTuple):
    similarity: float
    shared: int  # columns
    origins: int  # columns that are made alike
    reasons: tuple[str, ...]


class _Tables:
    """Copies of a global table are meant to be alike, so they are one table here."""

    def __init__(self, reads: Reads, threshold: float) -> None:
        self._reads, self._view, self._threshold = reads, reads.view, threshold
        self.onto = onto = one_for_copies(reads.view)
        graph = reads.graph.folded(onto)
        edges = distinct((graph.target.astype(np.int64) << 32 | graph.source)[graph.source != graph.target])
        self._source, target = edges & 0xFFFFFFFF, edges >> 32
        self._into = Adjacency(graph.size, target)
        is_table = (
            reads.is_live & among(reads.kinds, "table", "path", "view") & (onto == np.arange(len(onto)))
        )
        self._buckets = buckets.by_sources(self._source, target, is_table)
        self._buckets += buckets.by_stems(reads.view, np.flatnonzero(is_table))
        only = (np.bincount(target).take(target) == 1) & is_table.take(target) & is_table.take(self._source)
        self._buckets += np.stack([self._source[only], target[only]], 1).tolist()
        self.sources = cache(lambda table: frozenset(self._source.take(self._into.of(table)).tolist()))
        self.columns: dict[int, frozenset[str]] = {}
        # By table and column, hashes: of the columns that it is made from, and of those with the expressions.
        self._origins: dict[int, dict[str, int]] = defaultdict(dict)
        self._recipes: dict[int, set[int]] = defaultdict(set)

    def matches(self, wanted: Flags) -> dict[buckets.Pair, _Match]:
        view, is_wanted = self._view, wanted.tolist()
        chosen = [bucket for bucket in self._buckets if any(is_wanted[table] for table in bucket)]
        tables = distinct(np.array([table for bucket in chosen for table in bucket], np.int32))
        self.columns = column_names(self._reads, tables)
        for start in range(0, len(tables), _PAGE_TABLES):
            self._trace(tables[start : start + _PAGE_TABLES])
        for table, origins in self._origins.items():
            self.columns.setdefault(table, frozenset(origins))
        found: dict[buckets.Pair, _Match | None] = {}
        hashed = cache(lambda names: {zlib.crc32(name.encode()) for name in names})
        crowded = 0
        for bucket in chosen:
            view.check_cancelled()
            known = [table for table in bucket if len(self.columns.get(table, ())) >= _FEWEST_COLUMNS]
            if len(known) > buckets.COMPARED_IN_FULL:
                known, crowded = by_name(view, np.array(known)).tolist(), crowded + 1
            for a, b in buckets.pairs_in(
                known, lambda it: hashed(self.columns[it]), self._recipes.__getitem__
            ):
                if (pair := (a, b) if a < b else (b, a)) not in found and (is_wanted[a] or is_wanted[b]):
                    found[pair] = self._compare(a, b)
        if crowded:
            subject = (
                f"in {crowded} large sets of tables with the same sources, only the likeliest were compared"
            )
            view.gaps.append(Gap("duplicates_sampled", subject))
        return {pair: match for pair, match in found.items() if match}

    def _trace(self, tables: Ints) -> None:
        view, names = self._view, self._view.fold.columns.names
        columns = view.columns_ever(tables)
        hops = view.shaped(view.hops(columns, Direction.UPSTREAM), _COLUMN)
        hops = hops.where(~view.fold.labels.indirect.values.take(hops.label))
        far = view.vertices.vertices(hops.neighbour)
        far = vertex(self.onto.take(asset_of(far)), column_of(far))
        # An edge that two jobs give counts once, and one from the table itself not at all.
        _, rows = np.unique(buckets.mixed(far) + hops.owner.astype(np.uint64), return_index=True)
        rows = rows[asset_of(far.take(rows)) != asset_of(columns.take(hops.owner.take(rows)))]
        owner, hashes = hops.owner.take(rows), buckets.mixed(far.take(rows))
        origins, recipes = np.zeros((2, len(columns)), np.uint64)
        np.add.at(origins, owner, hashes)
        np.add.at(recipes, owner, buckets.mixed(hashes + hops.label.take(rows).astype(np.uint64)))
        made = distinct(owner)
        lists = (
            each.take(made).tolist() for each in (asset_of(columns), column_of(columns), origins, recipes)
        )
        for table, column, origin, recipe in zip(*lists, strict=True):
            self._origins[table][names[column]] = origin
            self._recipes[table].add(recipe)

    def _compare(self, a: int, b: int) -> _Match | None:
        columns, others = self.columns[a], self.columns[b]
        named, made = columns & others, len(self._recipes[a] & self._recipes[b])
        shared = min(max(len(named), made), len(columns), len(others))
        if (similarity := shared / (len(columns) + len(others) - shared)) < self._threshold:
            return None
        sources, theirs = self.sources(a), self.sources(b)
        reasons, alike = [], 0
        if sources == {b} or theirs == {a}:
            copy, original = (a, b) if sources == {b} else (b, a)
            reasons += ["copy"] * self._keeps_columns(copy, original, named)
        elif 3 * len(sources & theirs) >= 2 * len(sources | theirs) > 0:
            origins, other_origins = self._origins[a], self._origins[b]
            traced = origins.keys() & other_origins.keys()
            alike = max(made, len(origins.items() & other_origins.items()))
            if alike >= self._threshold * len(traced):
                reasons += ["same_sources", *["same_origins"] * (alike > 0)]
        if self._are_namesakes(a, b) and (reasons or not sources or not theirs or sources & theirs):
            reasons.append("similar_name")
        return _Match(round(similarity, 3), len(named), alike, tuple(reasons)) if reasons else None

    def _keeps_columns(self, copy: int, original: int, named: frozenset[str]) -> bool:
        """Where there is column lineage, most columns must come from their namesakes."""
        origins = self._origins[copy]
        traced = list(named & origins.keys())
        keys = np.array([self._view.fold.columns.find_key(name) for name in traced], np.int64)
        expected = buckets.mixed(original << 32 | keys).tolist()
        kept = sum(origins[name] == origin for name, origin in zip(traced, expected, strict=True))
        return kept >= self._threshold * len(traced)

    def _are_namesakes(self, a: int, b: int) -> bool:
        assets = self._view.fold.assets
        return assets.place[a] == assets.place[b] and buckets.stem(assets.name[a]) == buckets.stem(
            assets.name[b]
        )

    def evidence(self, a: int, b: int, match: _Match) -> list[DuplicateEvidence]:
        view, count = self._view, len(self.columns[a] | self.columns[b])
        shared = by_name(view, np.array(list(self.sources(a) & self.sources(b)), np.intp)).tolist()
        sources = ", ".join(spelled(view, source) for source in shared[:_NAMED_SOURCES])
        copy, original = (a, b) if self.sources(a) == {b} else (b, a)
        details = {
            "same_columns": f"{match.shared} of {count} column names are in both",
            "copy": f"{spelled(view, copy)} is made from {spelled(view, original)} alone",
            "same_sources": f"both are made from {sources}" + " and more" * (len(shared) > _NAMED_SOURCES),
            "same_origins": f"{match.origins} columns come from the same source columns",
            "similar_name": f"both names are forms of {buckets.stem(view.fold.assets.name[a])}",
        }
        reasons = (*["same_columns"] * (match.shared > 0), *match.reasons)
        return [DuplicateEvidence(reason, details[reason]) for reason in reasons]


def duplicates(reads: Reads, question: CleanupQuestion, wanted: Flags) -> dict[str, Any]:
    view, tables = reads.view, _Tables(reads, question.similarity)
    onto = tables.onto
    matches = tables.matches(flagged(len(onto), onto[wanted]))
    readers = (onto.take(reads.asset).astype(np.int64) << 32 | reads.reader)[
        reads.is_active & from_outside(reads, onto)
    ]
    counts = np.bincount(distinct(readers) >> 32, minlength=len(onto)).tolist()
    names = name_ranks(view, distinct(np.array(list(matches), np.int32).ravel())).tolist()
    pairs = [
        (sorted(pair, key=lambda it: (-counts[it], names[it])), match) for pair, match in matches.items()
    ]
    pairs.sort(key=lambda it: (-len(it[1].reasons), -it[1].similarity, [names[table] for table in it[0]]))
    page = question.page(pairs)
    shown = np.array([table for pair, _ in page for table in pair], np.int32)
    rows, sizes = (latest_figures(reads, shown, figure) for figure in ("rows", "bytes"))
    owners = reads.traits.owners(shown.tolist())

    def twin(table: int, other: int) -> Twin:
        return Twin(
            asset=view.ref(table),
            owners=owner_names(owners[table]),
            reader_count=counts[table],
            rows=rows.get(table),
            bytes=sizes.get(table),
            own_columns=tuple(sorted(tables.columns[table] - tables.columns[other])),
        )

    def entry(a: int, b: int, match: _Match) -> DuplicatePair:
        evidence = tables.evidence(a, b, match)
        fewer, more = sorted(rows.get(table, 0) for table in (a, b))
        if fewer and fewer >= _SAME_ROWS * more:
            evidence.append(DuplicateEvidence("same_rows", f"{rows[a]:,} and {rows[b]:,} rows"))
        return DuplicatePair(
            first=twin(a, b), second=twin(b, a), similarity=match.similarity, evidence=tuple(evidence)
        )

    return {"duplicates": tuple(entry(a, b, match) for (a, b), match in page), "duplicate_count": len(pairs)}
