"""The one place where names are normalised. Facts keep them as sent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from lineage_mesh.model.facts import TABLE_ROOT, Name

MAX_NAME_LENGTH = 4096
REGION_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}"
REGION_RULE = "is not a region name: use up to 63 letters, digits, - and _"

_SCHEMES = {
    "s3a": "s3", "s3n": "s3", "abfs": "abfss", "wasb": "wasbs", "gcs": "gs",
    "postgresql": "postgres", "sqlserver": "mssql",
}  # fmt: skip
_DEFAULT_PORTS = {
    "postgres": 5432,
    "mysql": 3306,
    "mssql": 1433,
    "oracle": 1521,
    "redshift": 5439,
    "hive": 9083,
    "kafka": 9092,
}
_OBJECT_STORES = {"s3", "gs", "abfss", "wasbs", "oss"}
_FILE_SYSTEMS = {"file", "hdfs", "dbfs", "viewfs"}
_CASELESS = {
    "snowflake", "hive", "spark", "trino", "presto", "redshift", "awsathena", "glue", "mssql", "oracle",
    "duckdb", "unitycatalog", "databricks", "teradata", "db2",
}  # fmt: skip
_QUOTING = _CASELESS | {"postgres", "mysql", "bigquery", "clickhouse"}
_WORLDWIDE = _OBJECT_STORES | {"bigquery", "snowflake", "glue", "arn"}
_KINDS = {
    **dict.fromkeys(("kafka", "pubsub", "pulsar", "kinesis", "rabbitmq", "sqs", "sns", "celery"), "topic"),
    **dict.fromkeys(("dashboard", "tableau", "looker", "superset", "powerbi", "metabase"), "dashboard"),
    **dict.fromkeys(("model", "mlflow"), "model"),
    "service": "endpoint",
    "external": "external",
    "job": "job",
}
ASSET_KINDS = ("table", "path", "topic", "view", "dashboard", "model", "endpoint", "job", "external")

_QUOTED = re.compile(r'"([^"]*)"|`([^`]*)`|\[([^\]]*)\]')
_UUID = re.compile(r"(?<![0-9a-f])[0-9a-f]{8}([-_])(?:[0-9a-f]{4}\1){3}[0-9a-f]{12}(?![0-9a-f])", re.I)
_DATE = re.compile(
    r"(?<![0-9])(?:19|20)\d\d([-/_]?)(?:0[1-9]|1[0-2])\1(?:0[1-9]|[12]\d|3[01])"
    r"(?:[Tt_ /-]?(?:[01]\d|2[0-3])(?:[:_-]?[0-5]\d){0,2}(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?(?![0-9])"
)
_PARTITION = re.compile(r"(?<=/)([^/=]+)=[^/]*")
_TRAILING_PARTITIONS = re.compile(r"(?:/[^/=]+=[^/]*)+(?:/(?:part-|\*)[^/]*)?$|(?:/\*+(?:\.\w+)?)+$")
_PART_OF_A_TABLE = re.compile(
    r"data|\d+|.*[={*].*|part-.*|(?:base|(?:delete_)?delta)_\d.*|.+\.(?:parquet|orc|avro|csv|jsonl?|gz)"
)
_JOB_PARAMETER = re.compile(r"(?<=\w)=[^/,;&.\s\])]+")


class Place(NamedTuple):
    """A normalised namespace, and what follows from it."""

    namespace: str
    store: str
    holds_paths: bool

    @property
    def worldwide(self) -> bool:
        """The same name here is the same asset in every region."""
        return self.store in _WORLDWIDE

    @property
    def holds_endpoints(self) -> bool:
        return self.store in ("service", "external")

    @property
    def kind(self) -> str:
        return "path" if self.holds_paths else _KINDS.get(self.store, "table")


class AssetName(NamedTuple):
    namespace: str
    name: str
    shown: tuple[str, str]  # as sent, but for templates
    templated: bool  # stands for many physical paths


@lru_cache(4096)
def place_of(namespace: str) -> Place:
    text = namespace.strip().removeprefix("jdbc:")
    if text.startswith("arn:"):
        return Place(text, "glue" if text.startswith("arn:aws:glue:") else "arn", False)
    if text.startswith("file:") and (folder := text[5:].strip("/")):
        # Spark names a table by its warehouse folder.
        return Place(f"file:/{folder}", "hive", False)
    scheme, separator, rest = text.partition("://")
    if not separator or not rest:
        store = scheme.rstrip(":/").lower()
        if store in ("file", "dbfs", "bigquery"):
            return Place(store, store, store != "bigquery")
        return Place(text, "", False)
    scheme = _SCHEMES.get(scheme.lower(), scheme.lower())
    authority, slash, path = rest.rstrip("/").partition("/")
    normalised = f"{scheme}://{_authority(scheme, authority)}{slash}{path}"
    return Place(normalised, scheme, scheme in _OBJECT_STORES | _FILE_SYSTEMS and not path)


def _authority(scheme: str, authority: str) -> str:
    if scheme in ("duckdb", "sqlite", "service", "job", "dashboard", "model"):
        return authority  # a file or a label, not a host
    host = authority.lower()
    if scheme == "snowflake":
        return re.sub(r"\.snowflakecomputing\.com(:443)?$", "", host)
    if scheme == "kafka":
        host = host.partition(",")[0]  # most producers name only the first broker
    if scheme == "hdfs":
        return re.sub(r":\d+$", "", host)
    if scheme in _DEFAULT_PORTS and not re.search(r":\d+$", host):
        return f"{host}:{_DEFAULT_PORTS[scheme]}"
    return host


# Columns compare without case, so that they pass between stores that disagree about it.
column_key = str.lower


def plain_name(namespace: str, name: str) -> str:
    """A normalised name as people would compare it with one from another store."""
    if place_of(namespace).store == "glue":
        name = name.removeprefix("table/").replace("/", ".")
    return name.lower()


def enclosing_folders(path: str) -> Iterator[str]:
    """The folders, nearest first, of which a normalised path looks like a partition or a data file."""
    while True:
        path, _, last = path.rpartition("/")
        if not path or not _PART_OF_A_TABLE.fullmatch(last):
            return
        yield path


def last_segment(name: str) -> str:
    return name[max(name.rfind("."), name.rfind("/")) + 1 :].lower()


@dataclass(frozen=True)
class NamingRules:
    """Templates are (regular expression, replacement) pairs, applied before the built-in ones."""

    builtin_templates: bool = True
    path_templates: tuple[tuple[str, str], ...] = ()
    job_templates: tuple[tuple[str, str], ...] = ()
    exclude_assets: tuple[str, ...] = ()
    exclude_jobs: tuple[str, ...] = ()

    def asset(self, sent: Name) -> AssetName:
        place = place_of(sent.namespace)
        scope = f"#{sent.scope}" if sent.scope else ""
        name = shown = sent.name
        if place.holds_paths:
            whole = name.strip("/")
            name = self._path(whole, sent.table)
            templated = name != whole
            name = f"/{name}" if place.store in _FILE_SYSTEMS or not name else name
            shown = name if templated else shown
        else:
            templated = False
            name = _table(place.store, name)
        return AssetName(place.namespace + scope, name, (sent.namespace + scope, shown), templated)

    def job(self, name: str) -> str:
        for pattern, replacement in self.job_templates:
            name = re.sub(pattern, replacement, name)
        if self.builtin_templates:
            name = _JOB_PARAMETER.sub("={}", _DATE.sub("{date}", _UUID.sub("{uuid}", name)))
        return name

    def excludes_asset(self, name: Name) -> bool:
        return any(pattern.search(f"{name.namespace}/{name.name}") for pattern in self._asset_patterns)

    def excludes_job(self, name: Name) -> bool:
        return any(re.search(pattern, f"{name.namespace}/{name.name}") for pattern in self.exclude_jobs)

    @cached_property
    def _asset_patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern) for pattern in self.exclude_assets]

    def _path(self, path: str, table: str) -> str:
        for pattern, replacement in self.path_templates:
            path = re.sub(pattern, replacement, path)
        if self.builtin_templates and table != TABLE_ROOT:
            # A partition folder is part of the table above it.
            path = _TRAILING_PARTITIONS.sub(lambda found: _up_to_table(found[0], table), path)
            # A table's own folder may be named by a date or a UUID, and is not one of many.
            if not table:
                path = _DATE.sub("{date}", _UUID.sub("{uuid}", _PARTITION.sub(r"\1={}", path)))
        return path


def _up_to_table(folders: str, table: str) -> str:
    """Of folders that look like partitions, those up to one such as table=orders, which is the table's."""
    end = f"{folders.lower()}/".find(f"={table}/") if table else -1
    return folders[: end + len(table) + 1] if end >= 0 else ""


def _table(store: str, name: str) -> str:
    if store in _QUOTING:
        name = _QUOTED.sub(lambda quoted: quoted[quoted.lastindex or 0], name)
    if store == "glue" and "/" not in name and name.count(".") == 1:
        name = "table/" + name.replace(".", "/")
    return name.lower() if store in _CASELESS else name
