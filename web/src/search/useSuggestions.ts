import { useAnswer } from "../api/answers";
import { useDebounced } from "../ui/hooks";
import type { Match } from "./matches";

const PAUSE_MS = 90;
const HEADINGS = ["Assets", "Endpoints", "Jobs", "Columns"];

export function headingOf({ kind, column }: Match): string {
  return column != null ? "Columns" : kind === "job" ? "Jobs" : kind === "endpoint" ? "Endpoints" : "Assets";
}

/** Names and columns are asked for apart, so that the slower does not hold up the other. */
export function useSuggestions(typed: string) {
  const text = useDebounced(typed.trim(), PAUSE_MS);
  const options = { enabled: text !== "", keepPrevious: text !== "" };
  const named = useAnswer("/v1/search", { text, limit: 8 }, options);
  const columns = useAnswer("/v1/search", { text, limit: 5, columns: true }, options);
  const both = [named, columns];
  const isCurrent = (query: typeof named) =>
    text === typed.trim() && !query.isPending && !query.isPlaceholderData;
  return {
    text,
    matches: both
      .flatMap((query) => query.data?.results ?? [])
      .sort((a, b) => HEADINGS.indexOf(headingOf(a)) - HEADINGS.indexOf(headingOf(b))),
    total: both.reduce((sum, query) => sum + (query.data?.total ?? 0), 0),
    isSettled: both.every(isCurrent),
    /** Whether the first match is one for what has been typed. */
    hasFirst: isCurrent(named) && (!!named.data?.total || isCurrent(columns)),
    error: named.error ?? columns.error,
  };
}
