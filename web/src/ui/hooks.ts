import { useCallback, useEffect, useState } from "react";

/** The last value that was not undefined, so that a view stays up while the next is made. */
export function useSettled<T>(value: T | undefined): T | undefined {
  const [last, setLast] = useState(value);
  if (value !== undefined && value !== last) setLast(value);
  return value ?? last;
}

export function useDebounced<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

export function useSize() {
  const [size, setSize] = useState<{ width: number; height: number }>();
  const ref = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() =>
      setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [ref, size] as const;
}

/** Single keys, which count only outside fields and dialogs. shell/Shortcuts.tsx lists them. */
export function useShortcuts(actions: Record<string, () => unknown>) {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const action = actions[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest("input, select, textarea, dialog")) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · lineage-mesh`;
    return () => void (document.title = "lineage-mesh");
  }, [title]);
}
