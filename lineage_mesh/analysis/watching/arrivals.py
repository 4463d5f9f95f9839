"""Groups the observations of a stretch of the journal by their runs."""

import sqlite3
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cache

import msgspec

from lineage_mesh.analysis.run_history import ARCHIVED
from lineage_mesh.analysis.view import View
from lineage_mesh.model.facts import Observation, Role, State, decode
from lineage_mesh.model.runs import Run
from lineage_mesh.store.fold.contents import DescribedAsset
from lineage_mesh.store.fold.runs import decode_run

_EVENT = (
    "SELECT id, writer, run, state FROM events JOIN runs USING (writer, run) WHERE origin = ? AND body = ?"
)
_EVENTS_BEFORE = (
    "SELECT id, body FROM events WHERE writer = ? AND run = ? AND id < ? ORDER BY id DESC LIMIT ?"
)
_SECOND_SCHEMA = f"""SELECT 1 FROM schemas WHERE asset = ? AND role IN ({Role.READ}, {Role.CITED})
    AND writer = ? LIMIT 1 OFFSET 1"""
_LOOKED_BACK = 8  # among the reports of a stream


@dataclass
class Arrival:
    """The new events of one run."""

    writer: int
    key: str
    run: Run
    events: dict[int, Observation] = field(default_factory=dict)  # by row
    named: set[int] = field(default_factory=set)  # the names whose schemas they may have changed
    counts: bool = False  # they may have given the run's outputs their edges
    revises: bool = False  # ... and other edges than the reader may have been told of
    amends: bool = False  # ... or only have added those that its SQL gives

    @property
    def written(self) -> set[int]:
        renamed = (it.previous for it in self.run.outputs.values() if it.previous is not None)
        return {*self.run.outputs, *renamed}


def arrivals_of(
    view: View, db: sqlite3.Connection, facts: Iterable[tuple[str, Observation, bytes]], told: Container[int]
) -> list[Arrival]:
    """`told` are the rows of the events whose changes have been worked out from this same view."""

    @cache
    def name_of(region: str, content: bytes) -> int | None:
        query = "SELECT resolved FROM contents WHERE hash = ? AND region = ?"
        (resolved,) = db.execute(query, (content, region)).fetchone()
        return msgspec.msgpack.decode(resolved, type=DescribedAsset).asset

    arrivals: dict[tuple[int, str], Arrival] = {}
    for region, fact, body in facts:
        view.check_cancelled()
        rows = [
            it for it in db.execute(_EVENT, (fact.origin, body)) if view.fold.writers.key(it[1])[0] == region
        ]
        if not rows and fact.event_time < view.fold.pruned.cut:
            view.gaps.append(ARCHIVED)
        for row, writer, key, state in rows[:1]:
            if (writer, key) not in arrivals:
                arrivals[writer, key] = Arrival(writer, key, decode_run(state))
            arrivals[writer, key].events[row] = fact
            for use in fact.uses:
                name, is_read = name_of(region, use.asset), use.role in (Role.READ, Role.CITED)
                if name is not None and (
                    not is_read or db.execute(_SECOND_SCHEMA, (name, writer)).fetchone()
                ):
                    arrivals[writer, key].named.add(name)
    for arrival in arrivals.values():
        _judge(db, arrival, told)
    return list(arrivals.values())


def _judge(db: sqlite3.Connection, arrival: Arrival, told: Container[int]) -> None:
    run, new = arrival.run, arrival.events.values()
    limits = (arrival.writer, arrival.key, min(arrival.events), _LOOKED_BACK if run.streaming else -1)
    earlier = {row: decode(body) for row, body in db.execute(_EVENTS_BEFORE, limits)}
    counted = {
        row: fact
        for row, fact in earlier.items()
        if isinstance(fact, Observation) and (fact.uses if run.streaming else fact.state != State.RUNNING)
    }
    if not counted:
        arrival.counts = run.streaming or any(fact.state != State.RUNNING for fact in new)
    elif not any(row in told for row in counted):
        known = {_claim(fact) for fact in earlier.values() if isinstance(fact, Observation)}
        said = [fact for fact in new if fact.uses and _claim(fact) not in known]
        has_turned = not run.streaming and run.state not in {fact.state for fact in counted.values()}
        arrival.revises = has_turned or any(not fact.amends for fact in said)
        arrival.amends = bool(said)
        arrival.counts = arrival.revises or arrival.amends


def _claim(fact: Observation) -> frozenset[object]:
    """What an event says of lineage."""
    return frozenset((use.asset, use.role, use.derivation, use.lifecycle) for use in fact.uses)
