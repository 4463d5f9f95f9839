"""One life of a space, from fixed input below the fold. It runs on a real server or on its recording."""

from contextlib import closing

import numpy as np
import pytest

from lineage_mesh.model.edges import Label, Shape
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.nebula.errors import NebulaError
from lineage_mesh.store.nebula.ledger import Ledger, Origin
from lineage_mesh.store.nebula.mirror import Mirror
from lineage_mesh.store.nebula.reader import NebulaReader
from lineage_mesh.store.nebula.space import Space
from lineage_mesh.store.nebula.subjects import BindingEdges, Subject, Topic

ODD = 'we"ird\\ \n\x00 🕷"); DROP SPACE x; #'
NAMES = ["raw", ODD, "copy"]
RAW, CLEAN, X, Y = 0, 1 << 32, 2, 3
ORIGIN = Origin("first", 1)


class Definitions:
    """Binding 0 makes y from x. Binding 1 has no column lineage."""

    def edges(self, binding):
        rows = [[(RAW, CLEAN, 0), (RAW + X, CLEAN + Y, 1)], [(RAW, CLEAN, 2)]][binding]
        return BindingEdges(0, 1, *np.array(rows).T)

    def label(self, label):
        column = Label(Shape.COLUMN, "direct", ("transformation",), True, ODD)
        return [Label(Shape.COVERED, "direct"), column, Label(Shape.BLIND, "direct")][label]

    def asset_name(self, asset):
        return NAMES[asset]

    def column_name(self, column):
        return {X: "x", Y: "y"}[column]


def asset(number, links=None):
    return Subject(Topic.ASSET, number, {(): ("eu", "db", NAMES[number], "table"), **(links or {})})


def binding(number, *periods):
    """The latest period first."""
    return Subject(Topic.BINDING, number, {(index,): period for index, period in enumerate(periods)})


FIRST = [
    asset(0, {(2, 0): ("catalog", BEGINNING, FOREVER)}),
    asset(1),
    asset(2),
    Subject(Topic.JOB, 0, {(): ("eu", "jobs", "clean", "emitter")}),
    binding(0, (30, FOREVER), (10, 20)),
    binding(1, (20, 30)),
    Subject(Topic.GLOBAL_TABLE, 7, {(1, 2, 5): ("g", BEGINNING, FOREVER)}),
]
RETRACTED = [asset(0), binding(0, (10, FOREVER)), binding(1, (0, 0))]


def run(sessions, folder):
    emptied = []

    def attach(ledger, journal="ours", continues=True):
        mirror = Mirror(Space(sessions), ledger, journal, stamp_step=lambda: 1)
        mirror.attach(ORIGIN, lambda *_: continues, lambda: emptied.append(journal))
        return mirror

    def write(subjects):
        return sum(mirror.write(subjects, Definitions(), ORIGIN))

    def step(vertices, direction, in_force):
        reader = NebulaReader(sessions, mirror.verify)
        hops = reader.step(reader.vertices.handles(np.array(vertices)), direction, np.array(in_force))
        columns = (hops.owner, reader.vertices.vertices(hops.neighbour), hops.label, hops.binding)
        return sorted(zip(*(column.tolist() for column in columns), strict=True))

    def leftovers():
        return sorted(
            sessions.run("GO FROM 0 OVER derived, same_as YIELD type(edge), properties(edge).valid_to")
        )

    with closing(Ledger(folder / "ours")) as ledger, closing(Ledger(folder / "theirs")) as other_ledger:
        mirror = attach(ledger)
        assert write(FIRST) > 0
        assert write(FIRST) == 0
        assert step([RAW + X, RAW, RAW + X], Direction.DOWNSTREAM, [True, False]) == [
            (0, CLEAN + Y, 1, 0), (1, CLEAN, 0, 0), (2, CLEAN + Y, 1, 0),
        ]  # fmt: skip
        assert step([CLEAN], Direction.UPSTREAM, [True, True]) == [(0, RAW, 0, 0), (0, RAW, 2, 1)]
        assert step([CLEAN], Direction.UPSTREAM, [False]) == []
        assert NebulaReader(sessions, mirror.verify).columns(np.array([1, 2])).tolist() == [CLEAN + Y]
        assert sessions.run("GO FROM 2 OVER derives YIELD $$.`column`.asset, derives.expression") == [
            (ODD, ODD)
        ]
        assert leftovers() == [("derived", 20), ("same_as", FOREVER)]

        emptied.clear()
        mirror = attach(ledger)
        assert (emptied, write(FIRST)) == ([], 0)
        assert write(RETRACTED) > 0
        assert leftovers() == []

        with pytest.raises(NebulaError, match="belongs to another data folder"):
            attach(other_ledger, "theirs")
        with pytest.raises(NebulaError, match="answered -1004"):
            sessions.run("GO NOWHERE")

        mirror = attach(ledger, continues=False)
        assert (emptied, step([RAW], Direction.DOWNSTREAM, [True, True])) == (["ours"], [])
        mirror.space.clear()
        with pytest.raises(UnavailableError, match="no longer holds"):
            step([RAW], Direction.DOWNSTREAM, [True, True])
