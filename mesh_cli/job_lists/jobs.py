"""What the rows of a job list mean."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from catalog_resolver.watched import read_bytes
from lineage_mesh.model.annotation_rules import check_text, duration
from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.wire.text import decoded
from mesh_cli.job_lists.rows import NAME_KEYS, PAUSED_KEYS, Row, read_rows

_ENGINE_BY_KEY = {"dagid": "airflow", "dag": "airflow", "dagname": "airflow", "uniqueid": "dbt"}
_DBT_JOBS = ("model", "seed", "snapshot")
_PRESETS = {
    "hourly": "1h", "daily": "1d", "midnight": "1d", "nightly": "1d", "weekly": "7d", "monthly": "31d",
    "quarterly": "92d", "yearly": "366d", "annually": "366d",
}  # fmt: skip
_TRUE, _FALSE = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")


class ListedJob(NamedTuple):
    name: str
    region: str
    namespace: str
    engine: str
    every: str
    owners: tuple[str, ...]
    implied_engine: str  # by the kind of list

    def annotation(self, defaults: Mapping[str, str | None]) -> Annotation:
        region, namespace, engine, every = (
            getattr(self, name) or defaults[name] or "" for name in ("region", "namespace", "engine", "every")
        )
        job = Named(self.name, namespace=namespace, region=region)
        return Annotation(
            Kind.EXPECT, job=job, engine=engine or self.implied_engine, every=every, owners=self.owners
        )


class JobList(NamedTuple):
    jobs: list[ListedJob]
    left_out: int


def read_job_list(file: str, *, paused: bool) -> JobList:
    """An empty list is refused, as more likely a failed export than a wish to expect nothing."""
    origin = "standard input" if file == "-" else file
    data = sys.stdin.buffer.read() if file == "-" else read_bytes(Path(file))
    text = "".join(decoded([data]))
    if "\0" in text:
        raise InvalidInputError("is not text; save a spreadsheet as CSV", field=origin)
    rows = read_rows(text, origin)
    if not rows:
        raise InvalidInputError("lists no job; to withdraw a list, use `jobs unload`", field=origin)
    jobs = [_job(row) for row in rows if _runs(row.values) and (paused or not _is_paused(row))]
    return JobList(jobs, len(rows) - len(jobs))


def _text(values: Mapping[str, Any], *keys: str) -> str:
    given = (values.get(key) for key in keys)
    return next(filter(None, (str(it).strip() for it in given if isinstance(it, str | int | float))), "")


def _runs(values: Mapping[str, Any]) -> bool:
    """dbt lists sources, tests and inlined models too."""
    kind = _text(values, "resourcetype") if "uniqueid" in values else ""
    return kind in ("", *_DBT_JOBS) and values.get("materialized") != "ephemeral"


def _is_paused(row: Row) -> bool:
    paused, active = (
        _text(row.values, *keys).lower() for keys in (PAUSED_KEYS, ("isactive", "active", "enabled"))
    )
    if paused not in ("", "none", "null", *_TRUE, *_FALSE):
        raise InvalidInputError(
            f"whether it is paused must be true or false, not {paused[:40]!r}", field=row.place
        )
    # Databricks pauses what would start a job, and Airflow 3 calls a DAG stale once its file is gone.
    starters = (row.values.get(key) for key in ("schedule", "trigger", "continuous"))
    if any(isinstance(it, dict) and it.get("pause_status") == "PAUSED" for it in starters):
        return True
    if _text(row.values, "isstale").lower() in _TRUE:
        return True
    # To Kubernetes, ACTIVE is how many are running now.
    return paused in _TRUE or (active in _FALSE and "suspend" not in row.values)


def _job(row: Row) -> ListedJob:
    values = row.values
    key = next((key for key in NAME_KEYS if _text(values, key)), None)
    if key is None:
        raise InvalidInputError("has no name, job or dag_id", field=row.place)
    check_text(name := _text(values, key), row.place)
    if name.endswith("…"):
        raise InvalidInputError("has a name that was cut to fit a screen; export JSON", field=row.place)
    every = _text(values, "every", "interval", "frequency")
    owners = values.get("owners") or values.get("owner") or ()
    owners = (
        owners if isinstance(owners, list) else re.split("[,;]", owners) if isinstance(owners, str) else ()
    )
    return ListedJob(
        name,
        _text(values, "region"),
        # A Kubernetes namespace is not OpenLineage's.
        "" if "suspend" in values else _text(values, "namespace", "jobnamespace"),
        _text(values, "engine"),
        given_interval(every, row.place) if every else _interval(_schedule(values)),
        tuple(filter(None, (str(each).strip() for each in owners))),
        _ENGINE_BY_KEY.get(key, ""),
    )


def _schedule(values: Mapping[str, Any]) -> str:
    schedule = values.get("scheduleinterval") or values.get("schedule") or values.get("timetablesummary")
    if not isinstance(schedule, dict):
        return str(schedule or "")
    if schedule.get("__type") == "TimeDelta":
        return f"{schedule.get('days', 0)}d {schedule.get('seconds', 0)}s"
    # Quartz has seconds before cron's five fields, and may have a year after.
    return _text(schedule, "value") or " ".join(_text(schedule, "quartz_cron_expression").split()[1:6])


def given_interval(given: str, field: str) -> str:
    """Like `_interval`, for what must be one."""
    if not (found := _interval(given)):
        duration(given, field)
    return found


def _interval(schedule: str) -> str:
    """A time within which it runs, or nothing if that cannot be told."""
    with suppress(InvalidInputError):
        duration(schedule)
        return schedule
    if cron := re.fullmatch(r"[\d*/,-]+ +([\d*/,-]+) +(\S+) +(\S+) +(\S+)", schedule):
        hour, day, month, weekday = (field not in ("*", "?") for field in cron.groups())
        if not month and re.search(r"#|\wL$", cron[4]):  # such as the second, or the last, Monday
            return "35d"
        return "366d" if month else "31d" if day else "7d" if weekday else "1d" if hour else "1h"
    return _PRESETS.get(schedule.lower().removeprefix("@"), "")
