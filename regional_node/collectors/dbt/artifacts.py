"""The parts of dbt's artifacts that are read. Fields that older versions lack have defaults."""

import re
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct, field

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.names import MAX_NAME_LENGTH
from lineage_mesh.model.times import parse_time, to_micros
from regional_node.collectors.collected import parse

T = TypeVar("T")
Text: TypeAlias = str | None
Short: TypeAlias = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
Words: TypeAlias = list[Any] | str | None  # dbt takes one word wherever it takes a list

# The commands whose results are of real runs. `docs generate` and `compile` report success too.
_RUNNING_COMMANDS = {"build", "run", "test", "seed", "snapshot", "retry", "clone"}
_OLDEST_MANIFEST = 4  # dbt 1.0


class Metadata(Struct):
    dbt_schema_version: str
    generated_at: str
    invocation_id: Text = None
    project_name: Text = None
    adapter_type: Text = None


class Config(Struct):
    materialized: Text = None
    meta: dict[str, Any] | None = None
    tags: Words = None
    group: Text = None
    severity: Text = None
    store_failures: bool | None = None
    unique_key: Words = None
    updated_at: Text = None
    check_cols: Words = None
    hard_deletes: Text = None
    snapshot_meta_column_names: dict[str, Text] | None = None


class Documented(Struct, kw_only=True):
    name: Short
    description: Text = None
    tags: Words = None
    meta: dict[str, Any] | None = None
    config: Config = field(default_factory=Config)


class DocumentedColumn(Documented):
    data_type: Text = None


class DependsOn(Struct):
    nodes: list[str] = []


class Checksum(Struct):
    checksum: Text = None


class Contact(Struct):
    name: Text = None
    email: Words = None


class Node(Documented):
    """Of any resource type: a model, source, test, exposure, metric or group."""

    resource_type: str = ""
    database: Text = None
    schema: Text = None
    alias: Text = None
    identifier: Text = None
    columns: dict[str, DocumentedColumn] = {}
    depends_on: DependsOn = field(default_factory=DependsOn)
    checksum: Checksum = field(default_factory=Checksum)
    language: Text = None
    compiled_code: Text = None
    compiled_sql: Text = None  # before dbt 1.3
    source_meta: dict[str, Any] | None = None
    # Of tests.
    attached_node: Text = None
    file_key_name: Text = None
    column_name: Text = None
    test_metadata: dict[str, Any] | None = None
    # Of exposures and groups.
    type: Text = None
    maturity: Text = None
    owner: Contact | None = None


class CatalogColumn(Struct):
    name: Short
    index: float = 0
    type: Text = None
    comment: Text = None


class CatalogPlace(Struct):
    name: Short
    database: Text = None
    schema: Text = None
    comment: Text = None


class Statistic(Struct):
    value: Any = None


class CatalogTable(Struct):
    metadata: CatalogPlace
    columns: dict[str, CatalogColumn] = {}
    stats: dict[str, Statistic] = {}


class Timing(Struct):
    started_at: Text = None
    completed_at: Text = None


class Result(Struct):
    unique_id: str
    status: str
    timing: list[Timing] = []
    message: Any = None
    adapter_response: dict[str, Any] | None = None
    relation_name: Text = None


class Artifact(Struct):
    metadata: Metadata

    @property
    def time(self) -> int:
        return to_micros(parse_time(self.metadata.generated_at, "metadata.generated_at"))


class Manifest(Artifact):
    nodes: dict[str, Node]  # of all resource types


class Catalog(Artifact):
    tables: dict[str, CatalogTable]


class RunResults(Artifact):
    results: list[Result]  # none if the command ran nothing


class _Sections(Struct):
    """Decoding entry by entry lets the event loop run meanwhile, and lets an error name its entry."""

    metadata: Metadata
    nodes: dict[str, Raw] | None = None
    sources: dict[str, Raw] | None = None
    exposures: dict[str, Raw] | None = None
    metrics: dict[str, Raw] | None = None
    semantic_models: dict[str, Raw] | None = None
    saved_queries: dict[str, Raw] | None = None
    groups: dict[str, Raw] | None = None
    results: list[Raw] | None = None
    args: dict[str, Any] | None = None


_SECTIONS = msgspec.json.Decoder(_Sections)
_NODE = msgspec.json.Decoder(Node)
_TABLE = msgspec.json.Decoder(CatalogTable)
_RESULT = msgspec.json.Decoder(Result)
_NODE_SECTIONS = ("nodes", "sources", "exposures", "metrics", "semantic_models", "saved_queries", "groups")


def read_artifact(raw: bytes) -> Manifest | Catalog | RunResults:
    """Raises InvalidInputError. One bad entry refuses it all, since a manifest also says what is gone."""
    sections = parse(raw, _SECTIONS, "artifact")
    metadata = sections.metadata
    parse_time(metadata.generated_at, "metadata.generated_at")
    found = re.search(r"([\w-]+)/v(\d{1,9})\b", metadata.dbt_schema_version)
    kind, version = (found[1], int(found[2])) if found else (metadata.dbt_schema_version, 0)
    if kind == "manifest" and version >= _OLDEST_MANIFEST:
        _require(sections.nodes, "nodes")
        return Manifest(metadata, _entries(sections, _NODE_SECTIONS, _NODE))
    if kind == "catalog":
        _require(sections.nodes, "nodes")
        return Catalog(metadata, _entries(sections, ("nodes", "sources"), _TABLE))
    if kind == "run-results":
        listed = _require(sections.results, "results")
        ran = str((sections.args or {}).get("which", "run")) in _RUNNING_COMMANDS
        results = [parse(each, _RESULT, f"results[{index}]") for index, each in enumerate(listed) if ran]
        return RunResults(metadata, results)
    reason = f"is {kind[:80]} v{version}; expected a catalog, run results or a manifest of dbt 1.0 or later"
    raise InvalidInputError(reason, field="metadata.dbt_schema_version")


def words(given: Words) -> list[str]:
    return [given] if isinstance(given, str) else [str(each) for each in given or () if each is not None]


def _require(section: T | None, name: str) -> T:
    if section is None:
        raise InvalidInputError("is required", field=name)
    return section


def _entries(sections: _Sections, names: tuple[str, ...], decoder: "msgspec.json.Decoder[T]") -> dict[str, T]:
    entries = {}
    for name in names:
        for unique_id, entry in (getattr(sections, name) or {}).items():
            if not 0 < len(unique_id) <= MAX_NAME_LENGTH:
                raise InvalidInputError("has an empty or overlong id", field=name)
            entries[unique_id] = parse(entry, decoder, f"{name}.{unique_id}")
    return entries
