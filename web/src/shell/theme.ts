import { useState } from "react";

type Theme = "light" | "dark";
const KEY = "lineage-mesh.theme";

// Without a choice, tokens.css follows the system.
const chosen = localStorage.getItem(KEY);
if (chosen) document.documentElement.dataset.theme = chosen;

function current(): Theme {
  const { theme } = document.documentElement.dataset;
  return (theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "dark" : "light";
}

export function useTheme(): [Theme, () => void] {
  const [theme, setTheme] = useState(current);
  const toggle = () => {
    const next = current() === "dark" ? "light" : "dark";
    localStorage.setItem(KEY, next);
    document.documentElement.dataset.theme = next;
    setTheme(next);
  };
  return [theme, toggle];
}
