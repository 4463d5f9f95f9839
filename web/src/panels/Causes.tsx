import type { Schemas } from "../api/types";
import { hrefWith } from "../state/location";
import { time } from "../ui/format";
import { AssetLink, JobLink } from "../ui/links";
import { Owners } from "./parts/chips";
import { Difference } from "./parts/Difference";
import { List } from "./parts/List";
import { Path } from "./parts/Path";
import { StageItem, Uncertain } from "./parts/StageItem";
import { sentence } from "./parts/sentence";

function Cause({ cause, isTraced }: { cause: Schemas["RootCause"]; isTraced: boolean }) {
  return (
    <>
      <div className="item-line">
        <span className="row">
          <span className="rank">{cause.rank}</span>
          <strong>{sentence(cause.kind)}</strong>
          {cause.blocking && <span className="chip bad">blocking</span>}
          {cause.uncertain && <Uncertain />}
        </span>
        <span className="item-detail muted">{time(cause.time)}</span>
      </div>
      <AssetLink asset={cause.asset} />
      {cause.job && <JobLink job={cause.job} />}
      <p>
        It {cause.what}
        {cause.error_class && (
          <>
            : <code className="bad">{cause.error_class}</code>
          </>
        )}
      </p>
      {cause.run && <code className="muted">run {cause.run}</code>}
      <div className="item-detail">
        <Owners owners={cause.owners} />
        {cause.change && !isTraced && (
          <a href={hrefWith({ "p.cause": String(cause.rank) })}>What was built since</a>
        )}
        {(cause.path?.length ?? 0) > 1 && <Path edges={cause.path} />}
      </div>
    </>
  );
}

/** What happened upstream. */
export function Causes({ diagnosis }: { diagnosis: Schemas["Diagnosis"] }) {
  const { counts, state } = diagnosis;
  const isHeldUp = ["waiting", "late", "failed"].includes(state);
  return (
    <>
      <List title="Likely causes" items={diagnosis.causes} total={counts.causes}>
        {(cause) => <Cause cause={cause} isTraced={cause.rank === diagnosis.outputs_cause} />}
      </List>
      <List title="Blocking chain" items={isHeldUp ? diagnosis.chain : []}>
        {(stage) => <StageItem stage={stage} />}
      </List>
      <List title="Changes upstream" items={diagnosis.changes} total={counts.changes}>
        {(change) => (
          <>
            {change.asset && <AssetLink asset={change.asset} />}
            <p className="item-detail muted">
              {sentence(change.kind)}, {time(change.time)}
            </p>
            <Difference change={change} />
          </>
        )}
      </List>
    </>
  );
}
