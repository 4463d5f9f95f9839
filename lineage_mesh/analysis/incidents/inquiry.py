"""The search for the causes of one asset's trouble, and their names and paths."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from lineage_mesh.analysis.assemble import report_conflicts
from lineage_mesh.analysis.changes import changes_between
from lineage_mesh.analysis.changes.log import ChangeLog
from lineage_mesh.analysis.changes.naming import named
from lineage_mesh.analysis.changes.ordering import in_order
from lineage_mesh.analysis.incidents.findings import change_phrase
from lineage_mesh.analysis.incidents.ranking import ranked_suspects
from lineage_mesh.analysis.incidents.situation import Situation, moment
from lineage_mesh.analysis.incidents.suspects import Period, Suspect, leading_rows
from lineage_mesh.analysis.incidents.upstream import Upstream, as_seen_by
from lineage_mesh.analysis.lookup import Start
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotation_rules import duration
from lineage_mesh.model.answers import Check, Edge, Ref
from lineage_mesh.model.arrays import distinct
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, asset_of, vertex
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.incidents import (
    Diagnose,
    RootCause,
    SlaState,
)
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import to_micros


def _period(view: View, question: Diagnose) -> Period:
    window = duration(question.window, "window")
    if question.since is None:
        return Period(max(view.now - window, 0), view.now, view.now, is_given=False)
    since = to_micros(question.since)
    if not 0 <= since <= view.now:
        raise InvalidInputError("must be from 1970 up to the time that is asked about", field="since")
    return Period(max(since - window, 0), min(since + window, view.now), since, is_given=True)


class Inquiry:
    def __init__(self, now: Situation, question: Diagnose, asset: int, start: Start) -> None:
        view = self.view = now.view
        self.now, self.question, self.asset, self.start = now, question, asset, start
        self.period = _period(view, question)
        self.upstream = Upstream(view, *start)
        # A table is late as a whole, whichever column is asked about.
        whole = distinct(vertex(asset_of(start.vertices), ASSET))
        self._tables = self.upstream if start.level == Level.TABLE else Upstream(view, whole, Level.TABLE)
        # What it has stopped depending on may be why it stopped.
        self._earlier = view.at(self.period.first)
        self._former = Upstream(
            self._earlier, distinct(as_seen_by(self._earlier, start.vertices)), start.level
        )
        report_conflicts(view, self._tables.assets)
        now.forecast.cover(self._tables.assets)
        self.log = self._changes()
        self.verdicts = now.verdicts([asset])
        missed = next((it.deadline for it in self.verdicts.values() if it.state == SlaState.MISSED), None)
        self.ranked = ranked_suspects(now, asset, self.upstream, self.log, self.period, missed)
        if question.cause is not None and not 1 <= question.cause <= len(self.ranked):
            raise InvalidInputError(
                f"must be the rank of a cause; there are {len(self.ranked)}", field="cause"
            )

    def _changes(self) -> ChangeLog:
        view, period = self.view, self.period
        shown_as, former = view.snapshot.shown_as, self._former.assets
        former = shown_as.take(former[former < len(shown_as)])
        log = changes_between(view, period.first, period.last, np.union1d(self.upstream.assets, former))
        log = log.where(~log.is_first)
        return log.where(
            self.upstream.holds(log.target) | self._former.holds(as_seen_by(self._earlier, log.target))
        )

    def leading(self, suspect: Suspect) -> Suspect:
        """A cause of many changes is told by the first of them by name."""
        if not len(suspect.rows):
            return suspect
        rows = leading_rows(self.log, suspect)
        rows = rows.take(in_order(self.view, self.log.where(rows), 0, 1))
        return suspect._replace(
            vertex=self.log.target.item(rows[0]), writer=self.log.writer.item(rows[0]), rows=rows
        )

    def place(self, suspect: Suspect) -> tuple[Upstream, int]:
        """The walk that a cause was found in, and its node there."""
        one = np.array([suspect.vertex])
        if suspect.route:
            upstream = self._tables
        elif self.upstream.holds(one)[0]:
            upstream = self.upstream
        else:
            upstream, one = self._former, as_seen_by(self._earlier, one)
        node = upstream.node(one.item())
        assert node is not None
        return upstream, node

    def path_from(self, suspect: Suspect) -> tuple[Edge, ...]:
        upstream, node = self.place(suspect)
        return upstream.along(list(suspect.route)) if suspect.route else upstream.paths([node])[0]

    def causes(self, ranks: Sequence[int], knock_ons: Counter[int]) -> list[RootCause]:
        now, found = self.now, [self.leading(self.ranked[rank - 1]) for rank in ranks]
        changes = iter(
            named(self.view, self.log, np.array([row for it in found for row in it.rows.tolist()]))
        )
        # Whoever makes the data answers for a failed check, more than whoever ran the check.
        owners = now.owners(
            [(it.asset, now.pulses[it.asset].writer if it.check else it.writer) for it in found]
        )
        causes = []
        for rank, it, its_owners in zip(ranks, found, owners, strict=True):
            change, check = next(changes) if len(it.rows) else None, it.check
            time = moment(it.time)
            assert time is not None
            causes.append(
                RootCause(
                    rank=rank,
                    kind=it.kind,
                    what=change_phrase(change) if change else it.what,
                    time=time,
                    asset=self._ref(it.vertex),
                    job=change.job if change else now.job(it.writer),
                    run=(change.run if change else check.run if check else it.run and it.run.id) or None,
                    error_class=it.run.error_class if it.run else None,
                    owners=its_owners,
                    blocking=bool(it.route),
                    uncertain=not (change or check) and now.forecast.is_doubted(it.asset),
                    check=check and Check(*msgspec.structs.astuple(check.assertion), moment(check.last)),  # type: ignore[call-arg]
                    change=change,
                    change_count=len(self.ranked[rank - 1].rows),
                    knock_on_count=knock_ons[rank],
                    path=self.path_from(it),
                )
            )
        return causes

    def _ref(self, place: int) -> Ref:
        asset, key = divmod(place, 1 << 32)
        column = self.view.column_name(asset, key) if key >= FIRST_COLUMN else None
        return msgspec.structs.replace(self.view.ref(asset), column=column)
