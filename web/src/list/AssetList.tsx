import "./list.css";

import { Download, X } from "lucide-react";
import { useMemo } from "react";
import { NO_LIST_FILTERS } from "../graph/actions";
import type { Box } from "../graph/boxes";
import { boxName } from "../graph/labels";
import type { Loaded } from "../graph/useLineage";
import { DIRECTIONS } from "../graph/view";
import { setParams, useParam } from "../state/location";
import { count, plural } from "../ui/format";
import { Empty } from "../ui/states";
import { csvOf } from "./csv";
import { fieldsOf, filtered, sorted } from "./entries";
import { ListTable } from "./ListTable";
import { save } from "./save";

function Choice({
  param,
  label,
  all,
  values,
}: {
  param: string;
  label: string;
  all: string;
  values: readonly string[];
}) {
  const value = useParam(param) ?? "";
  return (
    <select
      className="input"
      aria-label={label}
      value={value}
      onChange={(event) => setParams({ [param]: event.target.value || null })}
    >
      <option value="">{all}</option>
      {[...new Set([...values, value])]
        .filter(Boolean)
        .sort()
        .map((it) => (
          <option key={it}>{it}</option>
        ))}
    </select>
  );
}

export function AssetList({
  loaded: { lineage, scope },
  boxes,
  selected,
}: {
  loaded: Loaded;
  boxes: Box[];
  selected: string;
}) {
  const [text, side, region, kind, groupId] = [
    useParam("q"),
    useParam("side"),
    useParam("in"),
    useParam("kind"),
    useParam("group"),
  ];
  const order = useParam("sort") ?? "hops";
  const group = boxes.find((box) => box.id === groupId);
  const all = useMemo(() => sorted([...lineage.assets.values()], order), [lineage, order]);
  const assets = useMemo(
    () => filtered(all, { text, side, region, kind, group }),
    [all, text, side, region, kind, group],
  );
  const fields = fieldsOf(!!scope.trace, !!scope.since);
  const download = () => {
    const asOf = scope.asOf ?? new Date().toISOString();
    const rows = assets.map((asset) => [
      ...fields.map(([, field]) => field.value(asset)),
      asOf,
      lineage.complete,
    ]);
    save(csvOf([[...fields.map(([id]) => id), "as_of", "complete"], ...rows]), "lineage-assets.csv");
  };
  return (
    <>
      <div className="list-filters">
        <input
          className="input"
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          value={text ?? ""}
          onChange={(event) => setParams({ q: event.target.value || null }, { replace: true })}
        />
        <Choice
          param="side"
          label="Side"
          all="Both sides"
          values={[...DIRECTIONS, scope.trace ? "on the path" : ""]}
        />
        <Choice param="in" label="Region" all="All regions" values={all.map((it) => it.ref.region)} />
        <Choice param="kind" label="Kind" all="All kinds" values={all.map((it) => it.kind)} />
        {group && (
          <button
            className="button on"
            title="Stop filtering by this group"
            onClick={() => setParams({ group: null })}
          >
            {boxName(group)} <X size={13} aria-hidden />
          </button>
        )}
        <button className="button list-download" disabled={assets.length === 0} onClick={download}>
          <Download size={14} aria-hidden /> These rows as CSV
        </button>
      </div>
      {assets.length > 0 ? (
        <ListTable
          key={JSON.stringify([text, side, region, kind, groupId, order])}
          assets={assets}
          fields={fields}
          order={order}
          selected={selected}
        />
      ) : (
        <Empty title="No asset fits the filters">
          <button className="text-button" onClick={() => setParams(NO_LIST_FILTERS)}>
            Clear them
          </button>
        </Empty>
      )}
      <footer className="legend">
        <strong role="status">
          {assets.length < all.length && `${count(assets.length)} of `}
          {plural(all.length, "asset")}
        </strong>
        {DIRECTIONS.some((it) => Number.isFinite(scope.hops[it])) && (
          <span>
            Within the hops chosen above.
            <button className="text-button" onClick={() => setParams({ up: "all", down: "all" })}>
              List all hops
            </button>
          </span>
        )}
      </footer>
    </>
  );
}
