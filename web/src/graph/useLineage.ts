import { useMemo } from "react";
import { useAnswers } from "../api/answers";
import { markChanges } from "./comparison";
import { type Lineage, LineageBuilder } from "./lineage";
import type { Scope } from "./view";
import { diffOptions, walkOptions, walksOf } from "./walks";

export interface Loaded {
  scope: Scope;
  lineage: Lineage;
}

export function useLineage(scope: Scope) {
  const { since } = scope;
  const walks = useMemo(() => walksOf(scope), [scope]);
  const compared = useMemo(
    () =>
      walks.flatMap((walk) =>
        (walk.start.column == null ? (["table", "column"] as const) : (["column"] as const)).map((level) => ({
          walk,
          level,
        })),
      ),
    [walks],
  );
  const now = useAnswers(walks.map((walk) => walkOptions(walk, scope)));
  const then = useAnswers(since ? walks.map((walk) => walkOptions(walk, scope, { as_of: since })) : []);
  const diffs = useAnswers(
    since ? compared.map(({ walk, level }) => diffOptions(walk, scope, since, level)) : [],
  );
  const parts = [now, diffs, then];
  const isWhole = parts.every((part) => !part.pending);

  const loaded = useMemo((): Loaded | undefined => {
    if (!isWhole) return undefined;
    const builder = new LineageBuilder();
    walks.forEach((walk, index) => {
      for (const graph of [now.answers[index], then.answers[index]]) if (graph) builder.addWalk(walk, graph);
      if (!now.answers[index]) builder.lineage.complete = false;
    });
    markChanges(
      builder,
      diffs.answers.flatMap((diff, index) => (diff ? [{ ...compared[index]!, diff }] : [])),
    );
    if (diffs.answers.includes(undefined)) builder.lineage.changes = undefined;
    return { scope, lineage: builder.lineage };
  }, [isWhole, scope, walks, compared, now.answers, then.answers, diffs.answers]);

  // What did load is still drawn, under a notice of what did not.
  return { loaded, error: parts.find((part) => part.error)?.error ?? undefined };
}
