"""Puts right what a reader was told while a run or a script had only half arrived.

History keeps no trace of such a state, so the changes between spans do not undo it.
"""

from collections.abc import Callable, Iterator

import msgspec

from lineage_mesh.analysis.changes.edges import edges_replacing
from lineage_mesh.analysis.changes.log import ChangeLog
from lineage_mesh.analysis.changes.naming import Namer
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.watching.arrivals import Arrival
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Member
from lineage_mesh.store.fold.bindings import UNMAPPED, binding_key
from lineage_mesh.store.fold.rounds import decode_members

_ROUNDS = f"""SELECT members FROM rounds WHERE asset = ? AND writer = ? AND lane = {Lane.SETTLED} AND at >= ?
    ORDER BY at LIMIT 8"""


def completions(
    window: Window, namer: Namer, arrival: Arrival, is_on_page: Callable[[int], bool]
) -> Iterator[ChangeLog]:
    view, db, run = window.view, namer.db, arrival.run
    if not (arrival.revises or arrival.amends or (arrival.counts and run.parent)):
        return
    for name in (it for it in run.outputs if it < len(window.wanted) and window.wanted[it]):
        own, siblings = _members(namer, arrival, name)
        if own is None or own.binding >= len(view.in_force) or not view.in_force[own.binding]:
            continue
        is_unchanged = view.fold.spans.valid_from[view.snapshot.slot.item(own.binding)] < run.started
        rows = (namer.causes.of_run(arrival.writer, it.tie).row for it in siblings)
        is_rest = is_unchanged and any(0 < it < min(arrival.events) and not is_on_page(it) for it in rows)
        if arrival.revises or is_rest:
            yield edges_replacing(window, db, None, own.binding, own.seen)
            continue
        former = _unamended(namer, arrival, name, len(view.in_force)) if arrival.amends else None
        # A run that is silent on columns leaves those of the run before it in force.
        if former is not None and not (is_unchanged and view.fold.bindings.traits[former] & UNMAPPED):
            yield edges_replacing(window, db, former, own.binding, own.seen)


def _members(namer: Namer, arrival: Arrival, name: int) -> tuple[Member | None, list[Member]]:
    """What the run gave an output, and what the other runs under its parent did."""
    for (stored,) in namer.db.execute(_ROUNDS, (name, arrival.writer, arrival.run.started)).fetchall():
        members = decode_members(stored)
        for own in (it for it in members if it.tie == arrival.key):
            return own, [it for it in members if it != own]
    return None, []


def _unamended(namer: Namer, arrival: Arrival, name: int, count: int) -> int | None:
    """The output's binding from before its SQL was parsed, if the fold ever had that."""
    output = msgspec.structs.replace(arrival.run.outputs[name], parsed=set())
    for claim in msgspec.structs.replace(arrival.run, outputs={name: output}).claims():
        key = binding_key(arrival.writer, name, claim.inputs, claim.derivations)
        query = "SELECT id FROM bindings WHERE writer = ? AND hash = ? AND id < ?"
        for (binding,) in namer.db.execute(query, (arrival.writer, key, count)):
            return int(binding)
    return None
