/** Lineage that the example company lacks, and ways to find things on the asset page. */
import { readFile } from "node:fs/promises";

import type { Locator, Page } from "@playwright/test";

import { type Dataset, expect, runEvent } from "./support";

export function table(namespace: string, name: string, columns: string[] = []): Dataset {
  const fields = columns.map((column) => ({ name: column, type: "bigint" }));
  return { namespace, name, facets: fields.length ? { schema: { fields } } : {} };
}

/** A table whose every column is made from its namesake in each source. */
export function derived(sources: Dataset[], name: string, columns: string[], expression = ""): Dataset {
  const output = table(sources[0]!.namespace, name, columns);
  const transformations = [{ type: "DIRECT", subtype: "TRANSFORMATION", description: expression }];
  const inputs = (field: string) =>
    sources.map(({ namespace, name }) => ({ namespace, name, field, transformations }));
  const fields = Object.fromEntries(columns.map((column) => [column, { inputFields: inputs(column) }]));
  return { ...output, facets: { ...output.facets, columnLineage: { fields } } };
}

export function numbered(prefix: string, count: number, first = 0): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}${first + index}`);
}

export const HUB = table("s3://crowd-lake", "clickstream");

/** Jobs that each read the hub and write 200 tables. */
export function consumersOfHub(region: string, count: number): object[] {
  return numbered("", count / 200).map((job) => {
    const outputs = numbered(`mart_${region}.report_`, 200, 200 * Number(job));
    return runEvent(
      `fan_out_${job}`,
      "2025-03-01T00:00:00Z",
      [HUB],
      outputs.map((name) => table("postgres://crowd:5432", name)),
    );
  });
}

export function wideTables(): object[] {
  const columns = numbered("metric_", 3000);
  const raw = table("postgres://wide:5432", "wide.telemetry_raw", columns);
  return [runEvent("widen", "2025-03-01T00:00:00Z", [raw], [derived([raw], "wide.telemetry", columns)])];
}

/** On 1 May the ledger is made from the old feed and the rates; from 1 June, from the new feed and the rates. */
export function rewiredLedger(): object[] {
  const [vendor, old, fresh, rates] = ["vendor", "old_feed", "new_feed", "rates"].map((name) =>
    table("postgres://books:5432", `books.${name}`, ["amount"]),
  ) as [Dataset, Dataset, Dataset, Dataset];
  const post = (time: string, sources: Dataset[]) =>
    runEvent("post_ledger", time, sources, [derived(sources, "books.ledger", ["amount"])]);
  return [
    runEvent("load_feed", "2025-04-01T00:00:00Z", [vendor], [derived([vendor], fresh.name, ["amount"])]),
    post("2025-05-01T00:00:00Z", [old, rates]),
    post("2025-06-01T00:00:00Z", [fresh, rates]),
  ];
}

export async function settled(page: Page): Promise<void> {
  await expect(page.locator(".canvas, .list").first()).toBeVisible();
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
}

export async function visit(page: Page, parameters: Record<string, string>, server = ""): Promise<void> {
  await page.goto(`${server}/#/asset?${new URLSearchParams(parameters)}`);
  await settled(page);
}

export function box(page: Page, name: string): Locator {
  return page.getByRole("group", { name, exact: true });
}

export function edge(page: Page, from: string, to: string): Locator {
  return page.getByLabel(`${from} to ${to}`, { exact: true }).locator(".link");
}

/** With the mouse, on the curve itself: the middle of its bounding box may be empty canvas. */
export async function clickEdge(page: Page, link: Locator): Promise<void> {
  await page.getByRole("button", { name: "Fit the whole graph" }).click();
  const { x, y } = await link.locator(".link-line").evaluate(async (path: SVGPathElement) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const { x, y } = path.getPointAtLength(path.getTotalLength() / 2);
    return new DOMPoint(x, y).matrixTransform(path.getScreenCTM()!).toJSON() as DOMPoint;
  });
  await page.mouse.click(x, y);
}

/** The lines of the CSV file that a button saves. */
export async function downloaded(page: Page, button: Locator): Promise<string[]> {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return (await readFile(await download.path(), "utf8")).trimEnd().split("\r\n");
}
