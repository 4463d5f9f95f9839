"""PageRank against the flow of data: readers give points, and each asset passes its own on to its sources."""

from typing import Any

import numpy as np

from lineage_mesh.analysis.asset_graph import one_for_copies
from lineage_mesh.analysis.ordering import Adjacency
from lineage_mesh.analysis.usage.naming import flagged, name_ranks, owner_names, surveyed
from lineage_mesh.analysis.usage.readers import described, from_outside, in_order
from lineage_mesh.analysis.usage.reads import QUERY, SERVICE, Reads
from lineage_mesh.model.arrays import Flags, Ints, distinct, first_of_each
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.usage import HeatQuestion, HeatSource, HotAsset, Unprotected

DAMPING = 0.85
IDLE_POINTS = 0.1  # for an edge that the period has not confirmed, so that a quiet graph still has an order
_TOLERANCE = 1e-9
_DIGITS = 4


class _Scores:
    """Copies are one asset, and a reader of several is one consumer. `rows` are the consumers' reads."""

    def __init__(self, reads: Reads, onto: Ints) -> None:
        graph = reads.graph
        counts = from_outside(reads, onto) & (reads.is_active | reads.has_edge) & ~reads.is_retired
        keys = onto.take(reads.asset).astype(np.int64) << 32 | reads.reader
        rows = np.flatnonzero(counts)
        rows = rows.take(first_of_each([keys.take(rows)], [-reads.count.take(rows), -reads.last.take(rows)]))
        self.rows = rows = rows.take(keys.take(rows).argsort())
        self.asset = onto.take(reads.asset.take(rows))
        # The logarithm keeps one busy endpoint from outweighing every job and query.
        own = np.where(reads.is_active.take(rows), np.log2(1 + reads.count.take(rows).clip(1)), IDLE_POINTS)

        source, target = onto.take(graph.source), onto.take(graph.target)
        edges = np.flatnonzero((source != target) & np.append(counts, False).take(reads.edge_read))
        consumer = keys.take(rows).searchsorted(keys.take(reads.edge_read.take(edges)))
        pairs = distinct(consumer.astype(np.int64) << 32 | target.take(edges))
        consumer, self.target = pairs >> 32, pairs & 0xFFFFFFFF
        self.source, weight = self.asset.take(consumer), own.take(consumer)
        # A table that is no longer built from a source passes it little, even if it has no other.
        share = DAMPING * weight / np.bincount(self.target, weight).clip(1).take(self.target)

        self.score = given = np.bincount(self.asset, own, graph.size)
        change = np.inf
        while change > _TOLERANCE:
            reads.view.check_cancelled()
            score = given + np.bincount(self.source, share * self.score.take(self.target), graph.size)
            change, self.score = ((score - self.score) / score.clip(1)).max(initial=0), score
        self.points = own + np.bincount(consumer, share * self.score.take(self.target), len(rows))


class _Ranking:
    def __init__(self, reads: Reads, listed: int) -> None:
        self._reads, self._listed = reads, listed
        self.onto = onto = one_for_copies(reads.view)
        size = len(onto)
        self._scores = scores = _Scores(reads, onto)
        self._consumers, self._into = Adjacency(size, scores.asset), Adjacency(size, scores.target)
        self._is_ranked = flagged(size, onto[reads.is_live & reads.is_stored])
        assets = np.flatnonzero(self._is_ranked)
        self._names = name_ranks(reads.view, assets)
        self._rounded = scores.score.round(_DIGITS)
        self.assets = assets.take(np.lexsort((self._names.take(assets), -self._rounded.take(assets))))
        self._has_sla = flagged(size, onto.take(np.array(list(reads.traits.slas), np.intp)))
        self._has_owner, self._is_asked = np.zeros((2, size), bool)

    def entry(self, place: int) -> HotAsset:
        reads, view, asset = self._reads, self._reads.view, self.assets.item(place)
        copies = [asset, *(copy for copy in view.snapshot.copies(asset) if copy != asset)]
        consumers = self._consumers.of(asset)
        rows = self._scores.rows.take(consumers)
        counts = np.bincount(reads.kind.take(rows), reads.count.take(rows), SERVICE + 1).astype(int).tolist()
        upstream, depths = self._upstream(asset)
        lacks_owner, lacks_sla = ~self._owned(upstream), ~self._has_sla.take(upstream)
        lacking = np.flatnonzero(lacks_owner | lacks_sla)
        order = np.lexsort((self._names.take(upstream.take(lacking)), depths.take(lacking)))
        return HotAsset(
            rank=place + 1,
            asset=view.ref(asset),
            kind=ASSET_KINDS[reads.kinds[asset]],
            score=self._rounded.item(asset),
            global_name=view.snapshot.global_name(asset),
            copies=tuple(map(view.ref, copies[1:])),
            owners=owner_names(it for owners in reads.traits.owners(copies).values() for it in owners),
            has_sla=self._has_sla.item(asset),
            runs=sum(counts) - counts[QUERY] - counts[SERVICE],
            queries=counts[QUERY],
            spans=counts[SERVICE],
            consumers=self._best(rows, self._scores.points.take(consumers).round(_DIGITS)),
            consumer_count=len(rows),
            unprotected=tuple(
                Unprotected(
                    asset=view.ref(upstream.item(it)),
                    depth=depths.item(it),
                    lacks_owner=lacks_owner.item(it),
                    lacks_sla=lacks_sla.item(it),
                )
                for it in lacking.take(order[: self._listed]).tolist()
            ),
            unprotected_count=len(lacking),
            upstream_count=len(upstream),
        )

    def _best(self, rows: Ints, points: Ints) -> tuple[HeatSource, ...]:
        if len(rows) > self._listed:
            contending = points >= np.sort(points)[-max(self._listed, 1)]
            rows, points = rows[contending], points[contending]
        points_of = dict(zip(rows.tolist(), points.tolist(), strict=True))
        best = in_order(self._reads, rows, -points)[: self._listed]
        named = zip(best, described(self._reads, best, self._listed), strict=True)
        return tuple(HeatSource(**fields, points=points_of[row]) for row, fields in named)

    def _upstream(self, asset: int) -> tuple[Ints, Ints]:
        """The stored assets, and their depths."""
        is_reached, layers = flagged(len(self.onto), [asset]), [np.array([asset])]
        while len(layers[-1]):
            self._reads.view.check_cancelled()
            sources = self._scores.source.take(self._into.at(layers[-1])[0])
            layers.append(distinct(sources[~is_reached.take(sources)]))
            is_reached[layers[-1]] = True
        assets, depths = np.concatenate(layers), np.arange(len(layers)).repeat(list(map(len, layers)))
        kept = self._is_ranked.take(assets) & (depths > 0)
        return assets[kept], depths[kept]

    def _owned(self, assets: Ints) -> Flags:
        """An owner of any copy will do."""
        if len(new := assets[~self._is_asked.take(assets)]):
            self._is_asked[new] = True
            copies = np.flatnonzero(flagged(len(self.onto), new).take(self.onto))
            owned = [copy for copy, owners in self._reads.traits.owners(copies.tolist()).items() if owners]
            self._has_owner[self.onto[owned]] = True
        return self._has_owner.take(assets)


def heat(reads: Reads, question: HeatQuestion) -> dict[str, Any]:
    wanted = surveyed(reads.view, question, reads.graph.exists)
    ranking = _Ranking(reads, question.listed)
    places = np.flatnonzero(flagged(len(wanted), ranking.onto[wanted]).take(ranking.assets))
    return {
        "assets": tuple(map(ranking.entry, question.page(places.tolist()))),
        "total": len(places),
        "next_offset": question.next_offset(len(places)),
    }
