// The rows of the list, as its filters and order in the URL have them.
import { type Box, byName } from "../graph/boxes";
import { ASSET_CHANGES } from "../graph/labels";
import type { Asset } from "../graph/lineage";
import { DIRECTIONS } from "../graph/view";

export interface Field {
  title: string;
  value: (asset: Asset) => string | number;
}

function sideOf({ hops }: Asset): string {
  if (hops.upstream === 0) return "start";
  return DIRECTIONS.filter((it) => hops[it] !== undefined).join(" and ") || "aside";
}

const FIELDS = {
  name: { title: "Name", value: (it) => it.ref.name },
  region: { title: "Region", value: (it) => it.ref.region },
  kind: { title: "Kind", value: (it) => it.kind },
  namespace: { title: "Namespace", value: (it) => it.ref.namespace },
  side: { title: "Side", value: sideOf },
  hops: {
    title: "Hops",
    value: ({ hops }) => (DIRECTIONS.some((it) => it in hops) ? Math.min(...Object.values(hops)) : ""),
  },
  path: {
    title: "On the path",
    value: ({ path }) => (path ? [...path.values()].map((it) => it.name).join(", ") || "(whole)" : ""),
  },
  change: { title: "Change", value: (it) => (it.change ? ASSET_CHANGES[it.change] : "") },
} satisfies Record<string, Field>;

export type Fields = [id: string, field: Field][];

export function fieldsOf(hasPath: boolean, hasChanges: boolean): Fields {
  return Object.entries(FIELDS).filter(
    ([id]) => (id !== "path" || hasPath) && (id !== "change" || hasChanges),
  );
}

/** `order` is a field's id, with a minus before it for descending. */
export function sorted(assets: Asset[], order: string): Asset[] {
  const [, { value }] = Object.entries<Field>(FIELDS).find(([id]) => id === order.replace(/^-/, "")) ?? [
    "",
    FIELDS.hops,
  ];
  const sign = order.startsWith("-") ? -1 : 1;
  return assets
    .map((asset) => ({ asset, text: `${value(asset)}` }))
    .sort(
      (a, b) =>
        +!a.text - +!b.text ||
        (a.text === b.text ? byName(a.asset.ref.name, b.asset.ref.name) : sign * byName(a.text, b.text)),
    )
    .map(({ asset }) => asset);
}

export interface Filters {
  text?: string;
  side?: string;
  region?: string;
  kind?: string;
  group?: Box;
}

export function filtered(assets: Asset[], { text = "", side, region, kind, group }: Filters): Asset[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const members = group && new Set(group.members);
  return assets.filter(
    (asset) =>
      (!region || asset.ref.region === region) &&
      (!kind || asset.kind === kind) &&
      (!side ||
        (side === "on the path" ? !!asset.path : DIRECTIONS.some((it) => it === side && asset.hops[it]))) &&
      (!members || members.has(asset)) &&
      words.every((word) => `${asset.ref.name} ${asset.ref.namespace}`.toLowerCase().includes(word)),
  );
}
