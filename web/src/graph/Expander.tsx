import { brief, count } from "../ui/format";
import { setHops, toggleExpansion } from "./actions";
import { type Box, holds } from "./boxes";
import { useDrawing } from "./context";
import type { Direction } from "./view";

/** Says how many neighbours are not drawn, and brings them in. */
export function Expander({ box, direction }: { box: Box; direction: Direction }) {
  const { view, beyond } = useDrawing();
  const { expansions, hops } = view.scope;
  const leading = box.members.filter((it) => beyond[direction].has(it.key));
  const hidden = new Set(leading.flatMap((it) => [...beyond[direction].get(it.key)!])).size;
  const expanded = expansions.find((it) => it.direction === direction && holds(box, it.key));
  const next = leading[0] ? { key: leading[0].key, direction } : expanded;
  if (!next) return null;
  const label = hidden ? `Show ${count(hidden)} more ${direction}` : `Hide what was added ${direction}`;
  const expand = () =>
    box.type === "group" && leading.length > 1
      ? setHops(direction, Math.max(hops[direction], Math.abs(box.members[0].rank)) + 1)
      : toggleExpansion(next);
  return (
    <button className={`expander ${direction}`} aria-label={label} title={label} onClick={expand}>
      {hidden ? `+${brief(hidden)}` : "−"}
    </button>
  );
}
