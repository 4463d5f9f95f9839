"""Which names are one asset, and when. Names are the integer ids of the fold."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeVar

from lineage_mesh.model.times import BEGINNING, FOREVER, LATEST

T = TypeVar("T")


class Evidence(StrEnum):
    SYMLINK = "symlink"
    WORLDWIDE = "worldwide_namespace"
    HOME = "home_namespace"  # the right side is the home
    CATALOG = "catalog"


class Link(NamedTuple):
    left: int
    right: int
    evidence: Evidence
    since: int = BEGINNING
    until: int = FOREVER


class Standing(NamedTuple):
    """A name's place in its asset, up to a time."""

    until: int
    shown_as: int
    next_name: int  # the names of one asset form a ring


class Sighting(NamedTuple):
    """When a location was said to go by a name."""

    first: int
    last: int
    withdrawn: int = FOREVER


class Conflict(NamedTuple):
    since: int
    until: int
    locations: tuple[int, ...]


def periods(versions: Sequence[tuple[int, T | None]]) -> Iterator[tuple[int, int, T]]:
    """Versions in order of time as (since, until, value). The first applies to the past too."""
    for index, (at, value) in enumerate(versions):
        if value is not None:
            until = versions[index + 1][0] if index + 1 < len(versions) else FOREVER
            yield (at if index else BEGINNING), until, value


def judge_symlinks(name: int, sightings: Mapping[int, Sighting]) -> tuple[list[Link], list[Conflict]]:
    """A name follows the locations that claim it in turn. Those that claim it at once get nothing."""
    turns: list[tuple[int, list[int] | None]] = []
    turn: list[int] = []
    reach = BEGINNING
    for location in sorted(sightings, key=sightings.__getitem__):
        sighting = sightings[location]
        if sighting.first > reach:
            turn = []
            turns.append((sighting.first, turn))
        turn.append(location)
        reach = max(reach, sighting.last)
    links, conflicts = [], []
    for since, until, locations in periods(turns):
        ends = sorted((min(until, sightings[location].withdrawn), location) for location in locations)
        if len(ends) > 1:
            # The conflict lasts until all but one have withdrawn.
            conflicts.append(Conflict(since, ends[-2][0], tuple(locations)))
            since = ends[-2][0]
        if since < ends[-1][0]:
            links.append(Link(ends[-1][1], name, Evidence.SYMLINK, since, ends[-1][0]))
    return links, conflicts


class Identity:
    """Links between names. Each belongs to an owner, which can replace or withdraw it."""

    def __init__(self) -> None:
        self._owned: dict[Hashable, tuple[Link, ...]] = {}
        self._touching: dict[int, tuple[Link, ...]] = {}
        self._unsettled: set[int] = set()

    def owned(self, owner: Hashable) -> tuple[Link, ...]:
        return self._owned.get(owner, ())

    def replace(self, owner: Hashable, links: Iterable[Link]) -> None:
        old, new = self._owned.pop(owner, ()), tuple(link for link in links if link.left != link.right)
        if new:
            self._owned[owner] = new
        if old == new:
            return
        for link in old:
            for name in link[:2]:
                rest = list(self._touching[name])
                rest.remove(link)
                self._touching[name] = tuple(rest)
                self._unsettled.add(name)
        for link in new:
            for name in link[:2]:
                self._touching[name] = (*self._touching.get(name, ()), link)
                self._unsettled.add(name)

    def reconsider(self, name: int) -> None:
        """Says that something which decides the shown name has changed."""
        if name in self._touching:
            self._unsettled.add(name)

    def links(self, name: int, at: int | None) -> list[Link]:
        return [link for link in self._touching.get(name, ()) if at is None or link.since <= at < link.until]

    def names(self, name: int, at: int | None) -> list[int]:
        """All names of the asset at a time; with None, all that links have ever tied to it."""
        found = [name]
        if name in self._touching:
            seen = {name}
            for each in found:
                for link in self.links(each, at):
                    other = link.right if link.left == each else link.left
                    if other not in seen:
                        seen.add(other)
                        found.append(other)
        return found

    def settle(self, choose: Callable[[list[int], set[int]], int]) -> dict[int, list[Standing]]:
        """The history of each name that changes have touched. `choose(names, homes)` picks the shown one."""
        histories: dict[int, list[Standing]] = {}
        while self._unsettled:
            related = self.names(self._unsettled.pop(), None)
            self._unsettled.difference_update(related)
            times = {time for name in related for link in self.links(name, None) for time in link[3:]}
            histories.update((name, []) for name in related)
            for until in sorted((times | {FOREVER}) - {BEGINNING}):
                self._partition(related, until, choose, histories)
        return histories

    def _partition(
        self,
        related: list[int],
        until: int,
        choose: Callable[[list[int], set[int]], int],
        histories: dict[int, list[Standing]],
    ) -> None:
        at = min(until - 1, LATEST)
        left = set(related)
        while left:
            names = self.names(left.pop(), at)
            left.difference_update(names)
            links = (link for name in names for link in self.links(name, at))
            shown = choose(names, {link.right for link in links if link.evidence == Evidence.HOME})
            for index, name in enumerate(names):
                histories[name].append(Standing(until, shown, names[index - 1]))
