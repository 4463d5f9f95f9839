import "./home.css";

import { useStatus } from "../api/answers";
import type { RegionStatus } from "../api/types";
import { SearchBox } from "../search/SearchBox";
import { href } from "../state/location";
import { duration, plural } from "../ui/format";
import { AssetLink } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { MostUsed } from "./MostUsed";
import { visits } from "./visits";

function Freshness({ region }: { region: RegionStatus }) {
  if (region.missing) return <span className="chip bad">never heard from</span>;
  if (region.stale) return <span className="chip warn">{duration(region.lag_seconds)} behind</span>;
  return <span className="chip good">up to date</span>;
}

export function HomePage() {
  const { regions = [], role } = useStatus().data ?? {};
  const recent = visits();
  return (
    <div className="page">
      <div className="hero">
        <h1>Where does it come from, and what depends on it?</h1>
        <p className="muted">
          {role === "node"
            ? `This node knows what ${regions[0]?.region ?? "its region"} reports. The aggregator has every region.`
            : `One graph of tables, columns and services, stitched from ${plural(regions.length, "region")}.`}
        </p>
        <SearchBox isLarge />
      </div>
      <div className="home">
        <MostUsed />
        <div className="stack">
          <section className="card stack" aria-label="Regions">
            <div className="page-head">
              <h2>Regions</h2>
              <a href={href("mesh")}>Details</a>
            </div>
            {regions.length === 0 && <p className="muted">No node has reported yet.</p>}
            {regions.map((region) => (
              <div key={region.region} className="page-head">
                <RegionBadge region={region.region} />
                <Freshness region={region} />
              </div>
            ))}
          </section>
          <section className="card stack" aria-label="Recently viewed">
            <h2>Recently viewed</h2>
            {recent.length === 0 && (
              <p className="muted">The assets that you open in this tab appear here.</p>
            )}
            {recent.map(({ asset, kind }, index) => (
              <AssetLink key={index} asset={asset} kind={kind} />
            ))}
          </section>
        </div>
      </div>
    </div>
  );
}
