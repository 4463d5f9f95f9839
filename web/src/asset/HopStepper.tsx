import { Minus, Plus } from "lucide-react";
import { setHops } from "../graph/actions";
import type { Lineage } from "../graph/lineage";
import { type Direction, HOPS_PARAM } from "../graph/view";
import { setParams } from "../state/location";

export function HopStepper({
  direction,
  hops,
  lineage,
}: {
  direction: Direction;
  hops: number;
  lineage?: Lineage;
}) {
  const isAll = !Number.isFinite(hops);
  const furthest = () =>
    [...(lineage?.assets.values() ?? [])].reduce((most, it) => Math.max(most, it.hops[direction] ?? 0), 1);
  const fewer = () => setHops(direction, (isAll ? furthest() : hops) - 1);
  return (
    <div className="stepper" role="group" aria-label={`Hops ${direction}`}>
      <span className="stepper-name">{direction}</span>
      <button aria-label="One hop fewer" title="One hop fewer" disabled={hops === 0} onClick={fewer}>
        <Minus size={13} />
      </button>
      <output>{isAll ? "∞" : hops}</output>
      <button
        aria-label="One hop more"
        title="One hop more"
        disabled={isAll}
        onClick={() => setHops(direction, hops + 1)}
      >
        <Plus size={13} />
      </button>
      <button
        aria-pressed={isAll}
        title="Every hop"
        onClick={() => (isAll ? setParams({ [HOPS_PARAM[direction]]: null }) : setHops(direction, Infinity))}
      >
        All
      </button>
    </div>
  );
}
