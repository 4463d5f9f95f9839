"""Finds the runs and checks that may be to blame, and ranks them with the changes."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from lineage_mesh.analysis.changes.log import ChangeLog
from lineage_mesh.analysis.incidents.checks import failed_checks
from lineage_mesh.analysis.incidents.forecast import NO_ASSET, Health
from lineage_mesh.analysis.incidents.situation import Situation
from lineage_mesh.analysis.incidents.suspects import Period, Suspect, Weight, changed
from lineage_mesh.analysis.incidents.upstream import Upstream
from lineage_mesh.analysis.run_history import PastRun
from lineage_mesh.model.edges import ASSET
from lineage_mesh.model.facts import State
from lineage_mesh.model.incidents import CauseKind
from lineage_mesh.model.times import BEGINNING, DAY, FOREVER

_ROUGHLY = 2 * DAY  # a date means its first instant, and may be a day out


def ranked_suspects(
    now: Situation, start: int, upstream: Upstream, log: ChangeLog, period: Period, missed: int | None
) -> list[Suspect]:
    """The likeliest first: by weight, then by whole days from the time in question, then the earliest.

    `missed` is a deadline that the start has missed.
    """
    search = _Search(now, start, upstream, period, missed)
    found = [*search.stoppages(), *search.delays(), *search.recoveries(), *search.checks(), *changed(log)]
    name = now.view.fold.assets.shown

    def order(it: Suspect) -> tuple[object, ...]:
        weight = Weight.AFTERWARDS if period.is_given and _is_afterwards(it, period) else it.weight
        days = abs(it.time - period.near) // DAY if weight > Weight.MADE_IT_LATE else 0
        check = it.check and (it.check.assertion.name, it.check.assertion.column or "")
        return weight, days, it.time, name(it.asset), it.kind, it.what, check or ()

    # A run that was to write several tables is one cause.
    ranked: dict[object, Suspect] = {}
    for key, each in sorted(((order(it), it) for it in found), key=lambda pair: pair[0]):
        same = (each.writer, each.run.id) if each.run and each.run.id else len(ranked)
        ranked.setdefault(
            same, each._replace(weight=Weight.AFTERWARDS) if key[0] == Weight.AFTERWARDS else each
        )
    return list(ranked.values())


def _is_afterwards(suspect: Suspect, period: Period) -> bool:
    """A stoppage outranks every change, so it must have begun near the time, not just in the window."""
    if suspect.stopped is not None:
        return suspect.stopped > min(period.last, period.near + _ROUGHLY)
    return min(suspect.time, suspect.run.started if suspect.run else FOREVER) > period.last


class _Search:
    def __init__(
        self, now: Situation, start: int, upstream: Upstream, period: Period, missed: int | None
    ) -> None:
        self._now, self._start, self._upstream, self._period = now, start, upstream, period
        self._forecast, self._pulses = now.forecast, now.pulses
        self._chain = now.forecast.chain(start)
        self._missed = missed
        was_late = missed is not None or any(now.pulses[each].late_by for each in self._chain[-2:])
        self._was_late = was_late and not period.is_given
        # By asset that the start waits for, the next one on the way.
        self._onward, waiting = {start: NO_ASSET}, [start]
        for asset in waiting:
            new = [each for each in self._forecast[asset].held_by if each not in self._onward]
            self._onward.update(dict.fromkeys(new, asset))
            waiting += new
        self._onward.update(zip(self._chain, self._chain[1:], strict=False))
        self._held = set(waiting)

    def stoppages(self) -> Iterator[Suspect]:
        """What is in trouble now, through no input's fault."""
        forecast = self._forecast
        for asset in dict.fromkeys([*self._held, *self._upstream.assets.tolist()]):
            outlook, pulse = forecast[asset], self._pulses[asset]
            if outlook.root != asset:
                continue
            run, is_failure = pulse.run, outlook.health == Health.FAILED
            if asset in self._held:
                weight = Weight.HEADS_THE_CHAIN if asset == self._chain[0] else Weight.ALSO_BLOCKS
            else:
                is_recent = outlook.latest > self._period.first
                weight = Weight.LEFT_STALE if is_failure and is_recent else Weight.OVERDUE
            what = _failure(run) if run and is_failure else "is running too long" if run else "has not run"
            kind, time = CauseKind.FAILED_RUN if is_failure else CauseKind.LATE_RUN, outlook.latest
            route = self._route(asset) if asset in self._held else ()
            head = (weight, kind, what, time, asset << 32)
            yield Suspect(*head, pulse.writer, run, route=route, stopped=outlook.since)

    def delays(self) -> Iterator[Suspect]:
        """What holds up a start that nothing in trouble does."""
        forecast, start, missed = self._forecast, self._forecast[self._start], self._missed
        if start.in_trouble:
            return
        back = self._chain[::-1]
        delayed = takewhile(lambda it: forecast.is_behind(it) or not self._pulses[it].rhythm, back)
        found = [it for it in delayed if forecast.is_behind(it) and not forecast[it].in_trouble]
        if found:
            what, time = "is behind its usual time", min(forecast[found[-1]].due, self._now.view.now)
        elif missed is not None and start.landed < missed:
            # With no rhythm to go by, it is the first of the last round that has not landed again.
            stalled = takewhile(lambda it: start.landed - DAY < forecast[it].landed <= start.landed, back)
            found = [it for it in stalled if self._pulses[it].is_batch]
            what, time = "had not landed by the deadline", missed
        for asset in found[-1:]:
            head = (Weight.MADE_IT_LATE, CauseKind.LATE_RUN, what, time, asset << 32)
            yield Suspect(
                *head, self._pulses[asset].writer, self._pulses[asset].run, route=self._route(asset)
            )

    def recoveries(self) -> Iterator[Suspect]:
        """Late landings, and failures that a later run has followed."""
        now, period, assets = self._now, self._period, self._upstream.assets
        for asset in assets.tolist():
            pulse = self._pulses[asset]
            if pulse.late_by and period.first < pulse.landed <= period.last:
                head = (
                    self._weight_of_past(asset, pulse.landed),
                    CauseKind.LATE_RUN,
                    "landed later than usual",
                )
                yield Suspect(*head, pulse.landed, asset << 32, pulse.writer)
        written, writers = now.history.jobs_of(assets)
        failures = now.history.failures(writers, period.first, period.last)
        for asset, writer in zip(written.tolist(), writers.tolist(), strict=True) if failures else ():
            names, pulse = set(now.view.every_name(asset)), self._pulses[asset]
            runs = (
                it for it in failures.get(writer, ()) if not it.outputs or not names.isdisjoint(it.outputs)
            )
            for run in [it for it in runs if it.seen < pulse.landed and it.error_class != "skipped"][:1]:
                what = f"{_failure(run)}, and the asset has been written since"
                yield Suspect(
                    self._weight_of_past(asset, run.seen),
                    CauseKind.FAILED_RUN,
                    what,
                    run.seen,
                    asset << 32,
                    writer,
                    run,
                )

    def checks(self) -> Iterator[Suspect]:
        now, period = self._now, self._period
        gates = self._gates()
        assets = np.array(list({*self._upstream.assets.tolist(), *gates}), np.int32)
        checks = failed_checks(now.view, now.history, assets, period.first, period.last)
        keys = (it.assertion.column and now.view.fold.columns.find_key(it.assertion.column) for it in checks)
        vertices = [it.asset << 32 | (key or ASSET) for it, key in zip(checks, keys, strict=True)]
        held = self._upstream.holds(np.array(vertices, np.int64)).tolist()
        for check, vertex, is_held in zip(checks, vertices, held, strict=True):
            is_current = check.is_failing and check.last >= self._pulses[check.asset].landed
            is_error = check.is_failing and not check.is_warning
            route: tuple[int, ...] = ()
            if (
                is_current
                and is_error
                and check.asset in gates
                and check.last > self._pulses[self._chain[0]].landed
            ):
                weight, route = Weight.STOPS_THE_CHAIN, (*gates[check.asset], *self._chain[1:])
            elif is_held and (is_current or period.first < check.first <= period.last):
                weight = Weight.FAILS_A_CHECK if is_error and check.asset != self._start else Weight.SYMPTOM
            else:
                continue
            outcome = "" if check.is_failing else ", which has passed since"
            what = f"failed the check {check.assertion.name}{outcome}"
            time = check.last if route else check.first
            yield Suspect(
                weight, CauseKind.FAILED_CHECK, what, time, vertex, check.writer, check=check, route=route
            )

    def _gates(self) -> dict[int, tuple[int, ...]]:
        """If the chain's head did not run: the inputs whose checks may have stopped it, with their routes."""
        head = self._chain[0]
        run = self._pulses[head].run
        if not self._forecast[head].in_trouble or (run and run.state != State.ABORTED):
            return {}
        routes: dict[int, tuple[int, ...]] = {head: (head,)}
        for asset in (pending := [head]):
            for each in self._forecast.inputs(asset):
                if each not in routes:
                    routes[each] = (each, *routes[asset])
                    pending += [] if self._pulses[each].is_batch else [each]
        del routes[head]
        return routes

    def _weight_of_past(self, asset: int, time: int) -> Weight:
        landed = self._forecast[self._start].landed
        is_of_that_run = landed != BEGINNING and landed - DAY < time <= landed
        return (
            Weight.MADE_IT_LATE
            if self._was_late and is_of_that_run and asset in self._onward
            else Weight.OVER
        )

    def _route(self, asset: int) -> tuple[int, ...]:
        route = [asset]
        while route[-1] != self._start:
            route.append(self._onward[route[-1]])
        return tuple(route)


def _failure(run: PastRun) -> str:
    return (
        "failed"
        if run.state == State.FAILED
        else "was skipped"
        if run.error_class == "skipped"
        else "was aborted"
    )
