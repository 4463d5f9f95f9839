"""One pass over an expression, which gathers the columns that it meets into a value."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlglot import exp

from lineage_mesh.sql.queries import functions
from lineage_mesh.sql.queries.names import column_parts
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.values import (
    DIRECT,
    IDENTITY,
    TRANSFORMATION,
    Route,
    Step,
    Value,
    merged,
)

_NO_OPERATORS: frozenset[str] = frozenset()


class Path(NamedTuple):
    """What lies between the top of the expression and a node in it."""

    role: str
    level: int = IDENTITY
    masked: bool = False
    operators: frozenset[str] = _NO_OPERATORS
    keeps_shape: bool = True
    parameters: frozenset[str] = _NO_OPERATORS  # of the lambdas that the node is in

    def under(self, operator: str, level: int = TRANSFORMATION, masks: bool = False) -> "Path":
        return Path(
            self.role,
            max(self.level, level),
            self.masked or masks,
            self.operators | {operator},
            self.keeps_shape and operator in functions.SHAPE_KEEPERS,
            self.parameters,
        )

    def acting_as(self, role: str) -> "Path":
        return self if self.role or not role else self._replace(role=role, keeps_shape=False)


def plain_column(node: exp.Expr, scope: Scope) -> Value | None:
    """The value of an expression that is only a column, which needs no walk."""
    node = node.unnest() if type(node) is exp.Paren else node
    if type(node) is exp.Column and not scope.macros and type(node.this) is exp.Identifier:
        return scope.value_of(column_parts(node))
    return None


class Walk:
    """Has a stack of its own, since generated SQL chains thousands of operators."""

    def __init__(self, scope: Scope, value: Value, visit: "Visitor") -> None:
        self._visit = visit
        self.scope = scope
        self.analysis = scope.analysis
        self._value = value
        self._steps: tuple[Step, ...] = ()
        self._pending: list[tuple[exp.Expr, Path]] = []
        self._shapes: list[Value] = []

    def run(self, node: exp.Expr, path: Path, name: str | None) -> Value:
        is_plain = type(node) in (exp.Column, exp.Subquery)
        self._steps = () if is_plain else (self.analysis.step(node, name),)
        pending = self._pending
        pending.append((node, path))
        while pending:
            node, path = pending.pop()
            self._visit(self, node, path)
        if self._shapes:
            shape = merged(self._shapes)
            self._value.members, self._value.type = shape.members, shape.type
        return self._value

    def add(self, value: Value, path: Path) -> None:
        route = Route(path.level, path.masked, path.operators, self._steps)
        self._value.add(value, path.role, route)
        if path.keeps_shape and value.routes:
            self._shapes.append(value.through(route) if value.members else value)

    def push(self, nodes: Iterable[exp.Expr | None], path: Path) -> None:
        self._pending += [(node, path) for node in nodes if node is not None][::-1]

    def inner(self, node: exp.Expr, path: Path, name: str | None = None) -> Value:
        """The value of a part on its own, for what must be done to it before it is added."""
        walk = Walk(self.scope, Value(), self._visit)
        if path.parameters:
            return walk.run(node, Path(DIRECT, parameters=path.parameters), name)
        return plain_column(node, self.scope) or walk.run(node, Path(DIRECT), name)

    def affect_rows(self, node: exp.Expr, role: str) -> None:
        Walk(self.scope, self.scope.rows, self._visit).run(node, Path(role, keeps_shape=False), None)


Visitor = Callable[[Walk, Any, Path], None]
