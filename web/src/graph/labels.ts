import type { Box } from "./boxes";
import type { Asset, Change } from "./lineage";
import { plural } from "../ui/format";

const FITTING_TITLE = 17;
const FITTING_PLACE = 18;
const FITTING_ROW = 22;

export const CHANGE_SIGNS: Record<Change, string> = { added: "+", removed: "−", changed: "~" };

/** An asset that enters or leaves the lineage of another need not have been made or dropped. */
export const ASSET_CHANGES: Record<Change, string> = {
  added: "entered",
  removed: "left",
  changed: "changed",
};

/** The part of a name that tells it from its neighbours, and where it lives. */
export function titleOf({ ref: { name, namespace }, kind }: Asset): [title: string, place: string] {
  const [system = "", host = ""] = namespace.split("://");
  if (kind === "endpoint") return [name, host || system];
  const [, parent, last] = (name.includes("/") ? /^(.*)\/([^/]+)$/s : /^(.*)\.([^.]+)$/s).exec(name) ?? [];
  const isQualified = parent && last && name.length > FITTING_TITLE;
  if (!isQualified) return [name, system];
  const place = `${parent} · ${system}`;
  return [last, place.length > FITTING_PLACE ? parent : place];
}

/** Without its parameters, where they would not fit beside the column's name. */
export function briefType(column: string, type: string): string {
  return column.length + type.length > FITTING_ROW ? type.replace(/\s*[(<].*/s, "") : type;
}

export function groupTitle({ members }: Box): string {
  return plural(members.length, members[0].kind);
}

export function boxName(box: Box): string {
  const [{ ref, globalName }] = box.members;
  if (box.type === "global") return `${globalName}, global table`;
  return `${box.type === "group" ? groupTitle(box) : ref.name} in ${ref.region}`;
}
