import { useAnswer } from "../api/answers";
import type { Schemas } from "../api/types";
import { brief, count } from "../ui/format";
import { Answered, Empty } from "../ui/states";
import type { PanelProps } from ".";
import { Consumers, USES } from "./parts/Consumers";
import { counted, Filter, useChoice } from "./parts/Filter";
import { Gaps, Nothing } from "./parts/Gaps";
import { Pager, range, usePage } from "./parts/Pager";
import { Section } from "./parts/Section";
import { Subject } from "./parts/Subject";
import { about } from "./question";

type Answer = Schemas["AffectedList"];
type Affected = Schemas["Affected"];

const FIRST_PAGE = { "p.offset": null };

function sum(kinds: Record<string, number>): number {
  return Object.values(kinds).reduce((total, each) => total + each, 0);
}

function options(tallies: Schemas["Tally"][], titles: Record<string, string> = {}): [string, string][] {
  const title = (name: string) => (Object.hasOwn(titles, name) ? titles[name] : name);
  return tallies.map(({ name, kinds }) => [name, `${title(name)} (${count(sum(kinds))})`]);
}

function Figures({ all }: { all: Answer }) {
  const { job = 0, reader = 0, column = 0 } = all.kinds;
  const figures = {
    Assets: all.total - job - reader - column,
    Jobs: job + reader,
    Columns: column,
    SLAs: all.sla,
  };
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd title={count(value)}>{brief(value, 100_000)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Filters({ all }: { all: Answer }) {
  const kinds = counted(Object.entries(all.kinds));
  const owners = options(all.by_owner, { none: "No owner" });
  return (
    <div className="filter-grid">
      <Filter label="Kind" param="p.kind" all="Every kind" options={kinds} resets={FIRST_PAGE} />
      <Filter
        label="Use"
        param="p.use"
        all="Every use"
        options={options(all.by_use, USES)}
        resets={FIRST_PAGE}
      />
      <Filter
        label="Region"
        param="p.region"
        all="Every region"
        options={options(all.by_region)}
        resets={FIRST_PAGE}
      />
      <Filter label="Owner" param="p.owner" all="Every owner" options={owners} resets={FIRST_PAGE} />
    </div>
  );
}

export function Impact(props: PanelProps) {
  const page = usePage("p.offset");
  const question = about(props);
  const filters = {
    kind: useChoice<Affected["kind"]>("p.kind"),
    use: useChoice<Affected["use"]>("p.use"),
    in_region: useChoice("p.region"),
    owner: useChoice("p.owner"),
  };
  // One request while nothing is chosen, as the two questions are then the same.
  const whole = useAnswer("/v1/lineage/impact", { ...question, ...range(page), offset: 0 });
  const chosen = useAnswer(
    "/v1/lineage/impact",
    { ...question, ...filters, ...range(page) },
    { keepPrevious: true },
  );
  return (
    <>
      <Subject lead="What depends on" asset={props.asset} />
      <Answered query={whole}>
        {(all) => (
          <>
            <Gaps answer={all} doubt="all that a change would reach" />
            {all.total === 0 ? (
              <Nothing answer={all} title="Nothing depends on it" />
            ) : (
              <>
                <Figures all={all} />
                <Filters all={all} />
                <Answered query={chosen}>
                  {({ total, affected }) => (
                    <Section title="Affected" total={total} aside={<Pager page={page} total={total} />}>
                      {total ? (
                        <Consumers consumers={affected} />
                      ) : (
                        <Empty title="Nothing fits these filters" />
                      )}
                    </Section>
                  )}
                </Answered>
              </>
            )}
          </>
        )}
      </Answered>
    </>
  );
}
