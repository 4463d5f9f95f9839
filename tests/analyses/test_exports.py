"""What exports hold, read back with other people's readers."""

import csv
import io
import json
import re
import shutil
import subprocess
import uuid
from datetime import datetime

import duckdb
import msgspec
import networkx as nx
import openpyxl
import pyarrow.parquet
import pytest
from openlineage.client import event_v2
from openlineage.client.generated import column_lineage_dataset as lineage_facet
from openpyxl.utils.escape import unescape

from lineage_mesh.analysis.export import event_inputs, files, pages, workbook
from lineage_mesh.api.exports import open_export
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.exports import ExportFormat, ExportQuestion
from lineage_mesh.wire.questions import to_question
from tests.security.support import tagged
from tests.security.test_visibility import reading
from tests.support.events import HIVE, at, copy, dataset, dataset_event, field, run_event
from tests.support.graphs import Graph, pairs
from tests.support.random_jobs import random_jobs

MISREAD = ["=1+1", "+x", "-x", "@x", " =x", "\tx", "'x", "007", "1e5", "2025-03-01", "mar1", "true", "#n/a"]
AWKWARD = [
    *MISREAD,
    *(
        'a,"b"',
        "a;b",
        "a\r\nb",
        "a\x00\x1bb",
        "_x0041_",
        "<b>&amp;",
        "é😀 ",
        "a\\",
        'a"] --> b["',
        "%%{init}%%",
        "end",
    ),
]


def export(graph, kind, **given):
    async def read():
        _, data = await open_export(graph.queries, to_question(ExportQuestion, {"format": kind, **given}))
        return b"".join([piece async for piece in data])

    return graph.ask(read())


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def json_rows(data):
    return [json.loads(line) for line in data.splitlines()]


def sheets(data):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(data))}


def ends(row):
    return tuple(
        ".".join(filter(None, (row[f"{end}_name"], row[f"{end}_column"]))) for end in ("source", "target")
    )


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("awkward")) as graph:
        columns = {text: [{**field("a.b"), "name": text, "field": text}] for text in AWKWARD}
        yield graph.add(run_event('=job "x"', 1, AWKWARD, [dataset("out", lineage=columns)], run="0012"))


@pytest.mark.parametrize("seed", range(3))
def test_every_page_and_walk_agrees_with_networkx(graph, seed, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_OUTPUTS", 3)
    jobs = random_jobs(seed, blind_share=0.2)
    graph.add(*(job.event() for job in jobs))
    tables = nx.DiGraph((source, job.output) for job in jobs for source in job.inputs)
    assert sorted(map(ends, csv_rows(export(graph, "csv")))) == sorted(tables.edges)

    rows = csv_rows(export(graph, "csv", level="column"))
    expected = [(source, f"{job.output}.{into}", "false") for job in jobs for source, into in job.copies]
    expected += [(source, job.output, "false") for job in jobs for source in job.filters]
    expected += [(source, job.output, "true") for job in jobs if not job.copies for source in job.inputs]
    assert sorted((*ends(row), row["possible"]) for row in rows) == sorted(expected)
    assert {row["complete"] for row in rows} == {str(all(job.copies for job in jobs)).lower()}

    depths = nx.single_source_shortest_path_length(tables.reverse(), "t13", 1)
    rows = csv_rows(export(graph, "csv", dataset="t13", direction="upstream", depth=2))
    expected = [(*edge, str(depths[edge[1]] + 1)) for edge in tables.in_edges(depths)]
    assert sorted((*ends(row), row["depth"]) for row in rows) == sorted(expected)


def test_the_tables_agree_with_each_other_and_with_the_walk_of_that_day(graph, tmp_path):
    made = {"net": [field("a.x", "DIRECT/AGGREGATION", "DIRECT/TRANSFORMATION", expression="sum(x) * 2")]}
    first = run_event("report", 1, ["a"], [dataset("b", lineage=made, symlink=(HIVE, "dw.b"))], run="r1")
    graph.add(first, copy("report", 30, "c", "b", "net"))
    asked = {"dataset": "dw.b", "column": "net", "direction": "upstream", "as_of": at(24)}
    [edge], line = graph.up("dw.b", "net", as_of=24).edges, export(graph, "jsonl", **asked)
    read = msgspec.json.decode(line, type=Edge)
    assert msgspec.structs.replace(read, target=edge.target) == edge
    assert [(it.namespace, it.name) for it in read.target.aliases] == [
        (it.namespace, it.name) for it in edge.target.aliases
    ]

    for kind in ("csv", "parquet"):
        (tmp_path / f"e.{kind}").write_bytes(export(graph, kind, **asked))
        chosen = "job_name, run, expression, epoch(valid_to), epoch(as_of), depth, complete"
        query = f"SELECT {chosen} FROM '{tmp_path}/e.{kind}'"
        assert duckdb.sql(query).fetchall() == [
            ("report", "r1", "sum(x) * ?", at(30).timestamp(), at(24).timestamp(), 1, True)
        ]
    stored = pyarrow.parquet.read_table(tmp_path / "e.parquet")
    assert stored["subtypes"].to_pylist() == [["aggregation", "transformation"]]
    assert json.loads(stored.schema.metadata[b"lineage_mesh"])["question"]["column"] == "net"
    book = sheets(export(graph, "xlsx", **asked))
    row = dict(zip(*book["Edges"], strict=True))
    assert list(row) == stored.column_names
    assert [row[it] for it in ("subtypes", "valid_to", "stale")] == [
        "aggregation, transformation",
        at(30).replace(tzinfo=None),
        False,
    ]
    assert {("complete", True), ("edges", 1), ("dataset", "dw.b")} <= {row[:2] for row in book["About"]}


@pytest.mark.parametrize("kind", ExportFormat)
def test_an_empty_graph_is_a_file_too(graph, kind):
    data = export(graph, kind)
    readers = {
        "csv": csv_rows,
        "xlsx": lambda data: sheets(data)["Edges"][1:],
        "parquet": lambda data: pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist(),
        **dict.fromkeys(("mermaid", "dot"), lambda data: re.findall(rb"a\d+ ", data)),
    }
    assert readers.get(kind, json_rows)(data) == []


def test_csv_keeps_text_from_being_misread_and_verbatim_keeps_it_exactly(awkward):
    safe, exact = (export(awkward, "csv", level="column", verbatim=it) for it in (False, True))
    assert (safe[:3], exact[:3]) == (b"\xef\xbb\xbf", b"sou")
    assert sorted(row["source_column"] for row in csv_rows(exact)) == sorted(AWKWARD)
    expected = [f"'{text}" if text in MISREAD else text for text in AWKWARD]
    assert sorted(row["source_column"] for row in csv_rows(safe)) == sorted(expected)
    assert {(row["job_name"], row["run"]) for row in csv_rows(safe)} == {('\'=job "x"', "'0012")}


def test_excel_holds_text_as_text(awkward):
    sheet = openpyxl.load_workbook(io.BytesIO(export(awkward, "xlsx", level="column")))["Edges"]
    cells = sheet["D"][1:]
    assert sorted(unescape(cell.value) for cell in cells) == sorted(AWKWARD)
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_excel_goes_on_to_further_sheets_and_keeps_long_cells(graph, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    steps = [{"type": "DIRECT", "description": letter + "😀" * 4000} for letter in "abcde"]
    made = {f"c{n}": ["a.x"] for n in range(8)} | {"long": [{**field("a.x"), "transformations": steps}]}
    graph.add(run_event("j", 1, ["a"], [dataset("b", lineage=made)]))
    book = sheets(export(graph, "xlsx", level="column"))
    edges = [book[name] for name in ("Edges", "Edges 2", "Edges 3")]
    rows = [dict(zip(sheet[0], row, strict=True)) for sheet in edges for row in sheet[1:]]
    assert ([len(sheet) for sheet in edges], sorted(row["target_column"] for row in rows)) == (
        [5, 5, 2],
        sorted(made),
    )
    [cut], [whole] = (
        [it for it in some if it]
        for some in ([row["expression"] for row in rows], [it.expression for it in graph.edges("column")])
    )
    assert cut.startswith("[cut; whole on the sheet Long texts, number 1] a😀")
    assert len(cut.encode("utf-16-le")) <= 2 * 32_767 < len(whole.encode("utf-16-le"))
    assert "".join(row[2] for row in book["Long texts"][1:]) == whole


def visible(text):
    return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text)


def test_mermaid_has_no_syntax_of_the_users(awkward):
    lines = export(awkward, "mermaid", level="column").decode().splitlines()
    label = r'"((?:[\w .,/-]|#\d+;|<br>)*)"'
    forms = (
        rf"\w+ -->\|{label}\| \w+",
        rf"(?:subgraph )?\w+\[{label}\]",
        r"flowchart LR|end|style about .*|%% [^%<]*",
    )
    assert [line for line in lines if not re.fullmatch("|".join(forms), line)] == []
    labels = re.findall(rf"^a\d+c\d+\[{label}\]$", "\n".join(lines), re.M)
    assert {re.sub(r"#(\d+);", lambda it: chr(int(it[1])), text) for text in labels} == set(
        map(visible, AWKWARD)
    )


def test_dot_has_no_syntax_of_the_users(awkward):
    data = export(awkward, "dot", level="column")
    labels = re.findall(r'^a\d+c\d+ \[label="((?:[^"\\]|\\.)*)"\]$', data.decode(), re.M)
    assert {re.sub(r"\\(.)", r"\1", it).replace("&amp;", "&") for it in labels} == set(map(visible, AWKWARD))
    if shutil.which("dot"):
        drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=data))
        texts = {
            step.get("text") for node in drawn["objects"] if "nodes" not in node for step in node["_ldraw_"]
        }
        assert (texts - {None}, len(drawn["edges"])) == (set(map(visible, AWKWARD)), len(AWKWARD))


@pytest.mark.parametrize("kind", ["csv", "jsonl", "openlineage"])
def test_no_piece_but_the_last_ends_with_a_whole_row(awkward, kind, monkeypatch):
    monkeypatch.setattr(files, "_PIECE_BYTES", 97)
    lines = [line + b"\n" for line in export(awkward, kind).split(b"\n")[:-1]]
    cut = list(files.pieces(iter(lines)))
    assert b"".join(cut) == b"".join(lines)
    for count in range(1, len(cut)):
        sent = b"".join(cut[:count])
        assert not sent.endswith((b"\n", b",true", b",true\r"))
        assert sent.rpartition(b"\n")[2] + b"\n" not in lines


@pytest.mark.parametrize("kind", ExportFormat)
def test_what_is_hidden_is_in_no_format(graph, kind):
    blind = run_event("secret_job", 1, ["b"], ["secret"])
    mixed = run_event(
        "secret_mix",
        1,
        ["b", "secret"],
        [dataset("c", lineage={"x": [field("b.x", "DIRECT/X", expression="secret")]})],
    )
    graph.add(
        copy("j", 1, "a", "b", "x"),
        blind,
        mixed,
        dataset_event(1, dataset("secret", tags=tagged("restricted"))),
    )
    readers = {
        "xlsx": sheets,
        "parquet": lambda data: (it := pyarrow.parquet.read_table(io.BytesIO(data)), it.schema.metadata),
    }
    for asked in ({}, {"dataset": "a", "direction": "downstream"}):
        assert "secret" in str(readers.get(kind, bytes)(export(graph, kind, level="column", **asked)))
        with reading(sensitivity="internal"):
            text = str(readers.get(kind, bytes)(export(graph, kind, level="column", **asked)))
        assert "secret" not in text
        assert ("restricted" if kind.holds_summary else "false") in text


def lineage(graph, level):
    found = (
        (pairs([it]), it.kind, it.subtypes, it.masking, it.expression, it.job) for it in graph.edges(level)
    )
    return sorted(map(str, found))


@pytest.mark.parametrize("seed", range(2))
def test_openlineage_gives_an_empty_node_the_same_graph(graph, tmp_path, seed, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_OUTPUTS", 3)
    monkeypatch.setattr(event_inputs, "_BATCH_EDGES", 1 + 99 * seed)
    run, made = (
        str(uuid.uuid4()),
        {"x": [field("t1.a", "DIRECT/AGGREGATION", expression="sum(a)")], "constant": []},
    )
    both = run_event("both", 1, ["t1", "t2"], [dataset("p", schema=made, lineage=made), "q"], run=run)
    nameless = {"inputs": [{"namespace": HIVE, "name": "t3", "type": "DATASET"}]}
    graph.add(
        *(job.event() for job in random_jobs(seed)),
        both,
        dataset_event(1, dataset("v", lineage=None) | {"facets": {"lineage": nameless}}),
    )
    events = json_rows(export(graph, "openlineage"))
    [event] = [it for it in events if it.get("job", {}).get("name") == "both"]
    assert (event["run"]["runId"], sorted(it["name"] for it in event["outputs"])) == (run, ["p", "q"])
    for event in events:
        check_with_the_client(event)
    with Graph(tmp_path / "empty") as empty:
        empty.add(*events)
        for level in ("table", "column"):
            assert lineage(empty, level) == lineage(graph, level)
        for name, column in [("p", "constant"), ("t13", "a"), ("t9", "b")]:
            walks = [it.up(name, column) for it in (graph, empty)]
            assert len({(tuple(pairs(it.edges)), it.gaps) for it in walks}) == 1


@pytest.mark.parametrize("page", [1, 10])
def test_openlineage_gives_every_schema_but_not_to_every_reader(graph, monkeypatch, page):
    monkeypatch.setattr(pages, "PAGE_OUTPUTS", page)
    a, b = (dataset(name, schema=[f"{name}1", f"{name}2"]) for name in "ab")
    graph.add(dataset_event(0, a), run_event("make", 1, ["a"], [b]))
    graph.add(*(run_event(f"read {n}", 2, ["a", "b"], [f"c{n}"]) for n in range(3)))
    given = [
        [column["name"] for column in it["facets"]["schema"]["fields"]]
        for event in json_rows(export(graph, "openlineage"))
        for it in (*event["inputs"], *event["outputs"])
        if "schema" in it["facets"]
    ]
    assert given == [["a1", "a2"], ["b1", "b2"]]


def test_openlineage_gives_the_schema_that_was_whole_at_the_time(graph):
    def has(name, *columns, **more):
        return dataset(name, schema=columns, **more)

    graph.add(
        run_event("early", 1, [has("only read", "r")], [has("evolved", "a"), has("twice", "x", "X"), "late"]),
        run_event("later", 3, ["only read"], [has("evolved", "b"), has("late", "l"), has("widened", "w")]),
        run_event("reader", 4, [has("widened", "v")], ["tried"]),
        run_event("failed", 4, ["only read"], [has("tried", "t")], "FAIL"),
        run_event(
            "by path", 1, ["only read"], [has("/p", "old", namespace="s3://b", symlink=(HIVE, "linked"))]
        ),
        run_event("by name", 3, ["only read"], [has("linked", "new", namespace=HIVE)]),
    )

    def schemas(**asked):
        return {
            it["name"]: " ".join(column["name"] for column in it["facets"]["schema"]["fields"])
            for event in json_rows(export(graph, "openlineage", **asked))
            for it in (*event["inputs"], *event["outputs"])
            if "schema" in it["facets"]
        }

    assert schemas() == {"evolved": "b", "twice": "x", "late": "l", "widened": "w v", "linked": "new"}
    assert schemas(as_of=at(2)) == {"evolved": "a", "twice": "x", "linked": "old"}


def test_openlineage_keeps_the_filters_and_constants_of_a_table_that_an_endpoint_fills(graph, tmp_path):
    endpoint = {"namespace": "service://shop", "name": "POST /orders", "type": "DATASET"}
    entry = {
        "inputs": [field("a.k", "INDIRECT/FILTER") | {"type": "DATASET"}],
        "fields": {
            "x": {"inputs": [endpoint]},
            "y": {"inputs": [endpoint, field("a.y") | {"type": "DATASET"}]},
            "constant": {"inputs": []},
        },
    }
    graph.add(dataset_event(1, dataset("b") | {"facets": {"lineage": entry}}))
    [event] = json_rows(export(graph, "openlineage"))
    assert sorted(event["dataset"]["facets"]["lineage"]["fields"]) == ["constant", "x", "y"]
    assert sorted(event["dataset"]["facets"]["columnLineage"]["fields"]) == ["constant", "y"]
    with Graph(tmp_path / "empty") as empty:
        expected = ["POST /orders > b.x", "POST /orders > b.y", "a.k > b", "a.y > b.y"]
        assert empty.add(event).columns() == graph.columns() == expected


def test_an_edge_that_two_runs_of_a_job_give_is_once_in_its_event(graph):
    wider = dataset("b", lineage={"x": ["a.x"], "y": ["a.y"]})
    graph.add(copy("j", 1, "a", "b", "x"), run_event("j", 2, ["a"], [wider], "START", run="next"))
    [event] = json_rows(export(graph, "openlineage"))
    fields = event["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert {name: [it["field"] for it in each["inputFields"]] for name, each in fields.items()} == {
        "x": ["x"],
        "y": ["y"],
    }
    assert event["run"]["facets"]["lineageMesh_export"]["run"] == "next"


def check_with_the_client(event):
    """Its classes check ids, times and URLs, and refuse unknown and missing fields."""
    datetime.fromisoformat(event["eventTime"])
    for output in event.get("outputs", ()):
        for column in output["facets"].get("columnLineage", {"fields": {}})["fields"].values():
            for given in column["inputFields"]:
                steps = [lineage_facet.Transformation(**it) for it in given["transformations"]]
                lineage_facet.InputField(**given | {"transformations": steps})
    head = {"eventTime": event["eventTime"], "producer": event["producer"]}
    made = (
        event_v2.RunEvent(**head, run=event_v2.Run(**event["run"]), job=event_v2.Job(**event["job"]))
        if "run" in event
        else event_v2.DatasetEvent(**head, dataset=event_v2.StaticDataset(**event["dataset"]))
    )
    assert made.schemaURL == event["schemaURL"]


def test_a_walk_in_openlineage_makes_no_column_edge_of_a_possible_one(graph, tmp_path):
    graph.add(copy("j", 1, "a", "b", "x"), run_event("blind", 1, ["b"], ["c"]))
    with Graph(tmp_path / "empty") as empty:
        empty.add(*json_rows(export(graph, "openlineage", dataset="a", column="x", direction="downstream")))
        assert (empty.tables(), empty.columns()) == (["a > b", "b > c"], ["a.x > b.x"])


def test_one_name_in_two_regions_stays_two_assets_in_openlineage(graph, tmp_path):
    graph.add(copy("j", 1, "a", "b", "x")).add(copy("j", 2, "c", "b", "x"), region="us")
    with Graph(tmp_path / "empty") as empty:
        empty.add(*json_rows(export(graph, "openlineage")))
        found = {(it.source.name, it.target.namespace[-3:], it.job.namespace) for it in empty.edges("column")}
    assert found == {("a", "/eu", "jobs/eu"), ("c", "/us", "jobs/us")}
