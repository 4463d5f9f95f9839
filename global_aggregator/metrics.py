"""Prometheus metrics of replication and repair."""

import math
from collections.abc import Callable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from global_aggregator.follower import Follower
from global_aggregator.replica import Replica

_OUTCOMES = {
    "applied": "apply",
    "duplicate": "duplicate",
    "early": "gap",
    "refused": "diverged",
    "corrupt": "corrupt",
}
_COUNTERS = {
    "repaired": ("lineage_repaired_facts", "Facts that were pulled, as the stream did not bring them."),
    "restored": ("lineage_restored_facts", "Facts that were given to a node which lacked them."),
    "divergences": ("lineage_divergences", "Times that a log was found to differ from a node's."),
    "replacements": ("lineage_replaced_logs", "Logs that were discarded, to be fetched again."),
}


def _silence(replica: Replica) -> float:
    return replica.clock() - max((peer.last_heard for peer in replica.peers), default=-math.inf)


_GAUGES: dict[str, tuple[str, Callable[[Replica], float]]] = {
    "lineage_diverged_logs": ("Logs that differ from a node's.", lambda it: len(it.diverged)),
    "lineage_damaged_logs": ("Copies that do not match their digests.", lambda it: len(it.damaged)),
    "lineage_heartbeat_age_seconds": ("Since the last from any node; infinite before the first.", _silence),
    "lineage_region_nodes": ("The nodes that speak for the region.", lambda it: len(it.peers)),
    "lineage_journal_writable": ("0 while its deltas cannot be stored.", lambda it: it.failure is None),
}


class ReplicationMetrics(Collector):
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def collect(self) -> Iterator[Metric]:
        replicas = list(self._follower.replicas.values())
        deltas = CounterMetricFamily(
            "lineage_deltas", "Deliveries by a stream.", labels=["region", "outcome"]
        )
        for replica in replicas:
            for outcome, key in _OUTCOMES.items():
                deltas.add_metric([replica.region, outcome], replica.counts[key])
        yield deltas
        for key, (name, meaning) in _COUNTERS.items():
            counter = CounterMetricFamily(name, meaning, labels=["region"])
            for replica in replicas:
                counter.add_metric([replica.region], replica.counts[key])
            yield counter
        for name, (meaning, read) in _GAUGES.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["region"])
            for replica in replicas:
                gauge.add_metric([replica.region], read(replica))
            yield gauge
