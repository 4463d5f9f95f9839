import type { ReactNode } from "react";
import type { Schemas } from "../../api/types";
import { time } from "../../ui/format";
import { AssetLink } from "../../ui/links";
import { Owners, State } from "./chips";

export function Uncertain() {
  return (
    <span className="chip warn" title="Its region is stale, or its runs of that time are archived">
      uncertain
    </span>
  );
}

/** An asset on its way to landing. */
export function StageItem({ stage, children }: { stage: Schemas["Stage"]; children?: ReactNode }) {
  return (
    <>
      <div className="item-line">
        <AssetLink asset={stage.asset} />
        <State state={stage.state} />
      </div>
      <div className="item-detail">
        {stage.uncertain && <Uncertain />}
        {children}
        <Owners owners={stage.owners} />
        {stage.expected && <span className="muted">expected {time(stage.expected)}</span>}
      </div>
    </>
  );
}
