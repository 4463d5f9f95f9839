"""Answers a question about tags by following each one that it concerns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz import process

from lineage_mesh.analysis.lookup import find_start
from lineage_mesh.analysis.tags.findings import Findings, Setting
from lineage_mesh.analysis.tags.origins import Origins, normal, origins_of, own_levels
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.access import Sensitivity
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, asset_of, column_of, vertex
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.tags import Finding, TagFinding, TraceTags
from lineage_mesh.model.traits import TagRow


def trace_tags(view: View, question: TraceTags, sensitivity: Sensitivity) -> dict[str, Any]:
    traits = Traits(view)
    rows = _asked_rows(traits, question)
    if Finding.OUT_OF_REGION in question.wanted and not (question.tag or view.is_scoped):
        view.gaps += _unused_policies(traits, rows)
    labels = traits.all_tags([*sensitivity.keys, *(key for key, _ in sensitivity.implied)])
    setting = Setting(
        view, traits, sensitivity, own_levels(view, labels, sensitivity), *_focus(view, question)
    )
    if setting.within is not None:
        rows = [row for row in rows if setting.within[row.asset]]
    counts = dict.fromkeys(question.wanted, 0)
    pages: dict[Finding, list[TagFinding]] = {finding: [] for finding in counts}
    for origins in origins_of(view, rows, traits.policies, sensitivity):
        wanted = [finding for finding in counts if _may_have(setting, origins, finding)]
        if wanted:
            found = Findings(setting, origins)
        for finding in wanted:
            skipped, room = max(0, question.offset - counts[finding]), question.limit - len(pages[finding])
            total, page = found.of(finding, skipped, room)
            counts[finding] += total
            pages[finding] += page
    return {
        "counts": {finding.value: count for finding, count in counts.items()},
        "findings": tuple(each for page in pages.values() for each in page),
        "next_offset": question.next_offset(max(counts.values())),
    }


def _unused_policies(traits: Traits, rows: list[TagRow]) -> list[Gap]:
    """A misspelt one would pass for one that is kept."""
    used = {(normal(row.key), value) for row in rows for value in ("", normal(row.value))}
    unused = sorted({(it.tag, it.value) for it in traits.policies} - used)
    return [Gap("unused_policy", f"nothing has the tag {'='.join(filter(None, it))}") for it in unused]


def _may_have(setting: Setting, origins: Origins, finding: Finding) -> bool:
    if finding == Finding.UNDERCLASSED:
        return bool(origins.level > setting.levels.min(initial=origins.level))
    return finding != Finding.OUT_OF_REGION or origins.allowed is not None


def _asked_rows(traits: Traits, question: TraceTags) -> list[TagRow]:
    """A misspelt tag is an error: an empty report would read as a clean one."""
    if not question.tag:
        return traits.all_tags()
    tag, value = normal(question.tag), normal(question.value or "")
    if not (rows := traits.all_tags([tag])):
        known = {normal(row.key) for row in traits.all_tags()}
        raise NotFoundError(f"nothing has the tag {tag!r}{_nearest(tag, known)}", field="tag")
    if not (fitting := [row for row in rows if value in ("", normal(row.value))]):
        known = {normal(row.value) for row in rows}
        raise NotFoundError(f"the tag {tag!r} is nowhere {value!r}{_nearest(value, known)}", field="value")
    return fitting


def _nearest(text: str, known: set[str]) -> str:
    near = [repr(each) for each, _, _ in process.extract(text, sorted(known), limit=5)]
    return f"; the nearest in use: {', '.join(near)}" if near else ""


def _focus(view: View, question: TraceTags) -> tuple[Flags | None, Callable[[Ints], Flags]]:
    """The assets from which a tag could reach what is asked about, and a test for being that."""
    if not question.names_asset:
        return None, lambda vertices: np.ones(len(vertices), bool)
    start = find_start(view, question.start)
    assets = distinct(asset_of(start.vertices))
    upstream = Walk(view, Direction.UPSTREAM, Level.TABLE, keep_edges=False).run(vertex(assets, ASSET), None)
    within = np.zeros(len(view.snapshot.shown_as), bool)
    within[asset_of(upstream.vertex)] = True

    def is_asked(vertices: Ints) -> Flags:
        asked = np.isin(asset_of(vertices), assets)
        if start.level == Level.COLUMN:
            asked[asked] = np.isin(vertices[asked], start.vertices) | (
                column_of(vertices[asked]) < FIRST_COLUMN
            )
        return asked

    return within, is_asked
