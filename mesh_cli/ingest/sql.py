"""Sends SQL in batches, and names the job of each file."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from lineage_mesh.client import LineageClient
from lineage_mesh.model.requests import SqlScript
from lineage_mesh.model.times import parse_time
from lineage_mesh.sql.dialects import dialect_named
from lineage_mesh.wire.text import decoded
from mesh_cli.ingest.batches import Batcher
from mesh_cli.ingest.kinds import Kind
from mesh_cli.ingest.report import Finding, Origin, Report
from mesh_cli.ingest.sources import Source, label_of
from mesh_cli.options import assigned

_BATCH_SCRIPTS = 2000
_BATCH_CHARACTERS = 2 << 20


class SqlOptions(Struct, frozen=True):
    """What the command's flags say of SQL files, query logs and dbt's artifacts."""

    namespace: str | None = None
    dialect: str | None = None
    default_db: str | None = None
    default_schema: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    time: datetime | None = None
    job: str | None = None
    job_namespace: str | None = None

    def checked(self, time: str | None, assignments: Iterable[str]) -> "SqlOptions":
        """With the flags that are more than text. A wrong one is refused before anything is sent."""
        if self.dialect:
            dialect_named(self.dialect)
        variables = assigned(assignments)
        return replace(self, variables=variables, time=None if time is None else parse_time(time, "time"))

    def script(self, sql: str, job: str | None = None) -> SqlScript:
        defaults = (self.default_db, self.default_schema, self.variables, self.time)
        return SqlScript(sql, job, self.namespace, self.dialect, *defaults)


class SqlSender(Batcher[SqlScript]):
    def __init__(self, client: LineageClient, report: Report, options: SqlOptions) -> None:
        super().__init__(report, _BATCH_SCRIPTS, _BATCH_CHARACTERS)
        self._client = client
        self._options = options
        self._jobs: dict[str, str] = {}

    def send_file(self, source: Source, chunks: Iterable[bytes], *, is_only_source: bool) -> None:
        text, job = "".join(decoded(chunks)), self._job(source, is_only_source)
        if not text.strip():
            self._report.skip(source.label, "empty")
        elif "\0" in text:
            self._report.reject(Origin(source.label), "not text; expected SQL")
        elif job in self._jobs:
            self._report.skip(source.label, f"the same job as {self._jobs[job]}")
        else:
            if job is not None:
                self._jobs[job] = source.label
            self.send(Origin(source.label), self._options.script(text, job))

    def send(self, origin: Origin, script: SqlScript) -> None:
        """An origin with a line is a row of a log; without, a file whose lines the node's are."""
        self.add(origin, script, len(script.sql) + len(script.setup))

    def _deliver(self, origins: list[Origin], items: list[SqlScript]) -> None:
        report, receipt = self._report, self._client.ingest_sql(items)
        report.count(receipt, Kind.SQL)
        report.unresolved += receipt.unresolved
        for problems, findings in ((receipt.errors, report.errors), (receipt.warnings, report.warnings)):
            for problem in problems:
                file, line, document = origins[problem.index]
                named = None if problem.field == "sql" else problem.field
                findings.append(Finding(file, line or problem.line, document, named, problem.reason))

    def _job(self, source: Source, is_only_source: bool) -> str | None:
        prefix = self._options.job
        if source.path is None or source.size is None or (prefix and is_only_source and not source.in_folder):
            return prefix
        if prefix:
            name = f"{prefix}/{source.path.relative_to(source.root or source.path.parent).as_posix()}"
        else:
            name = lasting_name(source.path)
        return label_of(name).removesuffix(".gz")


def lasting_name(file: Path) -> str:
    """The same from any working folder, and in a Git repository from any checkout of it."""
    path = Path(os.path.realpath(file))
    root = next((folder for folder in path.parents if os.path.exists(folder / ".git")), None)
    return (path if root is None else path.relative_to(root.parent)).as_posix()
