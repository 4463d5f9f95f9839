"""What is current, and what was."""

import pytest

from lineage_mesh.model import facts
from lineage_mesh.model.facts import Retraction, Source
from tests.support.events import (
    DB,
    HIVE,
    STREAMING,
    at,
    copy,
    dataset,
    dataset_event,
    drop,
    job_event,
    rename,
    run_event,
)
from tests.support.graphs import depths


@pytest.fixture(params=["in order", "reversed", "one batch"])
def load(request, graph):
    """Every rule here must hold in any order of delivery."""

    def add(*events):
        if request.param == "one batch":
            return graph.add(*events)
        for event in events if request.param == "in order" else reversed(events):
            graph.add(event)
        return graph

    return add


def test_each_version_is_valid_until_the_next_differing_one(load):
    graph = load(*(run_event("j", hour, [source], ["t"]) for hour, source in enumerate("aabba", 1)))
    assert [graph.tables(as_of=hour) for hour in (0.5, 1, 2.5, 3, 4.5, 5)] == [
        [], ["a > t"], ["a > t"], ["b > t"], ["b > t"], ["a > t"],
    ]  # fmt: skip
    [old] = graph.edges(as_of=3.5)
    assert (old.valid_from, old.valid_to, old.last_seen, old.run) == (at(3), at(5), at(4), "j@3")
    [new] = graph.edges()
    assert (new.valid_from, new.valid_to, new.last_seen, new.run) == (at(5), None, at(5), "j@5")


def test_equal_times_are_settled_by_run_id(load):
    graph = load(run_event("j", 1, ["late"], ["t"], run="z"), run_event("j", 1, ["early"], ["t"], run="a"))
    assert graph.tables() == ["late > t"]


@pytest.mark.parametrize("ending", ["FAIL", "ABORT"])
def test_a_failed_run_adds_and_retires_nothing(load, ending):
    graph = load(
        run_event("j", 1, ["a"], ["t"]),
        run_event("j", 2, ["b"], ["t"], "START", run="bad"),
        run_event("j", 3, kind=ending, run="bad"),
    )
    assert graph.tables() == graph.tables(as_of=2.5) == ["a > t"]


def test_a_run_without_inputs_retires_nothing(load):
    assert load(run_event("j", 1, ["a"], ["t"]), run_event("j", 2, [], ["t"])).tables() == ["a > t"]


def test_a_start_dated_after_the_end_does_not_reopen_the_run(load):
    graph = load(run_event("j", 1, ["a"], ["t"], run="r"), run_event("j", 2, ["a"], ["t"], "START", run="r"))
    assert [edge.provisional for edge in graph.edges()] == [False]


def test_an_unfinished_run_is_provisional_until_a_later_one_finishes(load):
    graph = load(
        run_event("j", 1, ["a"], ["t"]),
        run_event("j", 2, ["a", "b"], ["t"], "START"),
        run_event("j", 4, ["a"], ["t"]),
    )
    assert {edge.source.name: edge.provisional for edge in graph.edges(as_of=3)} == {"a": False, "b": True}
    assert graph.tables(as_of=3) == ["a > t", "b > t"]
    assert graph.tables() == ["a > t"]


def test_a_run_under_way_does_not_make_column_answers_incomplete(load):
    graph = load(copy("j", 1, "a", "t", "x"), run_event("j", 2, ["a"], ["t"], "START"))
    for answer in (graph.down("a", "x"), graph.up("t", "x")):
        assert answer.complete
        assert set(depths(answer)) == {"a.x", "t.x"}


def test_runs_under_one_parent_add_up_and_keep_their_history(load):
    graph = load(
        *(run_event("j", day + step, [source], ["t"], parent=f"p{day}")
          for day in (0, 24) for step, source in ((1, "a"), (2, "b"))),
        run_event("j", 49, ["a"], ["t"], parent="p48"),
    )  # fmt: skip
    assert graph.tables(as_of=1.5) == ["a > t"]
    assert graph.tables(as_of=25.5) == ["a > t", "b > t"]
    assert {edge.source.name: edge.valid_from for edge in graph.edges(as_of=30)} == {"a": at(1), "b": at(2)}
    assert graph.tables() == ["a > t"]


def test_a_script_whose_last_statement_failed_retires_nothing_until_a_retry_succeeds(load):
    graph = load(
        run_event("j", 1, ["a"], ["t"], parent="p"),
        run_event("j", 2, ["b"], ["t"], parent="p"),
        run_event("j", 25, ["a"], ["t"], parent="q"),
        run_event("j", 26, ["b"], ["t"], "FAIL", parent="q"),
    )
    assert sorted((edge.source.name, edge.provisional) for edge in graph.edges()) == [
        ("a", False),
        ("b", False),
    ]
    assert graph.add(run_event("j", 27, ["c"], ["t"], parent="q")).tables() == ["a > t", "c > t"]


def test_a_run_that_says_nothing_of_columns_leaves_them_as_stale_while_its_inputs_stay(load):
    graph = load(
        copy("j", 1, "a", "t", "x"), run_event("j", 2, ["a"], ["t"]), run_event("j", 3, ["b"], ["t"])
    )
    assert [(edge.run, edge.stale) for edge in graph.edges("column", as_of=2)] == [("j@1", True)]
    assert [(edge.run, edge.stale) for edge in graph.edges(as_of=2)] == [("j@2", False)]
    assert not graph.down("a", "x", as_of=2).complete
    assert graph.columns() == graph.columns(as_of=2, stale=False) == []


def test_deleted_and_restated_facets_take_their_edges_away(load):
    def stated(*targets):
        inputs = [{"namespace": DB, "name": "s"}]
        return {"entries": [{"namespace": DB, "name": target, "inputs": inputs} for target in targets]}

    graph = load(
        copy("j", 1, "a", "t", "x"),
        run_event("j", 2, ["a"], [dataset("t", columnLineage={"_deleted": True})]),
        run_event("k", 1, kind="START", run="r", lineage=stated("u", "v")),
        run_event("k", 2, run="r", lineage=stated("u")),
    )
    assert (graph.tables(), graph.columns()) == (["a > t", "s > u"], [])


def test_a_stable_name_on_one_event_names_the_whole_run(load):
    graph = load(
        run_event("p.m", 1, ["a"], [], "START", run="r", dbt_node={"unique_id": "model.p.m"}),
        run_event("p.m", 2, [], ["t"], run="r"),
    )
    assert [(edge.source.name, edge.job.name) for edge in graph.edges()] == [("a", "model.p.m")]
    assert [match.name for match in graph.search("p.m").results] == ["model.p.m"]


@pytest.mark.parametrize(("parent", "sources"), [(None, ["b"]), ("p", ["a", "b"])])
def test_a_job_is_rewired_under_any_name_of_its_output(load, parent, sources):
    graph = load(
        run_event("j", 1, ["a"], [dataset("t", "s3://lake", symlink=(HIVE, "dw.t"))], parent=parent),
        run_event("j", 2, ["b"], [dataset("dw.t", HIVE)], parent=parent),
    )
    assert graph.tables() == [f"{source} > dw.t" for source in sources]
    assert graph.tables(as_of=1) == ["a > dw.t"]


def test_one_run_can_drop_a_table_and_fill_it_again(load):
    graph = load(
        run_event("other", 0, ["old"], ["t"]),
        run_event("j", 1, [], [dataset("t", lifecycle="DROP")], "START", run="r"),
        run_event("j", 2, ["a"], ["t"], run="r"),
    )
    assert (graph.tables(), graph.asset("t").dropped_at) == (["a > t"], None)


def test_parents_that_overlap_in_time_do_not_mix(load):
    runs = [(1, "a", "p"), (2, "c", "q"), (3, "b", "p"), (4, "d", "q")]
    graph = load(*(run_event("j", hour, [source], ["t"], parent=parent) for hour, source, parent in runs))
    assert graph.tables() == ["c > t", "d > t"]


def test_sibling_runs_are_not_paired(load):
    graph = load(run_event("j", 1, ["a"], [], parent="p"), run_event("j", 2, ["b"], ["t"], parent="p"))
    assert graph.tables() == ["b > t"]


def test_two_statements_with_one_input_show_one_edge(load):
    graph = load(copy("j", 1, "a", "t", "x", parent="p"), copy("j", 2, "a", "t", "x", "y", parent="p"))
    assert graph.tables() == ["a > t"]
    assert graph.columns() == ["a.x > t.x", "a.y > t.y"]


def test_a_facet_sent_again_replaces_the_earlier_one(load):
    graph = load(copy("j", 1, "a", "t", "x", kind="START", run="r"), copy("j", 2, "a", "t", "y", run="r"))
    assert graph.columns() == ["a.y > t.y"]


def test_overwrite_and_create_leave_other_jobs_edges(load):
    graph = load(
        run_event("one", 1, ["a"], ["t"]),
        run_event("two", 2, ["b"], [dataset("t", lifecycle="OVERWRITE")]),
        run_event("three", 3, [], [dataset("t", lifecycle="CREATE")]),
    )
    assert graph.tables() == ["a > t", "b > t"]


def test_a_restarted_stream_replaces_the_old_one_even_if_that_ends_later(load):
    graph = load(
        run_event("s", 1, ["a"], ["t"], "START", run="old", jobType=STREAMING),
        run_event("s", 2, ["b"], ["t"], "START", run="new", jobType=STREAMING),
        run_event("s", 3, kind="ABORT", run="old", jobType=STREAMING),
        run_event("s", 9, kind="RUNNING", run="new", jobType=STREAMING),
    )
    [edge] = graph.edges()
    assert (edge.source.name, edge.provisional, edge.valid_from, edge.last_seen) == ("b", False, at(2), at(9))


def test_a_snapshot_event_stands_alone(load):
    kind = {
        **STREAMING,
        "emissionPattern": {"eventTrigger": "PERIODIC", "eventContentMode": "COMPLETE_SNAPSHOT"},
    }
    graph = load(
        *(run_event("s", h, [s], ["t"], "RUNNING", run="r", jobType=kind) for h, s in ((1, "a"), (2, "b")))
    )
    assert [(edge.source.name, edge.run) for edge in graph.edges()] == [("b", "r")]


def test_the_newest_of_job_events_and_runs_counts(load):
    graph = load(
        job_event("j", 1, ["a"], ["t"]), run_event("j", 2, ["b"], ["t"]), job_event("j", 3, ["c"], ["t"])
    )
    assert [graph.tables(as_of=hour) for hour in (1, 2, 3)] == [["a > t"], ["b > t"], ["c > t"]]
    assert graph.edges()[0].run is None


def test_dated_job_names_are_one_job(load):
    graph = load(
        run_event("load_2025-01-01", 1, ["a"], ["t"]), run_event("load_2025-01-02", 25, ["b"], ["t"])
    )
    assert [(edge.source.name, edge.job.name) for edge in graph.edges()] == [("b", "load_{date}")]


def test_a_query_is_its_fingerprint(load):
    def query(number, day):
        sql = {"query": f"INSERT INTO t SELECT * FROM a WHERE day = '{day}'"}
        return run_event(f"20250101_10150{number}_00042_abcde", number, ["a"], ["t"], sql=sql)

    [edge] = load(query(1, "mon"), query(2, "tue")).edges()
    assert edge.job.name.startswith("query.")
    assert (edge.valid_from, edge.last_seen) == (at(1), at(2))


def test_a_drop_ends_incoming_edges_until_they_are_written_again(load):
    graph = load(
        run_event("j", 1, ["a"], ["t"]),
        run_event("other", 1, ["b"], ["t"]),
        drop("t", 2),
        run_event("j", 4, ["a"], ["t"]),
    )
    assert [graph.tables(as_of=hour) for hour in (1, 3, 4)] == [["a > t", "b > t"], [], ["a > t"]]
    assert graph.asset("t", as_of=3).dropped_at == at(2)
    assert graph.asset("t").dropped_at is None


def test_a_failed_drop_drops_nothing(load):
    failed = run_event("drop", 2, outputs=[dataset("t", lifecycle="DROP")], kind="FAIL")
    assert load(run_event("j", 1, ["a"], ["t"]), failed).tables() == ["a > t"]


def test_a_dropped_table_stays_while_a_live_one_derives_from_it(load):
    graph = load(
        copy("one", 1, "a", "tmp1", "x"),
        copy("two", 2, "tmp1", "tmp2", "x"),
        copy("three", 3, "tmp2", "final", "x"),
        drop("tmp1", 4),
        drop("tmp2", 5),
        drop("final", 7),
    )
    answer = graph.up("final", "x", as_of=6)
    assert depths(answer) == {"final.x": 0, "tmp2.x": 1, "tmp1.x": 2, "a.x": 3}
    assert [node.name for node in answer.nodes if node.dropped] == ["tmp2", "tmp1"]
    assert graph.tables() == []
    assert graph.search("tmp").results == ()


def test_a_recreated_table_does_not_inherit_the_dropped_ones_sources(load):
    graph = load(
        run_event("old", 1, ["a"], ["t"]),
        run_event("reader", 2, ["t"], ["r"]),
        drop("t", 3),
        run_event("create", 4, [], [dataset("t", lifecycle="CREATE")]),
    )
    assert graph.tables() == ["t > r"]


def test_a_drop_reaches_edges_written_under_another_name(load):
    graph = load(
        run_event("j", 1, ["a"], [dataset("dw/t", "s3://lake")]),
        drop("dw.t", 2, HIVE),
        dataset_event(0, dataset("dw/t", "s3://lake", symlink=(HIVE, "dw.t"))),
    )
    assert graph.tables(as_of=1) == ["a > dw.t"]
    assert graph.tables() == []


def test_dropping_a_partition_leaves_its_table(load):
    graph = load(run_event("j", 1, ["a"], [dataset("t/day=1", "s3://lake")]), drop("t/day=1", 2, "s3://lake"))
    assert graph.tables() == ["a > t"]


def test_a_rename_moves_incoming_edges_and_readers_stay_on_the_name(load):
    graph = load(
        copy("j", 1, "a", "old", "x"), run_event("reader", 2, ["old"], ["r"]), rename("old", "new", 3)
    )
    assert graph.tables(as_of=2) == ["a > old", "old > r"]
    assert graph.tables() == ["a > new", "old > r"]
    [edge] = graph.edges("column")
    assert (edge.target.name, edge.job.name, edge.run) == ("new", "j", "j@1")


def test_a_rename_that_lists_the_old_name_as_input_makes_no_edge_of_it(load):
    moving = run_event("rename", 2, ["old"], [dataset("new", renamed="old")])
    assert load(run_event("j", 1, ["a"], ["old"]), moving).tables() == ["a > new"]


def test_build_rename_swap_drop_leaves_the_model_whole(load):
    def build(hour, source):
        return [
            copy("model", hour, source, "m__tmp", "x"),
            rename("m", "m__backup", hour + 1),
            rename("m__tmp", "m", hour + 2),
            drop("m__backup", hour + 3),
        ]

    graph = load(*build(0, "a"), run_event("reader", 5, ["m"], ["r"]), *build(10, "b"))
    assert graph.tables(as_of=6) == ["a > m", "m > r"]
    assert graph.tables() == ["b > m", "m > r"]
    assert graph.columns() == ["b.x > m.x"]
    assert [match.name for match in graph.search("m__").results] == []


def test_two_tables_swapped_in_one_event(load):
    swap = run_event("swap", 2, outputs=[dataset("p", renamed="q"), dataset("q", renamed="p")])
    graph = load(run_event("one", 1, ["a"], ["p"]), run_event("two", 1, ["b"], ["q"]), swap)
    assert graph.tables() == ["a > q", "b > p"]
    assert graph.asset("p").dropped_at is None


def test_edges_go_stale_after_several_usual_intervals(load):
    view = dataset("v", datasetType={"datasetType": "VIEW"})
    graph = load(
        *(
            run_event("daily", 24 * day, ["a"], ["t", view, *(["gone"] if day == 0 else [])])
            for day in range(6)
        ),
        job_event("declared", 0, ["a"], ["d"]),
    )

    def stale(hour):
        return sorted(edge.target.name for edge in graph.edges(as_of=hour) if edge.stale)

    assert [stale(72), stale(73), stale(24 * 9)] == [[], ["gone"], ["gone", "t"]]
    assert graph.tables(stale=False) == ["a > d", "a > v"]


def test_a_higher_generation_replaces_its_origin_and_an_empty_one_retracts_it(graph):
    graph.add(run_event("j", 1, ["a"], ["t"]))
    *contents, wrong = graph.facts_of(run_event("j", 2, ["wrong"], ["t"]))
    graph.add_facts([*contents, wrong])
    origin = facts.decode(wrong).origin
    *contents, body = graph.facts_of(run_event("j", 2, ["right"], ["t"]))
    right = facts.decode(body).__replace__(origin=origin, generation=1)
    graph.add_facts([*contents, facts.encode(right), wrong])
    assert graph.tables() == ["right > t"]
    assert graph.search("wrong").total == 0
    graph.add_facts([facts.encode(Retraction(origin, Source.EMITTER, 2, 0)), facts.encode(right)])
    assert graph.tables() == ["a > t"]


def test_one_source_never_erases_anothers(graph):
    graph.add(run_event("j", 1, ["a"], ["t"]))
    *contents, body = graph.facts_of(run_event("j", 2, ["b"], ["t"]))
    graph.add_facts([*contents, facts.encode(facts.decode(body).__replace__(source=Source.PARSER))])
    assert sorted((edge.source.name, edge.reported_by) for edge in graph.edges()) == [
        ("a", "emitter"),
        ("b", "parser"),
    ]
