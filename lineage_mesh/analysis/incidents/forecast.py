"""When each asset will land next, and what it is waiting for."""

from collections.abc import Callable, Container
from enum import IntEnum
from typing import Any

import numpy as np
from msgspec import Struct

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.asset_graph import AssetGraph, EdgeKind
from lineage_mesh.analysis.incidents.pulses import NO_WRITER, Pulse, Pulses
from lineage_mesh.analysis.ordering import reached_from, strong_groups
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.rhythm import LEAST_GRACE
from lineage_mesh.model.times import BEGINNING, DAY, FOREVER

NO_ASSET = -1
_LEFT_BEHIND = 3 * DAY
_BETWEEN_CHECKS = 0xFFF


class Health(IntEnum):
    """From WAITING on, it is in trouble."""

    UNKNOWN = 0
    OK = 1
    RUNNING = 2
    WAITING = 3  # for an input that is in trouble
    LATE = 4
    FAILED = 5


class Outlook(Struct, gc=False):
    """A time that is not known is FOREVER."""

    health: Health = Health.UNKNOWN
    landed: int = BEGINNING
    due: int = FOREVER  # when it would land next, were all well
    expected: int = FOREVER  # if what has failed or has not started is run now
    unattended: int = FOREVER  # if that waits for its next usual run
    since: int = FOREVER  # when the trouble began
    latest: int = FOREVER  # when it last showed
    via: int = NO_ASSET  # the input that decides when it lands; `Forecast.via` has it for all
    root: int = NO_ASSET  # where the trouble began
    held_by: tuple[int, ...] = ()  # all the inputs in trouble that it waits for, `via` first
    doubted: bool = False  # it, or an input that it waits for, may have runs that are not here
    number: int = 0  # in the order of judging

    @property
    def in_trouble(self) -> bool:
        return self.health >= Health.WAITING


def waiting_edges(view: View, graph: AssetGraph) -> AssetGraph:
    """The edges along which a delay spreads: a service writes when it is asked to, whatever it has read."""
    from_endpoint = asset_kinds(view, graph.source) == ASSET_KINDS.index("endpoint")
    return graph.where((graph.source != graph.target) & (~from_endpoint | (graph.kind == EdgeKind.RESPONSE)))


def flagged(size: int, assets: Ints) -> Flags:
    flags = np.zeros(size, bool)
    flags[assets] = True
    return flags


class Forecast(dict[int, Outlook]):
    """By asset, for those that it covers. Lineage does not say what a scheduler waits for, so an asset is
    taken to wait for the inputs that are due before it is, unless it has already landed without them."""

    def __init__(self, view: View, graph: AssetGraph, pulses: Pulses, stale: Container[str]) -> None:
        self.view, self.graph, self.pulses = view, waiting_edges(view, graph), pulses
        self._stale = stale
        self._now = view.now
        self._sources = self.graph.source.take(self.graph.into.edges).tolist()
        self._offsets = self.graph.into.offsets.tolist()
        self._name = view.fold.assets.shown
        self._has_doubts = bool(stale) or view.fold.pruned.cut > view.now

    def cover(self, assets: Ints) -> None:
        """Adds the assets, and all that is upstream of them."""
        if all(map(self.__contains__, assets.tolist())):
            return
        graph = self.graph
        wanted = reached_from(flagged(graph.size, assets), graph.target, graph.source) >= 0
        wanted[list(self)] = False
        new = np.flatnonzero(wanted)
        self.pulses.load(new)
        # Only what is due at some time, or follows something that is, needs a duration.
        timed = np.array([asset for asset, it in self.pulses.items() if it.rhythm or it.run], np.int32)
        follows = reached_from(flagged(graph.size, timed), graph.source, graph.target) >= 0
        self.pulses.time(np.flatnonzero(follows & wanted).tolist())
        for number, asset in enumerate(self._in_order(new, wanted), len(self)):
            if not number & _BETWEEN_CHECKS:
                self.view.check_cancelled()
            self[asset] = outlook = self._judge(asset, [each for each in self.inputs(asset) if each in self])
            outlook.number = number

    def _in_order(self, assets: Ints, wanted: Flags) -> list[int]:
        """Inputs first. In a cycle, an asset waits only for those that landed before it last time."""
        graph = self.graph
        inside = wanted.take(graph.source) & wanted.take(graph.target)
        groups = strong_groups(
            len(assets), *(assets.searchsorted(it[inside]) for it in (graph.source, graph.target))
        )
        cyclic = np.flatnonzero(np.bincount(groups).take(groups) > 1).tolist()
        cyclic.sort(key=lambda row: (self.pulses[assets.item(row)].landed, self._name(assets.item(row))))
        ranks = np.zeros(len(assets), np.int32)
        ranks[cyclic] = np.arange(len(cyclic))
        ordered: list[int] = assets.take(np.lexsort((ranks, groups))).tolist()
        return ordered

    def via(self, asset: int) -> int:
        """The input that decides when it lands. If it waits for none, that which it last had to wait for."""
        own, pulse = self[asset], self.pulses[asset]
        if own.via != NO_ASSET or not (pulse.is_batch or pulse.run):
            return own.via
        inputs = [each for each in self.inputs(asset) if self[each].number < own.number]
        return self._last_before(pulse.run.started if pulse.run else own.due, inputs)

    def inputs(self, asset: int) -> list[int]:
        return list(dict.fromkeys(self._sources[self._offsets[asset] : self._offsets[asset + 1]]))

    def chain(self, asset: int) -> list[int]:
        """The critical path, ending in the asset. It starts where the trouble did, if there is any."""
        path, root = [asset], self[asset].root
        while path[-1] != root and (via := self.via(path[-1])) != NO_ASSET:
            path.append(via)
        return path[::-1]

    def is_behind(self, asset: int) -> bool:
        """Whether it is expected later than it usually lands."""
        pulse = self.pulses[asset]
        if pulse.rhythm is None:
            return False
        return self[asset].expected > pulse.rhythm.due_after(pulse.landed) + pulse.rhythm.grace

    def is_doubted(self, asset: int) -> bool:
        """Whether its own runs may be missing."""
        fold, writer = self.view.fold, self.pulses[asset].writer
        if writer == NO_WRITER:
            return bool(self._stale) and self._name(asset)[0] in self._stale
        if self._stale and fold.writers.key(writer)[0] in self._stale:
            return True
        return bool(fold.pruned.cut > self._now and fold.pruned.lacks(writer, self._now))

    def _judge(self, asset: int, inputs: list[int]) -> Outlook:
        pulse = self.pulses[asset]
        if not pulse.is_batch and pulse.run is None:
            outlook = self._pass_on(inputs)
            if pulse.is_streamed and not outlook.in_trouble:
                outlook.health = Health.OK
        else:
            outlook = self._alone(pulse, inputs)
            outlook.root = asset if outlook.in_trouble else NO_ASSET
            self._wait(outlook, pulse, inputs)
        outlook.doubted |= self._has_doubts and self.is_doubted(asset)
        return outlook

    def _alone(self, pulse: Pulse, inputs: list[int]) -> Outlook:
        now, run, rhythm, duration = self._now, pulse.run, pulse.rhythm, pulse.duration or 0
        due = rhythm.due_after(pulse.landed) if rhythm else FOREVER
        is_overdue = rhythm is not None and now > due + rhythm.grace
        if run is None and not is_overdue:
            expected = max(due, now + duration)
            return Outlook(Health.OK, pulse.landed, due, expected, expected)
        if run and not run.has_failed:
            expected, spent = max(now, run.started + duration), now - run.started
            due = min(due, run.started + duration)
            if spent <= max(2 * duration, duration + 2 * LEAST_GRACE) or not (duration or is_overdue):
                return Outlook(Health.RUNNING, pulse.landed, due, expected, expected)
            return Outlook(Health.LATE, pulse.landed, due, expected, now + spent, min(due, pulse.tried), due)
        soonest = now + duration
        # One slip may be made good by the next usual run. After two, that is not to be counted on.
        is_slip = rhythm and pulse.failures < 2 and now < rhythm.due_after(due) + rhythm.grace
        unattended = rhythm.slot_after(soonest) if rhythm and is_slip else FOREVER
        if run:
            since = min(due, pulse.tried)
            return Outlook(Health.FAILED, pulse.landed, since, soonest, unattended, since, run.seen)
        if any(self._has_just_caught_up(each, duration) for each in inputs):
            return Outlook(Health.OK, pulse.landed, due, soonest, soonest)
        return Outlook(Health.LATE, pulse.landed, due, soonest, unattended, due, due)

    def _has_just_caught_up(self, asset: int, duration: int) -> bool:
        """A job is given time to follow an input that came late."""
        while not (pulse := self.pulses[asset]).is_batch:
            if (asset := self[asset].via) == NO_ASSET:
                return False
        return pulse.late_by > 0 and self._now <= pulse.landed + duration + 3 * LEAST_GRACE

    def _wait(self, own: Outlook, pulse: Pulse, inputs: list[int]) -> None:
        """Lets the inputs that it waits for delay it."""
        has_begun = pulse.run is not None and not pulse.run.has_failed
        awaited = [] if has_begun else [each for each in inputs if _is_awaited(self[each], own, pulse)]
        if not awaited:
            return
        duration = pulse.duration or 0
        own.via = self._most(awaited, lambda it: it.expected)
        own.doubted = any(self[each].doubted for each in awaited)
        holders = [each for each in awaited if self[each].in_trouble]
        if pulse.rhythm is None and pulse.run is None:
            own.due = max(self[each].due for each in awaited)
            own.expected = own.unattended = self._now
        own.expected = max(own.expected, self[own.via].expected + duration)
        unattended = min(max(self[each].unattended for each in awaited) + duration, FOREVER)
        slack = own.due + pulse.rhythm.grace if pulse.rhythm else BEGINNING
        if holders and (own.in_trouble or unattended > slack):
            own.via = self._most(holders, lambda it: (it.unattended, it.expected, -it.since))
            own.held_by = (own.via, *(each for each in holders if each != own.via))
            blocker = self[own.via]
            own.root, own.since, own.latest = blocker.root, blocker.since, blocker.latest
            is_skipped = pulse.run is not None and pulse.run.error_class == "skipped"
            own.health = Health.FAILED if pulse.run and not is_skipped else Health.WAITING
        elif own.health == Health.LATE and self[own.via].expected < FOREVER:
            # Its input is under way, and it will follow.
            own.health, own.root, own.unattended = Health.OK, NO_ASSET, own.expected
            own.since = own.latest = FOREVER
        elif pulse.late_by and own.expected == own.due:
            own.via = self._last_before(own.landed, inputs)
        own.unattended = max(own.unattended, unattended)

    def _last_before(self, time: int, inputs: list[int]) -> int:
        landed = [each for each in inputs if self[each].landed != BEGINNING]
        return self._most(landed, lambda it: (it.landed <= time, it.landed))

    def _pass_on(self, inputs: list[int]) -> Outlook:
        """A view, a replica or a stream is as good as its worst input."""
        troubled = [each for each in inputs if self[each].in_trouble]
        soon = [each for each in inputs if self[each].due < self._now + DAY]
        if troubled:
            via = self._most(troubled, lambda it: it.since)
        elif soon:
            via = self._most(soon, lambda it: -it.landed)
        else:
            via = self._most([each for each in inputs if self[each].health], lambda it: it.landed)
        if via == NO_ASSET:
            return Outlook()
        it = self[via]
        held_by = (via, *(each for each in troubled if each != via)) if troubled else ()
        times = (it.landed, it.due, it.expected, it.unattended, it.since, it.latest)
        return Outlook(Health.WAITING if troubled else Health.OK, *times, via, it.root, held_by, it.doubted)

    def _most(self, assets: list[int], measure: Callable[[Outlook], Any]) -> int:
        """Of equals, the first by name."""
        if len(assets) < 2:
            return assets[0] if assets else NO_ASSET
        values = [measure(self[each]) for each in assets]
        most = max(values)
        return min(
            (each for each, value in zip(assets, values, strict=True) if value == most), key=self._name
        )


def _is_awaited(given: Outlook, own: Outlook, pulse: Pulse) -> bool:
    if given.due == FOREVER:
        return False
    # With no rhythm to go by, one that has let the input move on for days is not following it.
    if own.due == FOREVER and given.landed > own.landed + _LEFT_BEHIND:
        return False
    if given.in_trouble:
        # What has landed since the trouble began does without that input, unless it has now stopped too.
        has_done_without = (given.latest if own.in_trouble else given.since) < own.landed
        return not has_done_without and given.since <= (own.latest if pulse.run else own.due)
    # With no rhythm of its own, it is known to follow only what is under way.
    is_under_way = given.health == Health.RUNNING or given.expected > given.due
    return given.due <= own.due and (own.due < FOREVER or is_under_way)
