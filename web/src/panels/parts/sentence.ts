import { words } from "../../ui/format";

/** An API word such as `sql_change`, as a label. */
export function sentence(code: string): string {
  return words(code).replace(/^sql\b|^./, (start) => start.toUpperCase());
}
