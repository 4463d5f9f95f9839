import type { Schemas } from "../api/types";
import { assetHref, jobHref } from "../state/location";
import { KindIcon } from "../ui/KindIcon";
import { fullName } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";

export type Match = Schemas["Match"];

export function matchHref(match: Match): string {
  return match.kind === "job" ? jobHref(match) : assetHref(match);
}

function wordsOf(text: string): string[] {
  return text
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
}

function Marked({ name, words }: { name: string; words: string[] }) {
  if (words.length === 0) return name;
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return name
    .split(new RegExp(`(${pattern})`, "i"))
    .map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part));
}

export function MatchLine({ match, text }: { match: Match; text: string }) {
  const [words, name] = [wordsOf(text), fullName(match)];
  const lacking = words.filter((word) => !name.toLowerCase().includes(word));
  const others = [...(match.aliases ?? []).map((it) => it.name), match.global_name ?? ""];
  const foundAs = others.find((other) => lacking.some((word) => other.toLowerCase().includes(word)));
  return (
    <>
      <KindIcon kind={match.column == null ? match.kind : "column"} />
      <span className="clip match-name" title={name}>
        <Marked name={name} words={words} />
      </span>
      <span className="clip end">
        {foundAs ? (
          <>
            also <Marked name={foundAs} words={words} />
          </>
        ) : (
          match.namespace
        )}
      </span>
      <RegionBadge region={match.region} />
    </>
  );
}
