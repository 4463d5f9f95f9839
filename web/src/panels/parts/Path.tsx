import { useState } from "react";
import type { WalkEdge } from "../../api/types";
import { plural, words } from "../../ui/format";
import { AssetLink } from "../../ui/links";

export function Hops({ edges }: { edges: WalkEdge[] }) {
  if (!edges[0]) return null;
  return (
    <ol className="plain hops">
      <li>
        <AssetLink asset={edges[0].source} />
      </li>
      {edges.map((edge, index) => (
        <li key={index}>
          <p className="muted">
            {edge.possible ? "possibly" : words(edge.kind)}
            {edge.job && `, by ${edge.job.name}`}
          </p>
          <AssetLink asset={edge.target} />
        </li>
      ))}
    </ol>
  );
}

/** The proof of a finding, folded away. */
export function Path({ edges = [] }: { edges?: WalkEdge[] }) {
  const [isOpen, setOpen] = useState(false);
  if (!edges[0]) return null;
  if (edges.length === 1) {
    return (
      <span className="ref muted">
        from <AssetLink asset={edges[0].source} />
      </span>
    );
  }
  return (
    <details className="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Path of {plural(edges.length, "hop")}</summary>
      {isOpen && <Hops edges={edges} />}
    </details>
  );
}
