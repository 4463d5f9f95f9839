import pytest

from lineage_mesh.sql.resolver import Resolver
from tests.sql.support import resolve, schemas

KNOWN = schemas(s="x y", t="a b")
QUERY = "INSERT INTO t SELECT x, y FROM s"


def second_is_a_hit(first, second, dialect="ansi", **options):
    """Whether or not it is, it must have the answer of a resolver with no cache."""
    resolver, options = Resolver(), {"known": KNOWN, **options}
    resolve(first, "ansi" if "other_dialect" in options else dialect, KNOWN, resolver)
    options.pop("other_dialect", None)
    before = resolver.hits
    assert resolve(second, dialect, resolver=resolver, **options) == resolve(
        second, dialect, resolver=Resolver(0), **options
    )
    return resolver.hits > before


@pytest.mark.parametrize(
    "form",
    [
        "INSERT INTO t SELECT x + {0}, '{0}' FROM s WHERE y IN ({0}, 7) /* run {0} */ LIMIT {0}",
        "INSERT OVERWRITE TABLE t PARTITION (b = '{0}') SELECT x FROM s",
        "CREATE TABLE u AS SELECT x FROM s WHERE y > DATE '200{0}-01-01' - INTERVAL '{0}' DAY",
        "UPDATE t SET a = {0} WHERE b = 'k{0}'",
        "INSERT INTO t VALUES ({0}, 'v{0}')",
    ],
)
def test_other_values_hit(form):
    assert second_is_a_hit(form.format(1), form.format(2), "spark")


@pytest.mark.parametrize(
    ("dialect", "form"),
    [
        ("ansi", "CREATE TABLE u AS SELECT x, y FROM s ORDER BY {0}"),
        ("ansi", "CREATE TABLE u AS SELECT x, y FROM s GROUP BY {0}"),
        ("snowflake", "CREATE TABLE u AS SELECT ${0} AS a FROM s"),
        ("snowflake", "CREATE TABLE u AS SELECT * FROM s PIVOT (SUM(x) FOR y IN ({0}))"),
        ("snowflake", "INSERT INTO IDENTIFIER('t{0}') (a) SELECT x FROM s"),
        ("duckdb", "INSERT INTO t SELECT a, b FROM read_csv('{0}.csv')"),
        ("hive", "INSERT OVERWRITE DIRECTORY '/out/{0}' SELECT x FROM s"),
        ("hive", "CREATE TABLE u LOCATION '/dw/{0}' AS SELECT x FROM s"),
        ("spark", "CREATE TABLE u AS SELECT named_struct('m1', x, 'm2', y)['m{0}'] AS a FROM s"),
        ("spark", "CREATE TABLE u AS SELECT stack({0}, x, y) FROM s"),
        ("clickhouse", "INSERT INTO t SELECT x, dictGet('d', 'title{0}', y) FROM s"),
    ],
)
def test_paths_ordinals_and_names_in_literals_count(dialect, form):
    assert not second_is_a_hit(form.format(1), form.format(2), dialect)
    assert second_is_a_hit(form.format(1), form.format(1), dialect)


def test_the_dialect_the_defaults_and_the_schemas_count():
    assert not second_is_a_hit(QUERY, QUERY, "hive", other_dialect=True)
    assert not second_is_a_hit(QUERY, QUERY, default_db="db")
    assert not second_is_a_hit(QUERY, f"USE db; {QUERY}")
    assert not second_is_a_hit(QUERY, QUERY, known=schemas(s="x y", t="b a"))
    assert not second_is_a_hit(QUERY, f"CREATE TABLE t (b INT, a INT); {QUERY}")
    assert not second_is_a_hit(QUERY, f"CREATE TEMP TABLE s AS SELECT p AS x, q AS y FROM u; {QUERY}")


def test_a_hit_still_teaches_the_script():
    first = "CREATE TABLE u AS SELECT y, x FROM s"
    assert second_is_a_hit(first, f"{first}; INSERT INTO t SELECT * FROM u")


def test_the_least_recently_used_goes():
    resolver = Resolver(2)
    for table in "abacab":
        resolve(f"SELECT x FROM {table}", resolver=resolver)
    assert (resolver.hits, resolver.misses) == (2, 4)


def test_a_fingerprint_ignores_values_case_and_the_lengths_of_lists():
    def fingerprint(sql):
        return resolve(sql).statements[0].fingerprint

    assert fingerprint("SELECT x FROM s WHERE y IN (1, 2)") == fingerprint(
        "select X\nfrom S where y in ('a') -- b"
    )
    assert fingerprint("INSERT INTO t VALUES (1, 'a'), (2, 'b')") == fingerprint(
        "INSERT INTO t VALUES (3, 'c')"
    )
    assert fingerprint("SELECT x FROM s") != fingerprint("SELECT y FROM s")
