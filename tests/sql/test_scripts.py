"""A script as a whole: failures, lines, defaults, routines and size."""

import random
import re

import pytest

from lineage_mesh.model.errors import InvalidInputError
from tests.sql.support import pairs, resolve, schemas, summary
from tests.sql.test_cases import cases

GOOD = "CREATE TABLE t AS SELECT x FROM s"


@pytest.mark.parametrize(
    ("broken", "error"),
    [
        ("INSERT INTO u\nSELECT a b c FROM v", "syntax error at 'c' on line 4"),
        ("INSERT INTO u SELECT (a FROM v", "expected ) at 'FROM'"),
        ("CREATE TABLE u AS SELEC a FROM v", "expected a query, found 'SELEC'"),
        ("CREATE TABLE u (a INT", "a parenthesis is never closed"),
        ("CREATE TABEL u (a INT)", "expected TABLE, VIEW or another kind of object after CREATE"),
        ("SELECT 'a FROM v", "a string, a quoted name or a comment is never closed"),
        ("SELCT 1", "no statement starts with 'SELCT'"),
        ("INSERT INTO u", "expected VALUES or a query"),
        ("UPDATE u", "expected SET"),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, "parentheses are nested over 150 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_a_statement_that_fails_has_its_line_and_sinks_no_other(broken, error):
    found = summary(f"-- a comment\r\nDROP TABLE old;\r\n{broken};\r\n{GOOD}", "hive")
    assert [(failure.line, failure.message) for failure in found.errors] == [(3, error)]
    assert (found.dropped, found.inputs, pairs(found.columns)) == (["old"], ["s"], {("s.x", "t.x")})


def test_statements_in_a_body_have_their_routine_and_their_line_in_the_file():
    script = f"SELECT 1;\nCREATE PROCEDURE etl.p() AS $$\nBEGIN\n{GOOD};\noops;\nEND $$;\nSELECT 2"
    assert [
        (each.line, each.routine, bool(each.error)) for each in resolve(script, "postgres").statements
    ] == [
        (1, None, False),
        (4, "etl.p", False),
        (5, "etl.p", True),
        (7, None, False),
    ]


@pytest.mark.parametrize(
    ("dialect", "defaults", "inputs"),
    [
        ("hive", {"default_db": "d"}, ["c.s.w", "d.u", "s.v"]),
        ("spark", {"default_db": "d", "default_schema": "p"}, ["c.s.w", "d.p.u", "d.s.v"]),
        ("postgres", {"default_db": "d", "default_schema": "p"}, ["c.s.w", "d.p.u", "d.s.v"]),
        ("bigquery", {"default_db": "d"}, ["c.s.w", "d.s.v", "d.u"]),
        ("tsql", {"default_schema": "p"}, ["c.s.w", "p.u", "s.v"]),
    ],
)
def test_defaults_complete_names(dialect, defaults, inputs):
    assert summary("SELECT 1 FROM u, s.v, c.s.w", dialect, **defaults).inputs == inputs


def test_a_table_keeps_its_first_spelling_and_a_column_its_schemas():
    found = summary(
        "INSERT INTO T (a) SELECT X FROM Db.S; INSERT INTO t SELECT y FROM DB.s",
        known=schemas(db__s="x Y", t="A"),
    )
    assert pairs(found.columns) == {("Db.S.x", "T.A"), ("Db.S.Y", "T.A")}


def test_given_variables_are_filled_in():
    found = summary("SELECT 1 FROM ${db}.a, {{ params.db }}.b, $(db).c", variables=(("db", "dw"),))
    assert found.inputs == ["dw.a", "dw.b", "dw.c"]


def test_the_schemas_that_were_asked_for_are_listed():
    lineage = resolve(f"{GOOD}; INSERT INTO u SELECT x FROM t")
    assert [table.name for table in lineage.consulted] == ["s", "u"]


def test_an_unknown_dialect_is_refused():
    with pytest.raises(InvalidInputError, match="'cobol' is not one of ansi, "):
        resolve(GOOD, "cobol")


def test_generated_sql_may_be_very_long():
    branches = " UNION ALL ".join(f"SELECT x FROM s{number}" for number in range(2000))
    terms = " + ".join(f"c{number}" for number in range(2000))
    steps = ", ".join(f"c{n + 1} AS (SELECT a + b AS a, a - b AS b FROM c{n})" for n in range(300))
    assert len(summary(f"CREATE TABLE t AS {branches}").columns) == 2000
    assert len(summary(f"CREATE TABLE t AS SELECT {terms} AS total FROM s").columns) == 2000
    assert len(summary(f"CREATE TABLE t AS WITH {steps} SELECT a FROM c300").columns) == 2


def test_damaged_scripts_never_raise_or_sink_what_came_before():
    numbers = random.Random(1)
    for case in cases():
        dialect, body = case.values
        tokens = re.findall(r"\s*(?:\w+|\S)", body)
        for _ in range(3):
            tokens.insert(numbers.randrange(len(tokens)), tokens.pop(numbers.randrange(len(tokens))))
            found = summary("CREATE TABLE kept AS SELECT x FROM origin;\n" + "".join(tokens), dialect)
            assert ("origin.x", "kept.x") in pairs(found.columns)
