import gzip
import json
import subprocess
from pathlib import Path

import pytest

from tests.cli.support import cli, lines
from tests.support.processes import COMMAND

SCRIPT = "INSERT INTO dw.t\nSELECT md5(é), y FROM ods.s WHERE y > 0"
SCHEMA = {"dw.t": {"a": "string", "b": "int"}}
REPORTED = Path(__file__).parent / "cases" / "reported.jsonl"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def direct(answer):
    return {(edge["source"], edge["target"]) for edge in answer["columns"] if edge["kind"] == "direct"}


def test_the_reported_cases_are_right():
    result = subprocess.run(
        [COMMAND, "parse", "--jsonl", "-"], input=REPORTED.read_bytes(), capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")
    cases = map(json.loads, REPORTED.read_text().splitlines())
    for case, answer in zip(cases, map(json.loads, result.stdout.splitlines()), strict=True):
        expect = case["expect"]
        assert (answer["id"], answer["inputs"], answer["outputs"]) == (
            case["id"],
            expect["inputs"],
            expect["outputs"],
        )
        assert direct(answer) == set(map(tuple, expect["columns"])), case["id"]
        assert not {"error", "unresolved"} & set(answer)


def test_a_script_is_shown_as_text(write):
    result = cli(
        "parse", "--dialect", "hive", "--schema", write("s.json", json.dumps(SCHEMA)), write("q.sql", SCRIPT)
    )
    assert result.exit_code == 0
    assert [line.split() for line in result.stdout.splitlines()] == [
        ["reads", "ods.s"],
        ["writes", "dw.t"],
        [],
        ["Columns"],
        ["target", "source", "how", "expression"],
        ["dw.t", "ods.s.y", "filter", "y", ">", "?"],
        ["dw.t.a", "ods.s.é", "transformation,", "masked", "md5(é)"],
        ["dw.t.b", "ods.s.y", "identity"],
    ]


@pytest.mark.parametrize(
    "saved",
    [
        SCRIPT.encode("utf-8-sig"),
        SCRIPT.encode("utf-16"),
        SCRIPT.encode("cp1252"),
        gzip.compress(SCRIPT.encode()),
    ],
    ids=["bom", "utf-16", "windows", "gzip"],
)
@pytest.mark.parametrize("schema", ["CREATE TABLE dw.t (a TEXT, b INT);", '{"dw": {"t": ["a", "b"]}}'])
def test_files_as_people_save_them(write, saved, schema):
    result = cli("parse", write("q.sql", saved), "--schema", write("schema", schema), "--format", "json")
    assert direct(json.loads(result.stdout)) == {("ods.s.é", "dw.t.a"), ("ods.s.y", "dw.t.b")}


def test_a_failed_statement_exits_1_and_the_rest_is_shown(write):
    result = cli("parse", write("q.sql", f"{SCRIPT};\noops"))
    assert (result.exit_code, result.stderr) == (1, "Error: line 3: no statement starts with 'oops'\n")
    assert "the columns of dw.t  columns not known; give --schema" in result.stdout


def test_a_bad_case_has_an_error_and_the_others_their_answers(write):
    cases = lines({"id": 1}, {"id": 2, "sql": "SELECT 1", "dialect": "cobol"}) + "{oops\n"
    cases += lines({"id": 4, "sql": "SELECT x FROM s; oops", "default_db": "d"})
    answers = [
        json.loads(line) for line in cli("parse", "--jsonl", write("c.jsonl", cases)).stdout.splitlines()
    ]
    assert [(answer["id"], answer["inputs"]) for answer in answers] == [
        (1, []),
        (2, []),
        (None, []),
        (4, ["d.s"]),
    ]
    for answer, cause in zip(answers, ("field `sql`", "'cobol'", "line 3", "'oops'"), strict=True):
        assert cause in answer["error"]


def test_usage_errors_exit_2(write):
    script = write("q.sql", SCRIPT)
    for arguments, cause in (
        ([], "give either a SQL file or --jsonl"),
        (["missing.sql"], "no such file"),
        ([script, "--dialect", "cobol"], "is not one of"),
        ([script, "--schema", write("s.json", '{"t": 1}')], "t is not a map"),
        ([write("image.sql", b"\x89PNG\0\1\2")], "is not text"),
    ):
        result = cli("parse", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
