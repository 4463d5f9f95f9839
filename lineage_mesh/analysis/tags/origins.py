"""Where tags were put, grouped into the sets that can be followed together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.access import DENIALS, NO_LEVEL, Sensitivity
from lineage_mesh.model.arrays import Ints, distinct
from lineage_mesh.model.edges import ASSET
from lineage_mesh.model.tags import TagInUse
from lineage_mesh.model.traits import Policy, TagRow


class Origins(NamedTuple):
    """Vertices with one tag, which stands for one level and is bound to the same regions at each."""

    tag: str
    value: str | None
    level: int
    allowed: tuple[str, ...] | None
    vertices: Ints


def normal(text: str) -> str:
    return text.strip().lower()


def level_of(sensitivity: Sensitivity, tag: str, value: str) -> int:
    return max((level for _, level in sensitivity.labels(((tag, value, None),))), default=NO_LEVEL)


def origins_of(
    view: View, rows: Iterable[TagRow], policies: list[Policy], sensitivity: Sensitivity
) -> list[Origins]:
    """A replica is no origin of the tag of its primary, which replication carries to it."""
    stated: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for row in rows:
        if not row.inherited or view.is_scoped:  # the primary may be hidden
            region = view.fold.assets.shown(row.asset)[0]
            stated[normal(row.key), normal(row.value), region].append(row.asset << 32 | row.column)
    groups: dict[tuple[str, int, tuple[str, ...] | None], tuple[set[str], list[int]]] = {}
    for (tag, value, region), vertices in sorted(stated.items()):
        level = level_of(sensitivity, tag, value)
        if value not in DENIALS or level != NO_LEVEL:
            key = (tag, level, _allowed(policies, tag, value, region))
            values, all_vertices = groups.setdefault(key, (set(), []))
            values.add(value)
            all_vertices += vertices
    return [
        Origins(tag, min(values) if len(values) == 1 else None, level, allowed, distinct(np.array(vertices)))
        for (tag, level, allowed), (values, vertices) in groups.items()
    ]


def _allowed(policies: list[Policy], tag: str, value: str, region: str) -> tuple[str, ...] | None:
    """The regions that every fitting policy allows."""
    fitting = [
        set(it.allowed_regions)
        for it in policies
        if it.tag == tag and it.value in ("", value) and it.region in ("", region)
    ]
    return tuple(sorted(set.intersection(*fitting))) if fitting else None


def own_levels(view: View, rows: Iterable[TagRow], sensitivity: Sensitivity) -> Ints:
    """By asset, as access scopes judge it: the copies of a table share the highest."""
    stated, least = both = np.full((2, len(view.snapshot.shown_as)), NO_LEVEL, np.int8)
    for row in rows:
        level = level_of(sensitivity, row.key, row.value)
        levels = stated if row.column == ASSET and normal(row.key) in sensitivity.keys else least
        for copy in {row.asset, *view.snapshot.copies(row.asset)}:
            levels[copy] = max(levels[copy], level)
    stated[stated == NO_LEVEL] = sensitivity.unlabelled
    highest: Ints = both.max(axis=0)
    return highest


def tags_in_use(rows: Iterable[TagRow], sensitivity: Sensitivity) -> list[TagInUse]:
    places = {(normal(it.key), normal(it.value), it.asset, it.column) for it in rows}
    counts = Counter((tag, value, column == ASSET) for tag, value, _, column in places)
    return [
        TagInUse(
            tag=tag,
            value=value,
            assets=counts[tag, value, True],
            columns=counts[tag, value, False],
            level=level_name(sensitivity, level_of(sensitivity, tag, value)),
        )
        for tag, value in sorted({key[:2] for key in counts})
    ]


def level_name(sensitivity: Sensitivity, level: int) -> str | None:
    return None if level == NO_LEVEL else sensitivity.levels[level]
