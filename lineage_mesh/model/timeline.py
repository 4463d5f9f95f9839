"""When each way of making an output was in force.

A timeline is a series of rounds. A round is one run, or all of a job's runs under one parent run.
Its members are bindings: the edges that one run gave one output. A binding that consecutive
rounds repeat has one span, which ends at the first round without it, or at a drop or rename.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import sub
from typing import NamedTuple, TypeAlias

from lineage_mesh.model.times import FOREVER, HOUR

# A time, and the run id that breaks ties.
Moment: TypeAlias = tuple[int, str]

STALE_AFTER_INTERVALS = 3


class Member(NamedTuple):
    binding: int
    since: int
    first_run: str
    seen: int
    tie: str
    run: str
    standing: bool
    parent: int = 0  # a hash of the parent run's id


class Round(NamedTuple):
    at: int
    tie: str
    members: tuple[Member, ...]


class Cut(NamedTuple):
    """Ends what was written before it."""

    at: int
    tie: str
    dropped: bool


@dataclass(slots=True)
class Span:
    binding: int
    # Its head comes from its first round ...
    first_at: int
    first_tie: str
    valid_from: int
    first_run: str
    # ... and its tail from its last.
    last_at: int
    last_tie: str
    last_seen: int
    last_run: str
    standing: bool
    parent: int
    valid_to: int = FOREVER
    cut_tie: str | None = None
    dropped: bool = False

    def end_like(self, other: "Span") -> None:
        self.last_at, self.last_tie, self.parent = other.last_at, other.last_tie, other.parent
        self.last_seen, self.last_run, self.standing = other.last_seen, other.last_run, other.standing
        self.valid_to, self.cut_tie, self.dropped = other.valid_to, other.cut_tie, other.dropped

    def begin_like(self, other: "Span") -> None:
        self.first_at, self.first_tie = other.first_at, other.first_tie
        self.valid_from, self.first_run = other.valid_from, other.first_run


def merge_rounds(rounds: Iterable[Round]) -> Round:
    """Adds up runs under one parent. The sum stands where its last run does."""
    members: dict[int, Member] = {}
    moments = []
    for each in rounds:
        moments.append((each.at, each.tie))
        for member in each.members:
            other = members.get(member.binding, member)
            since, first_run = min((member.since, member.first_run), (other.since, other.first_run))
            latest = max(member, other, key=lambda one: (one.seen, one.tie))
            members[member.binding] = latest._replace(since=since, first_run=first_run)
    return Round(*max(moments), tuple(members.values()))


def build_spans(rounds: Sequence[Round], next_cut: Callable[[Moment], Cut | None]) -> list[Span]:
    """`rounds` are in order. `next_cut` gives the first cut strictly after a moment."""
    spans: list[Span] = []
    running: dict[int, Span] = {}
    for current, following in pairwise([*rounds, None]):
        assert current is not None
        repeated = {member.binding: member for member in following.members} if following else {}
        continuing = {}
        for member in current.members:
            span = Span(
                member.binding, current.at, current.tie, member.since, member.first_run,
                current.at, current.tie, member.seen, member.run, member.standing, member.parent,
            )  # fmt: skip
            if _end(span, next_cut((member.seen, member.tie)), following, repeated.get(member.binding)):
                continuing[member.binding] = running.get(member.binding, span)
            if member.binding in running:
                running[member.binding].end_like(span)
            else:
                spans.append(span)
        running = continuing
    return spans


def _end(span: Span, cut: Cut | None, following: Round | None, again: Member | None) -> bool:
    """Closes the span if something ends it; tells whether the following round carries it on."""
    if following is None:
        limit = (FOREVER, "")
    elif again is None or again.since == following.at:
        limit = (following.at, following.tie)
    else:
        limit = (again.since, again.first_run)
    if cut is not None and (cut.at, cut.tie) <= limit:
        span.valid_to, span.cut_tie, span.dropped = cut
        return False
    if again is None:
        span.valid_to = limit[0]
    return again is not None


def splice(built: list[Span], stored: Iterable[Span], before: Round | None, after: Round | None) -> None:
    """Joins spans built for a stretch of rounds to the stored ones that reach past its unchanged ends."""
    heads = {s.binding: s for s in built if before and (s.first_at, s.first_tie) == before[:2]}
    tails = {s.binding: s for s in built if after and (s.last_at, s.last_tie) == after[:2]}
    for old in stored:
        if before and (old.first_at, old.first_tie) <= before[:2]:
            heads[old.binding].begin_like(old)
        if after and (old.last_at, old.last_tie) >= after[:2]:
            tails[old.binding].end_like(old)


def extend_spans(latest: Sequence[Span], rounds: Sequence[Round]) -> list[Span]:
    """What becomes of the spans of a timeline's last round, when more follow and there are no cuts."""
    running = {span.binding: span for span in latest}
    spans: list[Span] = []
    for at, tie, members in rounds:
        continued = {}
        for binding, since, first_run, seen, _, run, standing, parent in members:
            old = running.pop(binding, None)
            head = (
                (old.first_at, old.first_tie, old.valid_from, old.first_run)
                if old
                else (at, tie, since, first_run)
            )
            continued[binding] = Span(binding, *head, at, tie, seen, run, standing, parent)
        spans += [replace(span, valid_to=at) for span in running.values()]
        running = continued
    return [*spans, *running.values()]


def patience(run_ends: Sequence[int]) -> int:
    """How long a job may stay silent before its edges are stale; 0 while its rhythm is unknown."""
    ends = sorted(run_ends)
    intervals = sorted(map(sub, ends[1:], ends))
    if len(intervals) < 2:
        return 0
    return max(HOUR, STALE_AFTER_INTERVALS * intervals[len(intervals) // 2])
