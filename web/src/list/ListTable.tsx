import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp, Waypoints } from "lucide-react";
import { useRef } from "react";
import { selectAsset } from "../graph/actions";
import type { Asset } from "../graph/lineage";
import { setParams } from "../state/location";
import { classes } from "../ui/classes";
import { KindIcon } from "../ui/KindIcon";
import { RegionBadge } from "../ui/RegionBadge";
import type { Field, Fields } from "./entries";

const ROW_HEIGHT = 34;

function Cell({ id, field, asset }: { id: string; field: Field; asset: Asset }) {
  const value = `${field.value(asset)}`;
  if (id === "region") return <RegionBadge region={value} />;
  if (id !== "name")
    return (
      <span className="clip" title={value}>
        {value}
      </span>
    );
  return (
    <>
      <KindIcon kind={asset.kind} />
      <button className="clip list-name" title={value} onClick={() => selectAsset(asset.key)}>
        {value}
      </button>
      <button
        className="list-show"
        aria-label="Show in the graph"
        title="Show in the graph"
        onClick={() => selectAsset(asset.key, { tab: null })}
      >
        <Waypoints size={14} />
      </button>
    </>
  );
}

interface Props {
  assets: Asset[];
  fields: Fields;
  order: string;
  selected: string;
}

export function ListTable({ assets, fields, order, selected }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: assets.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });
  return (
    <div
      className="list"
      ref={scroller}
      role="table"
      aria-label="Assets"
      aria-rowcount={assets.length + 1}
      tabIndex={0}
    >
      <div className="list-row list-head" role="row" aria-rowindex={1}>
        {fields.map(([id, { title }]) => {
          const sort = order === id ? "ascending" : order === `-${id}` ? "descending" : undefined;
          return (
            <div key={id} className={`field-${id}`} role="columnheader" aria-sort={sort}>
              <button onClick={() => setParams({ sort: sort === "ascending" ? `-${id}` : id })}>
                {title}
                {sort && (sort === "ascending" ? <ArrowUp size={12} /> : <ArrowDown size={12} />)}
              </button>
            </div>
          );
        })}
      </div>
      <div className="list-body" role="rowgroup" style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const asset = assets[index]!;
          return (
            <div
              key={asset.key}
              className={classes("list-row", asset.change, { selected: asset.key === selected })}
              role="row"
              aria-rowindex={index + 2}
              style={{ top: start }}
            >
              {fields.map(([id, field]) => (
                <div key={id} className={`field-${id}`} role="cell">
                  <Cell id={id} field={field} asset={asset} />
                </div>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
