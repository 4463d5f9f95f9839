"""Who reads each asset, how often and how lately: edges and events, taken together."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache, cached_property

import numpy as np

from lineage_mesh.analysis.asset_graph import NO_JOB, EdgeKind, asset_graph, job_numbers
from lineage_mesh.analysis.ordering import Adjacency
from lineage_mesh.analysis.run_history import ARCHIVED, READING
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.usage.activity import Turn, latest_turn, read_across, run_counts, sighted
from lineage_mesh.analysis.usage.naming import STORED_KINDS, among, flagged, kinds_of_all
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.facts import Source
from lineage_mesh.model.times import BEGINNING, DAY, FOREVER, to_micros
from lineage_mesh.model.usage import ReaderKind
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.spans import STANDING
from lineage_mesh.store.fold.subjects import writers_of
from lineage_mesh.store.sqlite import connect

READER_KINDS = tuple(ReaderKind)
JOB, QUERY, SERVICE, DASHBOARD, MODEL = range(len(READER_KINDS))
_QUERY_PREFIX = "query."
_FIRST_INSTANT = to_micros(datetime.min.replace(tzinfo=UTC))


def highest(size: int, groups: Ints, values: Ints, floor: int = BEGINNING) -> Ints:
    found = np.full(size, floor, np.int64)
    np.maximum.at(found, groups, values.astype(np.int64, copy=False))
    return found


@contextmanager
def reads_of(view: View, days: int) -> Iterator["Reads"]:
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        yield Reads(view, db, days)


class Reads:
    """A read is an asset and a reader: a job, or where an edge shows none, that edge's target.

    Attributes that start with `edge_` are by edge of `graph`, and those after `asset` by read.
    """

    def __init__(self, view: View, db: sqlite3.Connection, days: int) -> None:
        self.view, self.db, self.traits = view, db, Traits(view)
        self.since = max(view.now - days * DAY, _FIRST_INSTANT)
        if view.fold.pruned.cut > self.since:
            view.gaps.append(ARCHIVED)
        whole = asset_graph(view, into_dropped=True)
        # A caller's request is no use of what the caller has read, and its callee has edges of its own.
        self.graph = graph = whole.where(whole.kind != EdgeKind.REQUEST)
        self.edge_has_ended = ~np.append(view.in_force, True).take(graph.binding, mode="clip")
        self.kinds = kinds_of_all(view)
        self.jobs = job_numbers(view)
        self.sighted = seen = sighted(view, db, len(self.jobs))
        self.first_seen = -highest(graph.size, seen.asset, -seen.first, -FOREVER)
        is_named = (self.first_seen < FOREVER) | (view.snapshot.global_table >= 0)
        is_named[graph.source] = is_named[graph.target] = True
        self.is_live: Flags = graph.exists & is_named & ~graph.dropped
        self.is_stored = among(self.kinds, *STORED_KINDS)
        self.runs = run_counts(view, db, len(self.jobs), self.since)
        self._turns: dict[int, list[Turn]] = {}

        edges = np.flatnonzero(graph.kind != EdgeKind.REPLICATION)
        rows = np.flatnonzero(np.isin(seen.role, READING) & (self.jobs.take(seen.writer) != NO_JOB))
        makers = np.where(graph.job != NO_JOB, graph.job, len(self.jobs) + graph.target).take(edges)
        assets = np.concatenate([graph.source.take(edges), seen.asset.take(rows)]).astype(np.int64)
        readers = np.concatenate([makers, self.jobs.take(seen.writer.take(rows))])
        pairs, numbers = np.unique(assets << 32 | readers, return_inverse=True)
        self.edge_read = np.full(len(graph.source), -1)  # none for replication
        self.edge_read[edges], of_rows = numbers[: len(edges)], numbers[len(edges) :]
        self.asset, self.reader = pairs >> 32, pairs & 0xFFFFFFFF
        self.job = np.where(self.reader < len(self.jobs), self.reader, NO_JOB)
        self.job_has_run: Flags = self.of_jobs(self.runs.finished + self.runs.open).take(self.job) > 0
        self._date(edges, highest(len(pairs), of_rows, seen.last.take(rows)))
        self._classify(edges)
        self._count(edges)

    def __len__(self) -> int:
        return len(self.asset)

    def edges_of(self, read: int) -> Ints:
        edges = self._edges.of(read + 1)
        found: Ints = edges[~self.edge_has_ended.take(edges)]
        return found

    @cached_property
    def _edges(self) -> Adjacency:
        return Adjacency(len(self) + 1, self.edge_read + 1)

    def of_jobs(self, by_writer: Ints) -> Ints:
        """By job, the highest value of its writers. NO_JOB has the last place, and zero."""
        named = np.flatnonzero(self.jobs != NO_JOB)
        return highest(len(self.jobs) + 1, self.jobs.take(named), by_writer.take(named), 0)

    def latest_turns(self, job: int) -> list[Turn]:
        """As each source reports them."""
        if job not in self._turns:
            self.view.check_cancelled()
            writers = writers_of(self.view.fold, self.view.fold.writers.key(job))
            self._turns[job] = [latest_turn(self.view, self.db, writer) for writer in writers]
        return self._turns[job]

    @cached_property
    def writer_kinds(self) -> Ints:
        """By writer: JOB, QUERY or SERVICE."""
        writers, count = self.view.fold.writers, len(self.jobs)
        kinds = np.array(
            [QUERY if it.startswith(_QUERY_PREFIX) else JOB for it in writers.name[:count]], np.int8
        )
        kinds[writers.source.values[:count] == SOURCES.index(Source.TRACE)] = SERVICE
        return kinds

    def _date(self, edges: Ints, last_named: Ints) -> None:
        view, spans, reads = self.view, self.view.fold.spans, self.edge_read.take(edges)
        slots = view.snapshot.slot.take(self.graph.binding.take(edges))
        seen = np.minimum(spans.last_seen.values.take(slots), view.snapshot.at)
        holds = ~self.edge_has_ended.take(edges)
        standing = holds & (spans.flags.values.take(slots) & STANDING > 0)
        confirmed = highest(len(self), reads, seen)
        self._prolong(last_named, self.job_has_run & (np.maximum(confirmed, last_named) < self.since))
        self.last = np.maximum(confirmed, last_named)
        self.has_edge = flagged(len(self), reads[holds])
        self.is_declared = flagged(len(self), reads[standing])
        self.is_retired = self.last <= self._retirements().take(self.job)

        # Neither a declaration nor a stream need say again that it reads.
        streams = np.zeros(len(self), bool)
        unsure = (self.of_jobs(self.runs.was_ever_open).take(self.job) > 0) & ~self.is_declared
        unsure &= ~self.is_retired & ((confirmed < self.since) | ~self.has_edge)
        for read in np.flatnonzero(unsure).tolist():
            for turn in self.latest_turns(self.job.item(read)):
                if self.asset.item(read) in turn.inputs:
                    self.is_declared[read] |= turn.is_declared
                    streams[read] |= turn.is_streaming
        self.is_active: Flags = ((self.last >= self.since) | self.is_declared | streams) & ~self.is_retired
        self.edge_is_active = np.ones(len(self.edge_read), bool)
        self.edge_is_active[edges] = (seen >= self.since) | standing | streams.take(reads)
        # A job that went on reading after it last wrote has some other purpose.
        is_explained = flagged(len(self), reads[self.edge_is_active.take(edges)])
        is_explained &= self.has_edge & self.is_declared | (last_named <= confirmed + DAY)
        self.is_final: Flags = self.is_active & ~is_explained  # a use in itself, whatever it feeds

    def _prolong(self, last_named: Ints, chosen: Flags) -> None:
        """A long run may name its inputs only as it starts, and reads them to its end."""
        view, until = self.view, cache(lambda writer: read_across(self.view, self.db, writer, self.since))
        for read in np.flatnonzero(chosen).tolist():
            view.check_cancelled()
            for writer in writers_of(view.fold, view.fold.writers.key(self.job.item(read))):
                last_named[read] = max(last_named[read], until(writer).get(self.asset.item(read), BEGINNING))

    def _retirements(self) -> Ints:
        """By job. A read after that time counts all the same."""
        times = np.full(len(self.jobs) + 1, BEGINNING)
        for job, note in self.traits.retired_jobs.items():
            writers = writers_of(self.view.fold, (job.region, job.namespace, job.name))
            times[[writer for writer in writers if writer < len(self.jobs)]] = note.since
        return times

    def _classify(self, edges: Ints) -> None:
        self.kind = self.of_jobs(self.writer_kinds).take(self.job)
        targets = self.kinds.take(self.graph.target.take(edges))
        for kind, names in (
            (MODEL, ["model"]),
            (DASHBOARD, ["dashboard"]),
            (SERVICE, ["endpoint", "external"]),
        ):
            self.kind[self.edge_read.take(edges[among(targets, *names)])] = kind

    def _count(self, edges: Ints) -> None:
        """Runs of the job, or spans. Those are a total, which is taken to be spread evenly over time."""
        view, runs = self.view, self.runs
        finished, every = (
            self.of_jobs(it).take(self.job) for it in (runs.finished, runs.finished + runs.open)
        )
        self.count = np.where(self.is_declared, finished, every.clip(1) * self.is_active)
        if totals := view.fold.traced.counts:
            edges = edges[np.isin(self.graph.binding.take(edges), list(totals.copy()))]
            bindings, spans = self.graph.binding.take(edges), view.fold.spans
            slots = view.snapshot.slot.take(bindings)
            first, last = spans.valid_from.values.take(slots), spans.last_seen.values.take(slots)
            within = np.minimum(last, view.snapshot.at) - np.maximum(first, self.since) + 1
            share = within.clip(0) / (last - first + 1)
            counts = np.ceil(share * [totals[binding] for binding in bindings.tolist()])
            reads = self.edge_read.take(edges)
            traced = distinct(reads)
            self.count[traced] = np.bincount(reads, counts).take(traced)
