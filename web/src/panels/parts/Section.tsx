import "./parts.css";

import type { ReactNode } from "react";
import { count } from "../../ui/format";

interface Props {
  title: string;
  total?: number;
  /** Beside the title, such as a pager. */
  aside?: ReactNode;
  children: ReactNode;
}

export function Section({ title, total, aside, children }: Props) {
  return (
    <section className="stack" aria-label={title}>
      <div className="section-head">
        <h3>
          {title} {total !== undefined && <span className="section-total">{count(total)}</span>}
        </h3>
        {aside}
      </div>
      {children}
    </section>
  );
}
