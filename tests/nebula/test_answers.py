"""NebulaGraph gives the embedded store's answers, and holds a graph that nGQL can explore."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_mesh.model.times import BEGINNING, FOREVER, to_micros
from lineage_mesh.store.comparison import compare
from lineage_mesh.store.nebula.literals import MAX_CHARACTERS, quoted
from lineage_mesh.store.nebula.schema import KINDS
from tests.graph.test_order import EXAMPLES, everything
from tests.support.events import DB, HIVE, at, copy, dataset, run_event
from tests.support.graphs import Graph, embedded
from tests.support.histories import histories
from tests.support.nebula import live, ngql

pytestmark = live

HOSTILE = [
    'a"b', "a'b", "a`b", "back\\", '\\"', "line\nbreak\r", "nul\x00after", "\\u0041\\n\\101\\x41",
    "🕷 é 表", "\x7f\x1b\u2028", '"); CLEAR SPACE x; YIELD ("', '")\nDELETE VERTEX 0 WITH EDGE #',
    "/* $x // --",
]  # fmt: skip


def contents(space):
    """Every edge of the space but the cursor, by names instead of ids."""
    query = (
        "MATCH (a)-[e]->(b) WHERE type(e) != 'has_column' AND e.valid_from < e.valid_to "
        "RETURN type(e), properties(a), properties(b), properties(e)"
    )
    rows = [
        [kind, *(sorted(item for item in each.items() if item[0] != "job") for each in properties)]
        for kind, *properties in ngql(space, query)
    ]
    return sorted(rows)


@settings(max_examples=EXAMPLES)
@given(histories(), st.randoms(use_true_random=False))
def test_both_stores_are_equal_on_random_histories(history, random):
    with (
        tempfile.TemporaryDirectory() as folder,
        Graph(Path(folder, "a"), new_store=embedded) as plain,
        Graph(Path(folder, "b")) as remote,
    ):
        deliveries = history.deliveries(plain)
        random.shuffle(deliveries)
        restart_at = random.randrange(len(deliveries))
        for number, (region, bodies) in enumerate(deliveries):
            if number == restart_at:
                remote.restart()
            plain.add_facts(bodies, region)
            remote.add_facts(bodies, region)

        assert remote.live.store.name == "nebula"
        assert everything(remote) == everything(plain)
        assert compare(remote.live.fold, remote.live.store, lambda *_: None).differences == []

        # What was written change by change is what a fill from nothing writes.
        step_by_step = contents(remote.space)
        ngql(remote.space, f"CLEAR SPACE {remote.space}")
        remote.restart()
        assert contents(remote.space) == step_by_step


def test_hostile_names_come_back_as_they_were(graph):
    graph.add(
        *(
            copy(name, 1, "source", f"<{name}>", f"<{name}>", namespace="kafka://broker:9092")
            for name in HOSTILE
        )
    )
    wrapped = sorted(f"<{name}>" for name in HOSTILE)
    assert sorted(edge.target.name for edge in graph.down("source").edges) == wrapped
    stored = ngql(
        graph.space,
        "MATCH (j:job)-[:writes]->(a:asset)-[:has_column]->(c) "
        "RETURN j.job.name, a.asset.name, c.`column`.name",
    )
    assert sorted(stored) == sorted((name, f"<{name}>", f"<{name}>".lower()) for name in HOSTILE)


@settings(max_examples=EXAMPLES)
@given(st.lists(st.text() | st.text("\\\"'\n\x00u0189;#"), min_size=1, max_size=20))
def test_any_text_is_one_literal(texts):
    assert ngql("unused", f"YIELD [{','.join(map(quoted, texts))}]", in_space=False) == [(texts,)]


def test_an_endless_name_is_cut_to_fit_a_request():
    assert ngql("unused", f"YIELD {quoted(chr(0) * 10**6)}", in_space=False) == [(chr(0) * MAX_CHARACTERS,)]


def test_the_space_shows_history_jobs_identity_and_copies(graph):
    graph.add(copy("j", 1, "a", "t", "x"), copy("j", 2, "b", "t", "x"), copy("j", 3, "a", "t", "x"))
    graph.add(run_event("k", 1, [], [dataset("p", "s3://lake", symlink=(HIVE, "h"))]))
    graph.catalog(
        f'global_tables: [{{name: g, primary: {{region: eu, namespace: "{DB}", name: t}}, '
        f'replicas: [{{region: us, namespace: "{DB}", name: t}}]}}]',
        1,
    )
    one, two, three = (to_micros(at(hour)) for hour in (1, 2, 3))

    def match(pattern, fields):
        return sorted(ngql(graph.space, f"MATCH {pattern} RETURN {fields}, e.valid_from, e.valid_to"))

    assert match("(s:`column`)-[e:derives|derived]->()", "type(e), s.`column`.asset") == [
        ("derived", "a", one, two), ("derives", "a", three, FOREVER), ("derives", "b", two, three),
    ]  # fmt: skip
    assert match("(:asset{name: 'b'})-[e:read_by]->(j)", "j.job.name") == [("j", two, three)]
    assert match("(a)-[e:same_as]->(b)", "a.asset.name, b.asset.name, e.evidence") == [
        ("p", "h", "symlink", BEGINNING, FOREVER)
    ]
    assert match("(a)-[e:replicates_to]->(b)", "a.asset.region, b.asset.region, e.global_name") == [
        ("eu", "us", "g", BEGINNING, FOREVER)
    ]
    assert {row[0] for sort in ("TAGS", "EDGES") for row in ngql(graph.space, f"SHOW {sort}")} == {
        kind.name for kind in KINDS
    }


def test_a_frontier_and_a_binding_larger_than_one_request(graph):
    graph.add(copy("j", 1, "a", "t", *(f"c{number}" for number in range(4500))))
    assert len(graph.up("t", level="column").edges) == len(graph.down("a", level="column").edges) == 4500
