"""Hands each statement to its reader, by its first words."""

from collections.abc import Callable
from typing import TypeAlias

from lineage_mesh.sql.physical import catalog_locator
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.results import Alteration, Unresolved
from lineage_mesh.sql.session import Temporary, Variable
from lineage_mesh.sql.statements import alters, transfers, variables
from lineage_mesh.sql.statements.creates import create_from, create_table
from lineage_mesh.sql.statements.queries import query_or_write
from lineage_mesh.sql.statements.trees import query_in
from lineage_mesh.sql.statements.writing import record
from lineage_mesh.sql.text.splitting import Kind
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import STRING, Spelling, SqlError, Tokens, is_name, spelling_of
from lineage_mesh.sql.values import NOTHING, doubtful
from lineage_mesh.sql.words import word_set

Reader: TypeAlias = Callable[[Tokens, Analysis], None]

_WITHOUT_LINEAGE = word_set(
    """ABORT ADD ANALYSE ANALYZE ASSERT ATTACH BACKUP BEGIN BREAK CHECK CHECKPOINT CHECKSUM CLEAR CLOSE
    CLUSTER COLLECT COMMENT COMMIT COMPILE COMPUTE CONTINUE CONVERT DBCC DEALLOCATE DENY DESC DESCRIBE
    DETACH DFS DISABLE DISCARD DISCONNECT ENABLE EXISTS EXIT FLUSH FSCK GENERATE GET GOTO GRANT HELP INSTALL
    INVALIDATE ITERATE KILL LEAVE LIST LISTEN LOCK LS MSCK NOTIFY NULL OPTIMIZE PING PRAGMA PRINT PURGE PUT
    QUIT RAISE RAISERROR REASSIGN RECONFIGURE REFRESH REINDEX RELEASE RELOAD REMOVE REORG REPAIR RESET
    RESIGNAL RESTORE REVOKE RM ROLLBACK SAVE SAVEPOINT SECURITY SHOW SIGNAL SOURCE START STOP SYSTEM THROW
    UNCACHE UNDROP UNLISTEN UNLOCK UNSET VACUUM WAITFOR WATCH XA"""
)
_OTHER_OBJECTS = word_set(
    """AGGREGATE ALERT CAST CERTIFICATE COLLATION COLLECTION CONNECTION CREDENTIAL DATABASE DATASHARE DOMAIN
    EXTENSION FORMAT FUNCTION GROUP INDEX INTEGRATION KEY LIBRARY LOCATION LOGIN MACRO MAPPING MONITOR
    NAMESPACE OPERATOR PACKAGE POLICY PROFILE PROJECT PUBLICATION QUOTA RESERVATION RESOURCE ROLE RULE
    SCHEMA SCHEME SEARCH SECRET SEQUENCE SERVER SHARE SOURCE STATISTICS STREAMLIT SUBSCRIPTION SYNONYM
    TABLESPACE TAG TYPE USER VOLUME WAREHOUSE WIDGET WORKLOAD WRAPPER"""
)
_QUERIES_AND_WRITES = word_set("SELECT WITH ( INSERT UPSERT UPDATE MERGE FROM VALUES TABLE PIVOT UNPIVOT SEL")
_TRIGGER_ROWS = ("new", "old", "inserted", "deleted")


def resolve_piece(kind: Kind, tokens: Tokens, analysis: Analysis) -> None:
    _PIECES[kind](tokens, analysis)


def _statement(tokens: Tokens, analysis: Analysis) -> None:
    if "IDENTIFIER" in tokens or "TABLE" in tokens:
        tokens = variables.with_names_spelled(tokens, analysis)
    word = tokens.word()
    if "" in tokens:
        opening = tokens.token(tokens.index("")).start
        raise SqlError("a string, a quoted name or a comment is never closed", opening)
    if reader := _READERS.get(word):
        reader(tokens, analysis)
    elif ":=" in (tokens.word(1), tokens.word(3)) or (
        tokens.word(1) == "=" and analysis.session.variable(word)
    ):
        variables.set_variable(tokens, analysis)
    elif word.partition(" ")[0] not in _WITHOUT_LINEAGE and word != "UPDATE STATISTICS":
        raise SqlError(f"no statement starts with {shown(tokens.token().text[:40])!r}", tokens.position)


def _create(tokens: Tokens, analysis: Analysis) -> None:
    modifiers: list[str] = []
    while tokens and tokens.word() != "(":
        word = tokens.next().upper().rpartition(" ")[2]
        if word in alters.TABLE_KINDS or word == "MODEL":
            create_table(tokens, analysis, word in ("VIEW", "STREAM"), modifiers)
            return
        if word in ("STAGE", "CATALOG"):
            _create_place(word, tokens, analysis)
            return
        if word == "FLOW":
            _statement(tokens.after("AS"), analysis)
            return
        if word == "RULE" and "DO" in tokens and "NOTHING" not in tokens:
            record(analysis, None, None, rows=doubtful(Unresolved("opaque", "a rule")))
        if word in _OTHER_OBJECTS:
            return
        modifiers.append(word)
    raise SqlError("expected TABLE, VIEW or another kind of object after CREATE", tokens.position)


def _create_place(kind: str, tokens: Tokens, analysis: Analysis) -> None:
    tokens.take("IF", "NOT", "EXISTS")
    name, options = tokens.name().parts[-1].lower(), tokens.options()
    if kind == "CATALOG":
        analysis.session.catalogs[name] = catalog_locator(options)
        analysis.session.default_databases[name] = options.get("default-database", "")
    elif "url" in options:
        analysis.session.stages[name] = options["url"]


def _replace(tokens: Tokens, analysis: Analysis) -> None:
    (_create if tokens.word(1) in ("TABLE", "VIEW") else query_or_write)(tokens, analysis)


def _cache(tokens: Tokens, analysis: Analysis) -> None:
    """Spark's CACHE TABLE with a query makes a temporary view."""
    if "SELECT" in tokens and (named := tokens.after("TABLE")):
        name = named.name()
        named.until("AS", "SELECT", "WITH")
        named.take("AS")
        create_from(analysis, name, query_in(named, analysis), temporary=True)


def _use(tokens: Tokens, analysis: Analysis) -> None:
    session, dialect = analysis.session, analysis.dialect.name
    tokens.skip()
    if tokens.word(1) and tokens.word() in ("ROLE", "WAREHOUSE", "SECONDARY", "MODULES"):
        return
    level = (
        tokens.take_any(("CATALOG", "DATABASE", "SCHEMA", "NAMESPACE"))
        if tokens.word(1) not in ("", ".")
        else ""
    )
    *catalog, name = tokens.name().parts
    if catalog:
        session.use(catalog[-1], name)
    elif level == "CATALOG":
        session.use(name, *filter(None, [session.default_databases.get(name.lower())]))
    elif level != "SCHEMA" and dialect in ("tsql", "snowflake", "postgres", "redshift"):
        session.use(name, *filter(None, [session.options.default_schema and analysis.dialect.default_schema]))
    else:
        session.use(session.catalog, name)


def _set(tokens: Tokens, analysis: Analysis) -> None:
    session = analysis.session
    tokens.skip()
    tokens.take_any(("SESSION", "LOCAL"))
    if setting := tokens.take_any(("SEARCH_PATH", "SCHEMA", "CATALOG")):
        tokens.take_any(("TO", "="))
        names = [name for part in tokens.split() for name in _listed_names(part)]
        if setting == "CATALOG":
            session.use(names[0] if names else None)
        else:
            session.use(
                session.catalog, *(name for name in names if name.lower() not in ("$user", "default", ""))
            )
    elif tokens.words[-3:] in (["DATASET_ID", "=", STRING], ["DATASET_PROJECT_ID", "=", STRING]):
        name = tokens.items[-1].text
        session.use(*((session.catalog, name) if "DATASET_ID" in tokens else (name, *session.search_path)))
    else:
        variables.set_variable(tokens, analysis)


def _listed_names(part: Tokens) -> list[str]:
    text = part.token().text
    return [name.strip(' "') for name in text.split(",")] if part.word() == STRING else [text]


def _explain(tokens: Tokens, analysis: Analysis) -> None:
    """Only EXPLAIN ANALYZE runs its statement."""
    if (
        "ANALYZE" in tokens.until("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE")
        and tokens
    ):
        _statement(tokens, analysis)


def _prepare(tokens: Tokens, analysis: Analysis) -> None:
    body = tokens.after("AS") or tokens.after("FROM")
    if body.word() in _READERS:
        _statement(body, analysis)
        analysis.repeatable = False
    analysis.session.prepared.add(tokens.word(1))


def _call(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.word(1) in analysis.session.prepared:
        return
    if tokens.word(1) == "INSERT":
        query_or_write(tokens[1:], analysis)
        return
    if "SP_RENAME" in tokens[:6] and STRING in tokens:
        names = [tokens.token(n).text for n, word in enumerate(tokens.words) if word == STRING]
        if len(names) == 2 or (len(names) == 3 and names[2].upper() == "OBJECT"):
            old = spelling_of(names[0])
            alters.rename_table(analysis, old, old._replace(parts=(*old.parts[:-1], names[1])))
        elif len(names) == 3 and names[2].upper() == "COLUMN" and (old := spelling_of(names[0])).parts[1:]:
            change = Alteration(old.parts[-1], name=names[1])
            alters.alter_column(analysis, old._replace(parts=old.parts[:-1]), change, tokens)
        return
    record(analysis, None, None, rows=variables.opaque_call(tokens))


def _return(tokens: Tokens, analysis: Analysis) -> None:
    tokens.skip()
    tokens.take_any(("QUERY", "NEXT", "TABLE"))
    variables.evaluated(tokens, analysis)


def _perform(tokens: Tokens, analysis: Analysis) -> None:
    query_or_write(tokens[:0] + analysis.grammar.written("SELECT") + tokens[1:], analysis)


def _apply_changes(tokens: Tokens, analysis: Analysis) -> None:
    """Databricks keeps a table in step with a feed of changes."""
    written, rest = analysis.grammar.written, tokens.after("INTO")
    target, source = rest.until("FROM"), rest.until("KEYS")
    columns = rest.after("COLUMNS").until("STORED", "TRACK") or written("*")
    insert = tokens[:0] + written("INSERT INTO") + target + written("BY NAME")
    query_or_write(insert + written("SELECT") + columns + source, analysis)


def _delete(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.word(1) not in ("JAR", "JARS", "FILE", "FILES", "ARCHIVE") or tokens.word(2) in (
        "",
        "WHERE",
        "FROM",
    ):
        query_or_write(tokens, analysis)


def _trigger(header: Tokens, analysis: Analysis) -> None:
    """Its rows, under each engine's names for them, are those of the table that it is on."""
    session = analysis.session
    if not is_name((named := header.after("ON")).word()):
        return
    table = session.bind(named.name())
    for name in _TRIGGER_ROWS:
        session.set_variable(name, Variable(NOTHING, (table.table,), row=table.relation))
        if analysis.dialect.name == "tsql":
            rows = Temporary(table.table, table.definition, table.relation, {table.table: None})
            session.add_temporary(Spelling((name,)), rows)


def _foreign(tokens: Tokens, analysis: Analysis) -> None:
    record(analysis, None, None, rows=doubtful(Unresolved("opaque", "a body that is not in SQL")))


def _end(tokens: Tokens, analysis: Analysis) -> None:
    session = analysis.session
    session.variables = session.outer_variables.pop() if session.outer_variables else {}
    for name in _TRIGGER_ROWS[2:]:
        session.drop_temporary(Spelling((name,)))


_READERS: dict[str, Reader] = {
    **dict.fromkeys(_QUERIES_AND_WRITES, query_or_write),
    "DELETE": _delete,
    "REPLACE": _replace,
    "CREATE": _create,
    "CACHE": _cache,
    "ALTER": alters.alter,
    "DROP": alters.drop,
    "TRUNCATE": alters.truncate,
    "RENAME": alters.rename,
    "EXCHANGE": alters.exchange,
    "COPY": transfers.copy,
    "LOAD": transfers.load_data,
    "IMPORT": transfers.load_data,
    "BULK": transfers.bulk_insert,
    "UNLOAD": transfers.unload,
    "EXPORT": transfers.export,
    "USE": _use,
    "SET": _set,
    "DECLARE": variables.declare,
    "LET": variables.declare,
    "OPEN": variables.open_cursor,
    "FETCH": variables.fetch,
    "RETURN": _return,
    "PERFORM": _perform,
    "EXPLAIN": _explain,
    "PREPARE": _prepare,
    **dict.fromkeys(("APPLY", "AUTO"), _apply_changes),
    **dict.fromkeys(("CALL", "EXEC", "EXECUTE"), _call),
}
_PIECES: dict[Kind, Reader] = {
    "statement": _statement,
    "condition": variables.evaluated,
    "loop": variables.loop,
    "parameters": variables.declare_parameters,
    "declaration": variables.declare,
    "trigger": _trigger,
    "foreign": _foreign,
    "end": _end,
}
