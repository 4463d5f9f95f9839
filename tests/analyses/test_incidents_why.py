import random

import msgspec
import networkx as nx
import pytest

from lineage_mesh.model.errors import InvalidInputError
from regional_node.collectors.privacy import error_class
from tests.security.test_visibility import label, reading
from tests.support.events import at, copy, dataset, dataset_event, drop, run_event
from tests.support.graphs import pairs, short
from tests.support.schedules import ask_slas, ask_why, daily, hours_of, ran


def causes(answer):
    return [(it.kind, short(it.asset)) for it in answer.causes]


def checked(table, hours, *results):
    assertions = [{"assertion": name, "success": success, **more} for name, success, more in results]
    return run_event("test", hours, [dataset(table, dataQualityAssertions={"assertions": assertions})])


def random_schedule(chance):
    """Each table starts an hour after its last input has landed. Minutes keep the day long enough."""
    tables = nx.DiGraph()
    for number in range(14):
        inputs = chance.sample(list(tables), min(number, chance.randrange(3)))
        start = 1 + max((tables.nodes[each]["end"] for each in inputs), default=0)
        takes = chance.randrange(1, 8) / 8
        tables.add_node(f"t{number}", start=start, end=start + takes, takes=takes)
        tables.add_edges_from((each, f"t{number}") for each in inputs)
    return tables


@pytest.mark.parametrize("seed", range(4))
def test_blockers_knock_ons_and_times_agree_with_networkx(graph, seed):
    chance = random.Random(seed)
    tables, now = random_schedule(chance), 96 + 16
    chosen = set(chance.sample(sorted(tables), 3))
    waiting = {each for table in chosen for each in nx.descendants(tables, table)}
    failed, events, expected = chosen - waiting, [], {}
    for table in nx.topological_sort(tables):
        start, end, takes = tables.nodes[table].values()
        inputs = list(tables.predecessors(table))
        events += daily(table, start, end, inputs, range(4 if table in chosen | waiting else 5))
        events += ran(table, 96 + start, 96 + end, kind="FAIL") if table in failed else []
        if table in failed | waiting:
            expected[table] = takes + max([now, *(expected.get(each, 0) for each in inputs)])
    graph.add(*chance.sample(events, len(events)))
    graph.annotate(*({"kind": "sla", "asset": table, "deadline": "15:30"} for table in tables), hours=0)
    states = {it.asset.name: it.state for it in ask_slas(graph, now).slas}
    assert states == {table: "missed" if table in expected else "met" for table in tables}
    for table in tables:
        answer, roots = ask_why(graph, table, now), failed & {table, *nx.ancestors(tables, table)}
        assert sorted(causes(answer)) == [("failed_run", each) for each in sorted(roots)]
        assert hours_of(answer.expected) == expected.get(table, 120 + tables.nodes[table]["end"])
        hit = {each for root in roots for each in (root, *nx.descendants(tables, root))}
        assert {it.stage.asset.name for it in answer.knock_ons} == hit - {table}
        for it in answer.knock_ons:
            assert nx.has_path(tables, answer.causes[it.cause - 1].asset.name, it.stage.asset.name)
        if roots:
            chain = [it.asset.name for it in answer.chain]
            assert nx.is_path(tables, chain) and chain[0] == answer.causes[0].asset.name
            assert now + sum(tables.nodes[each]["takes"] for each in chain) == expected[table]
            assert [it.target.name for it in answer.causes[0].path] == chain[1:]


@pytest.mark.parametrize("seed", range(3))
def test_changes_and_outputs_agree_with_networkx(graph, seed):
    chance = random.Random(seed)
    tables = random_schedule(chance)
    source = max(tables, key=tables.out_degree)
    rebuilt = {table: 30 + chance.random() for table in tables if chance.random() < 0.8}
    events = [
        dataset_event(hours, dataset(source, schema=columns)) for hours, columns in ((0, "xy"), (29, "x"))
    ]
    for table in tables:
        times = [1, *([rebuilt[table]] if table in rebuilt else [])]
        events += [run_event(table, hours, list(tables.predecessors(table)), [table]) for hours in times]
    graph.add(*events)
    later = [
        (a, b) for a, b in tables.edges if b in rebuilt and (a == source or rebuilt.get(a, 99) <= rebuilt[b])
    ]
    spread = nx.DiGraph([*later, (source, source)])
    built = nx.descendants(spread, source) | ({source} & set(rebuilt))
    for table in tables:
        answer = ask_why(graph, table, 40, since=at(30))
        if nx.has_path(tables, source, table):
            assert causes(answer) == [("schema_change", f"{source}.y")]
            assert len(answer.causes[0].path) == nx.shortest_path_length(tables, source, table)
            assert {it.asset.name for it in answer.outputs} == built
        else:
            assert not answer.causes


def test_a_failure_behind_a_failure_is_a_knock_on(graph):
    graph.add(*daily("a", 1, 2), *daily("b", 3, 4, ["a"]), *daily("c", 5, 6, ["b"]))
    graph.add(*ran("a", 97, 98, kind="FAIL"), *ran("b", 99, 99.5, kind="FAIL"))
    answer = ask_why(graph, "c", 103)
    assert causes(answer) == [("failed_run", "a")]
    assert [(it.stage.asset.name, it.stage.state) for it in answer.knock_ons] == [("b", "failed")]
    assert "secret" not in msgspec.json.encode(answer).decode()


def test_a_run_for_two_tables_is_one_cause(graph):
    graph.add(*(run_event("load", 24 * day + 1, ["raw"], ["a", "b"]) for day in range(4)))
    graph.add(*daily("c", 3, 4, ["a", "b"]), *daily("d", 3, 4, ["b"]), run_event("load", 97, kind="FAIL"))
    answer = ask_why(graph, "c", 102)
    assert causes(answer) == [("failed_run", "a")]
    assert [it.stage.asset.name for it in answer.knock_ons] == ["b", "d"]


def test_a_retired_job_is_not_blamed(graph):
    graph.add(*daily("a", 1, 2), *ran("a", 97, 98, kind="FAIL"))
    graph.annotate({"kind": "retire", "job": "make a"}, hours=99)
    assert not [it for it in ask_why(graph, "a", 100).causes if it.kind in ("failed_run", "late_run")]


def test_a_check_that_stopped_the_chain_comes_first(graph):
    graph.add(*daily("a", 1, 2, days=range(5)), *daily("b", 3, 4, ["a"]), *daily("c", 5, 6, ["b"]))
    graph.add(checked("a", 98.5, ("unique", False, {}), ("fresh", False, {"severity": "warn"})))
    answer = ask_why(graph, "c", 103)
    assert [(it.what, it.blocking) for it in answer.causes] == [
        ("failed the check unique", True),
        ("has not run", True),
        ("failed the check fresh", False),
    ]
    assert (answer.causes[0].run, pairs(answer.causes[0].path)) == ("test@98.5", ["a > b", "b > c"])


def test_a_column_is_not_blamed_on_its_neighbours(graph):
    graph.add(copy("copy", 1, "a", "b", "x", "y"))
    graph.add(checked("a", 2, ("not_null", False, {"column": "y"}), ("not_null", True, {"column": "x"})))
    graph.add(
        *(dataset_event(hours, dataset("a", schema=columns)) for hours, columns in ((0, "xyz"), (3, "xy")))
    )
    assert causes(ask_why(graph, "b", 4, column="y")) == [("failed_check", "a.y")]
    answer = ask_why(graph, "b", 4, column="x", since=at(1))
    assert (answer.causes, answer.changes) == ((), ())
    assert "values alone is outside lineage" in answer.notes[0]
    assert [it.asset.name for it in answer.outputs] == ["b"]


def test_a_stoppage_explains_a_date_only_if_it_began_near_it(graph):
    graph.add(*daily("a", 1, 2, days=range(8)), *daily("b", 3, 4, ["a"], days=range(8)))
    graph.add(*(dataset_event(hours, dataset("a", schema=it)) for hours, it in ((0, "xy"), (90, "x"))))
    graph.add(*(it for day in range(8, 20) for it in ran("a", 24 * day + 1, 24 * day + 2, kind="FAIL")))
    change, failure = ("schema_change", "a.y"), ("failed_run", "a")
    assert causes(ask_why(graph, "b", 24 * 9, since=at(24 * 4))) == [change, failure]
    # It has failed every day since, the last time well after the window.
    assert causes(ask_why(graph, "b", 24 * 20, since=at(24 * 8))) == [failure, change]


def test_an_input_that_was_cut_off_is_still_searched(graph):
    graph.add(copy("copy", 1, "a", "b", "x"), drop("a", 200), copy("copy", 201, "other", "b", "x"))
    answer = ask_why(graph, "b", 210, column="x", since=at(202), window="1d")
    assert causes(answer) == [("schema_change", "a"), ("lineage_change", "b.x")]
    assert pairs(answer.causes[0].path) == ["a.x > b.x"]
    assert ask_why(graph, "b", 210, column="x", since=at(100), window="1d").causes == ()
    page = ask_why(graph, "b", 210, since=at(202), window="1d", limit=1, offset=1, cause=2)
    assert ([it.rank for it in page.causes], page.next_offset, page.outputs_cause) == ([2], 2, 2)


def test_results_in_other_facets_and_under_one_name_are_kept(graph):
    old = {"assertions": [{"expectationType": "between", "success": it} for it in (True, False, True)]}
    tests = {
        "test": {"tests": [{"name": "test.shop.adds_up", "status": "fail"}, {"name": "x", "status": "skip"}]}
    }
    graph.add(run_event("ge", 1, [dataset("a", greatExpectations_assertions=old)]))
    graph.add(run_event("dbt", 2, ["a"], run_facets=tests))
    assert [it.check.name for it in ask_why(graph, "a", 3).causes] == ["between", "adds_up"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("airflow.exceptions.AirflowSensorTimeout: after 60 s", "airflow.exceptions.AirflowSensorTimeout"),
        ("[TABLE_OR_VIEW_NOT_FOUND] The table `a` cannot be found", "TABLE_OR_VIEW_NOT_FOUND"),
        ("Database Error in model orders", "DatabaseError"),
        ("no row for [JANE_DOE]", None),
    ],
)
def test_error_classes_without_the_usual_ending(text, found):
    assert error_class(text) == found


def test_what_is_hidden_is_not_named(graph):
    graph.add(*daily("secret", 1, 2), *daily("middle", 3, 4, ["secret"]), *daily("report", 5, 6, ["middle"]))
    graph.add(
        *ran("secret", 97, 98, kind="FAIL"),
        label("secret", 0, "restricted"),
        checked("secret", 98, ("c", False, {})),
    )
    graph.annotate(
        *({"kind": "sla", "asset": it, "deadline": "07:00"} for it in ("secret", "report")), hours=0
    )
    assert causes(ask_why(graph, "report", 104))[0] == ("failed_run", "secret")
    with reading(sensitivity="internal"):
        answers = (
            ask_why(graph, "report", 104),
            ask_why(graph, "report", 104, since=at(97)),
            ask_slas(graph, 104),
        )
    assert "secret" not in msgspec.json.encode(answers).decode()
    assert not any(it.complete for it in answers)
    assert (causes(answers[0]), answers[2].total) == ([("late_run", "middle")], 1)


def test_bad_questions_are_refused(graph):
    graph.add(*daily("a", 1, 2))
    for field, value in (("window", "soon"), ("since", at(99)), ("cause", 1)):
        with pytest.raises(InvalidInputError) as raised:
            ask_why(graph, "a", 80, **{field: value})
        assert raised.value.field == field
