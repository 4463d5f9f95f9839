"""CREATE TABLE and CREATE VIEW. Only the query goes to sqlglot, so no engine's options can fail it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_mesh.sql.physical import located
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown, table_relation
from lineage_mesh.sql.results import Column, Physical, Table, Unresolved
from lineage_mesh.sql.session import Binding, Definition, is_session_name
from lineage_mesh.sql.statements.columns import ColumnList, read_columns
from lineage_mesh.sql.statements.storage import assets_behind, table_behind
from lineage_mesh.sql.statements.trees import query_in, value_in
from lineage_mesh.sql.statements.writing import insert, make_temporary, record
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import STRING, Spelling, SqlError, Tokens, is_name
from lineage_mesh.sql.values import NOTHING, doubtful, merged

_QUERY_STARTS = ("SELECT", "SEL", "WITH", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT")
_TRAILERS = {
    "WITH": ("NO", "DATA", "CHECK", "CASCADED", "LOCAL", "READ"),
    "DISTRIBUTED": ("BY", "RANDOMLY", "REPLICATED"),
    "PRIMARY": ("INDEX",),
    "ON": ("COMMIT",),
    "COMMENT": (STRING,),
}
_BEFORE_OPTION_AS = ("STORED", "DEFINED", "FORMAT", "REGION")
_TEMPORARY = frozenset(("TEMP", "TEMPORARY", "VOLATILE"))
_BY_NAME_ENGINES = ("mysql", "clickhouse", "flink")  # their column list adds to the query's, by name


@dataclass
class Creation:
    name: Spelling
    is_view: bool = False
    temporary: bool = False
    listed: ColumnList = field(default_factory=ColumnList)
    partitions: list[Column] = field(default_factory=list)
    assets: Sequence[Physical] = ()
    location: Physical | None = None


def create_table(tokens: Tokens, analysis: Analysis, is_view: bool, modifiers: Sequence[str]) -> None:
    """`tokens` start at the name."""
    analysis.repeatable = True
    tokens.take("IF", "NOT", "EXISTS")
    whole = tokens[:]
    creation = Creation(tokens.name(), is_view, not _TEMPORARY.isdisjoint(modifiers))
    header, query = _split_at_query(tokens)
    if "RECURSIVE" in modifiers and query:
        name, written = whole[: len(whole) - len(tokens)][-1:], analysis.grammar.written
        listed = header[: header.closing(0) + 1] if header.word() == "(" else header[:0]
        cte = name + listed + written("AS (") + query + written(")")
        query = query[:0] + written("WITH RECURSIVE") + cte + written("SELECT * FROM") + name
    _read_header(header, creation, analysis)
    if is_view and query and (destination := header.after("TO")):
        # ClickHouse's view is only the rule that fills this table.
        target = analysis.session.bind(destination.name())
        insert(analysis, target, "insert", query_in(query, analysis), by_name=True)
    elif query:
        _create(analysis, creation, query_in(query, analysis))
    elif behind := table_behind(header, is_view, analysis):
        _create(analysis, creation, behind, by_name=True)
    elif is_view and not creation.assets:
        raise SqlError("the view has no query", header.position)
    else:
        _declare(analysis, creation, creation.listed.like or _model(header))


def create_from(analysis: Analysis, name: Spelling, relation: Relation, temporary: bool) -> None:
    _create(analysis, Creation(name, temporary=temporary), relation)


def _split_at_query(tokens: Tokens) -> tuple[Tokens, Tokens]:
    for index, word in tokens.outside():
        start = index + (word == "AS")
        first = start
        while tokens.word(first) == "(":
            first += 1
        is_query = tokens.word(first) in _QUERY_STARTS if word == "AS" else tokens.word(first) == "SELECT"
        if is_query or (tokens.word(first) == "WITH" and _names_cte(tokens, first)):
            if word == "(" and tokens.word(index - 1) in ("SOURCE", "PROJECTION"):
                continue
            return tokens[:index], _without_trailers(tokens[start:])
    return tokens, tokens[:0]


def _names_cte(tokens: Tokens, at: int) -> bool:
    if tokens.word(at + 1) in ("SCHEMABINDING", "ENCRYPTION", "VIEW_METADATA"):
        return False
    return tokens.word(at + 1) == "RECURSIVE" or tokens[at + 2 : at + 5].words == ["AS", "(", "SELECT"]


def _without_trailers(query: Tokens) -> Tokens:
    if _TRAILERS.keys().isdisjoint(query.words[-12:]):
        return query
    ends = (i for i, word in query.outside() if i and query.word(i + 1) in _TRAILERS.get(word, ()))
    return query[: next(ends, len(query))]


def _read_header(header: Tokens, creation: Creation, analysis: Analysis) -> None:
    dialect, options = analysis.dialect.name, header[:]
    while options.word() in ("ON", "UUID", ",", "COPY") and "(" in options:
        options.skip(options.find("(") if options.word() == "," else 3 if options.word() == "ON" else 2)
    creation.listed = read_columns(options.group(), dialect)
    partitioning = options.after("PARTITIONED BY").group()
    if "(" not in partitioning[:2]:
        creation.partitions = read_columns(partitioning, dialect).columns
    settings = options.options() if STRING in options else {}
    creation.assets = assets_behind(options, settings, creation.name, analysis)
    folder = settings.get("location") or settings.get("external_location") or settings.get("uris")
    if folder or (not creation.assets and (folder := settings.get("path"))):
        creation.location = located(folder) if not folder.startswith("@") else None


def _model(header: Tokens) -> Spelling | None:
    """The table whose columns it takes, without its rows. What looks like a broken query is refused."""
    if model := header.after("LIKE") or header.after("PARTITION", "OF") or header.after("INHERITS").group():
        return model.name()
    for index, word in header.outside():
        if word == "FROM" or (word == "AS" and header.word(index - 1) not in _BEFORE_OPTION_AS):
            model = header[index + 1 :]
            name = model.name() if word == "AS" and is_name(model.word()) else None
            if name and model.word() in ("", "ENGINE", "WITH"):
                return name
            raise header[index + 1 :].unexpected("a query")
    return None


def _create(analysis: Analysis, creation: Creation, relation: Relation, by_name: bool = False) -> None:
    items, listed = relation.visible, creation.listed.columns
    if listed and (by_name or (analysis.dialect.name in _BY_NAME_ENGINES and any(c.type for c in listed))):
        keys = {column.name.lower() for column in listed}
        others = (
            []
            if by_name
            else [i for i in items if isinstance(i, Unknown) or (i.name or "").lower() not in keys]
        )
        items = [*(Field(c.name, relation.column(c.name) or NOTHING) for c in listed), *others]
    elif listed:
        items = relation.renamed([column.name for column in listed]).visible
    items = [_named(item, number, analysis) for number, item in enumerate(items)]
    described = {column.name: column for column in listed}
    columns = [
        described.get(i.name or "") or Column(shown(i.name or ""), _type_of(i))
        for i in items
        if isinstance(i, Field)
    ]
    definition = Definition(tuple(columns) if len(columns) == len(items) else None)
    target = _define(analysis, creation, _table(analysis, creation), definition)
    record(
        analysis,
        target,
        "create",
        items,
        relation.rows,
        schema=definition.columns,
        location=creation.location,
    )


def _named(item: Item, number: int, analysis: Analysis) -> Item:
    if isinstance(item, Unknown) or item.name:
        return item
    return item._replace(name=(analysis.dialect.unnamed_column or "_col{}").format(number))


def _type_of(field: Field) -> str | None:
    routes = field.value.routes
    return field.value.type if len(routes) == 1 and not next(iter(routes.values())).level else None


def _declare(analysis: Analysis, creation: Creation, model: Spelling | None) -> None:
    listed, table = creation.listed, _table(analysis, creation)
    columns, is_whole = list(listed.columns), True
    is_connector = analysis.dialect.name == "flink" and (table.local or bool(creation.assets))
    if model:
        like = analysis.session.bind(model)
        if not like.temporary and not is_connector and not creation.assets:
            analysis.reads[like.table] = None
        columns, is_whole = [*(like.definition.columns or ()), *columns], like.definition.columns is not None
    names = {column.name.lower() for column in columns}
    columns += (column for column in creation.partitions if column.type and column.name.lower() not in names)
    definition = Definition(tuple(columns) if columns and is_whole else None, frozenset(listed.unwritable))
    others = tuple(replace(table, physical=asset) for asset in creation.assets[1:])
    computed = _computed(analysis, listed, table, definition)
    if is_connector or others or listed.hidden:
        relation = _as_read([table, *others], definition, computed if is_connector else [], listed)
        definition = definition._replace(relation=relation, others=others)
    if is_connector:
        computed, columns = [], [column for column in columns if column.name not in listed.computed]
    target = _define(analysis, creation, table, definition)
    record(
        analysis,
        target,
        "create",
        [] if target.temporary else computed,
        schema=tuple(columns) if definition.columns else None,
        location=creation.location,
        mapping=is_connector or bool(creation.assets),
    )


def _computed(analysis: Analysis, listed: ColumnList, table: Table, definition: Definition) -> list[Field]:
    row, fields = table_relation(table, definition.columns), []
    for name, expression in listed.computed.items():
        try:
            fields.append(Field(name, value_in(expression, analysis, row, name)))
        except SqlError:
            fields.append(Field(name, doubtful(Unresolved("opaque", f"the expression of {name}"))))
        row = Relation([fields[-1], *row.items])
    return fields


def _as_read(
    tables: list[Table], definition: Definition, computed: list[Field], listed: ColumnList
) -> Relation:
    """A connector's computed column is stored nowhere, and stands for what it is computed from."""
    relations = [table_relation(table, definition.columns) for table in tables]
    if definition.columns is None:
        return Relation([Unknown(tuple(tables))])
    values = {field.name: field.value for field in computed}
    return Relation(
        [
            Field(
                column.name,
                values.get(column.name) or merged(relation.items[index].value for relation in relations),
                hidden=column.name.lower() in listed.hidden,
            )
            for index, column in enumerate(definition.columns)
        ]
    )


def _table(analysis: Analysis, creation: Creation) -> Table:
    session = analysis.session
    table = session.table(creation.name)
    in_memory = session.dialect.name == "flink" and (
        creation.temporary or (len(table.parts) < 3 and not session.options.default_db)
    )
    physical = (
        creation.assets[0] if creation.assets else None if creation.is_view or in_memory else table.physical
    )
    return replace(table, kind="view" if creation.is_view else "table", physical=physical, local=in_memory)


def _define(analysis: Analysis, creation: Creation, table: Table, definition: Definition) -> Binding:
    is_connector = bool(creation.assets) or (analysis.dialect.name == "flink" and not creation.is_view)
    if (creation.temporary or is_session_name(creation.name)) and not is_connector:
        return make_temporary(analysis, creation.name, table, definition)
    analysis.session.define(table, definition)
    return Binding(table, definition)
