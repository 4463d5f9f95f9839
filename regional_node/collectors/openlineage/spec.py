"""The parts of OpenLineage that we read. Producers are lax, so nearly everything is optional."""

from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct, field

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.names import MAX_NAME_LENGTH
from regional_node.collectors.collected import Remark, parse

# Some JSON writers make an empty map an empty list.
Facets: TypeAlias = dict[str, Raw] | tuple[()] | None


class Spec(Struct, rename="camel", gc=False):
    pass


class Named(Spec):
    namespace: str
    name: str


class Job(Named):
    facets: Facets = None


class Dataset(Named):
    facets: Facets = None
    input_facets: Facets = None
    output_facets: Facets = None


class Run(Spec):
    run_id: str
    facets: Facets = None


class Event(Spec):
    event_time: str
    event_type: str | None = None
    producer: Any = None
    run: Run | None = None
    job: Job | None = None
    dataset: Dataset | None = None
    inputs: list[Dataset] | None = None
    outputs: list[Dataset] | None = None


class Facet(Spec, kw_only=True):
    deleted: bool | None = field(default=None, name="_deleted")


class SchemaField(Spec):
    name: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None
    fields: "list[SchemaField] | None" = None


class Schema(Facet):
    fields: list[SchemaField] | None = None


class Identifier(Named):
    type: str | None = None


class Symlinks(Facet):
    identifiers: list[Identifier] | None = None


class Documentation(Facet):
    description: str | None = None


class Owner(Spec):
    name: str
    type: str | None = None


class Ownership(Facet):
    owners: list[Owner] | None = None


class Tag(Spec):
    key: str
    value: str | bool | int | float | None = None
    source: str | None = None
    field: str | None = None


class Tags(Facet):
    tags: list[Tag] | None = None


class DatasetType(Facet):
    dataset_type: str | None = None


class DbtModel(Facet):
    config: dict[str, Any] | None = None


class Lifecycle(Facet):
    lifecycle_state_change: str | None = None
    previous_identifier: Named | None = None


class Transformation(Struct, frozen=True, gc=False):
    type: str | None = None
    subtype: str | None = None
    description: str | None = None
    masking: bool | None = None


class Input(Spec):
    """In the column lineage facet and the lineage facet alike. A job without a name is the event's own."""

    namespace: str | None = None
    name: str | None = None
    type: str | None = None
    field: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None
    transformations: tuple[Transformation, ...] | None = None


class ColumnInputs(Spec):
    input_fields: list[Input] | None = None
    inputs: list[Input] | None = None
    transformation_type: str | None = None
    transformation_description: str | None = None


class ColumnLineage(Facet):
    fields: dict[str, ColumnInputs | None] | None = None
    dataset: list[Input] | None = None


class LineageEntry(Facet):
    namespace: str | None = None
    name: str | None = None
    type: str | None = None
    inputs: list[Input] | None = None
    fields: dict[str, ColumnInputs | None] | None = None


class JobLineage(Facet):
    entries: list[LineageEntry] | None = None


class Assertion(Spec):
    success: bool
    assertion: str | None = None
    expectation_type: str | None = None  # what Great Expectations calls it
    name: str | None = None
    column: str | None = None
    severity: str | None = None


class Assertions(Facet):
    assertions: list[Assertion] | None = None


class TestResult(Spec):
    name: str
    status: str
    severity: str | None = None


class TestResults(Facet):
    tests: list[TestResult] | None = None


class ColumnMetrics(Spec):
    null_count: float | None = None
    distinct_count: float | None = None


class Statistics(Facet):
    row_count: float | None = None
    bytes: float | None = None
    size: float | None = None
    file_count: float | None = None
    column_metrics: dict[str, ColumnMetrics | None] | None = None


class Partition(Spec):
    dimensions: dict[str, Any] | None = None


class Condition(Spec):
    partitions: list[Partition] | None = None


class Subset(Facet):
    input_condition: Condition | None = None
    output_condition: Condition | None = None


class EmissionPattern(Spec):
    event_content_mode: str | None = None


class JobType(Facet):
    processing_type: str | None = None
    integration: str | None = None
    job_type: str | None = None
    emission_pattern: EmissionPattern | None = None


class Sql(Facet):
    query: str | None = None
    dialect: str | None = None


class DbtNode(Facet, rename=None):
    unique_id: str | None = None


class ParentRun(Spec):
    run_id: str


class Parent(Facet):
    run: ParentRun | None = None
    job: Named | None = None


class ProcessingEngine(Facet):
    name: str | None = None


class NominalTime(Facet):
    nominal_start_time: str | None = None
    nominal_end_time: str | None = None


class ErrorMessage(Facet):
    message: str | None = None
    stack_trace: str | None = None


F = TypeVar("F", bound=Facet)
EVENT = msgspec.json.Decoder(Event)
_DECODERS: dict[type, Any] = {
    kind: msgspec.json.Decoder(kind | None, strict=False) for kind in Facet.__subclasses__()
}


class FacetReader:
    """A facet that cannot be read is left out with a remark: refusing the event would lose more."""

    def __init__(self, facets: Facets, field: str, remarks: list[Remark]) -> None:
        self.raw: dict[str, Raw] = facets or {}
        self.field = field
        self.remarks = remarks

    def get(self, key: str, kind: type[F]) -> F | None:
        """A deleted facet comes back with nothing else in it."""
        if key not in self.raw:
            return None
        try:
            facet: F | None = parse(self.raw[key], _DECODERS[kind], f"{self.field}.{key}")
        except InvalidInputError as error:
            self.ignore(error)
            return None
        return kind(deleted=True) if facet is not None and facet.deleted else facet

    def ignore(self, error: InvalidInputError) -> None:
        self.remarks.append(Remark(error.field or self.field, f"{error.message}; this part was not used"))

    def texts(self, *keys: str) -> list[Raw | None]:
        return list(map(self.raw.get, keys))
