import json

import pytest

from lineage_mesh.model.errors import InvalidInputError
from mesh_cli.job_lists.jobs import read_job_list

DAGS = [
    {"dag_id": "load_orders", "fileloc": "/dags/a.py", "owners": ["etl"], "is_paused": "False"},
    {"dag_id": "2024", "fileloc": "/dags/b.py", "owners": [], "is_paused": None},
    {"dag_id": "old", "fileloc": "/dags/c.py", "owners": ["etl"], "is_paused": "True"},
]
LOG = "[2025-04-01T10:00:00.000+0000] {dagbag.py:588} INFO - Filling up the DagBag from /dags\n"
LISTS = {
    "names": "# nightly\nload_orders  # the first\n\n  2024\n",
    "pasted": "```yaml\n- load_orders\n- 2024\n```\n",
    "dated rows": "created,name\n2025-04-01 10:00:00 UTC,load_orders\n2025-04-01 11:00:00 UTC,2024\n",
    "one column": "Job Name\nload_orders\n2024\n",
    "airflow's table": LOG
    + """/lib/airflow/configuration.py:859 FutureWarning: section/key has been deprecated
dag_id   | fileloc    | owners | is_paused
=========+============+========+==========
load_ord | /dags/a.py | etl    | False
ers      |            |        |
2024     | /dags/b.py |        | None
old      | /dags/c.py | etl    | True

""",
    "airflow's plain": "dag_id       filepath    owner    paused\nload_orders  a b.py      etl      False\n"
    "2024         b.py                 False\nold          c.py        etl      True\n",
    "airflow's json": LOG + json.dumps(DAGS),
    "airflow's api": json.dumps({"dags": DAGS, "total_entries": 3}, indent="\t"),
    "airflow's pages": "".join(json.dumps({"dags": it, "total_entries": 3}) for it in (DAGS[:1], DAGS[1:])),
    "airflow 3": json.dumps([*DAGS, {"dag_id": "gone", "is_paused": False, "is_stale": True}]),
    "airflow's yaml": "- dag_id: load_orders\n  is_paused: 'False'\n- dag_id: 2024\n"
    "- dag_id: old\n  is_paused: true\n",
    "yaml names": "---\njobs:\n  - load_orders\n  - 2024\n",
    "yaml mapping": "jobs:\n  load_orders: {every: 1d}\n  2024:\n  old: {enabled: false}\n",
    "json names": '["load_orders", "2024"]',
    "databricks": json.dumps(
        {"jobs": [{"job_id": 7, "settings": {"name": it}} for it in ("load_orders", "2024")]}
    ),
    "databricks' pages": '{"jobs": [{"settings": {"name": "load_orders"}}], "next_page_token": "x"}\n'
    '{"jobs": [{"settings": {"name": "2024", "schedule": {"pause_status": "UNPAUSED"}}},'
    '{"settings": {"name": "old", "schedule": {"pause_status": "PAUSED"}}}], "has_more": false}',
    "dbt ls": "10:00:00  Running with dbt=1.9.0\n"
    '{"unique_id": "load_orders", "name": "x", "resource_type": "model"}\n{"unique_id": "2024"}\n'
    '{"unique_id": "source.a", "resource_type": "source"}\n',
    "excel": 'Export: all jobs;;\n;;\nOwner;Name;Paused\n"a; b";load_orders;no\n;;\n;2024;\nc;old;yes\n',
    "tabs": "job\towner\nload_orders\tetl\n2024\t\n",
    "psql": "   dag_id    | is_paused\n-------------+-----------\n load_orders | f\n"
    " 2024        | f\n old | t\n(3 rows)\n",
    "markdown": "| Job | Owner |\n|---|:--|\n| load_orders | etl |\n| 2024 | |\n",
    "kubectl": "NAME          SCHEDULE    SUSPEND   ACTIVE\nload_orders   0 3 * * *   False     0\n"
    "2024          @hourly     False     1\nold           @daily      True      0\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", paused=False):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        return read_job_list(str(tmp_path / "list"), paused=paused).jobs

    return read


@pytest.mark.parametrize("kind", LISTS)
def test_lists_as_people_get_them(read, kind):
    for text, encoding in ((LISTS[kind], "utf-8"), (LISTS[kind].replace("\n", "\r\n"), "utf-16")):
        assert [each.name for each in read(text, encoding)] == ["load_orders", "2024"]


def test_what_a_row_says_goes_before_the_flags(read):
    text = "dag_id,region,owners,every,schedule,is_paused\n"
    text += 'a,us,"x, y",6h,,\nb,,,,30 2 * * 1-5,\nc,,,,Dataset,true\n'
    defaults = {"region": "eu", "namespace": None, "engine": None, "every": "2d"}
    said = [each.annotation(defaults) for each in read(text, paused=True)]
    assert [(it.job.region, it.engine, it.every, it.owners) for it in said] == [
        ("us", "airflow", "6h", ("x", "y")),
        ("eu", "airflow", "7d", ()),
        ("eu", "airflow", "2d", ()),
    ]


@pytest.mark.parametrize(
    ("schedule", "every"),
    [
        ({"__type": "CronExpression", "value": "0 3 * * *"}, "1d"),
        ({"__type": "TimeDelta", "days": 1, "seconds": 60, "microseconds": 0}, "1d 60s"),
        ({"quartz_cron_expression": "20 30 * * * ?"}, "1h"),
        ({"quartz_cron_expression": "0 0 6 ? * MON *"}, "7d"),
        ("0 6 * * 1#2", "35d"),
        ("0 6 * * 5L", "35d"),
        ("@once", ""),
    ],
)
def test_a_schedule_is_rounded_up(read, schedule, every):
    assert read(json.dumps([{"name": "a", "schedule": schedule}]))[0].every == every


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no job"),
        ("No data found\n", "lists no job"),
        ("dag_id,owner\n", "lists no job"),
        ("Traceback (most recent call last):\n", "list:1: is no job's name"),
        ("a,etl\nb,etl\n", "list:1: has several columns, and no header"),
        ("name,owner\na,etl\n,etl\n", "list:3: has no name"),
        ("name,owner\na,etl,more\n", "list:2: has 3 fields"),
        ('name,owner\n"a,etl\n', "is not valid CSV"),
        ("name,every\na,often\n", "list:2: 'often' is not a duration"),
        ("name,paused\na,maybe\n", "must be true or false"),
        ('[{"dag_id": "a"}, {"dag_id": "b"', "list:"),
        ('[{"id": 7}]', "item 1: has no name"),
        ('{"dags": [{"dag_id": "a"}], "total_entries": 140}', "has only 1 of 140 jobs"),
        ('{"jobs": [{"name": "a"}], "has_more": true}', "another page follows"),
        ('{"jobs": [{"name": "a"}], "next_page_token": "x"}', "another page follows"),
        ("items: [{metadata: {name: a}}]\nmetadata: {continue: x}", "another page follows"),
        ("name | owner\nload_or… | etl\n", "list:2: has a name that was cut"),
        ("PK\x03\x04\x00\x00", "save a spreadsheet as CSV"),
    ],
)
def test_a_list_that_cannot_be_read_says_where(read, text, message):
    with pytest.raises(InvalidInputError, match=message):
        read(text)
