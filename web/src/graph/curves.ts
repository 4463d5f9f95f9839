import type { Layout, Point } from "./layout";
import { type Link, pairOf } from "./links";
import { BOX_WIDTH } from "./rows";

const TURN = 34;
const ARROW = 7;

export interface Curve {
  path: string;
  arrow: string;
  /** On the curve, in a gap between layers. */
  label: Point;
}

function bend(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
}

function uTurn(from: Point, to: Point, reach: number): string {
  return `C${from.x + reach} ${from.y} ${to.x + reach} ${to.y} ${to.x} ${to.y}`;
}

export function curveOf(link: Link, { places, lanes }: Layout): Curve {
  const [source, target] = [places.get(link.from)!, places.get(link.to)!];
  const start = { x: source.x + BOX_WIDTH, y: source.y + link.fromY };
  const end = { x: target.x - ARROW, y: target.y + link.toY };
  const isForward = start.x < end.x;
  let lane = lanes.get(pairOf(link)) ?? [];
  if (!isForward && lane.length === 0) lane = [{ x: source.x, y: source.y - 11 }]; // a loop goes over its box

  let [path, at] = [`M${start.x} ${start.y}`, start];
  for (const { x, y } of lane) {
    const [near, far] = isForward ? [x, x + BOX_WIDTH] : [x + BOX_WIDTH, x];
    path += isForward || at !== start ? bend(at, { x: near, y }) : uTurn(at, { x: near, y }, TURN);
    path += `H${far}`;
    at = { x: far, y };
  }
  path += isForward ? bend(at, end) : uTurn(at, end, -TURN);

  const label = isForward
    ? { x: (at.x + end.x) / 2, y: (at.y + end.y) / 2 }
    : { x: at.x + BOX_WIDTH / 2, y: at.y };
  return { path, arrow: `M${end.x} ${end.y - 3.5}l${ARROW} 3.5l${-ARROW} 3.5z`, label };
}
