"""What cleanup takes for use, what it doubts, and what it says the rest costs."""

import pytest

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from tests.security.support import tagged
from tests.security.test_visibility import reading
from tests.support.events import (
    HIVE,
    STREAMING,
    at,
    copy,
    dataset,
    dataset_event,
    drop,
    job_event,
    run_event,
)
from tests.support.usage import ago, cleanup, global_table, ran, readers, touches, trace, watched

DAILY = [200, 3, 2, 1]


def steps(answer):
    return {it.asset.name: it.step for it in answer.unused}


def doubts(answer):
    return {it.asset.name: [doubt.reason for doubt in it.doubts] for it in answer.cannot_tell}


def sized(name, size, rows=10, **facets):
    return dataset(name, **facets) | {"outputFacets": {"outputStatistics": {"size": size, "rowCount": rows}}}


@pytest.fixture
def chain(graph):
    """Nothing reads `b`, which is made from `a`."""
    return watched(graph).add(*ran("make", DAILY, ["a"], ["b"]))


def test_a_chain_has_an_order_costs_and_jobs_to_stop(chain):
    for day in DAILY:
        run = {"run": f"split {day}"}
        chain.add(
            run_event("split", ago(day) - 1, ["b"], kind="START", **run),
            run_event("split", ago(day), ["b"], [sized("c", 500 - day), "d"], **run),
        )
    answer = cleanup(chain)
    assert steps(answer) == {"c": 1, "d": 1, "b": 2, "a": 3}
    first, totals = answer.unused[0], answer.unused_totals
    assert (first.run_seconds, first.bytes, first.bytes_written) == (3 * 1800, 499, 497 + 498 + 499)
    assert (totals.assets, totals.run_seconds, totals.bytes, totals.unsized) == (4, 3 * 3600, 499, 3)
    assert [(it.job.name, it.stop) for it in first.writers] == [("split", True)]
    pages = [cleanup(chain, limit=3, offset=offset) for offset in (0, 3)]
    assert (pages[0].unused + pages[1].unused, [it.next_offset for it in pages]) == (answer.unused, [3, None])

    chain.add(*ran("report", [89], ["d"]))
    [left] = cleanup(chain).unused
    assert (left.asset.name, left.writers[0].stop) == ("c", False)
    assert len(cleanup(chain, days=88).unused) == 4


def test_the_rest_of_a_chain_stays_listed_as_its_steps_are_taken(chain):
    chain.add(drop("b", ago(0.5)))
    assert [(it.asset.name, it.step, it.feeds) for it in cleanup(chain).unused] == [("a", 1, ())]
    chain.annotate({"kind": "retire", "job": "make"}, hours=ago(0.4))
    assert steps(cleanup(chain)) == {"a": 1}
    chain.add(*ran("make", [0.1], ["a"]))
    assert steps(cleanup(chain)) == {}


USES = {
    "a failed run": ran("export", [5], ["b"], ["new"], kind="FAIL"),
    "a stream that started long ago": ran("tail", [200], ["b"], kind="START", jobType=STREAMING),
    "a stream that has only just stopped": [
        *ran("tail", [200], ["b"], kind="START", run="tail", jobType=STREAMING),
        *ran("tail", [1], kind="ABORT", run="tail", jobType=STREAMING),
    ],
    "a long run": ran("tail", [200], ["b"], kind="START", run="1") + ran("tail", [1], kind="FAIL", run="1"),
    "a declared reader": [job_event("export", ago(200), ["b"], [])],
    "a declared dashboard": [job_event("publish", ago(200), ["b"], [dataset("sales", "dashboard://bi")])],
    "a job that no longer writes": ran("notebook", [150, 50], ["b"], ["c"]) + ran("notebook", [1], ["b"]),
    "a temporary table that was read": [
        *ran("stage", [2], ["b"], ["tmp"]),
        *ran("send", [1.9], ["tmp"]),
        drop("tmp", ago(1.8)),
    ],
    "a view with a reader": [job_event("view", ago(200), ["b"], ["v"]), *ran("report", [1], ["v"])],
}


@pytest.mark.parametrize("use", USES)
def test_these_keep_a_chain(chain, use):
    answer = cleanup(chain.add(*USES[use]))
    assert {"a", "b"}.isdisjoint([*steps(answer), *doubts(answer)])


def test_these_do_not(chain):
    stream = {"run": "tail", "jobType": STREAMING}
    chain.add(*ran("tail", [200], ["b"], kind="START", **stream), *ran("tail", [150], kind="ABORT", **stream))
    chain.add(*ran("top up", DAILY, ["b"], ["b"]), job_event("view", ago(200), ["b"], ["v"]))
    assert steps(cleanup(chain)) == {"v": 1, "b": 2, "a": 3}


def test_a_reader_of_a_replica_keeps_its_primary_and_an_idle_replica_is_in_doubt(chain):
    watched(chain, "us", "apac").add(*ran("report", DAILY, ["b_us"]), region="us")
    assert steps(cleanup(chain)) == {"b": 1, "a": 2}
    chain.catalog(global_table("b", ("eu", "b"), ("us", "b_us"), ("apac", "b_apac")), 0)
    answer = cleanup(chain)
    assert (steps(answer), doubts(answer)) == ({}, {"b_apac": ["spare_copy"]})


def test_a_past_period_knows_nothing_of_later_readers(chain):
    chain.add(*ran("clock", [101], ["calendar"]), *ran("report", [1], ["b", "later"]))
    assert (steps(cleanup(chain)), steps(cleanup(chain, as_of=at(ago(100))))) == ({}, {"b": 1, "a": 2})


CHECKED = dataset("b") | {
    "inputFacets": {"dataQualityAssertions": {"assertions": [{"assertion": "not_null", "success": True}]}}
}
DOUBTS = {
    "short_history": lambda graph: graph.add(*ran("new", [10], ["x"]), region="us"),
    "quiet": lambda graph: graph.add(*ran("gone", [300, 40], ["x"]), region="us"),
    "coverage": lambda graph: graph.annotate({"kind": "expect", "job": {"name": "unseen", "region": "eu"}}),
    "sampling": lambda graph: trace(graph, touches("GET /other", "other")),
    "rare_reader": lambda graph: graph.add(*ran("audit", [465, 283, 100], ["b"])),
    "dashboard": lambda graph: graph.add(*ran("publish", [200], ["b"], [dataset("sales", "dashboard://bi")])),
    "checked": lambda graph: graph.add(*ran("tests", DAILY, [CHECKED])),
    "sla": lambda graph: graph.annotate({"kind": "sla", "asset": "b", "max_age": "6h"}),
    "identity": lambda graph: watched(graph, "us").add(*ran("report", DAILY, ["b"]), region="us"),
}


@pytest.mark.parametrize("reason", DOUBTS)
def test_a_doubt_holds_the_whole_chain_back_until_it_is_accepted(chain, reason):
    DOUBTS[reason](chain)
    answer = cleanup(chain)
    assert (steps(answer), doubts(answer)["b"]) == ({}, [reason])
    assert doubts(answer)["a"] in ([reason], ["feeds_doubtful"])
    assert all(it.step is None and not any(job.stop for job in it.writers) for it in answer.cannot_tell)
    assert steps(cleanup(chain, accept=[reason])) == {"b": 1, "a": 2}


def test_a_reader_that_runs_on_without_naming_inputs_has_not_left(chain):
    chain.add(*ran("load", range(200, 210), ["b"], ["out"]), *ran("load", [1], [], ["out"]))
    chain.add(*ran("report", DAILY, ["out"]))
    assert doubts(cleanup(chain)) == {"b": ["coverage"], "a": ["feeds_doubtful"]}
    chain.add(*ran("load", [0.5], ["calendar"], ["out"]))
    assert steps(cleanup(chain)) == {"b": 1, "a": 2}


def test_a_job_that_also_reads_for_another_purpose_is_not_to_be_stopped(chain):
    chain.add(*ran("make", [0.5], ["addresses"]))
    assert [(it.job.name, it.stop) for it in cleanup(chain, "b").unused[0].writers] == [("make", False)]


def test_asking_about_the_past_does_not_hide_a_job_that_is_expected_now(chain):
    DOUBTS["coverage"](chain)
    assert "coverage" not in cleanup(chain, as_of=at(ago(1))).doubt_counts
    assert doubts(cleanup(chain)) == {"a": ["coverage"], "b": ["coverage"]}


def test_a_new_table_is_in_doubt(chain):
    answer = cleanup(chain.add(*ran("try", [3], ["b"], ["c"])))
    assert doubts(answer) == {"a": ["feeds_doubtful"], "b": ["feeds_doubtful"], "c": ["new"]}
    assert answer.doubt_counts == {"new": 1, "feeds_doubtful": 2}


def test_a_short_query_log_casts_doubt_only_on_its_store(chain):
    chain.add(*ran("query.1f", [5], [dataset("read", HIVE)]), dataset_event(ago(200), dataset("idle", HIVE)))
    answer = cleanup(chain)
    assert (steps(answer), doubts(answer)) == ({"b": 1, "a": 2}, {"idle": ["short_history"]})


def test_a_path_within_or_around_one_in_use_is_in_doubt(graph):
    paths = [dataset(it, "s3://lake") for it in ("raw/events", "raw/events/eu", "raw", "/", "raw/events_old")]
    answer = cleanup(watched(graph).add(*ran("load", [200], [], paths), *ran("report", DAILY, paths[:1])))
    assert (steps(answer), answer.doubt_counts) == ({"raw/events_old": 1}, {"nested_path": 3})


def test_a_catalog_alone_shows_no_readers(graph):
    graph.add(dataset_event(ago(200), dataset("listed")))
    assert doubts(cleanup(graph)) == {"listed": ["short_history"]}


def test_a_gap_that_comes_during_the_work_voids_the_verdicts(chain, monkeypatch):
    gaps = iter([[]])
    monkeypatch.setattr(chain.queries.role, "gaps", lambda: next(gaps, [Gap("diverged_log", "us")]))
    assert doubts(cleanup(chain)) == {"a": ["incomplete"], "b": ["incomplete"]}


def test_a_scoped_caller_can_neither_delete_nor_detect_what_a_hidden_job_reads(chain):
    chain.add(dataset_event(1, dataset("secret", tags=tagged("restricted"))))
    with reading(sensitivity="internal"):
        before = cleanup(chain)
    chain.add(*ran("spy", DAILY, ["b", "secret"]))
    with reading(sensitivity="internal"):
        assert cleanup(chain).cannot_tell == before.cannot_tell
        assert readers(chain, "b").total == 0
        with pytest.raises(NotFoundError):
            cleanup(chain, "secret")
    assert (steps(before), doubts(before)) == ({}, {"a": ["incomplete"], "b": ["incomplete"]})
    assert cleanup(chain).cannot_tell == ()


@pytest.mark.parametrize(
    ("field", "value"),
    [("days", 0), ("similarity", 0.1), ("similarity", "nan"), ("accept", "incomplete"), ("listed", -1)],
)
def test_a_bad_value_is_named(graph, field, value):
    with pytest.raises(InvalidInputError) as raised:
        cleanup(graph, **{field: value})
    assert raised.value.field == field


def test_an_unknown_region_is_no_empty_list(chain):
    with pytest.raises(NotFoundError, match="no asset is in region 'ue'"):
        cleanup(chain, region="ue")


def evidence(graph, **options):
    return {
        " ".join(sorted((it.first.asset.name, it.second.asset.name))): [each.reason for each in it.evidence]
        for it in cleanup(graph, only="duplicates", **options).duplicates
    }


def made(name, lineage):
    return run_event(
        f"make {name}", ago(1), ["s", "t"], [sized(name, 1, schema=list(lineage), lineage=lineage)]
    )


def test_duplicates_need_more_than_like_columns(graph):
    graph.add(
        made("one", {"x": ["s.p"], "y": ["t.q"]}),
        made("twin", {"x": ["s.p"], "y": ["t.q"]}),
        made("other", {"x": ["s.q"], "y": ["t.p"]}),
        made("renamed", {"u": ["s.q"], "v": ["t.p"]}),
        copy("mirror", ago(1), "one", "mirrored", "x", "y"),
        *(
            dataset_event(1, dataset(name, schema="klm"))
            for name in ("dw.k", "dw.k_bak_20250301", "dw.unrelated", "log_20250101", "log_20250102")
        ),
    )
    graph.add(dataset_event(1, dataset("dw.k", schema="klm")), region="us")
    assert evidence(graph) == {
        "one twin": ["same_columns", "same_sources", "same_origins", "same_rows"],
        "other renamed": ["same_sources", "same_origins", "same_rows"],
        "mirrored one": ["same_columns", "copy"],
        "dw.k dw.k_bak_20250301": ["same_columns", "similar_name"],
    }
    assert list(evidence(graph, dataset="twin")) == ["one twin"]
    graph.catalog(global_table("g", ("eu", "one"), ("eu", "mirrored")), 0)
    assert "mirrored one" not in evidence(graph)


def test_a_twin_is_found_in_a_crowd_with_the_same_sources_and_columns(graph):
    def lineage(number):
        return {f"c{column}": [f"s.f{number}_{column}", "t.key"] for column in range(10)}

    graph.add(*(made(f"t{number}", lineage(number)) for number in range(100)))
    graph.add(made("again", lineage(57) | {"extra": ["s.extra"]}))
    assert list(evidence(graph)) == ["again t57"]
    assert [gap.reason for gap in cleanup(graph).gaps] == ["duplicates_sampled"]


def test_readers_are_told_apart_by_how_far_they_have_moved(graph):
    graph.add(
        *ran("stays", [1], ["v1"], ["x"]),
        *ran("moves", [9], ["v1"], ["y"]),
        *ran("moves", [1], ["v2"], ["y"]),
        *ran("tries", [9], ["v1"]),
        *ran("tries", [1], ["v2"], kind="FAIL"),
        *ran("fills", [1], ["v1"], ["v2"]),
        *ran("forgotten", [120], ["v1"]),
        *ran("ended", [5], ["v1"], ["z"]),
        *ran("top up", [1], ["v1"], ["v1"]),
        *ran("script", [2], ["v1"], parent="p"),
        *ran("script", [1.9], ["x"], parent="p"),
    )
    graph.annotate(
        {"kind": "retire", "job": "ended"}, {"kind": "deprecate", "asset": "v1", "successor": "v2"}
    )
    answer = readers(graph, "v1")
    assert {it.job.name: (it.state, it.reads_successor, it.builds_successor) for it in answer.readers} == {
        "stays": ("still_reads", False, False),
        "script": ("still_reads", False, False),
        "tries": ("still_reads", True, False),
        "fills": ("still_reads", False, True),
        "moves": ("moved", True, False),
        "forgotten": ("idle", False, False),
        "ended": ("retired", False, False),
    }
    [old] = cleanup(graph).old_tables
    assert (old.asset.name, old.successor.name, old.reader_count) == ("v1", "v2", 4)
    with pytest.raises(NotFoundError) as raised:
        readers(graph, "v1", successor="v3")
    assert raised.value.field == "successor"


def test_a_dropped_table_is_old_only_if_it_has_left_a_reader_behind(graph):
    graph.add(*ran("stage", [3], ["a"], ["tmp"]), *ran("use", [2.9], ["tmp"], ["b"]), drop("tmp", ago(2.8)))
    assert cleanup(graph).old_tables == ()
    graph.add(*ran("late", [1], ["tmp"], kind="FAIL"))
    [old] = cleanup(graph).old_tables
    assert (old.asset.name, old.dropped, [it.job.name for it in old.readers]) == ("tmp", True, ["late"])
