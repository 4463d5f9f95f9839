import "./search.css";

import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { href, navigate } from "../state/location";
import { classes } from "../ui/classes";
import { plural } from "../ui/format";
import { useShortcuts } from "../ui/hooks";
import { matchHref, MatchLine } from "./matches";
import { headingOf, useSuggestions } from "./useSuggestions";

export function SearchBox({ isLarge = false }: { isLarge?: boolean }) {
  const id = useId();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const [cursor, setCursor] = useState(0);
  const [hasFocus, setFocus] = useState(false);
  const [hasEntered, setEntered] = useState(false);
  const { text, matches, total, isSettled, hasFirst, error } = useSuggestions(hasFocus ? typed : "");
  const targets = [...matches.map(matchHref), href("search", { text: typed.trim() })];
  const active = Math.min(cursor, targets.length - 1);
  const target = targets[active]!;
  const isOpen = hasFocus && typed.trim() !== "";

  const leave = () => {
    setTyped("");
    setEntered(false);
    field.current?.blur();
  };
  useShortcuts({ "/": () => field.current?.focus() });
  // Enter may come before the answer, and must not take a match for earlier letters.
  useEffect(() => {
    if (!hasEntered || !(hasFirst || active > 0)) return;
    navigate(target);
    leave();
  }, [hasEntered, hasFirst, active, target]);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing) return;
    if (step) setCursor((active + step + targets.length) % targets.length);
    else if (event.key === "Enter") setEntered(isOpen);
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  };
  const option = (index: number) => ({
    id: `${id}-${index}`,
    role: "option",
    href: targets[index],
    tabIndex: -1,
    "aria-selected": index === active,
    onMouseMove: () => setCursor(index),
    onClick: leave,
  });

  return (
    <div className={classes("search", { large: isLarge })} role="search">
      <Search size={isLarge ? 18 : 15} aria-hidden />
      <input
        ref={field}
        className="input"
        role="combobox"
        aria-label="Search"
        aria-expanded={isOpen}
        aria-controls={id}
        aria-activedescendant={isOpen ? `${id}-${active}` : undefined}
        aria-autocomplete="list"
        placeholder="Search assets, columns, jobs and endpoints"
        autoComplete="off"
        spellCheck={false}
        autoFocus={isLarge}
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          setCursor(0);
          setEntered(false);
        }}
        onFocus={() => setFocus(true)}
        onBlur={() => setFocus(false)}
        onKeyDown={onKeyDown}
      />
      {isOpen && !isSettled ? <span className="spinner" /> : <kbd>/</kbd>}
      {isOpen && (
        <div
          id={id}
          className="suggestions"
          role="listbox"
          aria-label="Matches"
          aria-busy={!isSettled}
          onMouseDown={(event) => event.preventDefault()}
        >
          {matches.map((match, index) => (
            <Fragment key={index}>
              {(index === 0 || headingOf(match) !== headingOf(matches[index - 1]!)) && (
                <h3 role="presentation">{headingOf(match)}</h3>
              )}
              <a className="choice" {...option(index)}>
                <MatchLine match={match} text={text} />
              </a>
            </Fragment>
          ))}
          {error && <p className="bad">{error.message}</p>}
          {total > 0 ? (
            <a className="choice all" {...option(matches.length)}>
              See all {plural(total, "match", "matches")}
            </a>
          ) : (
            !error && (
              <p className="muted">{isSettled ? "No name contains all of those words." : "Searching…"}</p>
            )
          )}
        </div>
      )}
    </div>
  );
}
