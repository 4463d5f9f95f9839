"""Which column a name means, at one place in a query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeAlias

from sqlglot import exp

from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.queries.functions import is_pseudo_column
from lineage_mesh.sql.relations import Item, Relation, Unknown, ambiguous, whole_row
from lineage_mesh.sql.results import Table, Unresolved
from lineage_mesh.sql.session import Binding
from lineage_mesh.sql.text.templates import is_variable, shown
from lineage_mesh.sql.values import NOTHING, UNCHANGED, Value, doubtful, merged


class Aliases(IntEnum):
    """When a name may mean an alias of the select list."""

    NEVER = 0
    LAST = 1  # if no table can have such a column
    LATERAL = 2  # if no table is known to have it
    KEYS = 3  # the same, but in a clause where that is the usual meaning
    FIRST = 4


@dataclass(slots=True)
class Source:
    """An item of FROM."""

    names: tuple[str, ...]  # in lower case; a qualifier matches their end
    relation: Relation
    table: Table | None = None
    aliased: bool = False
    fallback: Value | None = None  # for a name that nothing else has: a member of an unnested struct
    binding: Binding | None = None  # of a table, which a statement may change
    assigned: frozenset[str] = frozenset()  # the columns that a SET list proves it to have
    is_open: bool = False  # its members can be named only without a qualifier, and are not known

    def answers_to(self, qualifier: tuple[str, ...]) -> bool:
        shared = min(len(qualifier), len(self.names))
        fits = shared and qualifier[-shared:] == self.names[-shared:]
        return bool(fits) and (shared == len(qualifier) or not self.aliased)


class Cte(NamedTuple):
    relation: Relation
    reads: dict[Table, None]


QueryResolver: TypeAlias = Callable[[exp.Expr, "Scope"], Relation]


class Scope:
    def __init__(self, analysis: Analysis, resolver: QueryResolver, parent: "Scope | None" = None) -> None:
        self.analysis = analysis
        self.parent = parent
        self._resolver = resolver
        self.ctes: dict[str, Cte] = parent.ctes if parent else {}
        self.node: exp.Expr | None = None
        self.sources: list[Source] = []
        self.star: list[Item] = []
        self.shared: dict[str, Value] = {}  # the columns of USING, which belong to no one side
        self.rows = Value()
        self.aliases: dict[str, Value] = {}
        self.alias_rule = Aliases.NEVER
        self.windows: dict[str, exp.Expr] = {}
        # ClickHouse's aliases, which hold everywhere in their query; those of WITH also hold below it.
        self.macros: dict[str, exp.Expr] = {}
        self.inherited_macros: dict[str, exp.Expr] = parent.inherited_macros if parent else {}
        self.expansions: dict[str, Value | None] = {}  # None while one is being worked out
        self.aggregates = 0

    def child(self) -> "Scope":
        return Scope(self.analysis, self._resolver, self)

    def query(self, node: exp.Expr) -> Relation:
        return self._resolver(node, self)

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.star += source.relation.visible
        self.rows.add(source.relation.rows)

    def chain(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def source(self, qualifier: Sequence[str]) -> Source | None:
        names = tuple(map(str.lower, qualifier))
        return next((s for scope in self.chain() for s in scope._answering(names)), None)

    def row(self, name: str) -> Relation | None:
        """The table of this name, at a place where a whole row is likelier than a column."""
        source = self.source([name]) if self.analysis.dialect.row_references else None
        is_row = source and source.fallback is None and self.known(name.lower()) is None
        return source.relation if source and is_row else None

    def value_of(self, parts: Sequence[str]) -> Value:
        value = self._plain(parts[0]) if len(parts) == 1 else self._dotted(parts)
        if value is not None:
            return value
        tables = tuple(source.table for source in self.sources if source.table)
        return doubtful(Unresolved("unknown_column", shown(".".join(parts)), candidates=tables))

    def known(self, key: str) -> Value | None:
        """The column of this name, if one of this level's sources is known to have it."""
        if self.shared and key in self.shared:
            return self.shared[key]
        found = None
        for source in self.sources:
            if column := source.relation.field(key):
                if found is None:
                    found = column.value
                elif self.analysis.dialect.name != "clickhouse" and column.value.routes != found.routes:
                    return self._one_of_several(key)
        return found

    def _one_of_several(self, key: str) -> Value:
        having = [(s, column) for s in self.sources if (column := s.relation.field(key))]
        stored = [column for source, column in having if source.fallback is None and not column.hidden]
        if len(stored) < 2:
            return (stored[0] if stored else having[0][1]).value
        tables = dict.fromkeys(origin[0] for column in stored for origin in column.value.routes)
        return doubtful(Unresolved("ambiguous_column", stored[0].name or key, candidates=tuple(tables)))

    def _plain(self, name: str) -> Value | None:
        key = name.lower()
        if self.alias_rule is Aliases.FIRST and key in self.aliases:
            return self.aliases[key]
        for scope in self.chain():
            if (value := scope.known(key)) is not None:
                return value
            if scope.sources or scope.aliases:
                if (value := scope._not_a_column(name)) is not None:
                    return value
                if (value := scope._unlisted(name) or scope._unlisted_member(name)) is not None:
                    return value
        return self._not_a_column(name)

    def _not_a_column(self, name: str) -> Value | None:
        key = name.lower()
        if (alias := self._alias(name)) is not None:
            return alias
        dialect = self.analysis.dialect
        # In Snowflake's queries a variable has a colon.
        if not (dialect.name == "snowflake" and self.sources) and (variable := self.analysis.variable(key)):
            return variable.value
        if is_pseudo_column(key, dialect.name) or is_variable(name):
            return NOTHING
        for source in self._answering((key,)):
            is_closed = not any(other.relation.unknowns for other in self.sources)
            if is_closed or (source.aliased and dialect.row_references):
                return whole_row(source.relation)
        return None

    def _alias(self, name: str) -> Value | None:
        key = name.lower()
        alias = self.aliases.get(key) if self.alias_rule else None
        holders = [] if alias is None else [h for s in self.sources for h in s.relation.holders(key)]
        if alias is None or not holders or self.alias_rule >= Aliases.KEYS:
            return alias
        proves_column = any(column.lower() == key for _, column, _ in alias.routes)
        only_renames = bool(alias.routes) and all(route is UNCHANGED for route in alias.routes.values())
        if self.alias_rule is Aliases.LAST or proves_column:
            return None
        # Only the table's schema can say whether a column hides the alias.
        likely = self._unlisted(name) if only_renames else alias
        return merged([likely or alias, ambiguous(name, holders)])

    def _unlisted(self, name: str) -> Value | None:
        """The column, from the one source of unknown schema that can have it."""
        key = name.lower()
        holders = [(source, holder) for source in self.sources for holder in source.relation.holders(key)]
        if len(holders) > 1:
            holders = [pair for pair in holders if pair[1].tables] or holders
        if len(holders) > 1:
            holders = [pair for pair in holders if self._is_named_with(pair[0], key)] or holders
        if len(holders) > 1:
            return self._among(name, [holder for _, holder in holders])
        if not holders:
            return None
        source, holder = holders[0]
        if any(other.is_open and other is not source for other in self.sources):
            return merged([holder.column(name), ambiguous(name, [holder])])
        return holder.column(name)

    def _unlisted_member(self, name: str) -> Value | None:
        """A member of an unnested element, unless a query further out has such a column."""
        elements = [source for source in self.sources if source.fallback is not None]
        if not elements:
            return None
        key, outer = name.lower(), list(self.chain())[1:]
        if column := next(filter(None, (scope.known(key) for scope in outer)), None):
            return column
        members = [source.fallback.member(name) for source in elements if source.fallback]
        holders = [h for scope in outer for source in scope.sources for h in source.relation.holders(key)]
        is_sure = not holders or any(source.is_open for source in elements)
        return merged(members if is_sure else [*members, ambiguous(name, holders)])

    def _among(self, name: str, holders: list[Unknown]) -> Value:
        return holders[0].column(name) if len(set(holders)) == 1 else ambiguous(name, holders)

    def _is_named_with(self, source: Source, key: str) -> bool:
        """If a query says a.x anywhere, then its plain x is a's, or it would be refused as ambiguous."""
        if key in source.assigned:
            return True
        return self.node is not None and any(
            column.name.lower() == key and source.answers_to((column.table.lower(),))
            for column in self.node.walk(
                prune=lambda node: node is not self.node and isinstance(node, exp.Query)
            )
            if isinstance(column, exp.Column)
        )

    def _dotted(self, parts: Sequence[str]) -> Value | None:
        keys = tuple(map(str.lower, parts))
        stranger = None
        for scope in self.chain():
            for source, size in scope._qualifying(keys):
                if not source.relation.field(keys[size]) and is_pseudo_column(
                    keys[size], self.analysis.dialect.name
                ):
                    return NOTHING
                if (value := _column_of(source.relation, parts[size:])) is not None:
                    return value
                stranger = stranger or (source, parts[size:])
            if (value := scope.known(".".join(keys))) is not None:
                return value
            if (value := scope.known(keys[0])) is not None:
                return _member(value, parts[1:])
        if stranger:
            return _beyond_schema(*stranger)
        if keys[-1] in ("nextval", "currval"):
            return NOTHING
        if variable := self.analysis.variable(keys[0]):
            value = _column_of(variable.row, parts[1:]) if variable.row else None
            return (
                merged([value, variable.row.rows])
                if value and variable.row
                else _member(variable.value, parts[1:])
            )
        if self.analysis.dialect.struct_paths:
            value = self._plain(parts[0])
            return None if value is None else _member(value, parts[1:])
        return None

    def _qualifying(self, keys: tuple[str, ...]) -> list[tuple[Source, int]]:
        """The sources that a dotted name may start with, and how many of its parts name them."""
        found = [
            (source, size) for size in range(len(keys) - 1, 0, -1) for source in self._answering(keys[:size])
        ]
        # In o.customer.id, the struct of o comes before a table that FROM calls only customer.
        return sorted(found, key=lambda pair: pair[1] > len(pair[0].names)) if len(found) > 1 else found

    def _answering(self, qualifier: tuple[str, ...]) -> list[Source]:
        return [source for source in self.sources if source.answers_to(qualifier)]


def _column_of(relation: Relation, path: Sequence[str]) -> Value | None:
    if len(path) > 1 and (nested := relation.field(".".join(path).lower())):
        return nested.value
    value = relation.column(path[0])
    return None if value is None else _member(value, path[1:])


def _beyond_schema(source: Source, path: Sequence[str]) -> Value | None:
    """The script says whose column it is, so the schema is the one that is out of date."""
    if source.fallback is not None:
        return _member(source.fallback, path)
    if not source.table:
        return None
    doubt = Unresolved("unknown_column", f"{source.table.name}.{path[0]}", candidates=(source.table,))
    return doubtful(doubt, Unknown((source.table,)).column(path[0]))


def _member(value: Value, path: Sequence[str]) -> Value:
    for name in path:
        value = value.member(name)
    return value
