"""What one node makes of spans."""

import itertools

from lineage_mesh.model.requests import SqlScript
from tests.sql_ingest.support import metric
from tests.support.events import at, copy, drop
from tests.support.processes import eventually
from tests.support.spans import (
    Span,
    as_json,
    client,
    command,
    consumer,
    flat,
    internal,
    producer,
    request,
    server,
    sql,
)
from tests.traces.support import arrow, arrows, reached, send

DB = "postgres://db.example.com:5432"


def test_lineage_belongs_to_the_endpoint_and_follows_the_data(node):
    def through(name, statement):
        inner = server("orders", f"POST /{name}", internal(sql(statement)))
        return server("web", f"POST /api/{name}", client(f"POST http://orders/{name}", inner))

    send(node, through("read", "SELECT a FROM t WHERE b = %s"), through("none", "SELECT 1"))
    send(node, through("write", "UPDATE t SET a = a + $1 WHERE b = :b"), hours=1)
    send(node, through("write", "UPDATE t SET a = 5 WHERE b = 'secret'"), hours=3)
    assert arrows(node) == [
        "call: web POST /api/none > orders POST /none",
        "orders POST /write > shop.public.t",
        "request: web POST /api/write > orders POST /write",
        "response: orders POST /read > web POST /api/read",
        "shop.public.t > orders POST /read",
    ]
    answer = node.client.upstream("POST /api/read", level="column", indirect=False)
    assert (reached(answer), answer.gaps) == (
        ["orders POST /read", "orders POST /write", "shop.public.t.a", "web POST /api/write"],
        (),
    )
    [write] = [edge for edge in answer.edges if edge.target.column]
    assert (write.count, write.first_seen, write.last_seen, write.reported_by) == (2, at(1), at(3), "trace")
    assert node.client.upstream("t", "b").edges[:] == []
    assert reached(node.client.downstream("t", "b")) == ["orders POST /read", "web POST /api/read"]
    assert node.client.downstream("t", "b", indirect=False).edges[:] == []
    assert arrows(node, as_of=at(0)) == []
    details = node.client.asset("t")
    assert [[each.job.name for each in jobs] for jobs in (details.writers, details.readers)] == [
        ["POST /write"],
        ["POST /read"],
    ]
    assert node.client.impact("t", "a").counts.assets == 2


def test_two_callers_are_upstream_of_each_other_only_through_a_stored_asset(node):
    def caller(name, *statements):
        return server(
            name, "GET /", client("GET http://hub/x", server("hub", "GET /x", *map(sql, statements)))
        )

    send(node, caller("a", "SELECT v FROM source", "INSERT INTO log (v) VALUES (1)"), caller("b"))
    for level in ("table", "column"):
        suffix = ".v" * (level == "column")
        assert reached(node.client.upstream("GET /", namespace="service://a", level=level)) == [
            "hub GET /x",
            f"shop.public.source{suffix}",
        ]
        assert reached(node.client.downstream("GET /", namespace="service://a", level=level)) == [
            "hub GET /x",
            f"shop.public.log{suffix}",
        ]
    assert "b GET /" in reached(node.client.upstream("log"))
    send(node, caller("b", "SELECT v FROM log"))
    assert "b GET /" in reached(node.client.upstream("GET /", namespace="service://a"))
    assert node.client.path("service://a/GET /", "service://b/GET /").nodes[-1].namespace == "service://b"


def test_calls_without_data_are_beside_an_answer_and_walked_on_request(node):
    inner = server(
        "b",
        "GET /b",
        client("GET https://partner.example/users/ann/recs?key=secret"),
        command("redis", "GET ?"),
    )
    send(node, server("a", "GET /a", client("GET http://b/b", inner)))
    answer = node.client.upstream("GET /a")
    assert (reached(answer), list(map(arrow, answer.dependencies))) == ([], ["call: a GET /a > b GET /b"])
    walked = node.client.upstream("GET /a", calls=True)
    assert reached(walked) == ["(redis)", "b GET /b", "partner.example GET /users/{id}/recs"]
    assert ({node.kind for node in walked.nodes} >= {"endpoint", "external"}, walked.dependencies) == (
        True,
        (),
    )
    assert "call: a GET /a > b GET /b" in map(arrow, walked.edges)
    assert reached(node.client.downstream("GET /b", calls=True)) == ["a GET /a"]
    assert (
        len(node.http.get("/v1/lineage/upstream", params={"dataset": "GET /a"}).json()["dependencies"]) == 1
    )


def test_what_is_no_lineage(node):
    send(
        node,
        server("a", "GET /healthz", sql("SELECT n FROM probes"), client("GET http://b/ping")),
        server("a", "GET ", **{"url.path": "/wp-admin", "http.response.status_code": 404}),
        server("a", "POST /x", sql("DELETE FROM gone", failed=True), producer("events", failed=True)),
        server("a", "POST /x", sql("SELECT relname FROM pg_catalog.pg_class"), sql("CREATE TABLE t (a int)")),
        sql("INSERT INTO migrations (id) VALUES (1)"),
    )
    assert arrows(node) == []
    assert [each.name for each in node.client.search("/").results] == ["POST /x"]
    unused = {
        why: metric(node, f'lineage_spans_unused_total{{reason="{why}"') for why in ("failed", "no_endpoint")
    }
    assert unused == {"failed": 2, "no_endpoint": 2}


def test_statements_of_every_form(node):
    node.client.ingest_sql(SqlScript("CREATE TABLE known (a int, b int)", "ddl", DB, default_db="shop"))
    statements = [
        "SELECT * FROM known",
        "SELECT * FROM unknown WHERE doc ? 'key' AND id = ANY(%(ids)s::int[])",
        "DELETE FROM old WHERE id IN (?, ?, ?)",
        "SELECT count(*) FROM counted",
        "CALL tidy(1)",
        "SELECT FROM WHERE 'secret",
    ]
    cut = sql("INSERT INTO named (a, ", **{"db.collection.name": "named", "db.operation.name": "INSERT"})
    send(
        node,
        server("a", "GET /x", cut, *map(sql, statements), sql("SELECT z FROM orm", sql("SELECT z FROM orm"))),
    )
    found = {arrow(edge).replace("shop.public.", ""): (edge.kind, edge.count) for edge in node.client.edges()}
    assert found == {
        "known > a GET /x": ("direct", 1),
        "unknown > a GET /x": ("direct", 1),
        "counted > a GET /x": ("indirect", 1),
        "orm > a GET /x": ("direct", 1),
        "a GET /x > old": ("indirect", 1),
        "a GET /x > named": ("direct", 1),
        "call: a GET /x > (postgres)": ("call", 2),
    }
    assert reached(node.client.downstream("known", "b", depth=1)) == ["a GET /x"]
    assert "a GET /x?" in reached(node.client.downstream("unknown", "anything"))
    [problem] = node.client.problems()
    assert (problem.reason, problem.subject) == ("unreadable_span_sql", "a: SELECT FROM WHERE ?")


def test_stores_are_named_as_openlineage_names_them(new_node):
    rule = {"address": "127.0.0.1:*", "database": "shop", "namespace": DB, "search_path": ["app", "public"]}
    node = new_node(stores=[rule])
    node.client.ingest([copy("cdc", 1, "x", "shop.public.users", "id")])
    here = {"server.address": "127.0.0.1", "server.port": 6432}
    spans = [
        sql("SELECT u.id, o.id FROM users u, orders o", **here),
        sql("SELECT a FROM t", **here, **{"db.namespace": "other|sales"}),
        command("mysql", "SELECT a FROM Items", **{"db.name": "Shop"}),
        command("sqlite", "SELECT a FROM notes", **{"server.address": None, "db.name": "/home/ann/app.db"}),
        command("redis", "HSET cart:42 sku a\nget secret now"),
        command("redis", "MGET ? prices:7"),
        command(
            "mongodb",
            '{"filter": "secret"}',
            **{"db.name": "crm", "db.mongodb.collection": "leads", "db.operation": "find"},
        ),
        command(
            "elasticsearch",
            None,
            **{"url.full": "http://me:pw@es:9200/logs-2025.01.31/_doc/9", "http.method": "PUT"},
        ),
        producer("events"),
    ]
    send(node, server("a", "GET /x", *spans))
    stores = {
        end
        for edge in node.client.edges()
        for end in (edge.source, edge.target)
        if end.name not in ("GET /x", "x")
    }
    assert sorted(f"{each.namespace} {each.name}" for each in stores) == [
        "elasticsearch://db.example.com:9200 logs-{date}",
        "kafka://broker:9092 events",
        "mongodb://db.example.com:27017 crm.leads",
        "mysql://db.example.com:3306 Shop.Items",
        "postgres://127.0.0.1:6432 other.sales.t",
        f"{DB} shop.app.orders",
        f"{DB} shop.public.users",
        "redis://db.example.com:6379 cart:{id}",
        "redis://db.example.com:6379 prices:{id}",
        "sqlite://a notes",
    ]
    assert {
        "a GET /x > cart:{id}",
        "prices:{id} > a GET /x",
        "crm.leads > a GET /x",
        "a GET /x > logs-{date}",
    } <= set(arrows(node))
    assert [(it.reason, "127.0.0.1:6432" in it.subject) for it in node.client.problems()] == [
        ("unmapped_address", True)
    ]


def test_consumers_are_found_by_parents_and_by_links(node):
    first, second = producer("orders"), producer("orders", consumer("audit", "orders"))
    batch = consumer(
        "billing",
        "orders",
        consumer("billing", "orders", sql("INSERT INTO bills (n) VALUES (1)"), links=[first, second]),
    )
    send(node, server("shop", "POST /a", first), server("shop", "POST /b", second), batch)
    assert {arrow(edge): edge.count for edge in node.client.edges()} == {
        "shop POST /a > orders": 1,
        "shop POST /b > orders": 1,
        "orders > audit consume orders": 1,
        "orders > billing consume orders": 1,
        "billing consume orders > shop.public.bills": 1,
        "request: shop POST /a > billing consume orders": 1,
        "request: shop POST /b > billing consume orders": 1,
        "request: shop POST /b > audit consume orders": 1,
    }
    assert node.client.asset("orders").kind == "topic"


def test_a_proxy_does_not_join_everything_to_everything(node):
    def through(name, table, **attributes):
        backend = server(name, "GET /data", sql(f"SELECT v FROM {table}"))
        proxy = Span(2, "ingress", attributes, (Span(3, "egress", {}, (backend,)),), "proxy")
        return server(f"{name}-page", "GET /", client("GET http://proxy/x", proxy))

    any_path = {"http.route": "/*", "http.method": "GET"}
    send(
        node,
        through("a", "one"),
        through("b", "two"),
        through("c", "three", **any_path, **{"url.path": "/c/17"}),
    )
    assert reached(node.client.downstream("one")) == [
        "a GET /data",
        "a-page GET /",
        "proxy ingress > a GET /data",
    ]
    assert reached(node.client.downstream("three")) == ["c GET /data", "c-page GET /", "proxy GET /c/{id}"]


def test_nested_spans_are_one_endpoint_and_a_service_has_only_so_many(new_node):
    node = new_node(endpoints_per_service=3)
    inner = server("a", "GET /p/{sku}", sql("SELECT v FROM t"))
    send(
        node,
        server("a", "GET ", inner, **{"url.path": "/p/77"}),
        internal(sql("DELETE FROM t"), name="tidy 20250101", service="a"),
    )
    assert arrows(node) == ["a task tidy {date} > shop.public.t", "shop.public.t > a GET /p/{sku}"]
    send(node, *(server("a", f"GET /{word}", sql("SELECT v FROM u")) for word in ("x", "y", "z")))
    assert reached(node.client.downstream("u")) == ["a (other)", "a GET /x"]
    assert [each.reason for each in node.client.problems()] == ["too_many_names"]


def test_spans_may_come_in_any_order_and_twice(node):
    def trace(name):
        inner = server(name, "GET /in", sql(f"SELECT v FROM {name}"))
        return flat(server("web", f"GET /{name}", client(f"GET http://{name}/in", inner)))

    orders = list(itertools.permutations(range(4)))
    for order in orders:
        spans = trace("t" + "".join("abcd"[index] for index in order))
        for index in order:
            # The node is made to wait no longer after each, so every span is late.
            node.client.ingest_traces([as_json(request([spans[index]] * 2))])
    edges = list(node.client.edges())
    assert sorted((edge.kind, edge.count) for edge in edges) == [("direct", 1)] * len(orders) + [
        ("response", 1)
    ] * len(orders)


def test_a_call_whose_server_span_is_lost_is_no_external(node):
    send(node, server("a", "GET /a", client("GET http://127.0.0.1:81/b/1")))
    assert arrows(node) == ["call: a GET /a > 127.0.0.1:81 GET /b/{id}"]
    send(node, server("a", "GET /a", client("GET http://127.0.0.1:81/b/2", server("b", "GET /b/{n}"))))
    assert [(arrow(edge), edge.count) for edge in node.client.edges()] == [
        ("call: a GET /a > b GET /b/{n}", 2)
    ]
    assert node.client.search("/b/{id}").total == 0


def test_a_drop_ends_the_writes_before_it(node):
    write = lambda hours: send(node, server("a", "POST /x", sql("INSERT INTO t (v) VALUES (1)")), hours=hours)  # noqa: E731
    write(1)
    node.client.ingest([drop("shop.public.t", 2)])
    assert (arrows(node), len(arrows(node, as_of=at(1.5)))) == ([], 1)
    write(3)
    assert (len(arrows(node)), node.client.asset("t").dropped_at) == (1, None)


def test_the_window_is_bounded_and_counts_what_it_drops(new_node):
    node = new_node(window_mib=0.05, pairing_seconds=0.1, window_seconds=0.5)
    for _ in range(10):
        orphans = [flat(server("a", "GET /x", sql("SELECT v FROM t")))[0] for _ in range(50)]
        node.client.ingest_traces([as_json(request(orphans))], finish=False)
        assert metric(node, "lineage_span_window_bytes") <= 0.05 * 2**20

    def dropped():
        return [metric(node, f'lineage_spans_unused_total{{reason="{why}"') for why in ("evicted", "expired")]

    eventually(lambda: sum(dropped()) == 500 and metric(node, "lineage_span_window_bytes") == 0)
    assert all(dropped())


def test_facts_grow_with_relations_and_not_with_spans(node):
    def traffic(count):
        return send(
            node, *(server("a", "GET /x", sql(f"SELECT v FROM t WHERE k = {n}")) for n in range(count))
        ).position

    first = traffic(1)
    assert traffic(2000) == first + 1
    assert [edge.count for edge in node.client.edges()] == [2001]


def test_statements_are_alike_only_if_they_differ_in_values(node):
    statements = [
        *(f'SELECT a FROM "{year}_sales"' for year in (2023, 2024)),
        "-- don't cache\nSELECT a FROM alpha WHERE s = 'x'",
        "-- don't cache\nDELETE FROM beta WHERE s = 'x'",
        *(f"SELECT 'C:\\' FROM {table} WHERE s = 'x'" for table in ("gamma", "delta")),
        *(f"INSERT INTO tmp_{digit * 32} (a) VALUES (1)" for digit in "ab"),
    ]
    quoted = command("sqlite", 'SELECT a FROM notes WHERE who = "alice"')
    send(node, server("a", "GET /x", quoted, *map(sql, statements)))
    names = {
        end.name.rpartition(".")[2] for edge in node.client.edges() for end in (edge.source, edge.target)
    }
    assert names == {
        "GET /x",
        "2023_sales",
        "2024_sales",
        "alpha",
        "beta",
        "gamma",
        "delta",
        "tmp_{uuid}",
        "notes",
    }
    assert "alice" not in repr(arrows(node, "column"))


def test_sidecars_locations_and_proxies_whose_callees_are_missing(node):
    backend = server("stock", "POST /take", sql("DELETE FROM stock"))
    sidecar = Span(3, "egress", {}, (backend,), "shop.default")
    send(node, server("shop", "POST /buy", client("POST http://stock/take", sidecar)))
    assert "request: shop POST /buy > stock POST /take" in arrows(node)

    send(node, *(server("nginx", "GET /api/", **{"url.path": f"/api/{it}"}) for it in ("x", "y")))
    send(node, server("nginx", "GET /files/{p:path}", **{"url.path": "/files/mary"}))
    found = [each.name for each in node.client.search("GET").results]
    assert sorted(found) == ["GET /api/x", "GET /api/y", "GET /files/{p:path}"]

    def through(name):
        proxy = Span(
            2,
            "ingress",
            {},
            (Span(3, "egress", {}, (server("core", f"GET /{name}", sql(f"SELECT v FROM {name}")),)),),
            "gateway",
        )
        return server("web", f"GET /page/{name}", client("GET http://gateway/any", proxy))

    spans = flat(through("one"), through("two"))
    for services in (("web", "gateway"), ("core",)):
        node.client.ingest_traces([as_json(request(spans, *services))])
    assert reached(node.client.upstream("GET /page/one")) == ["core GET /one", "shop.public.one"]


def test_a_task_that_polls_and_reports_its_health(node):
    receipt = Span(5, "jobs receive", {"messaging.system": "aws_sqs", "messaging.destination.name": "jobs"})
    work = [receipt, sql("INSERT INTO done (id) VALUES (1)"), client("GET https://uptime.example/ping")]
    send(node, internal(*work, name="poll for A17B", service="a"))
    assert arrows(node) == ["a task poll for {id} > shop.public.done", "jobs > a task poll for {id}"]


def test_each_message_and_statement_counts_once(node):
    def statement(name, **more):
        return Span(3, name, sql("INSERT INTO t (v) VALUES (?)").attributes, **more)

    def sending():
        return server(
            "a",
            "POST /x",
            producer("heard", consumer("b", "heard", consumer("b", "heard"))),
            producer("unheard"),
        )

    for span in flat(
        sending(),
        sending(),
        server("a", "POST /y", statement("sql.conn.prepare"), statement("sql.stmt.exec", failed=True)),
    ):
        node.client.ingest_traces([as_json(request([span]))])
    assert {arrow(edge): edge.count for edge in node.client.edges()} == {
        "a POST /x > heard": 2,
        "a POST /x > unheard": 2,
        "heard > b consume heard": 2,
        "request: a POST /x > b consume heard": 2,
    }


def test_addresses_and_tags_as_drivers_give_them(node):
    spring = {
        "jdbc.query[0]": "select v from a",
        "jdbc.datasource.driver": "org.postgresql.Driver",
        "peer.service": "shop",
        "net.peer.name": "pg",
    }
    pipeline = '{"pipeline": [{"$lookup": {"from": "b", "as": "x"}}, {"$out": "c"}]}'
    spans = [
        Span(3, "query", spring),
        sql("SELECT v FROM a", **{"server.address": "pg1:5432,pg2:5432"}),
        sql("SELECT v FROM a", **{"server.address": "/var/run/postgresql"}),
        command("mssql", "SELECT v FROM a", **{"server.address": "tcp:x.example,1444", "db.name": "d"}),
        command(
            "mongoose", pipeline, **{"db.name": "d", "db.collection.name": "a", "db.operation": "aggregate"}
        ),
    ]
    send(node, server("s", "GET /x", *spans))
    ends = {
        f"{end.namespace} {end.name}" for edge in node.client.edges() for end in (edge.source, edge.target)
    }
    assert ends == {
        "service://s GET /x",
        *(f"postgres://{host}:5432 shop.public.a" for host in ("pg", "pg1", "localhost")),
        "mssql://x.example:1444 d.dbo.a",
        *(f"mongodb://db.example.com:27017 d.{name}" for name in "abc"),
    }
    assert "s GET /x > d.c" in arrows(node)


def test_services_are_qualified_and_endpoints_ignored_on_request(new_node):
    node = new_node(qualify_services=True, ignore=["^shop/web GET /internal"])
    for group in ("shop", "bank"):
        roots = (server("web", f"GET /{name}", sql(f"SELECT v FROM {name}")) for name in ("a", "internal"))
        export = request(flat(*roots))
        attribute = {"key": "service.namespace", "value": {"stringValue": group}}
        export["resourceSpans"][0]["resource"]["attributes"].append(attribute)
        node.client.ingest_traces([as_json(export)])
    assert sorted((edge.target.namespace, edge.target.name) for edge in node.client.edges()) == [
        ("service://bank/web", "GET /a"),
        ("service://bank/web", "GET /internal"),
        ("service://shop/web", "GET /a"),
    ]
