"""What a table's options say is behind it: a topic or another system's table, or another table's rows."""

from collections.abc import Mapping

from lineage_mesh.sql.physical import connector_assets, engine_assets, engine_table, path_table
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Relation
from lineage_mesh.sql.results import Physical
from lineage_mesh.sql.session import Binding, Definition
from lineage_mesh.sql.statements.trees import query_in
from lineage_mesh.sql.text.tokens import Spelling, Tokens, spelling_of

_SPARK_SOURCES = {"JDBC": "jdbc", "KAFKA": "kafka"}


def assets_behind(
    header: Tokens, settings: Mapping[str, str], name: Spelling, analysis: Analysis
) -> list[Physical]:
    dialect = analysis.dialect.name
    if dialect == "clickhouse":
        return engine_assets(*_engine(header), settings)
    if dialect == "flink":
        parts = analysis.session.table(name).parts
        return connector_assets(settings, parts[-2] if len(parts) > 1 else "default", parts[-1])
    source = header.after("USING")
    if source and (connector := _SPARK_SOURCES.get(source.name().parts[-1].upper())):
        spark_names = {
            "table-name": "dbtable",
            "topic": "subscribe",
            "properties.bootstrap.servers": "kafka.bootstrap.servers",
        }
        options = {key: settings.get(spark_name, "") for key, spark_name in spark_names.items()}
        return connector_assets({**settings, **options, "connector": connector}, "", name.parts[-1])
    return []


def table_behind(header: Tokens, is_view: bool, analysis: Analysis) -> Relation | None:
    """The rows of a clone, a stream, a dictionary, a distributed table or a view of files."""
    session = analysis.session
    if origin := header.after("CLONE") or _streamed(header) or _copied(header):
        return analysis.read(origin.name())
    if header.after("USING") and (path := header.options().get("path")) and is_view:
        return analysis.read_binding(Binding(path_table(path), Definition()))
    if session.dialect.name != "clickhouse":
        return None
    engine, arguments = _engine(header)
    if engine == "DISTRIBUTED" and len(arguments) > 2:
        return analysis.read(Spelling(tuple(filter(None, arguments[1:3]))))
    if header.after("AS").word(1) == "(" and not engine:
        return query_in(header[:0] + analysis.grammar.written("SELECT * FROM") + header.after("AS"), analysis)
    return _dictionary_source(header.after("SOURCE").group(), analysis)


def _streamed(header: Tokens) -> Tokens:
    """Snowflake's CREATE STREAM s ON TABLE t."""
    subject = header.after("ON")
    subject.take_any(("EXTERNAL", "DYNAMIC", "EVENT"))
    return subject if subject.take_any(("TABLE", "VIEW")) else header[:0]


def _copied(header: Tokens) -> Tokens:
    """BigQuery's CREATE TABLE a COPY b, and the standard's AS b WITH DATA."""
    if header.word() == "COPY" and header.word(1) != "GRANTS":
        return header[1:]
    return header[1:] if header.word() == "AS" and header.words[-2:] == ["WITH", "DATA"] else header[:0]


def _engine(header: Tokens) -> tuple[str, list[str]]:
    """Its name, and each argument that is one string or word."""
    engine = header.after("ENGINE")
    engine.take("=")
    name = engine.next().upper() if engine else ""
    return name, [part.token().text if len(part) == 1 else "" for part in engine.group().split()]


def _dictionary_source(source: Tokens, analysis: Analysis) -> Relation | None:
    if not source:
        return None
    kind = source.next().upper()
    settings = source.options()
    words = source.words
    for key in ("TABLE", "DB"):
        if key in words[:-1]:
            settings.setdefault(key.lower(), source.token(words.index(key) + 1).text)
    if query := settings.get("query") if kind == "CLICKHOUSE" else None:
        analysis.repeatable = False
        return query_in(analysis.grammar.tokenize(query), analysis)
    if kind == "CLICKHOUSE" and "table" in settings:
        return analysis.read(spelling_of(".".join(filter(None, (settings.get("db"), settings["table"])))))
    address = ":".join(filter(None, (settings.get("host"), settings.get("port"))))
    table = (
        engine_table(kind, [address, settings.get("db", ""), settings.get("table", "")]) if address else None
    )
    if path := settings.get("url") or settings.get("path"):
        table = path_table(path)
    return analysis.read_binding(Binding(table, Definition())) if table else None
