"""FROM: tables, subqueries and functions, and the joins between them."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate, influence
from lineage_mesh.sql.queries.generators import unnested_columns
from lineage_mesh.sql.queries.names import alias_columns, file_named, is_dotted_name, table_spelling
from lineage_mesh.sql.queries.reshaping import matched, pivoted
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.queries.table_functions import function_source, read_path
from lineage_mesh.sql.queries.types import members_of
from lineage_mesh.sql.relations import Field, Relation, whole_row, without_columns
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.values import JOIN, NOTHING, TRANSFORMATION, Route, Value, doubtful, merged

_UNNEST = Route(TRANSFORMATION, operators=frozenset(("UNNEST",)))


def add_sources(first: exp.Expr | None, holder: exp.Expr, scope: Scope) -> None:
    """Adds `first`, and what its holder, a query or `first` itself, joins to it."""
    if first is not None:
        _add(first, scope, with_joins=first is not holder)
    if recognition := holder.args.get("match"):
        _replace_all(scope, matched(recognition, scope), recognition)
    add_joined(holder, scope)


def add_joined(holder: exp.Expr, scope: Scope) -> None:
    laterals = list(holder.args.get("laterals") or ())
    for join in holder.args.get("joins") or ():
        # The tree keeps the two apart, but a join may use a LATERAL VIEW that is written before it.
        while laterals and _position(laterals[0]) < _position(join):
            _add(laterals.pop(0), scope)
        _join(join, scope)
    for lateral in laterals:
        _add(lateral, scope)
    if isinstance(holder, exp.Select):
        _pivot_all(holder, scope)


def _position(node: exp.Expr) -> int:
    name = node.find(exp.Identifier)
    return int(name.meta_get("start", 0)) if name else 0


def _add(node: exp.Expr, scope: Scope, with_joins: bool = True) -> None:
    if isinstance(node, exp.Final):
        node = node.this
    if isinstance(node, exp.Subquery) and _is_join_in_parentheses(node):
        _add(node.this, scope)
    else:
        source = _named(_source(node, scope), node)
        for pivot in node.args.get("pivots") or ():
            source = _named(Source((), pivoted(pivot, source, scope)), pivot, source)
        scope.add(source)
    if with_joins and not isinstance(node, exp.Select):
        add_joined(node, scope)


def _is_join_in_parentheses(node: exp.Subquery) -> bool:
    inner = node.this
    holds_tables = isinstance(inner, (exp.Table, exp.Unnest)) or (
        isinstance(inner, exp.Subquery) and bool(inner.alias or inner.args.get("joins"))
    )
    return holds_tables and not node.alias and not node.args.get("pivots")


def _named(source: Source, node: exp.Expr, unnamed: Source | None = None) -> Source:
    if alias := node.alias:
        source.names, source.aliased = (alias.lower(),), True
    elif unnamed:
        source.names = unnamed.names
    if (columns := alias_columns(node)) and not isinstance(node, exp.Unnest):
        source.relation, source.table = source.relation.renamed(columns), None
    return source


def _source(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node, exp.Table):
        return _table(node, scope)
    if isinstance(node, exp.Unnest):
        return _unnested(node, scope)
    if isinstance(node, (exp.Lateral, exp.TableFromRows)):
        if isinstance(node.this, (exp.Query, exp.Unnest, exp.Values, exp.Table)):
            return _named(_lateral(node, scope), node.this)
        if is_dotted_name(node.this):  # CROSS APPLY of a plain table
            return _table(exp.Table(this=node.this), scope)
        return function_source(node.this, node, scope)
    return Source((), scope.query(node.this if isinstance(node, exp.Subquery) else node))


def _lateral(node: exp.Expr, scope: Scope) -> Source:
    if isinstance(node.this, exp.Unnest) and node.alias and not node.this.alias:
        node.this.set("alias", node.args["alias"].copy())
    return _source(node.this, scope)


def _table(node: exp.Table, scope: Scope) -> Source:
    analysis, spelling = scope.analysis, table_spelling(node, scope.analysis.dialect)
    for clause in ("version", "when"):
        if moment := node.args.get(clause):
            influence(moment.expression, scope, JOIN)
    if spelling is None:
        if functions := node.args.get("rows_from"):
            sources = [_source(each, scope) for each in functions]
            return Source((), Relation([item for source in sources for item in source.relation.items]))
        if isinstance(node.this, (exp.Var, exp.Literal)):
            return read_path(node.name, scope)
        return function_source(node.this, node, scope)
    names = tuple(map(str.lower, spelling.parts))
    if len(names) == 1 and (cte := scope.ctes.get(names[0])):
        analysis.reads.update(cte.reads)
        return Source(names, cte.relation)
    if path := file_named(spelling):
        return read_path(path, scope)
    if names in (("dual",), ("sys", "dual")):
        return Source(names, Relation([]))
    if analysis.dialect.name in ("bigquery", "redshift") and len(names) > 1 and _is_alias(names[0], scope):
        return _elements(scope.value_of(spelling.parts), node.alias or spelling.parts[-1], scope)
    binding = analysis.session.bind(spelling)
    table = None if binding.temporary else binding.table
    names = (*map(str.lower, binding.table.parts[:-1]), names[-1])
    return Source(names, analysis.read_binding(binding), table, binding=binding)


def _is_alias(name: str, scope: Scope) -> bool:
    source = scope.source([name])
    return source is not None and (source.aliased or source.table is None)


def _elements(array: Value, name: str, scope: Scope) -> Source:
    """An array as a table of one column, whose members can be named without it."""
    scope.rows.add(array, JOIN)
    element = array.through(_UNNEST)
    element.type = array.type
    items = [Field(name, element, hidden=True), *members] if (members := members_of(element)) else None
    return Source((name.lower(),), Relation(items or [Field(name, element)]), fallback=element)


def _unnested(node: exp.Unnest, scope: Scope) -> Source:
    columns, dialect = alias_columns(node), scope.analysis.dialect.name
    if len(node.expressions) == 1 and (dialect in ("bigquery", "redshift") or not columns):
        name = (columns[0] if columns else node.alias) or "unnest"
        source = _elements(evaluate(node.expressions[0], scope), name, scope)
        is_unnamed = not (columns or node.alias or members_of(source.fallback or NOTHING))
        source.is_open = is_unnamed and dialect in ("bigquery", "trino", "athena")
        if dialect == "duckdb" and node.alias:
            source.relation = Relation([Field("unnest", source.relation.items[0].value)])
    else:
        source = Source((), Relation(unnested_columns(node, scope, len(columns))).renamed(columns))
    if offset := node.args.get("offset"):
        position = merged(item.value for item in source.relation.items).member("")
        name = (
            offset.name
            if isinstance(offset, exp.Expr)
            else "offset"
            if dialect == "bigquery"
            else "ordinality"
        )
        source.relation = Relation([*source.relation.items, Field(name, position)])
    return source


def _join(join: exp.Join, scope: Scope) -> None:
    if join.kind == "ARRAY":
        _array_join([join.this, *join.expressions], scope)
        return
    left_sources, left_star, left_shared = len(scope.sources), list(scope.star), dict(scope.shared)
    _add(join.this, scope)
    left, right = Relation(left_star), Relation(scope.star[len(left_star) :])
    names = [column.name for column in join.args.get("using") or ()]
    if join.method == "NATURAL":
        names = [
            i.name for i in left.items if isinstance(i, Field) and i.name and right.field(i.name.lower())
        ]
        for unknown in left.unknowns + right.unknowns:
            scope.rows.add(doubtful(unknown.doubt))
    if names:
        _join_using(names, left, right, join.side, scope)
    influence(join.args.get("on"), scope, JOIN)
    influence(join.args.get("match_condition"), scope, JOIN)
    if join.kind in ("SEMI", "ANTI") and scope.analysis.dialect.name != "clickhouse":
        if join.side == "RIGHT":
            scope.sources, scope.star = scope.sources[left_sources:], list(right.items)
        else:
            scope.sources, scope.star, scope.shared = scope.sources[:left_sources], left_star, left_shared
    _pivot_all(join, scope)


def _join_using(names: Sequence[str], left: Relation, right: Relation, side: str, scope: Scope) -> None:
    shared = []
    for name in names:
        sides = [
            relation.column(name) or doubtful(Unresolved("unknown_column", name))
            for relation in (left, right)
        ]
        scope.rows.add(merged(sides, JOIN))
        value = merged(sides) if side == "FULL" else sides[side == "RIGHT"]
        if not side and value.doubts and not value.routes:
            value = sides[1]  # in an inner join the two are equal, and only this one is certain
        spelled = left.field(name.lower())
        shared.append(Field(spelled.name if spelled else name, value))
        scope.shared[name.lower()] = value
    if scope.analysis.dialect.name in ("duckdb", "sqlite", "clickhouse") and not left.unknowns:
        # These leave a shared column where the left side has it.
        by_name = {(field.name or "").lower(): field for field in shared}
        kept = [by_name.get((i.name or "").lower(), i) if isinstance(i, Field) else i for i in left.items]
        scope.star = [*kept, *without_columns(right.items, names)]
    else:
        scope.star = [*shared, *without_columns([*left.items, *right.items], names)]


def _array_join(arrays: list[exp.Expr], scope: Scope) -> None:
    """With no alias, the element takes the array's name."""
    for node in arrays:
        array = node.unalias()
        if isinstance(array, exp.Table):
            array = array.to_column() if isinstance(array.this, exp.Identifier) else array.this
        name = node.alias or array.name
        value = _nested(array.unalias(), scope) or evaluate(array.unalias(), scope, node.alias)
        element = _elements(value, name, scope).fallback or value
        scope.shared[name.lower()] = element
        scope.macros.pop(name.lower(), None)


def _nested(array: exp.Expr, scope: Scope) -> Value | None:
    """ClickHouse stores a Nested column n as the arrays n.a, n.b and so on."""
    prefix = f"{array.name}." if isinstance(array, exp.Column) else " "
    fields = (item for item in scope.star if isinstance(item, Field))
    members = [f._replace(name=f.name[len(prefix) :]) for f in fields if f.name and f.name.startswith(prefix)]
    return whole_row(Relation(members)) if members else None


def _pivot_all(holder: exp.Expr, scope: Scope) -> None:
    for pivot in holder.args.get("pivots") or ():
        _replace_all(scope, pivoted(pivot, None, scope), pivot)


def _replace_all(scope: Scope, relation: Relation, node: exp.Expr) -> None:
    scope.sources, scope.star, scope.shared = [], [], {}
    scope.add(_named(Source((), relation), node))
