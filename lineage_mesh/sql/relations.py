"""The columns of a table or a query, some of which may be unknown."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from lineage_mesh.sql.results import Column, Table, Unresolved
from lineage_mesh.sql.values import ASSUMED, NOTHING, TRANSFORMED, Value, doubtful, merged, stored


class Field(NamedTuple):
    name: str | None
    value: Value
    hidden: bool = False  # it can be named, but a star leaves it out
    placed: bool = True  # else it is somewhere among the unknown columns before it


class Unknown(NamedTuple):
    """Any number of columns whose names are not known."""

    tables: tuple[Table, ...] = ()  # each column is theirs, by the same name
    paired: tuple[Table, ...] = ()  # and is paired by position with one of theirs, as in a UNION
    value: Value = NOTHING  # and comes from this, as a table function's columns come from its arguments
    excluded: frozenset[str] = frozenset()
    subject: str = "*"

    @property
    def doubt(self) -> Unresolved:
        tables = self.tables + self.paired
        subject = ", ".join(f"{table.name}.*" for table in tables) or self.subject
        return Unresolved("unknown_schema", subject, candidates=tables)

    def column(self, name: str) -> Value:
        if len(self.tables) == 1 and not self.paired and self.value is NOTHING:
            return stored(self.tables[0], name)
        value = merged([*(stored(table, name) for table in self.tables), self.value])
        for table in self.paired:
            doubt = Unresolved("unknown_schema", f"{table.name}.*", candidates=(table,))
            value.add(doubtful(doubt, stored(table, name)), route=ASSUMED)
        return value

    def beside(self, other: "Unknown") -> "Unknown":
        """The rows of both, with columns paired by position."""
        paired = dict.fromkeys(self.paired + other.tables + other.paired)
        value = NOTHING if self.value is other.value is NOTHING else merged([self.value, other.value])
        return self._replace(paired=tuple(table for table in paired if table not in self.tables), value=value)

    def without(self, names: Iterable[str]) -> "Unknown":
        return self._replace(excluded=self.excluded.union(name.lower() for name in names))


Item: TypeAlias = Field | Unknown


class Relation:
    __slots__ = ("_index", "items", "rows", "unknowns")

    def __init__(self, items: Sequence[Item], rows: Value = NOTHING) -> None:
        self.items = items
        self.rows = rows  # what decides which rows there are, and their order
        self.unknowns = [item for item in items if isinstance(item, Unknown)]
        self._index: dict[str, Field] | None = None

    def field(self, key: str) -> Field | None:
        """By its name in lower case."""
        if self._index is None:
            self._index = {
                item.name.lower(): item
                for item in reversed(self.items)
                if isinstance(item, Field) and item.name
            }
        return self._index.get(key)

    def holders(self, key: str) -> list[Unknown]:
        return [unknown for unknown in self.unknowns if key not in unknown.excluded]

    def column(self, name: str) -> Value | None:
        """None if there can be no such column."""
        if field := self.field(name.lower()):
            return field.value
        holders = self.holders(name.lower())
        if len(holders) > 1:
            return ambiguous(name, holders)
        return holders[0].column(name) if holders else None

    @property
    def visible(self) -> list[Item]:
        return [item for item in self.items if isinstance(item, Unknown) or not item.hidden]

    def renamed(self, names: Sequence[str]) -> "Relation":
        """With its first columns renamed."""
        if not names:
            return self
        items = self.visible
        if not self.unknowns:
            return Relation([*map(Field, names, values_of(items)), *items[len(names) :]], self.rows)
        return Relation(list(map(Field, names, by_position(items, len(names)))), self.rows)


def values_of(items: Iterable[Item]) -> list[Value]:
    return [item.value if isinstance(item, Field) else doubtful(item.doubt, item.value) for item in items]


def without_columns(items: Iterable[Item], names: Iterable[str]) -> list[Item]:
    keys = {name.lower() for name in names}
    return [
        item.without(keys) if isinstance(item, Unknown) else item
        for item in items
        if isinstance(item, Unknown) or (item.name or "").lower() not in keys
    ]


def by_position(items: Sequence[Item], count: int) -> list[Value]:
    """The values of `count` columns. Those before and after the unknown ones still have a sure place."""
    places = [index for index, item in enumerate(items) if isinstance(item, Unknown) or not item.placed]
    values = values_of(items)
    if not places:
        return (values + [NOTHING] * count)[:count]
    head, middle, tail = values[: places[0]], values[places[0] : places[-1] + 1], values[places[-1] + 1 :]
    first = items[places[0]]
    if len(places) == 1 and isinstance(first, Unknown) and not first.tables and not first.paired:
        unsure = first.value  # whichever column of a function it is, it has these sources
    else:
        unsure = Value()
        unsure.doubts = frozenset().union(*(value.doubts for value in middle))
    return (head + [unsure] * (count - len(head) - len(tail)) + tail)[:count]


def at_position(items: Sequence[Item], number: int) -> Value:
    """The value of the column of this number, from 1."""
    for item in items[:number]:
        if isinstance(item, Unknown):
            return doubtful(item.doubt)
    return items[number - 1].value if 0 < number <= len(items) else NOTHING


def whole_row(relation: Relation) -> Value:
    value = merged(values_of(relation.visible), route=TRANSFORMED)
    value.type = value.members = None
    if not relation.unknowns:
        value.members = {i.name: i.value for i in relation.items if isinstance(i, Field) and i.name}
    return value


def ambiguous(name: str, holders: Iterable[Unknown]) -> Value:
    tables = dict.fromkeys(table for holder in holders for table in holder.tables + holder.paired)
    return doubtful(Unresolved("ambiguous_column", name, candidates=tuple(tables)))


@lru_cache(1024)
def table_relation(table: Table, columns: tuple[Column, ...] | None) -> Relation:
    if columns is None:
        return Relation([Unknown((table,))])
    return Relation([Field(column.name, stored(table, column.name, column.type)) for column in columns])
