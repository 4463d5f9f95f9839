"""Where a value comes from: the source columns behind it, and what was done to each on the way."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from sqlglot import exp

from lineage_mesh.sql.results import Table, Unresolved
from lineage_mesh.sql.text.grammar import Grammar

IDENTITY, TRANSFORMATION, AGGREGATION = range(3)

# A role is how a column acts on a value. All but the first are the subtypes of indirect edges.
DIRECT = ""
CONDITION = "condition"
FILTER = "filter"
GROUP = "group"
JOIN = "join"
SORT = "sort"
WINDOW = "window"
REFERENCE = "reference"  # named and then unused: the statement still fails without it

_MAX_STEPS = 6
_NONE: frozenset[Unresolved] = frozenset()


class Step:
    """An expression that a value passed through. Few reach an output, so it is printed on demand."""

    __slots__ = ("_grammar", "_node", "_text", "name")

    def __init__(self, node: exp.Expr, name: str | None, grammar: Grammar) -> None:
        self._node = node
        self._grammar = grammar
        self._text: str | None = None
        self.name = name

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self._grammar.printed(self._node)
        return self._text


class Route(NamedTuple):
    """What lies between a source column and a value."""

    level: int = IDENTITY
    masked: bool = False
    operators: frozenset[str] = frozenset()
    steps: tuple[Step, ...] = ()  # in the order that they are computed
    assumed: bool = False  # the source column's name is taken from the column that it is paired with
    bypassed: bool = False  # one way goes round all the steps, as in a UNION with the column itself

    @property
    def _has_plain_way(self) -> bool:
        return self.bypassed or not self.steps

    def then(self, outer: "Route") -> "Route":
        if self is UNCHANGED:
            return outer
        return Route(
            max(self.level, outer.level),
            self.masked or outer.masked,
            self.operators | outer.operators,
            _joined(self.steps, outer.steps),
            self.assumed or outer.assumed,
            self._has_plain_way and outer._has_plain_way,
        )

    def beside(self, other: "Route") -> "Route":
        """Two routes between the same ends, as one."""
        return Route(
            max(self.level, other.level),
            self.masked and other.masked,
            self.operators | other.operators,
            _joined(self.steps, other.steps),
            self.assumed and other.assumed,
            self._has_plain_way or other._has_plain_way,
        )


UNCHANGED = Route()
TRANSFORMED = Route(TRANSFORMATION)
ASSUMED = Route(assumed=True)

Origin: TypeAlias = tuple[Table, str, str]  # table, column, role


class Value:
    """Filled with `add` by whoever makes it, and never changed once it is shared."""

    __slots__ = ("doubts", "members", "routes", "type")

    def __init__(self) -> None:
        self.routes: dict[Origin, Route] = {}
        self.doubts = _NONE
        self.members: dict[str, Value] | None = None  # of a struct that the script builds
        self.type: str | None = None

    def add(self, value: "Value", role: str = DIRECT, route: Route = UNCHANGED) -> None:
        routes = self.routes
        for origin, inner in value.routes.items():
            if role:
                origin = (origin[0], origin[1], role)
            if route is not UNCHANGED:
                inner = inner.then(route)
            known = routes.get(origin)
            routes[origin] = inner if known is None or known is inner else known.beside(inner)
        if value.doubts:
            self.doubts |= value.doubts

    def through(self, route: Route, role: str = DIRECT) -> "Value":
        value = Value()
        value.add(self, role, route)
        if self.members and not role:
            value.members = {name: member.through(route) for name, member in self.members.items()}
        return value

    def member(self, name: str) -> "Value":
        """A member of a stored struct comes from the column that holds it."""
        for member_name, member in (self.members or {}).items():
            if member_name.lower() == name.lower():
                return member
        value = Value()
        value.add(self, DIRECT, TRANSFORMED)
        return value


NOTHING = Value()


def stored(table: Table, column: str, type_: str | None = None) -> Value:
    value = Value()
    value.routes[table, column, DIRECT] = UNCHANGED
    value.type = type_
    return value


def doubtful(doubt: Unresolved, value: Value = NOTHING) -> Value:
    result = value.through(UNCHANGED)
    result.doubts |= {doubt}
    return result


def merged(values: Iterable[Value], role: str = DIRECT, route: Route = UNCHANGED) -> Value:
    """A value that may be any of these."""
    result = Value()
    shapes = []
    for value in values:
        result.add(value, role, route)
        result.type = result.type or value.type
        if value.routes:
            shapes.append(value)
    if not role and shapes and shapes[0].members:
        result.members = {
            name: merged((shape.member(name) for shape in shapes), role, route) for name in shapes[0].members
        }
    return result


def _joined(first: tuple[Step, ...], second: tuple[Step, ...]) -> tuple[Step, ...]:
    if not first or not second or first == second:
        return first or second
    return (*[step for step in first if step not in second], *second)[-_MAX_STEPS:]
