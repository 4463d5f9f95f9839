import { type Params, setParams, useParam } from "../../state/location";
import { count } from "../../ui/format";
import { sentence } from "./sentence";

interface Props {
  label: string;
  param: string;
  /** What no choice is called. */
  all: string;
  options: [value: string, title: string][];
  /** The parameters that a new choice makes meaningless, such as an offset. */
  resets: Params;
}

/** Options for API words, each with how many it would list. */
export function counted(counts: [word: string, total: number][]): Props["options"] {
  return counts.map(([word, total]) => [word, `${sentence(word)} (${count(total)})`]);
}

/** A choice that is kept in the URL. */
export function Filter({ label, param, all, options, resets }: Props) {
  const chosen = useParam(param) ?? "";
  const isListed = !chosen || options.some(([value]) => value === chosen);
  return (
    <select
      className={`input list-filter ${chosen && "chosen"}`}
      aria-label={label}
      value={chosen}
      onChange={(event) => setParams({ ...resets, [param]: event.target.value || null })}
    >
      <option value="">{all}</option>
      {!isListed && <option>{chosen}</option>}
      {options.map(([value, title]) => (
        <option key={value} value={value}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** The choice as a question's list. The server refuses a value that it does not know. */
export function useChoice<T extends string>(param: string): T[] | undefined {
  const chosen = useParam(param);
  return chosen ? [chosen as T] : undefined;
}
