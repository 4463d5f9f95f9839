import { X } from "lucide-react";
import type { Ref } from "../../api/types";
import { hrefWith } from "../../state/location";

/** Says what a panel is about, and leads from a column back to its asset. */
export function Subject({ lead, asset: { name, column } }: { lead: string; asset: Ref }) {
  const cleared = hrefWith({ column: null, on: null, near: null, "p.offset": null, "p.cause": null });
  return (
    <div className="row">
      <h2 className="prose">
        <span className="muted">{lead}</span> {name}
      </h2>
      {column != null && (
        <a className="chip accent" href={cleared} aria-label={`Clear the column ${column}`}>
          {column} <X size={11} aria-hidden />
        </a>
      )}
    </div>
  );
}
