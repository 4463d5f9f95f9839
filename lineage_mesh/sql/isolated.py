"""Resolves a proposal's scripts in a process of its own, so that no statement can stall or crash a server.

It answers each `Order` on standard input with a list of `Resolved`. Each message follows its length.
"""

import resource
import sys
from typing import BinaryIO

import msgspec

from lineage_mesh.sql.orders import LENGTH_BYTES, Order, Resolved, framed
from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import Column, Table
from lineage_mesh.sql.unchecked import unchecked_statements


def resolve_in_turn(order: Order) -> list[Resolved]:
    """Each script sees the schemas that those before it leave."""
    identities = {each.table: each.identity for each in order.tables}
    columns: dict[str, tuple[Column, ...] | None] = {each.identity: each.columns for each in order.tables}
    results = []
    for script, options in order.scripts:
        lineage = Resolver(0).resolve(script, options, lambda table: columns.get(identities.get(table, "")))
        for output in (output for statement in lineage.statements for output in statement.outputs):
            sets_schema = output.schema or output.action in ("create", "drop", "rename")
            if sets_schema and isinstance(output.table, Table) and output.table in identities:
                columns[identities[output.table]] = output.schema
        results.append(Resolved(lineage, tuple(unchecked_statements(script, options))))
    return results


def _serve(orders: BinaryIO, answers: BinaryIO) -> None:
    while length := int.from_bytes(orders.read(LENGTH_BYTES)):
        answers.write(framed(resolve_in_turn(msgspec.msgpack.decode(orders.read(length), type=Order))))
        answers.flush()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
    _serve(sys.stdin.buffer, sys.stdout.buffer)
