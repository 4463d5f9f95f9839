import type { Ref } from "../api/types";
import { assetKey } from "../graph/keys";

const KEY = `lineage-mesh.visits:${location.pathname}`;
const KEPT = 8;

export interface Visit {
  asset: Ref;
  kind: string;
}

export function visits(): Visit[] {
  return JSON.parse(sessionStorage.getItem(KEY) ?? "[]") as Visit[];
}

export function noteVisit({ region, namespace, name }: Ref, kind: string) {
  const asset = { region, namespace, name };
  const others = visits().filter((it) => assetKey(it.asset) !== assetKey(asset));
  sessionStorage.setItem(KEY, JSON.stringify([{ asset, kind }, ...others].slice(0, KEPT)));
}

export function forgetVisits() {
  sessionStorage.removeItem(KEY);
}
