// What people do to the graph. Each action is a change to the URL, so Back undoes it.
import type { Ref } from "../api/types";
import { assetHref, currentParams, type Params, setParams } from "../state/location";
import { assetKey } from "./keys";
import {
  type Direction,
  type Ends,
  type Expansion,
  expansionParam,
  type GraphView,
  HOPS_PARAM,
} from "./view";

const NO_EDGE = { from: null, to: null, from_column: null, to_column: null };
export const NO_LIST_FILTERS = { q: null, side: null, in: null, kind: null, group: null };

/** A panel's own parameters are about one asset and tab. */
export function withoutPanelState(): Params {
  const names = [...currentParams().keys()].filter((name) => name.startsWith("p."));
  return Object.fromEntries(names.map((name) => [name, null]));
}

function showing(): Params {
  return {
    ...withoutPanelState(),
    ...NO_EDGE,
    panel:
      currentParams()
        .get("panel")
        ?.replace(/^none$/, "") || null,
  };
}

export function selectAsset(key: string, more: Params = {}) {
  const params = currentParams();
  const on = params.has("column") ? (params.get("on") ?? params.get("at") ?? "focus") : null;
  setParams({ ...showing(), at: key, on: on === key ? null : on, ...more });
}

export function selectEdge({ from, to, fromColumn, toColumn }: Ends) {
  setParams({ ...showing(), from, to, from_column: fromColumn, to_column: toColumn });
}

export function clearEdge() {
  setParams(NO_EDGE);
}

export function traceColumn(key: string, column: string) {
  setParams({ ...withoutPanelState(), ...NO_EDGE, at: key, on: null, column, near: null });
}

export function clearTrace() {
  setParams({ ...withoutPanelState(), ...NO_EDGE, on: null, column: null, near: null });
}

export function toggleOpen(key: string, { scope, open }: GraphView) {
  const others = currentParams()
    .getAll("open")
    .filter((it) => it !== key);
  const shut = key === assetKey(scope.focus) ? { shut: open.includes(key) ? "1" : null } : {};
  setParams({ open: open.includes(key) ? others : [...others, key], ...shut });
}

export function setHops(direction: Direction, hops: number) {
  setParams({ [HOPS_PARAM[direction]]: Number.isFinite(hops) ? `${hops}` : "all" });
}

export function toggleExpansion(expansion: Expansion) {
  const [all, one] = [currentParams().getAll("more"), expansionParam(expansion)];
  setParams({ more: all.includes(one) ? all.filter((it) => it !== one) : [...all, one] });
}

export function peelGroup(id: string) {
  setParams({ peel: [...currentParams().getAll("peel"), id] });
}

export function listGroup(id: string) {
  setParams({ ...NO_LIST_FILTERS, tab: "list", group: id });
}

/** The graph of another asset, seen in the same way. */
export function focusHref(asset: Ref): string {
  const kept = ["up", "down", "indirect", "calls", "fold", "since", "panel"];
  const params = currentParams();
  const column = (params.get("on") ?? params.get("at")) === assetKey(asset) ? params.get("column") : null;
  return assetHref({ ...asset, column }, Object.fromEntries(kept.map((name) => [name, params.get(name)])));
}
