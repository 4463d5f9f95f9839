import { useAnswer } from "../api/answers";
import type { Schemas } from "../api/types";
import { hrefWith, useParam } from "../state/location";
import { AssetLink } from "../ui/links";
import { Answered } from "../ui/states";
import type { PanelProps } from ".";
import { Owners, tagName } from "./parts/chips";
import { Gaps, Nothing } from "./parts/Gaps";
import { List } from "./parts/List";
import { Pager, range, usePage } from "./parts/Pager";
import { Path } from "./parts/Path";
import { Subject } from "./parts/Subject";
import { about } from "./question";

type Finding = Schemas["TagFinding"];

/** What needs mending comes first. */
const SORTS: Record<Finding["finding"], string> = {
  out_of_region: "Outside its allowed regions",
  underclassed: "Classed below the source",
  source: "Tagged directly",
  copy: "Copied or derived",
  possible: "Possibly holds the data",
  crossing: "Crosses regions",
  filter: "Only filtered or joined by it",
  stopped: "Stopped",
};

function TagFinding({ finding, isFollowing }: { finding: Finding; isFollowing: boolean }) {
  const { tag, value, allowed_regions: allowed = [] } = finding;
  const follow = hrefWith({ "p.tag": tag, "p.value": value || null, "p.offset": null });
  return (
    <>
      <div className="item-line">
        <AssetLink asset={finding.asset} kind={finding.kind} params={{ panel: "tags" }} />
        {!isFollowing && (
          <a className="chip whole" href={follow}>
            Follow tag
          </a>
        )}
      </div>
      <div className="item-detail">
        <span className="chip accent">{tagName(tag, value)}</span>
        {allowed.length > 0 && <span className="chip bad">allowed only in {allowed.join(", ")}</span>}
        {finding.finding === "underclassed" && (
          <span className="chip bad">
            {finding.level}, from {finding.source_level}
          </span>
        )}
        {finding.stopped_by && <span className="chip good">by {finding.stopped_by}</span>}
        {finding.possible && <span className="chip warn">possibly</span>}
        <Owners owners={finding.owners} />
        <Path edges={finding.path} />
      </div>
    </>
  );
}

/** The tags that reach the asset, or with one of them chosen, everywhere that it goes. */
export function Tags(props: PanelProps) {
  const [page, tag, value] = [usePage("p.offset", 10), useParam("p.tag"), useParam("p.value")];
  const question = tag ? { tag, value, as_of: props.asOf } : about(props);
  const query = useAnswer("/v1/tags/trace", { ...question, ...range(page) }, { keepPrevious: true });
  return (
    <>
      {tag ? (
        <div className="item-line">
          <h2 className="prose">
            <span className="muted">Everywhere reached by</span> {tagName(tag, value)}
          </h2>
          <a className="chip whole" href={hrefWith({ "p.tag": null, "p.value": null, "p.offset": null })}>
            Back to the asset
          </a>
        </div>
      ) : (
        <Subject lead="Tags that reach" asset={props.asset} />
      )}
      <Answered query={query}>
        {(trace) => {
          const longest = Math.max(0, ...Object.values(trace.counts));
          return (
            <>
              <Gaps answer={trace} doubt="everywhere that tags go" />
              {!longest && (
                <Nothing answer={trace} title={tag ? "Nothing has this tag" : "No tag reaches it"} />
              )}
              <Pager page={page} total={longest} />
              {Object.entries(SORTS).map(([sort, title]) => (
                <List
                  key={sort}
                  title={title}
                  items={trace.findings.filter((it) => it.finding === sort)}
                  total={trace.counts[sort]}
                >
                  {(finding) => <TagFinding finding={finding} isFollowing={!!tag} />}
                </List>
              ))}
            </>
          );
        }}
      </Answered>
    </>
  );
}
