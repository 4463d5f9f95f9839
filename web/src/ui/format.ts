export function count(value: number): string {
  return value.toLocaleString("en-US");
}

/** Rounded from `from` on, where every digit would not fit. */
export function brief(value: number, from = 0): string {
  return value < from ? count(value) : value.toLocaleString("en-US", { notation: "compact" });
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/** In UTC, as everywhere else in lineage-mesh. */
export function time(iso: string): string {
  const date = new Date(iso);
  return Number.isNaN(date.getTime()) ? iso : `${date.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/** An API word such as `stale_region`, for reading. */
export function words(code: string): string {
  return code.replaceAll("_", " ");
}
