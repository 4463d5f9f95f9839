// Which questions a scope needs answered.
import { queryOptions } from "@tanstack/react-query";
import { answerOptions } from "../api/answers";
import { ApiError, get, type Question } from "../api/client";
import { type Ref, selector } from "../api/types";
import { count } from "../ui/format";
import { parseKey } from "./keys";
import { type Direction, DIRECTIONS, type Scope } from "./view";

const DIFF_PAGE = 10_000;
/** A walk stops at the last hop within this many, so that a hub of millions still opens. */
export const MAX_EDGES = 25_000;

export interface Walk {
  /** With a column, the walk is between columns. */
  start: Ref;
  direction: Direction;
  depth: number;
  /** Leaves out indirect edges whatever the scope says, which tells where a column's value goes. */
  valuesOnly?: boolean;
}

/** In the order in which they are merged: a walk starts from what earlier ones found. */
export function walksOf({ focus, hops, expansions, trace, near, indirect }: Scope): Walk[] {
  const paths = trace
    ? DIRECTIONS.map((direction) => ({ start: trace, direction, depth: near ? hops[direction] : Infinity }))
    : [];
  return [
    ...DIRECTIONS.map((direction) => ({ start: focus, direction, depth: hops[direction] })),
    ...paths.map((walk) => ({ ...walk, valuesOnly: true })),
    ...(indirect ? paths : []),
    ...expansions.map(({ key, direction }) => ({ start: parseKey(key)!, direction, depth: 1 })),
  ];
}

export function walkQuestion({ start, depth, valuesOnly }: Walk, { indirect, calls }: Scope) {
  return {
    ...selector(start),
    column: start.column ?? undefined,
    depth: Number.isFinite(depth) ? depth : undefined,
    indirect: indirect && !valuesOnly,
    calls,
  };
}

export function walkOptions(walk: Walk, scope: Scope, more: { as_of?: string; level?: "column" } = {}) {
  const question = { ...walkQuestion(walk, scope), as_of: scope.asOf, max_edges: MAX_EDGES, ...more };
  return { ...answerOptions(`/v1/lineage/${walk.direction}`, question), structuralSharing: false };
}

async function wholeDiff(question: Question<"/v1/diff">, signal: AbortSignal) {
  const diff = await get("/v1/diff", { ...question, limit: DIFF_PAGE }, signal);
  if (diff.total > MAX_EDGES) {
    const message = `${count(diff.total)} changes are too many to draw. Ask for fewer hops or a shorter time, or run lineage-mesh diff.`;
    throw new ApiError(413, { error: "too_large", message });
  }
  for (let offset = diff.next_offset; offset != null;) {
    const page = await get("/v1/diff", { ...question, limit: DIFF_PAGE, offset }, signal);
    diff.changes.push(...page.changes);
    diff.entered?.push(...(page.entered ?? []));
    diff.left?.push(...(page.left ?? []));
    offset = page.next_offset;
  }
  return diff;
}

export function diffOptions(walk: Walk, scope: Scope, since: string, level: "table" | "column") {
  const question = {
    ...walkQuestion(walk, scope),
    direction: walk.direction,
    since,
    until: scope.asOf,
    level,
  };
  return queryOptions({
    queryKey: ["whole diff", question],
    queryFn: ({ signal }) => wholeDiff(question, signal),
    structuralSharing: false,
  });
}
