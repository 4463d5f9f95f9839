"""Every SLA, or one asset's, the most urgent first."""

from collections import Counter
from collections.abc import Container
from typing import Any

import numpy as np

from lineage_mesh.analysis.changes.cones import cone_of
from lineage_mesh.analysis.incidents.situation import given_sla, moment, situation
from lineage_mesh.analysis.lookup import find
from lineage_mesh.analysis.view import View
from lineage_mesh.model.changes import AboutChanges
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.incidents import CheckSlas, SlaCounts, SlaState
from lineage_mesh.model.requests import Selector


def report_slas(view: View, question: CheckSlas, stale: Container[str]) -> dict[str, Any]:
    """The fields of `SlaReport`, but for its summary."""
    named: tuple[int, ...] = ()
    if question.dataset is not None:
        named = find(view, Selector(question.dataset, None, question.namespace, question.region))[0].assets
    elif question.sla is not None:
        raise InvalidInputError("needs the name of the asset that it is for", field="sla")
    given = {} if question.sla is None else dict.fromkeys(named, given_sla(question.sla))
    with situation(view, stale, given) as now:
        verdicts = now.verdicts(named or _in_place(view, question))
        if named and not verdicts:
            message = f"{view.ref(named[0])} has no SLA; set one with annotate, or try one with --sla"
            raise InvalidInputError(message, field="dataset")
        listed = [asset for asset, it in verdicts.items() if it.state in (question.states or (it.state,))]
        listed.sort(key=lambda asset: (*verdicts[asset].urgency, *view.fold.assets.shown(asset)))
        counts = Counter(verdict.state for verdict in verdicts.values())
        return {
            "time": moment(view.now),
            "counts": SlaCounts(*(counts[state] for state in SlaState)),
            "slas": tuple(now.statuses({asset: verdicts[asset] for asset in question.page(listed)})),
            "total": len(listed),
            "next_offset": question.next_offset(len(listed)),
        }


def _in_place(view: View, question: CheckSlas) -> list[int]:
    cone = cone_of(view, AboutChanges(region=question.region, namespace=question.namespace))
    assets: list[int] = np.flatnonzero(cone.assets).tolist()
    return assets
