const ZONED = /(?:Z|[+-]\d\d:?\d\d)$/i;

/** As the server reads a time: UTC unless it has a zone. NaN if it is none. */
export function instantOf(text: string): number {
  return Date.parse(text.length <= 10 || ZONED.test(text) ? text : `${text.replace(" ", "T")}Z`);
}

export function isoOf(instant: number): string {
  return `${new Date(instant).toISOString().slice(0, 19)}Z`;
}

export function shortTime(text: string): string {
  const instant = instantOf(text);
  return Number.isNaN(instant)
    ? text
    : `${isoOf(instant)
        .replace("T", " ")
        .replace(/(:00)?Z$/, "")} UTC`;
}
