import { useQuery } from "@tanstack/react-query";
import { useAnswer } from "../api/answers";
import { type Ref, selector } from "../api/types";
import { traceColumn } from "../graph/actions";
import type { Box } from "../graph/boxes";
import { assetKey, columnKey } from "../graph/keys";
import type { Flow } from "../graph/lineage";
import type { Loaded } from "../graph/useLineage";
import type { Ends, Scope } from "../graph/view";
import { walkOptions } from "../graph/walks";
import { count } from "../ui/format";
import { Gradual } from "../ui/Gradual";
import { Answered, Empty } from "../ui/states";
import { Copies, JoinedNames } from "./evidence";
import { FlowCard, howOf } from "./FlowCard";
import { Section } from "../panels/parts/Section";

function fits({ edge }: Pick<Flow, "edge">, { fromColumn, toColumn }: Ends): boolean {
  const same = (wanted?: string, column?: string | null) =>
    wanted === undefined || columnKey(wanted) === columnKey(column ?? "");
  return same(fromColumn, edge.source.column) && same(toColumn, edge.target.column);
}

/** What a table edge is made of. Its expressions are here, as a table edge has none. */
function ColumnEdges({ flow, ends, scope }: { flow: Flow; ends: Ends; scope: Scope }) {
  const walk = { start: { ...flow.edge.target, column: null }, direction: "upstream", depth: 1 } as const;
  const query = useQuery(
    walkOptions(walk, scope, {
      level: "column",
      as_of: flow.change === "removed" ? scope.since : scope.asOf,
    }),
  );
  return (
    <Answered query={query}>
      {(graph) => {
        const edges = graph.edges.filter(
          (edge) => assetKey(edge.source) === flow.source && !edge.possible && fits({ edge }, ends),
        );
        if (ends.fromColumn ?? ends.toColumn) {
          return (
            <Gradual items={edges}>
              {(edge) => <FlowCard flow={{ ...flow, edge, change: undefined }} />}
            </Gradual>
          );
        }
        const named = edges.filter((edge) => edge.source.column ?? edge.target.column);
        if (named.length === 0) return <p className="muted">No column lineage is known for this edge.</p>;
        return (
          <Section title="Columns" total={named.length}>
            <Gradual items={named} first={12} className="plain choices">
              {(edge) => (
                <button
                  className="choice mapping"
                  title="Light this column's path"
                  onClick={() =>
                    edge.target.column == null
                      ? traceColumn(flow.source, edge.source.column!)
                      : traceColumn(flow.target, edge.target.column)
                  }
                >
                  <span className="wrap">
                    {edge.source.column ?? "(whole)"} <span className="muted">→</span>{" "}
                    {edge.target.column ?? "(whole)"}
                  </span>
                  <span className="end">
                    {howOf(edge)
                      .slice(edge.subtypes?.length ? 1 : 0)
                      .join(", ")}
                  </span>
                  {edge.expression && <code className="wrap muted">{edge.expression}</code>}
                </button>
              )}
            </Gradual>
          </Section>
        );
      }}
    </Answered>
  );
}

/** Why an edge may pass between regions. */
function Stitch({ asset, isCopy, asOf }: { asset: Ref; isCopy: boolean; asOf?: string }) {
  return (
    <Answered query={useAnswer("/v1/asset", { ...selector(asset), as_of: asOf })}>
      {(details) => (isCopy ? <Copies details={details} /> : <JoinedNames details={details} />)}
    </Answered>
  );
}

export function EdgeDetails({
  ends,
  loaded: { lineage, scope },
  boxes,
}: {
  ends: Ends;
  loaded: Loaded;
  boxes: Box[];
}) {
  const within = (id: string) =>
    new Set(boxes.find((box) => box.id === id)?.members.map((it) => it.key) ?? [id]);
  const [sources, targets] = [within(ends.from), within(ends.to)];
  const between = [...lineage.flows.values()].filter(
    (flow) => sources.has(flow.source) && targets.has(flow.target),
  );
  const [first] = between;
  if (!first)
    return (
      <Empty title="This edge is not in the graph">
        It may belong to another time, or lie beyond the hops shown.
      </Empty>
    );

  const lit = between.filter((flow) => flow.level === "path" && fits(flow, ends));
  const flows = lit.length ? lit : between.filter((flow) => fits(flow, ends));
  const isOnePair = between.every((flow) => flow.source === first.source && flow.target === first.target);
  return (
    <>
      {flows.length > 1 && <h3>{count(flows.length)} edges</h3>}
      {flows.length > 0 && (
        <Gradual items={flows} first={5}>
          {(flow) => <FlowCard flow={flow} />}
        </Gradual>
      )}
      {isOnePair && lit.length === 0 && <ColumnEdges flow={first} ends={ends} scope={scope} />}
      {isOnePair && first.edge.crosses_regions && (
        <Stitch asset={first.edge.source} isCopy={first.edge.kind === "replication"} asOf={scope.asOf} />
      )}
    </>
  );
}
