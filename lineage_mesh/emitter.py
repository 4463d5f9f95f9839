"""Reports a custom engine's runs to a regional node, as OpenLineage events.

with LineageClient("127.0.0.1:50061") as client, Emitter(client, "billing").run("totals") as run:
    orders = run.reads("postgres://db:5432", "shop.public.orders")
    run.writes("s3://lake", "totals", columns={"total": orders.column("amount", "aggregation")})
"""

import logging
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from types import TracebackType
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from lineage_mesh import __version__
from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import SCOPE, ForbiddenError, InvalidInputError

__all__ = ["Dataset", "Emitter", "InputColumn", "Run", "RunRef"]

Kind: TypeAlias = Literal["direct", "indirect"]
_Json: TypeAlias = dict[str, Any]

_PRODUCER = f"pkg:pypi/lineage-mesh@{__version__}"
_SPEC = "https://openlineage.io/spec"
_FACET_SCHEMAS = {
    "columnLineage": "1-2-0/ColumnLineageDatasetFacet",
    "errorMessage": "1-0-1/ErrorMessageRunFacet",
    "jobType": "2-0-3/JobTypeJobFacet",
    "parent": "1-1-0/ParentRunFacet",
    "schema": "1-1-1/SchemaDatasetFacet",
}
_INDIRECT_SUBTYPES = {"filter", "join", "group", "sort", "window", "condition"}
_OPENLINEAGE_SUBTYPES = {"group": "GROUP_BY", "condition": "CONDITIONAL"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """A table, topic or path, named as OpenLineage names it."""

    namespace: str
    name: str

    def column(
        self,
        name: str,
        subtype: str | None = None,
        *,
        expression: str | None = None,
        masking: bool = False,
        kind: Kind | None = None,
    ) -> "InputColumn":
        """One of its columns, and how an output uses it.

        The subtypes filter, join, group, sort, window and condition are indirect; identity,
        transformation, aggregation and any other are direct, unless `kind` says otherwise.
        """
        if kind not in (None, "direct", "indirect"):
            raise InvalidInputError(f"must be direct or indirect, not {kind!r}", field="kind")
        return InputColumn(self, name, subtype and subtype.lower(), expression, masking, kind)


@dataclass(frozen=True)
class InputColumn:
    """Made by `Dataset.column`."""

    dataset: Dataset
    name: str
    subtype: str | None
    expression: str | None
    masking: bool
    kind: Kind | None


class RunRef(NamedTuple):
    """Names a parent run, which may be in another process."""

    namespace: str
    job: str
    id: str


@dataclass(frozen=True)
class Emitter:
    """Makes the runs of the jobs in one job namespace."""

    client: LineageClient
    namespace: str
    engine: str = "custom"

    def run(
        self,
        job: str,
        *,
        run_id: str | None = None,
        parent: "Run | RunRef | None" = None,
        streaming: bool = False,
    ) -> "Run":
        reference = RunRef(self.namespace, job, run_id or str(uuid.uuid4()))
        return Run(self, reference, parent.ref if isinstance(parent, Run) else parent, streaming)


@dataclass
class _Use:
    schema: dict[str, str] = field(default_factory=dict)
    columns: dict[str, list[InputColumn]] = field(default_factory=dict)
    influences: list[InputColumn] = field(default_factory=list)


class Run:
    """One run of a job. As a context manager it sends START, and then COMPLETE or FAIL."""

    def __init__(self, emitter: Emitter, ref: RunRef, parent: RunRef | None, streaming: bool) -> None:
        self.ref = ref
        self._emitter = emitter
        self._parent = parent
        self._streaming = streaming
        self._inputs: dict[Dataset, _Use] = {}
        self._outputs: dict[Dataset, _Use] = {}
        self._last_time = datetime.min.replace(tzinfo=UTC)
        self._ended = False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if self._ended:
            return
        if error is None:
            self.complete()
            return
        try:
            if isinstance(error, SystemExit) and not error.code:
                self.complete()
            else:
                self.fail(error)
        except Exception as failure:
            # The job's own error is the one that its caller must see.
            _log.warning("could not report the end of %s: %s", self.ref.job, failure)

    def reads(self, namespace: str, name: str, *, schema: Mapping[str, str] | None = None) -> Dataset:
        """Notes an input. `schema` maps column names to types, and may be partial."""
        dataset = Dataset(namespace, name)
        self._use(self._inputs, dataset).schema.update(schema or {})
        return dataset

    def writes(
        self,
        namespace: str,
        name: str,
        *,
        schema: Mapping[str, str] | None = None,
        columns: Mapping[str, InputColumn | Iterable[InputColumn]] | None = None,
        influences: Iterable[InputColumn] = (),
    ) -> Dataset:
        """Notes an output; calls for the same one add up.

        `schema` must be the whole schema. `columns` gives what each column is made from, and
        `influences` the columns that decide which rows there are.
        """
        made_from = {
            column: _input_columns(inputs, f"columns.{column}") for column, inputs in (columns or {}).items()
        }
        deciding = _input_columns(influences, "influences")
        dataset = Dataset(namespace, name)
        use = self._use(self._outputs, dataset)
        use.schema.update(schema or {})
        use.influences += deciding
        for column, inputs in made_from.items():
            use.columns.setdefault(column, []).extend(inputs)
        for inputs in (*made_from.values(), deciding):
            for each in inputs:
                self._use(self._inputs, each.dataset)
        return dataset

    def start(self) -> None:
        self._send("START")

    def report(self) -> None:
        """Sends what is known so far. A streaming job, which may never end, calls it to show its edges."""
        self._send("RUNNING")

    def complete(self) -> None:
        self._send("COMPLETE")
        self._ended = True

    def fail(self, error: BaseException) -> None:
        """Only the error's class is sent: its message may hold data."""
        kind = type(error)
        error_class = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.").removeprefix("__main__.")
        facets = _facets(errorMessage={"message": error_class, "programmingLanguage": "python"})
        self._send("FAIL", facets)
        self._ended = True

    def _use(self, uses: dict[Dataset, _Use], dataset: Dataset) -> _Use:
        self._require_open()
        return uses.setdefault(dataset, _Use())

    def _require_open(self) -> None:
        if self._ended:
            raise InvalidInputError(f"this run of {self.ref.job} has ended")

    def _send(self, event_type: str, run_facets: _Json | None = None) -> None:
        self._require_open()
        receipt = self._emitter.client.ingest([self._event(event_type, run_facets or {})])
        event = f"the {event_type} event of {self.ref.job}"
        if receipt.errors:
            problem = receipt.errors[0]
            kind = ForbiddenError if problem.field == SCOPE else InvalidInputError
            raise kind(f"{problem.reason} (the node rejected {event})", field=problem.field or None)
        for problem in receipt.warnings:
            _log.warning("the node could not use %s in %s: %s", problem.field, event, problem.reason)

    def _event(self, event_type: str, run_facets: _Json) -> _Json:
        # Events are ordered by their times, so these must rise even if the clock is set back.
        self._last_time = max(datetime.now(UTC), self._last_time + timedelta(microseconds=1))
        parent = self._parent and {
            "run": {"runId": self._parent.id},
            "job": {"namespace": self._parent.namespace, "name": self._parent.job},
        }
        job_type = {
            "processingType": "STREAMING" if self._streaming else "BATCH",
            "integration": self._emitter.engine,
            "jobType": "JOB",
        }
        return {
            "eventType": event_type,
            "eventTime": self._last_time,
            "producer": _PRODUCER,
            "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "run": {"runId": self.ref.id, "facets": run_facets | _facets(parent=parent)},
            "job": {
                "namespace": self.ref.namespace,
                "name": self.ref.job,
                "facets": _facets(jobType=job_type),
            },
            "inputs": [_dataset(*each) for each in self._inputs.items()],
            "outputs": [_dataset(*each) for each in self._outputs.items()],
        }


def _input_columns(given: InputColumn | Iterable[InputColumn], argument: str) -> list[InputColumn]:
    columns = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, InputColumn) for each in columns):
        raise InvalidInputError("expected input columns, as made by dataset.column(name)", field=argument)
    return columns


def _dataset(dataset: Dataset, use: _Use) -> _Json:
    schema = {"fields": [{"name": name, "type": kind} for name, kind in use.schema.items()]}
    lineage = {
        "fields": {
            column: {"inputFields": [_input_field(each, whole_output=False) for each in inputs]}
            for column, inputs in use.columns.items()
        },
        "dataset": [_input_field(each, whole_output=True) for each in use.influences],
    }
    facets = _facets(
        schema=schema if use.schema else None,
        columnLineage=lineage if use.columns or use.influences else None,
    )
    return {"namespace": dataset.namespace, "name": dataset.name, "facets": facets}


def _input_field(column: InputColumn, *, whole_output: bool) -> _Json:
    indirect = whole_output or (
        column.kind == "indirect" if column.kind else column.subtype in _INDIRECT_SUBTYPES
    )
    subtype = column.subtype
    if subtype is None and not indirect:
        subtype = "transformation" if column.expression or column.masking else "identity"
    transformation = {
        "type": "INDIRECT" if indirect else "DIRECT",
        "subtype": subtype and _OPENLINEAGE_SUBTYPES.get(subtype, subtype.upper()),
        "description": column.expression,
        "masking": column.masking,
    }
    return {
        "namespace": column.dataset.namespace,
        "name": column.dataset.name,
        "field": column.name,
        "transformations": [{key: value for key, value in transformation.items() if value is not None}],
    }


def _facets(**contents: _Json | None) -> _Json:
    return {
        name: {"_producer": _PRODUCER, "_schemaURL": f"{_SPEC}/facets/{_FACET_SCHEMAS[name]}.json", **content}
        for name, content in contents.items()
        if content is not None
    }
