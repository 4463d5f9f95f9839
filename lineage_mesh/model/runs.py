"""A run as the sum of its events. Adding them in any order, or twice, gives the same run."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct, field

from lineage_mesh.model.facts import Observation, Source, State, Use
from lineage_mesh.model.times import BEGINNING, FOREVER


class Lane(IntEnum):
    """Each (output, job, source) has one timeline in each lane."""

    SETTLED = 0
    PROVISIONAL = 1  # batch runs that have not finished
    BARE = 2  # writes with no inputs: they retire nothing, but bring a dropped asset back


class Claim(NamedTuple):
    """A run's statement of how it made an output."""

    output: int
    lane: Lane
    at: int
    seen: int
    parent: str
    inputs: tuple[int, ...]
    derivations: tuple[bytes, ...]
    standing: bool  # never goes stale


class Change(NamedTuple):
    """A drop of `asset`, or its rename from `previous`."""

    asset: int
    at: int
    previous: int | None


class Write(NamedTuple):
    """What one event says of an output, beside the `Use` itself."""

    exclusive: bool
    view: bool
    previous: int | None


class Output(Struct, array_like=True):
    derivations: set[bytes] = field(default_factory=set)
    rank: tuple[bool, int] = (False, BEGINNING)  # whether the facet in force is exclusive, and its time
    lifecycle: tuple[int, str, bytes] = (BEGINNING, "", b"")
    previous: int | None = None
    view: bool = False
    named_at: int = BEGINNING  # when an event last named it
    parsed: set[bytes] = field(default_factory=set)  # derivations from the SQL that an emitter sent
    parsed_at: int = BEGINNING
    reported: bool = False  # else only that SQL names it


class Run(Struct, array_like=True):
    started: int = FOREVER
    seen: int = BEGINNING
    end: tuple[int, State, str] = (BEGINNING, State.RUNNING, "")  # time, state, error class
    parent: str = ""
    streaming: bool = False
    explicit: bool = False
    restated_at: int = BEGINNING  # when an emitter last sent all its pairings
    writing_since: int = FOREVER
    inputs: set[int] = field(default_factory=set)
    outputs: dict[int, Output] = field(default_factory=dict)

    @property
    def state(self) -> State:
        return self.end[1]

    @property
    def succeeded(self) -> bool:
        return self.state in (State.COMPLETE, State.DECLARED)

    def add_event(self, event: Observation, streaming: bool) -> None:
        self.started = min(self.started, event.event_time)
        self.seen = max(self.seen, event.event_time)
        self.parent = max(self.parent, event.parent_run)
        self.streaming |= streaming
        self.explicit |= event.explicit
        if event.explicit and event.source == Source.EMITTER:
            self.restated_at = max(self.restated_at, event.event_time)
        if event.state != State.RUNNING:
            self.end = max(self.end, (event.event_time, event.state, event.error_class or ""))

    def add_output(self, event: Observation, asset: int, use: Use, write: Write) -> None:
        output = self.outputs.setdefault(asset, Output())
        output.view |= write.view
        output.reported |= not event.amends
        output.named_at = max(output.named_at, event.event_time)
        self.writing_since = min(self.writing_since, event.event_time)
        lifecycle = (event.event_time, use.lifecycle, use.previous or b"")
        if use.lifecycle and lifecycle > output.lifecycle:
            output.lifecycle, output.previous = lifecycle, write.previous
        if use.derivation is None:
            return
        if event.amends:
            if event.event_time > output.parsed_at:
                output.parsed, output.parsed_at = set(), event.event_time
            if event.event_time == output.parsed_at:
                output.parsed.add(use.derivation)
            return
        # An OpenLineage facet sent again replaces the earlier one; statements from other sources add up.
        rank = (write.exclusive, event.event_time)
        if event.source != Source.EMITTER or rank == output.rank:
            output.derivations.add(use.derivation)
        elif rank > output.rank:
            output.derivations = {use.derivation}
        output.rank = max(output.rank, rank)

    def failed_to_write(self) -> set[int]:
        return set(self.outputs) if self.state >= State.ABORTED and not self.streaming else set()

    def _refills(self, output: Output) -> bool:
        """Whether it went on to write what it had dropped."""
        return output.named_at > output.lifecycle[0] and bool(self.inputs or output.derivations)

    def claims(self) -> Iterator[Claim]:
        if self.streaming and self.state != State.DECLARED:
            lane, at, seen = Lane.SETTLED, self.writing_since, self.seen
        elif self.succeeded:
            lane, at, seen = Lane.SETTLED, self.end[0], self.end[0]
        elif self.state == State.RUNNING:
            lane, at, seen = Lane.PROVISIONAL, self.writing_since, self.seen
        else:
            return
        paired = () if self.explicit else tuple(sorted(self.inputs))
        for asset, output in self.outputs.items():
            if output.lifecycle[1] == "drop" and not self._refills(output):
                continue
            if output.rank[0] and output.rank[1] < self.restated_at:
                continue
            # A rename that lists the old name as its input moves lineage; it does not make any.
            unpaired = output.rank[0] or not output.reported
            inputs = () if unpaired else tuple(each for each in paired if each != output.previous)
            derivations = tuple(sorted(output.derivations | output.parsed))
            if inputs or derivations:
                parent = self.parent if lane == Lane.SETTLED else ""
                standing = output.view or self.state == State.DECLARED
                yield Claim(asset, lane, at, seen, parent, inputs, derivations, standing)
            elif lane == Lane.SETTLED:
                yield Claim(asset, Lane.BARE, at, at, "", (), (), False)

    def changes(self) -> Iterator[Change]:
        if not self.succeeded:
            return
        for asset, output in self.outputs.items():
            if output.lifecycle[1] == "drop":
                yield Change(asset, output.lifecycle[0] if self._refills(output) else self.end[0], None)
            elif output.lifecycle[1] == "rename" and output.previous is not None:
                yield Change(asset, self.end[0], output.previous)
