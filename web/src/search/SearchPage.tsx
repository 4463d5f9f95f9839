import { useAnswer, useStatus } from "../api/answers";
import { Pager, range, usePage } from "../panels/parts/Pager";
import { setParams, useParam } from "../state/location";
import { count } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { Answered, Empty } from "../ui/states";

import { matchHref, MatchLine } from "./matches";

const PAGE = 25;

function Results({ title, text, columns }: { title: string; text: string; columns: boolean }) {
  const page = usePage(columns ? "columns_offset" : "offset", PAGE);
  const question = { text, columns, region: useParam("in"), ...range(page) };
  const found = useAnswer("/v1/search", question, { keepPrevious: true });
  return (
    <section className="card stack" aria-label={title}>
      <h2>
        {title} {found.data && <span className="chip">{count(found.data.total)}</span>}
      </h2>
      <Answered query={found}>
        {({ results, total }) => (
          <>
            {total === 0 && <Empty title="No matches">A name must contain every word, in any order.</Empty>}
            <div className="choices">
              {results.map((match, index) => (
                <a key={index} className="choice" href={matchHref(match)}>
                  <MatchLine match={match} text={text} />
                </a>
              ))}
            </div>
            <Pager page={page} total={total} />
          </>
        )}
      </Answered>
    </section>
  );
}

export function SearchPage() {
  const text = useParam("text")?.trim() ?? "";
  const region = useParam("in") ?? "";
  const regions = useStatus().data?.regions ?? [];
  useTitle(text || "Search");
  if (!text) return <Empty title="Type part of a name">Press / to search.</Empty>;
  return (
    <div className="page">
      <div className="page-head">
        <h1 className="clip">Matches for “{text}”</h1>
        <select
          className="input"
          aria-label="Region"
          value={region}
          onChange={(event) =>
            setParams({ in: event.target.value || null, offset: null, columns_offset: null })
          }
        >
          <option value="">All regions</option>
          {regions.map((it) => (
            <option key={it.region}>{it.region}</option>
          ))}
        </select>
      </div>
      <div className="halves">
        <Results title="Assets, endpoints and jobs" text={text} columns={false} />
        <Results title="Columns with lineage" text={text} columns />
      </div>
    </div>
  );
}
