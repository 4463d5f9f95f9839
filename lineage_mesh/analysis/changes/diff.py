"""What differs between two times."""

from typing import Any

import numpy as np

from lineage_mesh.analysis.changes import changes_between
from lineage_mesh.analysis.changes.cones import Cone, cone_of
from lineage_mesh.analysis.changes.held import held_edges
from lineage_mesh.analysis.changes.naming import named
from lineage_mesh.analysis.changes.ordering import in_order
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Ref
from lineage_mesh.model.arrays import Flags
from lineage_mesh.model.changes import ChangeKind, DiffQuestion
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import to_micros


def diff(view: View, question: DiffQuestion) -> dict[str, Any]:
    """The fields of a `Diff`, but for its summary. The view is of the later time."""
    since = to_micros(question.since)
    fields: dict[str, Any] = {}
    if question.start is None:
        cone = cone_of(view, question)
    else:
        earlier = view.at(since)
        before, after = _cones(view, earlier, question)
        cone = before.union(after)
        for name, assets in (
            ("entered", after.assets & ~before.assets),
            ("left", before.assets & ~after.assets),
        ):
            fields |= {name: _page_of_assets(view, assets, question), f"{name}_total": int(assets.sum())}
        if question.graph and before.assets.any():
            fields["graph"], fields["graph_total"] = held_edges(earlier, question)
        view.gaps += earlier.gaps if earlier is not view else ()
    log = changes_between(
        view,
        since,
        view.snapshot.at,
        cone.candidates(question),
        level=question.level or Level.COLUMN,
        net=not question.every_step,
    )
    log = cone.sift(log, question)
    if question.kinds:
        log = log.where(log.are(*filter(question.wants, ChangeKind)))
    rows = in_order(view, log, question.offset, question.limit)
    longest = max([len(log), *(total for total in fields.values() if isinstance(total, int))])
    end = question.offset + question.limit
    return fields | {
        "since": question.since,
        "until": question.until,
        "changes": tuple(named(view, log, rows, question.late_after_seconds)),
        "total": len(log),
        "counts": log.counts(),
        "next_offset": end if end < longest else None,
    }


def _cones(view: View, earlier: View, question: DiffQuestion) -> tuple[Cone, Cone]:
    """The start need exist at only one of the times."""
    nothing = np.zeros(len(view.snapshot.shown_as), bool)
    cones, errors = [], []
    for then in (earlier, view):
        try:
            cones.append(cone_of(view, question, then))
        except NotFoundError as error:
            cones.append(Cone(nothing, nothing))
            errors.append(error)
    # An asset of which nothing was known at first lets any column pass, even a misspelt one.
    if len(errors) == len(cones) or (errors and any(it.reason == "unknown_column" for it in earlier.gaps)):
        raise errors[-1]
    return cones[0], cones[1]


def _page_of_assets(view: View, assets: Flags, question: DiffQuestion) -> tuple[Ref, ...]:
    ordered = sorted(np.flatnonzero(assets).tolist(), key=lambda asset: view.fold.assets.shown(asset)[::-1])
    return tuple(map(view.ref, ordered[question.offset : question.offset + question.limit]))
