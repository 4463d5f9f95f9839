"""Long lists as JSON, a batch of rows at a time, so that no answer is held whole as text."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

_ENCODER = msgspec.json.Encoder()


def json_lines(rows: Iterable[object], batch_rows: int) -> Iterator[bytes]:
    return map(_ENCODER.encode_lines, _batches(rows, batch_rows))


def json_elements(rows: Iterable[object], batch_rows: int) -> Iterator[bytes]:
    """What goes between the brackets of an array."""
    for index, batch in enumerate(_batches(rows, batch_rows)):
        yield (b"," if index else b"") + _ENCODER.encode(batch)[1:-1]


def _batches(rows: Iterable[object], size: int) -> Iterator[list[object]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch
