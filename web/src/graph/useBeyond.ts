import { useMemo } from "react";
import { useAnswers } from "../api/answers";
import type { Ref } from "../api/types";
import { assetKey } from "./keys";
import type { Loaded } from "./useLineage";
import { type Direction, DIRECTIONS } from "./view";
import { MAX_EDGES, walkOptions, walksOf } from "./walks";

/** By asset, its neighbours that are not in the graph. */
export type Beyond = Record<Direction, Map<string, Set<string>>>;

/** Looks one hop further than is drawn, so that the graph says where it goes on. */
export function useBeyond({ scope, lineage }: Loaded, selected: Ref) {
  // One hop more would not fit either.
  const isFull = lineage.stops.size > 0 || lineage.flows.size > MAX_EDGES;
  const walks = walksOf(scope)
    .filter((walk) => !isFull && walk.start.column == null && Number.isFinite(walk.depth))
    .map((walk) => ({ ...walk, depth: walk.depth + 1 }));
  const key = assetKey(selected);
  if (key !== assetKey(scope.focus) && lineage.assets.has(key)) {
    walks.push(...DIRECTIONS.map((direction) => ({ start: selected, direction, depth: 1 })));
  }
  const { answers, pending, error } = useAnswers(walks.map((walk) => walkOptions(walk, scope)));
  const beyond = useMemo(() => {
    const found: Beyond = { upstream: new Map(), downstream: new Map() };
    const note = (side: Map<string, Set<string>>, near: string, far: string) => {
      if (lineage.assets.has(near) && !lineage.assets.has(far))
        side.set(near, (side.get(near) ?? new Set()).add(far));
    };
    for (const edge of answers.flatMap((answer) => answer?.edges ?? [])) {
      const [source, target] = [assetKey(edge.source), assetKey(edge.target)];
      note(found.downstream, source, target);
      note(found.upstream, target, source);
    }
    return found;
  }, [answers, lineage]);
  const isUnsure = isFull || answers.some((it) => it?.gaps.some((gap) => gap.reason === "too_many_edges"));
  return { beyond, pending, error, isUnsure };
}
