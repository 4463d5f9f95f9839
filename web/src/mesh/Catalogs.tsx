import type { Schemas } from "../api/types";
import { duration, plural } from "../ui/format";
import { RegionBadge } from "../ui/RegionBadge";
import { Card } from "./Card";

export function Catalogs({ catalogs }: { catalogs: Schemas["CatalogStatus"][] }) {
  if (!catalogs.length) return null;
  return (
    <Card title="Live catalogs">
      <ul className="plain items">
        {catalogs.map(({ name, region, type, tables, age_seconds: age, failure }) => (
          <li key={`${region} ${name}`}>
            <div className="item-line">
              <span className="row">
                <strong>{name}</strong> <RegionBadge region={region} /> <span className="chip">{type}</span>
              </span>
              <span className={age == null ? "warn" : "muted"}>
                {age == null ? "Never read whole" : `${plural(tables, "table")}, read ${duration(age)} ago`}
              </span>
            </div>
            {failure && <p className="bad">{failure}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
