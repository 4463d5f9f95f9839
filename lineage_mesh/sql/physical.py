"""Where a path, a Flink connector or a ClickHouse engine really keeps its data, as OpenLineage names it."""

import re
from collections.abc import Callable, Mapping, Sequence

from lineage_mesh.sql.results import Physical, Table
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.words import word_set

FILE_ENGINES = word_set(
    """S3 S3CLUSTER S3QUEUE GCS URL URLCLUSTER FILE FILECLUSTER HDFS HDFSCLUSTER ICEBERG ICEBERGS3 DELTALAKE
    HUDI OSS COSN"""
)
_URL = re.compile(r"(?P<scheme>[a-z][\w+.-]*):(?://(?P<authority>[^/?#]*))?(?P<path>[^?#]*)", re.I)
_S3_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?s3[.-](?:[\w-]+\.)*amazonaws\.com", re.I)
_JDBC = re.compile(
    r"(?:jdbc:)?(?P<store>\w+):(?://|thin:[^@]*@/{0,2})(?:[^/@]*@)?(?P<host>[^/?;,]+)[^/?;]*(?:/(?P<database>[^?;/]*))?",
    re.I,
)
_STORES = {"postgresql": "postgres", "sqlserver": "mssql", "mariadb": "mysql", "tidb": "mysql"}
_DEFAULT_SCHEMAS = {"postgres": "public", "mssql": "dbo", "redshift": "public"}
_PATTERN_SIGNS = re.compile(r"[*+?\[\](|\\]")


def path_table(path: str, stages: Mapping[str, str] | None = None) -> Table:
    """A file, a folder or a Snowflake stage. Its name loses any credentials."""
    path = shown(path)
    if path.startswith("@"):
        stage, slash, inside = path[1:].partition("/")
        url = (stages or {}).get(stage.rpartition(".")[2].lower())
        return Table((path,), "path", located(url.rstrip("/") + slash + inside) if url else None)
    if (url_parts := _URL.match(path)) and url_parts["authority"]:
        path = f"{url_parts['scheme']}://{_host(url_parts)}{url_parts['path']}"
    return Table((path,), "path", located(path))


def located(path: str) -> Physical:
    url = _URL.match(shown(path))
    if not url or len(url["scheme"]) == 1:  # C:\data is no URL
        return Physical("file", shown(path))
    scheme, host, name = url["scheme"].lower(), _host(url), re.sub("^/+", "/", url["path"])
    if scheme.startswith("http") and (s3 := _S3_HOST.fullmatch(host)):
        bucket, _, name = f"{s3['bucket'] or ''}{name}".lstrip("/").partition("/")
        return Physical(f"s3://{bucket}", name or "/")
    if not host:
        return Physical(scheme, name)
    keeps_slash = scheme in ("hdfs", "viewfs", "file", "http", "https")
    return Physical(f"{scheme}://{host}", (name if keeps_slash else name[1:]) or "/")


def _host(url: re.Match[str]) -> str:
    authority = url["authority"] or ""
    names_container = url["scheme"].lower().startswith(("abfs", "wasb")) and ":" not in authority
    return authority if names_container else authority.rpartition("@")[2]


def connector_assets(options: Mapping[str, str], database: str, table: str) -> list[Physical]:
    """Of a Flink table. A Kafka source may read several topics, and a generator reads nothing."""
    options = {key.removeprefix("connector."): shown(value) for key, value in options.items()}
    connector = options.get("connector", options.get("type", "")).lower()
    get = _getter(options)
    if "kafka" in connector:
        return _topics(get("properties.bootstrap.servers"), get("topic", "topic-pattern"))
    if connector in ("jdbc", "clickhouse", "starrocks") and (url := get("url", "jdbc-url")):
        return _found(_jdbc(url, get("table-name", "table") or table, get("database-name")))
    if connector.endswith("-cdc"):
        return _found(_change_capture(connector.removesuffix("-cdc"), get))
    if connector.startswith(("elasticsearch", "opensearch")):
        return _served(connector.partition("-")[0], get("hosts"), get("index"))
    if "redis" in connector:
        hosts = get("cluster-nodes", "clusternodes", "nodes") or _address(get("host"), get("port") or "6379")
        return _served(
            "redis", hosts, get("key-prefix", "key.prefix", "additional-key", "table-name") or table
        )
    if connector.startswith("mongodb"):
        return _served("mongodb", get("uri", "hosts"), f"{get('database')}.{get('collection')}")
    if connector.startswith("hbase"):
        return _served("hbase", get("zookeeper.quorum"), get("table-name"))
    if connector == "doris":
        return _served("doris", get("fenodes"), get("table.identifier"))
    if connector == "pulsar":
        return _served("pulsar", get("service-url"), get("topics", "topic"))
    if metastore := get("uri", "hive.metastore.uris"):
        name = f"{get('catalog-database', 'database') or database}.{get('catalog-table') or table}"
        return _served("hive", metastore, name) if metastore.startswith("thrift") else []
    return [located(path)] if (path := get("path")) else []


def catalog_locator(options: Mapping[str, str]) -> Callable[[str, str], Physical | None]:
    """Finds a table of a Flink catalog from its database and name."""
    get = _getter(options)

    def locate(database: str, table: str) -> Physical | None:
        if (metastore := get("uri", "hive.metastore.uris")).startswith("thrift"):
            return _served("hive", metastore, f"{database}.{table}")[0]
        if url := get("base-url"):
            return _jdbc(url, table, database)
        if (warehouse := get("warehouse")) and not get("uri", "metastore", "hive-conf-dir"):
            folder = f"{database}.db" if get("type") == "paimon" else database
            return located(f"{warehouse.rstrip('/')}/{folder}/{table}")
        return None

    return locate


def engine_assets(engine: str, arguments: Sequence[str], settings: Mapping[str, str]) -> list[Physical]:
    """Of a ClickHouse table."""
    if engine == "KAFKA":
        brokers, topics, *_ = *arguments, "", ""
        return _topics(settings.get("kafka_broker_list", brokers), settings.get("kafka_topic_list", topics))
    table = engine_table(engine, arguments)
    return _found(table.physical) if table else []


def engine_table(engine: str, arguments: Sequence[str]) -> Table | None:
    """What a ClickHouse engine, or the table function of the same name, reads and writes."""
    if engine in FILE_ENGINES:
        path = arguments[engine.endswith("CLUSTER") :][:1]
        # The File engine's one argument is a format.
        return path_table(path[0]) if path and re.search("[./*]", path[0]) else None
    if engine in ("MYSQL", "POSTGRESQL", "MATERIALIZEDPOSTGRESQL") and len(arguments) > 2:
        host, database, table, _, _, schema, *_ = *arguments, "", "", ""
        store = engine.removeprefix("MATERIALIZED").lower()
        physical = _jdbc(
            f"{store}://{host}", f"{schema}.{table}" if schema and store != "mysql" else table, database
        )
        return Table((database, table), physical=physical)
    return None


def _getter(options: Mapping[str, str]) -> Callable[..., str]:
    return lambda *keys: next((options[key] for key in keys if options.get(key)), "")


def _found(physical: Physical | None) -> list[Physical]:
    return [physical] if physical else []


def _address(host: str, port: str) -> str:
    return f"{host}:{port}" if host and port else host


def _served(scheme: str, hosts: str, name: str) -> list[Physical]:
    """Named for the first of the hosts, as most producers do."""
    first = re.split(r"[,;]", hosts.strip().rpartition("@")[2])[0]
    host = first.rpartition("://")[2].partition("/")[0].strip()
    return [Physical(f"{scheme}://{host}", name)] if host and name.strip(".") else []


def _topics(brokers: str, topics: str) -> list[Physical]:
    return [
        found for topic in re.split(r"[,;]", topics) for found in _served("kafka", brokers, topic.strip())
    ]


def _jdbc(url: str, table: str, database: str) -> Physical | None:
    if not (found := _JDBC.match(url)) or table.lstrip().startswith("("):
        return None
    store = _STORES.get(found["store"].lower(), found["store"].lower())
    named = re.search(r"(?:databaseName|database)=([^;&]+)", url, re.I)
    database = database or found["database"] or (named[1] if named else "")
    parts = [part.strip('"`[]') for part in table.split(".")]
    prefix = [database, _DEFAULT_SCHEMAS[store]] if store in _DEFAULT_SCHEMAS else [database]
    parts = prefix[: max(len(prefix) + 1 - len(parts), 0)] + parts
    return Physical(f"{store}://{found['host']}", ".".join(filter(None, parts)))


def _change_capture(store: str, get: Callable[..., str]) -> Physical | None:
    if store == "mongodb":
        return next(iter(_served(store, get("hosts"), f"{get('database')}.{get('collection')}")), None)
    table, schema = get("table-name"), get("schema-name")
    if not table or not get("hostname"):
        return None
    url = f"{store}://{_address(get('hostname'), get('port'))}"
    if _PATTERN_SIGNS.search(table):  # shards: the pattern stands for them all
        found = _jdbc(url, "?", get("database-name"))
        return found and Physical(found.namespace, found.name[:-1] + table)
    return _jdbc(url, f"{schema}.{table}" if schema else table, get("database-name"))
