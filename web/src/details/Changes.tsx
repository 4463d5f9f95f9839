import type { Schemas } from "../api/types";
import { groupBy } from "../graph/boxes";
import { shortTime } from "../time/instants";
import { classes } from "../ui/classes";
import { count, time, words } from "../ui/format";
import { Gradual } from "../ui/Gradual";
import { AssetLink, JobLink } from "../ui/links";
import { Empty } from "../ui/states";
import { Fact } from "./Fact";

function toneOf(kind: string): string {
  return kind.endsWith("added") ? "good" : /(removed|dropped)$/.test(kind) ? "bad" : "warn";
}

function ChangeCard({ change }: { change: Schemas["Change"] }) {
  const { kind, edge, asset, job, before, after } = change;
  return (
    <div className="inset stack">
      <div className="row">
        <span className={classes("chip", toneOf(kind))}>{words(kind)}</span>
        {change.incompatible && <span className="chip bad">incompatible</span>}
        {change.late && <span className="chip">arrived late</span>}
        <span className="muted">{time(change.time)}</span>
      </div>
      <dl className="facts">
        <Fact name="From">{edge && <AssetLink asset={edge.source} />}</Fact>
        <Fact name={edge ? "To" : "Of"}>
          {(edge ?? asset) && <AssetLink asset={edge?.target ?? asset!} />}
        </Fact>
        <Fact name="Was">{before && <code>{before}</code>}</Fact>
        <Fact name="Now">{after && <code>{after}</code>}</Fact>
        <Fact name="By">{job ? <JobLink job={job} /> : change.operator}</Fact>
      </dl>
    </div>
  );
}

export function Changes({ changes, since }: { changes?: Schemas["Change"][]; since: string }) {
  if (!changes) return <Empty title="The comparison failed">The notice above the graph says why.</Empty>;
  if (changes.length === 0) {
    return (
      <Empty title="Nothing changed">
        No edge, schema or statement in this view differs from {shortTime(since)}.
      </Empty>
    );
  }
  return (
    <>
      <div className="stack">
        <p className="muted">In this view since {shortTime(since)}, between tables and between columns.</p>
        <div className="row">
          {[...groupBy(changes, (it) => it.kind)]
            .sort(([a], [b]) => a.localeCompare(b))
            .map(([kind, { length }]) => (
              <span key={kind} className={classes("chip", toneOf(kind))}>
                {words(kind)}: {count(length)}
              </span>
            ))}
        </div>
      </div>
      <Gradual items={changes} first={20}>
        {(change) => <ChangeCard change={change} />}
      </Gradual>
    </>
  );
}
