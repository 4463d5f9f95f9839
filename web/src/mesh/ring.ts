/** The geometry of regions on a ring, and of the arrows between them. */
export interface Point {
  x: number;
  y: number;
}

export const WIDTH = 520;
export const RADIUS = 32;
const BEND = 18;
const HEAD = 11;

export function heightFor(count: number): number {
  return count <= 2 ? 160 : count <= 4 ? 280 : 420;
}

export function placeOnRing(index: number, count: number): Point {
  if (count <= 2) return { x: WIDTH * (index ? 0.8 : 0.2), y: heightFor(count) / 2 };
  const angle = (2 * Math.PI * index) / count;
  const margin = RADIUS + 10;
  // An odd ring has no lowest point, so it is stretched to fill the height.
  const lowest = count % 2 ? Math.cos(Math.PI / count) : 1;
  return {
    x: WIDTH / 2 + (WIDTH / 2 - 2 * margin) * Math.sin(angle),
    y: margin + ((heightFor(count) - 2 * margin) * (1 - Math.cos(angle))) / (1 + lowest),
  };
}

function towards(from: Point, to: Point, distance: number, aside = 0): Point {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  return { x: from.x + dx * distance + dy * aside, y: from.y + dy * distance - dx * aside };
}

/** It bends to its left, so that opposite flows stay apart. */
export function arrow(from: Point, to: Point) {
  const control = towards(from, to, Math.hypot(to.x - from.x, to.y - from.y) / 2, 2 * BEND);
  const [start, tip] = [towards(from, control, RADIUS + 4), towards(to, control, RADIUS + 4)];
  const end = towards(tip, control, HEAD - 1);
  const text = (...points: Point[]) => points.map(({ x, y }) => `${x},${y}`).join(" ");
  // Near its start: arrows across the ring would put their labels on one another in the middle.
  const t = Math.min(0.42, 55 / Math.hypot(end.x - start.x, end.y - start.y));
  const along = (axis: keyof Point) =>
    (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * control[axis] + t ** 2 * end[axis];
  return {
    line: `M${text(start)} Q${text(control, end)}`,
    head: text(tip, towards(tip, control, HEAD, 6), towards(tip, control, HEAD, -6)),
    label: { x: along("x"), y: along("y") },
  };
}
