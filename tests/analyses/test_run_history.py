import numpy as np
import pytest

from lineage_mesh.analysis.lookup import find
from lineage_mesh.analysis.run_history import READING, run_history
from lineage_mesh.model.requests import EdgeFilter, Selector
from lineage_mesh.model.times import HOUR, to_micros
from tests.support.events import at, dataset, job_event, run_event
from tests.support.graphs import Graph


def sized(size):
    return dataset("b", outputStatistics={"size": size, "rowCount": 1})


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    error = {"errorMessage": {"message": "KeyError: 'secret'"}}
    with Graph(tmp_path_factory.mktemp("runs")) as graph:
        graph.add(
            run_event("load", 1, ["a"], [sized(3)], "START", run="one"),
            run_event("load", 2, ["a"], [sized(10)], run="one"),
            run_event("load", 25, ["a"], ["b"], "START", run="two"),
            run_event("load", 28, ["a"], [sized(20)], run="two"),
            run_event("load", 49, kind="START", run="three"),
            run_event("load", 50, kind="FAIL", run="three", run_facets=error),
            job_event("load", 51, ["a"], ["b"]),
            run_event("widen", 52, outputs=[dataset("b", lifecycle="ALTER")]),
            run_event("seed", 0.5, outputs=["a"]),
        )

        def ask(read, as_of=None):
            def work(view):
                a, b = (np.array(find(view, Selector(name))[0].assets) for name in "ab")
                with run_history(view) as runs:
                    return read(runs, runs.jobs_of(a, READING)[1], b)

            return graph.ask(graph.queries.ask(work, EdgeFilter(as_of=as_of and at(as_of))))[1]

        yield ask


def told(by_job):
    return [(run.id, run.summary().state, run.error_class) for runs in by_job.values() for run in runs]


def test_the_latest_runs_leave_declarations_out(history):
    found = history(lambda runs, load, _: runs.latest(load, 2))
    assert told(found) == [("three", "failed", "KeyError"), ("two", "complete", None)]


def test_a_run_that_ended_later_is_still_running(history):
    assert told(history(lambda runs, load, _: runs.latest(load), as_of=26)) == [("two", "running", None)]
    assert told(history(lambda runs, load, _: runs.latest(load), as_of=24)) == [("one", "complete", None)]


def test_a_period_has_the_runs_that_overlap_it(history):
    found = history(lambda runs, load, _: runs.between(load, to_micros(at(1.5)), to_micros(at(26))))
    assert told(found) == [("two", "complete", None), ("one", "complete", None)]


def test_durations_and_costs(history):
    assert [*history(lambda runs, load, _: runs.durations(load)).values()] == [HOUR]
    assert [*history(lambda runs, load, _: runs.run_time(load)).values()] == [5 * HOUR]
    assert [*history(lambda runs, _, b: runs.written(b)).values()] == [30]
    assert [*history(lambda runs, _, b: runs.written(b, "rows", to_micros(at(3)))).values()] == [1]


def test_only_runs_that_bring_data_are_landings(history):
    found = history(lambda runs, _, b: runs.landings(b, 10))
    assert found.time.tolist() == [to_micros(at(2)), to_micros(at(28))]
