// The drawn edges. One stands for all the flows between the same two places.
import { type Box, layerOf } from "./boxes";
import { joinKey } from "./keys";
import type { Change, Flow } from "./lineage";
import { portOf, type Rows } from "./rows";
import type { Ends } from "./view";

const MOST_TANGLES = 8;

export interface Card {
  box: Box;
  rows: Rows;
  height: number;
}

export interface Link extends Ends {
  id: string;
  fromY: number;
  toY: number;
  level: Flow["level"];
  flows: [Flow, ...Flow[]];
}

export function pairOf({ from, to }: Ends): string {
  return joinKey(from, to);
}

export function linksOf(flows: Flow[], cardOf: Map<string, Card>): Link[] {
  const links = new Map<string, Link>();
  for (const flow of flows) {
    const [source, target] = [cardOf.get(flow.source), cardOf.get(flow.target)];
    if (!source || !target || (source === target && flow.source !== flow.target)) continue;
    const [out, into] = [
      portOf(source.rows, flow.edge.source.column),
      portOf(target.rows, flow.edge.target.column),
    ];
    if (flow.level === "columns" && !(out.row && (into.row || flow.edge.target.column == null))) continue;
    const id = joinKey(source.box.id, target.box.id, `${out.y}`, `${into.y}`);
    const known = links.get(id);
    if (known?.level === flow.level) known.flows.push(flow);
    else if (!known || flow.level === "path") {
      const ends = {
        from: source.box.id,
        to: target.box.id,
        fromColumn: out.row?.name,
        toColumn: into.row?.name,
      };
      links.set(id, { id, ...ends, fromY: out.y, toY: into.y, level: flow.level, flows: [flow] });
    }
  }
  const lit = new Set([...links.values()].filter((link) => link.level === "path").map(pairOf));
  return [...links.values()].filter((link) => link.level !== "table" || !lit.has(pairOf(link)));
}

/** Edges of groups that run within a layer or back. Many such make loops that no single asset is on. */
export function tanglesOf(links: Link[], cards: Card[]): Set<Link> {
  const boxes = new Map(cards.map(({ box }) => [box.id, box]));
  const tangles = links.filter((link) => {
    const [from, to] = [boxes.get(link.from)!, boxes.get(link.to)!];
    return (from.type === "group" || to.type === "group") && layerOf(to) <= layerOf(from);
  });
  return new Set(tangles.length > MOST_TANGLES ? tangles : []);
}

export function changeOf(items: { change?: Change }[]): Change | undefined {
  const changes = new Set(items.map((it) => it.change));
  return changes.size > 1 ? "changed" : items[0]?.change;
}

export type Stroke = "direct" | "indirect" | "replication" | "call" | "possible";

export function strokeOf(flows: Flow[]): Stroke {
  const strokes = new Set(
    flows.map(({ edge: { kind, possible } }): Stroke => {
      if (kind === "replication") return kind;
      if (possible) return "possible";
      return kind === "indirect" ? kind : ["request", "response", "call"].includes(kind) ? "call" : "direct";
    }),
  );
  return strokes.size > 1 ? "direct" : [...strokes][0]!;
}
