"""Exports through the command, the client and REST, on a node with the example company's events."""

import json
import os
import sys
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from lineage_mesh.analysis.export import csv_rows
from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.exports import ExportFormat
from tests.cli.support import cli
from tests.security.support import node_in_thread, web_of
from tests.support.processes import eventually

COMPANY = Path(__file__).parents[2] / "examples/company"
WALK = ("daily_revenue", "--upstream", "--column", "revenue_usd")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with node_in_thread(tmp_path_factory.mktemp("exports")) as server:
        files = [COMPANY / "eu/traces.jsonl", COMPANY / "eu/spark.jsonl", COMPANY / "us"]
        assert cli("ingest", "--server", server.grpc, *files).exit_code == 0
        with LineageClient(server.grpc, attempts=1) as client, web_of(server) as web:
            yield SimpleNamespace(
                client=client, web=web, export=lambda *it: cli("export", "--server", server.grpc, *it)
            )


@pytest.mark.parametrize("kind", ExportFormat)
def test_the_suffix_picks_the_format_and_the_summary_is_in_the_file_or_beside_it(node, tmp_path, kind):
    file = tmp_path / f"Audit{kind.suffix.upper()}"
    report = json.loads(node.export(*WALK, "-o", file, "--format", "json").stdout)
    assert (report["question"]["format"], report["size"]) == (kind, file.stat().st_size)
    assert report["edges"] == len(node.client.upstream("daily_revenue", "revenue_usd").edges)
    beside = [json.loads(it.read_text()) for it in tmp_path.iterdir() if it != file]
    assert beside == ([] if kind.holds_summary else [report])


def test_standard_output_has_the_same_bytes_as_a_download(node):
    printed = node.export(*WALK, "--as-of", "2025-03-31")
    asked = {
        "dataset": "daily_revenue",
        "column": "revenue_usd",
        "direction": "upstream",
        "as_of": "2025-03-31",
    }
    response = node.web.get("/v1/export", params=asked)
    assert printed.stdout_bytes == response.content
    assert f"{response.text.count(chr(10)) - 1} edges. Scope: region:eu" in printed.stderr
    assert (
        response.headers["content-disposition"]
        == 'attachment; filename="lineage-upstream-20250331T000000Z.csv"'
    )
    assert json.loads(response.headers["x-lineage-summary"])["scope"] == "region:eu"
    documented = node.web.get("/openapi.json").json()["paths"]["/v1/export"]["get"]
    assert set(asked) < {it["name"] for it in documented["parameters"]}
    assert "text/csv" in documented["responses"]["200"]["content"]


def test_endpoints_calls_and_dashboards_come_back_from_openlineage(node, tmp_path):
    def edges(client):
        every = (it for level in ("table", "column") for it in client.edges(level))
        ends = ("source", "target")
        return {
            (*((getattr(it, end).name, getattr(it, end).column) for end in ends), it.kind, it.subtypes)
            for it in every
        }

    (folder := tmp_path / "exported").mkdir()
    node.client.export(folder / "all.openlineage.jsonl")
    with node_in_thread(tmp_path) as empty, LineageClient(empty.grpc) as client:
        assert cli("ingest", "--server", empty.grpc, folder).exit_code == 0
        assert edges(client) == edges(node.client)
    assert {"request", "response", "direct", "indirect"} <= {it[2] for it in edges(node.client)}


def test_a_stream_that_breaks_leaves_the_old_file_and_no_new_one(node, tmp_path, monkeypatch):
    def breaking(source, write=csv_rows.write):
        yield from write(source)
        raise UnavailableError("the store has gone")

    file = tmp_path / "edges.csv"
    node.client.export(file)
    before = {it: it.read_bytes() for it in tmp_path.iterdir()}
    monkeypatch.setattr(csv_rows, "write", breaking)
    for target in (file, tmp_path / "new.csv"):
        result = node.export("-o", target)
        assert (result.exit_code, result.stderr) == (2, "Error: the export broke off: the store has gone\n")
    assert {it: it.read_bytes() for it in tmp_path.iterdir()} == before
    heading, *_, last = node.export().stdout.splitlines()
    assert last.count(",") < heading.count(",")
    with pytest.raises(httpx.RemoteProtocolError):
        node.web.get("/v1/export")


def test_an_export_that_nobody_reads_any_more_is_let_go(node, monkeypatch):
    ended = []

    def endless(source):
        try:
            yield from repeat(b"row," * 100_000)
        finally:
            ended.append(source)

    monkeypatch.setattr(csv_rows, "write", endless)
    with node.web.stream("GET", "/v1/export") as response:
        next(response.iter_bytes())
    with pytest.raises(ZeroDivisionError):
        node.client.export(SimpleNamespace(write=lambda data: 1 / 0))
    eventually(lambda: len(ended) == 2)


def test_a_link_is_followed_and_a_pipe_is_not_replaced(node, tmp_path):
    (tmp_path / "link.dot").symlink_to("real.dot")
    size = node.client.export(tmp_path / "link.dot").size
    assert ((tmp_path / "link.dot").is_symlink(), (tmp_path / "real.dot").stat().st_size) == (True, size)
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        size = node.client.export(pipe).size
        assert (len(reader.read()), pipe.is_fifo(), len(list(tmp_path.iterdir()))) == (size, True, 3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["edges.csv"], "a file to write goes after -o"),
        (["--upstream"], "direction: is for a walk"),
        (["--region", "eu"], "region: is for a walk"),
        (["--format", "pdf"], "format: must be one of csv, xlsx"),
        (["-o", "edges.txt"], "format: is required, unless the file ends in"),
        (["-o", "nowhere/edges.csv"], "cannot write nowhere/edges.csv: No such file"),
        (["-o", ".", "--format", "csv"], "Is a directory"),
        (["daily_revenu", "--downstream", "-o", "edges.csv"], "Did you mean"),
        (["--as-of", "Tuesday"], "ISO 8601"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(node, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    result = node.export(*arguments)
    assert (result.exit_code, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert words in result.stderr


def test_rest_names_the_parameter_at_fault(node):
    for query, field in [("format=pdf", "format"), ("dataset=a", "direction"), ("limit=1", "limit")]:
        response = node.web.get(f"/v1/export?{query}")
        assert (response.status_code, response.json()["field"]) == (400, field)


def test_parquet_without_pyarrow_says_what_to_install(node, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "lineage_mesh.analysis.export.parquet", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InvalidInputError, match=r"the extra \[parquet\]"):
        node.client.export(tmp_path / "edges.parquet")
