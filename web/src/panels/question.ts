import { selector } from "../api/types";
import type { PanelProps } from ".";

/** The parameters that ask about a panel's asset or column, at its time. */
export function about({ asset, asOf }: PanelProps) {
  return { ...selector(asset), column: asset.column ?? undefined, as_of: asOf };
}
