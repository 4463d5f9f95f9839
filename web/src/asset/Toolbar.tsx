import { Check, List, PanelRight, Waypoints, X } from "lucide-react";
import { clearEdge, clearTrace, selectAsset, setHops, toggleOpen } from "../graph/actions";
import { assetKey } from "../graph/keys";
import type { Lineage } from "../graph/lineage";
import { DIRECTIONS, type GraphView } from "../graph/view";
import { ExportMenu } from "../list/ExportMenu";
import { setParams, useParam } from "../state/location";
import { ComparePicker } from "../time/ComparePicker";
import { useShortcuts } from "../ui/hooks";
import { KindIcon } from "../ui/KindIcon";
import { fullName } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { HopStepper } from "./HopStepper";

function Toggle({
  isOn,
  label,
  hint,
  onClick,
}: {
  isOn: boolean;
  label: string;
  hint: string;
  onClick: () => void;
}) {
  return (
    <button className="button quiet toggle" role="switch" aria-checked={isOn} title={hint} onClick={onClick}>
      <span className="toggle-box">{isOn && <Check size={11} strokeWidth={3.5} />}</span>
      {label}
    </button>
  );
}

export function Toolbar({ view, kind, lineage }: { view: GraphView; kind: string; lineage?: Lineage }) {
  const { scope } = view;
  const { focus, hops, trace } = scope;
  const isList = useParam("tab") === "list";
  const hasPanel = useParam("panel") !== "none";
  const toggleIndirect = () => setParams({ indirect: scope.indirect ? "0" : null });
  const togglePanel = () => setParams({ panel: hasPanel ? "none" : null });
  useShortcuts({
    i: toggleIndirect,
    p: togglePanel,
    l: () => setParams({ tab: isList ? null : "list" }),
    c: () => toggleOpen(assetKey(view.selected), view),
    "[": () => setHops("upstream", hops.upstream + 1),
    "]": () => setHops("downstream", hops.downstream + 1),
    Escape: () => (view.edge ? clearEdge() : trace && clearTrace()),
  });
  return (
    <div className="toolbar">
      <div className="toolbar-line">
        <KindIcon kind={kind} />
        <h1 className="clip" title={`${focus.name}\n${focus.namespace}`}>
          <button onClick={() => selectAsset(assetKey(focus))}>{focus.name}</button>
        </h1>
        <RegionBadge region={focus.region} />
        {trace && (
          <button
            className="button on trace"
            title={`Stop lighting the path of ${fullName(trace)}`}
            onClick={clearTrace}
          >
            <span className="clip">
              Path of {trace.column}
              {scope.near && ", within the hops"}
            </span>
            <X size={13} aria-hidden />
          </button>
        )}
        <span className="toolbar-gap" />
        <ComparePicker scope={scope} lineage={lineage} />
        <ExportMenu scope={scope} />
        <button
          className="button quiet icon"
          aria-label="Panel"
          title="Show or hide the panel"
          aria-expanded={hasPanel}
          onClick={togglePanel}
        >
          <PanelRight size={16} />
        </button>
      </div>
      <div className="toolbar-line settings">
        <div className="segments" role="group" aria-label="View">
          <button aria-pressed={!isList} onClick={() => setParams({ tab: null })}>
            <Waypoints size={14} aria-hidden /> Graph
          </button>
          <button aria-pressed={isList} onClick={() => setParams({ tab: "list" })}>
            <List size={14} aria-hidden /> List
          </button>
        </div>
        {DIRECTIONS.map((direction) => (
          <HopStepper key={direction} direction={direction} hops={hops[direction]} lineage={lineage} />
        ))}
        <Toggle
          isOn={scope.indirect}
          label="Indirect edges"
          hint="Filters, joins and groupings, which shape rows but give no value"
          onClick={toggleIndirect}
        />
        {!isList && (
          <Toggle
            isOn={view.fold}
            label="Fold global tables"
            hint="Draw the copies of a global table as one"
            onClick={() => setParams({ fold: view.fold ? null : "1" })}
          />
        )}
        {(scope.calls || !!lineage?.passedCalls) && (
          <Toggle
            isOn={scope.calls}
            label="Calls without data"
            hint="Also follow service calls that carry no known data"
            onClick={() => setParams({ calls: scope.calls ? null : "1" })}
          />
        )}
      </div>
    </div>
  );
}
