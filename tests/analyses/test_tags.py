import random
from collections import Counter

import networkx as nx
import pytest

from lineage_mesh.analysis.tags.barriers import masks
from lineage_mesh.api.analyses.tags import tags, trace
from lineage_mesh.model.edges import Label, Shape
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.tags import ListTags, TraceTags
from lineage_mesh.sql.isolated import resolve_in_turn
from lineage_mesh.sql.orders import Order
from lineage_mesh.sql.results import Options
from lineage_mesh.wire.questions import to_question
from tests.security.support import tagged
from tests.security.test_visibility import reading
from tests.support.events import HIVE, at, copy, dataset, dataset_event, field, run_event
from tests.support.graphs import pairs, short
from tests.support.random_jobs import COLUMNS, column_graph, random_jobs


def traced(graph, tag=None, **options):
    return graph.ask(trace(graph.queries, to_question(TraceTags, {"tag": tag, **options})))


def found(graph, finding, tag="pii", **options):
    answer = traced(graph, tag, only=finding, **options)
    assert answer.counts == {finding: len(answer.findings)}
    return [short(each.asset) + "?" * each.possible for each in answer.findings]


def tag(asset, key="pii", **more):
    return {"kind": "tag", "asset": asset, "tag": key, **more}


def hashing(job, source, target, expression="md5(email)", masking=True):
    """Hashes `email` into `key`, and copies it into `plain`."""
    hashed = field(f"{source}.email", "DIRECT/TRANSFORMATION", expression=expression)
    hashed["transformations"][0]["masking"] = masking
    output = dataset(target, lineage={"key": [hashed], "plain": [f"{source}.email"]})
    return run_event(job, 1, [source], [output])


@pytest.mark.parametrize("seed", range(12))
def test_a_flow_agrees_with_networkx(graph, seed):
    jobs, chance = random_jobs(seed), random.Random(seed)
    graph.add(*(job.event() for job in jobs))
    whole = column_graph(jobs)
    tables = sorted({table for job in jobs for table in (*job.inputs, job.output)})
    columns = chance.sample([f"{table}.{column}" for table in tables[:8] for column in COLUMNS], 7)
    sources, blocked = set(columns[:4]), set(columns[4:])
    graph.annotate(*map(tag, sources), *({"kind": "block", "asset": each} for each in blocked))

    whole.add_nodes_from(sources)
    carrying = nx.subgraph_view(whole, filter_node=lambda it: "." in it and it not in blocked)
    lengths = nx.multi_source_dijkstra_path_length(carrying, sources)
    certain = {it for it in lengths if not it.endswith("?")}
    ends = {end for node in lengths for end in whole.successors(node)}

    answer = traced(graph, "pii")
    got = {sort: {short(it.asset) for it in answer.findings if it.finding == sort} for sort in answer.counts}
    assert got["source"] == sources
    assert got["copy"] == certain - sources
    assert got["possible"] == {it.removesuffix(".?") for it in lengths.keys() - certain}
    assert got["stopped"] == ends & blocked
    holders = {it.partition(".")[0] for it in certain}
    filtered = {it.output for it in jobs if certain & set(it.filters)}
    assert got["filter"] == filtered - holders
    unlabelled = {it.partition(".")[0] for it in lengths} - {it.partition(".")[0] for it in sources}
    assert {it.partition(".")[0] for it in got["underclassed"]} == unlabelled
    assert Counter(it.finding for it in answer.findings) == +Counter(answer.counts)
    for each in (it for it in answer.findings if it.finding == "copy"):
        route = [short(each.path[0].source), *(short(edge.target) for edge in each.path)]
        assert nx.is_path(carrying, route) and route[0] in sources
        assert (route[-1], len(each.path)) == (short(each.asset), lengths[route[-1]])


@pytest.mark.parametrize(
    ("approval", "stops"),
    [
        ({"job": "hash"}, True),
        ({"asset": "b"}, True),
        ({"asset": "b.key", "tag": "PII"}, True),
        ({"function": "MD5"}, True),
        ({"function": "sha2"}, False),
        ({"function": "md5", "region": "us"}, False),
        ({"job": "hash", "tag": "secret"}, False),
        ({"job": "on"}, False),
        ({"asset": "b.plain"}, False),
    ],
)
def test_only_approved_masking_stops_a_tag(graph, approval, stops):
    graph.add(hashing("hash", "a", "b"), copy("on", 1, "b", "c", "key"))
    graph.annotate(tag("a.email"), {"kind": "masking", **approval})
    assert found(graph, "copy") == (["b.plain"] if stops else ["b.key", "b.plain", "c.key"])
    stopped = traced(graph, "pii", only="stopped").findings
    assert [(it.stopped_by, pairs(it.path)) for it in stopped] == [("masking", ["a.email > b.key"])] * stops


@pytest.mark.parametrize(
    ("expression", "is_marked", "masked"),
    [
        ("vault.TOKENIZE (lower(email), ?)", False, True),
        ("tokenize(email) || email", False, False),
        ("tokenize(email) || lower(email)", False, False),
        ("concat(tokenize(email), email)", False, False),
        ("detokenize(email)", True, False),
        ("upper(tokenize(email))", True, True),
        ("tokenize(email ...", False, False),
    ],
)
def test_an_unknown_function_masks_only_if_nothing_passes_beside_it(expression, is_marked, masked):
    assert masks(Label(Shape.COLUMN, "direct", (), is_marked, expression), "tokenize") == masked


@pytest.mark.parametrize(
    ("query", "masked"),
    [
        ("SELECT md5(e) AS k FROM a UNION SELECT md5(e) FROM a", True),
        ("SELECT md5(e) AS k FROM a UNION ALL SELECT e FROM a", False),
        ("SELECT * FROM (SELECT e AS k FROM a UNION ALL SELECT md5(e) FROM a) s", False),
    ],
)
def test_a_union_with_the_plain_value_masks_nothing(query, masked):
    [resolved] = resolve_in_turn(Order(((f"CREATE TABLE b AS {query}", Options("postgres")),)))
    [edge] = (it for it in resolved.lineage.statements[0].outputs[0].edges if it.kind == "direct")
    label = Label(Shape.COLUMN, edge.kind, edge.subtypes, edge.masking, edge.expression, edge.operators)
    assert masks(label, "md5") == masked


def test_nor_does_a_producers_edge_that_also_copies(graph):
    ways = [field("a.e", "DIRECT/TRANSFORMATION", expression="md5(e)"), field("a.e", "DIRECT/IDENTITY")]
    graph.add(run_event("j", 1, ["a"], [dataset("b", lineage={"k": ways})]))
    graph.annotate(tag("a.e"), {"kind": "masking", "function": "md5"})
    assert found(graph, "copy") == ["b.k"]


def test_a_tag_on_a_table_is_on_each_column_but_the_blocked(graph):
    graph.add(copy("j", 1, "a", "b", "id", "email"), run_event("blind", 1, ["a"], ["c"]))
    graph.annotate(tag("a"), {"kind": "block", "asset": "a.id"})
    assert (found(graph, "source"), found(graph, "copy")) == (["a"], ["b.email"])
    assert found(graph, "possible") == ["c?"]
    graph.annotate({"kind": "block", "asset": "c", "tag": "pii"})
    assert (found(graph, "possible"), found(graph, "stopped")) == ([], ["c?"])


def test_levels_flow_and_what_is_classed_lower_is_listed(graph):
    graph.add(*(copy(f"to {b}", 1, a, b, "x") for a, b in ("ab", "bc", "cd", "de")))
    levels = {"a": "Restricted", "b": "restricted", "c": "public", "e": "confidential"}
    graph.add(*(dataset_event(2, dataset(name, tags=tagged(level))) for name, level in levels.items()))
    answer = traced(graph)
    assert answer.counts == {"underclassed": 3, "out_of_region": 0}
    assert [(short(it.asset), it.level, it.source_level, len(it.path)) for it in answer.findings] == [
        ("c.x", "public", "restricted", 1),
        ("d.x", "internal", "restricted", 2),
        ("e.x", "confidential", "restricted", 3),
    ]


def two_regions(graph):
    graph.add(copy("make", 1, "users", "shared", "email", namespace=HIVE))
    graph.add(copy("use", 1, "mirror", "mail", "email", namespace=HIVE), region="us")
    graph.catalog(
        f"""
        global_tables:
          - name: shared
            primary: {{region: eu, namespace: "{HIVE}", name: shared}}
            replicas: [{{region: us, namespace: "{HIVE}", name: mirror}}]
        """,
        0,
    )


def test_a_tag_crosses_regions_and_is_held_to_its_policy(graph):
    two_regions(graph)
    graph.annotate(tag("users.email"), hours=2)
    assert (found(graph, "crossing"), found(graph, "out_of_region")) == (["mirror.email"], [])
    policy = {"kind": "policy", "tag": "pii", "allowed_regions": ["eu", "apac"]}
    graph.annotate({**policy, "region": "us"}, {**policy, "value": "phone"}, hours=3)
    assert found(graph, "out_of_region") == []
    graph.annotate(policy, hours=4)
    assert found(graph, "out_of_region") == ["mirror.email", "mail.email"]
    assert found(graph, "out_of_region", as_of=at(3)) == []
    [crossing] = traced(graph, "pii", only="crossing").findings
    assert (crossing.allowed_regions, crossing.path[-1].kind) == (("apac", "eu"), "replication")


def test_a_policy_that_fits_no_tag_is_a_gap(graph):
    graph.add(copy("j", 1, "a", "b", "x")).annotate(tag("a.x", value="Email"))
    named = [("PII", ""), ("pii", "email"), ("pii", "mail"), ("pi", "")]
    graph.annotate(*({"kind": "policy", "tag": k, "value": v, "allowed_regions": ["eu"]} for k, v in named))
    assert [gap.subject for gap in traced(graph, local=True).gaps] == [
        "nothing has the tag pi",
        "nothing has the tag pii=mail",
    ]


def test_a_replica_gets_its_primarys_tag_by_a_crossing(graph):
    two_regions(graph)
    graph.annotate(tag({"name": "shared", "column": "email", "namespace": HIVE}))
    assert (found(graph, "source"), found(graph, "crossing")) == (["shared.email"], ["mirror.email"])
    assert found(graph, "underclassed") == ["mail.email"]


def test_a_scoped_caller_sees_no_hidden_name(graph):
    two_regions(graph)
    graph.annotate(tag("users.email"), tag("mail", "secret"))
    with reading(regions=["eu"]):
        answer = traced(graph, "pii")
        with pytest.raises(NotFoundError) as raised:
            traced(graph, "secrets")
        assert [it.tag for it in graph.ask(tags(graph.queries, ListTags())).tags] == ["pii"]
    assert "'secret'" not in str(raised.value) and "mirror" not in repr(answer)
    assert (answer.counts["copy"], answer.complete) == (1, False)


def test_what_reaches_one_column(graph):
    graph.add(copy("j", 1, "a", "b", "x", "y"), copy("k", 1, "b", "c", "x", "y"), copy("l", 1, "z", "w", "x"))
    graph.annotate(tag("a.x"), tag("b.y", "money"), tag("z", "other"), tag("c.x", "own"))
    answer = traced(graph, dataset="c", column="x", only=["source", "copy"])
    assert [(it.finding, it.tag, len(it.path)) for it in answer.findings] == [
        ("source", "own", 0),
        ("copy", "pii", 2),
    ]
    assert found(graph, "copy", None, dataset="c") == ["c.y", "c.x"]


def test_pages_join_up_over_several_tags(graph):
    graph.add(*(copy(f"j{n}", 1, "a", f"t{n}", "x", "y") for n in (3, 1, 2)), copy("k", 1, "t1", "a0", "x"))
    graph.annotate(tag("a.x"), tag("a.y", "money"))
    whole, offset, paged = traced(graph, only="copy").findings, 0, []
    assert [short(it.asset) for it in whole] == ["t1.y", "t2.y", "t3.y", "t1.x", "t2.x", "t3.x", "a0.x"]
    while offset is not None:
        page = traced(graph, only="copy", limit=2, offset=offset)
        offset, paged = page.next_offset, [*paged, *page.findings]
    assert tuple(paged) == whole


def test_a_denied_tag_is_listed_and_goes_nowhere(graph):
    graph.add(copy("j", 1, "a", "b", "x", "y"))
    graph.annotate(
        tag("a.x", value="false"), tag("a.y", "PII", value="Email"), tag("b", "tier", value="gold")
    )
    assert found(graph, "copy") == found(graph, "copy", value="email") == ["b.y"]
    listed = graph.ask(tags(graph.queries, ListTags())).tags
    assert [(it.tag, it.value, it.assets, it.columns, it.level) for it in listed] == [
        ("pii", "email", 0, 1, "confidential"),
        ("pii", "false", 0, 1, None),
        ("tier", "gold", 1, 0, None),
    ]


@pytest.mark.parametrize(
    ("question", "error", "reason"),
    [
        ({"tag": "pi"}, NotFoundError, "nothing has the tag 'pi'; the nearest in use: 'pii'"),
        ({"tag": "pii", "value": "mail"}, NotFoundError, "is nowhere 'mail'"),
        ({"value": "mail"}, InvalidInputError, "needs a tag"),
        ({"tag": "pii", "region": "eu"}, InvalidInputError, "needs the name of an asset"),
        ({"only": "leak"}, InvalidInputError, "must be one of"),
    ],
)
def test_a_bad_question_is_refused(graph, question, error, reason):
    graph.add(copy("j", 1, "a", "b", "x")).annotate(tag("a.x"))
    with pytest.raises(error, match=reason):
        traced(graph, **question)
