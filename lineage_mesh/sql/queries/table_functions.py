"""Functions in FROM: those that read files or tables, time windows, and all the rest."""

from sqlglot import exp

from lineage_mesh.sql.physical import FILE_ENGINES, engine_table, path_table
from lineage_mesh.sql.queries.expressions import evaluate
from lineage_mesh.sql.queries.functions import ROW_GENERATORS, name_of
from lineage_mesh.sql.queries.generators import function_columns
from lineage_mesh.sql.queries.names import alias_columns, spelling_in
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.relations import Field, Relation, Unknown, table_relation, without_columns
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.session import Binding, Definition
from lineage_mesh.sql.text.tokens import Spelling
from lineage_mesh.sql.values import FILTER, JOIN, TRANSFORMATION, Route, doubtful, merged
from lineage_mesh.sql.words import word_set

_WINDOWS = ("TUMBLE", "HOP", "CUMULATE", "SESSION")
_FILE_READERS = ("READ_", "PARQUET_SCAN", "DELTA_SCAN", "ICEBERG_SCAN", "ST_READ", "CLOUD_FILES")
_NAME_A_TABLE = word_set("QUERY_TABLE TABLE_CHANGES STREAM DICTIONARY")
_NAME_A_REMOTE_TABLE = frozenset(("REMOTE", "REMOTESECURE", "CLUSTER", "CLUSTERALLREPLICAS"))
_QUERY_ELSEWHERE = ("OPENQUERY", "OPENROWSET")
_READ_NOTHING = ROW_GENERATORS | word_set(
    """RANGE NUMBERS NUMBERS_MT ZEROS GENERATOR GENERATERANDOM SEQUENCE VALUES STACK FLATTEN STRING_SPLIT
    OPENJSON JSON_TABLE JSON_EACH JSONB_EACH SPLIT_TO_TABLE INPUT FORMAT NULL JSON_TUPLE
    JSON_TO_RECORDSET JSONB_TO_RECORDSET"""
)


def function_source(call: exp.Expr, holder: exp.Expr, scope: Scope) -> Source:
    if isinstance(call, exp.Dot) and name_of(call.expression) == "NODES":  # T-SQL's, of an XML column
        nodes = evaluate(call, scope).member("")
        scope.rows.add(nodes, JOIN)
        return Source((), Relation([Unknown(value=nodes, subject="NODES")]))
    while isinstance(call, exp.Dot):
        call = call.expression
    name = name_of(call)
    if binding := bound_by_function(call, scope):
        names = tuple(map(str.lower, binding.table.parts))
        return Source(names, scope.analysis.read_binding(binding), binding.table, binding=binding)
    if name.startswith(_FILE_READERS) and (paths := _strings(call.expressions[:1])):
        tables = tuple(path_table(path) for path in paths)
        scope.analysis.reads.update(dict.fromkeys(tables))
        return Source((), Relation([Unknown(tables)]))
    if name in _QUERY_ELSEWHERE:
        scope.rows.add(doubtful(Unresolved("opaque", f"{name}(...)")))
        return Source((), Relation([Unknown(subject=name)]))
    arguments = map(_argument, call.iter_expressions())
    queries = [argument for argument in arguments if isinstance(argument, (exp.Query, exp.Table))]
    if queries and name not in _READ_NOTHING:
        if isinstance(call.this, exp.Table) and len(queries) > 1:
            queries.sort(key=lambda query: query is call.this)  # BigQuery's model comes before the rows
        return Source((), _over_tables(name, call, [scope.query(query) for query in queries]))
    if name in FILE_ENGINES:
        scope.analysis.repeatable = False  # with other values it may name a file
    items = function_columns(call, scope, alias_columns(holder))
    if name not in _READ_NOTHING and not holder.args.get("view") and not _only_transforms(call, scope):
        scope.rows.add(doubtful(Unresolved("opaque", f"{name or 'table'}(...)")))
    if holder.args.get("ordinality"):
        items.append(Field("ordinality", items[0].value))
    element = items[0].value if len(items) == 1 and isinstance(items[0], Unknown) else None
    if element and holder.alias and not alias_columns(holder) and scope.analysis.dialect.row_references:
        items.insert(0, Field(holder.alias, element, hidden=True))
    is_open = element is not None and name.startswith("INLINE") and not alias_columns(holder)
    return Source((name.lower(),), Relation(items), is_open=is_open)


def read_path(path: str, scope: Scope) -> Source:
    table = path_table(path, scope.analysis.session.stages)
    scope.analysis.reads[table] = None
    return Source((), table_relation(table, None), table)


def bound_by_function(call: exp.Expr, scope: Scope) -> Binding | None:
    """The table or file that a function names, whether it is then read or written."""
    name, session = name_of(call), scope.analysis.session
    arguments = call.expressions if isinstance(call, exp.Anonymous) else []
    if not arguments:
        return None
    if name in _NAME_A_TABLE:
        return session.bind(spelling) if (spelling := spelling_in(arguments[0])) else None
    if name in _NAME_A_REMOTE_TABLE and len(arguments) > 1:
        parts = [part for node in arguments[1:3] if (found := spelling_in(node)) for part in found.parts]
        return session.bind(Spelling(tuple(parts[:2]))) if parts else None
    if session.dialect.name != "clickhouse":
        return None
    texts = [_text_of(node) for node in arguments]
    if name in FILE_ENGINES:
        # A named collection comes first, and its options may then give the path.
        texts += (
            _text_of(node.expression)
            for node in arguments
            if isinstance(node, exp.EQ) and node.this.name == "url"
        )
        texts = texts[-1:] if len(texts) > len(arguments) else texts
    table = engine_table(name, texts)
    return Binding(table, Definition()) if table else None


def _text_of(node: exp.Expr) -> str:
    """ClickHouse takes a path in either kind of quotes, and a name in none."""
    return node.name if isinstance(node, (exp.Literal, exp.Column)) else ""


def _argument(node: exp.Expr) -> exp.Expr:
    return node.expression if isinstance(node, (exp.Kwarg, exp.PropertyEQ)) else node


def _strings(nodes: list[exp.Expr]) -> list[str]:
    listed = [
        inner for node in nodes for inner in (node.expressions if isinstance(node, exp.Array) else [node])
    ]
    return [node.name for node in listed if node.is_string]


def _only_transforms(call: exp.Expr, scope: Scope) -> bool:
    """Where a function that is given columns can also hold a query, it may read tables of its own."""
    can_query = scope.analysis.dialect.name in ("tsql", "postgres", "snowflake", "oracle")
    is_built_in = name_of(call).startswith(("JSON", "REGEXP_", "XML", "STRTOK"))
    return is_built_in or (call.find(exp.Column) is not None and not can_query)


def _over_tables(name: str, call: exp.Expr, relations: list[Relation]) -> Relation:
    first = relations[0]
    rows = merged(relation.rows for relation in relations)
    descriptors = [node for node in call.find_all(exp.Anonymous) if name_of(node) == "DESCRIPTOR"]
    described = [column.name for node in descriptors for column in node.expressions]
    route = Route(TRANSFORMATION, operators=frozenset((name,)))
    if name in _WINDOWS and described:
        missing = doubtful(Unresolved("unknown_column", described[0]))
        time = (first.column(described[0]) or missing).through(route)
        bounds = ("window_start", "window_end", "window_time")
        rows.add(time, FILTER)
        return Relation(
            [*without_columns(first.items, bounds), *(Field(bound, time) for bound in bounds)], rows
        )
    if name == "EXCLUDE_COLUMNS":
        return Relation(without_columns(first.items, described), rows)
    if name in ("VIEW", "STREAM", "APPENDS", "CHANGES", "GAP_FILL"):
        return first
    # Most pass their input's columns on, beside some of their own.
    every = merged((item.value for relation in relations for item in relation.visible), route=route)
    rows.add(doubtful(Unresolved("opaque", f"{name}(...)")))
    return Relation([*first.visible, Unknown(value=every, subject=name)], rows)
