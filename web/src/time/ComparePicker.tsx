import { GitCompareArrows } from "lucide-react";
import { groupBy } from "../graph/boxes";
import type { Lineage } from "../graph/lineage";
import type { Scope } from "../graph/view";
import { setParams } from "../state/location";
import { plural } from "../ui/format";
import { Gradual } from "../ui/Gradual";
import { Popover } from "../ui/Popover";
import { instantOf, isoOf, shortTime } from "./instants";
import { TimeForm } from "./TimeForm";

/** The times that are worth comparing with: when the edges on screen took their present form. */
function Moments({ lineage, onPick }: { lineage: Lineage; onPick: (time: string) => void }) {
  const times = [...lineage.flows.values()].flatMap(({ edge }) =>
    edge.valid_from ? isoOf(instantOf(edge.valid_from)) : [],
  );
  const moments = [...groupBy(times, (it) => it)].sort(([a], [b]) => b.localeCompare(a));
  if (moments.length === 0) return null;
  return (
    <>
      <h3>Or just before</h3>
      <Gradual items={moments} first={5} className="plain choices moments">
        {([time, edges]) => (
          <button className="choice" onClick={() => onPick(isoOf(instantOf(time) - 1000))}>
            {shortTime(time)} <span className="end">{plural(edges.length, "edge")}</span>
          </button>
        )}
      </Gradual>
    </>
  );
}

export function ComparePicker({ scope: { since, asOf }, lineage }: { scope: Scope; lineage?: Lineage }) {
  const label = (
    <>
      <GitCompareArrows size={14} aria-hidden /> {since ? `Since ${shortTime(since)}` : "Compare"}
    </>
  );
  return (
    <Popover label={label} isOn={!!since}>
      {(close) => {
        const pick = (time: string | null) => {
          setParams({ since: time, panel: null });
          close();
        };
        return (
          <>
            <TimeForm label="Show changes since" value={since} latest={asOf} onPick={pick} />
            {lineage && <Moments lineage={lineage} onPick={pick} />}
            {since && (
              <button className="button" onClick={() => pick(null)}>
                Stop comparing
              </button>
            )}
          </>
        );
      }}
    </Popover>
  );
}
