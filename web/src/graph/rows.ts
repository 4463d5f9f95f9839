// The columns within a box. boxes.css has the same heights.
import type { UseQueryResult } from "@tanstack/react-query";
import type { Schemas } from "../api/types";
import { type Box, byName } from "./boxes";
import { columnKey } from "./keys";
import type { Lit } from "./lineage";

export const BOX_WIDTH = 196;
export const HEADER_HEIGHT = 52;
const ROW_HEIGHT = 22;
const BAR_HEIGHT = 28;
const PADDING = 4;
export const PAGE = 10;

export interface Row {
  key: string;
  name: string;
  type?: string | null;
  lit?: Lit;
}

export interface Paging {
  filter: string;
  page: number;
  /** The box's traced column when the page was turned. A newer one decides the page itself. */
  traced?: string;
}

export interface Rows {
  shown: Row[];
  /** Fixed while paging and filtering, so that nothing else moves. */
  slots: number;
  /** Said instead of rows. */
  note?: string;
  pager?: { filter: string; page: number; matching: number; total: number; traced?: string };
}

export type Details = Pick<UseQueryResult<Schemas["AssetDetails"]>, "data" | "error">;

export function rowsOf(
  box: Box,
  details: Details | undefined,
  paging: Paging | undefined,
  traced?: string,
): Rows {
  if (box.type === "group") return { shown: [], slots: 0 };
  const lit = new Map(box.members.flatMap((it) => [...(it.path ?? [])]));
  const all = new Map<string, Row>();
  for (const { name, type } of details?.data?.columns ?? []) {
    all.set(columnKey(name), { key: columnKey(name), name, type, lit: lit.get(columnKey(name)) });
  }
  // In the same order in every box, so that edges between namesakes do not cross.
  const inOrder = [...lit].sort(([a, one], [b, other]) => +one.isFaint - +other.isFaint || byName(a, b));
  for (const [key, it] of inOrder) if (!all.has(key)) all.set(key, { key, name: it.name, lit: it });
  const rows = [...all.values()];
  if (details && rows.length === 0) {
    return {
      shown: [],
      slots: 1,
      note: details.error?.message ?? (details.data ? "No columns are known" : "Loading…"),
    };
  }
  // Two more rows take less room than the filter and the pager.
  if (rows.length <= PAGE + 2) return { shown: rows, slots: rows.length };
  const filter = paging?.filter ?? "";
  const matching = rows.filter((row) => row.key.includes(columnKey(filter.trim())));
  const first = matching.findIndex((row) => (traced === undefined ? row.lit : row.key === columnKey(traced)));
  const turned = traced === undefined || paging?.traced === traced ? paging?.page : undefined;
  const page = Math.max(
    0,
    Math.min(turned ?? Math.floor(first / PAGE), Math.ceil(matching.length / PAGE) - 1),
  );
  return {
    shown: matching.slice(page * PAGE, (page + 1) * PAGE),
    slots: PAGE,
    note: matching.length ? undefined : "No column matches",
    pager: { filter, page, matching: matching.length, total: rows.length, traced },
  };
}

export function heightOf(box: Box, { slots, pager }: Rows): number {
  if (box.type === "group") return HEADER_HEIGHT + BAR_HEIGHT;
  return HEADER_HEIGHT + (slots ? slots * ROW_HEIGHT + 2 * PADDING : 0) + (pager ? 2 * BAR_HEIGHT : 0);
}

/** Where a column's edges meet the box: at its row, at the pager if it is on another page, else at the header. */
export function portOf(
  { shown, slots, pager }: Rows,
  column: string | null | undefined,
): { y: number; row?: Row } {
  const index = column == null ? -1 : shown.findIndex((row) => row.key === columnKey(column));
  const top = HEADER_HEIGHT + PADDING + (pager ? BAR_HEIGHT : 0);
  if (index >= 0) return { y: top + (index + 0.5) * ROW_HEIGHT, row: shown[index] };
  return {
    y: pager && column != null ? top + slots * ROW_HEIGHT + PADDING + BAR_HEIGHT / 2 : HEADER_HEIGHT / 2,
  };
}
