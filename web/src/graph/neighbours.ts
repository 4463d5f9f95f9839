import type { Placed } from "./useLayout";

const STEPS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The box that an arrow key leads to: sideways along an edge if there is one, up and down within the layer. */
export function neighbour({ places, links }: Placed, id: string, key: string): string | undefined {
  const [step, here] = [STEPS[key], places.get(id)];
  if (!step || !here) return undefined;
  const [across, down] = step;
  const ahead = [...places]
    .map(([other, { x, y }]) => ({ other, dx: x - here.x, dy: y - here.y }))
    .filter(({ dx, dy }) => (across ? dx * across > 0 : dx === 0 && dy * down > 0))
    .sort((a, b) => Math.hypot(a.dx, a.dy) - Math.hypot(b.dx, b.dy))
    .map(({ other }) => other);
  const linked = new Set(links.flatMap(({ from, to }) => (from === id ? [to] : to === id ? [from] : [])));
  return (across ? ahead.find((other) => linked.has(other)) : undefined) ?? ahead[0];
}
