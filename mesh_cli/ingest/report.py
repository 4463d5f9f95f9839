"""The tally of one ingest. Its JSON form is a receipt whose problems name a file and line."""

from typing import NamedTuple

from msgspec import Struct, field

from lineage_mesh.model.answers import Receipt, SqlReceipt


class Origin(NamedTuple):
    """`document` counts from 1 within the line, and is given only past the first."""

    file: str
    line: int | None = None
    document: int | None = None


class Finding(Struct, frozen=True):
    file: str
    line: int | None
    document: int | None
    field: str | None
    reason: str


class Report(Struct):
    accepted: int = 0
    rejected: int = 0
    duplicates: int = 0
    accepted_by_kind: dict[str, int] = field(default_factory=dict)
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    skipped: list[Finding] = field(default_factory=list)
    position: int = 0
    unresolved: int = 0  # accepted statements
    failed_queries: int = 0  # in logs; they wrote nothing

    def count(self, receipt: Receipt | SqlReceipt, kind: str) -> None:
        self.accepted += receipt.accepted
        self.rejected += receipt.rejected
        self.duplicates += receipt.duplicates
        self.accepted_by_kind[kind] = self.accepted_by_kind.get(kind, 0) + receipt.accepted
        self.position = max(self.position, receipt.position)

    def reject(self, origin: Origin, reason: str, field: str | None = None, items: int = 1) -> None:
        self.rejected += items
        self.errors.append(Finding(*origin, field, reason))

    def skip(self, file: str, reason: str) -> None:
        self.skipped.append(Finding(*Origin(file), None, reason))

    def sort(self) -> None:
        for findings in (self.errors, self.warnings, self.skipped):
            findings.sort(key=lambda each: (each.file, each.line or 0, each.document or 0))
