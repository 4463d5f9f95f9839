"""The types that a query gives its columns by casting them."""

import re
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.edges import vertex
from lineage_mesh.model.names import column_key
from lineage_mesh.model.requests import Direction
from lineage_mesh.sql.results import Output

_CAST = re.compile(r"(?:try_|safe_)?cast\((.*) as (\w[\w ]*)(?:\([\w?, ]*\))?\)", re.I | re.S)


def new_casts(view: View, assets: tuple[int, ...], outputs: Iterable[Output]) -> dict[str, str]:
    """By column. A cast that is there already changes nothing, however the engine spells its result."""
    casts = {
        column_key(edge.target_column): cast
        for output in outputs
        for edge in output.edges
        if output.action == "create" and edge.kind == "direct" and edge.target_column
        if (cast := _cast_of(edge.expression))
    }
    return {column: cast for column, cast in casts.items() if cast not in _present(view, assets, column)}


def _present(view: View, assets: tuple[int, ...], column: str) -> set[str | None]:
    if not (key := view.fold.columns.find_key(column)):
        return set()
    hops = view.hops(vertex(np.array(assets), key), Direction.UPSTREAM)
    return {_cast_of(view.fold.labels.all[label].expression) for label in set(hops.label.tolist())}


def _cast_of(expression: str) -> str | None:
    """Of its last step, without sizes, which expressions do not keep."""
    found = _CAST.fullmatch(expression.rpartition(";")[2].strip())
    if not found or min(accumulate((mark == "(") - (mark == ")") for mark in found[1]), default=0) < 0:
        return None
    return found[2].lower()
