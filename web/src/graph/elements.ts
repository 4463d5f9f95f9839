// A placed scene as React Flow's nodes and edges.
import type { BoxNodeType } from "./BoxNode";
import { curveOf } from "./curves";
import { boxName } from "./labels";
import type { LinkEdgeType } from "./LinkEdge";
import { pairOf } from "./links";
import { BOX_WIDTH } from "./rows";
import type { Placed } from "./useLayout";

const dotted = (column?: string) => (column === undefined ? "" : `, column ${column},`);

export function elementsOf(placed: Placed) {
  const hasPath = placed.cards.some(({ box }) => box.members.some((it) => it.path));
  const nodes = placed.cards.map((card): BoxNodeType => ({
    id: encodeURIComponent(card.box.id),
    type: "box",
    position: placed.places.get(card.box.id)!,
    width: BOX_WIDTH,
    height: card.height,
    measured: { width: BOX_WIDTH, height: card.height },
    data: { card, isDimmed: hasPath && !card.box.members.some((it) => it.path) },
  }));
  const names = new Map(placed.cards.map(({ box }) => [box.id, boxName(box)]));
  const marked = new Set<string>();
  const edges = placed.links.map((link): LinkEdgeType => {
    const marksCrossing = !marked.has(pairOf(link));
    marked.add(pairOf(link));
    return {
      id: encodeURIComponent(link.id),
      type: "link",
      source: encodeURIComponent(link.from),
      target: encodeURIComponent(link.to),
      ariaLabel:
        `${names.get(link.from)}${dotted(link.fromColumn)} to ${names.get(link.to)}${dotted(link.toColumn)}`.replace(
          /,$/,
          "",
        ),
      data: { link, curve: curveOf(link, placed), isDimmed: hasPath && link.level !== "path", marksCrossing },
    };
  });
  // Later edges are drawn over earlier ones.
  const layer = ({ data }: LinkEdgeType) =>
    data!.isDimmed ? 0 : data!.marksCrossing ? 3 : data!.link.flows[0].isFaint ? 1 : 2;
  return { nodes, edges: edges.sort((a, b) => layer(a) - layer(b)) };
}
