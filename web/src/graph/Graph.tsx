import "@xyflow/react/dist/base.css";
import "./boxes.css";
import "./canvas.css";

import { ReactFlowProvider } from "@xyflow/react";
import { useRef } from "react";
import { useSize } from "../ui/hooks";
import { Notice } from "../ui/Notice";
import { Failure, Loading } from "../ui/states";
import type { Box } from "./boxes";
import { Canvas } from "./Canvas";
import { DrawingContext } from "./context";
import { Legend } from "./Legend";
import { useBeyond } from "./useBeyond";
import { useLayout } from "./useLayout";
import type { Loaded } from "./useLineage";
import { useScene } from "./useScene";
import type { GraphView } from "./view";

interface Props {
  view: GraphView;
  loaded: Loaded;
  boxes: Box[];
  isLoading: boolean;
}

export function Graph({ view, loaded, boxes, isLoading }: Props) {
  const touched = useRef<string>(undefined);
  const [frame, size] = useSize();
  const { scene, turn, error: columnsError } = useScene(loaded, boxes, view);
  const { beyond, pending: isLookingOn, error: beyondError, isUnsure } = useBeyond(loaded, view.selected);
  const { placed, isPlacing, error } = useLayout(scene, touched);
  const isBusy = isLoading || isPlacing;
  const isAlone =
    !isBusy &&
    !isLookingOn &&
    loaded.lineage.flows.size === 0 &&
    beyond.upstream.size + beyond.downstream.size === 0;
  if (error) return <Failure error={error} />;
  return (
    <>
      {(beyondError || (isUnsure && loaded.lineage.stops.size === 0)) && (
        <Notice isLimit={!beyondError}>
          The graph may go on where no + shows it.{" "}
          {beyondError?.message ?? "Select an asset to see its neighbours."}
        </Notice>
      )}
      {columnsError && <Notice>Edges between open tables are missing. {columnsError.message}</Notice>}
      <div className="canvas" ref={frame} aria-busy={isBusy}>
        {placed && size ? (
          <DrawingContext value={{ view, beyond, turn }}>
            <ReactFlowProvider>
              <Canvas placed={placed} size={size} touched={touched} />
            </ReactFlowProvider>
          </DrawingContext>
        ) : (
          <Loading label="Laying out" />
        )}
        {placed && isBusy && <span className="spinner canvas-busy" role="status" aria-label="Loading" />}
        {isAlone && (
          <p className="canvas-note">
            No edge leads to or from this asset{view.scope.asOf && " at that time"}
            {!loaded.lineage.complete && ", as far as is known"}.
          </p>
        )}
      </div>
      <Legend scene={placed ?? scene} />
    </>
  );
}
