import { MiniMap, Panel, useViewport } from "@xyflow/react";
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, Maximize, Minus, Plus } from "lucide-react";
import { regionClass } from "../ui/regions";
import type { BoxNodeType } from "./BoxNode";
import { groupBy } from "./boxes";
import { boundsOf, isInView, sideOff, type Size } from "./camera";
import type { Camera } from "./useCamera";
import type { Placed } from "./useLayout";

const ARROWS = { left: ArrowLeft, right: ArrowRight, top: ArrowUp, bottom: ArrowDown };

const regionOf = (node: BoxNodeType) => regionClass(node.data.card.box.members[0].ref.region);

export function CanvasControls({ camera, placed, size }: { camera: Camera; placed: Placed; size: Size }) {
  const viewport = useViewport();
  const offscreen = groupBy(placed.cards, (card) => sideOff(boundsOf([card], placed), viewport, size));
  const buttons = [
    ["Zoom out", Minus, camera.zoomOut],
    ["Zoom in", Plus, camera.zoomIn],
    ["Fit the whole graph", Maximize, camera.fit],
  ] as const;
  return (
    <>
      {[...offscreen].map(([side, cards]) => {
        if (!side) return null;
        const Arrow = ARROWS[side];
        return (
          <button key={side} className={`button offscreen ${side}`} onClick={() => camera.reveal(cards)}>
            <Arrow size={13} aria-hidden /> {cards.length} off screen
          </button>
        );
      })}
      <Panel position="bottom-left" className="zoom">
        {buttons.map(([label, Icon, act]) => (
          <button key={label} className="button quiet icon" aria-label={label} title={label} onClick={act}>
            <Icon size={14} />
          </button>
        ))}
      </Panel>
      {!isInView(camera.everything, viewport, size) && (
        <MiniMap
          pannable
          nodeClassName={regionOf}
          nodeBorderRadius={14}
          ariaLabel="Overview"
          style={{ width: 190, height: 100 }}
        />
      )}
    </>
  );
}
