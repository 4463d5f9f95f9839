"""The units in which the space is kept up to date: an asset, a job, a binding or a global table."""

from enum import IntEnum
from typing import NamedTuple, Protocol, TypeAlias

from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import Label

# A part alone decides which rows it has, and its values only what they hold. So rewriting a part
# leaves nothing old behind, and it can be deleted without knowing what was last written.
Part: TypeAlias = tuple[int, ...]
Values: TypeAlias = tuple[str | int, ...]

VERTEX: Part = ()
LATEST_PERIOD: Part = (0,)


class Topic(IntEnum):
    ASSET = 0  # parts: VERTEX, and (other asset, number) for each link of identity
    JOB = 1  # parts: VERTEX
    BINDING = 2  # parts: LATEST_PERIOD, and (n,) for the nth of the earlier periods
    GLOBAL_TABLE = 3  # parts: (from asset, to asset, rank) for each flow


class Subject(NamedTuple):
    topic: Topic
    id: int
    parts: dict[Part, Values]


class BindingEdges(NamedTuple):
    writer: int
    output: int
    source: Ints  # vertices
    target: Ints
    label: Ints


class Definitions(Protocol):
    """What never changes about an id."""

    def edges(self, binding: int) -> BindingEdges: ...

    def label(self, label: int) -> Label: ...

    def asset_name(self, asset: int) -> str: ...

    def column_name(self, column: int) -> str: ...
