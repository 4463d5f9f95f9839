"""Judges a job's SQL: whether it could be read, and whether it says what the job's engine has reported."""

from collections.abc import Iterable, Mapping

from lineage_mesh.model.edges import DIRECT
from lineage_mesh.model.facts import WHOLE, Derivation, Name, SqlReview, decode
from lineage_mesh.model.names import column_key
from lineage_mesh.sql.results import ASSUMED_NAME, Statement
from regional_node.collectors.collected import DerivationBuilder, Packed

_LISTED = 3
Edges = dict[tuple[Name, str, str], bool]  # by source, its column and the target's: whether it is direct


def unparsed_part(statements: Iterable[Statement]) -> str:
    return next((f"the statement at line {each.line}" for each in statements if each.error), "")


def compare(
    parsed: Mapping[Name, DerivationBuilder], reported: Iterable[Packed], inputs: set[Name]
) -> SqlReview:
    """Engines differ on what is indirect, so an edge is checked if either side calls it direct."""
    checked, disputed = 0, []
    for derivation in (decode(each.body) for each in reported):
        assert isinstance(derivation, Derivation)
        if derivation.output not in parsed:
            continue
        ours = _sure_edges(parsed[derivation.output], inputs.union(derivation.sources))
        theirs = _reported_edges(derivation)
        shared = {edge[2] for edge in ours} & {edge[2] for edge in theirs}
        for edge in sorted(ours.keys() | theirs.keys()):
            source, column, target = edge
            if target in shared and (ours.get(edge) or theirs.get(edge)):
                checked += 1
                if edge not in ours or edge not in theirs:
                    side = "the SQL" if edge in ours else "the engine"
                    disputed.append(
                        f"only {side} has {source.name}.{column} -> {derivation.output.name}.{target}"
                    )
    return SqlReview("", checked, checked - len(disputed), tuple(disputed[:_LISTED]))


def _top_level(column: str) -> str:
    """One side may name a struct, and the other its fields."""
    return column_key(column).partition(".")[0]


def _sure_edges(builder: DerivationBuilder, known: set[Name]) -> Edges:
    """Less those into a column that is in doubt, or comes from a view that the engine sees through."""
    if any(each.target is None and each.reason != "unknown_schema" for each in builder.doubts):
        return {}
    unsure = {_top_level(each.target) for each in builder.doubts if each.target}
    edges: Edges = {}
    for source, column, target, how in builder.edges:
        if column and target:
            edge = (source, _top_level(column), _top_level(target))
            edges[edge] = edges.get(edge, False) or how.kind == DIRECT
            if source not in known or ASSUMED_NAME in how.subtypes:
                unsure.add(edge[2])
    return {edge: is_direct for edge, is_direct in edges.items() if edge[2] not in unsure}


def _reported_edges(derivation: Derivation) -> Edges:
    columns, numbers = list(map(_top_level, derivation.columns)), iter(derivation.edges)
    edges: Edges = {}
    for source, column, target, how in zip(numbers, numbers, numbers, numbers, strict=True):
        if WHOLE not in (column, target):
            edge = (derivation.sources[source], columns[column], columns[target])
            edges[edge] = edges.get(edge, False) or derivation.transforms[how].kind == DIRECT
    return edges
