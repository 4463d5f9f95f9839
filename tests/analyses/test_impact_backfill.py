import random

import networkx as nx
import pytest

from lineage_mesh.model.errors import InvalidInputError
from tests.support.events import at, copy, dataset, run_event
from tests.support.impact import backfill, seeing_only
from tests.support.random_jobs import column_graph, random_jobs, uses


def steps(plan):
    return [
        (it.step, it.cycle, it.job.name if it.job else f"{it.work} {it.outputs[0].name}") for it in plan.tasks
    ]


@pytest.mark.parametrize("seed", range(10))
def test_jobs_order_cycles_and_skips_agree_with_networkx(graph, seed):
    first, second = random_jobs(seed, 20), random_jobs(seed + 100, 20)
    chance = random.Random(seed)
    # A job that falls silent on columns keeps its earlier ones, which the reference does not model.
    rewired = {job.name: (job, chance.choice([5, 15, 25])) for job in chance.sample(second, 6) if job.copies}
    graph.add(*(job.event() for job in first), *(job.event(hours) for job, hours in rewired.values()))
    valid = [job for job in first if job.name not in rewired or rewired[job.name][1] > 10]
    valid += [job for job, hours in rewired.values() if hours < 20]
    start = first[0].inputs[0]
    plan = backfill(graph, start, "a", hours=(10, 20))

    columns = column_graph(valid)
    reached = uses(columns, f"{start}.a")
    names = {job for _, _, job in columns.out_edges(reached, data="job") if job}
    tables = {node.partition(".")[0] for node in reached}
    needs = nx.DiGraph()
    needs.add_nodes_from(names)
    needs.add_edges_from(
        (f"make_{it}", job.name) for job in valid for it in job.inputs if {f"make_{it}", job.name} <= names
    )
    groups = nx.condensation(needs)
    expected = {
        name: step
        for step, layer in enumerate(nx.topological_generations(groups), 1)
        for group in layer
        for name in groups.nodes[group]["members"]
    }
    assert {task.job.name: task.step for task in plan.tasks} == expected
    assert [task.step for task in plan.tasks] == sorted(expected.values())
    cycles = [{it.job.name for it in plan.tasks if it.cycle == n + 1} for n in range(plan.cycles)]
    assert sorted(map(sorted, cycles)) == sorted(
        sorted(it) for it in nx.strongly_connected_components(needs) if len(it) > 1
    )

    def downstream(jobs):
        lineage = nx.DiGraph((it, job.output) for job in jobs for it in job.inputs)
        return nx.descendants(lineage, start) if start in lineage else set()

    assert {it.asset.name for it in plan.skipped if it.reason == "other_columns"} == downstream(
        valid
    ) - tables
    assert {it.asset.name for it in plan.skipped} == downstream(
        [*first, *(job for job, _ in rewired.values())]
    ) - tables


def test_the_lineage_of_those_days_decides(graph):
    graph.add(
        *(copy(job, 1, "rates", job, "x") for job in ("early", "during", "retired")),
        copy("early", 5, "other", "early", "x"),
        copy("during", 15, "other", "during", "x"),
        copy("late", 30, "rates", "late", "x"),
        copy("apart", 1, "rates", "apart", "y"),
        run_event("loop", 1, ["during", "total"], ["total"]),
    )
    graph.annotate({"kind": "retire", "job": "retired"}, hours=6)
    plan = backfill(graph, "rates", "x", hours=(10, 20))
    assert steps(plan) == [(1, None, "during"), (2, None, "loop")]
    assert [(it.rewired_at, it.use) for it in plan.tasks] == [(at(15), "copy"), (None, "possible")]
    reasons = {it.asset.name: it.reason for it in plan.skipped}
    assert reasons == {
        "apart": "other_columns",
        "early": "ended_before",
        "retired": "ended_before",
        "late": "began_after",
    }
    assert [it.path[0].valid_to for it in plan.skipped if it.asset.name == "early"] == [at(5)]
    page = backfill(graph, "rates", "x", hours=(10, 20), limit=1, offset=1)
    assert (page.tasks, page.skipped, page.next_offset) == (plan.tasks[1:], plan.skipped[1:2], 2)


def test_a_range_before_any_lineage_is_not_a_clean_one(graph):
    graph.add(copy("load", 30, "a", "b", "x"))
    plan = backfill(graph, "a", "x", hours=(10, 20))
    assert (plan.tasks, [gap.reason for gap in plan.gaps]) == ((), ["no_lineage_then"])
    assert (
        backfill(graph, "a", "x", hours=(10, 40)).complete and backfill(graph, "b", hours=(10, 20)).complete
    )


def test_a_date_is_its_whole_day(graph):
    graph.add(copy("evening", 47, "a", "b", "x"))
    assert backfill(graph, "a", since="2025-01-02", until="2025-01-02").task_count == 1
    assert backfill(graph, "a", since="2025-01-02", until="2025-01-02T00:00").task_count == 0
    assert backfill(graph, "a", since="2025-01-02", until="9999-12-31").task_count == 1
    assert backfill(graph, "a", since="2025-01-01T01:00:00 01:00").since == at(0)  # as a URL reads a plus
    with pytest.raises(InvalidInputError, match="is after the end"):
        backfill(graph, "a", since="2025-01-03", until="2025-01-02")


def test_replicas_and_hidden_jobs_are_tasks_without_a_job(graph):
    graph.add(
        copy("load", 1, "a", "b", "x"), run_event("secret_job", 1, ["b", dataset("p", "s3://secret")], ["c"])
    )
    graph.add(copy("report", 1, "b_copy", "d", "x"), region="us")
    where = 'namespace: "postgres://db.example.com:5432"'
    graph.catalog(
        f"global_tables: [{{name: g, primary: {{region: eu, {where}, name: b}}, "
        f"replicas: [{{region: us, {where}, name: b_copy}}]}}]",
        0,
    )
    plan = backfill(graph, "a", "x", in_region="us")
    assert (steps(plan), plan.tasks_by_region) == (
        [(2, None, "replicate b_copy"), (3, None, "report")],
        {"us": 2},
    )
    with seeing_only("eu", ("postgres://*",)):
        plan = backfill(graph, "a", "x")
    assert steps(plan) == [(1, None, "load"), (2, None, "repair c")]
    assert "secret" not in repr(plan) and "b_copy" not in repr(plan) and not plan.complete
