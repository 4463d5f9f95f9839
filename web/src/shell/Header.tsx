import { LogOut, Moon, Sun } from "lucide-react";
import { useToken } from "../api/token";
import { href, useLocation } from "../state/location";
import { SearchBox } from "../search/SearchBox";
import { AsOfPicker } from "../time/AsOfPicker";
import logo from "./logo.svg";
import { Shortcuts } from "./Shortcuts";
import { changeToken } from "./SignIn";
import { useTheme } from "./theme";

export function Header() {
  const { view } = useLocation();
  const [theme, toggleTheme] = useTheme();
  const signedIn = useToken() !== null;
  const themeLabel = theme === "dark" ? "Switch to light" : "Switch to dark";
  return (
    <header className="header">
      <a className="brand" href={href("")}>
        <img src={logo} alt="" width={24} height={24} />
        <span>lineage-mesh</span>
      </a>
      <nav aria-label="Pages">
        <a href={href("")} aria-current={view === "mesh" ? undefined : "page"}>
          Explore
        </a>
        <a href={href("mesh")} aria-current={view === "mesh" ? "page" : undefined}>
          Mesh
        </a>
      </nav>
      {view !== "" && <SearchBox />}
      <span className="header-gap" />
      {view !== "mesh" && <AsOfPicker />}
      <Shortcuts />
      <button className="button quiet icon" onClick={toggleTheme} aria-label={themeLabel} title={themeLabel}>
        {theme === "dark" ? <Sun size={16} /> : <Moon size={16} />}
      </button>
      {signedIn && (
        <button
          className="button quiet icon"
          onClick={() => changeToken(null)}
          aria-label="Sign out"
          title="Sign out"
        >
          <LogOut size={16} />
        </button>
      )}
    </header>
  );
}
