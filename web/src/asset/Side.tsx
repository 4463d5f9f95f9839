import { Crosshair, Spline, X } from "lucide-react";
import { useEffect } from "react";

import { Changes } from "../details/Changes";
import { Connections } from "../details/Connections";
import { EdgeDetails } from "../details/EdgeDetails";
import { clearEdge, focusHref, withoutPanelState } from "../graph/actions";
import type { Box } from "../graph/boxes";
import { assetKey } from "../graph/keys";
import type { Loaded } from "../graph/useLineage";
import type { GraphView } from "../graph/view";
import { PANELS } from "../panels";
import { setParams, useParam } from "../state/location";
import { Loading } from "../ui/states";
import { Tabs } from "../ui/Tabs";

interface Props {
  view: GraphView;
  loaded?: Loaded;
  boxes: Box[];
}

export function Side({ view, loaded, boxes }: Props) {
  const { focus, trace, since, asOf } = view.scope;
  const wanted = useParam("panel");
  const hasEdge = !!view.edge;
  // The edge's panel takes the keyboard's focus, and hands it on as it closes.
  useEffect(() => {
    if (!hasEdge) return;
    return () => {
      if (document.activeElement === document.body)
        document.querySelector<HTMLElement>(".side [role=tab][aria-selected=true]")?.focus();
    };
  }, [hasEdge]);
  if (wanted === "none") return null;
  if (view.edge) {
    return (
      <aside className="side" aria-label="Edge">
        <div className="side-head">
          <Spline className="kind-icon" size={15} aria-hidden />
          <h2>Edge</h2>
          <button className="button quiet icon" aria-label="Close" onClick={clearEdge} autoFocus>
            <X size={16} />
          </button>
        </div>
        <div className="side-body" key={JSON.stringify(view.edge)}>
          {loaded ? <EdgeDetails ends={view.edge} loaded={loaded} boxes={boxes} /> : <Loading />}
        </div>
      </aside>
    );
  }

  const key = assetKey(view.selected);
  const asset = trace && assetKey(trace) === key ? trace : view.selected;
  const tabs = [...(since ? [{ id: "changes", title: "Changes" }] : []), ...PANELS];
  const current =
    tabs.find((tab) => tab.id === wanted)?.id ?? (since && key === assetKey(focus) ? "changes" : "overview");
  const Panel = PANELS.find((panel) => panel.id === current)?.component;
  return (
    <aside className="side" aria-label="Selected asset">
      <Tabs
        label="Panels"
        tabs={tabs}
        current={current}
        onChange={(panel) => setParams({ ...withoutPanelState(), panel })}
      />
      <div className="side-body" role="tabpanel" key={`${current} ${key}`}>
        {current === "changes" &&
          (loaded?.scope.since ? (
            <Changes changes={loaded.lineage.changes} since={loaded.scope.since} />
          ) : (
            <Loading />
          ))}
        {Panel && <Panel asset={asset} asOf={asOf} />}
        {current === "overview" && loaded && <Connections assetKey={key} lineage={loaded.lineage} />}
      </div>
      {key !== assetKey(focus) && (
        <div className="side-foot">
          <a className="button" href={focusHref(view.selected)}>
            <Crosshair size={14} aria-hidden /> <span className="clip">Focus on {asset.name}</span>
          </a>
        </div>
      )}
    </aside>
  );
}
