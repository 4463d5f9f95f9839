"""Runs many seeds of the simulation, or shows the trace of one."""

import argparse
import os
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.world import simulate, trace_lines


def summarise(seed):
    world = simulate(seed)
    healing = [details["seconds"] for _, _, what, details in world.trace if what == "healed"]
    return world.violation, world.counts, healing


def main():
    parser = argparse.ArgumentParser(prog="make simulate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="how many")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    parser.add_argument("--replay", type=int, metavar="SEED", help="print this seed's trace")
    given = parser.parse_args()
    if given.replay is not None:
        world = simulate(given.replay)
        print(*trace_lines(world), world.violation or "The guarantees held.", sep="\n")
        return bool(world.violation)
    began, failed, counts, healing = time.monotonic(), 0, Counter(), []
    with ProcessPoolExecutor(given.jobs) as pool:
        seeds = range(given.first, given.first + given.seeds)
        for done, (violation, counted, seconds) in enumerate(pool.map(summarise, seeds, chunksize=10), 1):
            counts += counted
            healing += seconds
            if violation:
                failed += 1
                print(violation, flush=True)
            if done % 1000 == 0:
                print(f"{done:,} seeds", file=sys.stderr, flush=True)
    print(", ".join(f"{what} {count:,}" for what, count in sorted(counts.items())))
    if healing:
        median, most = statistics.median(healing), max(healing)
        print(f"Virtual seconds until verified: median {median:.1f}, most {most:.1f}")
    print(f"{given.seeds:,} seeds in {time.monotonic() - began:.0f} s; {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
