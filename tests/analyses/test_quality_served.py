"""What needs a node: SQL and its reviews, scopes, scrapes and the commands."""

import asyncio
import json
import threading
from types import SimpleNamespace

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from lineage_mesh.api import surveys
from lineage_mesh.api.quality_metrics import QualityMetrics
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.requests import SqlScript
from tests.cli.support import cli
from tests.security.support import bearer, client_of, node_in_thread, tagged, token_of, web_of, write_tokens
from tests.support.events import DB, at, copy, dataset, run_event


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quality")
    admin = [{"role": role} for role in ("admin", "ingest", "read")]
    tokens = write_tokens(
        folder / "tokens.toml", admin=admin, clerk={"role": "read", "sensitivity": "internal"}
    )
    with node_in_thread(folder, auth={"tokens_file": tokens}) as server, client_of(server, "admin") as client:
        yield SimpleNamespace(server=server, client=client)


def gaps(node, job):
    findings = node.client.quality(limit=1000).findings
    return {it.reason: it.detail for it in findings if it.job and it.job.name == job}


def evidence(node):
    overall = node.client.quality().overall
    return overall.confirmed_edges, overall.checked_edges


def event(job, query, lineage, hours=1, schema=None):
    source = dataset(f"{job}_in", schema=["a", "b", "c"])
    lineage = lineage and {it: [f"{job}_in.{each}" for each in columns] for it, columns in lineage.items()}
    output = dataset(f"{job}_out", schema=schema or ["x", "y"], lineage=lineage)
    return run_event(job, hours, [source], [output], **{"sql": {"query": query.format(job)}} if query else {})


@pytest.mark.parametrize(
    ("job", "query", "lineage", "counts"),
    [
        ("agreed", "SELECT a AS x, b + c AS y FROM {}_in WHERE c > 1", {"x": "a", "y": "bc"}, (3, 3)),
        ("partial", "SELECT a AS x, b AS y FROM {}_in", {"x": "a"}, (1, 1)),
        ("condition", "SELECT a AS x, CASE WHEN b THEN c END AS y FROM {}_in", {"x": "a", "y": "c"}, (2, 2)),
        ("through_view", "SELECT a AS x, b AS y FROM some_view", {"x": "a", "y": "c"}, (0, 0)),
        ("unreadable", "SELEKT (", {"x": "a", "y": "c"}, (0, 0)),
    ],
)
def test_an_events_sql_confirms_its_column_lineage(node, job, query, lineage, counts):
    before = evidence(node)
    node.client.ingest([event(job, query, lineage)])
    assert tuple(now - then for now, then in zip(evidence(node), before, strict=True)) == counts
    assert gaps(node, job) == {}


def test_a_disagreement_leaves_the_graph_alone_and_ends_with_its_cause(node):
    query = "SELECT a AS x, b AS y FROM {}_in"
    node.client.ingest([event("wrong", query, {"x": "a", "y": "c"})])
    detail = "2 of 3 edges differ: only the SQL has wrong_in.b -> wrong_out.y; "
    detail += "only the engine has wrong_in.c -> wrong_out.y"
    assert gaps(node, "wrong") == {"disagreement": detail}
    assert [it.source.column for it in node.client.upstream("wrong_out", "y").edges] == ["c"]
    before = node.client.status().regions[0].position
    node.client.ingest([event("wrong", query, {"x": "a", "y": "c"}, 2)])
    assert node.client.status().regions[0].position == before + 1  # the day's check is made once
    assert gaps(node, "wrong") == {"disagreement": detail}
    assert node.client.reprocess(job="wrong", dry_run=True).changed == 0
    node.client.ingest([event("wrong", query, {"x": "a", "y": "b"}, 3)])
    assert gaps(node, "wrong") == {}


def test_a_file_is_compared_with_an_engine_that_reads_the_same_tables(node):
    def send(query, hours):
        script = SqlScript(
            sql=f"INSERT INTO filed_out (x, y) {query}",
            namespace=DB,
            dialect="ansi",
            job="filed.sql",
            event_time=at(hours),
        )
        node.client.ingest_sql([script])

    node.client.ingest([event("filed", None, {"x": "a", "y": "c"})])
    send("SELECT a, b FROM filed_in", 1)
    assert gaps(node, "filed")["disagreement"].startswith("2 of 3 edges differ: only the SQL has filed_in.b")
    send("SELECT i.a, o.b FROM filed_in i, other o", 2)
    assert gaps(node, "filed") == {}


def test_an_event_whose_sql_cannot_be_read_is_unparsed_until_it_can(node):
    node.client.ingest([event("broken", "SELECT 1;\nSELEKT (", None)])
    assert gaps(node, "broken")["unparsed"] == "the statement at line 2 could not be parsed"
    node.client.ingest([event("broken", "SELECT a AS x, b AS y FROM {}_in", None, 2)])
    assert gaps(node, "broken") == {}


def test_each_version_of_a_file_has_its_own_state(node):
    for hours, (sql, reason, detail) in enumerate(
        [
            ("SELEKT (", "unparsed", "the statement at line 1 could not be parsed"),
            ("INSERT INTO v (x) SELECT x FROM p, q", "unresolved_names", "ambiguous_column: x"),
            (
                "INSERT INTO v SELECT FROM p WHERE (",
                "unparsed",
                "the statement at line 1 could not be parsed",
            ),
            ("INSERT INTO v (x) SELECT x FROM p", None, None),
        ]
    ):
        node.client.ingest_sql([SqlScript(sql=sql, namespace=DB, job="versions.sql", event_time=at(hours))])
        found = gaps(node, "versions.sql")
        assert found.get(reason) == detail and found.keys() <= (
            {reason, "unknown_origin"} if reason else set()
        )


def test_a_scoped_caller_gets_no_trace_of_hidden_jobs(node):
    with client_of(node.server, "clerk") as clerk:
        before = clerk.quality(limit=1000)
        secret = dataset("salaries", schema=["pay"], tags=tagged("restricted"))
        node.client.ingest(
            [
                run_event("payroll.task", 9000, ["staff"], [secret]),
                copy("wages", 1, "salaries", "sums", "pay"),
            ]
        )
        node.client.annotate(
            [
                {"kind": "expect", "job": "payroll"},
                {"kind": "remove_edge", "source": "salaries", "asset": "sums"},
            ]
        )
        assert "unknown_origin" in gaps(node, "payroll.task")
        for quick in (False, True):
            after = clerk.quality(limit=1000, quick=quick)
            assert (after.by_engine, after.findings) == (before.by_engine, before.findings)
            assert [gap.reason for gap in after.gaps] == ["restricted"]


def test_rest_and_wrong_questions(node):
    node.client.ingest([run_event("bare", 1)])
    with web_of(node.server, headers=bearer("admin")) as web:
        answer = web.get("/v1/quality", params={"reasons": "no_lineage", "region": "eu"}).json()
        assert [it["job"]["name"] for it in answer["findings"]] == ["bare"]
        assert web.get("/v1/quality?reasons=sad").json()["field"] == "reasons[0]"
    with pytest.raises(InvalidInputError, match="must be one of airflow"):
        node.client.quality(engine="sprak")
    with pytest.raises(NotFoundError, match="it has eu"):
        node.client.quality(region="ue")


def test_a_list_replaces_itself_and_can_be_unloaded(node, tmp_path):
    def jobs(*arguments):
        result = cli(
            "jobs",
            *arguments,
            "--server",
            node.server.grpc,
            "--format",
            "json",
            LINEAGE_MESH_TOKEN=token_of("admin"),
        )
        return json.loads(result.stdout)

    def silent():
        return [it.job.name for it in node.client.quality(reasons="silent").findings]

    (file := tmp_path / "cron.txt").write_text("one\ntwo\ntwo\n")
    assert jobs("load", file, "--dry-run")["added"] == 2 and silent() == []
    assert jobs("load", file)["expected"] == 2 and silent() == ["one", "two"]
    file.write_text("two\nthree\n")
    assert jobs("load", file, "--region", "eu")["withdrawn"] == 1 and silent() == ["three", "two"]
    assert "this node's region" in jobs("load", file, "--region", "us")["message"]
    assert "not a duration" in jobs("load", file, "--every", "often")["message"]
    assert "--list" in jobs("load", "-")["field"]
    assert jobs("load", file, "--list", "again", "--every", "daily")["added"] == 2
    assert jobs("unload", "again")["withdrawn"] == 2 and silent() == ["three", "two"]
    assert jobs("unload", "cron")["withdrawn"] == 2 and silent() == []
    assert jobs("unload", "cron")["error"] == "not_found"


def test_a_scrape_of_a_large_graph_waits_for_nothing_and_surveys_rest(graph, monkeypatch):
    graph.add(copy("a", 1, "s", "t", "x"))
    may_go, made, real = threading.Event(), [], surveys.survey
    monkeypatch.setattr(surveys, "survey", lambda *it: may_go.wait(60) and (made.append(1) or real(*it)))
    monkeypatch.setattr(surveys, "_SECONDS_PER_JOB", 1)
    monkeypatch.setattr(surveys, "_REST", 1e9)
    kept, registry = surveys.surveys_of(graph.queries), CollectorRegistry()
    registry.register(QualityMetrics(kept))

    async def scrape():
        await kept.refresh(graph.queries)
        await asyncio.sleep(0.01)
        return generate_latest(registry).decode()

    assert "lineage_quality_age_seconds +Inf" in graph.ask(scrape())
    may_go.set()
    while 'lineage_coverage_ratio{engine="unknown",region="eu"} 1.0' not in graph.ask(scrape()):
        pass
    graph.add(run_event("b", 2))
    assert "lineage_accuracy_ratio{" not in graph.ask(scrape())
    graph.ask(kept.aclose())
    assert made == [1]


def test_a_dbt_model_is_unparsed_until_a_manifest_mends_it(node):
    def send(sql, hours):
        model = {"resource_type": "model", "name": "m", "schema": "s", "compiled_code": sql}
        metadata = {
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "generated_at": at(hours).isoformat(),
        }
        assert node.client.ingest_dbt(
            {"metadata": metadata, "nodes": {"model.p.m": model}}, namespace=DB
        ).accepted

    send("select from from", 1)
    assert gaps(node, "model.p.m") == {"unparsed": "the model's compiled SQL could not be parsed"}
    send("select x from s.t", 2)
    assert gaps(node, "model.p.m") == {}
