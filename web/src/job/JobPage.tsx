import { Fact } from "../details/Fact";
import { State } from "../panels/parts/chips";
import { Pager, usePage } from "../panels/parts/Pager";
import { useParam } from "../state/location";
import { count, duration, time } from "../ui/format";
import { useTitle } from "../ui/hooks";
import { AssetLink, JobLink } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { Answered } from "../ui/states";

import { type JobAsset, PAGE, type Page, type Run, useJob } from "./useJob";

function Assets({ title, param, page }: { title: string; param: string; page: Page<JobAsset> }) {
  return (
    <section className="card stack" aria-label={title}>
      <h2>
        {title} <span className="chip">{count(page.total)}</span>
      </h2>
      {page.total === 0 && <p className="muted">Nothing that is known.</p>}
      {page.items.map((asset, index) => (
        <AssetLink key={index} asset={asset} kind={asset.kind} />
      ))}
      <Pager page={usePage(param, PAGE)} total={page.total} />
    </section>
  );
}

function Runs({ page }: { page: Page<Run> }) {
  return (
    <section className="card stack" aria-label="Runs">
      <h2>
        Runs <span className="chip">{count(page.total)}</span>
      </h2>
      {page.total === 0 ? (
        <p className="muted">None is known. Its lineage may have been declared, or parsed from SQL.</p>
      ) : (
        <table className="table">
          <thead>
            <tr>
              <th>State</th>
              <th>Started</th>
              <th>Took</th>
              <th>Run</th>
            </tr>
          </thead>
          <tbody>
            {page.items.map((run) => (
              <tr key={run.id}>
                <td>
                  <State state={run.state.toLowerCase()} /> {run.errorClass}
                </td>
                <td>{run.started ? time(run.started) : "—"}</td>
                <td>{run.durationSeconds === null ? "—" : duration(run.durationSeconds)}</td>
                <td>
                  <code>{run.id}</code>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <Pager page={usePage("runs", PAGE)} total={page.total} />
    </section>
  );
}

export function JobPage() {
  useTitle(useParam("name") ?? "Job");
  return (
    <Answered query={useJob()}>
      {({ job }) => (
        <div className="page">
          <div className="stack">
            <h3>Job</h3>
            <div className="row">
              <h1 className="wrap">{job.name}</h1>
              <RegionBadge region={job.region} />
            </div>
            {job.description && <p className="wrap">{job.description}</p>}
            <dl className="facts">
              <Fact name="Namespace">{job.namespace}</Fact>
              <Fact name="Engine">{job.engine}</Fact>
              <Fact name="Part of">{job.parent && <JobLink job={job.parent} />}</Fact>
              <Fact name="Owners">{job.owners.map((it) => it.name).join(", ")}</Fact>
              <Fact name="Tags">
                {job.tags.map(({ key, value }) => (value ? `${key}=${value}` : key)).join(", ")}
              </Fact>
              <Fact name="Last seen">{job.lastSeen && time(job.lastSeen)}</Fact>
            </dl>
          </div>
          <div className="halves">
            <Assets title="Reads" param="inputs" page={job.inputs} />
            <Assets title="Writes" param="outputs" page={job.outputs} />
          </div>
          <Runs page={job.runs} />
        </div>
      )}
    </Answered>
  );
}
