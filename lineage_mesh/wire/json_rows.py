"""Long lists as JSON, a batch of rows at a time, so that no answer is held whole as text."""

from collections.abc import Iterable, Iterator

import msgspec

from lineage_mesh.model.batching import batched

_ENCODER = msgspec.json.Encoder()


def json_lines(rows: Iterable[object], batch_rows: int) -> Iterator[bytes]:
    return map(_ENCODER.encode_lines, batched(rows, batch_rows))


def json_elements(rows: Iterable[object], batch_rows: int) -> Iterator[bytes]:
    """What goes between the brackets of an array."""
    for index, batch in enumerate(batched(rows, batch_rows)):
        yield (b"," if index else b"") + _ENCODER.encode(batch)[1:-1]
