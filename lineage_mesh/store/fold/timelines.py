"""Keeps spans in step with rounds, redoing only the stretch of time that changed."""

import sqlite3

from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Cut, Moment, Round, build_spans, extend_spans, splice
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.lifecycle import Lifecycle
from lineage_mesh.store.fold.pruned import Pruned
from lineage_mesh.store.fold.rounds import Rounds
from lineage_mesh.store.fold.spans import Spans, Timeline
from lineage_mesh.store.precedence import give_way


class Timelines:
    def __init__(
        self, db: sqlite3.Connection, rounds: Rounds, spans: Spans, lifecycle: Lifecycle, pruned: Pruned
    ) -> None:
        self._pruned = pruned
        self._rounds = rounds
        self._spans = spans
        self._lifecycle = lifecycle
        query = "SELECT DISTINCT asset, writer, lane FROM spans WHERE lane = ?"
        self._provisional = {Timeline(*row) for row in db.execute(query, (Lane.PROVISIONAL,))}

    def settle(self) -> None:
        """A rename moves edges only to a later moment, so this ends."""
        changed = self._rounds.changed
        while True:
            while changed:
                give_way()
                timeline, (low, high) = changed.popitem()
                if self._pruned.periods:
                    self._pruned.touch(timeline.writer, low)
                self._redo(timeline, low, high)
            self._lifecycle.review()
            if not changed:
                self._rounds.save()
                return

    def _redo(self, timeline: Timeline, low: int, high: int) -> None:
        added = sorted(self._rounds.added.pop(timeline, {}).values())
        marked = self._lifecycle.concerns(timeline.asset)
        if marked and timeline.lane != Lane.PROVISIONAL:
            self._lifecycle.written(timeline.asset, low)
        if timeline.lane == Lane.BARE:
            return
        if timeline.lane == Lane.SETTLED:
            unfinished = Timeline(timeline.asset, timeline.writer, Lane.PROVISIONAL)
            if unfinished in self._provisional:
                self._rounds.touch(unfinished, low, FOREVER)
            if added and not marked and self._extend(timeline, added):
                return

        def next_cut(moment: Moment) -> Cut | None:
            cut = self._lifecycle.next_cut(timeline.asset, moment) if marked else None
            if timeline.lane == Lane.SETTLED:
                return cut
            # An unfinished run stops showing once a later one has finished.
            finished = self._rounds.first_from(timeline._replace(lane=Lane.SETTLED), moment)
            ending = min(finished, cut[:2] if cut else finished)
            return Cut(*ending, False) if ending[0] < FOREVER else None

        before, inside, after = self._rounds.around(timeline, low, high)
        rounds = [each for each in (before, *inside, after) if each is not None]
        stored = self._spans.overlapping(timeline, before, after)
        built = build_spans(rounds, next_cut)
        splice(built, stored.values(), before, after)
        self._spans.replace(timeline, stored, built)
        if timeline.lane == Lane.PROVISIONAL:
            (self._provisional.add if rounds else self._provisional.discard)(timeline)

    def _extend(self, timeline: Timeline, added: list[Round]) -> bool:
        """Most rounds come after all others, and then only the latest spans need be read."""
        latest = self._spans.latest(timeline)
        if any((span.last_at, span.last_tie) >= added[0][:2] for span in latest.values()):
            return False
        self._spans.replace(timeline, latest, extend_spans(list(latest.values()), added))
        return True
