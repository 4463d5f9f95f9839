from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from lineage_mesh.analysis.checks import verdicts
from lineage_mesh.api import proposed_sql
from lineage_mesh.model.answers import RegionStatus
from lineage_mesh.model.check_markdown import MAX_CHARACTERS
from lineage_mesh.model.errors import InvalidInputError, NotFoundError, TooLargeError
from tests.support.events import DB, copy, dataset, dataset_event, run_event
from tests.support.graphs import Graph, short
from tests.support.impact import check, check_sql, name_of, seeing_only
from tests.support.random_jobs import COLUMNS, random_jobs

SOON = datetime.now(UTC) + timedelta(days=30)


def typed(name, kind="TABLE", **types):
    described = dataset(name, datasetType={"datasetType": kind})
    described["facets"]["schema"] = {"fields": [{"name": column, "type": it} for column, it in types.items()]}
    return dataset_event(2, described)


def reasons(report):
    return [doubt.reason for each in (report, *report.changes) for doubt in each.doubts]


def outcome(report):
    return [f"{it.action} {short(it.subject)} {it.verdict}" for it in report.changes]


@pytest.mark.parametrize("seed", range(4))
def test_verdicts_agree_with_the_jobs_themselves(graph, seed):
    jobs = random_jobs(seed, blind_share=0.25)
    graph.add(*(job.event() for job in jobs))
    read = {it for job in jobs for it in (*job.filters, *(source for source, _ in job.copies))}
    opaque = {it for job in jobs if not job.copies for it in job.inputs}
    unread = {job.output: "cannot_tell" if job.output in opaque else "safe" for job in jobs}
    names = {f"{table}.{column}": verdict for table, verdict in unread.items() for column in COLUMNS}
    expected = [f"drop_column {name} {'breaks' if name in read else it}" for name, it in names.items()]
    inputs = {it for job in jobs for it in job.inputs}
    expected += [f"drop_table {job.output} {'breaks' if job.output in inputs else 'safe'}" for job in jobs]
    assert outcome(check(graph, *(it.rpartition(" ")[0] for it in expected))) == expected


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """dw.t has a column that a table copies, one that a view does, and one that nothing reads."""
    with Graph(tmp_path_factory.mktemp("shop")) as graph:
        graph.add(copy("load", 1, "dw.t", "dw.u", "used"), copy("define", 1, "dw.t", "dw.v", "viewed"))
        graph.add(typed("dw.t", used="int", viewed="text", idle="int"), typed("dw.v", "VIEW", viewed="text"))
        graph.add(copy("guess", 1, "dw.bare", "dw.w", "a"), run_event("blind", 1, ["dw.dark"], ["dw.x"]))
        graph.add(copy("elsewhere", 1, "far", "away", "a"), region="us")
        yield graph


@pytest.mark.parametrize(
    ("change", "verdict", "doubts"),
    [
        ("rename_column dw.t.used spent", "breaks", []),
        ("rename_column t.idle spare", "safe", []),
        ("retype_column t.used bigint", "safe", []),
        ("retype_column t.used smallint", "breaks", []),
        ("retype_column t.used", "breaks", []),
        ("retype_column t.idle text", "safe", []),
        ("retype_column bare.a text", "cannot_tell", ["unknown_type"]),
        ("drop_column dark.any", "cannot_tell", ["unknown_column", "no_column_lineage"]),
        ("drop_column dw.x.any", "cannot_tell", ["unknown_column"]),
        ("rename_table dark light", "breaks", []),
        ("drop_table dw.u", "safe", []),
    ],
)
def test_each_kind_of_change(shop, change, verdict, doubts):
    report = check(shop, change)
    assert (report.verdict, reasons(report)) == (verdict, doubts)


def test_bad_requests_are_named(shop):
    with pytest.raises(NotFoundError, match="no known column 'usde'"):
        check(shop, "drop_column t.usde")
    with pytest.raises(InvalidInputError, match="at least one"):
        check(shop)
    with pytest.raises(InvalidInputError, match="needs a column"):
        check(shop, changes=[{"action": "drop_column", "dataset": "t"}])
    with pytest.raises(InvalidInputError, match="is not one of"):
        check(shop, scripts=[{"sql": "SELECT 1", "dialect": "klingon"}])


@pytest.mark.parametrize("change", ["drop_column t.idle", "retype_column t.used bigint"])
def test_a_partial_view_is_never_safe(shop, monkeypatch, change):
    with seeing_only("eu"):
        assert reasons(check(shop, change)) == ["restricted"]
    with monkeypatch.context() as node:
        node.setattr(shop.queries.role, "scope", "region:eu")
        assert (reasons(check(shop, change)), check(shop, change, local=True).verdict) == (
            ["one_region"],
            "safe",
        )
    late = (RegionStatus("us", 1, 900, True), RegionStatus("apac", 0, 0, True, missing=True))
    monkeypatch.setattr(shop.queries.role, "regions", lambda *_: late)
    report = check(shop, change, local=True)
    assert (report.changes[0].verdict, reasons(report)) == ("cannot_tell", ["stale_region", "missing_region"])
    assert check(shop, change, "drop_column t.used").verdict == "breaks"


@pytest.mark.parametrize(
    ("sql", "changes", "doubts"),
    [
        (
            "ALTER TABLE dw.t DROP used, DROP idle",
            ["drop_column dw.t.used breaks", "drop_column dw.t.idle safe"],
            [],
        ),
        (
            "ALTER TABLE t RENAME used TO a; ALTER TABLE t RENAME a TO b",
            ["rename_column dw.t.used breaks"],
            [],
        ),
        ("ALTER TABLE t RENAME used TO a; ALTER TABLE dw.t RENAME a TO used", [], []),
        ("ALTER TABLE t ALTER used TYPE text", ["retype_column dw.t.used breaks"], []),
        ("ALTER TABLE t DROP used; ALTER TABLE t ADD used bigint", ["drop_column dw.t.used breaks"], []),
        (
            "ALTER TABLE t ADD n bigint; UPDATE t SET n = used; "
            "ALTER TABLE t DROP used; ALTER TABLE t RENAME n TO used",
            ["retype_column dw.t.used safe"],
            [],
        ),
        ("ALTER TABLE t ADD n int; ALTER TABLE t DROP n", [], []),
        ("ALTER TABLE lake.dw.t ADD more int; INSERT INTO u SELECT idle FROM t; TRUNCATE t", [], []),
        ("ALTER TABLE bare DROP a", ["drop_column dw.bare.a breaks"], []),
        (
            "ALTER TABLE dark DROP a",
            ["drop_column dw.dark.a cannot_tell"],
            ["unknown_column", "no_column_lineage"],
        ),
        ("ALTER TABLE t DROP usde", [], ["unknown_column"]),
        ("ALTER TABLE t RENAME TO s", ["rename_table dw.t breaks"], []),
        ("DROP TABLE t; CREATE TABLE dw.t (viewed text, idle int)", ["drop_column dw.t.used breaks"], []),
        (
            "CREATE TABLE n AS SELECT used, viewed FROM t; ALTER TABLE t RENAME TO old; "
            "ALTER TABLE n RENAME TO t; DROP TABLE old",
            ["drop_column dw.t.idle safe"],
            [],
        ),
        ("CREATE OR REPLACE TABLE t AS SELECT * FROM unheard", [], ["unknown_schema"]),
        ("CREATE OR REPLACE TABLE dark (a int)", [], ["unknown_schema"]),
        (
            "DROP VIEW v; ALTER TABLE t DROP viewed",
            ["drop_table dw.v safe", "drop_column dw.t.viewed safe"],
            [],
        ),
        (
            "CREATE OR REPLACE VIEW v AS SELECT '' AS viewed FROM t; ALTER TABLE t DROP viewed",
            ["drop_column dw.t.viewed safe"],
            [],
        ),
        (
            "CREATE OR REPLACE VIEW v AS SELECT viewed FROM t; ALTER TABLE t DROP viewed",
            ["drop_column dw.t.viewed breaks"],
            ["unknown_column"],
        ),
        (
            "CREATE VIEW n AS SELECT idle FROM t; ALTER TABLE t DROP idle",
            ["drop_column dw.t.idle cannot_tell"],
            ["unknown_column"],
        ),
        (
            "CREATE OR REPLACE TABLE t AS SELECT used::text AS used, viewed, idle FROM t",
            ["retype_column dw.t.used breaks"],
            [],
        ),
        ("CREATE OR REPLACE TABLE ${which} (a int)", [], ["unknown_table"]),
        (
            "DROP TABLE u; ALTER TABLE t DROP used",
            ["drop_table dw.u safe", "drop_column dw.t.used breaks"],
            [],
        ),
        ("INSERT INTO u SELECT usde FROM t", [], ["unknown_column"]),
        ("DROP TABLE unheard", [], ["unknown_table"]),
        ("DROP SCHEMA dw CASCADE", [], ["unread_sql"]),
        ("CALL tidy_up()", [], ["unread_sql"]),
        ("ALTAR TABLE t DROP used", [], ["unread_sql"]),
    ],
)
def test_proposed_sql(shop, sql, changes, doubts):
    for scripts in ([sql], sql.split(";")):
        report = check_sql(shop, *scripts)
        assert (outcome(report), reasons(report)) == (changes, doubts)
        assert report.verdict != "safe" or not doubts


def test_the_parser_runs_apart_and_may_give_up(shop, monkeypatch):
    report = check(
        shop,
        scripts=[
            {"sql": "\ufeff-- go\r\nALTER TABLE ${t} DROP used", "name": "m.sql", "variables": {"t": "t"}}
        ],
    )
    assert [(it.origin, it.verdict) for it in report.changes] == [("m.sql, line 2", "breaks")]
    monkeypatch.setattr(proposed_sql, "CPU_SECONDS", "none")
    with pytest.raises(TooLargeError, match="the parser gave up"):
        check(shop, scripts=[{"sql": "SELECT 1"}])


def test_a_proposed_schema(graph):
    graph.add(
        copy("load", 1, "t", "u", "a", "b"),
        typed("t", a="int", b="int", geo="struct", **{"geo.lat": "float"}),
    )

    def propose(**types):
        columns = [{"name": name, "type": it} for name, it in types.items()]
        return check(graph, schemas=[{"dataset": name, "columns": columns} for name in ("t", "fresh")])

    assert reasons(check(graph, schemas=[{"dataset": "tt", "columns": [{"name": "a"}]}])) == ["unknown_table"]
    report = propose(A="INTEGER", b=None, geo=None, more="text")
    assert (report.verdict, report.changes, report.new_tables) == ("safe", (), ("fresh",))
    assert outcome(propose(a="text", **{"geo.lon": "float"})) == [
        "retype_column t.a breaks",
        "drop_column t.b breaks",
        "drop_column t.geo.lat safe",
    ]


def test_a_waiver_sets_one_opaque_consumer_aside_until_it_expires(graph):
    graph.add(
        copy("load", 1, "t", "u", "a"), run_event("train", 1, ["t"], ["model"]), run_event("peek", 1, ["t"])
    )
    graph.add(typed("t", a="int", b="int", c="int"))
    assert reasons(check(graph, "drop_column t.b")) == ["no_column_lineage"] * 2
    graph.annotate(
        {"kind": "waiver", "asset": "model", "expires": SOON, "source": "t.b", "reason": "asked them"},
        *({"kind": "waiver", "job": job, "expires": SOON} for job in ("peek", "load")),
    )
    report = check(graph, "drop_column t.a", "drop_column t.b", "drop_column t.c", "drop_table t")
    assert [it.verdict for it in report.changes] == ["breaks", "safe", "cannot_tell", "breaks"]
    assert [(name_of(it), it.reason) for it in report.changes[1].waived] == [
        ("model", "asked them"),
        ("peek", ""),
    ]
    graph.add(run_event("old", 1, ["t"]))
    graph.annotate({"kind": "waiver", "job": "old", "expires": "2025-02-01"}, hours=1)
    report = check(graph, "drop_column t.b")
    assert (report.verdict, set(reasons(report))) == ("cannot_tell", {"no_column_lineage", "expired_waiver"})


def test_a_replica_is_no_consumer_but_its_readers_are(graph, monkeypatch):
    graph.add(typed("t", a="int", b="int"))
    graph.add(copy("report", 1, "t_copy", "u", "a"), copy("more", 1, "u", "v", "a"), region="us")
    graph.catalog(
        f'global_tables: [{{name: g, primary: {{region: eu, namespace: "{DB}", name: t}}, '
        f'replicas: [{{region: us, namespace: "{DB}", name: t_copy}}]}}]',
        0,
    )
    monkeypatch.setattr(verdicts, "EDGE_BUDGET", 1)
    whole, unread, nearest = check(graph, "drop_column t.a", "drop_column t.b", "rename_column t.a z").changes
    assert ([name_of(it) for it in whole.consumers], unread.verdict) == (["u.a", "v.a"], "safe")
    assert (nearest.verdict, nearest.depth, nearest.consumers) == ("breaks", 1, whole.consumers[:1])


def test_names_stay_text_in_markdown(graph):
    names = ["a|b`c", "`@everyone ``#1", "<img src=x>[x](https://example.com)", "*b*\n# c", "\\"]
    graph.add(
        *(copy(name, 1, "t", f"u{name}", "a", ownership={"owners": [{"name": name}]}) for name in names)
    )
    text = check(graph, "drop_column t.a", markdown=True).markdown
    inline = [child for token in MarkdownIt("commonmark").parse(text) for child in token.children or ()]
    assert {it.type for it in inline} == {"text", "code_inline"}
    assert {name.replace("\n", "\\n") for name in names} <= {
        it.content for it in inline if it.type == "code_inline"
    }
    assert not set("@<#|`*") & set("".join(it.content for it in inline if it.type == "text"))

    graph.add(*(copy("j" * 500, 1, "t", f"{n}{'u' * 500}", "a") for n in range(50)))
    text = check(graph, "drop_column t.a", markdown=True, limit=100).markdown
    assert len(text) < MAX_CHARACTERS + 100 and "too long for a comment" in text
