import { type ReactNode, useEffect, useRef, useState } from "react";
import { classes } from "./classes";

interface Props {
  label: ReactNode;
  /** Whether the setting within differs from its default. */
  isOn?: boolean;
  children: (close: () => void) => ReactNode;
}

export function Popover({ label, isOn = false, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const close = () => {
    setOpen(false);
    frame.current?.querySelector("button")?.focus();
  };
  useEffect(() => {
    const leave = ({ target }: Event) => frame.current?.contains(target as Node) || setOpen(false);
    const events = ["pointerdown", "focusin"];
    events.forEach((name) => addEventListener(name, leave, true));
    return () => events.forEach((name) => removeEventListener(name, leave, true));
  }, []);
  return (
    <div
      className="popover-frame"
      ref={frame}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || !isOpen) return;
        event.preventDefault();
        close();
      }}
    >
      <button
        className={classes("button", { on: isOn })}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        {label}
      </button>
      {isOpen && <div className="popover stack">{children(close)}</div>}
    </div>
  );
}
