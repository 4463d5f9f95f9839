import { ChevronLeft, ChevronRight } from "lucide-react";
import { classes } from "../ui/classes";
import { count } from "../ui/format";
import { clearTrace, traceColumn } from "./actions";
import { holds } from "./boxes";
import { useDrawing } from "./context";
import { assetKey, columnKey } from "./keys";
import { briefType } from "./labels";
import type { Card } from "./links";
import { PAGE } from "./rows";

export function ColumnRows({ card: { box, rows } }: { card: Card }) {
  const { view, turn } = useDrawing();
  const { trace } = view.scope;
  const { shown, note, pager } = rows;
  const traced = trace && holds(box, assetKey(trace)) && columnKey(trace.column);
  return (
    <>
      {pager && (
        <div className="box-bar">
          <input
            className="nopan"
            aria-label="Filter columns"
            placeholder={`Filter ${count(pager.total)} columns`}
            defaultValue={pager.filter}
            onChange={(event) => turn(box.id, { ...pager, filter: event.target.value, page: 0 })}
          />
        </div>
      )}
      <div className="box-rows">
        {shown.map(({ key, name, type, lit }) => (
          <button
            key={key}
            className={classes("box-row", { lit: !!lit, faint: !!lit?.isFaint })}
            aria-pressed={key === traced}
            title={type ? `${name}: ${type}` : name}
            onClick={() => (key === traced ? clearTrace() : traceColumn(box.members[0].key, name))}
          >
            <span className="clip">{name}</span>
            <span className="clip box-type" aria-hidden>
              {type && briefType(name, type)}
            </span>
          </button>
        ))}
        {note && (
          <p className="box-row clip muted" title={note}>
            {note}
          </p>
        )}
      </div>
      {pager && (
        <div className="box-bar box-pager">
          <button
            aria-label="Previous columns"
            disabled={pager.page === 0}
            onClick={() => turn(box.id, { ...pager, page: pager.page - 1 })}
          >
            <ChevronLeft size={14} />
          </button>
          <span>
            {shown.length > 0 && `${count(pager.page * PAGE + 1)}–`}
            {count(pager.page * PAGE + shown.length)} of {count(pager.matching)}
          </span>
          <button
            aria-label="Next columns"
            disabled={(pager.page + 1) * PAGE >= pager.matching}
            onClick={() => turn(box.id, { ...pager, page: pager.page + 1 })}
          >
            <ChevronRight size={14} />
          </button>
        </div>
      )}
    </>
  );
}
