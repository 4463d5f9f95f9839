"""The formulas of docs/quality.md."""

import gc
import random
import weakref
from collections import Counter
from datetime import UTC, datetime

import pytest

from lineage_mesh.analysis.quality import blind_jobs
from lineage_mesh.api.analyses.quality import get_quality
from lineage_mesh.api.surveys import surveys_of
from lineage_mesh.model.answers import RegionStatus
from lineage_mesh.model.quality import GetQuality, JobCounts
from lineage_mesh.wire.questions import to_question
from tests.support.events import DB, HIVE, at, copy, dataset, drop, job_event, rename, run_event


def quality(graph, **options):
    return graph.ask(get_quality(graph.queries, to_question(GetQuality, options)))


def gaps(graph, **options):
    return [(it.reason, it.job and it.job.name, it.detail) for it in quality(graph, **options).findings]


def runs(graph):
    overall = quality(graph).overall
    return overall.published_runs, overall.due_runs


def columns(graph):
    overall = quality(graph).overall
    return overall.known_columns, overall.output_columns


def expect(graph, *names, region="eu", **more):
    graph.annotate(*({"kind": "expect", "job": {"name": it, "region": region}, **more} for it in names))


def under(parent):
    return {
        "run_facets": {"parent": {"run": {"runId": parent}, "job": {"namespace": "jobs", "name": parent}}}
    }


def test_an_empty_graph_has_no_score(graph):
    answer = quality(graph)
    assert (answer.overall.score, answer.overall.coverage, answer.by_engine, answer.total) == (
        None,
        None,
        (),
        0,
    )


def test_the_completed_runs_of_the_last_week_count(graph):
    graph.add(run_event("a", 0), *(copy("a", hour, "s", "t", "x") for hour in (200, 201, 202)))
    graph.add(run_event("a", 203), run_event("a", 204, kind="FAIL"), run_event("a", 205, kind="START"))
    assert runs(graph) == (3, 4)
    assert gaps(graph) == [("empty_runs", "a", "1 of its last 4 runs named no dataset")]
    overall = quality(graph).overall
    assert (overall.coverage, overall.completeness, overall.accuracy, overall.score) == (0.75, 1, None, 0.875)


def test_a_job_with_no_such_run_counts_with_its_last_until_it_is_retired(graph):
    graph.add(copy("new", 1000, "s", "t", "x"), run_event("old", 1), run_event("old", 2))
    graph.add(run_event("reader", 3, ["t"], kind="START"), job_event("declared", 4, ["t"], []))
    assert runs(graph) == (3, 4)
    assert gaps(graph) == [("no_lineage", "old", "its last run named no dataset")]
    assert graph.ask(graph.queries.ask_unscoped(blind_jobs)) == {"eu": {"no_lineage": 1}}
    expect(graph, "old")
    graph.annotate({"kind": "retire", "job": "old"}, hours=5)
    assert (runs(graph), gaps(graph), quality(graph).overall.expected_jobs.total) == ((3, 3), [], 0)


def test_a_listed_job_is_silent_if_never_seen_or_overdue(graph):
    graph.add(*(copy("daily", 24 * day, "s", "t", "x") for day in range(4)), copy("once", 0, "s", "u", "x"))
    graph.add(copy("lively", 24 * 5, "s", "v", "x"))
    graph.add(copy("elsewhere", 24 * 300, "s", "w", "x"), region="us")
    expect(graph, "daily", "once", "lively", "elsewhere")
    assert gaps(graph) == [("silent", "elsewhere", "it has never been seen")]
    graph.add(copy("lively", 24 * 20, "s", "v", "x"))
    assert [name for _, name, _ in gaps(graph)] == ["daily", "elsewhere"]
    graph.add(copy("lively", 24 * 40, "s", "v", "x"))
    eu = quality(graph, region="eu").overall
    assert (eu.expected_jobs, eu.published_runs, eu.due_runs) == (JobCounts(4, 1, 3, 0, 0, 0), 1, 4)


def test_a_silent_job_with_an_interval_counts_each_run_that_it_missed(graph):
    expect(graph, "hourly", every="1h", engine="Apache Flink")
    [score] = quality(graph).by_engine
    assert (score.engine, score.due_runs, score.coverage) == ("flink", 7 * 24, 0)


@pytest.mark.parametrize(("heard_until", "silent"), [(1.5, []), (5.5, ["hourly"])])
def test_a_job_is_not_overdue_for_the_time_that_its_region_is_cut_off(
    graph, monkeypatch, heard_until, silent
):
    graph.add(copy("hourly", 0, "s", "t", "x"))
    expect(graph, "hourly", every="1h")
    lag = (datetime.now(UTC) - at(heard_until)).total_seconds()
    stale = RegionStatus(region="eu", position=1, lag_seconds=lag, stale=True)
    monkeypatch.setattr(graph.queries.role, "regions", lambda *_: (stale,))
    assert [name for _, name, _ in gaps(graph)] == silent
    assert runs(graph) == (1, 6 if silent else 1)


def test_a_job_on_several_lists_counts_once_until_the_last_lets_go(graph):
    graph.add(copy("a", 1, "s", "t", "x"))
    for group, namespace, more in (("one", "", {}), ("two", "jobs", {}), ("three", "", {"every": "1d"})):
        job = {"name": "a", "region": "eu", "namespace": namespace}
        graph.annotate({"kind": "expect", "job": job, **more}, group=group)
    assert quality(graph).overall.expected_jobs == JobCounts(1, 0, 1, 0, 0, 0)
    for group, left in (("three", 1), ("two", 1), ("one", 0)):
        graph.annotate(group=group, replace=True)
        assert quality(graph).overall.expected_jobs == JobCounts(left, left, 0, 0, 0, 0)


def test_a_dag_has_the_lineage_of_its_tasks(graph):
    graph.add(
        *(
            run_event("dag", 3),
            run_event("dag.submit", 2, **under("dag")),
            run_event("dag.wait", 1, **under("dag")),
        ),
        copy("app", 2, "s", "t", "x", **under("dag.submit")),
        copy("load", 2, "s", "u", "x", **under("unseen")),
        copy("dotted.dag.task", 2, "s", "v", "x"),
        run_event("idle.task", 2, **under("idle")),
    )
    expect(graph, "dag", "unseen", "dotted.dag", "idle")
    overall = quality(graph).overall
    assert (overall.expected_jobs, overall.other_jobs) == (
        JobCounts(4, 3, 0, 0, 0, 1),
        JobCounts(1, 0, 0, 0, 0, 1),
    )
    assert runs(graph) == (3, 5)
    assert gaps(graph, expected=True) == [("no_lineage", "idle", "idle.task: its last run named no dataset")]


def test_a_namespace_in_the_list_must_match(graph):
    graph.add(copy("a", 1, "s", "t", "x"))
    graph.annotate({"kind": "expect", "job": {"name": "a", "region": "eu", "namespace": "other"}})
    assert gaps(graph) == [("silent", "a", "it has never been seen")]


def test_engines_are_a_fixed_set(graph):
    names = ("SPARK", "PySpark", None, *(f"homemade {number}" for number in range(50)))
    graph.add(*(copy(f"job {it}", 1, "s", f"t {it}", "x", jobType={"integration": it}) for it in names))
    assert [(it.engine, it.due_runs) for it in quality(graph).by_engine] == [
        ("other", 50),
        ("spark", 2),
        ("unknown", 1),
    ]
    assert quality(graph, engine="Spark").overall.due_runs == 2


@pytest.mark.parametrize(
    ("output", "counts", "detail"),
    [
        (dataset("t", schema=["A", "b", "C"], lineage={"a": ["s.a"], "b": []}), (2, 3), "1 of 3 columns: C"),
        (dataset("t", schema=["a", "b"]), (0, 2), "2 of 2 columns: a, b"),
        (dataset("t"), (0, 1), "neither its columns nor their origins are known"),
        (dataset("t", schema=["geo", "geo.lat", "geo.lon"], lineage={"geo.lat": ["s.a"]}), (1, 1), None),
        (dataset("t", lineage={"a": ["s.a"]}), (1, 1), None),
        (dataset("t", "tableau://bi"), (0, 0), None),
    ],
)
def test_output_columns(graph, output, counts, detail):
    graph.add(run_event("a", 1, ["s"], [output]))
    assert (columns(graph), gaps(graph)) == (counts, [("unknown_origin", "a", detail)] if detail else [])


@pytest.mark.parametrize(("schema", "count"), [(["a", "b"], 2), (None, 1)])
def test_what_is_written_from_nothing_has_no_known_origin(graph, schema, count):
    graph.add(*(run_event(job, hour, [], [dataset("t", schema=schema)]) for job in "ab" for hour in (1, 2)))
    graph.add(run_event("failed", 1, [], ["u"], kind="FAIL"))
    assert columns(graph) == (0, 2 * count)
    assert [it[:2] for it in gaps(graph)] == [("unknown_origin", "a"), ("unknown_origin", "b")]
    graph.add(drop("t", 3))
    assert columns(graph) == (0, 0)


def test_an_output_that_a_job_has_left_or_renamed_is_no_gap(graph):
    graph.add(copy("a", 1, "s", "t", "x"), copy("a", 2, "s", "u", "x"), rename("u", "v", 3))
    graph.add(job_event("b", 1, ["s"], [dataset("w", schema=["x"], lineage={"x": ["s.x"]})]))
    graph.add(job_event("b", 2, ["s"], [dataset("y", schema=["x"], lineage={"x": ["s.x"]})]))
    assert gaps(graph) == []


def test_columns_follow_the_latest_schema_under_any_name_and_drops(graph):
    graph.add(copy("a", 1, "s", "t", "x"))
    assert columns(graph) == (1, 1)
    graph.add(run_event("alter", 2, outputs=[dataset("dw.t", HIVE, schema=["x", "y"])]))
    assert columns(graph) == (1, 3)
    names = [
        {"region": "eu", "namespace": DB, "name": "t"},
        {"region": "eu", "namespace": HIVE, "name": "dw.t"},
    ]
    graph.catalog(f"same: [{names}]", 3)
    assert columns(graph) == (1, 2)
    graph.add(drop("t", 4))
    assert columns(graph) == (0, 0)


def test_corrections_are_evidence_and_fill_origins(graph):
    output = dataset("t", schema=["a", "b", "c", "d"], lineage={it: [f"s.{it}"] for it in "abc"})
    graph.add(
        run_event(
            "a", 1, [dataset("s", schema=["a", "b", "c", "d"])], [output], jobType={"integration": "spark"}
        )
    )
    assert (quality(graph).overall.accuracy, columns(graph)) == (None, (3, 4))
    graph.annotate({"kind": "add_edge", "source": "s.d", "asset": "t.d", "reason": "a UDF"}, author="ann")
    [score] = quality(graph).by_engine
    assert (score.engine, score.confirmed_edges, score.checked_edges, score.completeness) == (
        "spark",
        3,
        4,
        1,
    )
    assert gaps(graph) == [("corrected", "a", "ann added s.d -> t.d: a UDF")]
    graph.annotate({"kind": "remove_edge", "source": "s.a", "asset": "t.a"})
    assert quality(graph).overall.accuracy == 0.5


@pytest.mark.parametrize("seed", range(3))
def test_random_histories_against_a_plain_count(graph, seed):
    chance, history, wanted = random.Random(seed), {}, Counter()
    for hour in range(120):
        region, number = chance.choice(["eu", "us"]), chance.randrange(25)
        schema = chance.sample("abcdef", chance.randint(1, 6))
        known = None if chance.random() < 0.3 else chance.sample(schema, chance.randint(0, len(schema)))
        output = dataset(f"t{number}", schema=schema, lineage={it: ["s.x"] for it in known or ()})
        sides = () if known is None else ([f"s{hour}", "s"], [output])
        engine = ("spark", "dbt", "flink")[number % 3]
        graph.add(run_event(f"j{number}", hour * 3, *sides, jobType={"integration": engine}), region=region)
        history.setdefault((region, engine, number), []).append((hour * 3, schema, known))
        if hour % 10 == 0:
            quality(graph)  # what it remembers must not outlive a change
    for (region, engine, _), past in history.items():
        start = max(its[-1][0] for key, its in history.items() if key[0] == region) - 7 * 24
        recent = [it for it in past if it[0] >= start] or past[-1:]
        _, schema, known = next((it for it in reversed(past) if it[2] is not None), (0, (), ()))
        published = sum(it[2] is not None for it in recent)
        counts = {"due_runs": len(recent), "published_runs": published}
        counts |= {"output_columns": len(schema), "known_columns": len(known)}
        wanted.update({(region, engine, name): count for name, count in counts.items()})
    answer = quality(graph, limit=1000)
    assert {
        (it.region, it.engine, name): getattr(it, name) for it in answer.by_engine for name in counts
    } == wanted
    assert Counter(it.reason for it in answer.findings) == +Counter(answer.overall.gap_counts)
    pages = [quality(graph, limit=7, offset=offset) for offset in range(0, answer.total, 7)]
    assert (
        tuple(it for page in pages for it in page.findings) == answer.findings and not pages[-1].next_offset
    )
    graph.restart()
    assert quality(graph, limit=1000).findings == answer.findings


def test_a_replaced_survey_is_freed_at_once(graph):
    graph.add(run_event("a", 1, ["s"], ["t"]), run_event("b", 1))
    expect(graph, "c")
    gc.disable()
    try:
        quality(graph)
        old = weakref.ref(surveys_of(graph.queries).last)
        quality(graph.add(run_event("b", 2)))
        assert old() is None
    finally:
        gc.enable()
