// Decides what is drawn as one box: an asset, the copies of a global table, or a group in a crowded layer.
import { assetKey, joinKey } from "./keys";
import type { Asset, Lineage } from "./lineage";
import type { GraphView } from "./view";

const BOX_BUDGET = 240;
const WIDEST_LAYER = 12;
const NARROWEST_LAYER = 4;
const FURTHEST_LAYER = 40; // all that lie beyond share one layer, and so are grouped
export const PEELED_AT_ONCE = 10;

export interface Box {
  id: string;
  type: "asset" | "global" | "group";
  /** The first is the one that a click selects. */
  members: [Asset, ...Asset[]];
}

export function holds({ members }: Box, key: string): boolean {
  return members.some((it) => it.key === key);
}

function folded(assets: Asset[], fold: boolean): Box[] {
  const tables = groupBy(assets, (asset) =>
    fold && asset.globalName ? joinKey("global", asset.globalName) : asset.key,
  );
  return [...tables].map(([id, members]) =>
    members.length > 1
      ? { id, type: "global", members: members.sort((a, b) => a.rank - b.rank) }
      : { id: members[0].key, type: "asset", members },
  );
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function layerOf({ members: [{ rank }] }: Box): number {
  return Math.max(-FURTHEST_LAYER, Math.min(FURTHEST_LAYER, rank));
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** What is lit or has changed stays out of groups while there is room, then what leads further. */
function thinned(
  layer: Box[],
  room: number,
  isPinned: (box: Box) => boolean,
  leadsOn: Set<string>,
  peeled: string[],
): Box[] {
  if (layer.length <= room) return layer;
  const kept = new Set(layer.filter(isPinned));
  const wishes = [(it: Asset) => !!it.path, (it: Asset) => !!it.change, (it: Asset) => leadsOn.has(it.key)];
  let left = Math.floor(room / 2);
  for (const wish of wishes) {
    const wanted = layer.filter((box) => !kept.has(box) && box.members.some(wish));
    if (wanted.length > left) continue;
    wanted.forEach((box) => kept.add(box));
    left -= wanted.length;
  }
  const groups = groupBy(
    layer.filter((box) => !kept.has(box)),
    (box) => joinKey("group", `${layerOf(box)}`, box.members[0].ref.region, box.members[0].kind),
  );
  const boxes = [...kept];
  for (const [id, grouped] of groups) {
    const count = PEELED_AT_ONCE * peeled.filter((it) => it === id).length;
    if (count)
      grouped.sort(
        ({ members: [a] }, { members: [b] }) => +!a.path - +!b.path || byName(a.ref.name, b.ref.name),
      );
    const shown = grouped.length - count <= 1 ? grouped.length : count;
    boxes.push(...grouped.slice(0, shown));
    const [first, ...others] = grouped.slice(shown).flatMap((box) => box.members);
    if (first) boxes.push({ id, type: "group", members: [first, ...others] });
  }
  return boxes;
}

export function boxesOf({ assets, flows }: Lineage, view: GraphView): Box[] {
  const { focus, trace, expansions } = view.scope;
  const pinned = new Set([
    ...[focus, view.selected, trace ?? focus].map(assetKey),
    ...expansions.map((it) => it.key),
    ...view.open,
  ]);
  const leadsOn = new Set<string>();
  for (const { source, target } of flows.values()) {
    const [from, to] = [Math.abs(assets.get(source)!.rank), Math.abs(assets.get(target)!.rank)];
    if (from !== to) leadsOn.add(from < to ? source : target);
  }
  const layers = groupBy(folded([...assets.values()], view.fold), layerOf);
  const room = Math.max(NARROWEST_LAYER, Math.min(WIDEST_LAYER, Math.floor(BOX_BUDGET / layers.size)));
  const isPinned = (box: Box) => box.members.some((it) => pinned.has(it.key));
  return [...layers]
    .sort(([a], [b]) => a - b)
    .flatMap(([, layer]) =>
      // Neighbours from one region end up side by side.
      thinned(layer, room, isPinned, leadsOn, view.peeled).sort(
        ({ members: [a] }, { members: [b] }) =>
          byName(a.ref.region, b.ref.region) || byName(a.ref.name, b.ref.name),
      ),
    );
}
