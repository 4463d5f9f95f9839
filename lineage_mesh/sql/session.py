"""What a script has set up so far: its defaults, its tables, temporary or not, and its variables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from lineage_mesh.sql.dialects import Dialect
from lineage_mesh.sql.relations import Relation, table_relation
from lineage_mesh.sql.results import Column, Options, Output, Physical, Schemas, Table, top_level
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import Spelling
from lineage_mesh.sql.values import Value

Key: TypeAlias = tuple[str, ...]

_TEMPORARY_SCHEMAS = frozenset(("pg_temp", "global_temp", "_session", "session", "temp", "tempdb"))
_FLINK_DEFAULTS = ("default_catalog", "default_database")


class Definition(NamedTuple):
    columns: tuple[Column, ...] | None = None
    unwritable: frozenset[str] = frozenset()  # in lower case: an INSERT with no column list skips them
    relation: Relation | None = None  # where reading it gives other than its stored columns
    others: tuple[Table, ...] = ()  # read along with it: a connector's further topics


@dataclass
class Temporary:
    """A temporary table or view. Reading it is reading what it was filled from."""

    table: Table
    definition: Definition
    relation: Relation
    sources: dict[Table, None] = field(default_factory=dict)
    unread: list[tuple[int, Output]] = field(default_factory=list)  # by the number of the statement


class Binding(NamedTuple):
    table: Table
    definition: Definition
    temporary: Temporary | None = None

    @property
    def relation(self) -> Relation:
        if self.temporary:
            return self.temporary.relation
        return self.definition.relation or table_relation(self.table, self.definition.columns)


class Variable(NamedTuple):
    value: Value
    sources: tuple[Table, ...] = ()
    text: str | None = None  # of a constant, which IDENTIFIER() may take as a name
    row: Relation | None = None  # of a cursor or a record


@dataclass
class Dealings:
    """What one statement asked of the session and told it, so that a cache can do the same."""

    names: dict[Spelling, Table] = field(default_factory=dict)
    bindings: dict[Spelling, Binding] = field(default_factory=dict)
    definitions: list[tuple[Table, Definition]] = field(default_factory=list)
    private: bool = False  # it used something that only this script has


class Session:
    def __init__(self, dialect: Dialect, options: Options, schemas: Schemas) -> None:
        self.dialect = dialect
        self.options = options
        self.catalog, schema = options.default_db, options.default_schema
        if dialect.name_parts == 2 and not schema:
            self.catalog, schema = None, self.catalog
        self.search_path: tuple[str, ...] = (schema,) if schema else ()
        self.variables: dict[str, Variable] = {}
        self.outer_variables: list[dict[str, Variable]] = []  # set aside while a routine is defined
        self.catalogs: dict[str, Callable[[str, str], Physical | None]] = {}  # Flink's: where a table is
        self.default_databases: dict[str, str] = {}  # of Flink's catalogs
        self.prepared: set[str] = set()
        self.stages: dict[str, str] = {}  # Snowflake's: their URLs
        self.consulted: dict[Table, Definition] = {}
        self.made: list[Temporary] = []
        self.statement = 0
        self.dealings = Dealings()
        self._schemas = schemas
        self._tables: dict[Key, Table] = {}
        self._definitions: dict[Key, Definition] = {}
        self._temporaries: dict[Key, Temporary] = {}

    def table(self, spelling: Spelling) -> Table:
        """The lasting table of this name, without asking for its schema."""
        table = self._table(spelling, self.search_path[0] if self.search_path else None)
        self.dealings.names[spelling] = table
        return table

    def bind(self, spelling: Spelling) -> Binding:
        if temporary := self.temporary(spelling):
            return Binding(temporary.table, temporary.definition, temporary)
        schemas = self.search_path if len(spelling.parts) == 1 else self.search_path[:1]
        tables = [self._table(spelling, schema) for schema in schemas or (None,)]
        table = next((table for table in tables if self.definition(table).columns is not None), tables[0])
        binding = Binding(table, self.definition(table))
        self.dealings.bindings[spelling] = binding
        return binding

    def definition(self, table: Table) -> Definition:
        if self._definitions and (defined := self._definitions.get(_key(table.parts))):
            return defined
        if table not in self.consulted:
            columns = self._schemas(table)
            self.consulted[table] = Definition(top_level(columns) if columns else None)
        return self.consulted[table]

    def define(self, table: Table, definition: Definition) -> None:
        self.dealings.definitions.append((table, definition))
        self._tables[_key(table.parts)] = table
        self._definitions[_key(table.parts)] = definition

    def forget(self, table: Table) -> None:
        self._definitions.pop(_key(table.parts), None)

    def temporary(self, spelling: Spelling) -> Temporary | None:
        if not self._temporaries:
            return None
        found = self._temporaries.get(self._temporary_key(spelling))
        self.dealings.private |= found is not None
        return found

    def add_temporary(self, spelling: Spelling, temporary: Temporary) -> None:
        self.dealings.private = True
        self.made.append(temporary)
        self._temporaries[self._temporary_key(spelling)] = temporary

    def drop_temporary(self, spelling: Spelling) -> Temporary | None:
        return self._temporaries.pop(self._temporary_key(spelling), None)

    def variable(self, name: str) -> Variable | None:
        return self.variables.get(name.lower())

    def set_variable(self, name: str, variable: Variable) -> None:
        self.dealings.private = True
        self.variables[name.lower()] = variable

    def use(self, catalog: str | None, *schemas: str) -> None:
        self.catalog, self.search_path = catalog, schemas

    def _temporary_key(self, spelling: Spelling) -> Key:
        """A temporary table keeps its short name whatever USE says, and answers to its full one too."""
        *qualifiers, name = parts = _key(spelling.parts)
        if not qualifiers or name.startswith("#") or qualifiers[-1] in _TEMPORARY_SCHEMAS:
            return (name,)
        schema = self.search_path[0] if self.search_path else None
        full = _key(self._completed(parts, schema))
        return (name,) if full == _key(self._completed((name,), schema)) else full

    def _table(self, spelling: Spelling, schema: str | None) -> Table:
        parts = tuple(map(shown, self._completed(spelling.parts, schema)))
        key = _key(parts)
        if not (table := self._tables.get(key)):
            locate = self.catalogs.get(key[0]) if len(key) == 3 else None
            table = self._tables[key] = Table(
                parts,
                physical=locate(parts[1], parts[2]) if locate else None,
                local=is_session_name(spelling),
                quoted=spelling.quoted,
            )
        return table

    def _completed(self, parts: Key, schema: str | None) -> Key:
        catalog = self.catalog
        if parts[-1].startswith(("#", "@")):
            return parts[-1:]
        if len(parts) == 1:
            parts = (*filter(None, (catalog, schema)), *parts)
        elif len(parts) == 2 and catalog and (schema or catalog.lower() != parts[0].lower()):
            parts = (catalog, *parts)
        elif "" in parts:
            parts = tuple(part or self.dialect.default_schema or "dbo" for part in parts)
        if self.dialect.name == "flink":
            for default in _FLINK_DEFAULTS:
                parts = parts[1:] if len(parts) > 1 and parts[0].lower() == default else parts
        return parts


def is_session_name(spelling: Spelling) -> bool:
    """Whether the name alone says that the table is temporary."""
    schema = spelling.parts[-2].lower() if len(spelling.parts) > 1 else ""
    return spelling.parts[-1].startswith(("#", "@")) or schema in ("pg_temp", "_session")


def _key(parts: Key) -> Key:
    return tuple(map(str.lower, parts))
