// Why the server believes an edge, a copy or an alias.
import type { Schemas, WalkEdge } from "../api/types";
import { words } from "../ui/format";
import { Gradual } from "../ui/Gradual";
import { AssetLink } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { Section } from "../panels/parts/Section";

const REPORTERS: Record<string, string> = {
  emitter: "The job's OpenLineage events",
  parser: "Parsed from SQL",
  dbt: "Read from dbt's artifacts",
  trace: "Seen in service traces",
  catalog: "Stated by a catalog",
  declared: "Declared through the API or a file",
  operator: "Added by an operator's annotation",
};

export function evidenceOf(edge: WalkEdge): string {
  return REPORTERS[edge.reported_by] ?? words(edge.reported_by);
}

function grounds({ evidence = "", catalog }: { evidence?: string; catalog?: string | null }): string {
  if (!catalog) return `by ${words(evidence)}`;
  const source = catalog === "file" ? "the catalog file" : `the catalog ${catalog}`;
  return evidence === "catalog" ? `by ${source}` : `by ${words(evidence)}, in ${source}`;
}

export function Copies({ details: { copies, global_name } }: { details: Schemas["AssetDetails"] }) {
  return (
    <Section title="Copies" total={copies.length}>
      <p className="muted wrap">Of the global table {global_name}.</p>
      <Gradual items={copies}>
        {(copy) => (
          <>
            <AssetLink asset={copy.asset} />
            <p className="muted wrap">
              {copy.role}, {grounds(copy)}
            </p>
          </>
        )}
      </Gradual>
    </Section>
  );
}

export function JoinedNames({ details: { links } }: { details: Schemas["AssetDetails"] }) {
  if (links.length === 0) return null;
  return (
    <Section title="Joined names" total={links.length}>
      <Gradual items={links} first={3}>
        {(link) => (
          <div className="inset">
            {[link.left, link.right].map(({ region, namespace, name }, index) => (
              <p key={index} className="wrap">
                <RegionBadge region={region} /> {name} <span className="muted">{namespace}</span>
              </p>
            ))}
            <p className="muted wrap">One asset, {grounds(link)}</p>
          </div>
        )}
      </Gradual>
    </Section>
  );
}
