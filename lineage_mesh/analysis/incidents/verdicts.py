"""Whether SLAs are met, from what has landed and what is forecast."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.incidents.forecast import NO_ASSET, Forecast, Health, Outlook
from lineage_mesh.analysis.incidents.pulses import LIVE_KINDS
from lineage_mesh.analysis.run_history import RunHistory
from lineage_mesh.model.deadlines import Deadline, deadlines_around
from lineage_mesh.model.incidents import SlaState
from lineage_mesh.model.times import BEGINNING, DAY, FOREVER
from lineage_mesh.model.traits import Sla

_WORST_FIRST = (SlaState.MISSED, SlaState.AT_RISK, SlaState.UNKNOWN, SlaState.MET)
_UNSEEN = "its latest runs may be missing: see the gaps"


class Verdict(NamedTuple):
    state: SlaState
    reason: str
    deadline: int = FOREVER
    route: tuple[int, ...] = ()  # from the asset that was judged to the view or replica that stands on it

    @property
    def urgency(self) -> tuple[int, int]:
        return _WORST_FIRST.index(self.state), self.deadline


def judge_slas(forecast: Forecast, history: RunHistory, slas: Mapping[int, Sla]) -> dict[int, Verdict]:
    if not slas:
        return {}
    forecast.cover(np.array(list(slas), np.int32))
    judge = _Judge(forecast, history)
    routes = {asset: judge.routes(asset, sla) for asset, sla in slas.items()}
    judge.look_back((route[0], slas[asset]) for asset, found in routes.items() for route in found)
    name = forecast.view.fold.assets.shown

    def worst(found: list[tuple[int, ...]], sla: Sla) -> Verdict:
        verdicts = [judge.verdict(route, sla) for route in found]
        if len(verdicts) == 1:
            return verdicts[0]
        return min(verdicts, key=lambda it: (it.urgency, -forecast[it.route[0]].expected, name(it.route[0])))

    return {asset: worst(found, slas[asset]) for asset, found in routes.items()}


class _Judge:
    def __init__(self, forecast: Forecast, history: RunHistory) -> None:
        self._forecast, self._history = forecast, history
        self._view, self._pulses = forecast.view, forecast.pulses
        self._now = forecast.view.now
        self._deadlines: dict[object, tuple[Deadline, Deadline]] = {}
        self._landed_by: dict[tuple[int, int], int] = {}  # the last landing, by asset and time
        assets = np.array(list(forecast), np.int32)
        is_live = np.isin(asset_kinds(self._view, assets), LIVE_KINDS)
        self._live = set(assets[is_live | (self._view.snapshot.global_table.take(assets) >= 0)].tolist())

    def routes(self, asset: int, sla: Sla) -> list[tuple[int, ...]]:
        """What has no runs of its own, as a view or a replica, is judged by the tables that it stands on."""
        routes: list[tuple[int, ...]] = [(asset,)]
        if asset not in self._live:
            return routes
        seen, feeds = {asset}, []
        for route in routes:
            pulse = self._pulses[route[0]]
            if pulse.is_batch or pulse.is_streamed:
                feeds.append(route)
            elif route[0] in self._live:
                inputs = sorted(set(self._forecast.inputs(route[0])) - seen, key=self._view.fold.assets.shown)
                seen.update(inputs)
                routes += [(each, *route) for each in inputs]
        if len(feeds) < 2:
            return feeds or [(asset,)]
        # A table that seldom changes does not make a view of it late.
        freshest = max(self._pulses[route[0]].landed for route in feeds)
        often = 1.5 * max(sla.max_age or 0, DAY)

        def counts(feed: int) -> bool:
            pulse = self._pulses[feed]
            is_frequent = pulse.rhythm is not None and pulse.rhythm.period <= often
            return is_frequent or pulse.landed == freshest or self._forecast[feed].in_trouble

        return [route for route in feeds if counts(route[0])]

    def look_back(self, wanted: Iterable[tuple[int, Sla]]) -> None:
        """Finds what had landed at the last deadline, for the assets that have landed again since."""
        by_time: dict[int, list[int]] = defaultdict(list)
        for asset, sla in wanted:
            if sla.deadline is not None and self._pulses[asset].landed > (at := self._around(sla)[0].at):
                by_time[at].append(asset)
        for at, assets in by_time.items():
            landings = self._history.landings(np.array(assets, np.int32), 1, at)
            for asset, time in zip(landings.asset.tolist(), landings.time.tolist(), strict=True):
                self._landed_by[asset, at] = max(time, self._landed_by.get((asset, at), time))

    def verdict(self, route: tuple[int, ...], sla: Sla) -> Verdict:
        asset = route[0]
        pulse, outlook = self._pulses[asset], self._forecast[asset]
        if self._view.dropped(asset):
            return Verdict(SlaState.UNKNOWN, "it has been dropped or renamed", route=route)
        if pulse.landed == BEGINNING:
            if outlook.health == Health.FAILED:
                return Verdict(SlaState.AT_RISK, "its job has failed, and it has never landed", route=route)
            return Verdict(SlaState.UNKNOWN, "no run is known to have written it", route=route)
        if pulse.is_streamed and pulse.run is None:
            return self._of_stream(outlook, pulse.landed + (sla.max_age or DAY))._replace(route=route)
        verdicts = [] if sla.deadline is None else [self._by_deadline(asset, *self._around(sla))]
        verdicts += [] if sla.max_age is None else [self._by_age(asset, pulse.landed + sla.max_age)]
        state, reason, deadline, _ = min(verdicts, key=lambda it: it.urgency) if verdicts[1:] else verdicts[0]
        return Verdict(state, reason, deadline, route)

    def _around(self, sla: Sla) -> tuple[Deadline, Deadline]:
        assert sla.deadline is not None
        if (key := (sla.deadline, sla.zone, sla.days)) not in self._deadlines:
            self._deadlines[key] = deadlines_around(self._now, *key)
        return self._deadlines[key]

    def _by_deadline(self, asset: int, last: Deadline, following: Deadline) -> Verdict:
        landed, rhythm = self._pulses[asset].landed, self._pulses[asset].rhythm
        if following.is_served_by(min(landed, following.at), rhythm):
            return Verdict(SlaState.MET, "it has landed in time", following.at)
        before = landed if landed <= last.at else self._landed_by.get((asset, last.at), BEGINNING)
        was_met = last.is_served_by(before, rhythm)
        if not was_met and landed <= last.at:
            return self._missed(asset, "it has not landed", last.at)
        if not was_met and before != BEGINNING and self._now < following.opens:
            return self._missed(asset, "it landed late", last.at)
        if risk := self._risk(asset, following.at):
            return risk
        if self._forecast[asset].doubted and self._now >= following.opens:
            return Verdict(SlaState.UNKNOWN, _UNSEEN, following.at)
        if was_met:
            return Verdict(
                SlaState.MET, "it landed in time, and nothing threatens the next deadline", last.at
            )
        if before == BEGINNING:
            return Verdict(SlaState.UNKNOWN, "it first landed after the last deadline", following.at)
        return self._missed(asset, "it landed late", last.at)

    def _by_age(self, asset: int, expiry: int) -> Verdict:
        if self._now > expiry:
            return self._missed(asset, "it is too old", expiry)
        return self._risk(asset, expiry) or Verdict(SlaState.MET, "it is fresh enough", expiry)

    def _of_stream(self, outlook: Outlook, expiry: int) -> Verdict:
        if outlook.in_trouble:
            return Verdict(SlaState.AT_RISK, "what its stream reads has stopped")
        if self._now > expiry:
            return Verdict(SlaState.UNKNOWN, "its streaming job has not reported lately", expiry)
        return Verdict(SlaState.MET, "its streaming job is running", expiry)

    def _missed(self, asset: int, reason: str, deadline: int) -> Verdict:
        if self._forecast.is_doubted(asset):
            return Verdict(SlaState.UNKNOWN, _UNSEEN, deadline)
        return Verdict(SlaState.MISSED, reason, deadline)

    def _risk(self, asset: int, deadline: int) -> Verdict | None:
        outlook = self._forecast[asset]
        if deadline < outlook.expected < FOREVER:
            reason = "it is expected after the deadline"
        elif outlook.in_trouble and outlook.unattended > deadline:
            reason = "it will be late unless someone acts"
        else:
            return None
        # Silence from a region that is cut off looks like a delay. A failure was reported.
        has_failed = outlook.root != NO_ASSET and self._forecast[outlook.root].health == Health.FAILED
        if outlook.doubted and not has_failed:
            return Verdict(SlaState.UNKNOWN, _UNSEEN, deadline)
        return Verdict(SlaState.AT_RISK, reason, deadline)
