"""Names readers, and tells which of an old table's have moved away."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.asset_graph import NO_JOB, job_ref, one_for_copies
from lineage_mesh.analysis.usage.naming import by_name, first_refs, flagged, name_ranks, owner_names
from lineage_mesh.analysis.usage.reads import JOB, READER_KINDS, Reads
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, LineageError
from lineage_mesh.model.requests import Selector
from lineage_mesh.model.times import to_datetime
from lineage_mesh.model.usage import (
    CleanupQuestion,
    MigratingReader,
    OldTable,
    Reader,
    ReadersQuestion,
    ReaderState,
)

_STATES = tuple(ReaderState)
_STILL_READS, _MOVED, _IDLE, _RETIRED = range(len(_STATES))


def described(reads: Reads, rows: Sequence[int], listed: int) -> list[dict[str, Any]]:
    """The fields of a `Reader` for each read."""
    view, traits = reads.view, reads.traits
    fed = [distinct(reads.graph.target.take(reads.edges_of(row))) for row in rows]
    jobs = [reads.job.item(row) for row in rows]
    of_jobs = traits.job_owners(job for job in jobs if job != NO_JOB)
    of_assets = traits.owners(asset for assets in fed for asset in assets.tolist())
    return [
        {
            "kind": READER_KINDS[reads.kind[row]],
            "job": job_ref(view, job),
            "owners": owner_names(
                of_jobs.get(job)
                or (it for asset in by_name(view, assets).tolist() for it in of_assets[asset])
            ),
            "reads": view.ref(reads.asset.item(row)),
            "feeds": first_refs(view, assets, listed),
            "feed_count": len(assets),
            "count": reads.count.item(row),
            "last_read": to_datetime(reads.last.item(row)),
            "declared": reads.is_declared.item(row),
        }
        for row, job, assets in zip(rows, jobs, fed, strict=True)
    ]


def from_outside(reads: Reads, onto: Ints) -> Flags:
    """By read: it does more than keep its own asset, or a copy of that, up to date."""
    graph = reads.graph
    leaves = onto.take(graph.source) != onto.take(graph.target)
    found: Flags = flagged(len(reads), reads.edge_read[leaves & (reads.edge_read >= 0)]) | ~reads.has_edge
    return found | reads.is_final


def in_order(reads: Reads, rows: Ints, *keys: Ints) -> list[int]:
    """By the keys, and then by name."""
    view, writers = reads.view, len(reads.jobs)
    names = [
        (view.fold.writers.key(it) if it < writers else view.fold.assets.shown(it - writers))[::-1]
        for it in reads.reader.take(rows).tolist()
    ]
    assets = map(view.fold.assets.shown, reads.asset.take(rows).tolist())
    return [
        it[-1]
        for it in sorted(zip(*(key.tolist() for key in keys), names, assets, rows.tolist(), strict=True))
    ]


def readers_of(reads: Reads, question: ReadersQuestion) -> dict[str, Any]:
    view, onto = reads.view, one_for_copies(reads.view)
    old = lookup.find_copy(view, question.start)
    copies, successor = view.snapshot.copies(old), _successor(reads, question, old)
    new = view.snapshot.copies(successor) if successor is not None else []
    if successor in copies:  # the move is from one copy to another
        copies, new = [copy for copy in copies if copy != successor], [successor]
    rows = np.flatnonzero(np.isin(reads.asset, copies) & from_outside(reads, onto))
    states = _states(reads, rows)
    state_of = dict(zip(rows.tolist(), (_STATES[it] for it in states.tolist()), strict=True))
    page = question.page(in_order(reads, rows, states, -reads.count.take(rows)))
    on_new = set(reads.reader[np.isin(reads.asset, new) & reads.is_active].tolist())
    builders = set(reads.edge_read[np.isin(reads.graph.target, new)].tolist())
    counts = Counter(state_of.values())
    return {
        "copies": tuple(map(view.ref, copies)),
        "successor": None if successor is None else view.ref(successor),
        "readers": tuple(
            MigratingReader(
                **fields,
                state=state_of[row],
                reads_successor=reads.reader.item(row) in on_new,
                builds_successor=row in builders,
            )
            for row, fields in zip(page, described(reads, page, question.listed), strict=True)
        ),
        "counts": {str(state): counts[state] for state in _STATES},
        "total": len(rows),
        "next_offset": question.next_offset(len(rows)),
    }


def old_tables(reads: Reads, question: CleanupQuestion, wanted: Flags) -> dict[str, Any]:
    """A dropped one counts if a reader has tried it since, or is declared on it and outlives it."""
    view, graph, deprecations = reads.view, reads.graph, reads.traits.deprecations
    dropped_at = view.snapshot.absent_since.take(reads.asset)
    # A script that makes a table, reads it and drops it has left nobody behind.
    makers = graph.target.astype(np.int64) << 32 | graph.job
    is_own = np.isin(reads.asset << 32 | reads.job, makers) & (reads.job != NO_JOB)
    is_stranded = graph.dropped.take(reads.asset) & ~is_own & (reads.is_declared | (reads.last > dropped_at))
    is_old = is_stranded | np.isin(reads.asset, list(deprecations))
    rows = np.flatnonzero(is_old & wanted.take(reads.asset) & from_outside(reads, one_for_copies(view)))
    rows = rows[_states(reads, rows) == _STILL_READS]
    assets, counts = np.unique(reads.asset.take(rows), return_counts=True)
    order = np.lexsort((name_ranks(view, assets).take(assets), -counts))
    tables = []
    for asset in question.page(assets.take(order).tolist()):
        own = rows[reads.asset.take(rows) == asset]
        listed = in_order(reads, own, -reads.count.take(own))[: question.listed]
        successor = deprecations[asset].successor if asset in deprecations else None
        tables.append(
            OldTable(
                asset=view.ref(asset),
                dropped=graph.dropped.item(asset),
                successor=None if successor is None else view.ref(successor),
                readers=tuple(Reader(**fields) for fields in described(reads, listed, question.listed)),
                reader_count=len(own),
            )
        )
    return {"old_tables": tuple(tables), "old_table_count": len(assets)}


def _states(reads: Reads, rows: Ints) -> Ints:
    """Only a job can show that it has moved: a query is its text, and spans are sampled."""
    states = np.where(reads.is_active.take(rows), _STILL_READS, _IDLE)
    for index in np.flatnonzero((~reads.has_edge & (reads.kind == JOB)).take(rows)).tolist():
        row = rows.item(index)
        turns = reads.latest_turns(reads.job.item(row))
        is_later = any(it.started > reads.last[row] and (it.inputs or it.is_declared) for it in turns)
        if is_later and not any(reads.asset.item(row) in it.inputs for it in turns):
            states[index] = _MOVED
    return np.where(reads.is_retired.take(rows), _RETIRED, states)


def _successor(reads: Reads, question: ReadersQuestion, old: int) -> int | None:
    if not question.successor:
        deprecation = reads.traits.deprecations.get(old)
        return deprecation.successor if deprecation else None
    try:
        try:
            found = lookup.find_copy(reads.view, Selector(question.successor))
        except AmbiguousNameError:
            region, namespace, _ = reads.view.fold.assets.key(old)
            found = lookup.find_copy(reads.view, Selector(question.successor, None, namespace, region))
    except LineageError as error:
        error.field = "successor"
        raise
    if found == old:
        raise InvalidInputError("is the same asset", field="successor")
    return found
