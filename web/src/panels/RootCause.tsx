import { useAnswer } from "../api/answers";
import type { Schemas } from "../api/types";
import { setParams, useParam } from "../state/location";
import { time } from "../ui/format";
import { Answered } from "../ui/states";
import type { PanelProps } from ".";
import { Causes } from "./Causes";
import { Fallout } from "./Fallout";
import { State } from "./parts/chips";
import { Filter } from "./parts/Filter";
import { Gaps } from "./parts/Gaps";
import { Pager, range, usePage } from "./parts/Pager";
import { Subject } from "./parts/Subject";
import { about } from "./question";

const ANEW = { "p.offset": null, "p.cause": null };
const WINDOWS: [string, string][] = [
  ["1d", "1 day"],
  ["3d", "3 days"],
  ["30d", "30 days"],
  ["90d", "90 days"],
];

function Period({ since }: { since?: string }) {
  return (
    <div className="filter-grid">
      <label>
        Wrong since about
        <input
          className="input"
          type="date"
          defaultValue={since}
          onChange={({ target: { value } }) => {
            // A year passes through 0002 and 0020 as it is typed.
            if (!value.startsWith("0")) setParams({ ...ANEW, "p.since": value || null }, { replace: true });
          }}
          ref={(input) => {
            if (input && input !== document.activeElement) input.value = since ?? "";
          }}
        />
      </label>
      <label>
        {since ? "Look each side by" : "Look back by"}
        <Filter label="Window" param="p.window" all="7 days" options={WINDOWS} resets={ANEW} />
      </label>
    </div>
  );
}

function Finding({ diagnosis }: { diagnosis: Schemas["Diagnosis"] }) {
  const { sla, landed, expected } = diagnosis;
  return (
    <div className="finding">
      <p>{diagnosis.finding}</p>
      <dl className="facts">
        <dt>State</dt>
        <dd>
          <State state={diagnosis.state} />
        </dd>
        {sla && (
          <>
            <dt>SLA</dt>
            <dd>
              <State state={sla.state} /> {sla.reason}
            </dd>
          </>
        )}
        <dt>Last landed</dt>
        <dd>{landed ? time(landed) : "Not known"}</dd>
        {expected && (
          <>
            <dt>Expected</dt>
            <dd>{time(expected)}</dd>
          </>
        )}
      </dl>
    </div>
  );
}

export function RootCause(props: PanelProps) {
  const [page, since, window] = [usePage("p.offset", 10), useParam("p.since"), useParam("p.window")];
  const cause = Number(useParam("p.cause")) || undefined;
  const query = useAnswer(
    "/v1/why",
    { ...about(props), since, window, cause, ...range(page) },
    { keepPrevious: true },
  );
  return (
    <>
      <Subject lead="What went wrong with" asset={props.asset} />
      <Period since={since} />
      <Answered query={query}>
        {(diagnosis) => {
          const { causes, changes, knock_ons, outputs, other_endpoints } = diagnosis.counts;
          return (
            <>
              <Gaps answer={diagnosis} doubt="whether there is another cause" />
              <Finding diagnosis={diagnosis} />
              <Pager page={page} total={Math.max(causes, changes, knock_ons, outputs, other_endpoints)} />
              <Causes diagnosis={diagnosis} />
              <Fallout diagnosis={diagnosis} />
              <div className="stack muted footnotes">
                <p>
                  Searched from {time(diagnosis.searched_from)} to {time(diagnosis.searched_to)}.
                </p>
                {diagnosis.notes.map((note) => (
                  <p key={note}>{note}</p>
                ))}
              </div>
            </>
          );
        }}
      </Answered>
    </>
  );
}
