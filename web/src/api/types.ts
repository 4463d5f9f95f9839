import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Ref = Schemas["Ref"];
export type JobRef = Schemas["JobRef"];
export type WalkNode = Schemas["Node"];
export type WalkEdge = Schemas["Edge"];
export type Gap = Schemas["Gap"];
export type RegionStatus = Schemas["RegionStatus"];
/** What every answer says of its own freshness. */
export type Summary = Pick<Schemas["Status"], "scope" | "complete" | "gaps" | "regions">;

/** The query parameters that name exactly this asset. */
export function selector(asset: Ref) {
  return { dataset: asset.name, namespace: asset.namespace, region: asset.region };
}
