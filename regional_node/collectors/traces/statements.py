"""What the SQL in spans reads and writes, by the node's resolver."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from lineage_mesh.model.edges import DIRECT
from lineage_mesh.model.facts import Name
from lineage_mesh.sql.dialects import dialect_named
from lineage_mesh.sql.results import Output, ScriptLineage, Table
from regional_node.collectors.privacy import without_literals
from regional_node.collectors.sql.naming import Naming
from regional_node.collectors.sql.pool import Task
from regional_node.collectors.sql.schemas import History
from regional_node.collectors.sql.scripts import is_system_table
from regional_node.collectors.sql.service import SqlService
from regional_node.collectors.traces.meanings import Data, Database, Quota, Service, Touch
from regional_node.collectors.traces.problems import Problems

_AGAIN_SECONDS = 60.0  # schemas change
_TABLES_PER_SERVICE = 5000
_UUID = re.compile(r"[0-9a-f]{8}(?:[-_]?[0-9a-f]{4}){4}[0-9a-f]{8}", re.I)
_ANY_SCHEMA = "search_path__"
_WRITING = ("insert", "overwrite", "merge", "update", "delete", "truncate")
_PLACEHOLDER = re.compile(
    r"""('(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`|--[^\n]*+|/\*.*?\*/)"""
    r"|%(?:\([^)]*\))?[sdbt]\b|(?<![\w$])\$\d+|\?\d*|(?<![:\w\]]):\w+|#\{[^}]*\}",
    re.S,
)
_QUOTED_CHARACTERS = 120


class Statements:
    def __init__(self, sql: SqlService, problems: Problems) -> None:
        self._sql = sql
        self._problems = problems
        self._tables: defaultdict[Service, Quota] = defaultdict(lambda: Quota(_TABLES_PER_SERVICE))

    async def resolve(self, statements: Collection[Data], now: float) -> None:
        """Fills in their `resolved`. UnavailableError leaves them for another time."""
        due = [
            each for each in statements if each.resolved is None or now > each.resolved_at + _AGAIN_SECONDS
        ]
        if due:
            await self._sql.let_schemas_catch_up()
        tables = cache(lambda database: _Tables(database, self._sql.schemas.history))
        # The second is as it was sent, because a ? or a colon may be an operator.
        for text_of in (_with_values, attrgetter("sql"), lambda data: data.stand_in or "("):
            if not due:
                return
            tasks = await asyncio.to_thread(list, (tables(it.database).task(text_of(it)) for it in due))
            lineages = [each.lineage for each in await self._sql.pool.resolve(tasks)]
            read = [(it, lineage) for it, lineage in zip(due, lineages, strict=True) if not _error(lineage)]
            await asyncio.to_thread(self._finish, read, tables, now)
            self._sql.pool.count("span", (lineage for _, lineage in read))
            failures = list(filter(_error, lineages))
            due = [it for it, lineage in zip(due, lineages, strict=True) if _error(lineage)]
        self._sql.pool.count("span", failures)
        for data in due:
            quoted = without_literals(data.sql)[:_QUOTED_CHARACTERS]
            self._problems.add("unreadable_span_sql", f"{data.service.name}: {quoted}")
            data.resolved, data.resolved_at = data.touches, now

    def _finish(
        self,
        read: Sequence[tuple[Data, ScriptLineage]],
        tables: Callable[[Database | None], "_Tables"],
        now: float,
    ) -> None:
        for data, lineage in read:
            outputs = [output for statement in lineage.statements for output in statement.outputs]
            named = tables(data.database).touches(outputs, data.sql)
            touches = [each for each in named if self._tables[data.service].admits(each.asset)]
            if len(touches) < len(named):
                self._problems.add("too_many_names", f"{data.service.name} names too many tables")
            is_opaque = any(each.reason == "opaque" for output in outputs for each in output.unresolved)
            data.resolved, data.resolved_at = (
                (*touches, *data.touches * (is_opaque or len(touches) < len(named))),
                now,
            )


def _with_values(data: Data) -> str:
    return _PLACEHOLDER.sub(lambda found: found[1] or "'?'", data.sql)


def _error(lineage: ScriptLineage) -> bool:
    return any(statement.error for statement in lineage.statements)


class _Tables:
    """Of one database."""

    def __init__(self, database: Database | None, history: Callable[[Name], History]) -> None:
        assert database is not None
        self._history = cache(history)
        self._search_path = database.search_path
        self._naming = Naming(database.namespace, database.options.dialect)
        self._options = database.options
        if database.search_path:
            key = (
                "default_schema" if dialect_named(database.options.dialect).name_parts == 3 else "default_db"
            )
            self._options = replace(database.options, **{key: _ANY_SCHEMA})
        self._schemas = lambda table: self._history(self._name(table))

    def task(self, sql: str) -> Task:
        return Task(sql, self._options, self._schemas)

    def touches(self, outputs: Sequence[Output], sql: str) -> list[Touch]:
        found = [touch for output in outputs for touch in (*self._reads(output, sql), *self._writes(output))]
        return list(dict.fromkeys(touch for touch in found if not is_system_table(touch.asset.name)))

    def _name(self, table: Table) -> Name:
        """Along a search path, in the first schema where the node knows such a table, else in the first."""
        if _ANY_SCHEMA not in table.parts:
            name = self._naming(table)
            return replace(name, name=_UUID.sub("{uuid}", name.name))
        names = [
            self._naming(
                replace(table, parts=tuple(schema if it == _ANY_SCHEMA else it for it in table.parts))
            )
            for schema in self._search_path
        ]
        return next((name for name in names if self._history(name)), names[0])

    def _reads(self, output: Output, sql: str) -> list[Touch]:
        vague = {table for each in output.unresolved for table in each.candidates or output.sources}
        touches = []
        for table in output.sources:
            if not (output.in_place and table == output.table):
                edges = [each for each in output.edges if each.source == table]
                named = [each for each in edges if not self._may_be_a_value(each.source_column, sql)]
                columns = {each.source_column for each in named if each.kind == DIRECT}
                filters = {each.source_column for each in named if each.kind != DIRECT}
                has_more = table in vague or table in output.stars or len(named) < len(edges)
                touches.append(
                    Touch(self._name(table), False, (*sorted(columns),), (*sorted(filters),), has_more)
                )
        return touches

    def _may_be_a_value(self, column: str, sql: str) -> bool:
        """In SQLite, and perhaps in an unknown engine, double quotes may hold a string."""
        if self._options.dialect not in ("sqlite", "ansi"):
            return False
        return bool(re.search(rf'(?:[=<>]|like|in\s*\([^)]*)\s*"{re.escape(column)}"(?!\s*\.)', sql, re.I))

    def _writes(self, output: Output) -> list[Touch]:
        if output.table is None or not (
            output.action in _WRITING or (output.action == "create" and output.sources)
        ):
            return []
        has_more = bool(output.stars) or not (output.written or output.action in ("delete", "truncate"))
        return [Touch(self._name(output.table), True, (*sorted(output.written),), (), has_more)]
