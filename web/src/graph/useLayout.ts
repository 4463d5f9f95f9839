import { type RefObject, useEffect, useMemo, useState } from "react";
import { useSettled } from "../ui/hooks";
import { anchored, type Layout, layOut, type Outline } from "./layout";
import { pairOf } from "./links";
import type { Scene } from "./useScene";

export type Placed = Scene & Layout;

function outlineOf({ cards, links }: Scene): Outline {
  const pairs = new Map(links.filter((link) => link.from !== link.to).map((link) => [pairOf(link), link]));
  return {
    boxes: cards.map(({ box, height }) => [box.id, height]),
    pairs: [...pairs].map(([id, { from, to }]) => [id, from, to]),
  };
}

/** The last scene that has been laid out. The box that was last touched stays where it is. */
export function useLayout(scene: Scene, touched: RefObject<string | undefined>) {
  const outline = useMemo(() => JSON.stringify(outlineOf(scene)), [scene]);
  const [done, setDone] = useState<{ outline: string; layout?: Layout; error?: Error }>();
  useEffect(() => {
    let isWanted = true;
    layOut(JSON.parse(outline) as Outline).then(
      (layout) =>
        isWanted && setDone((old) => ({ outline, layout: anchored(layout, old?.layout, touched.current) })),
      (cause) =>
        isWanted &&
        setDone({
          outline,
          error: new Error(`The graph could not be laid out; the list has all of it. ${cause}`),
        }),
    );
    return () => {
      isWanted = false;
    };
  }, [outline, touched]);
  const current = done?.outline === outline ? done : undefined;
  const placed = useMemo(() => current?.layout && { ...scene, ...current.layout }, [scene, current]);
  return { placed: useSettled<Placed>(placed), isPlacing: !current, error: current?.error };
}
