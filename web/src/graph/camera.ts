import type { Viewport } from "@xyflow/react";
import type { Card } from "./links";
import { BOX_WIDTH } from "./rows";
import type { Placed } from "./useLayout";

const MARGIN = 36;
const NEARLY = 0.85;
export const MIN_ZOOM = 0.05;
export const LEGIBLE_ZOOM = 0.72;

export interface Rect {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Size {
  width: number;
  height: number;
}

export function boundsOf(cards: Card[], { places }: Placed): Rect {
  const rects = cards.map(({ box, height }) => ({ ...places.get(box.id)!, height }));
  return {
    left: Math.min(...rects.map((it) => it.x)),
    top: Math.min(...rects.map((it) => it.y)),
    right: Math.max(...rects.map((it) => it.x + BOX_WIDTH)),
    bottom: Math.max(...rects.map((it) => it.y + it.height)),
  };
}

/** Shows all of `whole` if it nearly fits at `minZoom`, and otherwise as much as it can around `heart`. */
export function framing(whole: Rect, heart: Rect, { width, height }: Size, minZoom: number): Viewport {
  const fit = Math.min(
    (width - 2 * MARGIN) / (whole.right - whole.left),
    (height - 2 * MARGIN) / (whole.bottom - whole.top),
  );
  const zoom = fit < minZoom * NEARLY ? minZoom : Math.min(1, fit);
  const offset = (room: number, low: number, high: number, middle: number) => {
    const [atLow, atHigh] = [MARGIN - low * zoom, room - MARGIN - high * zoom];
    return Math.round(
      atLow <= atHigh ? (atLow + atHigh) / 2 : Math.max(atHigh, Math.min(atLow, room / 2 - middle * zoom)),
    );
  };
  return {
    x: offset(width, whole.left, whole.right, (heart.left + heart.right) / 2),
    y: offset(height, whole.top, whole.bottom, (heart.top + heart.bottom) / 2),
    zoom,
  };
}

/** The least movement that brings `rect` into view; of one that is too large, its top left. */
export function revealing(rect: Rect, { x, y, zoom }: Viewport, { width, height }: Size): Viewport {
  const offset = (now: number, room: number, low: number, high: number) =>
    Math.max(MARGIN - low * zoom, Math.min(now, room - MARGIN - high * zoom));
  return { x: offset(x, width, rect.left, rect.right), y: offset(y, height, rect.top, rect.bottom), zoom };
}

export function isInView(rect: Rect, { x, y, zoom }: Viewport, { width, height }: Size): boolean {
  return (
    rect.left * zoom + x >= 0 &&
    rect.top * zoom + y >= 0 &&
    rect.right * zoom + x <= width &&
    rect.bottom * zoom + y <= height
  );
}

/** The edge of the screen that most of `rect` lies beyond. */
export function sideOff(
  rect: Rect,
  { x, y, zoom }: Viewport,
  { width, height }: Size,
): keyof Rect | undefined {
  const [across, down] = [
    ((rect.left + rect.right) / 2) * zoom + x,
    ((rect.top + rect.bottom) / 2) * zoom + y,
  ];
  if (across < 0 || across > width) return across < 0 ? "left" : "right";
  return down < 0 ? "top" : down > height ? "bottom" : undefined;
}
