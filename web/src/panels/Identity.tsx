import type { Ref, Schemas } from "../api/types";
import { assetKey } from "../graph/keys";
import { words } from "../ui/format";
import { AssetLink } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { Pager, slice, usePage } from "./parts/Pager";
import { Section } from "./parts/Section";

function Evidence({ of, asset }: { of?: { evidence?: string; catalog?: string | null }; asset: Ref }) {
  const source = of?.catalog === "file" ? "the catalog file" : of?.catalog;
  const parts = [of?.evidence === "catalog" && source ? "" : words(of?.evidence ?? ""), source];
  const evidence = parts.filter(Boolean).join(" in ");
  return (
    <p className="item-detail muted">
      {asset.namespace}
      {evidence && ` · evidence: ${evidence}`}
    </p>
  );
}

/** An asset's other names, its copies, and what only looks like it. */
export function Identity({ details }: { details: Schemas["AssetDetails"] }) {
  const { copies, links, lookalikes } = details;
  const aliases = details.asset.aliases ?? [];
  const page = usePage("p.names", 5);
  return (
    <>
      {aliases.length > 0 && (
        <Section title="Other names" aside={<Pager page={page} total={aliases.length} />}>
          <ul className="plain items">
            {slice(aliases, page).map((alias, index) => (
              <li key={index}>
                <span className="row">
                  {alias.name} <RegionBadge region={alias.region} />
                </span>
                <Evidence
                  asset={alias}
                  of={links.find((it) => [it.left, it.right].map(assetKey).includes(assetKey(alias)))}
                />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {copies.length > 0 && (
        <Section
          title="Copies"
          aside={<span className="chip accent">global table {details.global_name}</span>}
        >
          <ul className="plain items">
            {copies.map((copy, index) => (
              <li key={index}>
                <div className="item-line">
                  <AssetLink asset={copy.asset} />
                  <span className="chip whole">{copy.role}</span>
                </div>
                <Evidence asset={copy.asset} of={copy} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {lookalikes.length > 0 && (
        <Section title="Same name, but not joined">
          <ul className="plain items">
            {lookalikes.map((asset, index) => (
              <li key={index}>
                <AssetLink asset={asset} />
                <Evidence asset={asset} />
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
