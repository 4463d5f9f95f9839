"""Runs cases/DIALECT.sql. The answers are model-labelled, from the engines' manuals.

A case is its SQL and these comment lines:

    == name
    -- table s.t: a, b TYPE     a known schema
    -- s.t.a <- u.x, u.y        direct edges, all of them
    -- s.t <~ u.z               some of the indirect edges
    -- reads: u, v              inputs, beyond those that the edges name
    -- writes: s.t              outputs, beyond those that the edges name
    -- changes: s.t             a table that has edges from itself but is no input
    -- unresolved: REASON       every reason given
    -- physical t: NAMESPACE NAME
"""

import re
from pathlib import Path

import pytest

from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Column
from lineage_mesh.sql.summary import schemas_from
from tests.sql.support import pairs, summary


def cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.sql")):
        for text in path.read_text().split("\n== ")[1:]:
            name, _, body = text.partition("\n")
            yield pytest.param(path.stem, body, id=f"{path.stem}: {name}")


def listed(text):
    return [item.strip() for item in re.split(r", (?![^<(]*[>)])", text)]


def notes(body, key):
    return {item for text in re.findall(rf"^-- {key}: (.*)", body, re.M) for item in listed(text)}


def edges(body, arrow):
    found = re.findall(rf"^-- (.+?) {arrow} (.*)", body, re.M)
    return {
        (source, target) for targets, text in found for target in listed(targets) for source in listed(text)
    }


def tables(columns):
    return {column.rpartition(".")[0].removesuffix(".nest") for column in columns}


@pytest.mark.parametrize(("dialect", "body"), list(cases()))
def test_case(dialect, body):
    known = {
        name: [Column(*column.split(None, 1)) for column in listed(columns)]
        for name, columns in re.findall(r"^-- table (\S+): (.*)", body, re.M)
    }
    resolver = Resolver()
    found = summary(body, dialect, schemas_from(known), resolver)
    direct, indirect = edges(body, "<-"), edges(body, "<~")

    assert found.error is None
    assert pairs(found.columns) == direct
    assert pairs(found.columns, "indirect") >= indirect
    read = tables(source for source, _ in direct | indirect) - notes(body, "changes")
    assert set(found.inputs) == read | notes(body, "reads")
    written = tables(target for _, target in direct) | notes(body, "changes")
    assert set(found.outputs) == written | notes(body, "writes")
    assert {doubt.reason for doubt in found.unresolved} == notes(body, "unresolved")
    for table, namespace, name in re.findall(r"^-- physical (\S+): (\S+) (\S+)", body, re.M):
        assert (found.physical[table].namespace, found.physical[table].name) == (namespace, name)
    assert summary(body, dialect, schemas_from(known), resolver) == found, "the cache changed the answer"
