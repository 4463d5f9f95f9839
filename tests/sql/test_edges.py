"""What an edge says about the way from its source to its target."""

import pytest

from lineage_mesh.sql.dialects import DIALECTS
from lineage_mesh.sql.results import Column, Physical
from tests.sql.support import resolve, schemas


def output(sql, dialect="ansi", known=None):
    return resolve(sql, dialect, known).statements[-1].outputs[0]


def described(sql, **options):
    return {
        (edge.source_column, edge.target_column, edge.kind): edge for edge in output(sql, **options).edges
    }


def test_subtypes():
    edges = described(
        """CREATE TABLE t AS SELECT a, b + 1 AS b, SUM(c) AS c, CASE WHEN d THEN 1 END AS d,
           RANK() OVER (ORDER BY e) AS e
           FROM (SELECT a, b, c, d, e, f, g, h, i, unused FROM s) q JOIN u ON u.k = f
           WHERE g > 0 GROUP BY h ORDER BY i, h"""
    )
    assert {key: edge.subtypes for key, edge in edges.items()} == {
        ("a", "a", "direct"): ("identity",),
        ("b", "b", "direct"): ("transformation",),
        ("c", "c", "direct"): ("aggregation",),
        ("d", "d", "indirect"): ("condition",),
        ("e", "e", "indirect"): ("window",),
        ("f", None, "indirect"): ("join",),
        ("k", None, "indirect"): ("join",),
        ("g", None, "indirect"): ("filter",),
        ("h", None, "indirect"): ("group", "sort"),
        ("i", None, "indirect"): ("sort",),
        ("unused", None, "indirect"): ("reference",),
    }


def test_expressions_follow_a_value_through_temporary_tables_and_subqueries():
    edges = described(
        """CREATE TEMP TABLE m AS SELECT price * 1.2 AS gross FROM s WHERE note LIKE 'a%' AND n IN (1, 2, 3);
           CREATE TABLE t AS SELECT round(total, 2) AS total FROM (SELECT SUM(gross) AS total FROM m) q"""
    )
    edge = edges["price", "total", "direct"]
    assert edge.expression == "price * ? AS gross; SUM(gross) AS total; round(total, ?)"
    assert (edge.operators, edge.subtypes) == (("*", "ROUND", "SUM"), ("aggregation",))
    assert edges["note", None, "indirect"].expression == "note LIKE ?"
    assert edges["n", None, "indirect"].expression == "n IN (?)"


def test_a_column_is_masked_only_if_every_way_hides_it():
    edges = described(
        """CREATE TABLE t AS SELECT upper(md5(a)) AS a, COUNT(DISTINCT b) AS b, sha2(c, 256) || c AS c,
           MAX(d) AS d, e FROM (SELECT *, xxhash64(mail) AS e FROM s) q""",
        known=schemas(s="a b c d mail"),
    )
    assert {source for (source, _, _), edge in edges.items() if edge.masking} == {"a", "b", "mail"}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_literal_or_comment_is_in_the_result(dialect):
    sql = """CREATE TABLE t AS SELECT concat(a, 'secret', 4711, 4711.5e3) AS a /* secret */,
             CASE b WHEN 'secret' THEN DATE '4711-01-01' + INTERVAL '4711' DAY END AS b
             FROM s WHERE c IN (SELECT c FROM u WHERE d LIKE '%secret%') -- secret"""
    [statement] = resolve(sql, dialect).statements
    assert len(statement.outputs[0].edges) == 5
    assert "secret" not in repr(statement.outputs)
    assert "4711" not in repr(statement.outputs)


@pytest.mark.parametrize(
    ("dialect", "literal"),
    [
        ("mysql", r'"sec\"ret"'),
        ("hive", r"'it\'s secret'"),
        ("postgres", r"E'it\'s secret' || $x$secret$x$ || j -> 'secret' || j #>> '{secret}'"),
        ("bigquery", """r'secret' || b"secret" || '''secret'''"""),
        ("snowflake", "$$secret$$ || 'it''s secret'"),
        ("mysql", "j ->> '$.secret'"),
    ],
)
def test_each_engines_own_literals_are_masked(dialect, literal):
    edges = output(f"CREATE TABLE t AS SELECT f(a, {literal}, 'secret') AS a FROM s", dialect).edges
    assert edges[0].expression.startswith("f(a, ")
    assert "sec" not in repr(edges)


def test_credentials_are_not_in_names():
    lineage = resolve(
        """CREATE TABLE t AS SELECT a FROM url('https://me:secret@h.invalid/x.csv?sig=secret', CSV);
           CREATE TABLE u (a Int8)
           ENGINE = PostgreSQL('h.invalid:5432', 'db', 'o', 'me', 'secret', 'sales')""",
        "clickhouse",
    )
    first, second = (statement.outputs[0] for statement in lineage.statements)
    assert first.sources[0].physical == Physical("https://h.invalid", "/x.csv")
    assert second.table.physical == Physical("postgres://h.invalid:5432", "db.sales.o")
    assert "secret" not in repr(lineage)


def test_ddl_gives_the_schema_and_the_location():
    made = output(
        """CREATE TABLE t (a DECIMAL(9, 2) NOT NULL COMMENT 'net', m MAP<STRING, INT>)
           PARTITIONED BY (d STRING) LOCATION 'hdfs://nn:8020/dw/t'""",
        "hive",
    )
    assert made.schema == (
        Column("a", "DECIMAL(9, 2)", "net", nullable=False),
        Column("m", "MAP<STRING, INT>"),
        Column("d", "STRING"),
    )
    assert made.location == Physical("hdfs://nn:8020", "/dw/t")


def test_what_is_unresolved_names_its_column_and_candidates():
    made = output("CREATE TABLE t AS SELECT x, 1 AS one, a.* FROM a, b")
    assert [
        (d.reason, d.subject, d.target_column, [t.name for t in d.candidates]) for d in made.unresolved
    ] == [
        ("unknown_schema", "a.*", None, ["a"]),
        ("ambiguous_column", "x", "x", ["a", "b"]),
    ]
    assert (made.edges, made.sourceless, [table.name for table in made.stars]) == ((), ("one",), ["a"])


def test_a_star_with_exceptions_does_not_claim_every_column():
    assert output("CREATE TABLE t AS SELECT * EXCEPT (mail) FROM s", "bigquery").stars == ()


def test_every_topic_of_a_source_is_read():
    made = output(
        """CREATE TABLE s (x INT)
           WITH ('connector' = 'kafka', 'topic' = 'a;b', 'properties.bootstrap.servers' = 'k:1');
           INSERT INTO t (x) SELECT x FROM s""",
        "flink",
    )
    assert [edge.source.physical.name for edge in made.edges] == ["a", "b"]
