"""Turns one OpenLineage event into one observation and the content that it refers to."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import Name, Observation, Role, Source, State, Use, digest
from lineage_mesh.model.names import last_segment
from lineage_mesh.model.times import DAY, parse_time, to_micros
from lineage_mesh.store.journal import Entry
from regional_node.collectors.collected import (
    Packed,
    Remark,
    bare_description,
    checked_name,
    checked_text,
    clamp,
    parse,
    to_entry,
)
from regional_node.collectors.openlineage import datasets, jobs, spec
from regional_node.collectors.openlineage.datasets import Described, dataset_name
from regional_node.collectors.openlineage.lineage import Derived, Deriver, Scope
from regional_node.collectors.openlineage.memo import Memo
from regional_node.collectors.openlineage.spec import FacetReader
from regional_node.collectors.privacy import error_class

FORMAT = "openlineage"
WITH_SQL = "openlineage+sql"  # an event whose SQL may say more of columns than it does, or is to check them
MAX_PAIRS = 10_000_000  # each input may feed each output
_REMEMBERED_CHECKS = 200_000
_STATES = {
    "START": State.RUNNING,
    "RUNNING": State.RUNNING,
    "OTHER": State.RUNNING,
    "COMPLETE": State.COMPLETE,
    "FAIL": State.FAILED,
    "ABORT": State.ABORTED,
}
_LIFECYCLES = {"create", "alter", "overwrite", "truncate", "drop", "rename"}
_STAR = re.compile(rb"(?<![(/])\*(?!/)")
_MEASURING_FACETS = {*datasets.ASSERTING_FACETS, "dataQualityMetrics", "outputStatistics", "subset"}


class SqlRun(NamedTuple):
    """An event's SQL, and what its names can mean."""

    query: str
    dialect: str
    producer: str
    job: Packed
    inputs: tuple[Described, ...]
    outputs: tuple[Described, ...]
    explicit: bool
    reported: tuple[Packed, ...]  # the event's own derivations
    amends: bool  # else they cover every column, and the SQL only checks them


class OpenLineageCollector:
    """Thread-safe. With `checks_sql`, a job's first event of each day has its SQL parsed in any case."""

    def __init__(self, *, checks_sql: bool = False) -> None:
        self._checks_sql = checks_sql
        self._checked: set[int] = set()
        self.jobs: Memo[jobs.Job] = Memo()
        self.datasets: Memo[Described] = Memo()
        self.derivations: Memo[Derived | None] = Memo()

    def collect(self, raw: bytes, now: int) -> tuple[Entry, list[Remark]]:
        """Raises InvalidInputError only for an event without a usable identity or time."""
        reading = _Reading(self, parse(raw, spec.EVENT, ""))
        fact = reading.observe(digest(_compact(raw)), now)
        with_sql = reading.has_sql(fact) and (reading.needs_sql or self._is_due_a_check(fact))
        entry = to_entry(fact, reading.contents, raw, WITH_SQL if with_sql else FORMAT)
        return entry._replace(facts=(), contents={}) if reading.is_step else entry, reading.remarks

    def sql_run(self, raw: bytes, origin: bytes, arrival: int) -> tuple[Observation, SqlRun]:
        """Reads again an event that was stored as `WITH_SQL`."""
        reading = _Reading(self, parse(raw, spec.EVENT, ""))
        fact = reading.observe(origin, arrival)
        return fact, reading.sql_run(fact)

    def _is_due_a_check(self, fact: Observation) -> bool:
        key = hash((fact.job, fact.event_time // DAY, *(use.derivation for use in fact.uses)))
        if not self._checks_sql or key in self._checked:
            return False
        if len(self._checked) >= _REMEMBERED_CHECKS:
            self._checked.clear()
        self._checked.add(key)
        return True


def _compact(raw: bytes) -> bytes:
    """So that an event is recognised again after pretty-printing."""
    with contextlib.suppress(msgspec.DecodeError):
        if b"\n" in raw or b'": ' in raw[:256]:
            return msgspec.json.format(raw, indent=-1)
    return raw.strip()


class _Reading:
    def __init__(self, memos: OpenLineageCollector, event: spec.Event) -> None:
        self._memos = memos
        self._event = event
        self.remarks: list[Remark] = []
        self.contents: list[Packed] = []
        self._uses: list[Use] = []
        self._inputs: list[Described] = []
        self._outputs: list[Described] = []
        self._uncovered = False
        self._job: jobs.Job | None = None
        self._job_facets = FacetReader(event.job.facets if event.job else None, "job.facets", self.remarks)
        self._run_facets = FacetReader(event.run.facets if event.run else None, "run.facets", self.remarks)

    def observe(self, origin: bytes, now: int) -> Observation:
        event = self._event
        at = clamp(to_micros(parse_time(event.event_time, "eventTime")), now, "eventTime", self.remarks)
        head = (origin, Source.EMITTER, 0, now, at)
        if event.job is None:
            if event.run is not None or event.dataset is None:
                reason = (
                    "is required with a run" if event.run else "is required, unless the event has a dataset"
                )
                raise InvalidInputError(reason, field="job")
            self._add_dataset_event(event.dataset)
            return Observation(*head, State.DECLARED, uses=tuple(self._uses), explicit=True)
        if event.dataset is not None:
            self.remarks.append(Remark("dataset", "is not read in an event that has a job"))
        state = self._state()
        parent = self._run_facets.get("parent", spec.Parent) or self._run_facets.get("parentRun", spec.Parent)
        self._job = job = self._describe_job(event.job, parent.job if parent else None)
        explicit = self._add_datasets()
        if "test" in self._run_facets.raw:
            self._add_tests()
        error = self._run_facets.get("errorMessage", spec.ErrorMessage)
        nominal = self._run_facets.get("nominalTime", spec.NominalTime) or spec.NominalTime()
        return Observation(
            *head,
            state,
            job.content.id,
            checked_text(event.run.run_id, "run.runId") if event.run else "",
            tuple(self._uses),
            parent.run.run_id[:256] if parent and parent.run else "",
            explicit,
            error_class(error.message, error.stack_trace) if error else None,
            self._nominal(nominal.nominal_start_time, "nominalStartTime"),
            self._nominal(nominal.nominal_end_time, "nominalEndTime"),
        )

    @property
    def is_step(self) -> bool:
        """Such an event is kept, but its model's own says all that it did, and without temporary tables."""
        return self._job is not None and self._job.is_step and not self._uses

    def has_sql(self, fact: Observation) -> bool:
        return bool(self._outputs) and "sql" in self._job_facets.raw and fact.state < State.ABORTED

    @property
    def needs_sql(self) -> bool:
        # dbt's schema may list only the columns that its lineage covers, and not those of a star.
        is_dbt = self._job is not None and self._job.is_dbt
        return self._uncovered or (is_dbt and bool(_STAR.search(self._job_facets.raw.get("sql", b""))))

    def sql_run(self, fact: Observation) -> SqlRun:
        assert self._job is not None
        sql = self._job_facets.get("sql", spec.Sql) or spec.Sql()
        texts = (sql.query or "", sql.dialect or "", str(self._event.producer))
        derivations = {use.derivation for use in fact.uses}
        reported = tuple(each for each in self.contents if each.id in derivations)
        datasets = (tuple(self._inputs), tuple(self._outputs))
        return SqlRun(*texts, self._job.content, *datasets, fact.explicit, reported, self.needs_sql)

    def _state(self) -> State:
        if self._event.run is None:
            return State.DECLARED
        given = self._event.event_type or "OTHER"
        if given.upper() not in _STATES:
            raise InvalidInputError(f"{given[:80]!r} is not one of {', '.join(_STATES)}", field="eventType")
        return _STATES[given.upper()]

    def _nominal(self, text: str | None, field: str) -> int | None:
        try:
            return to_micros(parse_time(text, f"run.facets.nominalTime.{field}")) if text else None
        except InvalidInputError as error:
            self._run_facets.ignore(error)
            return None

    def _describe_job(self, given: spec.Job, parent: spec.Named | None) -> jobs.Job:
        own, run = self._job_facets, self._run_facets
        texts = (own.texts(*jobs.DESCRIBING_JOB_FACETS), run.texts(*jobs.DESCRIBING_RUN_FACETS))
        job = self._memos.jobs.get(
            (given.namespace, given.name, parent, texts),
            self.remarks,
            lambda: jobs.describe_job(checked_name(given.namespace, given.name, "job"), parent, own, run),
        )
        self.contents.append(job.content)
        return job

    def _add_dataset_event(self, dataset: spec.Dataset) -> None:
        described, facets = self._describe(dataset, "dataset", Role.DESCRIBED)
        scope = Scope(None, (), str)
        entry = facets.get("lineage", spec.LineageEntry)
        entries = [entry] if entry and (entry.deleted or _says_something(entry)) else []
        derived = self._derive(described, facets, scope, entries, "dataset.facets.lineage")
        self._add_use(described, facets, Role.DESCRIBED, derived)

    def _add_datasets(self) -> bool:
        """Tells whether the event states which input feeds which output."""
        inputs = self._inputs
        for index, dataset in enumerate(self._event.inputs or ()):
            described, facets = self._describe(dataset, f"inputs[{index}]", Role.READ)
            # An ephemeral model hides the tables behind it, which only the SQL names.
            self._uncovered |= described.phantom
            if not described.phantom:
                self._add_use(described, facets, Role.READ, None)
                inputs.append(described)
        assert self._job is not None
        scope = Scope(self._job.name, inputs, self._dbt_sql)
        lineage = self._job_facets.get("lineage", spec.JobLineage)
        entries = self._entries_by_target(lineage.entries or [] if lineage else [], scope)
        if not entries and len(inputs) * len(self._event.outputs or ()) > MAX_PAIRS:
            reason = f"make over {MAX_PAIRS:,} pairs with the inputs; give the real ones in a lineage facet"
            raise InvalidInputError(reason, field="outputs")
        field = "job.facets.lineage.entries"
        for index, dataset in enumerate(self._event.outputs or ()):
            described, facets = self._describe(dataset, f"outputs[{index}]", Role.WRITE)
            if not described.phantom:
                own = [e for name in (described.name, *described.aliases) for e in entries.pop(name, [])]
                derived = self._derive(described, facets, scope, own, field)
                self._add_use(described, facets, Role.WRITE, derived)
                if self._uses[-1].lifecycle not in ("drop", "rename"):
                    self._outputs.append(described)
                    self._uncovered |= derived is None or not derived.whole
        for name, own in entries.items():
            described = Described(bare_description(name), name, (), False)
            facets = FacetReader(None, field, self.remarks)
            self._add_use(described, facets, Role.WRITE, self._derive(described, facets, scope, own, field))
        return bool(lineage and lineage.entries)

    def _add_tests(self) -> None:
        """Unless a dataset has results of its own, they are about the outputs, or without any, the inputs."""
        if any(use.assertions for use in self._uses):
            return
        results = datasets.run_tests(self._run_facets)
        role = Role.WRITE if any(use.role == Role.WRITE for use in self._uses) else Role.READ
        self._uses = [
            msgspec.structs.replace(use, assertions=results) if use.role == role else use
            for use in self._uses
        ]

    def _entries_by_target(
        self, entries: list[spec.LineageEntry], scope: Scope
    ) -> dict[Name, list[spec.LineageEntry]]:
        by_target = defaultdict(list)
        for index, entry in enumerate(entries):
            try:
                if _says_something(entry):
                    by_target[scope.entity(entry, f"job.facets.lineage.entries[{index}]")].append(entry)
            except InvalidInputError as error:
                self._job_facets.ignore(error)
        return by_target

    def _dbt_sql(self) -> str:
        facet = self._job_facets.get("sql", spec.Sql) if self._job and self._job.is_dbt else None
        return facet.query or "" if facet else ""

    def _describe(self, dataset: spec.Dataset, field: str, role: Role) -> tuple[Described, FacetReader]:
        # Producers put facets under any of the three keys.
        every = {
            **dict(dataset.facets or ()),
            **dict(dataset.input_facets or ()),
            **dict(dataset.output_facets or ()),
        }
        facets = FacetReader(every, f"{field}.facets", self.remarks)
        job = self._job.name.name if self._job else ""
        tags = self._job.output_tags if self._job and role == Role.WRITE else None
        texts = facets.texts(*datasets.DESCRIBING_FACETS)
        # Only names that are local to a job make a description depend on it.
        local = "default_catalog" in dataset.name or b"default_catalog" in bytes(
            facets.raw.get("symlinks", b"")
        )
        described = self._memos.datasets.get(
            (dataset.namespace, dataset.name, local and job, tags, texts),
            self.remarks,
            lambda: datasets.describe(
                dataset_name(dataset.namespace, dataset.name, job, field), facets, job, tags
            ),
        )
        return described, facets

    def _derive(
        self,
        output: Described,
        facets: FacetReader,
        scope: Scope,
        entries: Sequence[spec.LineageEntry],
        field: str,
    ) -> Derived | None:
        if not entries and "columnLineage" not in facets.raw:
            return None

        def derive() -> Derived | None:
            deriver, columns = (
                Deriver(output, scope, facets.ignore),
                facets.get("columnLineage", spec.ColumnLineage),
            )
            if entries:
                return deriver.from_entries(entries, field, columns)
            return deriver.from_column_lineage(columns, f"{facets.field}.columnLineage") if columns else None

        sql = self._job_facets.texts("sql") if self._job and self._job.is_dbt else None
        key = (output.content.id, scope.inputs_id, scope.job, sql, entries, facets.texts("columnLineage"))
        return self._memos.derivations.get(key, self.remarks, derive)

    def _add_use(
        self, described: Described, facets: FacetReader, role: Role, derived: Derived | None
    ) -> None:
        self.contents.append(described.content)
        use = Use(described.content.id, role, derived.derivation.id if derived else None)
        if derived:
            self.contents += [derived.derivation, *derived.cited]
            self._uses += [Use(cited.id, Role.CITED) for cited in derived.cited]
        if role != Role.READ and "lifecycleStateChange" in facets.raw:
            use = self._with_lifecycle(use, described.name, facets)
        if not _MEASURING_FACETS.isdisjoint(facets.raw):
            use = msgspec.structs.replace(
                use,
                statistics=datasets.statistics(facets),
                assertions=datasets.assertions(facets),
                partitions=datasets.partitions(facets),
            )
        self._uses.append(use)

    def _with_lifecycle(self, use: Use, name: Name, facets: FacetReader) -> Use:
        facet = facets.get("lifecycleStateChange", spec.Lifecycle)
        if facet is None or facet.deleted:
            return use
        change, old = (facet.lifecycle_state_change or "").lower(), facet.previous_identifier
        field = f"{facets.field}.lifecycleStateChange"
        try:
            if change not in _LIFECYCLES:
                raise InvalidInputError(f"{change[:80]!r} is not a lifecycle change", field=field)
            if change != "rename":
                return msgspec.structs.replace(use, lifecycle=change)
            if old is None:
                raise InvalidInputError("is required for a rename", field=f"{field}.previousIdentifier")
            job = self._job.name.name if self._job else ""
            before = dataset_name(old.namespace, old.name, job, f"{field}.previousIdentifier")
        except InvalidInputError as error:
            facets.ignore(error)
            return use
        table = last_segment(before.name).rpartition("=")[2] if name.table else ""
        previous = bare_description(msgspec.structs.replace(before, table=table))
        self.contents.append(previous)
        return msgspec.structs.replace(use, lifecycle=change, previous=previous.id)


def _says_something(entry: spec.LineageEntry) -> bool:
    """An empty list of inputs says that there are none; no list says nothing."""
    return entry.inputs is not None or bool(entry.fields)
