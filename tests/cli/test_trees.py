"""Awkward graphs and awkward names."""

import json
from itertools import pairwise

from tests.cli.support import body, cli, event
from tests.support.events import DB, run_event


def downstream(node, name, *flags):
    result = cli("downstream", name, "--server", node.grpc, *flags)
    return [line.replace(f"  eu {DB}", "") for line in body(result)]


def test_diamonds_cycles_and_parallel_jobs_are_shown_once(node):
    pairs = [("d.a", "d.c"), ("d.a", "d.b"), ("d.b", "d.z"), ("d.c", "d.z"), ("d.z", "d.a")]
    events = [event(source, target, source[-1] + target[-1]) for source, target in pairs]
    node.client.ingest([*events, run_event("running", 1, ["d.a"], ["d.b"], "START")])
    assert downstream(node, "d.a") == [
        "d.a",
        "├─ d.b",
        "│  │  direct by ab",
        "│  │  direct by running  [provisional]",
        "│  └─ d.z",
        "│     │  direct by bz",
        "│     └─ d.a  [cycle]",
        "│           direct by za",
        "└─ d.c",
        "   │  direct by ac",
        "   └─ d.z  [repeated]",
        "         direct by cz",
    ]


def test_stale_edges_are_marked_and_can_be_left_out(node):
    node.client.ingest([run_event("hourly", hour, ["old.a"], ["old.b"]) for hour in range(6)])
    assert downstream(node, "old.a") == ["old.a", "└─ old.b", "      direct by hourly  [stale]"]
    assert downstream(node, "old.a", "--no-stale") == ["old.a"]


def test_a_chain_longer_than_the_recursion_limit_stays_narrow(node):
    node.client.ingest([event(*pair, pair[1]) for pair in pairwise(f"chain.t{n}" for n in range(1101))])
    rows = downstream(node, "chain.t0", "--limit", 2000)
    assert [row.strip() for row in rows[31:35]] == [
        "└─ chain.t16  [continued below]",
        "direct by chain.t16",
        "",
        "chain.t16  [continued]",
    ]
    assert rows[-2].strip() == "└─ chain.t1100"
    assert max(map(len, rows)) < 80


def test_a_wide_tree_is_cut_in_text_but_not_in_json(node):
    node.client.ingest([run_event("fan", 1, ["wide.root"], [f"wide.t{n:04}" for n in range(2500)])])
    assert downstream(node, "wide.root", "--limit", 2) == [
        "wide.root",
        "└─ wide.t0000",
        "      direct by fan",
        "2,499 more; use --format json or a higher --limit",
    ]
    answer = json.loads(cli("downstream", "wide.root", "--server", node.grpc, "--format", "json").stdout)
    assert (len(answer["nodes"]), len(answer["edges"])) == (2501, 2500)


def test_names_are_text_not_markup_or_escapes(node):
    node.client.ingest([event("odd.source", "[/bold]:smile:\u202e\x9b2J", "[red]job")])
    assert downstream(node, "odd.source")[1:] == [
        r"└─ [/bold]:smile:\u202e\x9b2J",
        "      direct by [red]job",
    ]
    assert r"[/bold]:smile:\u202e\x9b2J" in cli("search", "smile", "--server", node.grpc).stdout
