"""Resolves a script, statement by statement."""

import gc
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_mesh.model.names import MAX_NAME_LENGTH
from lineage_mesh.sql.cache import StatementCache, fingerprint, shape_of
from lineage_mesh.sql.dialects import dialect_named
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.results import Options, Output, Schemas, ScriptLineage, Statement
from lineage_mesh.sql.session import Dealings, Session
from lineage_mesh.sql.statements.dispatch import resolve_piece
from lineage_mesh.sql.text.grammar import UNEXPECTED_TREES, grammar_named
from lineage_mesh.sql.text.splitting import Piece, split_script
from lineage_mesh.sql.text.templates import prepared
from lineage_mesh.sql.text.tokens import QUOTED, SqlError, Tokens


class Resolver:
    """Keeps a cache of `cache_size` statements. Use it from one thread at a time, in the whole process."""

    def __init__(self, cache_size: int = 4096) -> None:
        self.hits = self.misses = 0
        self._cache = StatementCache(cache_size) if cache_size else None

    def resolve(self, script: str, options: Options, schemas: Schemas) -> ScriptLineage:
        """A statement that cannot be read has an error in the result, and the others go on."""
        session = Session(dialect_named(options.dialect), options, schemas)
        grammar = grammar_named(session.dialect.grammars[0])
        statements: list[Statement] = []
        lines = _Lines()
        for piece in split_script(prepared(script, options.variables), grammar):
            session.statement, session.dealings = len(statements), Dealings()
            outputs: tuple[Output, ...] = ()
            error = None
            try:
                outputs = self._outputs(piece, session)
            except SqlError as failure:
                error = _described(failure, piece)
            except RecursionError:
                error = "it is nested too deeply"
            except UNEXPECTED_TREES as failure:
                error = f"this form of the statement is not supported ({type(failure).__name__})"
            if piece.kind == "statement" or outputs or error:
                line = lines.of(piece)
                statements.append(Statement(line, fingerprint(piece.tokens), outputs, error, piece.routine))
        return ScriptLineage(_with_loose_ends(statements, session), tuple(session.consulted))

    def _outputs(self, piece: Piece, session: Session) -> tuple[Output, ...]:
        is_plain = piece.kind == "statement" and not session.variables and not session.stages
        cache = self._cache if is_plain else None
        shape = shape_of(piece.tokens, session) if cache else None
        if cache and (outputs := cache.replay(shape, piece.tokens, session)) is not None:
            self.hits += 1
            return outputs
        self.misses += piece.kind == "statement"
        session.dealings = Dealings()
        with _collection_paused():
            return _resolved(piece, session, cache, shape)


@contextmanager
def _collection_paused() -> Iterator[None]:
    """A syntax tree is one big cycle. Collecting while it lives ages it, and costs a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _resolved(
    piece: Piece, session: Session, cache: StatementCache | None, shape: Hashable
) -> tuple[Output, ...]:
    analysis = _analysed(piece, session)
    if cache and analysis.repeatable and not session.dealings.private:
        cache.remember(shape, piece.tokens, analysis)
    return tuple(analysis.outputs)


def _analysed(piece: Piece, session: Session) -> Analysis:
    """Tries the dialect's grammars in turn. If all refuse it, the one that read furthest says why."""
    failures: list[SqlError] = []
    tokens = piece.tokens
    if max(map(len, tokens.words), default=0) > MAX_NAME_LENGTH + len(QUOTED):
        raise SqlError(f"a name is longer than {MAX_NAME_LENGTH} characters", tokens.position)
    for name in session.dialect.grammars:
        analysis = Analysis(session, grammar_named(name))
        try:
            resolve_piece(piece.kind, _retokenized(tokens, analysis) if failures else tokens[:], analysis)
        except SqlError as failure:
            failures.append(failure)
        else:
            return analysis
    raise max(failures, key=lambda failure: failure.position)


def _retokenized(tokens: Tokens, analysis: Analysis) -> Tokens:
    if not tokens:
        return tokens
    again = analysis.grammar.tokenize(tokens.source, tokens.position, tokens.items[-1].end + 1)
    if not again or ";" in again:
        raise SqlError("its quotes mean something else in this grammar")
    return again


def _described(failure: SqlError, piece: Piece) -> str:
    source, start = piece.tokens.source, piece.tokens.position
    if not start <= failure.position < len(source) or "\n" not in source[start : failure.position]:
        return str(failure)
    return f"{failure} on line {piece.first_line + source.count(chr(10), 0, failure.position)}"


class _Lines:
    """Counts on from the last statement, so that a long script is read once."""

    def __init__(self) -> None:
        self._reached: dict[int, tuple[str, int, int]] = {}

    def of(self, piece: Piece) -> int:
        source, position = piece.tokens.source, max(piece.tokens.position, 0)
        _, start, count = self._reached.get(id(source), (source, 0, 0))
        count += source.count("\n", start, position) - source.count("\n", position, start)
        self._reached[id(source)] = source, position, count
        return piece.first_line + count


def _with_loose_ends(statements: list[Statement], session: Session) -> tuple[Statement, ...]:
    unread: defaultdict[int, list[Output]] = defaultdict(list)
    for temporary in session.made:
        for number, output in temporary.unread:
            unread[number].append(output)
        temporary.unread.clear()
    for number, outputs in unread.items():
        statements[number] = replace(statements[number], loose_ends=tuple(outputs))
    return tuple(statements)
