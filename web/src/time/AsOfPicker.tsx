import { Clock } from "lucide-react";
import { setParams, useParam } from "../state/location";
import { Popover } from "../ui/Popover";
import { shortTime } from "./instants";
import { TimeForm } from "./TimeForm";

export function AsOfPicker() {
  const asOf = useParam("as_of");
  const label = (
    <>
      <Clock size={14} aria-hidden /> As of {asOf ? shortTime(asOf) : "now"}
    </>
  );
  return (
    <Popover label={label} isOn={!!asOf}>
      {(close) => {
        const pick = (time: string | null) => {
          setParams({ as_of: time });
          close();
        };
        return (
          <>
            <TimeForm label="Show lineage as of" value={asOf} onPick={pick} />
            {asOf && (
              <button className="button" onClick={() => pick(null)}>
                Back to now
              </button>
            )}
          </>
        );
      }}
    </Popover>
  );
}
