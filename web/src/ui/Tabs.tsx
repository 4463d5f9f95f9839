import type { KeyboardEvent } from "react";

interface Props {
  label: string;
  tabs: { id: string; title: string }[];
  current: string;
  onChange: (id: string) => void;
}

export function Tabs({ label, tabs, current, onChange }: Props) {
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (tabs.findIndex((tab) => tab.id === current) + step + tabs.length) % tabs.length;
    (event.currentTarget.children[next] as HTMLElement).focus();
    onChange(tabs[next]!.id);
  };
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(({ id, title }) => (
        <button
          key={id}
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
