"""Names join only on evidence."""

import pytest

from lineage_mesh.model.answers import Ref
from lineage_mesh.model.errors import AmbiguousNameError, NotFoundError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.requests import Selector
from tests.support.events import DB, HIVE, STREAMING, at, copy, dataset, dataset_event, run_event
from tests.support.graphs import depths

EU, US = (f"{{region: {region}, namespace: '{HIVE}', name: dw.orders}}" for region in ("eu", "us"))
GLOBAL = f"global_tables: [{{name: orders, primary: {EU}, replicas: [{US}]}}]"


@pytest.fixture
def two_regions(graph):
    graph.add(copy("load", 1, "raw.orders", "dw.orders", "Total", namespace=HIVE), region="eu")
    return graph.add(copy("report", 1, "dw.orders", "bi.report", "Total", namespace=HIVE), region="us")


def places(answer):
    return [(node.region, node.name, node.depth) for node in answer.nodes]


def test_equal_names_in_two_regions_are_only_lookalikes(two_regions):
    assert places(two_regions.up("bi.report")) == [("us", "bi.report", 0), ("us", "dw.orders", 1)]
    assert two_regions.asset("dw.orders", region="eu").lookalikes == (Ref("us", HIVE, "dw.orders"),)
    with pytest.raises(AmbiguousNameError) as raised:
        two_regions.down("dw.orders")
    assert raised.value.candidates == (Ref("eu", HIVE, "dw.orders"), Ref("us", HIVE, "dw.orders"))


def test_a_global_table_joins_its_copies_by_replication_even_in_the_past(two_regions):
    two_regions.catalog(GLOBAL, 10)
    answer = two_regions.up("bi.report", "total", as_of=2)
    assert places(answer) == [
        ("us", "bi.report", 0),
        ("us", "dw.orders", 1),
        ("eu", "dw.orders", 2),
        ("eu", "raw.orders", 3),
    ]
    assert [(edge.kind, edge.crosses_regions) for edge in answer.edges] == [
        ("direct", False), ("replication", True), ("direct", False),
    ]  # fmt: skip
    assert places(two_regions.up("dw.orders", region="eu")) == [
        ("eu", "dw.orders", 0),
        ("eu", "raw.orders", 1),
    ]
    assert "dw.orders.Total > dw.orders.Total" in two_regions.columns()
    assert sorted(places(two_regions.down("orders"))) == [
        ("eu", "dw.orders", 0),
        ("us", "bi.report", 1),
        ("us", "dw.orders", 0),
    ]
    assert [(each.asset.region, each.role) for each in two_regions.asset("orders").copies] == [
        ("eu", "primary"),
        ("us", "replica"),
    ]


def test_a_later_change_of_primary_applies_from_its_time_on(two_regions):
    def flows(**options):
        return [
            (e.source.region, e.target.region, e.valid_from)
            for e in two_regions.edges(**options)
            if e.job is None
        ]

    two_regions.catalog(GLOBAL, 10)
    two_regions.catalog(f"global_tables: [{{name: orders, primary: {US}, replicas: [{EU}]}}]", 20)
    two_regions.catalog(f"global_tables: [{{name: orders, replicas: [{EU}, {US}]}}]", 30)
    two_regions.catalog("", 40)
    assert (flows(as_of=19), flows(as_of=20), flows()) == ([("eu", "us", None)], [("us", "eu", at(20))], [])
    assert sorted(flows(as_of=30)) == [("eu", "us", at(30)), ("us", "eu", at(30))]


def test_a_replica_that_no_event_names_gets_the_primarys_columns(graph):
    graph.add(copy("load", 1, "raw.orders", "dw.orders", "Total", namespace=HIVE))
    graph.catalog(GLOBAL, 0)
    assert [(n.region, n.column) for n in graph.up("dw.orders", "total", region="us").nodes] == [
        ("us", "Total"), ("eu", "Total"), ("eu", "Total"),
    ]  # fmt: skip
    graph.catalog("", 1)
    with pytest.raises(NotFoundError):
        graph.up("dw.orders", region="us")


@pytest.mark.parametrize(
    ("catalog", "shown", "evidence"),
    [
        (f"same: [[{US}, {EU}]]", "eu", "catalog"),
        (f"namespaces: [{{namespace: '{HIVE}', home: us}}]", "us", "home_namespace"),
    ],
)
def test_same_makes_one_node_until_it_is_withdrawn(two_regions, catalog, shown, evidence):
    two_regions.catalog(catalog, 10)
    answer = two_regions.up("bi.report", "total")
    assert list(depths(answer)) == ["bi.report.Total", "dw.orders.Total", "raw.orders.Total"]
    joined = answer.nodes[1]
    assert (joined.region, [alias.region for alias in joined.aliases]) == (
        shown,
        [{"eu": "us", "us": "eu"}[shown]],
    )
    assert [link.evidence for link in two_regions.asset("dw.orders").links] == [evidence]
    two_regions.catalog("", 20)
    assert [len(two_regions.up("bi.report", as_of=hour).nodes) for hour in (5, 20)] == [3, 2]


def test_a_worldwide_name_is_one_asset_shown_in_the_region_that_writes_it(graph):
    graph.add(run_event("read", 1, [dataset("/sales/", "s3a://Lake")], ["report"]), region="ap")
    graph.add(run_event("write", 1, ["raw"], [dataset("sales", "s3://lake")]), region="us")
    answer = graph.up("report")
    assert places(answer) == [("ap", "report", 0), ("us", "sales", 1), ("us", "raw", 2)]
    assert answer.nodes[1].aliases == (Ref("ap", "s3a://Lake", "/sales/"),)
    assert [edge.crosses_regions for edge in answer.edges] == [True, False]


@pytest.mark.parametrize(
    ("written", "read", "joined"),
    [
        (("postgresql://DB.example.com", "d.s.t"), (DB, '"d"."s"."t"'), True),
        (("snowflake://Org-Acct.snowflakecomputing.com", "D.S.T"), ("snowflake://org-acct", "d.s.t"), True),
        (("hdfs://nn:8020", "/w/t"), ("hdfs://nn", "w/t/"), True),
        (("s3://b", "t/day=2025-01-01/hour=3"), ("s3n://b/", "t"), True),
        (("s3://b", "in/2025/01/02/x.csv"), ("s3://b", "in/2025/01/03/x.csv"), True),
        (
            ("gs://b", "tmp/0b2f6c9e-1111-4222-8333-444455556666"),
            ("gs://b", "tmp/1c3a7d0f-1111-4222-8333-444455556666"),
            True,
        ),
        (("arn:aws:glue:eu-west-1:1", "db.t"), ("arn:aws:glue:eu-west-1:1", "table/db/t"), True),
        (("s3://b", "t/day=1/part-0000.parquet"), ("s3://b", "t/*"), True),
        (("kafka://k1:9092,k2:9092", "t"), ("kafka://k1", "t"), True),
        (("s3://b", "T"), ("s3://b", "t"), False),
        (("kafka://k:9092", "T"), ("kafka://k:9092", "t"), False),
        ((DB, "t_20250101"), (DB, "t_20250102"), False),
        (("postgres://db:5433", "t"), ("postgres://db", "t"), False),
    ],
)
def test_spellings_of_one_name(graph, written, read, joined):
    graph.add(
        run_event("w", 1, ["first"], [dataset(*written[::-1])]),
        run_event("r", 2, [dataset(*read[::-1])], ["last"]),
    )
    assert ("last" in depths(graph.down("first"))) == joined
    assert ("first" in depths(graph.up(read[1], namespace=read[0]))) == joined


@pytest.mark.parametrize(
    "paths",
    [
        ("tables/0b2f6c9e-1111-4222-8333-444455556666", "tables/1c3a7d0f-1111-4222-8333-444455556666"),
        ("snap_20240101", "snap_20250101"),
        ("lake/table=one/day=1", "lake/table=two"),
    ],
)
def test_templates_never_join_the_locations_of_two_tables(graph, paths):
    one, two = (
        dataset(path, "s3://b", symlink=(HIVE, name))
        for path, name in zip(paths, ("dw.one", "dw.two"), strict=True)
    )
    two["facets"]["columnLineage"] = {
        "fields": {"x": {"inputFields": [{"namespace": "s3://b", "name": paths[0], "field": "x"}]}}
    }
    graph.add(run_event("j", 1, [one], [two]))
    assert (graph.tables(), graph.columns()) == (["dw.one > dw.two"], ["dw.one.x > dw.two.x"])
    assert graph.up(paths[1]).nodes[0].name == "dw.two"


def test_a_mistyped_catalog_name_is_reported_and_not_shown(two_regions):
    two_regions.catalog(f"same: [[{EU}, {EU.replace('orders', 'oders')}]]", 1)
    assert two_regions.asset("dw.oders").asset.name == "dw.orders"
    assert [name.name for name in two_regions.live.fold.stitching.unmatched_names()] == ["dw.oders"]


def located(path, hour):
    return run_event(
        f"write {path}", hour, [f"source_{path}"], [dataset(path, "s3://b", symlink=(HIVE, "dw.t"))]
    )


def test_a_name_follows_its_table_to_a_new_location(graph):
    graph.add(located("v2", 5), located("v1", 1), located("v1", 2))
    assert (set(depths(graph.up("dw.t", as_of=3))), set(depths(graph.up("dw.t")))) == (
        {"dw.t", "source_v1"},
        {"dw.t", "source_v2"},
    )


def test_a_name_that_two_locations_claim_at_once_is_a_conflict_until_one_withdraws(graph):
    graph.add(
        located("v1", 1),
        located("v2", 2),
        located("v1", 3),
        run_event("read", 4, [dataset("dw.t", HIVE)], ["r"]),
    )
    answer = graph.up("r")
    assert (list(depths(answer)), [gap.reason for gap in answer.gaps]) == (
        ["r", "dw.t"],
        ["identity_conflict"],
    )
    graph.add(dataset_event(6, dataset("v2", "s3://b", symlinks={"_deleted": True})))
    assert (list(depths(graph.up("r"))), graph.up("r").complete) == (["r", "dw.t", "source_v1"], True)


def test_flinks_default_catalog_names_are_local_to_their_job(graph):
    def topic(name):
        return dataset(
            name, "kafka://k:9092", symlink=("kafka://k:9092", "default_catalog.default_database.source")
        )

    graph.add(*(run_event(job, 1, [topic(f"in_{job}")], [f"out_{job}"], jobType=STREAMING) for job in "ab"))
    assert graph.tables() == ["in_a > out_a", "in_b > out_b"]
    assert graph.down("in_a").complete


def test_naming_rules_apply_to_what_is_already_stored(graph):
    graph.add(
        run_event("nightly-17", 1, ["a", "scratch.x"], [dataset("out/build-17", "s3://b")]),
        run_event("nightly-18", 2, ["b", "scratch.x"], [dataset("out/build-18", "s3://b")]),
        run_event("adhoc", 2, ["a"], ["z"]),
    )
    assert len(graph.tables()) == 5
    template = ((r"-\d+$", "-{n}"),)
    graph.restart(NamingRules(True, template, template, (r"/scratch\.",), ("^jobs/adhoc$",)))
    assert graph.tables() == ["b > out/build-{n}"]


def test_short_names_near_matches_and_column_fqns(graph):
    graph.add(
        run_event(
            "j",
            1,
            [dataset("shop.public.orders", schema=["geo.lat"])],
            [dataset("dw.paid", schema=["id", "geo.lat"])],
        ),
        copy("k", 1, "dw.paid.geo", "out.paid", "lat"),
    )
    for name in ("orders", "public.orders", "ORDERS", "eu.orders", f"{DB}/shop.public.orders"):
        assert graph.down(name).nodes[0].name == "shop.public.orders"
    assert graph.down(Selector(column_fqn="orders.geo.lat")).nodes[0].column == "geo.lat"
    assert graph.up(Selector(column_fqn="paid.id")).nodes[0].name == "dw.paid"
    for selector, error, candidates in [
        (Selector("paid"), AmbiguousNameError, ["dw.paid", "out.paid"]),
        (Selector(column_fqn="dw.paid.geo.lat"), AmbiguousNameError, ["dw.paid.geo.lat", "dw.paid.geo.lat"]),
        (Selector("ordres"), NotFoundError, ["shop.public.orders"]),
        (Selector("orders", region="us"), NotFoundError, ["shop.public.orders"]),
        (Selector("dw.paid", "idd"), NotFoundError, ["dw.paid.id", "dw.paid.geo.lat"]),
    ]:
        with pytest.raises(error) as raised:
            graph.down(selector)
        assert [str(ref).split()[0] for ref in raised.value.candidates] == candidates


def test_a_column_of_a_table_without_a_schema_is_not_refused(graph):
    answer = graph.add(run_event("j", 1, ["a"], ["b"])).down("a", "anything")
    assert (depths(answer), [gap.reason for gap in answer.gaps]) == ({"a": 0, "b": 1}, ["unknown_column"])
