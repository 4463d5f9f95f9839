"""Schemas that arrive late, change, or depend on each other."""

from itertools import permutations

import pytest

from tests.sql_ingest.support import Place, metric
from tests.support.events import at, dataset, dataset_event, run_event
from tests.support.processes import wait_until_caught_up

FILES = {
    "tables.sql": """DROP TABLE IF EXISTS report; CREATE TABLE report (who text, amount int);
        CREATE TABLE raw (id int, n int)""",
    "stage.sql": "CREATE TABLE stage AS SELECT * FROM raw",
    "view.sql": "CREATE VIEW v AS SELECT name, n FROM stage JOIN people USING (id)",
    "report.sql": "INSERT INTO report SELECT * FROM v",
}
EDGES = [
    "people.name > v.name", "raw.id > stage.id", "raw.n > stage.n", "stage.n > v.n",
    "v.n > report.amount", "v.name > report.who",
]  # fmt: skip


def described(place, hours, name, *columns):
    return dataset_event(hours, dataset(f"public.{name}", place.namespace, schema=columns))


def test_the_order_of_files_and_events_does_not_matter(node):
    for order in permutations([*FILES, "event"]):
        place = Place(node)
        for name in order:
            if name == "event":
                place.emit(described(place, 1, "people", "id", "name"))
            else:
                place.send(FILES[name], name)
        lineage = node.client.upstream("report", namespace=place.namespace, level="column", indirect=False)
        assert lineage.gaps == (), order
        found = {
            f"{e.source.name}.{e.source.column} > {e.target.name}.{e.target.column}" for e in lineage.edges
        }
        assert sorted(each.replace("public.", "") for each in found) == [
            e for e in EDGES if ".id" not in e
        ], order


def test_a_table_may_be_declared_after_its_use_in_one_file(place):
    receipt = place.send("INSERT INTO t SELECT a FROM s; CREATE TABLE t (b int)", "dump.sql")
    assert (receipt.unresolved, place.columns()) == (0, ["s.a > t.b"])


def test_a_long_chain_settles_when_its_first_schema_comes_last(place):
    for number in range(30, 0, -1):
        place.send(f"CREATE VIEW t{number} AS SELECT * FROM t{number - 1}", f"{number}.sql")
    place.send("CREATE TABLE t0 (x int)", "0.sql")
    lineage = place.upstream("t30", "x")
    assert (len(lineage.nodes), lineage.gaps) == (31, ())


def test_a_file_follows_a_schema_but_a_query_keeps_that_of_its_time(place):
    place.send("CREATE VIEW v AS SELECT * FROM s", "v.sql", 2)
    for hours in (0, 2, 4):
        place.send(f"CREATE TABLE q{hours} AS SELECT * FROM s", hours=hours)
    place.emit(described(place, 3, "s", "a", "b"))
    place.emit(described(place, 1, "s", "a"))
    assert place.columns() == [
        "s.a > q0.a",
        "s.a > q2.a",
        "s.a > q4.a",
        "s.a > v.a",
        "s.b > q4.b",
        "s.b > v.b",
    ]


def test_a_readers_schema_serves_until_a_writer_gives_one(place):
    place.send("CREATE VIEW v AS SELECT * FROM s", "v.sql")
    place.send("SELECT unrelated FROM s")
    assert place.columns() == []
    place.emit(run_event("read", 2, [dataset("public.s", place.namespace, schema=["a"])]))
    assert place.columns() == ["s.a > v.a"]
    place.emit(described(place, 1, "s", "a", "b"))
    assert place.columns() == ["s.a > v.a", "s.b > v.b"]


def test_a_schema_is_found_under_another_name_of_the_table(place):
    place.send("CREATE VIEW v AS SELECT * FROM s", "v.sql")
    path = dataset("s", f"s3://{place.host}", schema=["a"], symlink=(place.namespace, "public.s"))
    place.emit(run_event("write", 1, outputs=[path]))
    assert place.columns() == ["s.a > v.a"]


def test_migrations_sent_together_take_effect_in_the_order_of_their_names(place, tmp_path):
    steps = ("CREATE TABLE t (a int)", "ALTER TABLE t ADD COLUMN b int", "ALTER TABLE t RENAME COLUMN a TO c")
    for number, sql in enumerate(steps):
        (tmp_path / f"{number}.sql").write_text(sql)
    assert place.ingest(*sorted(tmp_path.iterdir(), reverse=True))[0] == 0
    assert [column.name for column in place.asset("t").columns] == ["c", "b"]


def test_tables_built_from_each_other_settle(place):
    place.emit(described(place, 0, "a", "seed"))
    place.send("CREATE TABLE b AS SELECT *, 1 AS from_b FROM a", "b.sql")
    place.send("CREATE TABLE a AS SELECT *, 2 AS from_a FROM b", "a.sql")
    assert "a.seed > b.seed" in place.columns()
    assert place.node.positions() == place.node.positions()


def test_a_repeated_schema_makes_nothing_be_resolved_again(place):
    place.emit(described(place, 1, "s", "a"))
    place.send("CREATE TABLE t AS SELECT * FROM s", "t.sql")
    assert place.columns() == ["s.a > t.a"]
    before = metric(place.node, 'lineage_sql_statements_total{cause="again"')
    place.emit(described(place, 2, "s", "a"), described(place, 0, "s", "a"))
    assert place.columns() == ["s.a > t.a"]
    assert metric(place.node, 'lineage_sql_statements_total{cause="again"') == before


@pytest.mark.parametrize("lost", [None, "sql.db", "graph.db"])
def test_what_waits_for_a_schema_survives_a_crash(mesh, lost):
    nats = mesh.nats()
    place, aggregator = Place(mesh.node("eu", nats)), mesh.aggregator(nats)
    place.send("INSERT INTO gone (a) SELECT a FROM s", "v.sql", 1)
    place.send("CREATE VIEW v AS SELECT * FROM s", "v.sql", 2)
    place.emit(described(place, 1, "s", "a"))
    assert place.columns() == ["s.a > v.a"]
    place.node.kill()
    for path in place.node.data_dir.glob(f"{lost}*"):
        path.unlink()
    node = place.node = mesh.node("eu", nats)
    place.emit(described(place, 3, "s", "b"))
    assert place.columns() == ["s.b > v.b"]
    assert place.send("CREATE VIEW v AS SELECT * FROM s", "v.sql").duplicates == 1
    wait_until_caught_up(aggregator, node)
    place.node = aggregator
    assert (place.columns(), place.columns(as_of=at(1))) == (["s.b > v.b"], ["s.a > gone.a"])
