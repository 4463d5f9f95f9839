"""Reads one row of a query log, whichever system wrote it."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import parse_time

# For each thing that a row may say, the columns that hold it, the best first. Names are compared
# without case or punctuation, and a nested field's name follows its parent's.
_COLUMNS = {
    "sql": "querytext statementtext query sql sqltext querytxt metadataquery argument statement",
    "time": "querystarttimemicroseconds starttime querystarttime creationtime createtime created started "
    "eventtimemicroseconds eventtime logtime timestamp time ts executedat querystarttimems endtime",
    "database": "databasename currentdatabase dbname datname database db contextcatalog catalog catalogname "
    "defaultdatasetprojectid projectid",
    "schema": "schemaname currentschema schema contextschema defaultdatasetdatasetid",
    "user": "username useremail user usename rolname executedby contextuser userhost",
    "session": "sessionid sessioninfosessionid parentjobid threadid",
    "id": "queryid jobid statementid metadataqueryid",
    "status": "executionstatus metadataquerystate querystate state status",
    "error": "errorresult errorresultreason errorresultmessage errorcode errormessage exceptioncode "
    "exception error aborted",
    "type": "type",
    "initial": "isinitialquery",
    "command": "commandtype",
    "severity": "errorseverity",
    "message": "message",
}
# The first row whose columns a log has gives its dialect.
_DIALECTS = (
    ("errorseverity message", "postgres"),
    ("query calls", "postgres"),
    ("commandtype argument", "mysql"),
    ("statementtext", "databricks"),
    ("querytext statementtype", "databricks"),
    ("querytext executionstatus", "snowflake"),
    ("querytext warehousename", "snowflake"),
    ("querytxt", "redshift"),
    ("query jobid", "bigquery"),
    ("query currentdatabase", "clickhouse"),
    ("query querykind", "clickhouse"),
    ("query querydurationms", "clickhouse"),
    ("metadataquery", "trino"),
    ("query queryid state", "trino"),
)
_NOT_DONE = re.compile(
    r"fail|error|abort|cancel|incident|running|queued|pending|blocked|resuming|planning", re.I
)
_NOTHING = frozenset(("", "\\N", "NULL", "null", "None"))
_NO_ERROR = frozenset(("0", "false", "False", "{}", "00000"))
_POSTGRES_STATEMENT = re.compile(r"(?:duration: [\d.]+ ms\s+)?(?:statement|execute [^:\n]*): (.*)", re.S)
_MYSQL_CONNECT = re.compile(r" on (\S+) using ")
_ZONES = {
    "UTC": "+00", "GMT": "+00", "WET": "+00", "WEST": "+01", "BST": "+01", "CET": "+01", "CEST": "+02",
    "EET": "+02", "EEST": "+03", "MSK": "+03", "JST": "+09", "KST": "+09", "AEST": "+10", "AEDT": "+11",
    "EST": "-05", "EDT": "-04", "CDT": "-05", "MST": "-07", "MDT": "-06", "PST": "-08", "PDT": "-07",
}  # fmt: skip


class Query(NamedTuple):
    sql: str
    time: str = ""
    database: str = ""
    schema: str = ""
    user: str = ""
    session: str = ""
    id: str = ""
    dialect: str = ""
    failed: bool = False
    undoes: bool = False  # it reports the failure of a statement that its session has already logged


class Columns(NamedTuple):
    """Which of a log's columns say what."""

    sources: dict[str, tuple[str, ...]]
    dialect: str

    @property
    def hold_queries(self) -> bool:
        return bool(self.sources["sql"] or (self.sources["severity"] and self.sources["message"]))


@lru_cache(256)
def columns_of(names: tuple[str, ...]) -> Columns:
    spelled = {re.sub(r"[\W_]", "", name).lower(): name for name in reversed(names)}
    sources = {
        role: tuple(spelled[name] for name in wanted.split() if name in spelled)
        for role, wanted in _COLUMNS.items()
    }
    dialects = (dialect for telling, dialect in _DIALECTS if spelled.keys() >= set(telling.split()))
    return Columns(sources, next(dialects, ""))


def flattened(document: Mapping[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in document.items():
        if isinstance(value, dict):
            row.update((f"{key}.{inner}", each) for inner, each in value.items())
        else:
            row[key] = value
    return row


def read_row(row: Mapping[str, Any], columns: Columns) -> Query | None:
    """None for a row that records no execution."""
    said = {role: _first(row, names) for role, names in columns.sources.items()}
    defaults = (said["database"], said["schema"])
    query = Query(
        said["sql"], said["time"], *defaults, said["user"], said["session"], said["id"], columns.dialect
    )
    if said["severity"]:
        return _postgres(query._replace(id=""), said["severity"], said["message"])
    if said["command"]:
        return _mysql(query, said["command"])
    if not query.sql or said["type"] in ("QueryStart", "1") or said["type"].startswith("Enum8"):
        return None
    if said["initial"] == "0":
        return None  # a part of another query, sent on to a shard
    errors = (_first(row, (name,)) for name in columns.sources["error"])
    failed = any(error and error not in _NO_ERROR for error in errors) or said["type"].startswith("Exception")
    return query._replace(failed=failed or bool(_NOT_DONE.search(said["status"])))


def read_time(text: str) -> datetime:
    """ISO 8601, with a space or a name for the zone too; or seconds, or thousandths of them, since 1970."""
    if re.fullmatch(r"\d{9,19}(?:\.\d*)?|\d\.\d+[eE]\+?\d\d?", text):
        seconds = float(text)
        while seconds > 1e11:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    if re.match(r"\d{4}/", text):
        text = text.replace("/", "-", 2)
    moment, _, zone = text.rpartition(" ")
    if zone in _ZONES or re.fullmatch(r"Z|[+-][\d:]+", zone):
        text = moment + _ZONES.get(zone, zone)
    try:
        return parse_time(text, "time")
    except InvalidInputError as error:
        raise InvalidInputError(f"{error.message}; export it so, or give --time", field="time") from None


def _first(row: Mapping[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        value = row.get(name)
        if value is not None and (text := str(value).strip()) not in _NOTHING:
            return text
    return ""


def _postgres(query: Query, severity: str, message: str) -> Query | None:
    if severity in ("ERROR", "FATAL"):
        return query._replace(failed=True, undoes=True) if query.sql else None
    logged = _POSTGRES_STATEMENT.match(message)
    return query._replace(sql=logged[1].strip()) if logged else None


def _mysql(query: Query, command: str) -> Query | None:
    sql = query.sql
    if re.fullmatch(r"0x(?:[0-9a-f]{2})+", sql, re.I):
        sql = bytes.fromhex(sql[2:]).decode(errors="replace")
    if command == "Connect" and (database := _MYSQL_CONNECT.search(sql)):
        sql = f"USE `{database[1]}`"
    elif command == "Init DB":
        sql = f"USE `{sql}`"
    elif command not in ("Query", "Execute") or not sql:
        return None
    user = re.match(r"[^\s\[@]*", query.user.lstrip("["))
    return query._replace(sql=sql, user=user[0] if user else "")
