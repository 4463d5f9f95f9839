"""Damaged input of every kind is refused or taken, and a node that has taken it still answers."""

import json
import re

import pytest

from lineage_mesh.model.errors import AmbiguousNameError, NotFoundError
from lineage_mesh.model.names import MAX_NAME_LENGTH
from mesh_cli.ingest.loader import load
from mesh_cli.ingest.sql import SqlOptions
from tests.fuzz import samples
from tests.fuzz.mutations import damaged, tries
from tests.support.events import DB

ROUTES = {
    "/api/v1/lineage": (samples.EVENTS, 600),
    "/api/v1/lineage/batch": ([samples.EVENTS[-2:]], 50),
    "/v1/lineage/events": ([samples.DECLARATION], 150),
    "/v1/lineage/sql": ([samples.SQL_REQUEST], 100),
    f"/v1/lineage/dbt?namespace={DB}": ([samples.ARTIFACTS], 100),
    "/v1/traces": ([samples.OTLP, samples.OTLP_PROTOBUF], 400),
    "/api/v2/spans": ([samples.ZIPKIN], 200),
}
FILES = {
    "a.json": [samples.EVENTS[-1], samples.DECLARATION, samples.OTLP, samples.ZIPKIN, *samples.ARTIFACTS],
    "a.yaml": [samples.APPLICATION],
    "a.sql": [samples.SCRIPT],
    "a.log": [*samples.QUERY_LOGS, samples.OTLP_PROTOBUF],
}


@pytest.fixture(scope="module")
def node(shared_mesh):
    return shared_mesh.node("eu")


def _with_new_ids(chance, sample):
    """Else the node would take all spans but the first for repeats."""
    if isinstance(sample, bytes):
        return sample
    new = chance.randbytes(4).hex()
    return json.loads(re.sub(r'("traceId": "\w{24})\w{8}', rf"\g<1>{new}", json.dumps(sample)))


def assert_well(node):
    node.client.ingest_traces([])
    edges = [*node.client.edges("table"), *node.client.edges("column")]
    refs = {ref for edge in edges for ref in (edge.source, edge.target, edge.job) if ref}
    names = {getattr(ref, part, None) or "" for ref in refs for part in ("namespace", "name", "column")}
    assert [(name[:60], len(name)) for name in names if len(name) > MAX_NAME_LENGTH] == []
    for edge in edges[:: len(edges) // 30 + 1]:
        where = {"namespace": edge.target.namespace, "region": edge.target.region}
        try:
            node.client.asset(edge.target.name, **where)
            node.client.upstream(edge.target.name, level="column", **where)
        except (NotFoundError, AmbiguousNameError):
            continue
    assert node.http.get("/v1/lineage/edges", params={"level": "column"}).status_code == 200
    assert [gap for gap in node.client.status().gaps if gap.reason == "quarantined_fact"] == []
    assert [line[-1500:] for line in node.log.read_text().splitlines() if "Traceback" in line][:3] == []


@pytest.mark.parametrize("route", ROUTES)
def test_damaged_requests(node, route):
    choices, count = ROUTES[route]
    statuses = set()
    for chance, label in tries(route, count):
        sample = _with_new_ids(chance, chance.choice(choices))
        kind = "application/x-protobuf" if isinstance(sample, bytes) else "application/json"
        response = node.http.post(route, content=damaged(chance, sample), headers={"content-type": kind})
        assert response.status_code in (200, 202, 400), (label, node.log.read_text()[-1500:])
        statuses.add(response.is_success)
    assert statuses == {True, False}
    assert_well(node)


@pytest.mark.parametrize("name", FILES)
def test_damaged_files(node, name, tmp_path):
    path, outcomes = tmp_path / name, set()
    for chance, label in tries(name, 60):
        path.write_bytes(damaged(chance, chance.choice(FILES[name])))
        try:
            outcomes.add(bool(load(node.client, [str(path)], SqlOptions(DB)).rejected))
        except Exception as error:
            error.add_note(f"{label}: {path.read_bytes()[:2000]!r}")
            raise
    assert outcomes == {True, False}
    assert_well(node)
