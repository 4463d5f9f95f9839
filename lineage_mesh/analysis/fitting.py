"""Keeps a walk to the hops that a client can hold, and says so."""

from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.store.protocol import Hops


def fitting_depth(
    view: View, direction: Direction, level: Level, start: Ints, depth: int | None, max_edges: int
) -> int | None:
    """`depth`, or the most hops with at most `max_edges` edges. The first hop always counts as fitting."""
    by_hop: list[int] = []

    def count(hops: Hops, _possible: bool, _vertices: Ints) -> Hops:
        by_hop[-1] += len(hops.owner)
        return hops

    def has_seen_enough(_layer: Ints) -> bool:
        # After a crowded first hop, the second tells whether anything is left out.
        if len(by_hop) > 1 and sum(by_hop) > max_edges:
            return True
        by_hop.append(0)
        return False

    earlier_gaps = len(view.gaps)
    Walk(view, direction, level, keep_edges=False, sift=count).run(start, depth, has_seen_enough)
    del view.gaps[earlier_gaps:]  # some are of a hop that is left out
    if sum(by_hop) <= max_edges or not any(by_hop[1:]):
        return depth
    fitting = len(by_hop) - 1
    name = view.ref(asset_of(start).item(0)).name
    hops = "1 hop" if fitting == 1 else f"{fitting} hops"
    view.gaps.append(Gap("too_many_edges", f"the {level} lineage {direction} of {name} stops after {hops}"))
    return fitting
