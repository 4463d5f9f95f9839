import { useEffect, useRef } from "react";
import type { Schemas } from "../api/types";
import { useParam } from "../state/location";
import { time } from "../ui/format";
import { AssetLink, fullName } from "../ui/links";
import { Owners, State } from "./parts/chips";
import { List } from "./parts/List";
import { Hops } from "./parts/Path";
import { Section } from "./parts/Section";
import { StageItem } from "./parts/StageItem";

/** What else the causes have hit, and the way back to the source. */
export function Fallout({ diagnosis }: { diagnosis: Schemas["Diagnosis"] }) {
  const { counts, outputs_cause: traced, hops } = diagnosis;
  const isChosen = useParam("p.cause") === String(traced);
  const built = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isChosen) built.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen, traced]);
  return (
    <>
      <List title="Also held up" items={diagnosis.knock_ons} total={counts.knock_ons}>
        {({ stage, sla, cause }) => (
          <StageItem stage={stage}>
            {sla && <State prefix="SLA" state={sla} />}
            {counts.causes > 1 && <span className="chip">cause {cause}</span>}
          </StageItem>
        )}
      </List>
      {(traced || counts.outputs > 0) && (
        <div ref={built}>
          <List
            title={traced ? `Built since cause ${traced}` : "Built since then"}
            items={diagnosis.outputs}
            total={counts.outputs}
          >
            {({ asset, kind, owners, built: at }) => (
              <>
                <AssetLink asset={asset} kind={kind} />
                <div className="item-detail">
                  <Owners owners={owners} />
                  <span className="muted">{at ? `built ${time(at)}` : "has no batch runs"}</span>
                </div>
              </>
            )}
          </List>
          {!counts.outputs && <p className="muted">Nothing has been built since cause {traced}.</p>}
        </div>
      )}
      <List
        title="Other endpoints that read it"
        items={diagnosis.other_endpoints}
        total={counts.other_endpoints}
      >
        {({ endpoint, table, owners }) => (
          <>
            <AssetLink asset={endpoint} kind="endpoint" />
            <div className="item-detail">
              <Owners owners={owners} />
              <span className="muted">reads {fullName(table)}</span>
            </div>
          </>
        )}
      </List>
      {hops.length > 0 && (
        <Section title="From the source">
          <Hops edges={hops} />
        </Section>
      )}
    </>
  );
}
