import type { WalkEdge } from "../api/types";
import type { Flow } from "../graph/lineage";
import { classes } from "../ui/classes";
import { count, time, words } from "../ui/format";
import { AssetLink, JobLink } from "../ui/links";
import { evidenceOf } from "./evidence";
import { Fact } from "./Fact";

export const CHANGE_TONES = { added: "good", removed: "bad", changed: "warn" };
const DOUBTS = {
  possible: "The job gave no column lineage, so this is only possible.",
  provisional: "From a run that has not finished.",
  stale: "Not confirmed for several of its job's usual intervals.",
};

export function howOf({ kind, subtypes = [], masking }: WalkEdge): string[] {
  return [kind, ...subtypes, ...(masking ? ["masked"] : [])].map(words);
}

export function FlowCard({ flow: { edge, change } }: { flow: Flow }) {
  return (
    <div className="inset stack">
      <div className="row">
        {change && <span className={classes("chip", CHANGE_TONES[change])}>{change}</span>}
        {howOf(edge).map((word, index) => (
          <span key={index} className="chip accent">
            {word}
          </span>
        ))}
        {edge.crosses_regions && <span className="chip">crosses regions</span>}
      </div>
      <dl className="facts">
        <Fact name="From">
          <AssetLink asset={edge.source} />
        </Fact>
        <Fact name="To">
          <AssetLink asset={edge.target} />
        </Fact>
        <Fact name="Expression">{edge.expression && <code>{edge.expression}</code>}</Fact>
        <Fact name="Operators">{edge.operators?.join(", ")}</Fact>
        <Fact name="Job">{edge.job && <JobLink job={edge.job} />}</Fact>
        <Fact name="Run">{edge.run && <code>{edge.run}</code>}</Fact>
        <Fact name="Evidence">{evidenceOf(edge)}</Fact>
        <Fact name="Spans">{edge.count != null && count(edge.count)}</Fact>
        <Fact name="Since">{edge.valid_from && time(edge.valid_from)}</Fact>
        <Fact name="Until">{edge.valid_to && time(edge.valid_to)}</Fact>
        <Fact name="Last seen">{edge.last_seen && time(edge.last_seen)}</Fact>
      </dl>
      {(["possible", "provisional", "stale"] as const)
        .filter((mark) => edge[mark])
        .map((mark) => (
          <p key={mark} className="warn">
            {DOUBTS[mark]}
          </p>
        ))}
    </div>
  );
}
