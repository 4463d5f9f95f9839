"""Counts what became of each statement of a request."""

import re
from collections.abc import Iterable

from lineage_mesh.model.answers import SqlProblem, SqlReceipt
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.sql.results import Statement, Unresolved
from regional_node.collectors.collected import Remark

_LISTED_WARNINGS = 1000
_MAX_REASON = 500
_ON_LINE = re.compile(r"(?<= on line )\d+$")


def outcome_of(statement: Statement) -> str:
    return "failed" if statement.error else "unresolved" if _unresolved(statement) else "resolved"


class Tally:
    def __init__(self) -> None:
        self._accepted = self._duplicates = self._unresolved = 0
        self._errors: list[SqlProblem] = []
        self._warnings: list[SqlProblem] = []

    def refuse(self, index: int, error: InvalidInputError) -> None:
        self._errors.append(SqlProblem(index, None, error.field or "script", error.message))

    def remark(self, index: int, remarks: Iterable[Remark]) -> None:
        self._warnings += (SqlProblem(index, None, *remark) for remark in remarks)

    def add(self, index: int, statements: Iterable[Statement], first_line: int, *, is_repeat: bool) -> None:
        for statement in statements:
            line = statement.line - first_line
            if statement.error:
                reason = _ON_LINE.sub(lambda found: str(int(found[0]) - first_line), statement.error)
                self._errors.append(SqlProblem(index, line, "sql", reason[:_MAX_REASON]))
                continue
            self._accepted += 1
            self._duplicates += is_repeat
            if found := _unresolved(statement):
                self._unresolved += 1
                reasons = dict.fromkeys(f"{each.reason}: {each.subject}" for each in found)
                if len(self._warnings) < _LISTED_WARNINGS:
                    self._warnings.append(SqlProblem(index, line, "sql", "; ".join(reasons)[:_MAX_REASON]))

    def receipt(self, position: int) -> SqlReceipt:
        return SqlReceipt(
            accepted=self._accepted,
            rejected=len(self._errors),
            duplicates=self._duplicates,
            unresolved=self._unresolved,
            errors=tuple(sorted(self._errors, key=lambda problem: problem.index)),
            warnings=tuple(sorted(self._warnings, key=lambda problem: problem.index)),
            position=position,
        )


def _unresolved(statement: Statement) -> list[Unresolved]:
    found = [each for output in statement.outputs for each in output.unresolved]
    stars = (table for output in statement.outputs if not output.unresolved for table in output.stars)
    return found + [Unresolved("unknown_schema", f"{table.name}.*") for table in stars]
