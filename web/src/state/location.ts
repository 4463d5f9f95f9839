// All view state is in the fragment, as #/VIEW?NAME=VALUE, so the server needs only one route.
import { useMemo, useSyncExternalStore } from "react";
import type { JobRef, Ref } from "../api/types";

export type View = "" | "search" | "asset" | "job" | "mesh";
export type Params = Record<string, string | readonly string[] | null | undefined>;

// One listener for all: React may render between two, and a view would then ask with the next one's parameters.
const listeners = new Set<() => void>();
addEventListener("hashchange", () => listeners.forEach((listener) => listener()));

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function parse(hash: string) {
  const [, view = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

function format(view: string, params: URLSearchParams, changes: Params): string {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of typeof value === "string" ? [value] : (value ?? [])) params.append(name, each);
  }
  const query = params.toString().replace(/%3A|%2F/g, decodeURIComponent);
  return `#/${view}${query && "?"}${query}`;
}

export function currentParams(): URLSearchParams {
  return parse(location.hash).params;
}

export function useLocation() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** A link to another view. The time being looked at goes along. */
export function href(view: View, params: Params = {}): string {
  return format(view, new URLSearchParams(), { as_of: currentParams().get("as_of"), ...params });
}

/** A link to this view with some parameters changed; null removes one. */
export function hrefWith(changes: Params): string {
  const { view, params } = parse(location.hash);
  return format(view, params, changes);
}

export function assetHref({ region, namespace, name, column }: Ref, params: Params = {}): string {
  return href("asset", { name, namespace, region, column, ...params });
}

export function jobHref({ region, namespace, name }: JobRef): string {
  return href("job", { name, namespace, region });
}

/** With `replace`, Back skips the change, as it should for each letter typed. */
export function navigate(to: string, { replace = false } = {}) {
  if (to === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function setParams(changes: Params, options?: { replace?: boolean }) {
  navigate(hrefWith(changes), options);
}

export function useParam(name: string): string | undefined {
  return useSyncExternalStore(subscribe, () => currentParams().get(name) ?? undefined);
}
