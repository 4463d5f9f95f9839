// Merges the answers of several walks into one graph.
import type { Ref, Schemas, WalkEdge, WalkNode } from "../api/types";
import { assetKey, columnKey, joinKey } from "./keys";
import type { Direction } from "./view";
import type { Walk } from "./walks";

export type Change = "added" | "removed" | "changed";

export interface Lit {
  name: string;
  /** On the path only by way of a filter or a join. */
  isFaint: boolean;
}

export interface Asset {
  key: string;
  ref: Ref;
  kind: string;
  globalName?: string;
  dropped: boolean;
  /** Hops from the focus by the nearest way; negative upstream. */
  rank: number;
  /** Only where it lies on that side of the focus. */
  hops: Partial<Record<Direction, number>>;
  /** Its columns on the lit path, by key. Empty where the path takes it as a whole. */
  path?: Map<string, Lit>;
  change?: Change;
}

export interface Flow {
  edge: WalkEdge;
  source: string;
  target: string;
  /** Between tables; on the lit path; or between the columns of open tables. */
  level: "table" | "path" | "columns";
  isFaint?: boolean;
  change?: Change;
}

export interface Lineage {
  assets: Map<string, Asset>;
  flows: Map<string, Flow>;
  /** Calls that carry no known data, which the walks passed by. */
  passedCalls: number;
  /** Whether every walk has been answered, and without a gap. */
  complete: boolean;
  /** Where walks stopped short of the hops asked for, in the server's words. */
  stops: Set<string>;
  /** Newest first. Only where every part of a comparison has been answered. */
  changes?: Schemas["Change"][];
}

export function flowId(edge: WalkEdge, level: Flow["level"], source: string, target: string): string {
  const columns = [edge.source, edge.target].map((end) => columnKey(end.column ?? ""));
  // A table edge whose kind has changed is still the same edge.
  const kind = level === "table" ? "" : edge.kind;
  return joinKey(level, source, target, ...columns, kind, edge.job ? assetKey(edge.job) : "");
}

export class LineageBuilder {
  readonly lineage: Lineage = {
    assets: new Map(),
    flows: new Map(),
    passedCalls: 0,
    complete: true,
    stops: new Set(),
  };
  private readonly aliases = new Map<string, string>();

  /** An asset may have been shown under another of its names at an earlier time. */
  keyOf(ref: Ref): string {
    const key = assetKey(ref);
    return this.lineage.assets.has(key) ? key : (this.aliases.get(key) ?? key);
  }

  addWalk(walk: Walk, { nodes, edges, dependencies, complete, gaps }: Schemas["Graph"]) {
    const level = walk.start.column == null ? "table" : "path";
    const isFaint = level === "path" && !walk.valuesOnly;
    const start = this.lineage.assets.get(this.keyOf(walk.start));
    if (!start && level === "table" && this.lineage.assets.size > 0) return; // an expansion of what has gone from view
    const [rank, hops] = [start?.rank ?? 0, this.lineage.assets.size ? start?.hops[walk.direction] : 0];
    for (const node of nodes) {
      const asset = this.addAsset(node, rank + (walk.direction === "upstream" ? -node.depth : node.depth));
      if (hops !== undefined) asset.hops[walk.direction] ??= hops + node.depth;
      if (asset.rank === 0 && start === undefined && level === "table")
        asset.hops = { upstream: 0, downstream: 0 };
      if (level === "path") asset.path ??= new Map();
      if (node.column != null && !asset.path?.has(columnKey(node.column))) {
        asset.path?.set(columnKey(node.column), { name: node.column, isFaint });
      }
    }
    for (const edge of edges) this.addEdge(edge, level, isFaint);
    this.lineage.passedCalls += dependencies.length;
    this.lineage.complete &&= complete;
    for (const gap of gaps) if (gap.reason === "too_many_edges") this.lineage.stops.add(gap.subject);
  }

  private addAsset(node: WalkNode, rank: number): Asset {
    const key = this.keyOf(node);
    const known = this.lineage.assets.get(key);
    if (known) {
      if (Math.abs(rank) < Math.abs(known.rank) && rank !== 0) known.rank = rank;
      return known;
    }
    const { region, namespace, name, aliases, kind, dropped } = node;
    const ref = { region, namespace, name, aliases };
    const asset = { key, ref, kind, dropped, globalName: node.global_name ?? undefined, rank, hops: {} };
    this.lineage.assets.set(key, asset);
    for (const alias of aliases ?? []) this.aliases.set(assetKey(alias), key);
    return asset;
  }

  /** Gives the flow that stands for the edge; none if an end is not in the graph. */
  addEdge(edge: WalkEdge, level: Flow["level"], isFaint = false): Flow | undefined {
    const { assets, flows } = this.lineage;
    const [source, target] = [this.keyOf(edge.source), this.keyOf(edge.target)];
    if (!assets.has(source) || !assets.has(target)) return undefined;
    const id = flowId(edge, level, source, target);
    if (!flows.has(id)) flows.set(id, { edge, source, target, level, isFaint });
    return flows.get(id);
  }
}
