"""Facts: the stored and shipped format. docs/formats.md gives the rules for changing it.

Each is a MessagePack array, its tag first. Fields are positional, so new ones go last, with a default.
Names are as the producer sent them; an empty region means the region of the log.
"""

import hashlib
from collections.abc import Callable, Iterator
from enum import IntEnum, StrEnum
from typing import Annotated, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from lineage_mesh.model.annotations import Annotation

# Years 1 to 9999, which is what an answer can show.
Instant: TypeAlias = Annotated[int, Meta(ge=-62_135_596_800_000_000, le=253_402_300_799_999_999)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]

WHOLE = -1  # in a derivation's edges: the asset itself, not a column
ALL_COLUMNS = "all_columns"  # the subtype of an edge between assets that stands for SELECT *
OPAQUE = "opaque"  # the reason for doubting code that could not be read at all
TABLE_ROOT = "/"  # marks a path that a catalog gives as a location, so that no part of it is a partition
FRAGMENT_BYTES = 48 * 1024
SAMPLE_BYTES = 8


class Source(StrEnum):
    """Who reported a fact. One source never erases another's."""

    EMITTER = "emitter"
    PARSER = "parser"
    DBT = "dbt"
    TRACE = "trace"
    CATALOG = "catalog"
    DECLARED = "declared"
    OPERATOR = "operator"


class State(IntEnum):
    """Of two ends at one instant, the greater counts."""

    RUNNING = 0
    DECLARED = 1
    COMPLETE = 2
    ABORTED = 3
    FAILED = 4


class Role(IntEnum):
    READ = 0
    WRITE = 1
    CITED = 2  # named only inside a derivation
    DESCRIBED = 3  # the subject of a dataset event


class Record(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    pass


class Name(Record, frozen=True, order=True, cache_hash=True):
    namespace: str
    name: str
    region: str = ""
    scope: str = ""  # the job within which alone the name means something
    table: str = ""  # of a path: the short name of the table that it is the location of, or TABLE_ROOT


class Field(Record, frozen=True):
    path: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None


class Symlink(Record, frozen=True):
    name: Name
    is_location: bool = False  # else the described asset is the location, and this names it


class Transform(Record, frozen=True, order=True, cache_hash=True):
    kind: str
    subtypes: tuple[str, ...] = ()
    masking: bool = False
    expression: str = ""
    operators: tuple[str, ...] = ()


class Doubt(Record, frozen=True, order=True):
    """A part of a statement that could not be resolved. The numbers are indices into its derivation."""

    reason: str
    subject: str
    sources: tuple[int, ...] = ()  # those that it may draw on
    columns: tuple[int, ...] = ()  # the columns of theirs that it may be; none means any
    target: int = WHOLE

    @property
    def hides_tables(self) -> bool:
        """Whether the derivation may lack sources, and not only column edges."""
        return not self.sources or self.reason == OPAQUE


class Assertion(Record, frozen=True):
    name: str
    success: bool
    column: str | None = None
    severity: str | None = None


class SqlReview(Record, frozen=True):
    """How a job's SQL fared in the resolver, and against the column lineage that its engine reported."""

    unparsed: str = ""  # which part could not be read; the error's text stays in the region
    checked: Count = 0  # column edges that either side gives
    confirmed: Count = 0  # ... and both do
    disputed: tuple[str, ...] = ()  # the first of the others


Owners: TypeAlias = tuple[tuple[str, str | None], ...]  # name, type
Tags: TypeAlias = tuple[tuple[str, str, str | None], ...]  # key, value, column


class Content(Record, frozen=True):
    """Timeless and addressed by its hash. A log holds it before the first fact that refers to it."""

    id: bytes


class AssetDescription(Content, frozen=True, tag=1):
    """None is a facet that was not sent; an empty value is one that was deleted."""

    name: Name
    columns: tuple[Field, ...] | None = None
    symlinks: tuple[Symlink, ...] | None = None
    kind: str | None = None
    description: str | None = None
    owners: Owners | None = None
    tags: Tags | None = None


class JobDescription(Content, frozen=True, tag=2):
    name: Name
    stable_name: str = ""  # set where the name differs from run to run
    engine: str | None = None
    streaming: bool = False
    snapshots: bool = False  # each event stands alone for its window
    parent: Name | None = None
    sql_fingerprint: str | None = None
    description: str | None = None
    owners: Owners | None = None
    tags: Tags | None = None
    review: SqlReview | None = None


class Derivation(Content, frozen=True, tag=3):
    """How one output is made."""

    output: Name
    sources: tuple[Name, ...]
    columns: tuple[str, ...]
    transforms: tuple[Transform, ...]
    edges: tuple[int, ...]  # fours: source, source column, target column, transform
    exclusive: bool = False  # the run's other inputs do not feed this output
    sourceless: tuple[int, ...] = ()  # output columns said to come from no input
    uncovered: tuple[int, ...] = ()  # output columns whose origin is not given
    schema_unknown: bool = False  # so there may be more of those
    exact: bool = False  # read from the code: but for stars and doubts, what has no edge has no effect
    doubts: tuple[Doubt, ...] = ()

    def __post_init__(self) -> None:
        if len(self.edges) % 4:
            raise ValueError("edges do not come in fours")
        for indices, low, limit in (
            (self.edges[0::4], 0, len(self.sources)),
            (self.edges[1::4] + self.edges[2::4], WHOLE, len(self.columns)),
            (self.edges[3::4], 0, len(self.transforms)),
            (self.sourceless + self.uncovered, 0, len(self.columns)),
            *((doubt.sources, 0, len(self.sources)) for doubt in self.doubts),
            *(((*doubt.columns, doubt.target), WHOLE, len(self.columns)) for doubt in self.doubts),
        ):
            if indices and not low <= min(indices) <= max(indices) < limit:
                raise ValueError("an index is out of range")


class Use(Record, frozen=True):
    """An asset as one event names it."""

    asset: bytes  # an AssetDescription
    role: Role
    derivation: bytes | None = None
    lifecycle: str = ""  # create, alter, overwrite, truncate, drop or rename
    previous: bytes | None = None  # an AssetDescription: the name before a rename
    statistics: tuple[tuple[str, Count], ...] = ()
    assertions: tuple[Assertion, ...] = ()
    partitions: tuple[str, ...] = ()


class Derived(Record, frozen=True):
    """Made from a raw event. For one (origin, source), only the highest generation counts."""

    origin: bytes
    source: Source
    generation: Count
    recorded_time: Instant


class Observation(Derived, frozen=True, tag=4):
    """What one event says. Those of one run add up."""

    event_time: Instant
    state: State
    job: bytes | None = None  # a JobDescription
    run_id: str = ""
    uses: tuple[Use, ...] = ()
    parent_run: str = ""
    explicit: bool = False  # the run states its pairings, so inputs are not paired with outputs
    error_class: str | None = None
    nominal_start: Instant | None = None
    nominal_end: Instant | None = None
    amends: bytes = b""  # the `shape` of an emitter's observation, to whose run this one adds

    @property
    def shape(self) -> bytes:
        """What tells the observation from its job's others where it has no run id."""
        return self.amends or digest(encode((self.event_time, self.uses)))

    @property
    def run_source(self) -> Source:
        return Source.EMITTER if self.amends else self.source


class Retraction(Derived, frozen=True, tag=5):
    """An empty generation."""

    event_time: Instant | None = None  # of what it withdraws, which saves a search of the archive
    lasting: bool | None = None  # an operator has retracted the whole origin, or with False, restored it


class Same(Record, frozen=True, tag=1):
    names: tuple[Name, ...]


class GlobalTable(Record, frozen=True, tag=2):
    name: str
    primary: Name | None
    replicas: tuple[Name, ...]


class Home(Record, frozen=True, tag=3):
    namespace: str
    region: str


class ExpectedRegions(Record, frozen=True, tag=4):
    regions: tuple[str, ...]


class Alias(Record, frozen=True, tag=5):
    """Each name that starts as `start` does is also the name that starts as `target` and ends the same."""

    start: Name  # with no region, in every region
    target: Name


class Pattern(Record, frozen=True, tag=6):
    """The assets that fit both globs are global tables, each under its own name."""

    namespace: str
    name: str
    primary: str = ""  # a region
    regions: tuple[str, ...] = ()  # none means all


class Mirrors(Record, frozen=True, tag=7):
    """Kafka clusters that MirrorMaker 2 copies between. Each is named by its alias."""

    clusters: tuple[Name, ...]
    separator: str = "."


class Veto(Record, frozen=True, tag=8):
    """Keeps `name` out of the asset and the global table of `other`, whatever the evidence."""

    name: Name
    other: Name


class CatalogTable(Record, frozen=True, tag=9):
    """What a live catalog says of a table's identity. Its schema and the rest are in an observation."""

    name: Name
    description: bytes  # the id of that observation's AssetDescription
    schema: bytes = b""  # a hash of its columns' names and types
    location: Name | None = None
    global_name: str = ""
    role: str = ""
    other_names: tuple[Name, ...] = ()
    uuid: str = ""
    database: str = ""  # as the catalog spells it; a dot in the name may be the database's or the table's


class CatalogHealth(Record, frozen=True, tag=10):
    """How the asking of a live catalog goes. It has the key HEALTH, and only the latest counts."""

    region: str
    kind: str
    tables: Count = 0
    answered: Instant | None = None  # when the last whole refresh began
    failure: str = ""


HEALTH = ""
NameRule: TypeAlias = Home | Alias | Pattern | Mirrors
Statement: TypeAlias = Same | GlobalTable | ExpectedRegions | NameRule | Veto | CatalogTable | CatalogHealth


class CatalogEntry(Record, frozen=True, tag=6):
    """A version of what a catalog says under one key; no statement withdraws it."""

    catalog: str
    key: str
    time: Instant
    statement: Statement | None = None


class Fragment(Record, frozen=True, tag=7):
    """A piece of a fact too big for the bus. The pieces are consecutive in their log."""

    number: Count
    total: Count
    data: bytes


class Access(Content, frozen=True, tag=8):
    """That an endpoint reads or writes an asset."""

    endpoint: Name
    asset: Name
    writes: bool = False
    columns: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()  # columns that it reads only to choose rows
    has_more: bool = False  # it may touch columns that are not named
    kind: str | None = None  # of the asset, where its namespace does not tell


class Call(Content, frozen=True, tag=9):
    """That an endpoint calls another, or a store. Without a callee or a caller, it is half of a call."""

    caller: Name | None
    callee: Name | None
    request: bytes = b""  # a hash of the address and route that the caller asked for
    address: str = ""  # of a half: the one asked for, or the one listened on
    route: str = ""  # of an outbound half
    is_message: bool = False

    def __post_init__(self) -> None:
        if self.caller is None and self.callee is None:
            raise ValueError("a call has neither end")


class Tally(Record, frozen=True):
    relation: bytes  # an Access or a Call
    times: Annotated[int, Meta(ge=0, le=2**40)]
    first: Instant
    last: Instant
    samples: bytes = b""  # of a half: the smallest hashes of its client spans' ids, one after another


class Traffic(Record, frozen=True, tag=10):
    """What spans have shown in one window of a node's. No span is counted in two."""

    id: bytes
    tallies: tuple[Tally, ...]


class AnnotationEntry(Record, frozen=True, tag=11):
    """A version of what an operator says on one matter. From `time` on, it replaces those recorded before."""

    annotation: Annotation
    time: Instant
    recorded_time: Instant
    author: str
    group: str = ""
    undone: bool = False  # it ends the annotation, whose reason is then that of the undoing


AnyContent: TypeAlias = AssetDescription | JobDescription | Derivation | Access | Call
Fact: TypeAlias = AnyContent | Observation | Retraction | CatalogEntry | Fragment | Traffic | AnnotationEntry
C = TypeVar("C", bound=Content)

encode = msgspec.msgpack.Encoder().encode
decode: Callable[[bytes], Fact] = msgspec.msgpack.Decoder(Fact).decode


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def short_hash(value: object, size: int) -> int:
    """A signed integer of `size` bytes."""
    return int.from_bytes(digest(encode(value))[:size], signed=True)


def addressed(content: C) -> C:
    """Gives content, made with an empty id, the hash of its fields as its id."""
    return msgspec.structs.replace(content, id=digest(encode(_hashed_fields(content))))


def _hashed_fields(content: Content) -> object:
    """Content that uses none of the fields added since the first format keeps the id it had then."""
    if isinstance(content, JobDescription) and content.review is None:
        return (content.__struct_config__.tag, *msgspec.structs.astuple(content)[:11])
    if not isinstance(content, Derivation) or content.exact or content.doubts:
        return content
    if any(each.operators for each in content.transforms):
        return content
    fields = msgspec.structs.astuple(content)
    transforms = [msgspec.structs.astuple(each)[:4] for each in content.transforms]
    return (content.__struct_config__.tag, *fields[:4], transforms, *fields[5:10])


def pieces(body: bytes) -> Iterator[bytes]:
    """An encoded fact as it is stored: itself, or its fragments."""
    if len(body) <= FRAGMENT_BYTES:
        yield body
        return
    starts = range(0, len(body), FRAGMENT_BYTES)
    for number, start in enumerate(starts, 1):
        yield encode(Fragment(number, len(starts), body[start : start + FRAGMENT_BYTES]))
