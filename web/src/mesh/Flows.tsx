import { useQueries } from "@tanstack/react-query";
import { answerOptions, useAnswer } from "../api/answers";
import { ApiError, type Question } from "../api/client";
import type { RegionStatus } from "../api/types";
import { Consumers } from "../panels/parts/Consumers";
import { Pager, range, usePage } from "../panels/parts/Pager";
import { Section } from "../panels/parts/Section";
import { hrefWith, useParam } from "../state/location";
import { plural } from "../ui/format";
import { RegionBadge } from "../ui/RegionBadge";
import { Answered, Failure, Loading } from "../ui/states";
import { Card } from "./Card";
import { type Flow, FlowMap } from "./FlowMap";
import { RARELY } from "./refresh";

// Without jobs, each of which would count again for the asset that it writes.
const JUST_ABROAD: Omit<Question<"/v1/dependents">, "region"> = {
  depth: 1,
  kind: ["table", "view", "topic", "path", "dashboard", "model", "endpoint", "external", "reader"],
};

function flowHref(flow?: Flow): string {
  return hrefWith({ from: flow?.from, to: flow?.to, "flow.offset": null });
}

function FlowConsumers({ from, to }: { from: string; to: string }) {
  const page = usePage("flow.offset", 5);
  const query = useAnswer(
    "/v1/dependents",
    { ...JUST_ABROAD, region: from, in_region: [to], ...range(page) },
    RARELY,
  );
  return (
    <Answered query={query}>
      {({ total, affected }) => (
        <Section title={`In ${to}, fed by ${from}`} total={total} aside={<Pager page={page} total={total} />}>
          <Consumers consumers={affected} />
        </Section>
      )}
    </Answered>
  );
}

export function Flows({ regions }: { regions: RegionStatus[] }) {
  const [from, to] = [useParam("from"), useParam("to")];
  const sources = regions.filter((it) => it.position > 0).map((it) => it.region);
  const queries = useQueries({
    queries: sources.map((region) => ({
      ...answerOptions("/v1/dependents", { ...JUST_ABROAD, region, limit: 1 }),
      refetchInterval: RARELY.refetchInterval,
    })),
  });
  const flows = sources
    .flatMap((source, index) =>
      (queries[index]?.data?.by_region ?? []).map(({ name, kinds }) => ({
        from: source,
        to: name,
        consumers: Object.values(kinds).reduce((sum, each) => sum + each, 0),
      })),
    )
    .sort((one, other) => other.consumers - one.consumers);
  const chosen = flows.find((it) => it.from === from && it.to === to);
  // A region that has no assets is not found, and has no flows.
  const failed = queries.find(({ error }) => error && !(error instanceof ApiError && error.status === 404));
  const toggle = (flow: Flow) => flowHref(flow === chosen ? undefined : flow);
  return (
    <Card title="Flows between regions">
      {failed?.error ? (
        <Failure error={failed.error} retry={failed.refetch} />
      ) : queries.some((it) => !it.isFetched) ? (
        <Loading />
      ) : (
        <div className="mesh-pair">
          <FlowMap regions={regions} flows={flows} chosen={chosen} hrefOf={toggle} />
          <div className="stack flow-side">
            <p className="muted">
              {flows.length
                ? "A flow counts the assets and queries that take data straight from another region. Choose one to list them."
                : "No data is known to cross between regions."}
            </p>
            <ul className="plain flow-list">
              {flows.map((flow) => (
                <li key={`${flow.from} ${flow.to}`}>
                  <a href={toggle(flow)} aria-current={flow === chosen || undefined}>
                    <RegionBadge region={flow.from} /> to <RegionBadge region={flow.to} />
                    <span>{plural(flow.consumers, "consumer")}</span>
                  </a>
                </li>
              ))}
            </ul>
            {chosen && <FlowConsumers key={`${from} ${to}`} from={chosen.from} to={chosen.to} />}
          </div>
        </div>
      )}
    </Card>
  );
}
