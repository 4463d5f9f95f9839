import type { Schemas } from "../../api/types";
import { time } from "../../ui/format";
import { AssetLink, fullName, JobLink } from "../../ui/links";
import { Owners } from "./chips";
import { Path } from "./Path";

export const USES = {
  copy: "Holds the data",
  filter: "Only filters or joins",
  possible: "Possibly affected",
};

function Consumer({ consumer }: { consumer: Schemas["Affected"] }) {
  const { asset, job, kind, use, last_read } = consumer;
  const isJob = job && (kind === "reader" || !asset);
  return (
    <li>
      {isJob ? <JobLink job={job} /> : asset && <AssetLink asset={asset} kind={kind} />}
      <div className="item-detail">
        {use !== "copy" && <span className={`chip ${use === "possible" ? "warn" : ""}`}>{USES[use]}</span>}
        {consumer.sla && <span className="chip accent">SLA</span>}
        <Owners owners={consumer.owners} />
        {isJob && asset && (
          <span className="muted">
            Reads {fullName(asset)}
            {last_read && `, last at ${time(last_read)}`}
          </span>
        )}
        <Path edges={consumer.path} />
      </div>
    </li>
  );
}

export function Consumers({ consumers }: { consumers: Schemas["Affected"][] }) {
  return (
    <ul className="plain items">
      {consumers.map((it) => (
        <Consumer key={JSON.stringify([it.kind, it.asset, it.job])} consumer={it} />
      ))}
    </ul>
  );
}
