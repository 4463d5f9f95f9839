import { useAnswer } from "../api/answers";
import { Pager, range, usePage } from "../panels/parts/Pager";
import { useParam } from "../state/location";
import { count } from "../ui/format";
import { AssetLink } from "../ui/links";
import { Answered, Empty } from "../ui/states";

const PAGE = 10;

export function MostUsed() {
  const page = usePage("offset", PAGE);
  const question = { ...range(page), listed: 1, as_of: useParam("as_of") };
  const heat = useAnswer("/v1/heat", question, { keepPrevious: true });
  return (
    <section className="card stack" aria-label="Most used">
      <div>
        <h2>Most used</h2>
        <p className="muted">Ranked by their own use and that of everything they feed.</p>
      </div>
      <Answered query={heat}>
        {({ assets, total }) =>
          total === 0 ? (
            <Empty title="There is no lineage yet">
              Point an OpenLineage producer at a node, or run <code>lineage-mesh ingest</code>.
            </Empty>
          ) : (
            <>
              <table className="table most-used">
                <thead>
                  <tr>
                    <th>Asset</th>
                    <th>Owners</th>
                    <th className="number">Upstream</th>
                    <th className="number">Readers</th>
                  </tr>
                </thead>
                <tbody>
                  {assets.map((it) => (
                    <tr key={it.rank}>
                      <td>
                        <AssetLink asset={it.asset} kind={it.kind} />
                      </td>
                      <td className="clip muted" title={it.owners?.join(", ")}>
                        {it.owners?.join(", ") || "—"}
                      </td>
                      <td className="number">{count(it.upstream_count ?? 0)}</td>
                      <td className="number">{count(it.consumer_count ?? 0)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <Pager page={page} total={total} />
            </>
          )
        }
      </Answered>
    </section>
  );
}
