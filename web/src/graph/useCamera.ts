import { useReactFlow, type Viewport } from "@xyflow/react";
import { useEffect, useRef } from "react";
import { holds } from "./boxes";
import { boundsOf, framing, isInView, LEGIBLE_ZOOM, MIN_ZOOM, revealing, type Size } from "./camera";

import type { Card } from "./links";
import type { Placed } from "./useLayout";

/** Frames the graph when its subject changes, and otherwise moves only to show what has just come. */
export function useCamera(placed: Placed, size: Size, selected: string) {
  const flow = useReactFlow();
  const last = useRef<{ subject: string; selected: string; boxes: Set<string> }>(undefined);

  const move = (to: Viewport, isSmooth = true) => {
    const isStill = !isSmooth || matchMedia("(prefers-reduced-motion: reduce)").matches;
    void flow.setViewport(to, { duration: isStill ? 0 : 240, interpolate: "linear" });
  };
  const reveal = (cards: Card[]) => {
    const [rect, now] = [boundsOf(cards, placed), flow.getViewport()];
    if (cards.length && !isInView(rect, now, size)) move(revealing(rect, now, size));
  };
  const holding = (key: string) => placed.cards.filter(({ box }) => holds(box, key));

  useEffect(() => {
    const { focus, hops, trace, since, asOf } = placed.scope;
    const subject = JSON.stringify([focus, hops, trace, since, asOf, size.width]);
    const before = last.current;
    last.current = { subject, selected, boxes: new Set(placed.places.keys()) };
    if (before?.subject !== subject) {
      const lit = placed.cards.filter(({ box }) => box.members.some((it) => it.path));
      const whole = boundsOf(lit.length ? lit : placed.cards, placed);
      const heart = holding(selected);
      move(framing(whole, heart.length ? boundsOf(heart, placed) : whole, size, LEGIBLE_ZOOM), !!before);
    } else if (before.selected !== selected) reveal(holding(selected));
    else reveal(placed.cards.filter(({ box }) => !before.boxes.has(box.id)));
  });

  const everything = boundsOf(placed.cards, placed);
  return {
    everything,
    reveal,
    fit: () => move(framing(everything, everything, size, MIN_ZOOM)),
    zoomIn: () => void flow.zoomIn(),
    zoomOut: () => void flow.zoomOut(),
  };
}

export type Camera = ReturnType<typeof useCamera>;
