"""The spans that wait for the rest of their traces."""

from collections import deque
from collections.abc import Callable

from msgspec import Struct

from regional_node.collectors.traces.meanings import Meaning

# Measured, with the entry that finds each.
_SPAN_BYTES = 260
_TRACE_BYTES = 480
_LINK_BYTES = 170
_GATHER_SECONDS = 0.5
SHARED = b"+"  # ends the id of a Zipkin server span that has its client's


class Span(Struct, gc=False, eq=False, array_like=True):
    id: bytes
    parent: bytes
    meaning: Meaning
    time: int
    failed: bool
    links: tuple[tuple[bytes, bytes], ...]  # trace and span
    arrived: float
    state: int = 0


class Trace(Struct, gc=False, eq=False):
    id: bytes  # its last eight bytes, which is all that some systems pass on
    spans: dict[bytes, Span]
    waiting: list[Span]
    arrival: "Arrival | None" = None  # the latest with a span of it
    has_shared: bool = False


class Arrival(Struct, gc=False, eq=False):
    """What one request has brought."""

    time: float
    traces: list[bytes]
    size: int = 0  # beside that of its traces and spans


class Window:
    """Each arrival's traces are looked at soon after it, again once they have had time to pair, and then go.

    `assemble(trace, patient_until)` takes from its waiting spans those that are settled. It does not wait for
    the partner of a span that arrived before that time.
    """

    def __init__(self, pairing: float, seconds: float, limit: int) -> None:
        self._delays = (min(_GATHER_SECONDS, pairing), pairing, max(seconds, pairing))
        self._limit = limit
        self._stages: tuple[deque[Arrival], ...] = (deque(), deque(), deque())
        self.traces: dict[bytes, Trace] = {}
        self.size = 0
        self.assemble: Callable[[Trace, float], None] = lambda *_: None
        self.on_drop: Callable[[Trace, str], None] = lambda *_: None

    def add(self, spans: list[tuple[bytes, Span]], now: float, extra_bytes: int) -> int:
        """Returns the number that it had already."""
        arrival, traces = Arrival(now, [], extra_bytes), self.traces
        repeats = new_traces = 0
        for trace_id, span in spans:
            if (trace := traces.get(trace_id)) is None:
                trace = traces[trace_id] = Trace(trace_id, {}, [])
                new_traces += 1
            if trace.spans.setdefault(span.id, span) is not span:
                repeats += 1
                continue
            if trace.arrival is not arrival:
                trace.arrival = arrival
                arrival.traces.append(trace_id)
            if span.meaning is not None:
                trace.waiting.append(span)
                if span.links:
                    arrival.size += _LINK_BYTES * len(span.links)
            if len(span.id) > 8:
                trace.has_shared = True
        self.size += _TRACE_BYTES * new_traces + _SPAN_BYTES * (len(spans) - repeats) + arrival.size
        self._stages[0].append(arrival)
        return repeats

    def advance(self, now: float) -> None:
        for stage, delay in enumerate(self._delays):
            queue = self._stages[stage]
            while queue and queue[0].time <= now - delay:
                self._move_on(stage, now - self._delays[1], "expired")
        self.shrink()

    def shrink(self) -> None:
        """To its limit. The oldest go first, and only after a last look."""
        while self.size > self._limit and any(self._stages):
            stage = max(stage for stage, queue in enumerate(self._stages) if queue)
            self._move_on(stage, float("inf") if stage else 0.0, "evicted")

    def finish(self) -> None:
        """Waits for no more partners. Spans whose parents are missing stay, as those may still come."""
        for stage in (0, 1):
            while self._stages[stage]:
                self._move_on(stage, float("inf") if stage else 0.0, "")

    def _move_on(self, stage: int, patient_until: float, why: str) -> None:
        arrival = self._stages[stage].popleft()
        present = filter(None, map(self.traces.get, arrival.traces))
        if stage < 2:
            for trace in present:
                if trace.waiting:
                    self.assemble(trace, patient_until)
            self._stages[stage + 1].append(arrival)
            return
        self.size -= arrival.size
        for trace in present:
            # One that never ends goes when it alone is a strain.
            if trace.arrival is arrival or len(trace.spans) * _SPAN_BYTES > self._limit // 4:
                self._drop(trace, why)

    def _drop(self, trace: Trace, why: str) -> None:
        if trace.waiting:
            self.assemble(trace, float("inf"))
            self.on_drop(trace, why)
        del self.traces[trace.id]
        self.size -= _TRACE_BYTES + _SPAN_BYTES * len(trace.spans)
