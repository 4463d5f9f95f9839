import { useAnswer } from "../api/answers";
import type { RegionStatus, Schemas } from "../api/types";
import { counted, Filter, useChoice } from "../panels/parts/Filter";
import { Nothing } from "../panels/parts/Gaps";
import { Pager, range, usePage } from "../panels/parts/Pager";
import { sentence } from "../panels/parts/sentence";
import { useParam } from "../state/location";
import { AssetLink, JobLink } from "../ui/links";
import { RegionBadge } from "../ui/RegionBadge";
import { Answered, Loading } from "../ui/states";
import { Card } from "./Card";
import { SLOWLY } from "./refresh";

type Finding = Schemas["QualityGap"];

function About({ finding: { asset, job, region } }: { finding: Finding }) {
  if (asset) return <AssetLink asset={asset} />;
  if (job?.namespace) return <JobLink job={job} />;
  // An expected job that has never been seen has no page.
  return (
    <span className="row">
      {job?.name} <RegionBadge region={region} />
    </span>
  );
}

export function QualityGaps({ regions }: { regions: RegionStatus[] }) {
  const [page, region] = [usePage("quality.offset", 6), useParam("quality.region")];
  const reasons = useChoice<Finding["reason"]>("quality");
  const query = useAnswer("/v1/quality", { quick: true, region, reasons, ...range(page) }, SLOWLY);
  const counts = Object.entries(query.data?.overall.gap_counts ?? {}).filter(([, total]) => total > 0);
  const resets = { [page.param]: null };
  return (
    <Card title="What lowers quality" aside={query.data && <Pager page={page} total={query.data.total} />}>
      <div className="row">
        <Filter
          label="Kind of quality gap"
          param="quality"
          all="Every kind"
          options={counted(counts)}
          resets={resets}
        />
        {regions.length > 1 && (
          <Filter
            label="Region of quality gap"
            param="quality.region"
            all="Every region"
            options={regions.map((it) => [it.region, it.region])}
            resets={resets}
          />
        )}
      </div>
      <Answered query={query}>
        {(answer) =>
          answer.age_seconds == null ? (
            <Loading label="Working out the figures" />
          ) : answer.total ? (
            <ul className="plain items">
              {answer.findings.map((finding, index) => (
                <li key={index}>
                  <div className="item-line">
                    <About finding={finding} />
                    <span className="chip whole warn">{sentence(finding.reason)}</span>
                  </div>
                  <p className="item-detail muted">
                    {finding.engine} · {finding.detail}
                  </p>
                </li>
              ))}
            </ul>
          ) : (
            <Nothing answer={answer} title="No gaps in quality" />
          )
        }
      </Answered>
    </Card>
  );
}
