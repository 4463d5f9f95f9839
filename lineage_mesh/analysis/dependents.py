"""The consumers outside a region that draw on its assets."""

from typing import Any

import numpy as np

from lineage_mesh.analysis.affected import affected_from, refuse_unknown_regions, regions_of
from lineage_mesh.analysis.lookup import Start
from lineage_mesh.analysis.view import View
from lineage_mesh.model.dependents import DependentsQuestion
from lineage_mesh.model.edges import ASSET, vertex
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.impact import AffectedQuestion, Kind
from lineage_mesh.model.requests import Level


def list_dependents(view: View, question: DependentsQuestion) -> dict[str, Any]:
    """The fields of `AffectedList`, but for its summary. Each path begins at the region's border."""
    if Kind.COLUMN in question.kind:
        raise InvalidInputError("cannot be column: dependents are assets and jobs", field="kind")
    if question.region in question.in_region:
        raise InvalidInputError("cannot be the region that they depend on", field="in_region")
    refuse_unknown_regions(view, question.in_region)
    shown_as, places = view.snapshot.shown_as, view.fold.places
    assets = np.flatnonzero(shown_as == np.arange(len(shown_as)))
    assets = assets[view.shows_assets(assets)]
    regions, numbers = regions_of(view, assets, assets)
    known = [regions[number] for number in np.unique(numbers).tolist()]
    if question.region not in known:
        others = f"; there are some in {', '.join(filter(None, known))}" if any(known) else ""
        raise NotFoundError(f"no asset is in region {question.region[:80]!r}{others}", field="region")
    start = Start(vertex(assets[numbers == regions.index(question.region)], ASSET), Level.TABLE)
    outside = {"", *(places[place][0] for place in range(len(places)))} - {question.region}
    asked = AffectedQuestion(
        depth=question.depth,
        kind=question.kind or tuple(kind for kind in Kind if kind != Kind.COLUMN),
        in_region=question.in_region or tuple(outside),
        limit=question.limit,
        offset=question.offset,
    )
    return affected_from(view, start, asked)
