"""lineage-mesh ingest, on SQL files and query logs."""

import csv
import gzip
import io
import json

import pytest

from tests.cli.support import cli
from tests.sql_ingest.support import Place
from tests.support.events import at
from tests.support.processes import run_command

COPY = "INSERT INTO t (x)\nSELECT x FROM s WHERE y = 'a, \"b\"'"
WRONG = "INSERT INTO t (x) SELECT x FROM wrong"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rows, **format):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **format)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["load.sql", "LOAD.HQL", "load.txt"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252", "gzip"])
def test_a_file_is_read_however_it_was_saved(place, tmp_path, name, encoding):
    text = "-- é\r\nINSERT INTO t (größe) SELECT größe FROM s;\r\n\r\nSELECT (;\r\n"
    (tmp_path / name).write_bytes(
        gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding)
    )
    status, report = place.ingest(name)
    assert (status, [(each["file"], each["line"]) for each in report["errors"]]) == (1, [(name, 4)])
    assert place.columns() == ["s.größe > t.größe"]


def test_no_flag_is_needed_and_standard_input_works(node):
    sql = "/* a note */ CREATE VIEW plain_view AS SELECT x FROM plain_table"
    result = run_command("ingest", "-", "--server", node.grpc, stdin=sql)
    assert (result.returncode, result.stdout, result.stderr) == (0, "Accepted 1 statement; rejected 0.\n", "")
    [edge] = node.client.upstream("plain_view", "x").edges
    assert (edge.source.namespace, edge.source.name) == ("sql://default", "plain_table")


def test_flags_complete_names_and_give_the_job_and_time(place, tmp_path):
    (tmp_path / "a.sql").write_text("INSERT INTO ${target} (x) SELECT x FROM s")
    flags = ["--default-db", "d", "--default-schema", "e", "--var", "target=t", "--time", "2025-01-01T01:00Z"]
    place.ingest("a.sql", *flags, "--job", "nightly")
    [edge] = place.edges("table")
    assert (edge.source.name, edge.target.name, edge.job.name, edge.valid_from) == (
        "d.e.s",
        "d.e.t",
        "nightly",
        at(1),
    )


@pytest.mark.parametrize("flags", [["--dialect", "cobol"], ["--var", "x"], ["--time", "noon"]])
def test_a_wrong_flag_is_refused(node, tmp_path, flags):
    (tmp_path / "a.sql").write_text(COPY)
    result = cli("ingest", "a.sql", "--server", node.grpc, *flags)
    assert result.exit_code == 2
    assert flags[0].lstrip("-") in result.stderr


def test_a_file_is_one_job_however_it_is_reached(place, tmp_path, monkeypatch):
    for folder in ("repo/.git", "repo/a", "repo/b"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "repo/a/load.sql").write_text(WRONG)
    (tmp_path / "repo/b/load.sql").write_text("CREATE VIEW v AS SELECT * FROM w")
    (tmp_path / "repo/b/tables.sql").write_text("CREATE TABLE w (x int)")
    (tmp_path / "repo/b/seed.csv").write_text("id,name\n1,a\n")
    status, report = place.ingest("repo")
    assert (status, report["accepted"], report["unresolved"], len(report["skipped"])) == (0, 3, 0, 2)
    (tmp_path / "repo/a/load.sql").write_text(COPY)
    monkeypatch.chdir(tmp_path / "repo/a")
    place.ingest("load.sql")
    edges = sorted((edge.source.name, edge.job.name) for edge in place.edges("table"))
    assert edges == [("public.s", "repo/a/load.sql"), ("public.w", "repo/b/load.sql")]


def test_a_cut_archive_replaces_nothing(place, tmp_path):
    (tmp_path / "a.sql.gz").write_bytes(gzip.compress(COPY.encode())[:-6])
    status, report = place.ingest("a.sql.gz")
    assert (status, report["accepted"]) == (1, 0)


# Each system's row for a query that worked, what differs in one that failed, and the names that result.
LOGS = {
    "snowflake": (
        {
            "QUERY_ID": "01",
            "QUERY_TEXT": COPY,
            "DATABASE_NAME": "D",
            "SCHEMA_NAME": "E",
            "USER_NAME": "ana",
            "SESSION_ID": 5,
            "EXECUTION_STATUS": "SUCCESS",
            "ERROR_CODE": None,
            "START_TIME": "2024-12-31 17:00:00.000 -0800",
        },
        {"QUERY_ID": "02", "QUERY_TEXT": WRONG, "EXECUTION_STATUS": "FAIL", "ERROR_CODE": "002003"},
        "d.e.",
    ),
    "bigquery": (
        {
            "creation_time": "2025-01-01 01:00:00.000000 UTC",
            "project_id": "d",
            "user_email": "ana",
            "job_id": "j1",
            "query": "INSERT INTO e.t (x) SELECT x FROM e.s",
            "state": "DONE",
            "error_result": None,
        },
        {"job_id": "j2", "query": WRONG, "error_result": {"reason": "notFound"}},
        "d.e.",
    ),
    "clickhouse": (
        {
            "type": "QueryFinish",
            "event_time": "2025-01-01 01:00:00",
            "current_database": "d",
            "query": COPY,
            "exception_code": 0,
            "user": "ana",
            "query_id": "a",
        },
        {"type": "ExceptionBeforeStart", "query": WRONG, "exception_code": 60, "query_id": "b"},
        "d.",
    ),
    "trino": (
        {
            "query_id": "q1",
            "state": "FINISHED",
            "user": "ana",
            "query": COPY,
            "catalog": "d",
            "schema": "e",
            "created": "2025-01-01 01:00:00.000 UTC",
        },
        {"query_id": "q2", "state": "FAILED", "query": WRONG},
        "d.e.",
    ),
    "databricks": (
        {
            "statement_id": "s1",
            "executed_by": "ana",
            "execution_status": "FINISHED",
            "statement_text": COPY,
            "start_time": "2025-01-01T01:00:00.000+00:00",
        },
        {"statement_id": "s2", "execution_status": "CANCELED", "statement_text": WRONG},
        "default.",
    ),
    "plain": (
        {"SQL": COPY, "User": "ana", "time": 1735693200000, "status": "ok"},
        {"SQL": WRONG, "status": "error"},
        "",
    ),
}


@pytest.mark.parametrize("form", [table, json_lines])
@pytest.mark.parametrize("system", LOGS)
def test_each_systems_log_is_read(node, tmp_path, system, form):
    good, failed, prefix = LOGS[system]
    place = Place(node, "warehouse")
    (tmp_path / "log").write_text(form([good, good | failed]))
    status, report = place.ingest("log")
    assert (status, report["accepted"], report["failed_queries"]) == (0, 1, 1)
    [edge] = place.edges("table")
    assert (edge.source.name, edge.target.name, edge.valid_from) == (f"{prefix}s", f"{prefix}t", at(1))
    [writer] = place.asset(edge.target.name).writers
    assert (writer.owners[0].name, writer.engine) == ("ana", system.replace("plain", "ansi"))
    assert place.ingest("log")[1]["duplicates"] == 1


def csvlog(session, severity, message, query=""):
    row = [
        "2025-01-01 02:00:00.000 CET",
        "ana",
        "d",
        7,
        "[local]",
        session,
        1,
        "",
        "",
        "",
        0,
        severity,
        "00000",
    ]
    text = io.StringIO()
    csv.writer(text).writerow([*row, message, *[""] * 5, query, "", "", "psql", "client backend", "", 0])
    return text.getvalue()


def jsonlog(session, severity, message, query=None):
    row = {"timestamp": "2025-01-01 01:00:00.000 UTC", "dbname": "d", "session_id": session, "query_id": 0}
    return json_lines([row | {"error_severity": severity, "message": message, "statement": query}])


@pytest.mark.parametrize("line", [csvlog, jsonlog])
def test_a_postgres_log_has_sessions_and_reports_failures_afterwards(place, tmp_path, line):
    rows = [
        ("a.1", "LOG", "connection authorized: user=ana"),
        ("a.1", "LOG", "statement: SET search_path TO e"),
        ("a.1", "LOG", "statement: CREATE TEMP TABLE tmp AS SELECT x FROM s"),
        ("b.2", "LOG", "execute <unnamed>: INSERT INTO other (x) SELECT x FROM tmp WHERE x = $1"),
        ("a.1", "LOG", f"statement: {WRONG}"),
        ("a.1", "ERROR", 'relation "wrong" does not exist', WRONG),
        ("a.1", "LOG", "duration: 1.5 ms  statement: INSERT INTO t (x) SELECT x FROM tmp"),
    ]
    (tmp_path / "postgresql.log").write_text("".join(line(*row) for row in rows))
    assert place.ingest("postgresql.log")[0] == 0
    assert place.tables() == ["d.e.s > d.e.t", "d.public.tmp > d.public.other"]


def test_mysqls_general_log_follows_each_connections_database(node, tmp_path):
    place = Place(node, "mysql")
    (tmp_path / "general.log").write_text(
        "/usr/sbin/mysqld, Version: 8.0.40 (MySQL Community Server - GPL). started with:\n"
        "Tcp port: 3306  Unix socket: /var/run/mysqld/mysqld.sock\n"
        "Time                 Id Command    Argument\n"
        "2025-01-01T01:00:00.000001Z\t    8 Connect\tana@localhost on d using Socket\n"
        "2025-01-01T01:00:00.000002Z\t    9 Init DB\te\n"
        f"2025-01-01T01:00:00.000003Z\t    8 Query\t{COPY}\n"
        f"2025-01-01T01:00:00.000004Z\t    9 Query\t{COPY}\n"
        "2025-01-01T01:00:00.000005Z\t    8 Quit\t\n"
    )
    assert place.ingest("general.log")[0] == 0
    assert place.tables() == ["d.s > d.t", "e.s > e.t"]


OTHER_FORMS = {
    "pg_stat_statements": table([{"userid": 10, "queryid": -42, "query": COPY + " AND z = $1", "calls": 9}]),
    "trino listener": json_lines(
        [{"metadata": {"query": COPY, "queryState": "FINISHED"}, "context": {"user": "ana"}}]
    ),
    "clickhouse tabs": "type\tcurrent_database\tquery\nQueryStart\td\tSELECT (\n"
    "QueryFinish\td\tINSERT INTO t (x)\\nSELECT x FROM s WHERE y = \\'\"\\'\n",
    "mysql table": table([{"thread_id": 1, "command_type": "Query", "argument": f"0x{COPY.encode().hex()}"}]),
    "one column": "query\nINSERT INTO t (x, y) SELECT x, 1 FROM s\n",
}


@pytest.mark.parametrize("form", OTHER_FORMS)
def test_other_forms_of_log_are_read(place, tmp_path, form):
    (tmp_path / "log").write_text(OTHER_FORMS[form])
    status, report = place.ingest("log")
    assert (status, report["accepted"], report["unresolved"]) == (0, 1, 0)
    assert [edge.source.column for edge in place.edges("column", indirect=False)] == ["x"]


def test_rows_run_in_order_of_time_though_the_newest_is_first(place, tmp_path):
    queries = [
        ("01:00:00", "CREATE TEMP TABLE tmp AS SELECT x FROM s"),
        ("01:00:01", "CREATE TABLE t_new AS SELECT x FROM tmp"),
        ("01:00:01", "DROP TABLE t"),
        ("01:00:01", "ALTER TABLE t_new RENAME TO t"),
        ("01:00:02", "DROP TABLE tmp"),
    ]
    rows = [{"query": sql, "start_time": f"2025-01-01 {time}", "session_id": 1} for time, sql in queries]
    (tmp_path / "log.csv").write_bytes(
        ("Exported today\r\n" + table(rows[::-1], delimiter=";")).encode("utf-16")
    )
    assert place.ingest("log.csv")[0] == 0
    assert place.columns() == ["s.x > t.x"]


def test_bad_rows_are_located_and_spare_the_rest(place, tmp_path):
    (tmp_path / "log.csv").write_text(
        'query,time\n"SELECT 1,\n2",2025-01-01\nSELECT a, b FROM t,2025-01-01\nSELECT 1,01/02/2025\n'
        f'SELECT (,2025-01-01\n{WRONG},2025-01-01\n"SELECT cut'
    )
    status, report = place.ingest("log.csv")
    assert (status, report["accepted"]) == (1, 2)
    assert [(each["line"], each["field"]) for each in report["errors"]] == [
        (4, None),
        (5, "time"),
        (6, None),
        (8, None),
    ]
