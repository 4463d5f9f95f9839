import type { Schemas } from "../api/types";
import { hrefWith, setParams, useParam } from "../state/location";
import { tagName } from "./parts/chips";
import { Pager, slice, usePage } from "./parts/Pager";
import { Section } from "./parts/Section";

const PAGE_SIZE = 25;

export function ColumnLine({ column }: { column: Schemas["Column"] }) {
  const type = [column.type, column.nullable === false && "not null"].filter(Boolean).join(" ");
  return (
    <span className="item-line">
      {column.name}
      <code className="muted clip" title={type}>
        {type}
      </code>
    </span>
  );
}

/** An asset's columns. Choosing one selects it for the graph and every panel. */
export function Columns({
  details,
  selected,
}: {
  details: Schemas["AssetDetails"];
  selected?: string | null;
}) {
  const [page, text = ""] = [usePage("p.offset", PAGE_SIZE), useParam("p.find")];
  const found = details.columns.filter(({ name }) => name.toLowerCase().includes(text.toLowerCase()));
  if (!details.columns.length && !["table", "view", "topic", "path"].includes(details.kind)) return null;
  return (
    <Section
      title="Columns"
      total={details.columns.length}
      aside={<Pager page={page} total={found.length} />}
    >
      {(details.columns.length > PAGE_SIZE || text) && (
        <input
          className="input"
          type="search"
          aria-label="Find a column"
          placeholder="Find a column"
          value={text}
          onChange={({ target }) =>
            setParams({ "p.find": target.value || null, "p.offset": null }, { replace: true })
          }
        />
      )}
      {!found.length && (
        <p className="muted">{text ? "No column has that in its name." : "No schema has been reported."}</p>
      )}
      <ul className="plain column-list">
        {slice(found, page).map((column) => (
          <li key={column.name}>
            <a
              href={hrefWith({ column: column.name === selected ? null : column.name, on: null })}
              aria-current={column.name === selected || undefined}
            >
              <ColumnLine column={column} />
              <span className="item-detail">
                {details.tags
                  .filter((tag) => tag.column === column.name)
                  .map(({ key, value }, index) => (
                    <span key={index} className="chip accent">
                      {tagName(key, value)}
                    </span>
                  ))}
                {column.description && <span className="muted">{column.description}</span>}
              </span>
            </a>
          </li>
        ))}
      </ul>
    </Section>
  );
}
