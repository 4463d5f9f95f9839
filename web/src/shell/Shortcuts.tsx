import { Keyboard } from "lucide-react";
import { Fragment, useRef } from "react";
import { useShortcuts } from "../ui/hooks";

const SHORTCUTS = [
  ["/", "Search"],
  ["g", "Go to the selected asset in the graph"],
  ["← → ↑ ↓", "Move between assets"],
  ["Tab Enter", "Reach and press an asset's buttons"],
  ["c", "Open the selected asset to its columns"],
  ["[ ]", "One more hop upstream, downstream"],
  ["i", "Indirect edges on or off"],
  ["l", "List or graph"],
  ["p", "Show or hide the panel"],
  ["+ - 0", "Zoom in, out, to fit"],
  ["Esc", "Deselect the edge, then the column"],
  ["?", "This list"],
] as const;

export function Shortcuts() {
  const dialog = useRef<HTMLDialogElement>(null);
  const show = () => dialog.current?.showModal();
  useShortcuts({ "?": show });
  return (
    <>
      <button
        className="button quiet icon"
        aria-label="Keyboard shortcuts"
        title="Keyboard shortcuts"
        onClick={show}
      >
        <Keyboard size={16} />
      </button>
      <dialog ref={dialog} className="card shortcuts" aria-label="Keyboard shortcuts">
        <form method="dialog" className="stack">
          <h2>Keyboard shortcuts</h2>
          <dl className="facts">
            {SHORTCUTS.map(([keys, meaning]) => (
              <Fragment key={keys}>
                <dt>
                  {keys.split(" ").map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </dt>
                <dd>{meaning}</dd>
              </Fragment>
            ))}
          </dl>
          <button className="button">Close</button>
        </form>
      </dialog>
    </>
  );
}
