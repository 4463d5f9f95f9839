import type { JobRef, Ref } from "../api/types";
import { assetHref, jobHref, type Params } from "../state/location";
import { KindIcon } from "./KindIcon";
import { RegionBadge } from "./RegionBadge";

export function fullName(asset: Ref): string {
  return asset.column == null ? asset.name : `${asset.name}.${asset.column}`;
}

export function AssetLink({ asset, kind, params }: { asset: Ref; kind?: string; params?: Params }) {
  return (
    <span className="ref">
      {kind && <KindIcon kind={kind} />}
      <a href={assetHref(asset, params)} title={`${fullName(asset)}\n${asset.namespace}`}>
        {fullName(asset)}
      </a>
      <RegionBadge region={asset.region} />
    </span>
  );
}

export function JobLink({ job }: { job: JobRef }) {
  return (
    <span className="ref">
      <KindIcon kind="job" />
      <a href={jobHref(job)} title={`${job.name}\n${job.namespace}`}>
        {job.name}
      </a>
      <RegionBadge region={job.region} />
    </span>
  );
}
