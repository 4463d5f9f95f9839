import { useAnswer } from "../api/answers";
import type { Schemas } from "../api/types";
import { hrefWith } from "../state/location";
import { plural, time, words } from "../ui/format";
import { JobLink } from "../ui/links";
import { Answered } from "../ui/states";
import type { PanelProps } from ".";
import { ColumnLine } from "./Columns";
import { Consumers } from "./parts/Consumers";
import { Difference } from "./parts/Difference";
import { Gaps, Nothing } from "./parts/Gaps";
import { Pager, range, usePage } from "./parts/Pager";
import { Section } from "./parts/Section";
import { Subject } from "./parts/Subject";
import { about } from "./question";

const HITS_LISTED = 10;

function ChangeLine({ change }: { change: Schemas["Change"] }) {
  return (
    <li className="row prose">
      <strong>{change.asset?.column}</strong>
      <span className="muted">{words(change.kind.replace(/^(column|asset)_/, ""))}</span>
      <Difference change={change} />
    </li>
  );
}

/** The impact panel has the whole list, as of just before the change. */
function Hit({ version }: { version: Schemas["SchemaVersion"] }) {
  const { hit = [], hit_total: total = 0 } = version;
  if (!total) return null;
  const before = new Date(Date.parse(version.since) - 1).toISOString();
  return (
    <details className="fold">
      <summary>It hit {plural(total, "consumer")}</summary>
      <Consumers consumers={hit} />
      {total > hit.length && (
        <p className="more">
          <a href={hrefWith({ panel: "impact", as_of: before, "p.offset": null })}>
            See all that depended on it just before
          </a>
        </p>
      )}
    </details>
  );
}

function Version({ version }: { version: Schemas["SchemaVersion"] }) {
  const { number, columns, changes } = version;
  return (
    <article className="version stack" aria-label={`Version ${number}`}>
      <div className="item-line">
        <span className="row">
          <strong>Version {number}</strong>
          {version.incompatible && <span className="chip bad">incompatible</span>}
        </span>
        <span className="item-detail muted">{time(version.since)}</span>
      </div>
      {version.job && <JobLink job={version.job} />}
      {number > 1 && (
        <ul className="plain stack">
          {changes.map((change, index) => (
            <ChangeLine key={index} change={change} />
          ))}
        </ul>
      )}
      <div>
        <Hit version={version} />
        {columns.length > 0 && (
          <details className="fold">
            <summary>{plural(columns.length, "column")}</summary>
            <ul className="plain column-list">
              {columns.map((column) => (
                <li key={column.name}>
                  <div>
                    <ColumnLine column={column} />
                  </div>
                </li>
              ))}
            </ul>
          </details>
        )}
      </div>
    </article>
  );
}

export function SchemaHistory(props: PanelProps) {
  const page = usePage("p.offset", 10);
  const question = { ...about(props), ...range(page), runs_limit: 1, hit_limit: HITS_LISTED };
  const query = useAnswer("/v1/history", question, { keepPrevious: true });
  return (
    <>
      <Subject lead="Schema history of" asset={props.asset} />
      <Answered query={query}>
        {(history) => (
          <>
            <Gaps answer={history} doubt="whether this is all that changed and was hit" />
            {history.total ? (
              <Section
                title="Versions"
                total={history.total}
                aside={<Pager page={page} total={history.total} next={history.next_offset} />}
              >
                {history.versions.map((version) => (
                  <Version key={version.number} version={version} />
                ))}
              </Section>
            ) : (
              <Nothing
                answer={history}
                title={
                  props.asset.column == null ? "No schema has been reported" : "No schema has had this column"
                }
              />
            )}
          </>
        )}
      </Answered>
    </>
  );
}
