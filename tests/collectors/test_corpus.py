"""Events from real producers. They are not part of this project, so these tests skip without them."""

import json
import os
from pathlib import Path

import pytest

from regional_node.collectors.openlineage.events import OpenLineageCollector
from tests.support.graphs import depths

CORPUS = Path(os.environ.get("LINEAGE_CORPUS", Path(__file__).parents[3] / "shared" / "corpus"))
pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="no corpus of real events; set LINEAGE_CORPUS")


def load(graph, pattern):
    lines = [line for path in sorted(CORPUS.glob(pattern)) for line in path.read_bytes().splitlines()]
    return graph.add(*map(json.loads, lines))


def test_every_event_is_accepted_whole(graph):
    paths = [*CORPUS.glob("openlineage/*/*.jsonl"), *CORPUS.glob("dbt/events/*.jsonl")]
    lines = [line for path in paths for line in path.read_bytes().splitlines()]
    assert len(lines) == 430
    assert [remark for line in lines for remark in OpenLineageCollector().collect(line, 2**60)[1]] == []
    assert graph.add(*map(json.loads, lines)).live.fold.quarantined == 0


@pytest.mark.parametrize(
    ("name", "tables", "column_edges"),
    [
        ("spark/hive-drop-create-insert", ["default.t1 > default.t2"], 2),
        (
            "spark/ctas-join-column-lineage",
            ["default.cll_source1 > default.tbl1", "default.cll_source2 > default.tbl1"],
            6,
        ),
        ("hive/ctas", ["mydatabase.source_table > mydatabase.target_table"], 4),
        ("flink/kafka-to-kafka", ["input_topic > output_topic"], 0),
        ("dbt/spark-adapter", ["demo_schema.source_table > demo_schema.target_table"], 3),
        ("airflow/no-datasets", [], 0),
    ],
)
def test_pipeline(graph, name, tables, column_edges):
    load(graph, f"openlineage/{name}.jsonl")
    assert graph.tables() == tables
    assert len(graph.columns()) == column_edges
    assert not any(edge.provisional for edge in graph.edges())


def test_spark_tables_live_again_after_drop_and_create(graph):
    details = load(graph, "openlineage/spark/hive-drop-create-insert.jsonl").asset("default.t2")
    assert (details.dropped_at, len(details.asset.aliases), details.complete) == (None, 2, True)


def test_airflows_chain_is_whole(graph):
    answer = load(graph, "openlineage/airflow/bigquery-gcs.jsonl").up("result.csv", "a")
    assert (sorted(depths(answer).values()), answer.complete) == ([0, 1, 2, 3, 3], True)


@pytest.mark.parametrize("files", ["1*", "2*", "3*", "*"])
def test_dbt_has_no_phantom_tables_and_one_job_for_each_model(graph, files):
    edges = load(graph, f"dbt/events/{files}.jsonl").edges()
    assert {end.name.split(".")[1] for edge in edges for end in (edge.source, edge.target)} <= {
        "raw", "main", "main_staging", "main_marts", "main_snapshots",
    }  # fmt: skip
    assert len({(edge.target.name, edge.job) for edge in edges}) == len({edge.target.name for edge in edges})
    reached = {node.name.rpartition(".")[2] for node in graph.down("raw.riders", "email").nodes}
    assert {"dim_riders", "rider_contacts"} <= reached
