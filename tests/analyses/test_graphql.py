"""GraphQL, on one node with tokens and an audit log."""

import json
import subprocess
import sys
from types import SimpleNamespace

import networkx as nx
import pytest
from graphql import build_client_schema, build_schema, get_introspection_query

from lineage_mesh.analysis import browsing
from tests.security.support import (
    audit_lines,
    bearer,
    client_of,
    node_in_thread,
    tagged,
    web_of,
    write_tokens,
)
from tests.support.events import DB, HIVE, copy, dataset, dataset_event, run_event
from tests.support.processes import eventually
from tests.support.random_jobs import random_jobs

JOBS = random_jobs(3, blind_share=0.3)
FAILURE = {"errorMessage": {"message": "java.io.IOException: disk"}}
EVENTS = [
    *(job.event() for job in JOBS),
    copy("load", 1, "old_source", "orders", "id", "email", run="first"),
    run_event("load", 29, kind="START", run="second"),
    copy("load", 30, "source", "orders", "id", "email", run="second"),
    run_event("load", 50, ["source"], ["orders"], "FAIL", run="third", run_facets=FAILURE),
    run_event("audit", 40, ["orders"], parent="nightly"),
    dataset_event(
        2, dataset("orders", ownership={"owners": [{"name": "shop"}]}, tags=tagged("x", "email", "note"))
    ),
    copy("to_secret", 2, "orders", "secret", "id"),
    copy("from_secret", 2, "secret", "report", "id"),
    dataset_event(2, dataset("secret", tags=tagged("restricted"))),
    copy("twice", 1, "twin", "twin2", "a"),
    copy("twice", 2, "twin", "twin2", "a", namespace=HIVE),
]


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphql")
    holders = {"admin": {"role": "admin"}, "guest": {"role": "read", "sensitivity": "internal"}}
    auth, log = {"tokens_file": write_tokens(folder / "tokens.toml", **holders)}, folder / "audit.jsonl"
    with node_in_thread(folder, auth=auth, audit={"log_file": log}) as server, web_of(server) as web:
        with client_of(server, "admin") as client:
            assert client.ingest(EVENTS).accepted == len(EVENTS)
        web.headers.update(bearer("admin"))

        def post(query, who="admin", **variables):
            return web.post("/graphql", json={"query": query, "variables": variables}, headers=bearer(who))

        def data(query, who="admin", **variables):
            answer = post(query, who, **variables).json()
            assert "errors" not in answer
            return answer["data"]

        yield SimpleNamespace(web=web, post=post, data=data, log=log)


def names(page):
    return [item["name"] for item in page["items"]]


@pytest.mark.parametrize(("listed", "what"), [("assets", "asset"), ("jobs", "job")])
def test_a_misspelt_place_is_an_error_and_a_search_without_a_match_is_not(node, listed, what):
    for place in ("region", "namespace"):
        [error] = node.post(f'{{ {listed}({place}: "ue") {{ total }} }}').json()["errors"]
        assert f"no {what} is in {place} 'ue'" in error["message"]
    assert node.data(f'{{ {listed}(region: "eu", search: "nothing") {{ total }} }}') == {listed: {"total": 0}}


def test_an_asset_leads_to_its_columns_jobs_and_runs(node):
    asset = node.data("""{ asset(name: "orders") { region namespace kind owners { name } copies { name }
        columns { total items { name type tags { key } } }
        readers { items { name parent { name } inputs { items { name } } } }
        writers { items { name outputs { items { name } } lastRun { id state errorClass }
            runs(state: COMPLETE) { total items { id started durationSeconds
            inputs { items { name } } } } } } } }""")["asset"]
    assert [asset[it] for it in ("region", "namespace", "kind", "owners")] == [
        "eu",
        DB,
        "table",
        [{"name": "shop"}],
    ]
    assert asset["columns"]["items"][1] == {"name": "email", "type": "text", "tags": [{"key": "note"}]}
    reader, [writer] = asset["readers"]["items"][0], asset["writers"]["items"]
    assert (reader["name"], reader["parent"], names(reader["inputs"])) == (
        "audit",
        {"name": "scheduler"},
        ["orders"],
    )
    assert writer["lastRun"] == {"id": "third", "state": "FAILED", "errorClass": "java.io.IOException"}
    runs = [
        (it["id"], it["started"], it["durationSeconds"], names(it["inputs"]))
        for it in writer["runs"]["items"]
    ]
    assert runs == [
        ("second", "2025-01-02T05:00:00Z", 3600, ["source"]),
        ("first", "2025-01-01T01:00:00Z", None, ["old_source"]),
    ]


def test_as_of_holds_for_all_that_is_reached(node):
    query = """query($at: Time) { column(dataset: "orders", name: "EMAIL", asOf: $at) { name
        upstream { edges { items {
        source { asset { name } column { name } } validTo run { id } job { lastRun { id } } } } } }
        assets(search: "source", asOf: $at) { items { name } } jobs(search: "audit", asOf: $at) { total }
        run(job: "load", id: "second", asOf: $at) { state } }"""
    then, now = node.data(query, at="2025-01-02"), node.data(query)
    assert then["column"]["name"] == "email"
    assert then["column"]["upstream"]["edges"]["items"] == [
        {
            "source": {"asset": {"name": "old_source"}, "column": {"name": "email"}},
            "validTo": "2025-01-02T06:00:00Z",
            "run": {"id": "first"},
            "job": {"lastRun": {"id": "first"}},
        }
    ]
    assert (names(then["assets"]), then["jobs"]["total"], then["run"]) == (["old_source"], 0, None)
    assert (names(now["assets"]), now["jobs"]["total"]) == (["old_source", "source"], 1)
    assert now["run"] == {"state": "COMPLETE"}


def test_pages_of_a_walk_add_up_to_what_networkx_reaches(node):
    graph = nx.DiGraph((source, job.output) for job in JOBS for source in job.inputs)
    query = """query($offset: Int!) { downstream(dataset: "t0") { edges(limit: 1) { total }
        nodes(limit: 3, offset: $offset) { nextOffset items { depth asset { name } } } } }"""
    found, offset = [], 0
    while offset is not None:
        walk = node.data(query, offset=offset)["downstream"]
        found += [(it["asset"]["name"], it["depth"]) for it in walk["nodes"]["items"]]
        offset = walk["nodes"]["nextOffset"]
    expected = nx.single_source_shortest_path_length(graph, "t0")
    assert len(found) > 3
    assert sorted(found) == sorted(expected.items())
    assert walk["edges"]["total"] == len(graph.out_edges(expected))


def test_names_decide_the_order_of_a_walks_pages(node):
    end = "{ depth asset { name } }"
    items = f"nodes(limit: 99) {{ items {end} }} edges(limit: 99) {{ items {{ source {end} target {end} }} }}"
    walk = node.data(f'{{ downstream(dataset: "t0") {{ {items} }} }}')["downstream"]

    def place(it):
        return it["depth"], it["asset"]["name"]

    nodes = list(map(place, walk["nodes"]["items"]))
    edges = [(place(it["source"]), place(it["target"])) for it in walk["edges"]["items"]]
    assert len(edges) > 3
    assert (nodes, edges) == (sorted(nodes), sorted(edges))


def test_loaders_read_each_asset_once_and_all_together(node, monkeypatch):
    batches, outline = [], browsing.outline_assets
    monkeypatch.setattr(
        browsing, "outline_assets", lambda view, keys: batches.append(keys) or outline(view, keys)
    )
    page = node.data(
        "{ assets(limit: 50) { total items { description columns(limit: 3) { items { type } } } } }"
    )
    assert [len(batch) for batch in batches] == [page["assets"]["total"]]


def test_an_answer_says_how_fresh_and_complete_it_is(node):
    blind = next(job for job in JOBS if not job.copies)
    query = """query($t: String!) { freshness { complete regions { region } }
        upstream(dataset: $t, column: "a") { freshness { complete } } }"""
    answer = node.post(query, t=blind.output).json()
    assert answer["data"]["freshness"] == {"complete": True, "regions": [{"region": "eu"}]}
    assert answer["data"]["upstream"]["freshness"] == {"complete": False}
    summary = answer["extensions"]
    assert (summary["scope"], summary["complete"]) == ("region:eu", False)
    assert {gap["reason"] for gap in summary["gaps"]} == {"no_column_lineage"}


def test_a_scoped_reader_finds_no_trace_of_what_is_hidden(node):
    query = """{ assets(limit: 99) { total items { name readers(limit: 5) { total items { name } }
        writers(limit: 5) { items { name } } } }
        jobs(limit: 99) { items { name inputs(limit: 5) { items { name } }
        outputs(limit: 5) { items { name } } } }
        downstream(dataset: "orders") { nodes { total } edges { items { runId job { name } } } }
        upstream(dataset: "report") { nodes { items { asset { name } } } } }"""
    whole, scoped = node.post(query), node.post(query, "guest")
    assert ("secret" in whole.text, "secret" in scoped.text) == (True, False)
    assert scoped.json()["data"]["assets"]["total"] == whole.json()["data"]["assets"]["total"] - 1
    assert [gap["reason"] for gap in scoped.json()["extensions"]["gaps"]] == ["restricted"]
    for asked in (
        'asset(name: "%s") { name }',
        'job(name: "to_%s") { name }',
        'run(job: "to_%s", id: "r") { id }',
    ):
        hidden, absent = (
            node.post(f"{{ {asked % it} }}", "guest").json()["errors"] for it in ("secret", "secrex")
        )
        assert json.dumps(hidden) == json.dumps(absent).replace("secrex", "secret")


def test_the_audit_log_has_the_query_and_its_names(node):
    node.post("query($n: String!) {" + " " * 2000 + "asset(name: $n) { name } }", "guest", n="missing")

    def logged():
        return [it for it in audit_lines(node.log) if it.get("request", {}).get("names") == ["missing"]]

    [line] = eventually(logged)
    assert (line["caller"], line["operation"], line["outcome"]) == ("guest", "POST /graphql", "not_found")
    assert line["request"]["query"] == "query($n: String!) { asset(name: $n) { name } }"


def test_a_field_that_fails_says_why_and_spares_the_others(node):
    answer = node.post("""{ a: asset(name: "twin") { name } b: asset(name: "ordrs") { name }
        c: jobs(limit: 0) { total } d: column(dataset: "orders", name: "mail") { name }
        e: asset(name: "orders") { name } }""").json()
    errors = {it["path"][0]: it["extensions"] for it in answer["errors"]}
    assert {alias: (it["code"], it["field"]) for alias, it in errors.items()} == {
        "a": ("ambiguous", "name"),
        "b": ("not_found", "name"),
        "c": ("invalid_input", "limit"),
        "d": ("not_found", "name"),
    }
    assert (errors["b"]["candidates"][0]["name"], answer["data"]["e"]) == ("orders", {"name": "orders"})


def test_a_fault_of_the_servers_is_not_spelled_out(node, monkeypatch):
    monkeypatch.setattr(browsing, "list_jobs", lambda *_: {}["hidden name"])
    [error] = node.post("{ jobs { total } }").json()["errors"]
    assert error["message"] == "the server failed (KeyError); its log says where"


WIDE = "query($n: Int! = %s) { assets(limit: $n) { items { columns(limit: $n) { items { name } } } } }"
DOUBLING = "".join(
    f"fragment f{n} on Job {{ a: parent {{ ...f{n + 1} }} b: parent {{ ...f{n + 1} }} }}" for n in range(14)
)


@pytest.mark.parametrize(
    ("query", "variables", "status", "words"),
    [
        ("{ asset(", {}, 400, "Syntax Error"),
        ("", {}, 400, "Syntax Error"),
        ('{ asset(name: "a") { nam } }', {}, 400, "Did you mean 'name'"),
        ("mutation { x }", {}, 400, "mutation"),
        ("query a { __typename } query b { __typename }", {}, 400, "operationName"),
        ("fragment f on Query { ...f } { ...f }", {}, 400, "within itself"),
        ('{ jobs(asOf: "Tuesday") { total } }', {}, 400, "ISO 8601"),
        ("query($t: Time) { jobs(asOf: $t) { total } }", {"t": "Tuesday"}, 400, "ISO 8601"),
        (WIDE % 1, {"n": "many"}, 400, "Int"),
        (WIDE % 1000, {}, 413, "limits.graphql_cost is 100,000"),
        (WIDE % 1, {"n": 1000.0}, 413, "limits.graphql_cost"),
        (
            '{ job(name: "load") { ...f0 } } fragment f14 on Job { name }' + DOUBLING,
            {},
            413,
            "limits.graphql_cost",
        ),
        ('{ job(name: "load") {' + "parent {" * 15 + "name" + "}" * 17, {}, 413, "17 fields deep"),
        ("{" + "a{" * 900 + "a" + "}" * 901, {}, 400, "nested too deeply"),
        ("{" + " " * 70_000 + "__typename }", {}, 413, "65,536 characters"),
    ],
    ids=lambda it: str(it)[:24],
)
def test_a_request_is_refused_before_it_runs(node, query, variables, status, words):
    response = node.post(query, **variables)
    assert (response.status_code, list(response.json())) == (status, ["errors"])
    assert words in response.json()["errors"][0]["message"]


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b'{"query": 1}', b'{"query": "{a}", "variables": "{"}'])
def test_a_body_that_is_no_request_gets_a_graphql_error(node, body):
    response = node.web.post("/graphql", content=body)
    assert (response.status_code, response.json()["errors"][0]["extensions"]["code"]) == (
        400,
        "invalid_input",
    )


def test_walks_that_would_hold_too_much_are_refused(node, monkeypatch):
    monkeypatch.setattr("lineage_mesh.api.graphql.session.HELD_BYTES", 60)
    walk = 'upstream(dataset: "orders") { edges { total } }'
    answer = node.post(f"{{ a: {walk} b: {walk} }}").json()
    assert answer["data"] == {"a": {"edges": {"total": 1}}, "b": None}
    assert answer["errors"][0]["extensions"]["code"] == "too_large"


def test_get_takes_a_query_or_gives_the_schema_and_never_a_page(node):
    asked = {"query": "query($n: String!) { job(name: $n) { region } }", "variables": '{"n": "load"}'}
    assert node.web.get("/graphql", params=asked).json()["data"] == {"job": {"region": "eu"}}
    text = node.web.get("/graphql", headers={"accept": "text/html"})
    assert text.headers["content-type"].startswith("text/plain")
    introspected = build_client_schema(node.data(get_introspection_query()))
    assert set(build_schema(text.text).query_type.fields) == set(introspected.query_type.fields)
    assert set(node.web.get("/openapi.json").json()["paths"]["/graphql"]) == {"get", "post"}


def test_strawberry_and_pyarrow_are_not_imported_at_the_start():
    code = "import sys, mesh_cli.main, regional_node.server\n"
    code += "print({'strawberry', 'graphql', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
