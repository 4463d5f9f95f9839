import { Background, ReactFlow } from "@xyflow/react";
import { type KeyboardEvent, type RefObject, type SyntheticEvent, useMemo } from "react";
import { useShortcuts } from "../ui/hooks";
import { selectEdge } from "./actions";
import { holds } from "./boxes";
import { BoxNode } from "./BoxNode";
import { MIN_ZOOM, type Size } from "./camera";
import { CanvasControls } from "./CanvasControls";
import { useDrawing } from "./context";
import { elementsOf } from "./elements";
import { assetKey } from "./keys";
import { LinkEdge } from "./LinkEdge";
import { neighbour } from "./neighbours";
import { useCamera } from "./useCamera";
import type { Placed } from "./useLayout";

const NODE_TYPES = { box: BoxNode };
const EDGE_TYPES = { link: LinkEdge };

function boxAt({ target }: SyntheticEvent): string | undefined {
  return (target as Element).closest<HTMLElement>("[data-box]")?.dataset.box;
}

function focusBox(id: string | undefined) {
  const boxes = [...document.querySelectorAll<HTMLElement>("[data-box]")];
  boxes
    .find((it) => it.dataset.box === id)
    ?.querySelector("button")
    ?.focus({ preventScroll: true });
}

interface Props {
  placed: Placed;
  size: Size;
  touched: RefObject<string | undefined>;
}

export function Canvas({ placed, size, touched }: Props) {
  const selected = assetKey(useDrawing().view.selected);
  const { nodes, edges } = useMemo(() => elementsOf(placed), [placed]);
  const camera = useCamera(placed, size, selected);
  useShortcuts({
    "+": camera.zoomIn,
    "=": camera.zoomIn,
    "-": camera.zoomOut,
    "0": camera.fit,
    g: () => focusBox(placed.cards.find(({ box }) => holds(box, selected))?.box.id),
  });
  const onKeyDown = (event: KeyboardEvent) => {
    const here = boxAt(event);
    if (!here || event.target instanceof HTMLInputElement || event.altKey || event.metaKey) return;
    const next = neighbour(placed, here, event.key);
    if (!next) return;
    event.preventDefault();
    focusBox(next);
  };
  return (
    <ReactFlow
      aria-label="Lineage graph"
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      minZoom={MIN_ZOOM}
      maxZoom={1.6}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      zoomOnDoubleClick={false}
      paneDragThreshold={4}
      deleteKeyCode={null}
      selectionKeyCode={null}
      panActivationKeyCode={null}
      attributionPosition="top-right"
      onEdgeClick={(_, edge) => selectEdge(edge.data!.link)}
      onKeyDown={onKeyDown}
      onClickCapture={(event) => (touched.current = boxAt(event) ?? touched.current)}
      onFocus={(event) => {
        if (event.target.matches(":focus-visible"))
          camera.reveal(placed.cards.filter(({ box }) => box.id === boxAt(event)));
      }}
    >
      <Background gap={22} size={1.2} />
      <CanvasControls camera={camera} placed={placed} size={size} />
    </ReactFlow>
  );
}
