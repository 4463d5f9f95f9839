"""Resolves the SQL of a proposal against the schemas that the caller may see."""

import asyncio
import sys
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from weakref import WeakKeyDictionary

import msgspec
from msgspec.structs import replace

from lineage_mesh.analysis.checks.tables import describe_tables
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.checks import CheckQuestion, ProposedScript
from lineage_mesh.model.errors import TooLargeError
from lineage_mesh.sql.dialects import dialect_for_namespace, dialect_named, dialect_shown_by
from lineage_mesh.sql.orders import LENGTH_BYTES, Order, Resolved, framed
from lineage_mesh.sql.proposed_text import is_model, is_way_down, model_name, model_statement, way_up
from lineage_mesh.sql.results import Options

CPU_SECONDS = 60
_PROCESSES = 2
_NEEDS_DBT = "only dbt can tell what it builds; check its compiled SQL"
_turns: WeakKeyDictionary[Queries, asyncio.Semaphore] = WeakKeyDictionary()


async def resolve_scripts(queries: Queries, question: CheckQuestion) -> list[Resolved]:
    if not question.scripts:
        return []
    texts = await queries.in_thread(lambda: _texts(question.scripts))
    options = (_options(it, question.namespace) for it in question.scripts)
    resolved = await _resolve(queries, question, tuple(zip((it or "" for it in texts), options, strict=True)))
    return [
        replace(each, unchecked=((1, _NEEDS_DBT),)) if text is None else each
        for each, text in zip(resolved, texts, strict=True)
    ]


async def _resolve(
    queries: Queries, question: CheckQuestion, scripts: tuple[tuple[str, Options], ...]
) -> list[Resolved]:
    """Twice: the first time shows which tables' schemas are wanted."""
    async with _turns.setdefault(queries, asyncio.Semaphore(_PROCESSES)):
        command = (sys.executable, "-P", "-m", "lineage_mesh.sql.isolated", str(CPU_SECONDS))
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        try:
            blind = await _exchange(queries, process, Order(scripts))
            _, tables = await queries.ask(lambda view: describe_tables(view, question, blind))
            return await _exchange(queries, process, Order(scripts, tables))
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


async def _exchange(queries: Queries, process: asyncio.subprocess.Process, order: Order) -> list[Resolved]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(framed(order))
        await process.stdin.drain()
        length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
        body = await process.stdout.readexactly(length)
    except (asyncio.IncompleteReadError, ConnectionError):
        message = f"the parser gave up, as it does after {CPU_SECONDS} s; check fewer statements at a time"
        raise TooLargeError(message, field="scripts") from None
    return await queries.in_thread(lambda: msgspec.msgpack.decode(body, type=list[Resolved]))


def _options(script: ProposedScript, namespace: str | None) -> Options:
    """A short name that nothing completes is looked up by its end, so no engine's default is assumed."""
    named = dialect_named(script.dialect) if script.dialect else None
    dialect = named or dialect_for_namespace(namespace or "") or dialect_shown_by(script.sql)
    database, schema = script.default_db or None, script.default_schema or None
    if database or schema:
        database, schema = dialect.defaults(database, schema)
    return Options(dialect.name, database, schema, tuple(script.variables.items()))


def _texts(scripts: tuple[ProposedScript, ...]) -> list[str | None]:
    """A file that undoes a migration would cancel it out, so it counts only among its like."""
    goes_down = all(is_way_down(it.name) for it in scripts)
    return [_runnable(it) if goes_down or not is_way_down(it.name) else "" for it in scripts]


def _runnable(script: ProposedScript) -> str | None:
    sql = script.sql.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not is_model(sql):
        return way_up(sql)
    return model_statement(sql, model_name(script.name))
