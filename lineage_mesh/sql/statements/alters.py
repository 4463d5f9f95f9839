"""ALTER, DROP, TRUNCATE, RENAME and EXCHANGE."""

from msgspec.structs import replace

from lineage_mesh.sql.physical import located
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Field, Relation
from lineage_mesh.sql.results import Alteration, Column, Output
from lineage_mesh.sql.session import Binding
from lineage_mesh.sql.statements.alterations import alterations, altered
from lineage_mesh.sql.statements.columns import read_columns
from lineage_mesh.sql.statements.creates import create_table
from lineage_mesh.sql.statements.queries import query_or_write
from lineage_mesh.sql.statements.writing import copy_rows, record
from lineage_mesh.sql.text.tokens import STRING, Spelling, Tokens
from lineage_mesh.sql.values import NOTHING
from lineage_mesh.sql.words import word_set

TABLE_KINDS = ("TABLE", "TABLES", "VIEW", "DICTIONARY", "DICTIONARIES", "STREAM")
_MODIFIERS = word_set(
    """DYNAMIC EXTERNAL FOREIGN HYBRID ICEBERG IGNORE MATERIALIZED OFFLINE ONLINE SECURE SNAPSHOT TEMP
    TEMPORARY TRANSIENT"""
)
_NOT_COLUMNS = (
    "PARTITION",
    "CONSTRAINT",
    "INDEX",
    "PRIMARY KEY",
    "FOREIGN KEY",
    "PROJECTION",
    "WATERMARK",
    "PART",
)


def drop(tokens: Tokens, analysis: Analysis) -> None:
    if not (kind := table_kind(tokens)):
        return
    session = analysis.session
    for listed in tokens.split():
        name = listed.name()
        if not session.drop_temporary(name):
            table = session.table(name)
            session.forget(table)
            analysis.outputs.append(Output(replace(table, kind="view") if kind == "VIEW" else table, "drop"))


def truncate(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.word(1) in ("DATABASE", "ALL"):
        return
    table_kind(tokens)
    for listed in tokens.split():
        listed.take("ONLY")
        record(
            analysis, analysis.session.bind(listed.name()), "delete" if "PARTITION" in tokens else "truncate"
        )


def rename(tokens: Tokens, analysis: Analysis) -> None:
    if not table_kind(tokens) and tokens.word() in ("USER", "DATABASE"):
        return
    tokens.take("OBJECT")
    for pair in tokens.split():
        old = pair.name()
        if not pair.take_any(("TO", "AS")):
            raise pair.unexpected("TO")
        rename_table(analysis, old, pair.name())


def exchange(tokens: Tokens, analysis: Analysis) -> None:
    table_kind(tokens)
    for pair in tokens.split():
        first = pair.name()
        pair.expect("AND")
        _swap(analysis, first, pair.name())


def alter(tokens: Tokens, analysis: Analysis) -> None:
    if tokens.word(1) == "SESSION" and (schema := tokens.after("CURRENT_SCHEMA", "=")):
        analysis.session.use(analysis.session.catalog, schema.next())
    if not (kind := table_kind(tokens)):
        return
    tokens.take("ONLY")
    whole = tokens[:]
    name = tokens.name()
    named = whole[: len(whole) - len(tokens)]
    tokens.take("*")
    if tokens.take("ON", "CLUSTER"):
        tokens.skip()
    written = analysis.grammar.written
    if kind == "VIEW" and (tokens.word() in ("AS", "(", "WITH")) and "SELECT" in tokens:
        create_table(whole, analysis, True, ())
    elif tokens.take("MODIFY", "QUERY"):
        create_table(named + written("AS") + tokens, analysis, True, ())
    elif tokens.take("UPDATE"):
        query_or_write(whole[:0] + written("UPDATE") + named + written("SET") + tokens, analysis)
    elif tokens.take("DELETE") and tokens.word() == "WHERE":
        query_or_write(whole[:0] + written("DELETE FROM") + named + tokens, analysis)
    elif tokens.take("SWAP", "WITH"):
        _swap(analysis, name, tokens.name())
    elif tokens.word() == "RENAME" and (tokens.word(1) in ("TO", "AS") or "TO" not in tokens):
        tokens.skip(2 if tokens.word(1) in ("TO", "AS") else 1)
        rename_table(analysis, name, _beside(name, tokens.name(), analysis))
    elif tokens.take("SET", "SCHEMA"):
        rename_table(analysis, name, name._replace(parts=(*name.parts[:-2], tokens.next(), name.parts[-1])))
    elif not _move_rows(tokens, analysis.session.bind(name), analysis):
        new = tokens.after(",", "RENAME", "TO") or tokens.after(",", "RENAME", "AS")
        _change_columns(tokens, analysis.session.bind(name), analysis)
        if new:
            analysis.outputs.clear()  # the rename has the new columns
            rename_table(analysis, name, _beside(name, new.name(), analysis))


def rename_table(analysis: Analysis, old: Spelling, new: Spelling) -> None:
    session = analysis.session
    if temporary := session.drop_temporary(old):
        session.add_temporary(new, temporary)
        return
    before = session.bind(old)
    session.forget(before.table)
    _take_over(analysis, before, new)


def _swap(analysis: Analysis, first: Spelling, second: Spelling) -> None:
    bindings = analysis.session.bind(first), analysis.session.bind(second)
    _take_over(analysis, bindings[1], first)
    _take_over(analysis, bindings[0], second)


def _take_over(analysis: Analysis, before: Binding, name: Spelling) -> None:
    table = replace(analysis.session.table(name), kind=before.table.kind)
    if before.temporary:
        copy_rows(analysis, before, Binding(table, before.definition), "overwrite")
        return
    columns = before.definition.columns
    if columns is None:
        analysis.session.forget(table)
    else:
        analysis.session.define(table, before.definition._replace(relation=None))
    analysis.outputs.append(Output(table, "rename", schema=columns, previous=before.table))


def _beside(old: Spelling, new: Spelling, analysis: Analysis) -> Spelling:
    """In these engines a table cannot leave its schema by being renamed."""
    stays = analysis.dialect.name in (
        "postgres",
        "redshift",
        "duckdb",
        "bigquery",
        "oracle",
        "sqlite",
        "spark",
    )
    return new._replace(parts=old.parts[:-1] + new.parts) if stays and len(new.parts) == 1 else new


def table_kind(tokens: Tokens) -> str:
    """Reads up to the name. Gives nothing if the statement is about something other than a table."""
    tokens.skip()
    if not tokens:
        raise tokens.unexpected("a table")
    while tokens.word(1) in (*TABLE_KINDS, *_MODIFIERS) and tokens.take_any(_MODIFIERS):
        pass
    kind = tokens.take_any(TABLE_KINDS) if tokens.word(1) != "FUNCTION" else ""
    tokens.take("IF", "EXISTS")
    return kind


def _move_rows(action: Tokens, table: Binding, analysis: Analysis) -> bool:
    """The actions that move a partition, or all rows, between two tables."""
    verb, bind = action.word(), analysis.session.bind
    if verb == "EXCHANGE" and (named := action.after("WITH", "TABLE")):
        other = bind(named.name())
        copy_rows(analysis, other, table, "insert")
        if analysis.dialect.name in ("mysql", "oracle"):
            copy_rows(analysis, table, other, "overwrite")
    elif verb in ("ATTACH", "REPLACE", "APPEND") and (named := action.after("FROM")) and "FOR" not in action:
        copy_rows(analysis, bind(named.name()), table, "insert")
    elif verb == "ATTACH" and ("FOR" in action or "DEFAULT" in action):
        copy_rows(analysis, bind(action[2:].name()), table, "insert")
    elif verb in ("MOVE", "SWITCH") and (named := action.after("TO")):
        if not named.take("TABLE") and verb == "MOVE":
            return False  # to another disk
        copy_rows(analysis, table, bind(named.name()), "insert")
    else:
        return False
    return True


def _change_columns(actions: Tokens, table: Binding, analysis: Analysis) -> None:
    before = table.definition.columns
    columns, verb = list(before or ()), ""
    changes: list[Alteration] = []
    for action in actions.split(types=True):
        said = action.take_any(("ADD", "DROP", "RENAME", "CHANGE", "REPLACE", "ALTER", "MODIFY", "SET"))
        if said == "SET" and action.take("UNUSED"):  # Oracle's way to drop a column at once
            said = "DROP"
        verb, is_explicit = said or verb, bool(action.take_any(("COLUMN", "COLUMNS")))
        _ = action.take("IF", "EXISTS") or action.take("IF", "NOT", "EXISTS")
        if not action or (not is_explicit and action.word() in _NOT_COLUMNS):
            continue
        if verb == "ADD":
            columns = _added(columns, action, analysis.dialect.name)
        elif verb == "REPLACE" and is_explicit:
            columns, before = (
                read_columns(action[:].group() or action, analysis.dialect.name).columns,
                before or (),
            )
        for change in alterations(verb, action, analysis.dialect.name, is_explicit):
            changes.append(change)
            columns = altered(columns, change)
    _record_columns(analysis, table, actions, columns, before is not None, changes)


def alter_column(analysis: Analysis, name: Spelling, change: Alteration, statement: Tokens) -> None:
    table = analysis.session.bind(name)
    before = table.definition.columns
    _record_columns(analysis, table, statement, altered(list(before or ()), change), bool(before), [change])


def _record_columns(
    analysis: Analysis,
    table: Binding,
    actions: Tokens,
    columns: list[Column],
    is_whole: bool,
    changes: list[Alteration],
) -> None:
    before = table.definition.columns
    changed = tuple(columns) if is_whole and tuple(columns) != before else None
    if temporary := table.temporary:
        temporary.definition = temporary.definition._replace(columns=changed or before)
        added = [Field(c.name, NOTHING) for c in columns if not temporary.relation.field(c.name.lower())]
        temporary.relation = Relation([*temporary.relation.items, *added], temporary.relation.rows)
        return
    if changed:
        analysis.session.define(table.table, table.definition._replace(columns=changed, relation=None))
    folder = actions.after("SET", "LOCATION") if "PARTITION" not in actions else actions[:0]
    record(
        analysis,
        table,
        "alter",
        schema=changed,
        altered=tuple(changes),
        location=located(folder.next()) if folder.word() == STRING else None,
    )


def _added(columns: list[Column], action: Tokens, dialect: str) -> list[Column]:
    added = read_columns(action[:].group() or action[:], dialect).columns
    if not {it.name.lower() for it in added}.isdisjoint(it.name.lower() for it in columns):
        return columns
    after = action.after("AFTER")[:1].text.strip('`"').lower()
    place = next((n for n, it in enumerate(columns, 1) if it.name.lower() == after), len(columns))
    if action.words[-1] == "FIRST":
        place = 0
    return [*columns[:place], *added, *columns[place:]]
