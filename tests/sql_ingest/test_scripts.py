"""What a script's statements make of the graph."""

import pytest

from lineage_mesh.model.facts import Name, Transform
from regional_node.collectors.collected import DerivationBuilder
from tests.sql_ingest.support import Place, doubts, reached
from tests.support.events import at, copy, dataset, run_event
from tests.support.processes import wait_until_caught_up

ORDERS = "CREATE TABLE orders (id int, email text, total numeric, status text);\n"


def test_edges_say_how_the_data_moves(place):
    sql = """CREATE VIEW spend AS SELECT md5(email) AS who, sum(total * 1.19) AS gross
        FROM orders WHERE status = 'secret' GROUP BY 1"""
    receipt = place.send(ORDERS + sql, "spend.sql")
    assert (receipt.accepted, receipt.rejected, receipt.unresolved) == (2, 0, 0)
    lineage = place.upstream("spend", "gross")
    assert lineage.complete
    edges = {(edge.source.column, edge.target.column): edge for edge in place.edges("column")}
    gross = edges["total", "gross"]
    assert (gross.kind, gross.reported_by, gross.job.name) == ("direct", "parser", "spend.sql")
    assert "aggregation" in gross.subtypes and "sum" in map(str.lower, gross.operators)
    assert edges["email", "who"].masking
    assert edges["status", None].subtypes == ("filter",)
    assert not any("secret" in str(edge) or "1.19" in (edge.expression or "") for edge in edges.values())
    answer = place.node.http.get(
        "/v1/lineage/upstream", params={"dataset": "spend", "column": "gross"}
    ).json()
    assert list(gross.operators) in [edge["operators"] for edge in answer["edges"]]
    assert place.asset("spend").kind == "view"
    assert [column.name for column in place.asset("orders").columns] == ["id", "email", "total", "status"]


def test_a_derivation_without_new_fields_keeps_its_first_id():
    builder = DerivationBuilder(Name("n", "t"))
    builder.add(Name("n", "s"), "a", "b", Transform("direct", ("identity",), False, "a"))
    assert builder.build(exclusive=False).id.hex() == "ab751b97ba4a7ca78669021efc1163da"


@pytest.mark.parametrize(
    ("scheme", "fields", "spelled", "name"),
    [
        ("postgres", {"default_db": "shop"}, "Orders", "shop.public.orders"),
        ("postgres", {"default_db": "shop"}, 'sales."Orders"', "shop.sales.Orders"),
        ("snowflake", {"default_db": "DW", "default_schema": "RAW"}, "orders", "DW.RAW.ORDERS"),
        ("mysql", {"default_db": "shop"}, "`Orders`", "shop.Orders"),
        ("hive", {}, "orders", "default.orders"),
        ("hive", {"default_schema": "dw"}, "orders", "dw.orders"),
        ("hive", {"dialect": "spark"}, "spark_catalog.dw.orders", "dw.orders"),
        ("hive", {"dialect": "trino", "default_db": "lake"}, "dw.orders", "dw.orders"),
        ("mssql", {"default_db": "erp"}, "[Orders]", "erp.dbo.Orders"),
    ],
)
def test_names_join_those_of_openlineage(node, scheme, fields, spelled, name):
    place = Place(node, scheme)
    place.emit(copy("load", 1, "landing", name, "id", namespace=place.namespace))
    place.send(f"CREATE TABLE made AS SELECT * FROM {spelled}", "made.sql", **fields)
    lineage = place.upstream("made", "id")
    assert lineage.complete
    assert [(each.name, each.column) for each in lineage.nodes][-1] == ("landing", "id")


def test_an_edited_file_replaces_its_lineage_and_keeps_its_history(place):
    first = "INSERT INTO a (x) SELECT x FROM s1; INSERT INTO b (x) SELECT x FROM s1"
    place.send(first, "load.sql", 1)
    place.send("INSERT INTO a (x) SELECT x FROM s2", "load.sql", 2)
    assert place.columns() == ["s2.x > a.x"]
    assert place.tables(as_of=at(1)) == ["s1 > a", "s1 > b"]
    place.send(first, "load.sql", 3)
    assert place.tables() == ["s1 > a", "s1 > b"]
    place.send("-- deleted", "load.sql", 4)
    assert place.tables() == []


def test_versions_of_a_file_may_come_in_any_order(place):
    place.send("INSERT INTO a (x) SELECT x FROM s2", "load.sql", 2)
    place.send("INSERT INTO b (x) SELECT x FROM s1", "load.sql", 1)
    assert place.tables() == ["s2 > a"]


def test_an_edit_with_the_same_time_is_a_correction(place):
    for source, target in ("pa", "qb", "pa", "rc"):
        place.send(f"INSERT INTO {target} (x) SELECT x FROM {source}", "load.sql", 1)
        assert place.tables() == [f"{source} > {target}"]


def test_an_unchanged_file_adds_nothing(place):
    sql = "DROP TABLE old; CREATE TABLE a AS SELECT x FROM s"
    first, again = place.send(sql, "a.sql"), place.send(sql.replace("\n", "\r\n"), "a.sql")
    assert (again.accepted, again.duplicates, again.position) == (2, 2, first.position)


def test_a_typing_error_in_an_edit_ends_no_lineage(place):
    place.send("INSERT INTO a (x) SELECT x FROM s; INSERT INTO b (x) SELECT x FROM s", "load.sql")
    assert place.send(
        "INSERT INTO a (x) SELECT x FROM s; INSRT INTO b (x) SELECT x FROM s", "load.sql"
    ).rejected
    assert place.tables() == ["s > a", "s > b"]
    place.send("INSERT INTO a (x) SELECT x FROM s", "load.sql")
    assert place.tables() == ["s > a"]


def test_files_named_by_date_are_not_one_job(place):
    place.send("INSERT INTO a (x) SELECT x FROM s1", "2025-01-01.sql")
    place.send("INSERT INTO a (x) SELECT x FROM s2", "2025-01-02.sql")
    assert place.tables() == ["s1 > a", "s2 > a"]


def test_build_rename_and_drop_leave_the_edges_whole(place):
    sql = """DROP TABLE IF EXISTS t_new; CREATE TABLE t_new AS SELECT x FROM {};
        ALTER TABLE t RENAME TO t_old; ALTER TABLE t_new RENAME TO t; DROP TABLE t_old;
        INSERT INTO t SELECT y FROM late"""
    for hours, source in enumerate(("s1", "s2")):
        place.send(sql.format(source), "build.sql", hours)
        assert place.columns() == ["late.y > t.x", f"{source}.x > t.x"]
    assert place.asset("t").dropped_at is None
    assert place.asset("t_old").dropped_at == at(1)


def test_a_swap_exchanges_what_other_jobs_built(node):
    place = Place(node, "snowflake", "")
    place.send("CREATE TABLE a AS SELECT x FROM s1; CREATE TABLE b AS SELECT x FROM s2", "build.sql", 1)
    place.send("ALTER TABLE a SWAP WITH b", "swap.sql", 2)
    assert place.columns() == ["s1.x > b.x", "s2.x > a.x"]


def test_a_chain_through_a_dropped_staging_table_stays_whole(place):
    place.send(
        "CREATE TABLE stage AS SELECT x FROM s; CREATE TABLE t AS SELECT x FROM stage; DROP TABLE stage", "a"
    )
    lineage = place.upstream("t", "x")
    assert [(each.name, each.dropped) for each in lineage.nodes[1:]] == [
        ("public.stage", True),
        ("public.s", False),
    ]


def test_a_drop_ends_other_jobs_edges_unless_the_script_creates_the_table_again(place):
    place.send("INSERT INTO a (x) SELECT x FROM s; INSERT INTO b (x) SELECT x FROM s", "load.sql")
    place.send("DROP TABLE IF EXISTS a; CREATE TABLE a (x int); DROP TABLE b", "tables.sql")
    assert place.tables() == ["s > a"]


def test_a_procedure_is_a_job_and_defining_it_drops_nothing(place):
    place.send("INSERT INTO kept (x) SELECT x FROM s", "load.sql")
    body = "BEGIN INSERT INTO t (x) SELECT x FROM s; DROP TABLE kept; END"
    place.send(f"CREATE PROCEDURE refresh() LANGUAGE plpgsql AS $$ {body} $$", "routines.sql")
    assert place.tables() == ["s > kept", "s > t"]
    [writer] = place.asset("t").writers
    assert (writer.job.name, writer.parent.name) == ("refresh", "routines.sql")


def test_a_plain_query_is_a_reader_of_its_columns(place):
    place.send(ORDERS, "tables.sql", 0)
    for hours, status in enumerate(("paid", "open"), 1):
        place.send(f"SELECT email FROM orders WHERE status = '{status}'", hours=hours, user="ana")
    details = place.asset("orders")
    [reader] = details.readers
    assert reader.job.name.startswith("query.")
    assert (reader.columns, reader.owners[0].name, reader.last_seen) == (("email", "status"), "ana", at(2))
    assert len(details.columns) == 4
    assert place.tables() == []


def test_a_query_of_the_engines_catalog_stores_nothing(place):
    [position] = place.node.positions().values()
    receipt = place.send("SELECT relname FROM pg_class, information_schema.tables")
    assert (receipt.accepted, receipt.unresolved, receipt.position) == (1, 0, position)


def test_one_query_in_two_databases_is_two_jobs(place):
    for hours, schema in enumerate("ab"):
        place.send("INSERT INTO dw.t (x) SELECT x FROM s", hours=hours, default_schema=schema)
    assert place.tables() == ["a.s > dw.t", "b.s > dw.t"]


def test_a_star_over_an_unknown_table_is_a_gap_for_the_columns_that_it_may_fill(place):
    receipt = place.send("CREATE TABLE t AS SELECT s.*, k.y FROM s, k", "t.sql")
    assert (receipt.unresolved, receipt.warnings[0].line) == (1, 1)
    place.send("INSERT INTO t (x) SELECT x FROM other", "more.sql")
    assert place.upstream("t", "y").complete
    for lineage, found in (
        (place.upstream("t", "x"), ["other.x", "s?"]),
        (place.downstream("s", "x"), ["t?"]),
    ):
        assert reached(lineage) == found
        assert [each.partition(":")[0] for each in doubts(lineage)] == ["unknown_schema"]


def test_an_ambiguous_column_casts_doubt_on_itself_alone(place):
    place.send("CREATE TABLE t AS SELECT a.x + y AS total, b.z FROM a, b", "t.sql")
    assert place.upstream("t", "z").complete
    assert place.downstream("b", "z").complete
    lineage = place.upstream("t", "total")
    assert reached(lineage) == ["a.x", "a?", "b?"]
    assert doubts(lineage) == ["ambiguous_column: y"]
    assert reached(place.downstream("b", "y")) == ["t?"]


def test_statements_that_move_no_column_leave_no_gap(place):
    place.send(ORDERS + "DELETE FROM orders WHERE id IN (SELECT id FROM banned)", "purge.sql")
    place.send("CREATE TABLE n AS SELECT count(*) AS n FROM orders", "count.sql")
    assert place.upstream("orders", "email").complete
    assert place.downstream("orders", "email").complete
    assert "orders" in reached(place.downstream("banned", "id"))


def test_a_failed_statement_is_reported_and_kept_at_asset_level(place):
    sql = """SET search_path = dw;
        CREATE TABLE a AS SELECT x FROM s;
        INSERT INTO b SELECT extract(day FROM d), (x + 'secret' FROM a JOIN k ON;
        CREATE TABLE c AS SELECT x FROM b;"""
    receipt = place.send(sql, "broken.sql")
    assert (receipt.rejected, [each.line for each in receipt.errors]) == (1, [3])
    assert place.tables() == ["dw.a > dw.b", "dw.b > dw.c", "dw.k > dw.b", "dw.s > dw.a"]
    assert reached(place.downstream("s", "x")) == ["dw.a.x", "dw.b?", "dw.c?"]
    for lineage in (place.upstream("c", "x"), place.upstream("c")):
        assert doubts(lineage) == ["opaque: unparsed statement at line 3"]


@pytest.mark.parametrize(
    ("broken", "tables"),
    [
        (
            'INSERT INTO t SELECT ( "taken from secret", $$ from secret $$ FROM s x, "S2" y',
            ["S2 > t", "s > t"],
        ),
        ("WITH c AS (SELECT x FROM s) INSERT INTO t SELECT ( FROM c JOIN unnest(a)", ["s > t"]),
        ("CREATE OR REPLACE VIEW dw_${env}.v AS SELECT ( FROM dw_${env}.s", ["dw_prod.s > dw_prod.v"]),
        ("CREATE TEMP TABLE t AS SELECT ( FROM s", []),
        ("INSERT INTO t VALUES (", []),
    ],
)
def test_only_what_is_plainly_a_table_is_kept_of_a_failed_statement(place, broken, tables):
    assert place.send(broken, "broken.sql", variables={"env": "prod"}).rejected == 1
    assert place.tables() == tables


def test_mysql_kafka_and_the_lake_stitch_across_scripts_and_regions(mesh):
    nats = mesh.nats()
    node, aggregator = mesh.node("eu", nats), mesh.aggregator(nats)
    topic = "'connector' = 'kafka', 'topic' = 'orders', 'properties.bootstrap.servers' = 'kafka:9092'"
    scripts = {
        "capture": f"""CREATE TABLE src (id INT, email STRING) WITH ('connector' = 'mysql-cdc',
                'hostname' = 'db', 'password' = 'hunter2', 'database-name' = 'shop', 'table-name' = 'orders');
            CREATE TABLE dst (id INT, email STRING) WITH ({topic});
            INSERT INTO dst SELECT * FROM src; DROP TABLE dst;""",
        "land": f"""CREATE TABLE src (email STRING) WITH ({topic});
            CREATE TABLE dst (mail STRING) WITH ('connector' = 'filesystem', 'path' = 's3://lake/orders');
            CREATE TABLE console (mail STRING) WITH ('connector' = 'print');
            INSERT INTO dst SELECT email FROM src; INSERT INTO console SELECT email FROM src;""",
        "view": """CREATE MATERIALIZED VIEW live.fill TO live.orders AS SELECT email FROM live.queue;
            CREATE TABLE live.other (x Int32) ENGINE = MergeTree ORDER BY x""",
        "queue": """CREATE TABLE live.queue (email String) ENGINE = Kafka
            SETTINGS kafka_broker_list = 'kafka:9092', kafka_topic_list = 'orders', kafka_format = 'JSON'""",
    }
    for job, sql in scripts.items():
        assert node.http.post("/v1/lineage/sql", params={"job": job}, content=sql).json()["rejected"] == 0
    wait_until_caught_up(aggregator, node)
    lineage = aggregator.client.downstream("shop.orders", "email")
    assert lineage.complete
    names = {(ref.namespace, ref.name, ref.column) for each in lineage.nodes for ref in (each, *each.aliases)}
    assert names >= {
        ("mysql://db:3306", "shop.orders", "email"),
        ("kafka://kafka:9092", "orders", "email"),
        ("s3://lake", "orders", "mail"),
        ("sql://default", "live.orders", "email"),
    }
    assert [namespace for namespace, name, _ in names if name.endswith("console")] == ["sql://default#land"]
    assert b"hunter2" not in b"".join(path.read_bytes() for path in aggregator.data_dir.iterdir())


def test_a_location_joins_a_table_to_its_folder(node):
    place = Place(node, "hive", ":9083")
    bucket = f"s3://{place.host}"
    place.emit(run_event("land", 1, [dataset("feed", bucket)], [dataset("raw/events", bucket)]))
    place.send(f"CREATE EXTERNAL TABLE raw.events (id int) LOCATION 's3a://{place.host}/raw/events/'", "ddl")
    assert reached(place.upstream("raw.events")) == ["feed"]
