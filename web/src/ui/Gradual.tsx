import { type ReactNode, useState } from "react";
import { count } from "./format";

const STEP = 100;

interface Props<T> {
  items: readonly T[];
  first?: number;
  className?: string;
  children: (item: T) => ReactNode;
}

/** A list of any length, which says how much of it is not yet shown. */
export function Gradual<T>({ items, first = 8, className = "plain lines", children }: Props<T>) {
  const [limit, setLimit] = useState(first);
  const left = items.length - limit;
  return (
    <ul className={className}>
      {items.slice(0, limit).map((item, index) => (
        <li key={index}>{children(item)}</li>
      ))}
      {left > 0 && (
        <li>
          <button className="text-button" onClick={() => setLimit(limit + STEP)}>
            Show {left > STEP ? `${STEP} of ${count(left)}` : left} more
          </button>
        </li>
      )}
    </ul>
  );
}
