import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { type Question, request } from "../api/client";
import { type Direction, DIRECTIONS, type Scope } from "../graph/view";
import { walkQuestion } from "../graph/walks";
import { plural } from "../ui/format";
import { fullName } from "../ui/links";
import { Popover } from "../ui/Popover";
import { save } from "./save";

type Format = NonNullable<Question<"/v1/export">["format"]>;
const FORMATS: Record<Format, string> = {
  csv: "CSV",
  xlsx: "Excel",
  parquet: "Parquet",
  jsonl: "JSON Lines",
  mermaid: "Mermaid",
  dot: "Graphviz DOT",
  openlineage: "OpenLineage",
};

/** The server's export of a walk, which works however large that is. */
export function ExportMenu({ scope }: { scope: Scope }) {
  const [format, setFormat] = useState<Format>("csv");
  const start = scope.trace ?? scope.focus;
  const depthOf = (direction: Direction) => (scope.trace && !scope.near ? Infinity : scope.hops[direction]);
  const exporting = useMutation({
    networkMode: "always",
    mutationFn: async (direction: Direction) => {
      const walk = walkQuestion({ start, direction, depth: depthOf(direction) }, scope);
      // Fetched, not linked: a link cannot carry the token.
      const response = await request("/v1/export", { ...walk, direction, format, as_of: scope.asOf });
      const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
      save(await response.blob(), name ?? `lineage.${format}`);
    },
  });
  return (
    <Popover
      label={
        <>
          <Download size={14} aria-hidden /> Export
        </>
      }
    >
      {() => (
        <>
          <p className="wrap">
            Every edge from <strong>{fullName(start)}</strong>, with its job, run and expression.
          </p>
          <select
            className="input"
            aria-label="Format"
            value={format}
            onChange={(event) => setFormat(event.target.value as Format)}
          >
            {Object.entries(FORMATS).map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          {DIRECTIONS.map((direction) => (
            <button
              key={direction}
              className="button"
              disabled={exporting.isPending}
              onClick={() => exporting.mutate(direction)}
            >
              Download {direction},{" "}
              {Number.isFinite(depthOf(direction)) ? plural(depthOf(direction), "hop") : "all hops"}
            </button>
          ))}
          {exporting.isPending && (
            <p className="muted" role="status">
              Exporting…
            </p>
          )}
          {exporting.error && (
            <p className="bad wrap" role="alert">
              Nothing was saved. {exporting.error.message}
            </p>
          )}
        </>
      )}
    </Popover>
  );
}
