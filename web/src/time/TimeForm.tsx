import { useState } from "react";
import { instantOf, isoOf } from "./instants";

const HOUR = 3_600_000;
const STEPS = { "1 hour": HOUR, "1 day": 24 * HOUR, "7 days": 168 * HOUR, "30 days": 720 * HOUR };

interface Props {
  label: string;
  value?: string;
  /** What the steps go back from, and the latest that may be picked; by default now. */
  latest?: string;
  onPick: (time: string) => void;
}

export function TimeForm({ label, value, latest, onPick }: Props) {
  const [end] = useState(() => (latest && instantOf(latest)) || Date.now());
  const inField = (instant: number) => isoOf(instant).slice(0, -1);
  const [text, setText] = useState(inField((value && instantOf(value)) || end - STEPS["1 day"]));
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onPick(isoOf(instantOf(text)));
      }}
    >
      <label className="stack">
        <h3>{label} (UTC)</h3>
        <input
          className="input"
          type="datetime-local"
          step={1}
          max={latest ? inField(end) : "9999-12-31T23:59:59"}
          required
          autoFocus
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <button className="button primary">Apply</button>
      <div className="row">
        <span className="muted">Back</span>
        {Object.entries(STEPS).map(([name, step]) => (
          <button key={name} type="button" className="chip step" onClick={() => onPick(isoOf(end - step))}>
            {name}
          </button>
        ))}
      </div>
    </form>
  );
}
