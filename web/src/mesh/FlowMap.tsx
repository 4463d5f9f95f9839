import type { RegionStatus } from "../api/types";
import { brief } from "../ui/format";
import { regionClass, regionShape } from "../ui/regions";
import { arrow, heightFor, placeOnRing, RADIUS, WIDTH } from "./ring";

export interface Flow {
  from: string;
  to: string;
  consumers: number;
}

interface Props {
  regions: RegionStatus[];
  flows: Flow[];
  chosen?: Flow;
  hrefOf: (flow: Flow) => string;
}

/** A name such as ap-southeast-2 takes two lines. */
function Name({ name }: { name: string }) {
  if (name.length <= 7) return <text y={4}>{name}</text>;
  const dash = name.lastIndexOf("-", 9);
  const cut = name.length <= 9 ? name.length : dash > 0 ? dash + 1 : 9;
  const rest = name.slice(cut);
  return (
    <text className="long" y={-1}>
      {name.slice(0, cut)}
      <tspan x={0} dy={10}>
        {rest.length > 11 ? `${rest.slice(0, 9)}…` : rest}
      </tspan>
    </text>
  );
}

/** The list beside it has the same links, for the keyboard and for screen readers. */
export function FlowMap({ regions, flows, chosen, hrefOf }: Props) {
  const names = [...new Set([...regions.map((it) => it.region), ...flows.map((it) => it.to)])];
  const place = (name: string) => placeOnRing(names.indexOf(name), names.length);
  const behind = regions.filter((it) => it.stale || it.missing).map((it) => it.region);
  const most = Math.max(1, ...flows.map((it) => it.consumers));
  return (
    <svg className="flow-map" viewBox={`0 0 ${WIDTH} ${heightFor(names.length)}`} aria-hidden>
      {flows.map((flow) => {
        const { line, head, label } = arrow(place(flow.from), place(flow.to));
        const text = brief(flow.consumers);
        const width = 14 + 7 * text.length;
        return (
          <a
            key={`${flow.from} ${flow.to}`}
            className={`flow-arrow ${regionClass(flow.from)} ${chosen && flow !== chosen ? "faded" : ""}`}
            href={hrefOf(flow)}
            tabIndex={-1}
          >
            <path d={line} strokeWidth={1.5 + 3.5 * Math.sqrt(flow.consumers / most)} />
            <polygon points={head} />
            <rect x={label.x - width / 2} y={label.y - 10} width={width} height={20} rx={10} />
            <text {...label}>{text}</text>
          </a>
        );
      })}
      {names.map((name) => (
        <g
          key={name}
          className={`flow-region ${regionClass(name)} ${behind.includes(name) ? "behind" : ""}`}
          transform={`translate(${place(name).x} ${place(name).y})`}
        >
          <title>{name}</title>
          <circle r={RADIUS} />
          <path d={regionShape(name)} transform="translate(-5 -20)" />
          <Name name={name} />
        </g>
      ))}
    </svg>
  );
}
