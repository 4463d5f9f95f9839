"""Traced lineage is a function of the set of facts too."""

import random

import msgspec

from lineage_mesh.model.facts import Content, decode
from tests.support.events import dataset, run_event
from tests.support.graphs import Graph
from tests.support.spans import as_json, client, consumer, flat, producer, request, server, sql
from tests.traces.test_regions import facts_of

REGIONS = {"eu": ("a", "b"), "us": ("c", "d")}


def _request(chance, depth=0):
    """Among few services, routes and tables, so that calls meet, circle and cross regions."""
    service, route = chance.choice("abcd"), f"/{chance.choice(['one', 'two'])}"
    steps = []
    for _ in range(chance.randrange(3) if depth else 2):
        table, kind = chance.choice("stu"), chance.randrange(6 if depth < 3 else 2)
        if kind < 2:
            steps.append(sql([f"SELECT x FROM {table}", f"UPDATE {table} SET y = 1"][kind]))
        elif kind == 2:
            steps.append(producer("jobs", consumer(chance.choice("abcd"), "jobs", sql("SELECT z FROM s"))))
        else:
            callee = _request(chance, depth + 1)
            asking = f"GET http://{callee.service}.example{callee.attributes['http.route']}"
            steps.append(client(asking, *[callee] * (kind > 3)))
    return server(service, f"GET {route}", *steps, host=f"{service}.example")


def _shown(graph):
    def rows(edges):
        return sorted(msgspec.json.encode(edge) for edge in edges)

    assert graph.live.fold.quarantined == 0
    return [rows(graph.edges(level, as_of=at)) for level in ("table", "column") for at in (1.5, 3.5, None)]


def test_order_duplicates_and_restarts_change_nothing(mesh, tmp_path):
    chance = random.Random(0)
    nodes = {region: mesh.node(region, wait=False) for region in REGIONS}
    for node in nodes.values():
        node.wait_until_ready()
    for hours in range(1, 7):
        spans = flat(*(_request(chance) for _ in range(5)), hours=hours)
        for region, node in nodes.items():
            node.client.ingest_traces([as_json(request(spans, *REGIONS[region]))])
    table = next(
        edge.target for edge in nodes["eu"].client.edges() if edge.target.namespace.startswith("post")
    )
    drop = run_event("drop", 3.2, [], [dataset(table.name, table.namespace, lifecycle="DROP")])
    nodes["eu"].client.ingest([drop])
    facts = [(region, body) for region, node in nodes.items() for body in facts_of(node)]
    contents = [each for each in facts if isinstance(decode(each[1]), Content)]
    others = [each for each in facts if each not in contents]

    with Graph(tmp_path / "plain") as plain:
        for region in REGIONS:
            plain.add_facts([body for its, body in facts if its == region], region)
        expected = _shown(plain)
        assert {"span_ids", "spans", "address"} <= {name for edge in plain.edges() for name in edge.subtypes}
    for number in range(8):
        again = [*others, *chance.sample(others, 4)]
        with Graph(tmp_path / str(number)) as mixed:
            for region, body in (*chance.sample(contents, len(contents)), *chance.sample(again, len(again))):
                mixed.add_facts([body], region)
                if chance.random() < 0.01:
                    mixed.restart()
            assert _shown(mixed) == expected
