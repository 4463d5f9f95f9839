import type { Schemas } from "../../api/types";

/** A change's before and after. */
export function Difference({ change: { before, after } }: { change: Schemas["Change"] }) {
  if (!before && !after) return null;
  return (
    <code className="difference">
      {before && <del>{before}</del>}
      {before && after && " → "}
      {after && <ins>{after}</ins>}
    </code>
  );
}
