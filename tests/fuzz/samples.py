"""Valid input of every kind."""

import json
import re
from pathlib import Path

from tests.support import dbt, spans
from tests.support.events import DB, HIVE, dataset, dataset_event, field, run_event

_TESTS = Path(__file__).parent.parent
_COMPANY = _TESTS.parent / "examples" / "company"


def _lines(pattern):
    files = sorted(_COMPANY.glob(pattern))
    return [json.loads(line) for path in files for line in path.read_text().splitlines()]


_OUTPUT = dataset(
    "t",
    schema=["x", "y"],
    lineage={"x": [field("a.x", "INDIRECT/JOIN")]},
    renamed="old",
    tags={"tags": [{"key": "k", "value": "v", "field": "x"}]},
    ownership={"owners": [{"name": "team:a"}]},
    subset={"outputCondition": {"partitions": [{"dimensions": {"day": 1}}]}},
    dataQualityAssertions={"assertions": [{"assertion": "unique", "column": "x", "success": False}]},
    outputStatistics={"rowCount": 1, "columnMetrics": {"x": {"nullCount": 0}}},
)
EVENTS = [
    *(event for event in _lines("*/*.jsonl") if "eventTime" in event),
    dataset_event(1, _OUTPUT),
    *[
        run_event(
            "j",
            1,
            [dataset("a", schema=["x"], symlink=(HIVE, "h"))],
            [_OUTPUT],
            parent="p",
            run_facets={"nominalTime": {"nominalStartTime": "2025-01-01"}, "errorMessage": {"message": "m"}},
            lineage={
                "entries": [{"type": "JOB", "inputs": [{"namespace": DB, "name": "a", "type": "DATASET"}]}]
            },
            sql={"query": "insert into t select x, x + 1 as y from a where x > 0"},
        )
    ]
    * 5,
]
DECLARATION = json.loads((_COMPANY / "us" / "dashboards.json").read_text())
APPLICATION = (_COMPANY / "us" / "support-desk.yaml").read_text()
CATALOG = (_COMPANY / "catalog.yaml").read_text()
SCRIPT = (_COMPANY / "eu" / "refunds.sql").read_text()
# Dialect and text.
STATEMENTS = [
    (path.stem, re.sub(r"^-- .*\n?", "", case.partition("\n")[2], flags=re.M))
    for path in sorted((_TESTS / "sql" / "cases").glob("*.sql"))
    for case in path.read_text().split("\n== ")[1:]
]
SQL_REQUEST = {
    "scripts": [
        {"sql": SCRIPT, "namespace": DB, "dialect": "postgres", "job": "j", "event_time": "2025-01-01"},
        {
            "sql": "insert into t select ${c} from s",
            "namespace": DB,
            "variables": {"c": "x"},
            "default_db": "d",
        },
    ]
}
QUERY_LOGS = [
    "QUERY_ID,QUERY_TEXT,DATABASE_NAME,EXECUTION_STATUS,END_TIME\n"
    '1,"insert into t\nselect ""x"" from s",d,SUCCESS,'
    "2025-01-01 00:00:00.000 -0800\n2,select 1,d,FAIL,2025-01-02\n",
    "query\tcurrent_database\tevent_time\ninsert into t\\nselect x from s\td\t2025-01-01 00:00:00\n",
    "Time                 Id Command    Argument\n2025-01-01T00:00:00.000000Z\t    8 Init DB\td\n"
    "2025-01-01T00:00:01.000000Z\t    8 Query\tinsert into t\nselect x from s\n",
    {"query": "insert into t select x from s", "job_id": "1", "end_time": 1735689600000, "user_email": "a"},
]

_SOURCE = dbt.node("source.raw.orders", columns={"id": {"name": "id", "description": "d", "tags": ["a"]}})
_MODEL = dbt.node(
    "model.m", "select id from dw.raw.orders", "source.raw.orders", tags=["t"], meta={"owner": "a"}
)
_SNAPSHOT = dbt.node("snapshot.s", "select * from dw.main.m", "model.m", config={"unique_key": "id"})
_TEST = dbt.node("test.t", "select id from dw.main.m", "model.m", column_name="id")
ARTIFACTS = [
    dbt.manifest(
        1, _SOURCE, _MODEL, _SNAPSHOT, _TEST, dbt.node("exposure.e", None, "model.m", type="dashboard")
    ),
    dbt.catalog(2, (_SOURCE, "id"), (_MODEL, "id")),
    dbt.results(3, {"model.m": "success", "test.t": "fail"}, adapter_response={"rows_affected": 1}),
]

_SENT = spans.producer("events")
OTLP = spans.request(
    spans.flat(
        spans.server(
            "a",
            "GET /orders/{id}",
            spans.client("POST http://b:80/pay/17", spans.server("b", "POST /pay/{id}", _SENT)),
            spans.sql("UPDATE t SET x = 1 WHERE y = 2"),
            spans.command("redis", "GET cart:17"),
            spans.command("elasticsearch", "", **{"url.full": "http://e:9200/logs-2025.01.01/_search"}),
            spans.command("mongodb", '{"find": "c"}'),
        ),
        spans.consumer("c", "events", links=[_SENT]),
    )
)
OTLP_PROTOBUF = spans.as_protobuf(OTLP)
_ZIPKIN = {"traceId": "1" * 32, "timestamp": 1735689600000000, "localEndpoint": {"serviceName": "a"}}
ZIPKIN = [
    {
        **_ZIPKIN,
        "id": "1" * 16,
        "kind": "SERVER",
        "name": "get /a",
        "shared": True,
        "tags": {"http.path": "/a/1"},
    },
    {
        **_ZIPKIN,
        "id": "2" * 16,
        "parentId": "1" * 16,
        "kind": "CLIENT",
        "remoteEndpoint": {"serviceName": "db", "ipv4": "10.0.0.1", "port": 3306},
        "tags": {"sql.query": "select x from t"},
    },
]
