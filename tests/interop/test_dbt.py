"""Real dbt runs on DuckDB, reporting to a node as they go, and their artifacts."""

import shutil
from pathlib import Path

import pytest

from tests.interop.java import TOOLS, run
from tests.support.dbt import lineage
from tests.support.processes import clean_environment, run_command

BIN = TOOLS / "dbt" / "bin"
NAMESPACE = "duckdb://data/library.duckdb"
FILE = {"LIBRARY_FILE": "data/library.duckdb"}
TABLES = [
    "desk.loans_v2 > shelf.loans",
    "desk.members > shelf.member_history",
    "desk.members > shelf.members",
    "shelf.branches > shelf.fines",
    "shelf.fines > shelf.who_owes",
    "shelf.loans > shelf.fines",
    "shelf.member_history > shelf.mailing_list",
    "shelf.members > shelf.who_owes",
    "shelf.who_owes > arrears",
]


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("library"), tmp_path / "library")
    (folder / "data").mkdir()
    execute(folder, (folder / "desk.sql").read_text())
    return folder


def execute(project, sql):
    program = "import duckdb, sys; duckdb.connect('data/library.duckdb').execute(sys.argv[1])"
    run([BIN / "python", "-c", program, sql], cwd=project)


def dbt(project, *arguments, to=None, status=0):
    """With `to`, through OpenLineage's wrapper, which reports to that node."""
    environment = clean_environment(DO_NOT_TRACK="1", DBT_PROFILES_DIR=str(project), **FILE)
    environment["PATH"] = f"{BIN}:{environment['PATH']}"
    if to:
        environment |= {
            "OPENLINEAGE_URL": to.url,
            "OPENLINEAGE_NAMESPACE": "nightly",
            "no_proxy": "127.0.0.1",
        }
    run([BIN / ("dbt-ol" if to else "dbt"), *arguments], status, cwd=project, env=environment)


def ingest(node, path, **environment):
    done = run_command("ingest", "--server", node.grpc, path, **environment)
    assert done.returncode == 0, done.stderr


def tables(node):
    edges = (edge for edge in node.client.edges() if edge.source != edge.target)
    return sorted({f"{edge.source.name} > {edge.target.name}".replace("library.", "") for edge in edges})


def reached(node, table, column):
    answer = node.client.downstream(table, column)
    return {f"{each.name.rpartition('.')[2]}.{each.column or '*'}" for each in answer.nodes if each.depth}


def test_artifacts_alone(mesh, project):
    node = mesh.node("eu")
    dbt(project, "parse")
    ingest(node, project, **FILE)
    assert (tables(node), lineage(node)) == (TABLES, [])
    assert {edge.source.namespace for edge in node.client.edges()} == {NAMESPACE}

    for command in (["build"], ["docs", "generate"]):
        dbt(project, *command)
        ingest(node, project / "target", **FILE)
    assert tables(node) == TABLES
    assert reached(node, "desk.members", "email") == {
        "members.email", "member_history.email", "mailing_list.email", "who_owes.member",
        "who_owes.*", "who_owes.town", "who_owes.owed", "arrears.*",  # it decides the groups
    }  # fmt: skip
    assert {"members.home > members.town", "loans.back_on > fines.fine"} <= set(lineage(node))
    fines = node.client.asset("fines")
    assert [owner.name for owner in fines.owners] == ["accounts", "finance@example.com"]
    assert sorted(check.success for check in fines.checks) == [False, True, True]
    assert [each.column for each in node.client.asset("desk.members").checks] == ["email"]

    before = lineage(node)
    execute(project, "ALTER TABLE desk.members DROP COLUMN home")
    dbt(project, "run", status=1)
    ingest(node, project, **FILE)
    runs = [node.client.asset(name).writers[0].last_run for name in ("shelf.members", "who_owes", "fines")]
    assert [(each.state, each.error_class) for each in runs] == [
        ("failed", "RuntimeError"), ("aborted", "skipped"), ("complete", None),
    ]  # fmt: skip
    assert lineage(node) == before


def test_events_of_both_modes_join_the_artifacts(mesh, project, tmp_path):
    node = mesh.node("eu")
    dbt(project, "build", to=node)
    assert {"who_owes.member", "members.email"} <= reached(node, "desk.members", "email")
    dbt(project, "--consume-structured-logs", "build", to=node)
    dbt(project, "docs", "generate")
    ingest(node, shutil.copytree(project / "target", tmp_path / "far" / "from" / "its" / "profile"))

    edges = list(node.client.edges())
    assert {edge.reported_by for edge in edges} >= {"dbt", "emitter"}
    assert {(edge.source.namespace, edge.job.namespace) for edge in edges} == {(NAMESPACE, "nightly")}
    assert len({(edge.target.name, edge.job) for edge in edges}) == len({edge.target.name for edge in edges})
    assert [each.replace("desk.loans >", "desk.loans_v2 >") for each in tables(node)] == TABLES
    assert "mailing_list.email" in reached(node, "desk.members", "email")
    assert node.client.upstream("who_owes", "owed").complete
    assert [node.client.search(text).total for text in ("__dbt_", "shelf.loan_days", ".sql.")] == [0, 0, 0]
    assert node.logged("input_rejected") == []
