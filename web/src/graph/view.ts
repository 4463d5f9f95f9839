// What the URL says of the graph. docs/web.md lists the parameters.
import { useMemo } from "react";
import type { Ref } from "../api/types";
import { useLocation } from "../state/location";
import { assetKey, parseKey } from "./keys";

export type Direction = "upstream" | "downstream";
export const DIRECTIONS = ["upstream", "downstream"] as const;
export const HOPS_PARAM = { upstream: "up", downstream: "down" } as const;
const DEFAULT_HOPS = 2;

export interface Expansion {
  key: string;
  direction: Direction;
}

/** Everything that decides which walks are asked for. */
export interface Scope {
  focus: Ref;
  /** Infinity for all. */
  hops: Record<Direction, number>;
  expansions: Expansion[];
  /** The column whose path is lit. */
  trace?: Ref & { column: string };
  /** Whether that path stops at the hops, for one that is too large to load whole. */
  near: boolean;
  indirect: boolean;
  calls: boolean;
  asOf?: string;
  since?: string;
}

/** The ends of a drawn edge: boxes, and the rows within them. */
export interface Ends {
  from: string;
  to: string;
  fromColumn?: string;
  toColumn?: string;
}

export interface GraphView {
  scope: Scope;
  selected: Ref;
  edge?: Ends;
  open: string[];
  fold: boolean;
  tangles: boolean;
  /** A group's id, once for each time that more of it was asked for. */
  peeled: string[];
}

export function expansionParam({ key, direction }: Expansion): string {
  return `${HOPS_PARAM[direction]}:${key}`;
}

function hops(text: string | null): number {
  return text === "all" ? Infinity : /^\d{1,6}$/.test(text ?? "") ? Number(text) : DEFAULT_HOPS;
}

function readScope(params: URLSearchParams, focus: Ref): Scope {
  const column = params.get("column");
  return {
    focus,
    hops: { upstream: hops(params.get("up")), downstream: hops(params.get("down")) },
    expansions: params.getAll("more").flatMap((text) => {
      const [, side, key = ""] = /^(up|down):(.*)$/s.exec(text) ?? [];
      return parseKey(key) ? [{ key, direction: side === "up" ? "upstream" : "downstream" }] : [];
    }),
    trace: column ? { ...(parseKey(params.get("on")) ?? focus), column } : undefined,
    near: params.get("near") === "1",
    indirect: params.get("indirect") !== "0",
    calls: params.get("calls") === "1",
    asOf: params.get("as_of") || undefined,
    since: params.get("since") || undefined,
  };
}

/** Keeps its identity until one of the named parameters changes, since what derives from it is costly. */
function useOnly(params: URLSearchParams, names: string[]): URLSearchParams {
  const text = new URLSearchParams([...params].filter(([name]) => names.includes(name))).toString();
  return useMemo(() => new URLSearchParams(text), [text]);
}

/** The focus starts open if it `hasColumns`. */
export function useGraphView(asset: Ref, hasColumns: boolean): GraphView {
  const focusKey = assetKey(asset);
  const params = new URLSearchParams(useLocation().params);
  // A column is the selected asset's, unless the selection has moved on since.
  if (params.has("column") && !params.has("on")) params.set("on", params.get("at") ?? focusKey);
  const asked = useOnly(params, [
    "up",
    "down",
    "more",
    "column",
    "on",
    "near",
    "indirect",
    "calls",
    "as_of",
    "since",
  ]);
  const shown = useOnly(params, [
    "at",
    "from",
    "to",
    "from_column",
    "to_column",
    "open",
    "shut",
    "fold",
    "tangles",
    "peel",
  ]);
  const scope = useMemo(() => readScope(asked, parseKey(focusKey)!), [asked, focusKey]);
  return useMemo(() => {
    const [from, to] = [shown.get("from"), shown.get("to")];
    const columns = {
      fromColumn: shown.get("from_column") ?? undefined,
      toColumn: shown.get("to_column") ?? undefined,
    };
    return {
      scope,
      selected: parseKey(shown.get("at")) ?? scope.focus,
      edge: from && to ? { from, to, ...columns } : undefined,
      open: [...(hasColumns && !shown.has("shut") ? [assetKey(scope.focus)] : []), ...shown.getAll("open")],
      fold: shown.get("fold") === "1",
      tangles: shown.get("tangles") === "1",
      peeled: shown.getAll("peel"),
    };
  }, [scope, shown, hasColumns]);
}
