import type { Gap } from "../api/types";
import { words } from "../ui/format";

const MEANINGS: Record<string, string> = {
  stale_region: "Region is behind",
  missing_region: "Region has never been heard from",
  catalog_pending: "Catalog has not been read whole, so stitches may be missing",
  no_column_lineage: "A job reported no column lineage, so the path through it is uncertain",
  unresolved_sql: "Some SQL could not be resolved",
  sql_pending: "Some SQL is still being resolved",
  archive_pending: "Archived runs are being read",
  archived_runs: "Runs of that time are archived, so they are approximate",
  unknown_column: "Nothing is known of this column",
  retired_job_ran: "A retired job has run since, and its edges are left out",
  identity_conflict: "Several locations claim one name, so they are not joined",
  one_region: "This node knows only its own region, and others may have consumers too",
  too_many_edges: "Too many edges",
  restricted: "What your token may not see is left out",
  store_behind: "The graph is still being built",
};

export function gapMeaning(reason: string): string {
  return MEANINGS[reason] ?? words(reason).replace(/^./, (first) => first.toUpperCase());
}

// Their subjects only repeat their meanings.
const PLAIN = ["one_region", "restricted"];

export function gapLine({ reason, subject }: Gap): string {
  return subject && !PLAIN.includes(reason) ? `${gapMeaning(reason)}: ${subject}` : gapMeaning(reason);
}
