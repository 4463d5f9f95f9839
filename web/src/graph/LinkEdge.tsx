import type { Edge, EdgeProps } from "@xyflow/react";
import { classes } from "../ui/classes";
import { regionClass, regionShape } from "../ui/regions";
import { useDrawing } from "./context";
import type { Curve } from "./curves";
import { assetKey } from "./keys";
import { CHANGE_SIGNS } from "./labels";
import { changeOf, type Link, strokeOf } from "./links";

export type LinkEdgeType = Edge<
  { link: Link; curve: Curve; isDimmed: boolean; marksCrossing: boolean },
  "link"
>;

export function Crossing({ from, to }: { from: string; to: string }) {
  return (
    <g className="crossing">
      <title>{`Crosses from ${from} to ${to}`}</title>
      <rect x={-20} y={-9} width={40} height={18} rx={9} />
      <path className={regionClass(from)} d={regionShape(from)} transform="translate(-14.5 -4) scale(.8)" />
      <path className="crossing-arrow" d="M-1.5 -3l3 3l-3 3" />
      <path className={regionClass(to)} d={regionShape(to)} transform="translate(6.5 -4) scale(.8)" />
    </g>
  );
}

export function LinkEdge({ data }: EdgeProps<LinkEdgeType>) {
  const { edge: chosen, selected } = useDrawing().view;
  const { link, curve, isDimmed, marksCrossing } = data!;
  const change = changeOf(link.flows);
  const crossing = marksCrossing ? link.flows.find((flow) => flow.edge.crosses_regions)?.edge : undefined;
  const isChosen = (["from", "to", "fromColumn", "toColumn"] as const).every(
    (end) => chosen?.[end] === link[end],
  );
  return (
    <g
      className={classes("link", strokeOf(link.flows), link.level, change, {
        dimmed: isDimmed,
        faint: link.flows.every((flow) => flow.isFaint),
        chosen: isChosen,
        near: !chosen && [link.from, link.to].includes(assetKey(selected)),
        stale: link.flows.every((flow) => flow.edge.stale),
      })}
    >
      <path className="link-target" d={curve.path} />
      <path className="link-line" d={curve.path} />
      {strokeOf(link.flows) === "replication" && <path className="link-core" d={curve.path} />}
      <path className="link-arrow" d={curve.arrow} />
      <g transform={`translate(${curve.label.x} ${curve.label.y})`}>
        {crossing && <Crossing from={crossing.source.region} to={crossing.target.region} />}
        {change && (
          <g className="link-change" transform={crossing && "translate(0 -16)"}>
            <circle r={7} />
            <text>{CHANGE_SIGNS[change]}</text>
          </g>
        )}
      </g>
    </g>
  );
}
