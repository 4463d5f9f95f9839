from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest

from lineage_mesh.model.answers import Gap, RegionStatus
from lineage_mesh.model.deadlines import deadlines_around
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.rhythm import rhythm_of
from lineage_mesh.model.times import DAY, HOUR, to_datetime, to_micros
from lineage_mesh.store.archive.places import Folder
from tests.history.test_pruning import hourly, retain
from tests.support.events import STREAMING, at, dataset, dataset_event, job_event, run_event
from tests.support.graphs import Graph
from tests.support.schedules import ask_slas, ask_why, daily, hours_of, ran

BERLIN = ZoneInfo("Europe/Berlin")
TODAY = 96  # the first day after the usual four


def judged(graph, hours, name="report", sla="05:00"):
    [status] = ask_slas(graph, hours, dataset=name, sla=sla).slas
    return status


def state(graph, *arguments, **options):
    return judged(graph, *arguments, **options).state


@pytest.fixture
def pipeline(graph):
    return graph.add(*daily("raw", 1, 2), *daily("report", 3, 4, ["raw"]))


def test_a_quiet_day_is_met_throughout(pipeline):
    assert {state(pipeline, 72 + hour) for hour in (0, 1.5, 2.5, 3.5, 4.5, 5, 6, 18, 23)} == {"met"}
    status = judged(pipeline, TODAY)
    assert [(it.asset.name, hours_of(it.expected)) for it in status.critical_path] == [
        ("raw", 98),
        ("report", 100),
    ]


def test_a_failure_is_a_risk_then_a_miss_until_the_next_deadline_is_met(pipeline):
    pipeline.add(*ran("raw", 97, 97.5, kind="FAIL"), *ran("raw", 102, 103), *ran("report", 103, 104, ["raw"]))
    pipeline.add(*daily("raw", 1, 2, days=[5]), *daily("report", 3, 4, ["raw"], days=[5]))
    states = [state(pipeline, hours) for hours in (97.2, 98, 101.1, 105, 121, 124.5)]
    assert states == ["met", "at_risk", "missed", "missed", "missed", "met"]
    assert [hours_of(judged(pipeline, hours).expected) for hours in (98, 101.5, 102.5)] == [100, 103.5, 104]
    assert judged(pipeline, 98).cause.run.error_class == "KeyError"
    after = ask_why(pipeline, "report", 105)
    assert [(it.kind, it.asset.name) for it in after.causes] == [
        ("failed_run", "raw"),
        ("late_run", "raw"),
        ("late_run", "report"),
    ]


def test_a_landing_in_the_evening_is_late_for_its_own_day_and_not_early_for_the_next(pipeline):
    pipeline.add(*daily("raw", 1, 2, days=[4, 5]), *ran("report", TODAY + 17, TODAY + 18, ["raw"]))
    statuses = [judged(pipeline, TODAY + hours) for hours in (19, 29.5)]
    assert [(it.state, it.reason, hours_of(it.deadline)) for it in statuses] == [
        ("missed", "it landed late", TODAY + 5),
        ("missed", "it has not landed", TODAY + 29),
    ]


def test_the_evening_before_counts_only_for_what_is_not_due_again(graph):
    graph.add(*daily("nightly", 21, 22))
    graph.add(*(event for hour in range(72, 92) for event in ran("hourly", hour, hour + 0.1)))
    assert [state(graph, hours, "nightly") for hours in (95, 102)] == ["met", "met"]
    assert [state(graph, hours, "hourly") for hours in (91.5, 95, 102)] == ["met", "at_risk", "missed"]


def test_an_sla_outlives_its_table(pipeline):
    pipeline.annotate({"kind": "sla", "asset": "report", "max_age": "30d"}, hours=0)
    pipeline.add(dataset_event(80, dataset("report", lifecycleStateChange={"lifecycleStateChange": "DROP"})))
    assert [it.state for hours in (79, 81) for it in ask_slas(pipeline, hours).slas] == ["met", "unknown"]
    assert "dropped" in judged(pipeline, 81).reason


def test_a_finding_says_when_the_cause_may_be_out_of_sight(pipeline, monkeypatch):
    assert ask_why(pipeline, "report", 80).finding.endswith("was found upstream.")
    monkeypatch.setattr(pipeline.queries.role, "gaps", lambda: [Gap("stale_region", "apac")])
    assert "The answer has gaps" in ask_why(pipeline, "report", 80).finding
    monkeypatch.setattr(pipeline.queries.role, "scope", "region:eu")
    assert "ask the aggregator" in ask_why(pipeline, "report", 102).finding


def test_a_late_start_is_a_risk_before_anything_is_overdue(graph):
    graph.add(*daily("report", 0, 4))
    assert (state(graph, TODAY + 0.5), state(graph, TODAY + 1.5)) == ("met", "at_risk")
    assert [it.what for it in ask_why(graph, "report", TODAY + 1.5).causes] == ["is behind its usual time"]


def test_a_miss_has_a_cause_even_with_too_few_runs_for_a_rhythm(graph):
    graph.add(*daily("raw", 1, 2, days=[0]), *daily("report", 3, 4, ["raw"], days=[0]))
    graph.add(*daily("raw", 6, 7, days=[1]))
    blamed = [
        [it.asset.name for it in ask_why(graph, "report", hours, sla="05:00").causes]
        for hours in (28, 29.5, 32)
    ]
    assert blamed == [[], ["raw"], ["report"]]


def test_a_run_that_hangs(pipeline):
    pipeline.add(*ran("raw", 97, None, kind="START"))
    assert [judged(pipeline, hours).critical_path[0].state for hours in (98, 99.5)] == ["running", "late"]
    assert state(pipeline, 99.5) == "at_risk"


def test_one_failure_of_a_frequent_input_is_no_risk_but_two_are(graph):
    graph.add(*(event for hour in range(78, 90) for event in ran("raw", hour, hour + 0.1)))
    graph.add(
        *daily("report", 3, 4, ["raw"]),
        *ran("raw", 90, 90.1, kind="FAIL"),
        *ran("raw", 91, 91.1, kind="FAIL"),
    )
    assert (state(graph, 90.5), state(graph, 91.5)) == ("met", "at_risk")


def test_an_input_that_it_has_done_without_is_no_risk(pipeline):
    pipeline.add(*ran("raw", 97, 97.5, kind="FAIL"), *ran("report", 99, 100, ["raw"]))
    assert state(pipeline, 120) == "met"
    [cause] = ask_why(pipeline, "report", 120).causes
    assert (cause.kind, cause.blocking) == ("failed_run", False)


def test_a_deadline_is_judged_after_many_later_landings(graph):
    graph.add(*(event for hour in range(40) for event in ran("report", hour / 2, hour / 2 + 0.1)))
    assert judged(graph, 16.9).state == "met"


def test_maximum_age(pipeline):
    assert [state(pipeline, hours, sla="30h") for hours in (80, 101, 106.5)] == ["met", "at_risk", "missed"]
    assert state(pipeline, 77, sla="6h") == "at_risk"


def test_no_history_is_never_met(graph):
    graph.add(job_event("plan", 1, ["raw"], ["report"]), *daily("raw", 1, 2))
    assert (state(graph, 80), state(graph, 80, sla="30d")) == ("unknown", "unknown")
    assert judged(graph, 80).cause is None


def test_a_view_is_as_late_as_the_worst_of_its_daily_tables(graph):
    view = dataset("report", datasetType={"datasetType": "VIEW"})
    graph.add(*ran("codes", 0, 0.5), *daily("early", 1, 2, days=range(5)), *daily("late", 3, 4))
    graph.add(run_event("define", 1, ["codes", "early", "late"], [view]), *ran("late", 101, 102))
    assert (state(graph, 78), state(graph, 103)) == ("met", "missed")
    assert [it.asset.name for it in judged(graph, 103).critical_path] == ["late", "report"]


def test_a_stream_that_goes_quiet_is_unknown_and_one_that_fails_is_missed(graph):
    def event(hours, kind):
        return run_event("stream", hours, ["topic"], ["report"], kind, run="one", jobType=STREAMING)

    graph.add(event(1, "START"))
    assert (state(graph, 1.5, sla="1h"), state(graph, 3, sla="1h")) == ("met", "unknown")
    graph.add(event(4, "FAIL"))
    assert (state(graph, 4.5, sla="1h"), state(graph, 6, sla="1h")) == ("at_risk", "missed")


def test_a_cycle_waits_in_the_order_in_which_it_runs(graph):
    graph.add(*daily("raw", 1, 2, ["report"]), *daily("report", 3, 4, ["raw", "report"]))
    graph.add(*ran("raw", 97, 97.5, kind="FAIL"))
    status = judged(graph, 102)
    assert ([it.asset.name for it in status.critical_path], hours_of(status.expected)) == (
        ["raw", "report"],
        104,
    )


def test_silence_from_a_stale_region_is_unknown(graph, monkeypatch):
    graph.add(*daily("raw", 1, 2), region="apac")
    graph.add(*daily("report", 3, 4, ["raw"]))
    graph.catalog("namespaces: [{namespace: 'postgres://db.example.com:5432', home: eu}]", 0)
    assert (state(graph, 99), state(graph, 102)) == ("at_risk", "missed")
    for region, states in (("apac", ["met", "unknown", "missed"]), ("eu", ["met", "unknown", "unknown"])):
        stale = (RegionStatus(region, 0, 900, stale=True),)
        monkeypatch.setattr(graph.queries.role, "regions", lambda *_, stale=stale: stale)
        assert [state(graph, hours) for hours in (78, 99, 102)] == states
        assert ask_why(graph, "report", 102).causes[0].uncertain == (region == "apac")


def test_weekends_are_learned_and_deadlines_can_leave_them_out(graph):
    graph.add(*daily("report", 3, 4, days=[day for day in range(17) if at(24 * day).weekday() < 5]))
    weekdays = ["mon", "tue", "wed", "thu", "fri"]
    graph.annotate({"kind": "sla", "asset": "report", "deadline": "05:00", "days": weekdays}, hours=0)
    [status] = ask_slas(graph, 18 * 24 + 12).slas
    assert (status.state, status.expected) == ("met", datetime(2025, 1, 20, 4, tzinfo=UTC))


@pytest.mark.parametrize(
    ("now", "clock", "last", "following"),
    [
        ("2025-03-29T12:00", time(5), "2025-03-29T04:00", "2025-03-30T03:00"),
        ("2025-03-29T12:00", time(2, 30), "2025-03-29T01:30", "2025-03-30T01:30"),
        ("2025-10-26T01:00", time(2, 30), "2025-10-26T00:30", "2025-10-27T01:30"),
    ],
)
def test_deadlines_follow_the_clock(now, clock, last, following):
    found = deadlines_around(to_micros(datetime.fromisoformat(now)), clock, BERLIN, range(7))
    assert [f"{to_datetime(it.at):%Y-%m-%dT%H:%M}" for it in found] == [last, following]


@pytest.mark.parametrize("zone", [UTC, BERLIN])
def test_a_rhythm_follows_the_clock_that_its_job_does(zone):
    times = [to_micros(datetime(2025, 3, day, 4, 30, tzinfo=zone)) for day in range(24, 32)]
    rhythm = rhythm_of(times[:-1], [BERLIN])
    assert (rhythm.due_after(times[-2]), rhythm.late_by) == (times[-1], 0)


def test_rhythms_need_three_regular_landings_and_cross_midnight():
    assert rhythm_of([0, DAY]) is None
    assert rhythm_of([0, HOUR, 9 * DAY, 11 * DAY]) is None
    assert rhythm_of([DAY - 60, 2 * DAY + 60, 3 * DAY]).due_after(3 * DAY) == 4 * DAY


def test_lists_are_paged_the_most_urgent_first(pipeline):
    ages = {"raw": "30d", "report": "1h"}
    pipeline.annotate(
        *({"kind": "sla", "asset": name, "max_age": age} for name, age in ages.items()), hours=0
    )
    page = ask_slas(pipeline, 80, limit=1)
    assert (page.slas[0].asset.name, page.total, page.next_offset, page.counts.met) == ("report", 2, 1, 1)
    assert [it.asset.name for it in ask_slas(pipeline, 80, states="met").slas] == ["raw"]


def test_bad_questions_are_refused(pipeline):
    for options, reason in [
        ({"dataset": "report"}, "has no SLA"),
        ({"sla": "6h"}, "needs the name"),
        ({"dataset": "report", "sla": "25:00"}, "not a time of day"),
        ({"dataset": "report", "sla": "05:00 Mars/Olympus"}, "not a time zone"),
        ({"as_of": "0001-01-01"}, "1970"),
        ({"states": "late"}, "must be one of met, at_risk, missed, unknown, not 'late'"),
    ]:
        with pytest.raises(InvalidInputError, match=reason):
            ask_slas(pipeline, 80, **options)
    with pytest.raises(NotFoundError, match="no asset is in region 'ue'"):
        ask_slas(pipeline, 80, region="ue")


def test_a_time_whose_runs_are_archived_is_unknown(tmp_path):
    with Graph(tmp_path / "data", archive=Folder(tmp_path / "archive")) as graph:
        graph.add(*hourly(0, 60))
        retain(graph, 30.5)
        old, recent = (ask_slas(graph, hours, dataset="b", sla="3h") for hours in (20.5, 50.5))
    assert (old.slas[0].state, [gap.reason for gap in old.gaps]) == ("unknown", ["archived_runs"])
    assert (recent.slas[0].state, recent.complete) == ("met", True)
