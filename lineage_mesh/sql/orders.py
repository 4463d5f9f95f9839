"""The messages of `isolated`. Importing this does not import sqlglot."""

import msgspec
from msgspec import Struct

from lineage_mesh.sql.results import Column, Options, ScriptLineage, Table

LENGTH_BYTES = 8


class KnownTable(Struct, frozen=True):
    table: Table
    identity: str  # the same for all spellings of one table
    columns: tuple[Column, ...] | None


class Order(Struct, frozen=True):
    scripts: tuple[tuple[str, Options], ...]
    tables: tuple[KnownTable, ...] = ()


class Resolved(Struct, frozen=True):
    lineage: ScriptLineage
    unchecked: tuple[tuple[int, str], ...]  # the lines whose effect the lineage does not show, and why


def framed(message: object) -> bytes:
    body = msgspec.msgpack.encode(message)
    return len(body).to_bytes(LENGTH_BYTES) + body
