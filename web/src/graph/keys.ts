import type { Ref } from "../api/types";

export function joinKey(...parts: string[]): string {
  return parts.map((part) => part.replace(/[%|]/g, encodeURIComponent)).join("|");
}

/** Names an asset in maps and in the URL. */
export function assetKey({ region, namespace, name }: Ref): string {
  return joinKey(region, namespace, name);
}

export function parseKey(key: string | null): Ref | undefined {
  const parts = key?.split("|").map((part) => part.replace(/%25|%7C/g, decodeURIComponent));
  return parts?.length === 3 ? { region: parts[0]!, namespace: parts[1]!, name: parts[2]! } : undefined;
}

/** Columns compare without case, as they do in the server. */
export function columnKey(column: string): string {
  return column.toLowerCase();
}
