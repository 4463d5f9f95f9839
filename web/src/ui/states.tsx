import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import { AssetLink } from "./links";

const TITLES: Record<string, string> = {
  not_found: "Not found",
  ambiguous: "Which one?",
  too_large: "Too large to show",
  unauthenticated: "Your token is no longer accepted",
  forbidden: "Your token may not see this",
  invalid_input: "The request is not valid",
  rate_limited: "The server is busy",
  unavailable: "The server is not ready",
  unreachable: "No connection",
};

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div className="state" role="status">
      <span className="spinner" />
      <p>{label}…</p>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="state">
      <Inbox size={22} aria-hidden />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const refusal = error instanceof ApiError ? error : undefined;
  return (
    <div className="state failure" role="alert">
      <CircleAlert size={22} aria-hidden />
      <strong>{TITLES[refusal?.code ?? ""] ?? "Something went wrong"}</strong>
      <p>{error.message.replace(/^(dataset|name): /, "")}</p>
      {refusal?.code === "not_found" && refusal.candidates.length > 0 && <h3>Did you mean</h3>}
      {!!refusal?.candidates.length && (
        <ul className="plain">
          {refusal.candidates.map((asset, index) => (
            <li key={index}>
              <AssetLink asset={asset} /> <span className="muted">{asset.namespace}</span>
            </li>
          ))}
        </ul>
      )}
      {retry && !refusal?.candidates.length && (
        <button className="button" onClick={() => void retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

/** A query's loading and error states, and then its answer. */
export function Answered<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (answer: T) => ReactNode;
}) {
  if (query.error) return <Failure error={query.error} retry={query.refetch} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
