import "./asset.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { answerOptions, queryClient } from "../api/answers";
import { get } from "../api/client";
import { type Ref, type Schemas, selector } from "../api/types";
import { boxesOf } from "../graph/boxes";
import { Graph } from "../graph/Graph";
import { assetKey } from "../graph/keys";
import { startEngine } from "../graph/layout";
import { useLineage } from "../graph/useLineage";
import { useGraphView } from "../graph/view";
import { noteVisit } from "../home/visits";
import { AssetList } from "../list/AssetList";
import { useParam } from "../state/location";
import { useSettled, useTitle } from "../ui/hooks";
import { Notice } from "../ui/Notice";
import { Answered, Empty, Failure, Loading } from "../ui/states";
import { Side } from "./Side";
import { Toolbar } from "./Toolbar";
import { WalkFailure } from "./WalkFailure";

function Workspace({ details: { asset, kind, columns } }: { details: Schemas["AssetDetails"] }) {
  const view = useGraphView(asset, columns.length > 0);
  const isList = useParam("tab") === "list";
  const { loaded: current, error } = useLineage(view.scope);
  const loaded = useSettled(current);
  const boxes = useMemo(() => (loaded ? boxesOf(loaded.lineage, view) : []), [loaded, view]);
  useTitle(asset.name);
  useEffect(() => noteVisit(asset, kind), [asset, kind]);

  const stage = () => {
    if (!loaded || boxes.length === 0)
      return error ? <Failure error={error} /> : <Loading label="Following the edges" />;
    if (isList) return <AssetList loaded={loaded} boxes={boxes} selected={assetKey(view.selected)} />;
    return <Graph view={view} loaded={loaded} boxes={boxes} isLoading={!current} />;
  };
  return (
    <div className="workspace">
      <section className="stage" aria-label="Lineage" aria-busy={!current}>
        <Toolbar view={view} kind={kind} lineage={loaded?.lineage} />
        {error && <WalkFailure error={error} scope={view.scope} />}
        {!!loaded?.lineage.stops.size && (
          <Notice isLimit>
            Too large to draw whole: {[...loaded.lineage.stops].join("; ")}. Export has all of it.
          </Notice>
        )}
        {stage()}
      </section>
      <Side view={view} loaded={loaded} boxes={boxes} />
    </div>
  );
}

function Named({ name, namespace, region }: Partial<Ref>) {
  const asOf = useParam("as_of");
  const question = { dataset: name, namespace, region, as_of: asOf };
  const query = useQuery({
    ...answerOptions("/v1/asset", question),
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      const details = await get("/v1/asset", question, signal);
      // The graph and the panels ask by the full name, and need not wait for the same answer again.
      const inFull = answerOptions("/v1/asset", { ...selector(details.asset), as_of: asOf });
      queryClient.setQueryData(inFull.queryKey, details);
      return details;
    },
  });
  return (
    <Answered query={query}>
      {(details) => <Workspace key={assetKey(details.asset)} details={details} />}
    </Answered>
  );
}

export function AssetPage() {
  const named = { name: useParam("name"), namespace: useParam("namespace"), region: useParam("region") };
  useEffect(() => void startEngine(), []);
  if (!named.name) return <Empty title="No asset is chosen">Press / to search.</Empty>;
  return <Named key={JSON.stringify(named)} {...named} />;
}
