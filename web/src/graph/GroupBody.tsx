import { Layers } from "lucide-react";
import { count } from "../ui/format";
import { RegionBadge } from "../ui/RegionBadge";
import { listGroup, peelGroup } from "./actions";
import { type Box, PEELED_AT_ONCE } from "./boxes";
import { CHANGE_SIGNS, groupTitle } from "./labels";

export function GroupBody({ box }: { box: Box }) {
  const { id, members } = box;
  const lit = members.filter((it) => it.path).length;
  const changes = Object.entries(CHANGE_SIGNS).flatMap(([change, sign]) => {
    const changed = members.filter((it) => it.change === change).length;
    return changed ? [`${sign}${count(changed)}`] : [];
  });
  return (
    <>
      <div className="box-header">
        <button className="box-title" onClick={() => listGroup(id)}>
          <span className="box-line">
            <Layers className="kind-icon" size={15} aria-hidden />
            <strong className="clip">{groupTitle(box)}</strong>
          </span>
          <span className="box-line box-place">
            <RegionBadge region={members[0].ref.region} />
            <span className="clip">
              {lit ? `${count(lit)} on the path` : changes.join("  ") || "grouped"}
            </span>
          </span>
        </button>
      </div>
      <div className="box-bar group-actions">
        <button onClick={() => peelGroup(id)}>Show {Math.min(PEELED_AT_ONCE, members.length)}</button>
        <button onClick={() => listGroup(id)}>List all</button>
      </div>
    </>
  );
}
