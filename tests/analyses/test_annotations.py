"""Owners, tags and the other annotations, as analyses and `show` get them."""

from datetime import time

import pytest

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.api.analyses.annotations import annotations
from lineage_mesh.model.annotations import ListAnnotations
from lineage_mesh.model.answers import JobRef, Owner, Tag
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, NotFoundError
from lineage_mesh.model.requests import EdgeFilter, Selector
from lineage_mesh.model.times import HOUR
from tests.support.events import DB, HIVE, at, copy, dataset, dataset_event, run_event
from tests.support.graphs import Graph

GLOBAL_USERS = f"""
global_tables:
  - name: people
    primary: {{region: eu, namespace: "{DB}", name: users}}
    replicas: [{{region: us, namespace: "{DB}", name: users_eu}}]
"""


def described(hours, name, owner=None, **tags):
    facets = {"tags": {"tags": [{"key": key, "value": value} for key, value in tags.items()]}}
    if owner:
        facets["ownership"] = {"owners": [{"name": owner, "type": "team"}]}
    return dataset_event(hours, dataset(name, **facets))


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path) as opened:
        yield opened.add(
            copy("load", 1, "users", "report", "email"), described(1, "users", "crm", tier="gold")
        )


def traits(graph, work, hours=None):
    """`work` takes the traits, and a function from a name to its asset."""

    def run(view):
        return work(Traits(view), lambda name: lookup.find(view, Selector(name))[0].assets[0])

    return graph.ask(graph.queries.ask(run, EdgeFilter(as_of=hours and at(hours))))[1]


def owners(graph, name, hours=None):
    found = traits(graph, lambda it, asset: it.owners([asset(name)])[asset(name)], hours)
    assert found == graph.asset(name, as_of=hours).owners
    return [owner.name for owner in found]


def tags(graph, name, hours=None):
    found = traits(graph, lambda it, asset: it.tags([asset(name)])[asset(name)], hours)
    assert found == graph.asset(name, as_of=hours).tags
    return set(found)


def listed(graph, **options):
    return graph.ask(annotations(graph.queries, ListAnnotations(**options))).annotations


def test_an_operators_owner_outlasts_later_events_and_restarts_until_it_is_undone(graph):
    [change] = graph.annotate({"kind": "owner", "asset": "users", "owners": "identity"}, hours=2).changes
    graph.add(described(3, "users", "sales"))
    graph.restart()
    assert graph.asset("users").owners == (Owner("identity", "operator"),)
    assert (owners(graph, "users"), owners(graph, "users", 1.5)) == (["identity"], ["crm"])
    assert graph.annotate(undo=[change.id], reason="they moved").undone == 1
    assert (owners(graph, "users"), owners(graph, "users", 4)) == (["sales"], ["identity"])
    history = [(it.state, it.annotation.reason) for it in listed(graph, history=True)]
    assert history == [("undo", "they moved"), ("undone", "")]
    assert not listed(graph)


def test_tags_replace_and_remove_a_producers(graph):
    graph.annotate({"kind": "tag", "asset": "users.email", "tag": "pii"}, hours=2)
    assert tags(graph, "users") == {Tag("tier", "gold"), Tag("pii", "true", "email")}
    graph.annotate({"kind": "tag", "asset": "users", "tag": "Tier", "value": "silver"}, hours=3)
    rows = traits(graph, lambda it, _: it.all_tags())
    assert {(it.key, it.value, it.by_operator) for it in rows} == {
        ("pii", "true", True),
        ("Tier", "silver", True),
    }
    assert graph.annotate({"kind": "untag", "asset": "users", "tag": "tier"}, hours=4).changed == 1
    graph.add(described(5, "users", tier="gold"))
    assert tags(graph, "users") == {Tag("pii", "true", "email")}
    assert tags(graph, "users", 1.5) == {Tag("tier", "gold")}
    assert [it.value for it in traits(graph, lambda it, _: it.all_tags(["TIER"]), 1.5)] == ["gold"]


def test_jobs_have_owners_too(graph):
    graph.add(run_event("load", 2, ["users"], ["report"], ownership={"owners": [{"name": "etl"}]}))

    def found():
        by_writer = traits(graph, lambda it, _: it.job_owners(range(graph.live.fold.writer_count)))
        [named] = filter(None, by_writer.values())
        assert named == graph.asset("report").writers[0].owners
        return named

    assert found() == (Owner("etl"),)
    graph.annotate({"kind": "owner", "job": "load", "owners": ["a", "b"]})
    assert [it.name for it in found()] == ["a", "b"]


def test_it_may_come_before_its_asset_and_follows_it_through_an_alias(graph):
    early = {"name": "DW.Users", "namespace": "hive://metastore", "region": "eu"}
    [change] = graph.annotate({"kind": "owner", "asset": early, "owners": "lake"}).changes
    assert change.remark == "DW.Users has not been seen yet"
    graph.add(dataset_event(2, dataset("dw.users", HIVE)))
    assert owners(graph, "dw.users") == ["lake"]
    same = [
        {"region": "eu", "namespace": ns, "name": name} for ns, name in ((DB, "report"), (HIVE, "dw.users"))
    ]
    graph.catalog(f"same: [{same}]", 3)
    assert owners(graph, "report") == ["lake"]
    assert len(listed(graph, dataset="report")) == 1


def test_replicas_take_what_is_said_of_the_global_name_or_the_primary(graph):
    graph.catalog(GLOBAL_USERS, 0)
    graph.annotate(
        {"kind": "owner", "asset": "users", "owners": "identity"},
        {"kind": "tag", "asset": {"name": "users", "column": "email"}, "tag": "pii"},
        {"kind": "sla", "asset": "people", "deadline": "5:00", "timezone": "Asia/Tokyo"},
        {"kind": "sla", "asset": "report", "max_age": "1h 30m"},
        {"kind": "deprecate", "asset": "users", "successor": "report"},
    )
    assert owners(graph, "users_eu") == ["identity"]
    assert tags(graph, "users_eu") == {Tag("pii", "true", "email")}
    sla = traits(graph, lambda it, asset: it.slas[asset("users_eu")])
    assert (sla.deadline, sla.zone.key, len(sla.days)) == (time(5), "Asia/Tokyo", 7)
    assert traits(graph, lambda it, asset: it.slas[asset("report")].max_age) == 1.5 * HOUR
    assert traits(graph, lambda it, asset: it.deprecations[asset("users_eu")].successor == asset("report"))


def test_a_producers_sla_tag_counts_if_it_can_be_read(graph):
    graph.add(described(2, "report", sla="06:30 Europe/Berlin"), described(2, "users", sla="gold"))
    [sla] = traits(graph, lambda it, _: it.slas).values()
    assert (sla.deadline, sla.zone.key, sla.note) == (time(6, 30), "Europe/Berlin", None)


def test_what_other_analyses_need(graph):
    graph.annotate(
        {"kind": "waiver", "job": "load", "source": "users.email", "expires": at(5), "reason": "asked"},
        {"kind": "masking", "function": "SHA2", "tag": "PII"},
        {"kind": "block", "asset": "report.email"},
        {"kind": "policy", "tag": "pii", "allowed_regions": "eu"},
        {"kind": "expect", "job": {"name": "nightly_2025-01-02", "region": "eu"}, "every": "1d"},
        {"kind": "retire", "job": "lo*"},
        hours=2,
        author="ana",
    )
    [waiver] = traits(graph, lambda it, _: it.waivers, 4)
    assert (waiver.job.name, waiver.is_expired, waiver.note[1:3]) == ("load", False, ("ana", "asked"))
    assert traits(graph, lambda it, _: it.waivers[0].is_expired)
    assert traits(graph, lambda it, _: it.maskings[0][3:5]) == ("sha2", "pii")
    assert traits(graph, lambda it, asset: it.blocks[0].asset == asset("report"))
    assert traits(graph, lambda it, _: it.policies[0][:4]) == ("pii", "", "", ("eu",))
    assert traits(graph, lambda it, _: it.expected_jobs[0].job) == JobRef("eu", "", "nightly_{date}")
    assert list(traits(graph, lambda it, _: it.retired_jobs)) == [JobRef("eu", "jobs", "load")]
    assert not traits(graph, lambda it, _: it.retired_writers, 1.5)


def test_a_group_is_kept_in_step_and_a_dry_run_writes_nothing(graph):
    gold, pii = ({"kind": "tag", "asset": "report", "tag": tag} for tag in ("gold", "pii"))
    assert graph.annotate(gold, pii, group="file").added == 2
    position = graph.journal.position
    assert graph.annotate(gold, pii, group="file", replace=True).unchanged == 2
    tried = graph.annotate(gold, group="file", replace=True, dry_run=True)
    assert (tried.undone, graph.journal.position) == (1, position)
    assert graph.annotate(gold, group="file", replace=True).changes == tried.changes
    assert tags(graph, "report") == {Tag("gold", "true")}


def test_a_name_goes_before_a_pattern(graph):
    graph.annotate(*({"kind": "owner", "asset": name, "owners": name} for name in ("users", "*")))
    assert (owners(graph, "users"), owners(graph, "report")) == (["users"], ["*"])


def test_a_pattern_and_a_listing_may_end_in_a_column(graph):
    graph.add(copy("count", 1, "users", "totals", "id"))
    graph.annotate({"kind": "tag", "asset": "*.email", "tag": "pii"}, {"kind": "block", "asset": "users.id"})
    for name, assets in {"*.email": ["report", "users"], "USERS.Email": ["users"], "report.id": []}.items():
        assert [it.annotation.asset.name for it in listed(graph, dataset=name)] == assets
    assert len(listed(graph)) == 3


def test_a_list_written_as_one_text_is_remarked_on(graph):
    said = (
        {"kind": "tag", "asset": "users", "tag": "pii, gold"},
        {"kind": "owner", "job": "load", "owners": "a,b"},
    )
    remarks = [it.remark.partition(";")[0] for it in graph.annotate(*said).changes]
    assert remarks == ["'pii, gold' is one tag", "'a,b' is one owner"]


@pytest.mark.parametrize(
    ("said", "error", "text"),
    [
        ({"kind": "owner", "asset": "users"}, InvalidInputError, "needs owners"),
        ({"kind": "owner", "asset": "user", "owners": "a"}, NotFoundError, "asset: no asset is named 'user'"),
        ({"kind": "owner", "asset": "users.email", "owners": "a"}, InvalidInputError, "takes no column"),
        ({"kind": "block", "asset": "users.mail"}, NotFoundError, "users has no known column mail"),
        ({"kind": "block", "asset": "*.mail"}, NotFoundError, "no asset fits"),
        ({"kind": "owner", "asset": "report", "owners": "a"}, AmbiguousNameError, "fits 2 assets"),
        ({"kind": "tag", "asset": "users", "tag": "ok", "value": "no"}, InvalidInputError, "contradicts"),
        ({"kind": "tag", "asset": "users", "tag": "a\0"}, InvalidInputError, "control character"),
        ({"kind": "sla", "asset": "users", "deadline": "25:00"}, InvalidInputError, "deadline: '25:00'"),
        ({"kind": "sla", "asset": "users", "max_age": "6"}, InvalidInputError, "not a duration"),
        (
            {"kind": "sla", "asset": "users", "deadline": "5:00", "timezone": "../x"},
            InvalidInputError,
            "time zone",
        ),
        ({"kind": "waiver", "job": "load"}, InvalidInputError, "needs expires"),
        ({"kind": "retire", "job": "x*"}, NotFoundError, "no job fits"),
        ({"kind": "retire", "job": "load", "tag": "a"}, InvalidInputError, "tag: is no part"),
        ({"kind": "block", "asset": "users", "since": "9999-01-01"}, InvalidInputError, "in the future"),
    ],
)
def test_a_bad_annotation_is_named_and_nothing_is_written(graph, said, error, text):
    graph.add(described(1, "report"), region="us")
    position = graph.journal.position
    with pytest.raises(error, match=text) as raised:
        graph.annotate({"kind": "tag", "asset": "users", "tag": "ok"}, said)
    assert raised.value.field.startswith("annotations[1]")
    assert graph.journal.position == position
