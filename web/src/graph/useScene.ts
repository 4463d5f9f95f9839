import { useQueries } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { answerOptions, useAnswers } from "../api/answers";
import { selector } from "../api/types";
import type { Box } from "./boxes";
import { assetKey } from "./keys";
import type { Flow } from "./lineage";
import { type Card, type Link, linksOf, tanglesOf } from "./links";
import { type Details, heightOf, type Paging, rowsOf } from "./rows";
import type { Loaded } from "./useLineage";
import type { GraphView, Scope } from "./view";
import { walkOptions } from "./walks";

export interface Scene {
  scope: Scope;
  cards: Card[];
  links: Link[];
  /** How many edges are drawn only on request, and whether they are. */
  tangles: { count: number; areDrawn: boolean };
}

const briefly = (results: Details[]) => results.map(({ data, error }) => ({ data, error }));

/** The boxes with their columns, and the edges between them. */
export function useScene({ scope, lineage }: Loaded, boxes: Box[], { open, tangles: areDrawn }: GraphView) {
  const [paging, setPaging] = useState(new Map<string, Paging>());
  const opened = useMemo(
    () => boxes.filter((box) => box.members.some((it) => open.includes(it.key))),
    [boxes, open],
  );
  const details = useQueries({
    queries: opened.map(({ members: [{ ref }] }) =>
      answerOptions("/v1/asset", { ...selector(ref), as_of: scope.asOf }),
    ),
    combine: briefly,
  });
  const joined =
    opened.length > 1 && !scope.trace && !scope.since ? opened.flatMap((box) => box.members) : [];
  const { answers, error } = useAnswers(
    joined.map(({ ref }) =>
      walkOptions({ start: ref, direction: "upstream", depth: 1 }, scope, { level: "column" }),
    ),
  );

  const scene = useMemo((): Scene => {
    const traced = scope.trace && assetKey(scope.trace);
    const cards = boxes.map((box) => {
      const column = box.members.some((it) => it.key === traced) ? scope.trace?.column : undefined;
      const rows = rowsOf(box, details[opened.indexOf(box)], paging.get(box.id), column);
      return { box, rows, height: heightOf(box, rows) };
    });
    const cardOf = new Map(cards.flatMap((card) => card.box.members.map((it) => [it.key, card] as const)));
    const between = answers
      .flatMap((answer) => answer?.edges ?? [])
      .map((edge): Flow => ({
        edge,
        source: assetKey(edge.source),
        target: assetKey(edge.target),
        level: "columns",
      }));
    const links = linksOf([...lineage.flows.values(), ...between], cardOf);
    const tangles = tanglesOf(links, cards);
    const count = [...tangles].reduce((sum, link) => sum + link.flows.length, 0);
    return {
      scope,
      cards,
      links: areDrawn ? links : links.filter((link) => !tangles.has(link)),
      tangles: { count, areDrawn },
    };
  }, [scope, lineage, boxes, opened, details, paging, answers, areDrawn]);

  const turn = (id: string, next: Paging) => setPaging((old) => new Map(old).set(id, next));
  return { scene, turn, error };
}
