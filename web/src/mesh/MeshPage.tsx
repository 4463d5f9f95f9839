import "./mesh.css";

import { useAnswer, useStatus } from "../api/answers";
import type { Schemas } from "../api/types";
import { State } from "../panels/parts/chips";
import { useParam } from "../state/location";
import { plural, time } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Answered, Failure } from "../ui/states";
import { Catalogs } from "./Catalogs";
import { Flows } from "./Flows";
import { IdentityProblems } from "./IdentityProblems";
import { Problems } from "./Problems";
import { QualityGaps } from "./QualityGaps";
import { SLOWLY } from "./refresh";
import { RegionCard } from "./RegionCard";

function Regions({ status }: { status: Schemas["Status"] }) {
  const quality = useAnswer("/v1/quality", { quick: true, limit: 1 }, SLOWLY);
  return (
    <>
      <div className="mesh-regions">
        {status.regions.map((region) => (
          <RegionCard
            key={region.region}
            region={region}
            isOwn={status.role === "node"}
            score={quality.data?.by_region.find((it) => it.region === region.region)}
          />
        ))}
      </div>
      {quality.error && <Failure error={quality.error} retry={quality.refetch} />}
    </>
  );
}

function describe({ role, regions }: Schemas["Status"]): string {
  if (role === "node") return "This node sees only its own region. The aggregator's page shows them all.";
  if (!regions.length)
    return "No region has been heard from. Start a node with the same --nats as this aggregator.";
  const behind = regions.filter((it) => it.stale || it.missing).length;
  return `${plural(regions.length, "region")}, ${behind ? `${behind} behind` : "none behind"}.`;
}

export function MeshPage() {
  const [query, asOf] = [useStatus(), useParam("as_of")];
  useTitle("Mesh");
  return (
    <Answered query={query}>
      {(status) => (
        <div className="page">
          <div className="mesh-head">
            <div>
              <h1>Mesh</h1>
              <p className="muted">
                {describe(status)} {asOf && "This page always shows the present."}
              </p>
            </div>
            <div className="row">
              <span className="chip">
                {status.role} {status.version}
              </span>
              <span className="chip">{status.store} store</span>
              {status.bus === "none" ? (
                <span className="chip">no bus</span>
              ) : (
                <State prefix="bus" state={status.bus} />
              )}
              <span className="muted">
                Updated {time(new Date(query.dataUpdatedAt).toISOString()).slice(11)}
              </span>
            </div>
          </div>
          <Regions status={status} />
          <Problems />
          {status.role !== "node" && status.regions.length > 1 && <Flows regions={status.regions} />}
          <div className="mesh-pair">
            <IdentityProblems />
            <QualityGaps regions={status.regions} />
          </div>
          <Catalogs catalogs={status.catalogs ?? []} />
        </div>
      )}
    </Answered>
  );
}
