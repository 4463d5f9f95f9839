import { setParams } from "../state/location";
import { RegionBadge } from "../ui/RegionBadge";
import { count, plural } from "../ui/format";
import { Crossing } from "./LinkEdge";
import { changeOf, type Stroke, strokeOf } from "./links";
import type { Scene } from "./useScene";

const STROKES: Record<Stroke, string> = {
  direct: "data",
  indirect: "filter or join",
  replication: "replication",
  call: "service call",
  possible: "possible",
};

function Sample({ look, label }: { look: string; label: string }) {
  return (
    <span>
      <svg className={`link ${look}`} width={24} height={8} aria-hidden>
        <path className="link-line" d="M1 4H23" />
        {look === "replication" && <path className="link-core" d="M0 4H24" />}
      </svg>
      {label}
    </span>
  );
}

/** Explains only what is on the canvas. */
export function Legend({ scene: { cards, links, tangles } }: { scene: Scene }) {
  const assets = cards.flatMap(({ box }) => box.members);
  const grouped = cards.reduce((sum, { box }) => sum + (box.type === "group" ? box.members.length : 0), 0);
  const regions = [...new Set(assets.map((it) => it.ref.region))].sort();
  const looks = new Set<string | undefined>(
    links.flatMap((link) => [strokeOf(link.flows), changeOf(link.flows)]),
  );
  const crossing = links.flatMap((link) => link.flows).find((flow) => flow.edge.crosses_regions)?.edge;
  return (
    <footer className="legend">
      <strong>
        {plural(assets.length, "asset")}
        {grouped > 0 && `, ${count(grouped)} in groups`}
      </strong>
      <span>
        {regions.map((region) => (
          <RegionBadge key={region} region={region} />
        ))}
      </span>
      {Object.entries({ ...STROKES, added: "added", removed: "removed", changed: "changed" })
        .filter(([look]) => looks.has(look))
        .map(([look, label]) => (
          <Sample key={look} look={look} label={label} />
        ))}
      {links.some((link) => link.flows.every((flow) => flow.edge.stale)) && (
        <Sample look="stale" label="stale" />
      )}
      {links.some((link) => link.flows.every((flow) => flow.isFaint)) && (
        <Sample look="path faint" label="only shapes the rows" />
      )}
      {crossing && (
        <span>
          <svg width={36} height={18} viewBox="-21 -10 42 20" aria-hidden>
            <Crossing from={crossing.source.region} to={crossing.target.region} />
          </svg>
          crosses regions
        </span>
      )}
      {tangles.count > 0 && (
        <span className={tangles.areDrawn ? undefined : "warn"}>
          {plural(tangles.count, "edge")} of groups run sideways or back
          {!tangles.areDrawn && ", and are hidden"}.
          <button
            className="text-button"
            onClick={() => setParams({ tangles: tangles.areDrawn ? null : "1" })}
          >
            {tangles.areDrawn ? "Hide them" : "Draw them too"}
          </button>
        </span>
      )}
    </footer>
  );
}
