"""What a search for changes covers."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import BEGINNING

_KEYS_AT_ONCE = 4096


@dataclass(frozen=True)
class Window:
    view: View  # gives the names
    since: int
    until: int
    earlier: View | None  # of `since`, unless nothing was in force then
    later: View  # of `until`
    wanted: Flags  # by name
    level: Level = Level.COLUMN
    net: bool = False
    bridges: bool = True  # whether edges outlast a drop or a swap that is soon made good

    @classmethod
    def between(
        cls, view: View, since: int, until: int, assets: Ints | None, *, level: Level, net: bool
    ) -> "Window":
        earlier = view.at(since) if since > BEGINNING else None
        return cls(view, since, until, earlier, view.at(until), names_of(view, assets), level, net)

    @cached_property
    def names(self) -> Ints:
        return np.flatnonzero(self.wanted)

    def holds(self, times: Ints) -> Flags:
        held: Flags = (self.since < times) & (times <= self.until)
        return held

    def rows(self, db: sqlite3.Connection, query: str, keys: Ints) -> Iterator[Any]:
        """Of a query that takes `keys` as a JSON list, and may use `since` and `until`."""
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            self.view.check_cancelled()
            listed = msgspec.json.encode(keys[start : start + _KEYS_AT_ONCE].tolist()).decode()
            yield from db.execute(
                query, {"keys": listed, "since": self.since, "until": self.until}
            ).fetchall()


def names_of(view: View, assets: Ints | None) -> Flags:
    """By name: whether it is one of a visible asset among these."""
    shown_as = view.snapshot.shown_as
    chosen = np.full(len(shown_as), assets is None)
    if assets is not None:
        chosen[assets] = True
    wanted: Flags = chosen.take(shown_as) & view.shows_assets(np.arange(len(shown_as)))
    return wanted
