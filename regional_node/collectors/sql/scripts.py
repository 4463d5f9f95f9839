"""Files of SQL and logged queries: checking them, and the runs that they stand for."""

import re
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import (
    JobDescription,
    Name,
    Observation,
    Source,
    SqlReview,
    State,
    Use,
    digest,
    encode,
)
from lineage_mesh.model.names import place_of
from lineage_mesh.model.requests import SqlScript
from lineage_mesh.model.times import LATEST, to_micros
from lineage_mesh.sql.dialects import dialect_for_namespace, dialect_named, dialect_shown_by
from lineage_mesh.sql.results import Options, Statement
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors.collected import Packed, Remark, checked_text, clamp, compress, pack
from regional_node.collectors.privacy import without_credentials
from regional_node.collectors.sql.naming import DEFAULT_NAMESPACE, Naming
from regional_node.collectors.sql.plan import Plan, ending, plans_of
from regional_node.collectors.sql.pool import Parsed
from regional_node.collectors.sql.reviews import unparsed_part
from regional_node.collectors.sql.schemas import ANY_JOB, Moment
from regional_node.collectors.sql.work import Fed, FileVersion, Made, Neighbours

FORMAT = "sql"
_SCRIPT = msgspec.json.Decoder(SqlScript)
_AFTER_SETUP = "\n;\n"
_CATALOG = re.compile(r"(?:^|\.)(?:(?:information_schema|performance_schema|system|sys)\.|pg_)", re.I)
_WITH_DATABASE = re.compile(r"((?:jdbc:)?\w+://[^/]+)/([^/]+)/?")
_SERVERS = {"postgres", "redshift", "mysql", "clickhouse", "mssql", "hive"}


class Script:
    """With a job it is a version of that job's code, and stands until the next. Without, it ran once."""

    def __init__(self, script: SqlScript, raw: RawEvent) -> None:
        assert script.namespace and script.dialect
        self._script = script
        self.raw = raw
        self.origin = raw.origin
        setup = script.setup + _AFTER_SETUP if script.setup else ""
        self.text = setup + script.sql
        self.setup_lines = setup.count("\n")
        variables = tuple(sorted(script.variables.items()))
        self.options = Options(script.dialect, script.default_db, script.default_schema, variables)
        self.finder = Naming(script.namespace, script.dialect)
        self.file = None
        if script.job:
            content = digest(msgspec.json.encode(replace(script, event_time=None)))
            self.file = FileVersion(script.namespace, script.job, content)

    @classmethod
    def received(cls, script: SqlScript, arrival: int, index: int, remarks: list[Remark]) -> "Script":
        """Raises InvalidInputError."""
        script = _completed(script)
        text = msgspec.json.encode(script, order="deterministic")
        # Queries without a time ran in the order in which they came.
        at = arrival if script.job else arrival + index
        if script.event_time is not None:
            at = clamp(to_micros(script.event_time), arrival, "event_time", remarks)
        # A file that returns to an earlier text is a new version; the ledger knows one that is unchanged.
        recognisable = not script.job and (script.event_time is not None or script.run_id)
        origin = digest(text if recognisable else text + encode((arrival, index)))
        return cls(script, RawEvent(origin, FORMAT, at, arrival, compress(text)))

    @classmethod
    def stored(cls, raw: RawEvent, text: bytes) -> "Script":
        return cls(_SCRIPT.decode(text), raw)

    @property
    def is_timed(self) -> bool:
        return self._script.event_time is not None

    def moment(self, neighbours: Neighbours) -> Moment:
        """A query saw the schemas of its time. A file follows them for as long as it stands."""
        at = self.raw.event_time
        if self.file is None:
            return Moment(at, ANY_JOB, at)
        end = neighbours.superseded_at
        return Moment(at, self.file.job, LATEST if end is None else end - 1)

    def statements(self, parsed: Parsed) -> list[Statement]:
        return _own_statements(parsed, self.setup_lines)

    def make(self, parsed: Parsed, neighbours: Neighbours) -> Made:
        script = self._script
        planning = _plans if script.job else _remembered_plans
        job, plans = planning(parsed, self.setup_lines, self.finder, script.job)
        failed = [statement for statement in self.statements(parsed) if statement.error]
        made = Made([], [], teaches=any(plan.teaches for plan in plans.values()))
        fed: set[tuple[str, Name]] = set()
        for routine, plan in plans.items():
            before = {name for by, name in neighbours.fed_before if by == routine} - plan.touched
            # A statement that failed may be the one that feeds the table.
            fed.update((routine, name) for name in (plan.fed | before if failed else plan.fed))
            uses, contents = ending(() if failed else before - plan.fed)
            steps = [*plan.steps, uses] if uses else plan.steps
            unparsed = unparsed_part(each for each in failed if (each.routine or "") == routine)
            if unparsed and script.job and not steps:
                steps = [()]  # so that the job is known, as one whose lineage is not
            if steps:
                described = _job(self.finder, job, routine, script.user, unparsed)
                made.contents.extend((described, *plan.contents, *contents))
                made.observations.extend(self._runs(described, steps, bool(script.job or routine)))
        return made._replace(fed=Fed(fed))

    def _runs(self, job: Packed, steps: list[tuple[Use, ...]], standing: bool) -> list[Observation]:
        """Runs of one time take effect in the order of their ids: by file, then by step."""
        script, short = self._script, self.origin.hex()[:16]
        run = script.run_id or (f"{script.job}@{short}" if script.job else short)
        head = (self.origin, Source.PARSER, 0, 0, self.raw.event_time)
        state = State.DECLARED if standing else State.COMPLETE
        if len(steps) == 1:
            return [Observation(*head, state, job.id, run, steps[0], explicit=True)]
        return [
            Observation(*head, state, job.id, f"{run}.{number:06}", uses, run, explicit=True)
            for number, uses in enumerate(steps, 1)
        ]


def _own_statements(parsed: Parsed, setup_lines: int) -> list[Statement]:
    own = (each for each in parsed.lineage.statements if each.line > setup_lines)
    return [replace(each, outputs=()) if _only_reads_catalog(each) else each for each in own]


def is_system_table(name: str) -> bool:
    return bool(_CATALOG.search(name))


def _only_reads_catalog(statement: Statement) -> bool:
    """Every client asks for the lists of tables and settings, which are nobody's data."""
    return all(
        output.table is None and output.sources and all(is_system_table(each.name) for each in output.sources)
        for output in statement.outputs
    )


def _plans(parsed: Parsed, setup_lines: int, naming: Naming, job: str | None) -> tuple[str, dict[str, Plan]]:
    statements = _own_statements(parsed, setup_lines)
    job = job or f"query.{_fingerprint(statements)}"
    return job, plans_of(statements, replace(naming, scope=job))


_remembered_plans = lru_cache(2048)(_plans)


def _fingerprint(statements: list[Statement]) -> str:
    """One text on the tables of two databases is two jobs."""
    outputs = (output for statement in statements for output in statement.outputs)
    tables = {table.name.lower() for each in outputs for table in (each.table, *each.sources) if table}
    return digest(encode(([each.fingerprint for each in statements], sorted(tables)))).hex()[:16]


@lru_cache(4096)
def _job(naming: Naming, name: str, routine: str, user: str | None, unparsed: str) -> Packed:
    own, shown = Name(naming.namespace, name), routine.lower() or name
    description = JobDescription(
        b"",
        Name(naming.namespace, shown),
        # Files whose names differ only in a date are not one job.
        stable_name=shown if re.search(r"\d{4}|=", shown) and not shown.startswith("query.") else "",
        engine=naming.dialect,
        parent=own if routine else None,
        owners=((user, "user"),) if user else None,
        review=SqlReview(unparsed) if unparsed else None,
    )
    return pack(description)


def _completed(script: SqlScript) -> SqlScript:
    """With every default spelled out, so that what is stored means the same to a later release."""
    for field in ("job", "run_id", "user", "default_db", "default_schema"):
        if text := getattr(script, field):
            checked_text(text, field)
    namespace, database = _place(script.namespace) if script.namespace else ("", None)
    dialect = dialect_named(script.dialect) if script.dialect else dialect_for_namespace(namespace)
    if dialect is None:
        dialect = dialect_shown_by(script.sql)
    namespace = namespace or ("bigquery" if dialect.name == "bigquery" else DEFAULT_NAMESPACE)
    database, schema = dialect.defaults(script.default_db or database, script.default_schema or None)
    return replace(
        script,
        sql=_plain_lines(script.sql),
        setup=_plain_lines(script.setup),
        namespace=namespace,
        dialect=dialect.name,
        default_db=database,
        default_schema=schema,
    )


@lru_cache(256)
def _place(namespace: str) -> tuple[str, str | None]:
    """A connection URL is taken for its server and database."""
    namespace = without_credentials(checked_text(namespace, "namespace")).strip()
    if not namespace:
        raise InvalidInputError("is empty", field="namespace")
    url = _WITH_DATABASE.fullmatch(namespace)
    return (url[1], url[2]) if url and place_of(namespace).store in _SERVERS else (namespace, None)


def _plain_lines(sql: str) -> str:
    return sql.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
