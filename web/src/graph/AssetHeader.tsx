import { ChevronDown, ChevronUp, Globe } from "lucide-react";
import { navigate } from "../state/location";
import { KindIcon } from "../ui/KindIcon";
import { RegionBadge } from "../ui/RegionBadge";
import { focusHref, selectAsset, toggleOpen } from "./actions";
import type { Box } from "./boxes";
import { useDrawing } from "./context";
import { ASSET_CHANGES, CHANGE_SIGNS, titleOf } from "./labels";
import type { Change } from "./lineage";

export function AssetHeader({ box, change }: { box: Box; change?: Change }) {
  const { view } = useDrawing();
  const [asset] = box.members;
  const isGlobal = box.type === "global";
  const [title, place] = isGlobal ? [asset.globalName, `${box.members.length} copies`] : titleOf(asset);
  const opened = box.members.find((it) => view.open.includes(it.key));
  const regions = [...new Set(box.members.map((it) => it.ref.region))];
  return (
    <div className="box-header">
      <button
        className="box-title"
        title={box.members.map(({ ref }) => `${ref.name}\n${ref.region} · ${ref.namespace}`).join("\n\n")}
        onClick={() => selectAsset(asset.key)}
        onDoubleClick={() => navigate(focusHref(asset.ref))}
      >
        <span className="box-line">
          <KindIcon kind={isGlobal ? "global" : asset.kind} />
          <strong className={asset.dropped ? "clip dropped" : "clip"}>{title}</strong>
        </span>
        <span className="box-line box-place">
          {regions.map((region) => (
            <RegionBadge key={region} region={region} />
          ))}
          {!isGlobal && asset.globalName && (
            <Globe size={12} role="img" aria-label={`Copy of ${asset.globalName}`} />
          )}
          <span className="clip">{asset.dropped ? "dropped" : place}</span>
        </span>
      </button>
      {asset.kind !== "endpoint" && (
        <button
          className="box-toggle"
          aria-label="Columns"
          title="Columns"
          aria-expanded={!!opened}
          onClick={() => toggleOpen((opened ?? asset).key, view)}
        >
          {opened ? <ChevronUp size={14} /> : <ChevronDown size={14} />}
        </button>
      )}
      {change && (
        <span className={`box-change ${change}`}>
          {CHANGE_SIGNS[change]} {ASSET_CHANGES[change]}
        </span>
      )}
    </div>
  );
}
