import { UserRound } from "lucide-react";
import { words } from "../../ui/format";

const TONES = new Map([
  ...["ok", "complete", "met", "passed", "fresh", "connected"].map((it) => [it, "good"] as const),
  ...["late", "waiting", "at_risk", "aborted", "stale"].map((it) => [it, "warn"] as const),
  ...["failed", "missed", "missing", "disconnected"].map((it) => [it, "bad"] as const),
  ["running", "accent"] as const,
]);

/** The state of a run, a check, an SLA or a region. */
export function State({ state, prefix }: { state: string; prefix?: string }) {
  return (
    <span className={`chip whole ${TONES.get(state) ?? ""}`}>
      {prefix && `${prefix} `}
      {state === "unknown" ? "cannot tell" : words(state)}
    </span>
  );
}

export function Owners({ owners = [] }: { owners?: (string | { name: string })[] }) {
  const names = new Set(owners.map((owner) => (typeof owner === "string" ? owner : owner.name)));
  return [...names].map((name) => (
    <span key={name} className="chip">
      <UserRound size={11} role="img" aria-label="Owner" />
      {name}
    </span>
  ));
}

export function tagName(key: string, value?: string | null): string {
  return value && value !== "true" ? `${key}=${value}` : key;
}
