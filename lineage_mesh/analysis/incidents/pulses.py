"""How each asset is doing on its own: when it landed, when it is due, and what its jobs are doing now."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from datetime import tzinfo
from itertools import takewhile

import numpy as np
from msgspec import Struct

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.run_history import PastRun, RunHistory
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.facts import State
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.rhythm import LANDINGS, Rhythm, rhythm_of
from lineage_mesh.model.times import BEGINNING

NO_WRITER = -1
LIVE_KINDS = [ASSET_KINDS.index(kind) for kind in ("view", "dashboard", "endpoint")]
_ATTEMPTS = 8
_AT_ONCE = 8192


class Pulse(Struct, gc=False):
    landed: int = BEGINNING
    times: Sequence[int] = ()  # of its last landings, in order
    writer: int = NO_WRITER  # of `run`, else the job that it usually lands by; it may be hidden
    rhythm: Rhythm | None = None
    duration: int | None = None  # once `Pulses.time` has been asked for it
    run: PastRun | None = None  # the latest since it landed: one that has failed, or is under way
    failures: int = 0  # in a row, up to `run`
    tried: int = BEGINNING  # when the first of those began
    is_streamed: bool = False  # so `landed` is when its job was last heard of

    @property
    def late_by(self) -> int:
        """Of its last landing."""
        return self.rhythm.late_by if self.rhythm else 0

    @property
    def is_batch(self) -> bool:
        """Whether it changes in steps. Any other asset is as good as its inputs."""
        return not self.is_streamed and (self.landed != BEGINNING or self.run is not None)


class Pulses(dict[int, Pulse]):
    """By asset, for those that have been loaded."""

    def __init__(
        self, view: View, history: RunHistory, retired: Container[int], zones: Sequence[tzinfo]
    ) -> None:
        self._view, self._history = view, history
        self._retired = retired
        self._zones = zones
        self._timed: set[int] = set()

    def load(self, assets: Ints) -> None:
        new = np.array([asset for asset in assets.tolist() if asset not in self], np.int32)
        for start in range(0, len(new), _AT_ONCE):
            part = new[start : start + _AT_ONCE]
            self.update((asset, Pulse()) for asset in part.tolist())
            # A view's run defines it, and brings no data.
            is_view = asset_kinds(self._view, part) == ASSET_KINDS.index("view")
            self._add_landings(part)
            self._add_runs(part)
            for asset in part[is_view].tolist():
                if not ((run := self[asset].run) and run.has_failed):
                    self[asset] = Pulse()

    def time(self, assets: Collection[int]) -> None:
        """Finds how long their jobs take."""
        pulses = [self[asset] for asset in set(assets) - self._timed if self[asset].is_batch]
        self._timed.update(assets)
        durations = self._history.durations(np.array([pulse.writer for pulse in pulses], np.int32))
        for pulse in pulses:
            pulse.duration = durations.get(pulse.writer)

    def _add_landings(self, assets: Ints) -> None:
        landings = self._history.landings(assets, LANDINGS)
        firsts = np.flatnonzero(np.diff(landings.asset.astype(np.int64) << 32 | landings.writer, prepend=-1))
        stops = np.append(firsts[1:], len(landings.time))[: len(firsts)]
        # Oldest first, so that the job that landed it last speaks for it, unless another one is regular.
        order = landings.time.take(stops - 1).argsort(kind="stable")
        firsts, stops, times = firsts.take(order), stops.take(order), landings.time.tolist()
        series = (landings.asset.take(firsts), landings.writer.take(firsts), firsts, stops)
        for asset, writer, first, stop in zip(*(each.tolist() for each in series), strict=True):
            pulse, own = self[asset], tuple(times[first:stop])
            pulse.landed, pulse.times = own[-1], sorted([*pulse.times, *own]) if pulse.times else own
            is_regular = stop - first > 2 and writer not in self._retired
            rhythm = rhythm_of(own, self._zones) if is_regular else None
            if rhythm or not pulse.rhythm:
                pulse.writer, pulse.rhythm = writer, rhythm

    def _add_runs(self, assets: Ints) -> None:
        written, writers = self._history.jobs_of(assets)
        runs = self._history.unsuccessful(writers, _ATTEMPTS)
        if not runs:
            return
        newest = self._history.latest(np.array(list(runs)), _ATTEMPTS)
        shown_as = self._view.snapshot.shown_as
        found: dict[int, list[PastRun]] = defaultdict(list)
        by_output: dict[tuple[int, int], list[PastRun]] = defaultdict(list)
        unnamed: dict[int, list[PastRun]] = {}
        for writer, attempts in runs.items():
            for run in attempts:
                for name in run.outputs:
                    if name < len(shown_as):
                        by_output[shown_as.item(name), writer].append(run)
            # A run that has named no output stands for all of its job's, until the job succeeds.
            since_success = takewhile(lambda run: run.state != State.COMPLETE, newest.get(writer, ()))
            unnamed[writer] = [run for run in since_success if not run.outputs]
        troubled = np.isin(writers, list(runs))
        for asset, writer in zip(written[troubled].tolist(), writers[troubled].tolist(), strict=True):
            if writer not in self._retired:
                found[asset] += [*by_output[asset, writer], *unnamed[writer]]
        key = self._view.fold.writers.key
        for asset, attempts in found.items():
            _take_runs(self[asset], sorted(attempts, key=lambda run: (run.seen, run.id, key(run.writer))))


def _take_runs(pulse: Pulse, attempts: list[PastRun]) -> None:
    """`attempts` are oldest first."""
    attempts = [run for run in attempts if run.seen > pulse.landed]
    if not attempts:
        return
    last = attempts[-1]
    pulse.writer, pulse.tried = last.writer, attempts[0].started
    pulse.failures = len({run.id for run in attempts if run.has_failed})
    if not last.streaming:
        pulse.run = last
        return
    pulse.landed, pulse.rhythm, pulse.is_streamed = last.seen, None, True
    if last.has_failed:
        pulse.run, pulse.tried = last, last.seen
