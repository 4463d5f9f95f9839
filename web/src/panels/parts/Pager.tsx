import { ChevronLeft, ChevronRight } from "lucide-react";
import { setParams, useParam } from "../../state/location";
import { count } from "../../ui/format";

export interface Page {
  /** The URL's parameter that holds the offset. */
  param: string;
  limit: number;
  offset: number;
}

export function usePage(param: string, limit = 20): Page {
  const offset = Number(useParam(param));
  return { param, limit, offset: Number.isSafeInteger(offset) && offset > 0 ? offset : 0 };
}

/** For a question to the server. */
export function range({ limit, offset }: Page) {
  return { limit, offset };
}

/** For a list that came whole. */
export function slice<T>(items: T[], { limit, offset }: Page): T[] {
  return items.slice(offset, offset + limit);
}

/** `next` is for a page that the server may end early. */
export function Pager({ page, total, next }: { page: Page; total: number; next?: number | null }) {
  const { param, limit, offset } = page;
  const end = Math.min(total, next ?? offset + limit);
  if (offset === 0 && end === total) return null;
  const previous = Math.max(0, Math.min(offset, total) - limit);
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  const step = (label: string, to: number, isPossible: boolean) => ({
    className: "button quiet icon",
    "aria-label": label,
    "aria-disabled": !isPossible,
    onClick: () => isPossible && setParams({ [param]: to ? String(to) : null }),
  });
  return (
    <div className="list-pager">
      <span aria-live="polite">
        {offset < total ? `${count(offset + 1)}–${count(end)}` : "Past the end"} of {count(total)}
      </span>
      <button {...step("Previous page", previous, offset > 0)}>
        <ChevronLeft size={15} />
      </button>
      <button {...step("Next page", end, end < total)}>
        <ChevronRight size={15} />
      </button>
    </div>
  );
}
