import type { RegionStatus, Schemas } from "../api/types";
import { State } from "../panels/parts/chips";
import { brief, count, duration, time } from "../ui/format";
import { RegionMark } from "../ui/RegionBadge";
import { regionClass } from "../ui/regions";

type Score = Schemas["QualityScore"];

/** Rounded down, so that 100% means all. */
function percent(ratio: number): string {
  return `${Math.floor(ratio * 1000 + 1e-9) / 10}%`;
}

function Ratio({ name, part, whole, unit }: { name: string; part?: number; whole?: number; unit: string }) {
  const ratio = whole ? (part ?? 0) / whole : undefined;
  return (
    <div className="ratio">
      <span>{name}</span>
      <span className="muted" title={whole ? `${count(part ?? 0)} of ${count(whole)}` : undefined}>
        {whole ? `${brief(part ?? 0, 1e6)} of ${brief(whole, 1e6)} ${unit}` : "not measured yet"}
      </span>
      <strong>{ratio === undefined ? "–" : percent(ratio)}</strong>
      <div className="ratio-bar" aria-hidden>
        <div style={{ width: `${100 * (ratio ?? 0)}%` }} />
      </div>
    </div>
  );
}

/** A node has no lag behind itself, so its own card shows none. */
export function RegionCard({
  region,
  score,
  isOwn,
}: {
  region: RegionStatus;
  score?: Score;
  isOwn: boolean;
}) {
  const state = region.missing ? "missing" : region.stale ? "stale" : "fresh";
  return (
    <section
      className={`card stack region-card ${regionClass(region.region)}`}
      aria-label={`Region ${region.region}`}
    >
      <div className="section-head">
        <h2 className="row">
          <RegionMark region={region.region} /> {region.region}
        </h2>
        {isOwn ? <span className="chip">this node</span> : <State state={state} />}
      </div>
      <dl className="figures">
        {!isOwn && (
          <div>
            <dt>Lag</dt>
            <dd className={region.stale ? "warn" : ""}>
              {region.missing ? "–" : duration(region.lag_seconds)}
            </dd>
          </div>
        )}
        <div>
          <dt>Quality</dt>
          <dd>{score?.score == null ? "–" : percent(score.score)}</dd>
        </div>
        <div>
          <dt>Facts</dt>
          <dd title={count(region.position)}>{brief(region.position)}</dd>
        </div>
      </dl>
      {region.missing && <p className="bad">The catalog expects it, but it has never been heard from.</p>}
      {region.stale && region.as_of && <p className="warn">Answers show it as of {time(region.as_of)}.</p>}
      {score ? (
        <>
          <Ratio name="Coverage" part={score.published_runs} whole={score.due_runs} unit="runs" />
          <Ratio name="Completeness" part={score.known_columns} whole={score.output_columns} unit="columns" />
          <Ratio name="Accuracy" part={score.confirmed_edges} whole={score.checked_edges} unit="edges" />
        </>
      ) : (
        !region.missing && <p className="muted">It has no quality figures yet.</p>
      )}
    </section>
  );
}
