import { useAnswer } from "../api/answers";
import { counted, Filter } from "../panels/parts/Filter";
import { Nothing } from "../panels/parts/Gaps";
import { Pager, range, usePage } from "../panels/parts/Pager";
import { sentence } from "../panels/parts/sentence";
import { useParam } from "../state/location";
import { AssetLink } from "../ui/links";
import { Answered } from "../ui/states";
import { Card } from "./Card";
import { RARELY } from "./refresh";

// Many inputs that nothing writes are simply sources.
const TONES: Record<string, string> = { unwritten_input: "", lookalike: "warn", unmatched_name: "warn" };

export function IdentityProblems() {
  const [page, reason] = [usePage("identity.offset", 6), useParam("identity")];
  const query = useAnswer("/v1/resolve/problems", { reason, ...range(page) }, RARELY);
  const counts = Object.entries(query.data?.counts ?? {});
  const total = counts.reduce((sum, [each, n]) => sum + (!reason || each === reason ? n : 0), 0);
  return (
    <Card title="Identity problems" aside={query.data && <Pager page={page} total={total} />}>
      <div className="row">
        <Filter
          label="Kind of identity problem"
          param="identity"
          all="Every kind"
          options={counted(counts)}
          resets={{ [page.param]: null }}
        />
      </div>
      <Answered query={query}>
        {(answer) =>
          total ? (
            <ul className="plain items">
              {answer.problems.map(({ reason, subject, assets }, index) => (
                <li key={index}>
                  <div className="item-line">
                    <div className="row mesh-assets">
                      {assets.map((asset, place) => (
                        <AssetLink key={place} asset={asset} />
                      ))}
                    </div>
                    <span className={`chip whole ${TONES[reason] ?? "bad"}`}>{sentence(reason)}</span>
                  </div>
                  <p className="item-detail muted">{subject}</p>
                </li>
              ))}
            </ul>
          ) : (
            <Nothing answer={answer} title="No identity problems" />
          )
        }
      </Answered>
    </Card>
  );
}
