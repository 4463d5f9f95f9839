"""A few hundred seeds, and that they would notice a bug. `make simulate` runs many more."""

import subprocess
import sys
from pathlib import Path

import pytest

from global_aggregator import verify
from global_aggregator.repair import Repair
from global_aggregator.replica import Replica
from lineage_mesh.model import freshness, replication
from lineage_mesh.model.replication import Verdict
from lineage_mesh.store import journal
from tests.simulation.world import simulate, trace_lines

SEEDS = range(200)
SEEDS_THAT_FOUND_BUGS = (462, 705, 726, 919, 2141, 2696, 5398, 9323, 9816, 10638, 12829, 13962)


@pytest.mark.timeout(900)
def test_the_guarantees_hold_and_every_kind_of_fault_and_repair_occurs():
    occurred = set()
    for seed in (*SEEDS, *SEEDS_THAT_FOUND_BUGS):
        world = simulate(seed)
        assert world.violation is None, world.violation
        occurred.update(world.counts)
    faults = "kill stop partition purge delete_stream fill_disk restore lose_disk clone forge rot"
    repairs = (
        "repaired restored delta_dropped log_damaged log_replaced log_healed journal_writable not_verified"
    )
    assert {*faults.split(), *repairs.split()} <= occurred


def test_a_seed_gives_the_same_trace_in_another_process():
    replay = [sys.executable, "-m", "tests.simulation", "--replay", "7"]
    done = subprocess.run(replay, capture_output=True, text=True, cwd=Path(__file__).parents[2], check=True)
    assert done.stdout.splitlines()[:-1] == trace_lines(simulate(7)) != trace_lines(simulate(8))


async def nothing(*_):
    return True


def skips_gaps(patch):
    def judge(held, delta):
        if delta.first > held.head + 1:
            return Verdict.APPLY, delta.facts, replication.chain(held.digest, delta.facts)
        return replication.judge(held, delta)

    patch.setattr(journal, "judge", judge)
    patch.setattr(Repair, "_replace_ours", nothing)  # which would mend it


def ignores_digests(patch):
    def judge(held, delta):
        verdict, bodies, digests = replication.judge(held, delta)
        if verdict == Verdict.DIVERGED:
            bodies = delta.facts[held.head + 1 - delta.first :]
            return Verdict.APPLY, bodies, [delta.digest] * len(bodies)
        return verdict, bodies, digests

    patch.setattr(journal, "judge", judge)


def keeps_its_log_across_restarts(patch):
    opened = journal.Journal.__init__

    def open_journal(self, *arguments):
        opened(self, *arguments)
        self._own_log = bytes.fromhex(self.id) * 2

    patch.setattr(journal.Journal, "__init__", open_journal)


def trusts_the_stream(patch):
    patch.setattr(Repair, "_pull", nothing)


def gives_nodes_nothing_back(patch):
    patch.setattr(Repair, "_restore", nothing)


def takes_a_heartbeat_for_freshness(patch):
    patch.setattr(freshness, "_shows", lambda applied, wanted: True)


def takes_a_repeated_heartbeat_for_news(patch):
    heard = Replica.heard
    patch.setattr(
        Replica, "heard", lambda self, beat: heard(self, beat._replace(number=int(self.clock() * 1e3 + 1e10)))
    )


def forgets_a_node_once_another_speaks(patch):
    def review(self, peer):
        self.peers = {peer.id: peer}

    patch.setattr(freshness.Freshness, "review", review)


def verifies_by_the_last_heartbeat(patch):
    async def ask(self, replica, nodes, asked):
        if asked and asked.heads is not None:
            self._answers[asked] = asked.heads

    patch.setattr(verify._Check, "_ask", ask)


@pytest.mark.parametrize(
    "plant",
    [
        skips_gaps,
        ignores_digests,
        keeps_its_log_across_restarts,
        trusts_the_stream,
        gives_nodes_nothing_back,
        takes_a_heartbeat_for_freshness,
        takes_a_repeated_heartbeat_for_news,
        forgets_a_node_once_another_speaks,
        verifies_by_the_last_heartbeat,
    ],
)
def test_a_planted_bug_is_caught(plant, monkeypatch):
    plant(monkeypatch)
    violation = next(filter(None, (simulate(seed).violation for seed in SEEDS)), "")
    print(violation)
    assert "--replay" in violation
    assert "Traceback" not in violation and " raised " not in violation, "a crash proves nothing of the model"
