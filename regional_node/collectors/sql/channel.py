"""What a node and one of its parsing processes say to each other."""

from msgspec import Raw, Struct

from lineage_mesh.sql.results import Options, Table
from regional_node.collectors.sql.schemas import Moment


class Order(Struct, array_like=True):
    script: str
    options: Options
    moment: Moment
    schemas: int  # orders of one batch with the same number share their schemas
    overran: tuple[int, ...] = ()  # the script's pieces that have ended a process, and are to be left out


class Question(Struct, array_like=True, tag=1):
    """Is answered with the table's `History`."""

    table: Table


class Result(Struct, array_like=True, tag=2):
    """One for each order, in order."""

    lineage: Raw
    hits: int
    misses: int
