"""The tags, edge types and vertex ids of a lineage space."""

from typing import Literal, NamedTuple, TypeVar

from lineage_mesh.model.arrays import Ints

V = TypeVar("V", int, Ints)


class Kind(NamedTuple):
    """A tag or an edge type."""

    sort: Literal["TAG", "EDGE"]
    name: str
    properties: dict[str, str]

    @property
    def create(self) -> str:
        columns = ", ".join(f"`{name}` {kind}" for name, kind in self.properties.items())
        return f"CREATE {self.sort} IF NOT EXISTS `{self.name}`({columns})"

    @property
    def insert(self) -> str:
        names = ",".join(f"`{name}`" for name in self.properties)
        return f"INSERT {'VERTEX' if self.sort == 'TAG' else 'EDGE'} `{self.name}`({names}) VALUES "

    @property
    def delete(self) -> str:
        return f"DELETE EDGE `{self.name}` "


def _strings(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "string")


_VALIDITY = {"valid_from": "int64", "valid_to": "int64"}
_LINEAGE = {
    **_strings("level", "kind", "transform", "expression"),
    "masking": "bool",
    "job": "int64",
    **_VALIDITY,
}

ASSET = Kind("TAG", "asset", _strings("region", "namespace", "name", "kind"))
COLUMN = Kind("TAG", "column", _strings("asset", "name"))
JOB = Kind("TAG", "job", _strings("region", "namespace", "name", "source"))
CURSOR = Kind("TAG", "mesh_cursor", {"journal": "string", "stamp": "int64"})

# An edge's latest period is in DERIVES, which walks read. Keeping the earlier ones apart means that
# a job which alternates between two plans does not make every hop slower.
DERIVES = Kind("EDGE", "derives", _LINEAGE)
DERIVED = Kind("EDGE", "derived", _LINEAGE)
HAS_COLUMN = Kind("EDGE", "has_column", {})
READ_BY = Kind("EDGE", "read_by", _VALIDITY)
WRITES = Kind("EDGE", "writes", _VALIDITY)
SAME_AS = Kind("EDGE", "same_as", {"evidence": "string", **_VALIDITY})
REPLICATES_TO = Kind("EDGE", "replicates_to", {"global_name": "string", **_VALIDITY})

# In the order of writing: vertices before their edges, and the cursor after all.
KINDS = (ASSET, JOB, COLUMN, HAS_COLUMN, DERIVES, DERIVED, READ_BY, WRITES, SAME_AS, REPLICATES_TO, CURSOR)
INDEXES = {"asset_by_name": ASSET, "job_by_name": JOB}


def vid(vertices: V) -> V:
    """Partitions are chosen by plain modulo. Adding the asset's id spreads assets over any number of them."""
    vids: V = vertices + (vertices >> 32)
    return vids


def vertex_of(vids: V) -> V:
    vertices: V = vids - (vids >> 32)
    return vertices


def asset_vid(asset: int) -> int:
    return vid(asset << 32)


def job_vid(writer: int) -> int:
    return -(2**32) - writer


def cursor_vids(partitions: int) -> range:
    """One in each partition. Not -1, whose rows survive CLEAR SPACE."""
    return range(-partitions - 1, -1)
