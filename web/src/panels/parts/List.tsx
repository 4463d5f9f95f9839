import type { ReactNode } from "react";
import { Section } from "./Section";

interface Props<T> {
  title: string;
  items: T[];
  total?: number;
  aside?: ReactNode;
  children: (item: T) => ReactNode;
}

/** A section that is a list, and is left out while it has nothing to show or to page back to. */
export function List<T>({ items, children, ...head }: Props<T>) {
  if (!items.length && !(head.aside && head.total)) return null;
  return (
    <Section {...head}>
      <ul className="plain items">
        {items.map((item, index) => (
          <li key={index}>{children(item)}</li>
        ))}
      </ul>
    </Section>
  );
}
