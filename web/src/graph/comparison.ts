// Marks a graph with what the server says has changed. Comparing two walks would not do: an old edge
// that has only come into reach is not new.
import type { Schemas } from "../api/types";
import { assetKey, joinKey } from "./keys";
import { type Change, flowId, type LineageBuilder } from "./lineage";
import type { Walk } from "./walks";

const EDGE_CHANGES: Record<string, Change> = {
  edge_added: "added",
  edge_removed: "removed",
  edge_changed: "changed",
};

export interface WalkDiff {
  walk: Walk;
  level: "table" | "column";
  diff: Schemas["Diff"];
}

export function markChanges(builder: LineageBuilder, diffs: WalkDiff[]) {
  const { assets, flows } = builder.lineage;
  const listed = new Map<string, Schemas["Change"]>();
  const reworked = new Set<string>();
  for (const { walk, level, diff } of diffs) {
    if (!assets.has(builder.keyOf(walk.start))) continue;
    const onPath = walk.start.column != null;
    for (const change of diff.changes) {
      const { edge, kind } = change;
      const subject = edge
        ? flowId(edge, "columns", assetKey(edge.source), assetKey(edge.target))
        : JSON.stringify([change.asset, change.job]);
      listed.set(joinKey(kind, change.time, subject), change);
      if (edge && (onPath || level === "table")) {
        const flow = builder.addEdge(edge, onPath ? "path" : "table");
        if (flow) flow.change = EDGE_CHANGES[kind];
      } else if (edge) {
        reworked.add(joinKey(builder.keyOf(edge.source), builder.keyOf(edge.target)));
      } else if (change.asset) {
        const asset = assets.get(builder.keyOf(change.asset));
        if (asset) asset.change ??= "changed";
      }
    }
    if (level !== "table") continue;
    for (const [refs, change] of [
      [diff.entered, "added"],
      [diff.left, "removed"],
    ] as const) {
      for (const asset of (refs ?? []).map((ref) => assets.get(builder.keyOf(ref))))
        if (asset) asset.change = change;
    }
  }
  for (const flow of flows.values()) {
    if (flow.level === "table" && reworked.has(joinKey(flow.source, flow.target))) flow.change ??= "changed";
  }
  builder.lineage.changes = [...listed.values()].sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
}
