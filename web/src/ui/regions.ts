const COLOURS = 8;
const SHAPES = [
  "M5 .5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9z",
  "M1 1h8v8H1z",
  "M5 .5 10 9.5H0z",
  "M5 0l5 5-5 5-5-5z",
  "M3.5 0h3v3.5H10v3H6.5V10h-3V6.5H0v-3h3.5z",
  "M0 .5h10L5 9.5z",
  "M0 3h10v4H0z",
];
const order = new Map<string, number>();

function place(region: string): number {
  if (!order.has(region)) order.set(region, order.size);
  return order.get(region)!;
}

/** Called before anything is drawn, so that a region looks the same on every visit. */
export function registerRegions(regions: string[]) {
  regions.toSorted().forEach(place);
}

/** Sets --region on an element and all within it. */
export function regionClass(region: string): string {
  return `region-${place(region) % COLOURS}`;
}

/** A path in a 10 by 10 box, so that colour is never the only sign. */
export function regionShape(region: string): string {
  return SHAPES[place(region) % SHAPES.length]!;
}
