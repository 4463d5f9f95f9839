"""Counts and times requests, whatever their transport. For the event loop only, so it needs no lock."""

import time
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from lineage_mesh.api.access.rules import METRICS, RULES, WATCHES, Need
from lineage_mesh.api.access.visits import CANCELLED, OK
from lineage_mesh.model.errors import InvalidInputError, LineageError, UnavailableError

_KINDS = {Need.INGEST: "ingest", Need.READ: "query", Need.ADMIN: "admin"}
_OTHER = "other"
_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
# These start at 0, so that the first of each shows as an increase.
_USUAL_OUTCOMES = (OK, CANCELLED, InvalidInputError.code, UnavailableError.code, LineageError.code)


def _kind(operation: str) -> str:
    """A watch lasts for hours, which would swamp the latency of queries."""
    return "watch" if operation in WATCHES else _KINDS.get(RULES.get(operation, Need.NOTHING), _OTHER)


class _Tally:
    def __init__(self) -> None:
        self.outcomes = dict.fromkeys(_USUAL_OUTCOMES, 0)
        self.buckets = [0] * (len(_BOUNDS) + 1)
        self.seconds = 0.0


class Meter(Collector):
    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = {}

    def record(self, operation: str, outcome: str, started: float) -> None:
        """`started` is of `time.monotonic`. Probes and scrapes are left out."""
        seconds, need = time.monotonic() - started, RULES.get(operation)
        if need == Need.NOTHING or operation == METRICS:
            return
        if need is None:  # a caller can make up any path
            operation = _OTHER
        if (tally := self._tallies.get(operation)) is None:
            tally = self._tallies[operation] = _Tally()
        tally.outcomes[outcome] = tally.outcomes.get(outcome, 0) + 1
        tally.buckets[bisect_left(_BOUNDS, seconds)] += 1
        tally.seconds += seconds

    def collect(self) -> Iterator[Metric]:
        names = ["kind", "operation"]
        requests = CounterMetricFamily("lineage_requests", "Requests ended.", labels=[*names, "outcome"])
        durations = HistogramMetricFamily(
            "lineage_request_duration_seconds", "From a request's arrival to its answer's end.", labels=names
        )
        for operation, tally in self._tallies.items():
            labels = [_kind(operation), operation]
            for outcome, count in tally.outcomes.items():
                requests.add_metric([*labels, outcome], count)
            buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(tally.buckets), strict=True)
            durations.add_metric(labels, list(buckets), tally.seconds)
        yield from (requests, durations)
