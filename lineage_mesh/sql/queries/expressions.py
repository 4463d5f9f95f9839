"""Works out where the value of an expression comes from."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlglot import exp

from lineage_mesh.sql.queries import functions
from lineage_mesh.sql.queries.names import column_parts, is_dotted_name, spelling_in, with_columns_restored
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.relations import Field, Relation, at_position, values_of
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.values import (
    AGGREGATION,
    CONDITION,
    DIRECT,
    IDENTITY,
    JOIN,
    NOTHING,
    SORT,
    TRANSFORMATION,
    WINDOW,
    Route,
    Step,
    Value,
    doubtful,
    merged,
)

_SIGNS: dict[type, str] = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.Neg: "-", exp.DPipe: "||",
    exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=", exp.NullSafeEQ: "<=>",
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^", exp.IntDiv: "DIV", exp.Bracket: "[]",
}  # fmt: skip
# These group or decorate what is inside them, and compute nothing.
_WRAPPERS = (
    exp.Paren, exp.Alias, exp.Ordered, exp.Where, exp.Having, exp.Qualify, exp.PreWhere, exp.Distinct,
    exp.IgnoreNulls, exp.RespectNulls, exp.Tuple, exp.Any, exp.All, exp.Limit, exp.Offset, exp.Prior,
    exp.WindowSpec,
)  # fmt: skip
_NO_OPERATORS: frozenset[str] = frozenset()


class _Path(NamedTuple):
    """What lies between the top of the expression and a node in it."""

    role: str
    level: int = IDENTITY
    masked: bool = False
    operators: frozenset[str] = _NO_OPERATORS
    keeps_shape: bool = True
    parameters: frozenset[str] = _NO_OPERATORS  # of the lambdas that the node is in

    def under(self, operator: str, level: int = TRANSFORMATION, masks: bool = False) -> "_Path":
        return _Path(
            self.role,
            max(self.level, level),
            self.masked or masks,
            self.operators | {operator},
            self.keeps_shape and operator in functions.SHAPE_KEEPERS,
            self.parameters,
        )

    def acting_as(self, role: str) -> "_Path":
        return self if self.role or not role else self._replace(role=role, keeps_shape=False)


def evaluate(node: exp.Expr, scope: Scope, name: str | None = None) -> Value:
    while type(node) is exp.Paren:
        node = node.this
    if type(node) is exp.Column and not scope.macros and type(node.this) is exp.Identifier:
        return scope.value_of(column_parts(node))
    return _Evaluation(scope, Value()).run(node, _Path(DIRECT), name)


def influence(node: exp.Expr | None, scope: Scope, role: str, target: Value | None = None) -> None:
    """Adds what a clause reads to the scope's rows, or to `target`. Each conjunct is its own expression."""
    pending = [node] if node else []
    evaluation = _Evaluation(scope, scope.rows if target is None else target)
    while pending:
        part = pending.pop()
        if type(part) is exp.And:
            pending += (part.expression, part.this)
        elif type(part) in (exp.Where, exp.Having, exp.Qualify, exp.PreWhere, exp.Paren, exp.Ordered):
            pending.append(part.this)
        else:
            evaluation.run(part, _Path(role, keeps_shape=False), None)


class _Evaluation:
    """Walks with a stack of its own, since generated SQL chains thousands of operators."""

    def __init__(self, scope: Scope, value: Value) -> None:
        self._scope = scope
        self._analysis = scope.analysis
        self._value = value
        self._steps: tuple[Step, ...] = ()
        self._pending: list[tuple[exp.Expr, _Path]] = []
        self._shapes: list[Value] = []

    def run(self, node: exp.Expr, path: _Path, name: str | None) -> Value:
        is_plain = type(node) in (exp.Column, exp.Subquery)
        self._steps = () if is_plain else (self._analysis.step(node, name),)
        pending = self._pending
        pending.append((node, path))
        while pending:
            node, path = pending.pop()
            kind = type(node)
            (_VISITORS.get(kind) or _visitor_for(kind))(self, node, path)
        if self._shapes:
            shape = merged(self._shapes)
            self._value.members, self._value.type = shape.members, shape.type
        return self._value

    def _add(self, value: Value, path: _Path) -> None:
        route = Route(path.level, path.masked, path.operators, self._steps)
        self._value.add(value, path.role, route)
        if path.keeps_shape and value.routes:
            self._shapes.append(value.through(route) if value.members else value)

    def _push(self, nodes: Iterable[exp.Expr | None], path: _Path) -> None:
        self._pending += [(node, path) for node in nodes if node is not None][::-1]

    def _inner(self, node: exp.Expr, path: _Path, name: str | None = None) -> Value:
        if not path.parameters:
            return evaluate(node, self._scope, name)
        return _Evaluation(self._scope, Value()).run(node, _Path(DIRECT, parameters=path.parameters), name)

    def ignore(self, node: exp.Expr, path: _Path) -> None:
        pass

    def literal(self, node: exp.Expr, path: _Path) -> None:
        self._analysis.plain_literals.add(node.meta_get("start", -1))

    def wrapper(self, node: exp.Expr, path: _Path) -> None:
        self._push(node.iter_expressions(), path)

    def operator(self, node: exp.Expr, path: _Path) -> None:
        self._push(node.iter_expressions(), path.under(_SIGNS.get(type(node)) or node.key.upper()))

    def collation(self, node: exp.Expr, path: _Path) -> None:
        self._push([node.this], path.under("COLLATE"))

    def named_argument(self, node: exp.Expr, path: _Path) -> None:
        self._push([node.expression], path)

    def column(self, node: exp.Column, path: _Path) -> None:
        if isinstance(node.this, exp.Star):
            source = self._scope.source(column_parts(node)[:-1])
            values = values_of(source.relation.visible) if source else [self._named(column_parts(node)[:-1])]
            self._add(merged(values), path._replace(keeps_shape=False))
        elif isinstance(node.this, exp.Parameter):
            self._add(self._positional(node.this.name, node.table), path)
        elif (parts := column_parts(node))[0].lower() not in path.parameters:
            self._add(self._named(parts), path)

    def _named(self, parts: list[str]) -> Value:
        scope, key = self._scope, parts[0].lower()
        if key not in scope.macros or (len(parts) > 1 and scope.source(parts[:1])):
            return scope.value_of(parts)
        if key not in scope.expansions:
            scope.expansions[key] = None
            scope.expansions[key] = evaluate(scope.macros[key], scope, parts[0])
        value = scope.expansions[key]
        if value is None:
            return scope.value_of(parts)  # within its own definition, the name is the column's
        return value.member(parts[1]) if len(parts) > 1 else value

    def parameter(self, node: exp.Expr, path: _Path) -> None:
        name = node.name
        if isinstance(node, exp.PositionalColumn) or (
            name.isdigit() and self._analysis.dialect.name == "snowflake"
        ):
            self._add(self._positional(name, ""), path)
        elif variable := self._analysis.variable(f"@{name}") or self._analysis.variable(name):
            self._add(variable.value, path)

    def _positional(self, number: str, qualifier: str) -> Value:
        source = self._scope.source([qualifier]) if qualifier else None
        relation = source.relation if source else Relation(self._scope.star)
        if not number.isdigit() or not relation.items:
            return NOTHING
        if relation.unknowns:
            tables = relation.unknowns[0].tables
            if len(tables) == 1 and tables[0].kind == "path":
                return relation.unknowns[0].column(f"${number}")
        return at_position(relation.visible, int(number))

    def star(self, node: exp.Expr, path: _Path) -> None:
        if "COUNT" not in path.operators and "COUNT_BIG" not in path.operators:
            self._add(merged(values_of(self._scope.star)), path._replace(keeps_shape=False))

    def _selected(self, path: _Path) -> None:
        """COLUMNS(), which a select list has expanded if it stands there."""
        if (value := self._scope.expansions.get("*")) is not None:
            self._add(value, path)
        else:
            self._add(merged(values_of(self._scope.star)), path)

    def member(self, node: exp.Dot, path: _Path) -> None:
        if isinstance(node.expression, exp.Func):
            method = path.under(functions.name_of(node.expression))
            if not is_dotted_name(node.this):
                self._push([with_columns_restored(node.this)], method)
            elif self._analysis.dialect.name in ("duckdb", "tsql"):
                self._receiver([name.name for name in node.this.find_all(exp.Identifier, bfs=False)], method)
            self._push([node.expression], path)
        elif isinstance(node.expression, exp.Star):
            self._push([node.this], path)
        else:
            self._add(self._inner(node.this, path).member(node.expression.name), path)

    def _receiver(self, parts: list[str], path: _Path) -> None:
        """The x of x.upper(), unless it is a schema's name."""
        is_column = self._scope.known(parts[0].lower()) is not None or self._scope.source(parts[:1])
        if is_column or (self._analysis.dialect.name == "duckdb" and self._scope.sources):
            self._add(self._scope.value_of(parts), path)

    def subscript(self, node: exp.Bracket, path: _Path) -> None:
        base, index = self._inner(node.this, path), node.expressions[:1]
        if base.members and index and index[0].is_string:
            self._add(base.member(index[0].name), path)
        else:
            self._add(base, path.under("[]")._replace(keeps_shape=path.keeps_shape))
            self._push(node.expressions, path.under("[]"))

    def case(self, node: exp.Case, path: _Path) -> None:
        inner = path.under("CASE")._replace(keeps_shape=path.keeps_shape)
        branches = node.args["ifs"]
        self._push([node.this, *(branch.this for branch in branches)], inner.acting_as(CONDITION))
        self._push([*(branch.args.get("true") for branch in branches), node.args.get("default")], inner)

    def call(self, node: exp.Expr, path: _Path) -> None:
        name = functions.name_of(node)
        arguments = list(node.expressions if type(node) is exp.Anonymous else node.iter_expressions())
        if name == "COLUMNS":
            return self._selected(path)
        if name in functions.STRUCT_BUILDERS or name in functions.PAIR_BUILDERS:
            return self._struct(name, arguments, path)
        if name.startswith(("DICTGET", "JOINGET", "DICTHAS")) and self._dictionary(name, arguments, path):
            return None
        is_aggregate = functions.is_aggregate(name)
        self._scope.aggregates += is_aggregate and not isinstance(node.parent, exp.Window)
        inner = path.under(name, AGGREGATION if is_aggregate else TRANSFORMATION, functions.is_masking(name))
        roles = functions.roles_of(name, arguments, self._analysis.dialect.name)
        for argument, role in zip(reversed(arguments), reversed(roles), strict=True):
            if role is not None:
                self._pending.append((argument, inner.acting_as(role)))
        if name in functions.ROW_GENERATORS and not path.parameters:
            for argument in arguments:
                influence(argument, self._scope, JOIN)
        return None

    def _struct(self, name: str, arguments: list[exp.Expr], path: _Path) -> None:
        if name in functions.PAIR_BUILDERS:
            pairs = [(key.name, value) for key, value in zip(arguments[::2], arguments[1::2], strict=False)]
        else:
            pairs = [_named_member(argument, number) for number, argument in enumerate(arguments, 1)]
        members = {key: self._inner(member, path, key) for key, member in pairs}
        struct = merged(members.values(), route=Route(TRANSFORMATION, operators=frozenset((name,))))
        struct.type = None
        struct.members = None if any(member.is_star for _, member in pairs) else members
        self._add(struct, path)

    def _dictionary(self, name: str, arguments: list[exp.Expr], path: _Path) -> bool:
        """ClickHouse's dictGet('db.dictionary', 'attribute', key)."""
        if len(arguments) < 2 or not (spelling := spelling_in(arguments[0])):
            return False
        relation, inner = self._analysis.read(spelling), path.under(name)
        has_attributes = not name.startswith("DICTHAS") and arguments[1].find(exp.Column) is None
        for attribute in arguments[1].find_all(exp.Literal) if has_attributes else ():
            doubt = Unresolved("unknown_column", f"{spelling.parts[-1]}.{attribute.name}")
            self._add(relation.column(attribute.name) or doubtful(doubt), inner)
        keys = arguments[1 + has_attributes :]
        self._push(keys[:1], inner.acting_as(JOIN))
        self._push(keys[1:], inner)
        return True

    def function_of(self, node: exp.Expr, path: _Path) -> None:
        """A lambda's or a comprehension's parameter is no column."""
        if isinstance(node, exp.Lambda):
            names, body = node.expressions, [node.this]
        else:
            names, body = (
                [node.expression, node.args.get("position")],
                [node.this, node.args.get("condition")],
            )
            self._push([node.args.get("iterator")], path)
        bound = {found.name.lower() for name in names if name for found in name.find_all(exp.Identifier)}
        self._push(body, path._replace(parameters=path.parameters | bound, keeps_shape=False))

    def window(self, node: exp.Window, path: _Path) -> None:
        self._push([node.this], path)
        keys = path.under("OVER").acting_as(WINDOW)
        spec: exp.Expr | None = node
        seen = set()
        while spec is not None and id(spec) not in seen:
            seen.add(id(spec))
            self._push([*(spec.args.get("partition_by") or ()), spec.args.get("spec")], keys)
            self._push(order.expressions if (order := spec.args.get("order")) else (), keys)
            spec = self._scope.windows.get(spec.alias.lower())

    def aggregate_filter(self, node: exp.Expr, path: _Path) -> None:
        self._push([node.this], path)
        self._push([node.expression], path.under("FILTER").acting_as(CONDITION))

    def order(self, node: exp.Expr, path: _Path) -> None:
        self._push([node.this], path)
        self._push(node.expressions, path.acting_as(SORT))

    def within_group(self, node: exp.WithinGroup, path: _Path) -> None:
        name = functions.name_of(node.this)
        gives_the_key = name.startswith(("PERCENTILE", "MODE", "MEDIAN", "APPROX", "QUANTILE"))
        self._push([node.this], path)
        self._push(
            node.expression.expressions,
            path.under(name, AGGREGATION).acting_as("" if gives_the_key else SORT),
        )

    def membership(self, node: exp.In, path: _Path) -> None:
        inner, table = path.under("IN"), node.args.get("field")
        is_clickhouse = self._analysis.dialect.name == "clickhouse"
        if is_clickhouse and isinstance(table, exp.Column) and not self._is_array(table):
            self._push([node.this], inner)
            self._rows(self._scope.query(exp.table_(table.name, db=table.table or None)), inner)
        else:
            self._push(node.iter_expressions(), inner)

    def _is_array(self, node: exp.Column) -> bool:
        key = column_parts(node)[0].lower()
        return (
            key in self._scope.macros or self._scope.known(key) is not None or bool(self._scope.source([key]))
        )

    def subquery(self, node: exp.Expr, path: _Path) -> None:
        self._rows(self._scope.query(node), path)

    def exists(self, node: exp.Exists, path: _Path) -> None:
        if isinstance(node.this, exp.Query):
            self._add(self._scope.query(node.this).rows, path.under("EXISTS"))
        else:
            self.call(node, path)

    def _rows(self, relation: Relation, path: _Path) -> None:
        items = relation.visible
        value = merged(values_of(items))
        if len(items) > 1:
            value.type = None
            value.members = {item.name: item.value for item in items if isinstance(item, Field) and item.name}
        self._add(value, path)
        self._add(relation.rows, path._replace(keeps_shape=False))


def _named_member(node: exp.Expr, number: int) -> tuple[str, exp.Expr]:
    if isinstance(node, (exp.PropertyEQ, exp.Kwarg)):
        return node.this.name, node.expression
    return node.output_name if isinstance(node, (exp.Alias, exp.Column)) else str(number), node.unalias()


_Visitor = Callable[[_Evaluation, Any, _Path], None]
_BY_CLASS: tuple[tuple[Any, _Visitor], ...] = (
    (exp.Column, _Evaluation.column),
    ((exp.Literal, exp.National, exp.RawString, exp.HexString, exp.ByteString), _Evaluation.literal),
    (
        (exp.Identifier, exp.Var, exp.DataType, exp.Null, exp.Boolean, exp.JSONPath, exp.NextValueFor),
        _Evaluation.ignore,
    ),
    ((exp.Parameter, exp.Placeholder, exp.PositionalColumn), _Evaluation.parameter),
    (_WRAPPERS, _Evaluation.wrapper),
    ((exp.Kwarg, exp.PropertyEQ), _Evaluation.named_argument),
    (exp.Collate, _Evaluation.collation),
    (exp.Star, _Evaluation.star),
    (exp.Dot, _Evaluation.member),
    (exp.Bracket, _Evaluation.subscript),
    (exp.Case, _Evaluation.case),
    ((exp.Lambda, exp.Comprehension), _Evaluation.function_of),
    (exp.Window, _Evaluation.window),
    (exp.Filter, _Evaluation.aggregate_filter),
    (exp.Order, _Evaluation.order),
    (exp.WithinGroup, _Evaluation.within_group),
    (exp.In, _Evaluation.membership),
    (exp.Exists, _Evaluation.exists),
    ((exp.Query, exp.Values, exp.Table), _Evaluation.subquery),
    ((exp.Connector, *_SIGNS), _Evaluation.operator),
    (exp.Func, _Evaluation.call),
)
_VISITORS: dict[type, _Visitor] = {}


def _visitor_for(kind: type) -> _Visitor:
    visitor = next((visit for classes, visit in _BY_CLASS if issubclass(kind, classes)), _Evaluation.operator)
    _VISITORS[kind] = visitor
    return visitor
