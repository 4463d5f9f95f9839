"""The routes for SQL, their limits, and the parsing processes."""

import gzip
import os
import signal
from pathlib import Path

import pytest

from lineage_mesh.model.requests import SqlScript
from tests.sql_ingest.support import Place, metric
from tests.support.processes import eventually

COPY = "INSERT INTO t (x) SELECT x FROM s"
needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds processes in /proc")


def post(place, parameters=None, **body):
    parameters = {"namespace": place.namespace, **(parameters or {})}
    return place.node.http.post("/v1/lineage/sql", params=parameters, **body)


def workers(node):
    tasks = Path(f"/proc/{node.process.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    "body",
    [
        {"content": COPY},
        {"content": gzip.compress(COPY.encode("utf-16"))},
        {"json": {"sql": COPY}},
        {"json": {"scripts": [{"sql": COPY, "event_time": "2025-01-01"}], "job": "copy"}},
    ],
)
def test_rest_takes_text_or_json(place, body):
    answer = post(place, **body)
    assert (answer.status_code, answer.json()["accepted"]) == (200, 1)
    assert place.columns() == ["s.x > t.x"]


def test_variables_are_parameters_too(place):
    post(
        place,
        {"var": ["db=dw", "n=a=b"]},
        content="INSERT INTO ${db}.t (x) SELECT x FROM s WHERE '${n}' > ''",
    )
    assert place.tables() == ["s > dw.t"]


def test_each_bad_script_is_named_and_spares_the_rest(place):
    scripts = [
        {"sql": f"{COPY};\n\nSELECT (;\n{COPY}"},
        {"sql": COPY, "dialect": "cobol"},
        {"sql": COPY, "event_time": "noon"},
        {"sql": COPY, "databse": "x"},
        {"job": "no text"},
        {"sql": COPY, "job": "twice"},
        {"sql": COPY, "job": "twice"},
    ]
    receipt = post(place, json={"scripts": scripts}).json()
    assert [(each["index"], each["line"], each["field"]) for each in receipt["errors"]] == [
        (0, 3, "sql"), (1, None, "dialect"), (2, None, "event_time"), (3, None, "databse"), (4, None, "sql"),
        (6, None, "job"),
    ]  # fmt: skip
    assert (receipt["accepted"], receipt["rejected"]) == (3, 6)


def test_a_request_with_nothing_usable_is_refused(place):
    assert post(place, content="SELECT (").status_code == 400
    assert post(place, content='{"sql": ').json()["field"] == "body"
    assert post(place, {"dialet": "hive"}, content=COPY).json()["field"] == "dialet"
    assert "/v1/lineage/sql" in place.node.http.get("/openapi.json").json()["paths"]


def test_a_query_with_a_time_is_recognised_again(place):
    assert [place.send(COPY, hours=1).duplicates for _ in range(2)] == [0, 1]


def test_lines_count_from_the_script_and_not_its_setup(place):
    [problem] = place.send("\nSELECT x\nFROM FROM", setup="SET search_path = a;\n\n").errors
    assert problem.line == 2
    assert problem.reason.endswith("on line 3")


def test_like_statements_hit_the_cache(place):
    before = metric(place.node, 'lineage_sql_cache_lookups_total{result="miss"')
    queries = [SqlScript(f"SELECT x FROM cached WHERE y = {n}", None, place.namespace) for n in range(300)]
    assert place.node.client.ingest_sql(queries).accepted == 300
    assert metric(place.node, 'lineage_sql_cache_lookups_total{result="miss"') == before + 1


@pytest.mark.parametrize(
    "slow",
    [
        "SELECT " + ", ".join(f"c{n} + 1 AS d{n}" for n in range(150_000)) + " FROM s",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
    ],
    ids=["long", "deep"],
)
def test_a_statement_beyond_the_limits_does_not_sink_its_script(mesh, slow):
    limits = {"LINEAGE_MESH_SQL__STATEMENT_SECONDS": "0.4", "LINEAGE_MESH_SQL__MAX_SCRIPT_MIB": "4"}
    place = Place(mesh.node("eu", **limits))
    receipt = place.send(f"{COPY};\n{slow};\nINSERT INTO u (x) SELECT x FROM t", "slow.sql")
    assert (receipt.accepted, [each.line for each in receipt.errors]) == (2, [2])
    assert place.columns() == ["s.x > t.x", "t.x > u.x"]
    [problem] = place.send(COPY + " " * (4 << 20)).errors
    assert "sql.max_script_mib" in problem.reason


def test_sending_a_file_again_after_raising_the_limit_fills_it_in(mesh):
    sql = "CREATE VIEW v AS SELECT " + ", ".join(f"c{n} + 1 AS d{n}" for n in range(8000)) + " FROM s"
    place = Place(mesh.node("eu", LINEAGE_MESH_SQL__STATEMENT_SECONDS="0.03"))
    assert place.send(sql, "wide.sql").rejected == 1
    place.node.stop()
    place.node = mesh.node("eu")
    assert place.send(sql, "wide.sql").rejected == 0
    assert len(eventually(place.columns)) == 8000


@needs_proc
def test_workers_start_when_needed_are_replaced_and_end_with_their_node(mesh):
    place = Place(mesh.node("eu"))
    assert workers(place.node) == []
    for how in (signal.SIGTERM, signal.SIGKILL):
        place.send(f"{COPY} WHERE x = {how}")
        [first] = workers(place.node)
        os.kill(first, signal.SIGKILL)
        assert place.send(f"{COPY} WHERE x = 1{how}").accepted == 1
        [second] = workers(place.node)
        place.node.stop(how)
        eventually(lambda second=second: not is_running(second))
        place.node = mesh.node("eu", name=how.name)
