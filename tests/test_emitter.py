import subprocess
import sys
from pathlib import Path

import pytest

from lineage_mesh.client import LineageClient
from lineage_mesh.emitter import Emitter
from lineage_mesh.model.errors import InvalidInputError

DB = "postgres://db:5432"


@pytest.fixture(scope="module")
def node(shared_mesh):
    return shared_mesh.node("eu")


@pytest.fixture
def emitter(node):
    return Emitter(node.client, "jobs", engine="forge")


def test_a_run_gives_column_lineage_a_schema_and_a_parent(node, emitter):
    with emitter.run("nightly") as nightly, emitter.run("totals", run_id="r-1", parent=nightly) as run:
        orders = run.reads(DB, "orders")
        run.writes(
            DB,
            "totals",
            schema={"id": "int", "who": "text"},
            columns={
                "id": orders.column("id"),
                "who": orders.column("email", expression="md5(email)", masking=True),
            },
            influences=[orders.column("status", "filter", expression="status = 'paid'")],
        )
        total = [orders.column("amount", "aggregation"), orders.column("refunded", "condition")]
        run.writes(DB, "totals", schema={"total": "numeric"}, columns={"total": total})

    edges = node.client.upstream("totals", level="column").edges
    assert {
        (e.source.column, e.target.column, e.kind, e.subtypes, e.expression, e.masking) for e in edges
    } == {
        ("id", "id", "direct", ("identity",), None, False),
        ("email", "who", "direct", ("transformation",), "md5(email)", True),
        ("amount", "total", "direct", ("aggregation",), None, False),
        ("refunded", "total", "indirect", ("condition",), None, False),
        ("status", None, "indirect", ("filter",), "status = ?", False),
    }
    asset = node.client.asset("totals")
    [writer] = asset.writers
    assert [(each.name, each.type) for each in asset.columns] == [
        ("id", "int"),
        ("who", "text"),
        ("total", "numeric"),
    ]
    assert (writer.parent.name, writer.engine) == ("nightly", "forge")
    assert (writer.last_run.id, writer.last_run.state) == ("r-1", "complete")


def test_a_failure_is_reported_by_its_class_and_still_raised(node, emitter):
    with pytest.raises(KeyError, match="secret"), emitter.run("fails") as run:
        run.reads(DB, "fails.in")
        run.writes(DB, "fails.out")
        raise KeyError("secret")
    [reader] = node.client.asset("fails.in").readers
    assert (reader.last_run.state, reader.last_run.error_class) == ("failed", "KeyError")
    assert list(node.client.downstream("fails.in").edges) == []


def test_a_clean_exit_completes_the_run(node, emitter):
    with pytest.raises(SystemExit), emitter.run("exits") as run:
        run.reads(DB, "exits.in")
        sys.exit(0)
    assert node.client.asset("exits.in").readers[0].last_run.state == "complete"


def test_a_streaming_job_shows_its_edges_while_it_runs(node, emitter):
    with emitter.run("stream", streaming=True) as run:
        run.reads("kafka://kafka:9092", "clicks")
        run.writes("kafka://kafka:9092", "sessions")
        run.report()
        [edge] = node.client.downstream("clicks").edges
    assert (edge.target.name, edge.provisional) == ("sessions", False)


def test_a_rejected_event_raises_with_its_field(emitter):
    with pytest.raises(InvalidInputError, match="rejected the START event") as caught, emitter.run(""):
        pytest.fail("the block must not run")
    assert caught.value.field == "job.name"


def test_a_lost_node_does_not_hide_the_error_of_the_job(mesh, caplog):
    node = mesh.node("eu")
    with (
        LineageClient(node.grpc, attempts=1) as client,
        pytest.raises(ZeroDivisionError),
        Emitter(client, "jobs").run("unlucky"),
    ):
        node.kill()
        raise ZeroDivisionError
    assert "could not report the end of unlucky" in caplog.text


def test_misuse_is_refused(emitter):
    with (
        emitter.run("misused") as run,
        pytest.raises(InvalidInputError, match=r"columns\.id: expected input"),
    ):
        run.writes(DB, "misused.out", columns={"id": "orders.id"})
    with pytest.raises(InvalidInputError, match="has ended"):
        run.reads(DB, "too.late")


def test_the_example_runs(node):
    example = Path(__file__).parents[1] / "examples/custom_engine.py"
    assert subprocess.check_output([sys.executable, example, node.grpc], text=True).splitlines() == [
        "direct: amount_usd in sum(amount_usd)",
        "indirect: status in status = ?",
    ]
