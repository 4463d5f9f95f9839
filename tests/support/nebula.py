"""Spaces on the real NebulaGraph that LINEAGE_MESH_TEST_NEBULA names, if it names one."""

import dataclasses
import os
import secrets
from contextlib import closing, contextmanager

import pytest

from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.space import Space
from lineage_mesh.store.nebula.store import NebulaStore
from lineage_mesh.store.nebula.target import parse_url

SERVER = os.environ.get("LINEAGE_MESH_TEST_NEBULA", "").rstrip("/")
PARTITIONS = 3

live = pytest.mark.nebula


def url_of(space):
    return f"{SERVER}/{space}"


def target_of(space, **changes):
    return dataclasses.replace(parse_url(url_of(space)), **{"partitions": PARTITIONS, **changes})


def store_in(space, **changes):
    return lambda journal: NebulaStore(Sessions(target_of(space, **changes)), journal)


def ngql(space, statement, *, in_space=True):
    with closing(Sessions(target_of(space))) as sessions:
        return sessions.run(statement, in_space=in_space, schema_seconds=90)


def clear(space):
    ngql(space, f"CLEAR SPACE {space}", in_space=False)


class Spaces:
    """A new space takes several heartbeats to make, so tests share a few, emptied in between."""

    def __init__(self):
        self._prefix = f"lineage_test_{secrets.token_hex(4)}"
        self._named = []
        self._free = []

    def new_name(self):
        self._named.append(f"{self._prefix}_{len(self._named)}")
        return self._named[-1]

    @contextmanager
    def lend(self):
        name = self._free.pop() if self._free else self._make()
        try:
            yield name
        finally:
            clear(name)
            self._free.append(name)

    def drop_all(self):
        while self._named:
            name = self._named.pop()
            ngql(name, f"DROP SPACE IF EXISTS {name}", in_space=False)

    def _make(self):
        with closing(Sessions(target_of(self.new_name()))) as sessions:
            space = Space(sessions)
            space.create()
            space.survey()
            space.create_schema()
            space.await_schema()
            return space.name


spaces = Spaces()
