"""The schema's walks."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import strawberry
from strawberry import Private

from lineage_mesh.analysis.browsing import NamedAsset
from lineage_mesh.analysis.export import pages
from lineage_mesh.analysis.lookup import Start
from lineage_mesh.analysis.view import View
from lineage_mesh.api.graphql.cost import DEFAULT_LIMIT
from lineage_mesh.api.graphql.objects import Asset, Column, Info, Job, Run, asset_of, job_of, lookup
from lineage_mesh.api.graphql.session import Session
from lineage_mesh.api.graphql.values import (
    Freshness,
    Page,
    Time,
    freshness_of,
    page_of,
)
from lineage_mesh.api.graphql.walk_order import WalkOrder
from lineage_mesh.model import answers
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.questions import Paged, check_range
from lineage_mesh.model.requests import Direction, EdgeFilter

_BYTES_PER_EDGE = 48


def _of_edge(name: str, kind: Any) -> Any:
    def resolve(root: "Edge") -> Any:
        return getattr(root.edge, name)

    return strawberry.field(resolve, graphql_type=kind)


@strawberry.type(description="An asset or column that a walk reached.")
class Node:
    asset: Asset
    column: Column | None = strawberry.field(description="Null for the asset as a whole.")
    depth: int
    possible: bool = strawberry.field(description="Reached only through a job that gave no column lineage.")


@strawberry.type(description="Data flows from source to target.")
class Edge:
    edge: Private[answers.Edge]
    source: Node
    target: Node
    job: Job | None
    kind = _of_edge("kind", str)
    subtypes = _of_edge("subtypes", list[str])
    masking = _of_edge("masking", bool)
    expression = _of_edge("expression", str | None)
    operators = _of_edge("operators", list[str])
    run_id = _of_edge("run", str | None)
    reported_by = _of_edge("reported_by", str)
    valid_from = _of_edge("valid_from", Time | None)
    valid_to = _of_edge("valid_to", Time | None)
    last_seen = _of_edge("last_seen", Time | None)
    provisional = _of_edge("provisional", bool)
    stale = _of_edge("stale", bool)
    possible = _of_edge("possible", bool)
    crosses_regions = _of_edge("crosses_regions", bool)
    count = _of_edge("count", float | None)

    @lookup("Null for a declaration, and for a run that has been archived.")
    async def run(self, info: Info) -> Run | None:
        return await self.job.run_with_id(info, self.edge.run) if self.job and self.edge.run else None


@strawberry.type
class Walk:
    found: Private[pages.Page]
    order: Private[WalkOrder]
    as_of: Private[datetime | None]
    freshness: Freshness

    @lookup("In order of depth, the start included.", 1)
    def nodes(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Node]:
        paged, rows = Paged(limit=limit, offset=offset), range(len(self.found.graph.node_asset))
        return page_of(rows, paged, list(map(self.node_maker(), _shown(self.order.nodes, paged))))

    @lookup(cost=1)
    def edges(self, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Edge]:
        paged, graph, node = Paged(limit=limit, offset=offset), self.found.graph, self.node_maker()
        rows, shown = range(len(graph.edge_source)), _shown(self.order.edges, paged)
        items = [
            Edge(
                edge=edge,
                source=node(graph.edge_source.item(row)),
                target=node(graph.edge_target.item(row)),
                job=job_of(edge.job, self.as_of) if edge.job else None,
            )
            for row, edge in zip(shown, map(graph.edges.__getitem__, shown), strict=True)
        ]
        return page_of(rows, paged, items)

    def node_maker(self) -> Callable[[int], Node]:
        graph, nodes = self.found.graph, self.found.graph.nodes

        def make(row: int) -> Node:
            node, number = nodes[row], self.found.assets.item(graph.node_asset.item(row))
            asset = asset_of(
                NamedAsset(number, node.ref, node.kind, node.global_name, node.dropped), self.as_of
            )
            column = None if node.column is None else Column(asset=asset, name=node.column)
            return Node(asset=asset, column=column, depth=node.depth, possible=node.possible)

        return make


def _shown(order: Ints, paged: Paged) -> list[int]:
    return [order.item(place) for place in paged.page(range(len(order)))]


async def walk(
    session: Session,
    find: Callable[[View], Start],
    direction: Direction,
    depth: int | None,
    edges: EdgeFilter,
) -> Walk:
    check_range("depth", depth)

    def work(view: View) -> pages.Page:
        session.hold(0)
        view.is_partial = False
        found = pages.walk_page(view, find(view), direction, depth)
        session.hold(_BYTES_PER_EDGE * len(found.graph.edge_source))
        return found

    summary, found = await session.ask(work, edges)
    return Walk(found=found, order=WalkOrder(found.graph), as_of=edges.as_of, freshness=freshness_of(summary))
