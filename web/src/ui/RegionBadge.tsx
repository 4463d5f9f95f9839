import { regionClass, regionShape } from "./regions";

export function RegionMark({ region }: { region: string }) {
  return (
    <svg className={`region-mark ${regionClass(region)}`} viewBox="0 0 10 10" aria-hidden>
      <path d={regionShape(region)} />
    </svg>
  );
}

export function RegionBadge({ region }: { region: string }) {
  if (!region) return null; // a global name
  return (
    <span className={`region-badge ${regionClass(region)}`} title={`Region ${region}`}>
      <RegionMark region={region} />
      {region}
    </span>
  );
}
