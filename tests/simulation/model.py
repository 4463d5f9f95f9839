"""The guarantees, in terms of which facts were acknowledged when. It knows nothing of logs or digests."""

from tests.simulation.network import MAX_DELAY
from tests.simulation.processes import bodies

_ROUNDING = 0.01


class Violation(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise Violation(message)


def forbid(message, things):
    if things:
        raise Violation(f"{message} {sorted(things)[:5]}")


class Model:
    def __init__(self):
        self.nodes = []  # every process that there has been
        self.sent = set()
        self.on_disk = {}  # folder's name: the acknowledged facts that it must hold
        self.has_lost_an_aggregator = False  # and with it, perhaps, what it had promised to a node
        self.false = {}  # a forged or rotten fact: the node whose live log it is in, if any

    def held_before(self, node, moment):
        return node.inherited | {fact for fact, at in node.acknowledged.items() if at < moment}

    def node_started(self, node):
        forbid(f"{node.name} restarted without", self.on_disk.get(node.name, set()) - node.inherited)
        self.nodes.append(node)

    def node_ended(self, node):
        self.on_disk[node.name] = self.held_before(node, float("inf")) - self.false.keys()

    def check_answer(self, aggregator, now):
        """What an answer shows was sent, and what it claims of freshness is true."""
        shown, follower = aggregator.graph.shown, aggregator.follower
        forbid(f"{aggregator.name} shows what nobody sent:", shown - self.sent - self.false.keys())
        gaps = follower.gaps()
        for status in follower.regions(aggregator.graph.progress.applied):
            if status.stale or self._is_spoilt(status.region):
                continue
            claim = f"{aggregator.name} gives {status.region} a lag of {status.lag_seconds}, but"
            whole_at = now - status.lag_seconds / aggregator.rate - _ROUNDING
            self._require_witness(status.region, whole_at - MAX_DELAY, whole_at + 2 * _ROUNDING, shown, claim)
            if not any(gap.subject.startswith(status.region) for gap in gaps):
                self._require_announced(aggregator, status.region, whole_at, claim)

    def check_verification(self, aggregator, found, began, now):
        for each in found.regions:
            if each.state == "ok" and not self._is_spoilt(each.region):
                claim = f"{aggregator.name} verified {each.region}, but"
                self._require_witness(each.region, began, now, aggregator.graph.ever_shown, claim)

    def check_end(self, nodes, aggregators, survivors):
        """Everyone has the same, and that is all that was on any disk when the faults ended."""
        shown = aggregators[0].graph.shown
        forbid("the graph lacks", survivors - self.false.keys() - shown)
        # What a stopped node's log was extended by cannot be told from what an old backup lacks.
        lasting = {fact for fact, node in self.false.items() if node is not None and node.ended is not None}
        forbid("the graph keeps", shown - self.sent - lasting)
        for aggregator in aggregators:
            forbid(f"{aggregator.name} differs by", aggregator.graph.shown ^ shown)
            forbid(f"{aggregator.name} has stored but does not show", bodies(aggregator.journal) ^ shown)
            regions = aggregator.follower.regions(aggregator.graph.progress.applied)
            forbid(f"{aggregator.name} finds stale", [each.region for each in regions if each.stale])
            gaps = [gap for gap in aggregator.follower.gaps() if gap.reason != "unreachable_facts"]
            forbid(f"{aggregator.name} reports", gaps)
        for node in nodes:
            own = {fact for fact in shown if fact.startswith(node.region.encode())}
            forbid(f"{node.name} differs from its region by", bodies(node.journal) ^ own)
            forbid(f"{node.name} reports", () if self.has_lost_an_aggregator else node.relay.gaps())

    def _is_spoilt(self, region):
        """A false fact with a right digest is believed until the next comparison."""
        return any(fact.lower().startswith(region.encode()) for fact in self.false)

    def _require_witness(self, region, earliest, latest, shown, claim):
        """Some node was running then, and all that it had is shown."""
        lacks = [
            self.held_before(node, earliest) - shown
            for node in self.nodes
            if node.region == region and node.began <= latest and (node.ended or latest) >= earliest
        ]
        require(lacks, f"{claim} no node was running")
        forbid(f"{claim} lacks", min(lacks, key=len))

    def _require_announced(self, aggregator, region, whole_at, claim):
        """Of every node, what it had written by a heartbeat that came earlier is shown."""
        told = {node: sent for came, node, sent in aggregator.heartbeats if came < whole_at}
        for node, sent in told.items():
            if node.region == region:
                lack = {fact for fact, at in node.acknowledged.items() if at < sent} - aggregator.graph.shown
                forbid(f"{claim} was told of and lacks", lack)
