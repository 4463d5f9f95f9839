"""The spans of one request, whatever its format."""

from collections.abc import Sequence

from lineage_mesh.model.times import DAY
from regional_node.collectors.traces.interpreter import Interpreter
from regional_node.collectors.traces.meanings import Meaning
from regional_node.collectors.traces.window import SHARED, Span

BAD_IDS = "a trace id must be 16 bytes and a span id 8, not all zero; in JSON, as hex"
_NO_ID = bytes(8)
_NO_TRACE = bytes(16)
_LINKS = 1000


class Batch:
    def __init__(self, interpreter: Interpreter, arrived: float, now: int) -> None:
        self.interpreter = interpreter
        self.spans: list[tuple[bytes, Span]] = []  # each with its trace
        self.rejected = 0
        self.arrived = arrived
        self._now = now
        self._latest = now + DAY

    def add(
        self,
        trace_id: bytes,
        span_id: bytes,
        parent: bytes,
        meaning: Meaning,
        time: int,
        failed: bool,
        links: Sequence[tuple[bytes, bytes]],
        is_shared: bool = False,
    ) -> None:
        if (
            len(trace_id) != 16
            or len(span_id) != 8
            or len(parent) & ~8
            or span_id == _NO_ID
            or trace_id == _NO_TRACE
        ):
            self.rejected += 1
            return
        kept: tuple[tuple[bytes, bytes], ...] = ()
        if links:
            kept = tuple(dict.fromkeys((trace[-8:], span[:8]) for trace, span in links[:_LINKS]))
        if not 0 < time < self._latest:
            time = self._now
        span = Span(
            span_id + SHARED if is_shared else span_id,
            b"" if parent == _NO_ID else parent,
            meaning,
            time,
            failed,
            kept,
            self.arrived,
        )
        self.spans.append((trace_id[8:] if trace_id[8:] != _NO_ID else trace_id[:8], span))
