// The same rules as the server's CSV, in lineage_mesh/analysis/export/csv_rows.py.
const MONTH =
  "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
/** What a spreadsheet takes for a formula, an error, a number, a time or a truth value, quoted or not. */
const MISREAD = new RegExp(
  String.raw`^(?:[\p{Cc}']|\s*[=+\-@＝＋－＠]|#[A-Z/0]+[!?]?$|\s*(?:true|false)\s*$` +
    String.raw`|(?=\D*\d)(?:[\d\s.,:/%$€£¥()+\-]|(?<=[\d.])[et](?=[\d+\-])|${MONTH}|[ap]m)+$)`,
  "iu",
);
const NEEDS_QUOTES = /[",;\p{Cc}]|^\s|\s$/u;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel reads UTF-8 as the local code page

type Cell = string | number | boolean;

function cell(value: Cell): string {
  if (typeof value !== "string") return `${value}`;
  const text = MISREAD.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvOf(rows: Cell[][]): Blob {
  return new Blob([BYTE_ORDER_MARK, ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], {
    type: "text/csv",
  });
}
