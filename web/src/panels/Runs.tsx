import { useAnswer } from "../api/answers";
import { type Schemas, selector } from "../api/types";
import { count, duration, time } from "../ui/format";
import { JobLink } from "../ui/links";
import { Answered } from "../ui/states";
import type { PanelProps } from ".";
import { Owners, State } from "./parts/chips";
import { Gaps, Nothing } from "./parts/Gaps";
import { List } from "./parts/List";
import { Pager, slice, usePage } from "./parts/Pager";
import { Subject } from "./parts/Subject";

const PAST_EVERY_VERSION = 2 ** 30; // a page of versions would cost a walk for each

function Run({ job, run, version }: Schemas["AssetRun"]) {
  const { started, ended } = run;
  const at = ended ?? started;
  const seconds = started && ended ? (Date.parse(ended) - Date.parse(started)) / 1000 : 0;
  const facts = [at && time(at), seconds > 0 && `took ${duration(seconds)}`, version && `schema ${version}`];
  return (
    <>
      <div className="item-line">
        <JobLink job={job} />
        <State state={run.state} />
      </div>
      <p className="item-detail muted">{facts.filter(Boolean).join(" · ")}</p>
      {run.error_class && <code className="bad">{run.error_class}</code>}
      <code className="muted run-id">{run.id}</code>
    </>
  );
}

function Jobs({
  title,
  param,
  jobs,
  total,
}: {
  title: string;
  param: string;
  jobs: Schemas["JobSummary"][];
  total: number;
}) {
  const page = usePage(param, 5);
  const named = total > jobs.length ? `${title}, latest ${count(jobs.length)} of` : title;
  return (
    <List
      title={named}
      items={slice(jobs, page)}
      total={total}
      aside={<Pager page={page} total={jobs.length} />}
    >
      {({ job, engine, owners, last_run, last_seen }) => (
        <>
          <div className="item-line">
            <JobLink job={job} />
            {last_run && <State state={last_run.state} />}
          </div>
          <div className="item-detail">
            <Owners owners={owners} />
            <span className="muted">
              {[engine, last_seen && time(last_seen)].filter(Boolean).join(" · ")}
            </span>
          </div>
        </>
      )}
    </List>
  );
}

function Checks({ checks }: { checks: Schemas["Check"][] }) {
  const page = usePage("p.checks", 5);
  const failedFirst = checks.toSorted((one, other) => Number(one.success) - Number(other.success));
  return (
    <List
      title="Latest checks"
      items={slice(failedFirst, page)}
      total={checks.length}
      aside={<Pager page={page} total={checks.length} />}
    >
      {(check) => (
        <div className="item-line">
          <span>
            {check.name} {check.column && <span className="muted">on {check.column}</span>}
          </span>
          <State state={check.success ? "passed" : "failed"} />
        </div>
      )}
    </List>
  );
}

/** A run writes an asset as a whole, so a selected column narrows only the checks. */
export function Runs({ asset, asOf }: PanelProps) {
  const page = usePage("p.offset", 10);
  const whole = { ...selector(asset), as_of: asOf };
  const question = { ...whole, offset: PAST_EVERY_VERSION, runs_limit: page.limit, runs_offset: page.offset };
  const query = useAnswer("/v1/history", question, { keepPrevious: true });
  const details = useAnswer("/v1/asset", whole).data;
  const { column } = asset;
  return (
    <>
      <Subject lead="Runs of" asset={{ ...asset, column: null }} />
      <Answered query={query}>
        {(history) => (
          <>
            <Gaps answer={history} doubt="whether these are all the runs" />
            {!history.runs_total && (
              <Nothing answer={history} title="No run has written it">
                Replicas, endpoints and sources have none.
              </Nothing>
            )}
            <List
              title="Runs that wrote it, or tried"
              items={history.runs}
              total={history.runs_total}
              aside={<Pager page={page} total={history.runs_total} />}
            >
              {(run) => <Run {...run} />}
            </List>
            {details && (
              <>
                <Checks
                  checks={details.checks.filter((it) => column == null || (it.column ?? column) === column)}
                />
                <Jobs
                  title="Written by"
                  param="p.writers"
                  jobs={details.writers}
                  total={details.writer_count}
                />
                <Jobs title="Read by" param="p.readers" jobs={details.readers} total={details.reader_count} />
              </>
            )}
          </>
        )}
      </Answered>
    </>
  );
}
