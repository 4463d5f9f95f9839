import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { classes } from "../ui/classes";
import { regionClass } from "../ui/regions";
import { AssetHeader } from "./AssetHeader";
import { holds } from "./boxes";
import { ColumnRows } from "./ColumnRows";
import { useDrawing } from "./context";
import { Expander } from "./Expander";
import { GroupBody } from "./GroupBody";
import { assetKey } from "./keys";
import { boxName } from "./labels";
import { type Card, changeOf } from "./links";
import { DIRECTIONS } from "./view";

export type BoxNodeType = Node<{ card: Card; isDimmed: boolean }, "box">;

export function BoxNode({ data: { card, isDimmed } }: NodeProps<BoxNodeType>) {
  const { view } = useDrawing();
  const { box } = card;
  const isFocus = holds(box, assetKey(view.scope.focus));
  const change = changeOf(box.members);
  return (
    <div
      className={classes(
        "box",
        box.type,
        box.type !== "global" && regionClass(box.members[0].ref.region),
        change,
        {
          service: box.members[0].kind === "endpoint",
          focus: isFocus,
          selected: !view.edge && holds(box, assetKey(view.selected)),
          dimmed: isDimmed,
        },
      )}
      role="group"
      aria-label={boxName(box)}
      data-box={box.id}
    >
      {box.type === "group" ? (
        <GroupBody box={box} />
      ) : (
        <>
          <AssetHeader box={box} change={change} />
          {card.rows.slots > 0 && <ColumnRows card={card} />}
        </>
      )}
      {DIRECTIONS.map((direction) => (
        <Expander key={direction} box={box} direction={direction} />
      ))}
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}
