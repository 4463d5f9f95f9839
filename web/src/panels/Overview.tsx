import { useAnswer } from "../api/answers";
import { type Schemas, selector } from "../api/types";
import { Fact } from "../details/Fact";
import { count, time } from "../ui/format";
import { KindIcon } from "../ui/KindIcon";
import { RegionBadge } from "../ui/RegionBadge";
import { Answered } from "../ui/states";
import type { PanelProps } from ".";
import { Columns } from "./Columns";
import { Identity } from "./Identity";
import { Owners, tagName } from "./parts/chips";
import { Gaps } from "./parts/Gaps";
import { sentence } from "./parts/sentence";

function Facts({ details }: { details: Schemas["AssetDetails"] }) {
  const tags = details.tags.filter((tag) => tag.column == null);
  const facts: [string, string | null | undefined][] = [
    ["First seen", details.first_seen && time(details.first_seen)],
    ["Last seen", details.last_seen && time(details.last_seen)],
    ...Object.entries(details.statistics).map(([name, value]): [string, string] => [
      sentence(name),
      count(value),
    ]),
  ];
  return (
    <dl className="facts">
      <dt>Namespace</dt>
      <dd>{details.asset.namespace}</dd>
      <dt>Owners</dt>
      <dd className="row">
        {details.owners.length ? (
          <Owners owners={details.owners} />
        ) : (
          <span className="muted">None known</span>
        )}
      </dd>
      {tags.length > 0 && (
        <>
          <dt>Tags</dt>
          <dd className="row">
            {tags.map(({ key, value }, index) => (
              <span key={index} className="chip accent">
                {tagName(key, value)}
              </span>
            ))}
          </dd>
        </>
      )}
      {facts.map(([name, value]) => (
        <Fact key={name} name={name}>
          {value}
        </Fact>
      ))}
    </dl>
  );
}

export function Overview({ asset, asOf }: PanelProps) {
  const query = useAnswer("/v1/asset", { ...selector(asset), as_of: asOf });
  return (
    <Answered query={query}>
      {(details) => (
        <>
          <div className="stack">
            <h2 className="overview-name">{details.asset.name}</h2>
            <div className="row muted">
              <KindIcon kind={details.kind} />
              <span aria-hidden>{sentence(details.kind)} in</span>
              <RegionBadge region={details.asset.region} />
              {details.dropped_at && <span className="chip bad">Dropped {time(details.dropped_at)}</span>}
            </div>
            {details.description && <p className="prose">{details.description}</p>}
          </div>
          <Gaps answer={details} doubt="whether this is all" />
          <Facts details={details} />
          <Identity details={details} />
          <Columns details={details} selected={asset.column} />
        </>
      )}
    </Answered>
  );
}
