import type { Page } from "@playwright/test";

import { type Dataset, expect, runEvent, send, test } from "./support";

const MARKUP = `<img src=x onerror="alert(1)"> & #?/%`;
const MARTS = 24;

function table(name: string, types: Record<string, string> = {}, facets: object = {}): Dataset {
  const fields = Object.entries(types).map(([name, type]) => ({ name, type }));
  return { namespace: "postgres://panels.example:5432", name, facets: { schema: { fields }, ...facets } };
}

function copies(source: string, field: string) {
  const input = {
    namespace: table("").namespace,
    name: source,
    field,
    transformations: [{ type: "DIRECT" }],
  };
  return { columnLineage: { fields: { [field]: { inputFields: [input] } } } };
}

/** Each night, `ledger` is loaded and `tally` made from it. Its amount is retyped on the 3rd; the load of the 5th fails. */
function story(): object[] {
  const tags = { tags: { tags: [{ key: "secrecy", value: "high", field: "amount" }] } };
  const ledger = (day: number) => table("ledger", { id: "int", amount: day < 3 ? "int" : "text" }, tags);
  const nights = [1, 2, 3, 4].flatMap((day) => [
    runEvent("load ledger", `2024-06-0${day}T01:00:00Z`, [], [ledger(day)]),
    runEvent(
      "make tally",
      `2024-06-0${day}T02:00:00Z`,
      [ledger(day)],
      [table("tally", { amount: "int" }, copies("ledger", "amount"))],
    ),
  ]);
  const marts = [...Array(MARTS).keys()].map((number) =>
    table(number ? `mart ${number}` : MARKUP, { id: "int" }, copies("ledger", "id")),
  );
  const failure = {
    errorMessage: {
      message: "",
      programmingLanguage: "python",
      stackTrace: "Traceback (most recent call last):\nTimeoutError: slow",
    },
  };
  return [
    ...nights,
    runEvent("make marts", "2024-06-04T03:00:00Z", [ledger(4)], marts),
    runEvent("load ledger", "2024-06-05T01:00:00Z", [], [ledger(5)], {
      eventType: "FAIL",
      run: { runId: "0190aaaa-0000-7000-8000-000000000005", facets: failure },
    }),
  ];
}

async function open(page: Page, parameters: Record<string, string>) {
  await page.goto(`/#/asset?${new URLSearchParams(parameters)}`);
  return page.getByRole("tabpanel");
}

function rows(page: Page, title: string) {
  return page.getByRole("tabpanel").getByRole("region", { name: title }).locator("> ul > li");
}

test.beforeAll(({ demo }) => send(demo, "eu", story()));

test("the overview has names, copies and owner, and a chosen column narrows the next panel", async ({
  page,
}) => {
  const panel = await open(page, { name: "dw.orders", region: "eu", panel: "overview" });
  await expect(panel).toContainText("team:data-platform");
  await expect(rows(page, "Other names")).toHaveText([/warehouse\/orders.*symlink/]);
  await expect(rows(page, "Copies")).toHaveText([/dw.orderseuprimary/, /dw.orders_euusreplica/]);
  await expect(rows(page, "Same name, but not joined")).toHaveText([/dw.ordersapac/]);

  await panel.getByRole("link", { name: /^status/ }).press("Enter");
  await page.getByRole("tab", { name: "Overview" }).press("ArrowRight");
  await expect(panel.getByRole("link", { name: "Clear the column status" })).toBeVisible();
  await expect(panel.getByRole("note")).toContainText(/Cannot tell.*forecast\.train/);
  await expect(rows(page, "Affected").filter({ hasText: "demand-forecast" })).toContainText(
    "Possibly affected",
  );
  const dashboard = rows(page, "Affected")
    .filter({ hasText: /^revenue-overviewus/ })
    .first();
  await dashboard.getByText(/Path of/).press("Enter");
  await expect(dashboard).toContainText(/dw.orders.status.*replication.*dw.orders_eu.status/);
});

test("impact is filtered and paged in the URL, as of a time, and its names are text", async ({ page }) => {
  const panel = await open(page, { name: "ledger", panel: "impact" });
  await panel.getByLabel("Kind").selectOption({ label: `Table (${MARTS + 1})` });
  await panel.getByRole("button", { name: "Next page" }).press("Enter");
  await page.reload();
  await expect(panel).toContainText("21–25 of 25");
  await expect(rows(page, "Affected")).toHaveCount(5);
  await page.goBack();
  await panel.getByRole("link", { name: MARKUP }).click();
  await page.getByRole("tab", { name: "Overview" }).click();
  await expect(panel.getByRole("heading", { level: 2 })).toHaveText(MARKUP);

  await open(page, { name: "ledger", panel: "impact", as_of: "2024-06-02T12:00:00Z" });
  await expect(rows(page, "Affected")).toHaveText([/^tally/, /^make tally/, /^tally.amount/]);
  await open(page, { name: "tally", panel: "impact" });
  await expect(panel).toContainText("Nothing depends on it");
});

test("root cause names a failed run, or a retyped column and what was built since", async ({ page }) => {
  const panel = await open(page, { name: "tally", panel: "why", as_of: "2024-06-05T06:00:00Z" });
  await expect(rows(page, "Likely causes").first()).toContainText(
    /Failed runblocking.*load ledger.*TimeoutError/,
  );
  await expect(rows(page, "Blocking chain")).toHaveText([/ledgereufailed/, /tallyeuwaiting/]);

  await open(page, { name: "tally", column: "amount", panel: "why", as_of: "2024-06-04T12:00:00Z" });
  await expect(rows(page, "Likely causes")).toHaveText([/Schema change.*ledger.amount.*from int to text/]);
  await expect(rows(page, "Built since cause 1")).toHaveText([/^ledger/, /^tally/]);
  await panel.getByLabel("Window").selectOption("1d");
  await expect(rows(page, "Likely causes")).toHaveCount(0);
  await panel.getByLabel("Wrong since about").fill("2024-06-03");
  await expect(rows(page, "Likely causes")).toHaveCount(1);
});

test("schema history shows what changed and whom it hit, by column and by time", async ({ page }) => {
  const panel = await open(page, { name: "ledger", panel: "schema" });
  const second = panel.getByRole("article", { name: "Version 2" });
  await expect(second).toContainText(/incompatible.*amountchangedint → text/);
  await second.getByText(/It hit/).click();
  await expect(second.getByRole("link", { name: "tally", exact: true })).toBeVisible();
  for (const narrowed of [{ column: "id" }, { as_of: "2024-06-02T12:00:00Z" }] as Record<string, string>[]) {
    await open(page, { name: "ledger", panel: "schema", ...narrowed });
    await expect(panel.getByRole("article")).toHaveText([/^Version 1/]);
  }
});

test("runs come newest first, with their errors", async ({ page }) => {
  await open(page, { name: "ledger", panel: "runs" });
  await expect(rows(page, "Runs that wrote it")).toHaveText([
    /failed2024-06-05.*TimeoutError/,
    /complete2024-06-04.*schema 2/,
    /06-03.*schema 2/,
    /06-02.*schema 1/,
    /06-01.*schema 1/,
  ]);
  await expect(rows(page, "Read by")).toHaveText([/make marts/, /make tally/]);
  await open(page, { name: "ledger", panel: "runs", as_of: "2024-06-02T12:00:00Z" });
  await expect(rows(page, "Runs that wrote it")).toHaveCount(2);
});

test("a tag is traced to an asset, and from there to everywhere", async ({ page }) => {
  const panel = await open(page, { name: "tally", panel: "tags" });
  await expect(rows(page, "Copied or derived")).toHaveText([
    /tally.amount.*secrecy=high.*from ledger.amount/,
  ]);
  await panel.getByRole("link", { name: "Follow tag" }).click();
  await expect(rows(page, "Tagged directly")).toHaveText([/ledger.amount/]);
  await open(page, { name: "ledger", column: "id", panel: "tags" });
  await expect(panel).toContainText("No tag reaches it");
});

test("a panel says why the server refused its question", async ({ page, allowErrors }) => {
  allowErrors(/status of 400.*\/v1\/why/);
  const panel = await open(page, { name: "tally", panel: "why", "p.window": "soon" });
  await expect(panel.getByRole("alert")).toContainText("window");
  await panel.getByLabel("Window").selectOption("");
  await expect(panel).toContainText("Last landed");
});
