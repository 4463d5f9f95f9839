"""Files as pull requests have them: migrations of common tools, other engines' DDL, and dbt models."""

import pytest

from tests.analyses.test_impact_checks import outcome, reasons, typed
from tests.support.events import copy
from tests.support.graphs import Graph
from tests.support.impact import check, check_sql

UP, DOWN = "ALTER TABLE t RENAME used TO spent;", "ALTER TABLE t RENAME spent TO used;"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("shop")) as graph:
        graph.add(copy("model.shop.stg", 1, "dw.t", "dw.staged", "used", "idle"))
        graph.add(copy("model.shop.mart", 1, "dw.staged", "dw.mart", "used"))
        graph.add(*(typed(name, used="int", idle="int") for name in ("dw.t", "dw.staged")))
        yield graph


@pytest.mark.parametrize(
    ("up", "down"),
    [
        ("-- +goose Up", "-- +goose Down"),
        ("-- migrate:up", "-- migrate:down transaction:false"),
        ("# --- !Ups", "# --- !Downs"),
        ("-- Up", "-- Down"),
        ("", "-- //@UNDO"),
    ],
)
def test_the_way_down_does_not_cancel_the_way_up(shop, up, down):
    report = check_sql(shop, f"{up}\r\n{UP}\r\n{down}\r\n{DOWN}")
    assert [(it.to, it.origin, it.verdict) for it in report.changes] == [("spent", "line 2", "breaks")]


@pytest.mark.parametrize("name", ["db/7_spent.down.sql", r"7_spent\down.sql", "U7.1__spent.sql"])
def test_a_file_that_undoes_counts_only_alone(shop, name):
    both = check_sql(shop, {"sql": DOWN, "name": name}, {"sql": UP, "name": "7_countdown.sql"})
    assert (outcome(both), reasons(both)) == (["rename_column dw.t.used breaks"], [])
    assert check_sql(shop, {"sql": UP, "name": name}).verdict == "breaks"


@pytest.mark.parametrize(
    ("dialect", "sql", "verdict"),
    [
        ("oracle", "ALTER TABLE t SET UNUSED (used)", "breaks"),
        ("mysql", "ALTER IGNORE TABLE t DROP used", "breaks"),
        ("snowflake", "DROP TRANSIENT TABLE t", "breaks"),
        ("postgres", "ALTER TABLE t * DROP used", "breaks"),
        ("postgres", "ALTER TABLE t DROP used; CREATE TABLE IF NOT EXISTS t (used int, idle int)", "breaks"),
        (
            "postgres",
            "DROP TABLE t; CREATE PROCEDURE p() AS $$ BEGIN CREATE TABLE t (used int, idle int); END $$",
            "breaks",
        ),
        ("postgres", "ALTER TABLE t DORP used", "cannot_tell"),
        ("postgres", "DROP TABEL t", "cannot_tell"),
        ("postgres", "ALTER TABLE t ADD n int DROP COLUMN used", "cannot_tell"),
        ("postgres", "GRANT SELECT ON t TO ann\nALTER TABLE t DROP used", "cannot_tell"),
        ("postgres", "BEGIN; SELECT DropGeometryColumn('t', 'used'); COMMIT", "cannot_tell"),
        ("postgres", "DROP TYPE mood CASCADE", "cannot_tell"),
        ("postgres", "\\i other.sql", "cannot_tell"),
        ("mysql", "PREPARE it FROM @text; EXECUTE it", "cannot_tell"),
        ("tsql", "ALTER SCHEMA old TRANSFER dw.t", "cannot_tell"),
        ("clickhouse", "DETACH TABLE t", "cannot_tell"),
        ("mysql", "GRANT ALTER, DROP ON t TO ann; DROP INDEX i ON t", "safe"),
        (
            "postgres",
            "ALTER TABLE t ALTER used DROP DEFAULT, DROP CONSTRAINT c; ALTER TABLE t OWNER TO ann; "
            "DROP TYPE mood; ALTER INDEX i RENAME TO j; SELECT setval('s', 1)",
            "safe",
        ),
    ],
)
def test_only_what_is_understood_is_safe(shop, dialect, sql, verdict):
    assert check_sql(shop, sql, dialect=dialect).verdict == verdict


def test_a_wrong_place_does_not_make_a_table_new(shop):
    assert reasons(check_sql(shop, "CREATE OR REPLACE TABLE t (a int)", region="ue")) == ["unknown_table"]


def test_clickhouses_int8_is_one_byte(shop):
    assert [check(shop, f"retype_column t.used {it}").verdict for it in ("Int8", "int8")] == [
        "breaks",
        "safe",
    ]


def model(sql, name="stg"):
    return {"sql": sql, "name": f"models/{name}.sql"}


@pytest.mark.parametrize(
    ("sql", "changes", "doubts"),
    [
        ("select idle from {{ source('dw', 't') }}", ["drop_column dw.staged.used breaks"], []),
        (
            "{{ config(alias='staged', schema='dw') }} select used from t",
            ["drop_column dw.staged.idle safe"],
            [],
        ),
        ("select cast(used as text) as used, idle from t", ["retype_column dw.staged.used breaks"], []),
        ("select * from t {% if is_incremental() %} where used > 1 {% endif %}", [], []),
        ("select {{ some_columns() }} from t", [], ["unread_sql"]),
        ("{{ config(enabled=false) }} select * from t", [], ["unread_sql"]),
        ("{{ config(alias='other') }} select * from t", [], ["unknown_table"]),
        ("{{ config(schema='other') }} select * from t", [], ["unknown_table"]),
    ],
)
def test_a_dbt_model_is_its_tables_new_definition(shop, sql, changes, doubts):
    report = check_sql(shop, model(sql))
    assert (outcome(report), reasons(report)) == (changes, doubts)


def test_a_model_is_found_by_its_file_or_job(shop):
    renamed = model("select idle from t", "other")
    assert reasons(check_sql(shop, renamed)) == ["unknown_table"]
    assert check_sql(shop, renamed | {"job": "model.shop.stg"}).verdict == "breaks"


@pytest.mark.parametrize(
    ("mart", "verdict"),
    [
        ("select idle as used from {{ ref('stg') }}", "safe"),
        ("select used from {{ ref('stg') }}", "breaks"),
        ("select used from {{ ref('ephemeral') }}", "breaks"),
    ],
)
def test_a_consumer_may_be_mended_in_the_same_proposal(shop, mart, verdict):
    assert check_sql(shop, model("select idle from t"), model(mart, "mart")).verdict == verdict
