"""What a scoped reader sees of a graph."""

import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_mesh.analysis.view import RESTRICTED
from lineage_mesh.api.access.settings import GrantSettings, SensitivitySettings
from lineage_mesh.api.access.visits import Visit, current_visit
from lineage_mesh.model import facts
from lineage_mesh.model.access import Caller
from lineage_mesh.model.errors import LineageError, NotFoundError, UnavailableError
from tests.graph.test_order import EXAMPLES
from tests.security.support import tagged
from tests.support.events import DB, HIVE, copy, dataset, dataset_event, field, run_event
from tests.support.graphs import Graph, pairs
from tests.support.histories import NAMES, histories

LEVELS = SensitivitySettings().rules
LAKE = "s3://lake"


@contextmanager
def reading(*grants, **limits):
    made = tuple(GrantSettings(role="read", **each).grant(LEVELS) for each in grants or [limits])
    mark = current_visit.set(Visit("test", "", caller=Caller("ann", "token", made, LEVELS)))
    try:
        yield
    finally:
        current_visit.reset(mark)


def visible(graph, **limits):
    with reading(**limits):
        return sorted(each.name for each in graph.search("t").results if each.kind != "job")


def label(name, hours, level, column=None, key="sensitivity", namespace=DB):
    return dataset_event(hours, dataset(name, namespace, tags=tagged(level, column, key)))


def test_a_walk_stops_at_a_hidden_asset_and_says_so_only_then(graph):
    graph.add(
        *(copy(f"j{a}", 1, a, b, "x") for a, b in ("ab", "bc", "cd", "de")), label("c", 1, "restricted")
    )
    with reading(sensitivity="internal"):
        for column in (None, "x"):
            down, up = graph.down("a", column), graph.up("b", column)
            assert ([node.name for node in down.nodes], down.gaps) == (["a", "b"], (RESTRICTED,))
            assert (len(up.nodes), up.complete) == (2, True)
        assert (graph.impact("d").complete, graph.impact("d").counts.assets) == (True, 1)
        path = graph.path("a", "e")
        assert (len(path.nodes), path.gaps) == (0, (RESTRICTED,))
        assert (graph.tables(), graph.columns()) == (["a > b", "d > e"], ["a.x > b.x", "d.x > e.x"])
        # Whether or not the text fits a hidden name, or searching would find those out.
        assert graph.search("c").gaps == graph.search("zzz").gaps == (RESTRICTED,)


def test_remembered_impact_is_not_shared_between_scopes(graph):
    graph.add(copy("j", 1, "a", "b", "x"), copy("k", 1, "a", "c", "x"), label("c", 1, "restricted"))
    for _ in range(2):
        whole = graph.impact("a")
        with reading(sensitivity="internal"):
            part = graph.impact("a")
        assert (whole.counts.assets, whole.counts.columns, whole.counts.jobs, whole.gaps) == (2, 2, 2, ())
        assert (part.counts.assets, part.counts.columns, part.counts.jobs, part.gaps) == (
            1,
            1,
            1,
            (RESTRICTED,),
        )
    graph.add(label("b", 2, "restricted"))
    with reading(sensitivity="internal"):
        assert graph.impact("a").counts.assets == 0


def test_a_hidden_asset_gives_the_error_of_a_missing_one(graph):
    def errors():
        found = []
        with reading(namespaces=[DB]):
            for name in ("dw.payroll", "payrol", f"{HIVE}/dw.payroll"):
                with pytest.raises(NotFoundError) as raised:
                    graph.up(name)
                found.append((str(raised.value), raised.value.candidates))
            return found, graph.asset("orders").asset

    graph.add(run_event("j", 1, ["shop.orders"], ["shop.payrolls"]))
    before = errors()
    hidden = [dataset(name, HIVE) for name in ("dw.payroll", "dw.orders", *(f"payrol{n}" for n in range(30)))]
    graph.add(run_event("k", 1, hidden))
    assert errors() == before


def test_a_job_with_a_hidden_asset_is_left_off_the_edges_that_are_shown(graph):
    def job(name, output, *inputs):
        lineage = {
            "x": [field(f"{it}.x", "DIRECT/TRANSFORMATION", expression="a.x + pay.x") for it in inputs]
        }
        lineage |= {"y": ["pay.y"]} if "pay" in inputs else {}
        return run_event(name, 1, inputs, [dataset(output, lineage=lineage)], parent="p")

    graph.add(job("with pay", "b", "a", "pay"), job("plain", "c", "a"), label("pay", 1, "restricted"))
    with reading(sensitivity="internal"):
        edges = {
            it.target.name: (it.job and it.job.name, it.run, it.expression)
            for it in graph.down("a", "x").edges
        }
        assert edges == {"b": (None, None, None), "c": ("plain", "plain@1", "a.x + pay.x")}
        assert "a.x + pay.x" not in graph.up("b", "x").graph.label_expression
        assert [node.name for node in graph.up("b", "y").nodes] == ["b"]
        details = graph.asset("a")
        assert ([(it.job.name, it.parent) for it in details.readers], details.reader_count) == (
            [("plain", None)],
            1,
        )
        assert [each.name for each in graph.search("p").results] == ["plain"]


def test_an_asset_is_shown_under_its_visible_name_with_the_edges_of_all(graph):
    written = dataset("files/t", LAKE, schema=["x"], symlink=(HIVE, "dw.t"))
    graph.add(
        run_event("j", 1, [dataset("dw.s", HIVE)], [written]),
        run_event("k", 1, [dataset("in", LAKE)], [written]),
    )
    for namespace, own, other, edge in (
        (HIVE, "dw.t", "files/t", "dw.s > dw.t"),
        (LAKE, "files/t", "dw.t", "in > files/t"),
    ):
        with reading(namespaces=[namespace]):
            details = graph.asset(own)
            assert (details.asset.name, details.asset.aliases, details.links) == (own, (), ())
            assert ([each.name for each in details.columns], pairs(graph.up(own).edges)) == (["x"], [edge])
            assert not graph.search(other).results
            with pytest.raises(NotFoundError):
                graph.asset(other)


def test_levels_come_from_tags(graph):
    graph.add(
        dataset_event(1, dataset("t_unlabelled")),
        label("t_public", 1, "Public"),
        label("t_public_column", 1, "public", "x"),
        label("t_column", 1, "confidential", "x", key="classification"),
        label("t_pii", 1, "true", "email", key="PII"),
        label("t_no_pii", 1, "false", key="pii"),
        label("t_misspelt", 1, "confidental"),
    )
    internal = ["t_no_pii", "t_public", "t_public_column", "t_unlabelled"]
    assert visible(graph, sensitivity="public") == ["t_public"]
    assert visible(graph, sensitivity="internal") == internal
    assert visible(graph, sensitivity="confidential") == sorted([*internal, "t_column", "t_pii"])
    assert len(visible(graph, sensitivity="restricted")) == 7


def test_a_label_stands_until_it_is_restated_or_retracted_and_applies_to_the_past(graph):
    graph.add(copy("j", 1, "s", "t", "x"))
    assert visible(graph, sensitivity="internal") == ["t"]
    graph.add(label("t", 5, "restricted"), label("t", 6, "sales", key="team"), label("t", 4, "public"))
    for _ in range(2):
        assert visible(graph, sensitivity="internal") == []
        with reading(sensitivity="internal"):
            assert graph.tables(as_of=2) == []
        graph.restart()
    assert visible(graph, sensitivity="internal") == []
    lowering = graph.facts_of(label("t", 7, "internal"))
    graph.add_facts(lowering)
    assert visible(graph, sensitivity="internal") == ["t"]
    retraction = facts.Retraction(facts.decode(lowering[-1]).origin, facts.Source.EMITTER, 1, 0)
    graph.add_facts([facts.encode(retraction)])
    assert visible(graph, sensitivity="internal") == []


def test_a_graph_that_is_being_built_again_does_not_answer_before_it_has_the_labels(graph):
    graph.add(copy("j", 1, "s", "t", "x"))
    graph.live.rebuilding = True
    assert visible(graph, regions=["eu"]) == ["t"]
    with pytest.raises(UnavailableError, match="label"):
        visible(graph, sensitivity="internal")


def test_names_and_copies_share_their_highest_label_and_grants_add_up(graph):
    graph.add(dataset_event(1, dataset("path", LAKE, symlink=(HIVE, "dw.t"), tags=tagged("confidential"))))
    graph.add(
        dataset_event(1, dataset("dw.t", HIVE)), dataset_event(1, dataset("dw.other", HIVE)), region="us"
    )
    ends = [f'{{region: {region}, namespace: "{HIVE}", name: dw.t}}' for region in ("eu", "us")]
    graph.catalog(f"global_tables: [{{name: g, primary: {ends[0]}, replicas: [{ends[1]}]}}]", 1)
    assert visible(graph, sensitivity="internal") == ["dw.other"]
    with reading({"sensitivity": "internal"}, {"regions": ["us"]}):
        assert [each.asset.region for each in graph.resolve("g").copies] == ["us"]
        answer = graph.up("g")
        assert ([node.region for node in answer.nodes], answer.gaps) == (["us"], (RESTRICTED,))


def refs_in(value):
    """(region, namespace, name) of every asset that an answer names."""
    if isinstance(value, dict):
        if value.keys() >= {"region", "namespace", "name"} and value["namespace"] not in ("jobs", "global"):
            yield value["region"], value["namespace"], value["name"]
        value = list(value.values())
    for each in value if isinstance(value, list | tuple) else ():
        yield from refs_in(each)


def answers(graph, as_of):
    yield graph.edges("table", as_of=as_of), graph.edges("column", as_of=as_of), graph.identity_problems()
    for name in ("g", *(name for _, name in NAMES)):
        yield graph.search(name)
        for region in ("eu", "us"):
            where = {"region": region, "as_of": as_of}
            try:
                yield graph.asset(name, **where), graph.resolve(name, **where)
                for walked in (walk(name, "x", **where) for walk in (graph.up, graph.down)):
                    yield list(walked.nodes), list(walked.edges)
            except LineageError as error:
                yield error.candidates
        with suppress(LineageError):
            yield graph.impact(name, as_of=as_of)


@settings(max_examples=EXAMPLES // 5)
@given(
    histories(),
    st.sampled_from([["eu"], ["us"], ["eu", "us"]]),
    st.lists(st.sampled_from([DB, HIVE, LAKE]), min_size=1, max_size=2),
    st.sampled_from([None, 4.5]),
)
def test_no_answer_names_what_is_out_of_scope_and_no_edge_within_it_is_lost(
    history, regions, namespaces, as_of
):
    def is_covered(ref):
        return ref[0] in regions and ref[1] in namespaces

    def ends(edge):
        names = (refs_in(msgspec.to_builtins(end)) for end in (edge.source, edge.target))
        return tuple(frozenset(filter(is_covered, each)) for each in names)

    with tempfile.TemporaryDirectory() as folder, Graph(Path(folder)) as graph:
        for region, bodies in history.deliveries(graph):
            graph.add_facts(bodies, region)
        expected = set(filter(all, map(ends, graph.edges(as_of=as_of))))
        with reading(regions=regions, namespaces=namespaces):
            assert all(map(is_covered, refs_in(msgspec.to_builtins(list(answers(graph, as_of))))))
            assert set(map(ends, graph.edges(as_of=as_of))) == expected
