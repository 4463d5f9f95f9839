"""JSON on standard output, in the shapes of the REST API. Long lists are written a batch at a time."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from lineage_mesh.model.answers import Summary

if TYPE_CHECKING:
    from lineage_mesh.model.subgraph import Lineage

_BATCH_ROWS = 2000
_ENCODER = msgspec.json.Encoder()


def write_json(value: object) -> None:
    write_json_lines([value])


def write_json_lines(rows: Iterable[object]) -> None:
    _write(map(_ENCODER.encode_lines, _batches(rows)))


def write_lineage(lineage: "Lineage") -> None:
    _write(_lineage_pieces(lineage))


def _lineage_pieces(lineage: "Lineage") -> Iterator[bytes]:
    yield b'{"nodes":['
    yield from _elements(lineage.nodes)
    yield b'],"edges":['
    yield from _elements(lineage.edges)
    summary = {name: getattr(lineage, name) for name in Summary.__struct_fields__}
    yield b"]," + _ENCODER.encode(summary).removeprefix(b"{") + b"\n"


def _elements(rows: Iterable[object]) -> Iterator[bytes]:
    for index, batch in enumerate(_batches(rows)):
        yield (b"," if index else b"") + _ENCODER.encode(batch)[1:-1]


def _batches(rows: Iterable[object]) -> Iterator[list[object]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH_ROWS)):
        yield batch


def _write(pieces: Iterable[bytes]) -> None:
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()
