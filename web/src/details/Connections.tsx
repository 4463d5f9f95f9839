import { useMemo } from "react";
import { selectEdge } from "../graph/actions";
import { byName, groupBy } from "../graph/boxes";
import type { Lineage } from "../graph/lineage";
import { Gradual } from "../ui/Gradual";
import { KindIcon } from "../ui/KindIcon";
import { RegionBadge } from "../ui/RegionBadge";
import { Section } from "../panels/parts/Section";

const SIDES = [
  ["Edges in, in this view", "target", "source"],
  ["Edges out, in this view", "source", "target"],
] as const;

/** The drawn edges of an asset, which is also how a keyboard reaches them. */
export function Connections({ assetKey, lineage }: { assetKey: string; lineage: Lineage }) {
  const sides = useMemo(
    () =>
      SIDES.map(([title, near, far]) => {
        const own = [...lineage.flows.values()].filter((flow) => flow[near] === assetKey);
        return {
          title,
          far,
          neighbours: [...groupBy(own, (flow) => flow[far])].sort(([a], [b]) => byName(a, b)),
        };
      }),
    [assetKey, lineage],
  );
  return sides.map(({ title, far, neighbours }) => {
    if (neighbours.length === 0) return null;
    return (
      <Section key={title} title={title} total={neighbours.length}>
        <Gradual items={neighbours} first={5} className="plain choices">
          {([, [flow]]) => {
            const { ref, kind } = lineage.assets.get(flow[far])!;
            return (
              <button
                className="choice"
                title={ref.name}
                onClick={() => selectEdge({ from: flow.source, to: flow.target })}
              >
                <KindIcon kind={kind} />
                <span className="clip">{ref.name}</span>
                <RegionBadge region={ref.region} />
                <span className="clip end">{flow.edge.job?.name ?? flow.edge.kind}</span>
              </button>
            );
          }}
        </Gradual>
      </Section>
    );
  });
}
