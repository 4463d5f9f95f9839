import { retryFailed } from "../api/answers";
import { ApiError } from "../api/client";
import type { Scope } from "../graph/view";
import { setParams } from "../state/location";
import { Notice } from "../ui/Notice";

export function WalkFailure({ error, scope }: { error: Error; scope: Scope }) {
  const canShorten = error instanceof ApiError && error.code === "too_large" && scope.trace && !scope.near;
  const action = (
    <button className="text-button" onClick={canShorten ? () => setParams({ near: "1" }) : retryFailed}>
      {canShorten ? "Light the path only within the hops" : "Try again"}
    </button>
  );
  return <Notice actions={action}>Part of this view is missing: {error.message}</Notice>;
}
