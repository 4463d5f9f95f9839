import { box, clickEdge, edge, settled, visit } from "./graphs";
import { expect, test } from "./support";

test.use({ contextOptions: { reducedMotion: "reduce" } });

const [PRIMARY, REPLICA] = ["dw.orders in eu", "dw.orders_eu in us"];
const STAGING = "analytics.staging.web_orders in us";
const REVENUE = "analytics.finance.daily_revenue in us";

test("the graph runs left to right, marks crossings, folds copies and grows by hop", async ({ page }) => {
  await visit(page, { name: "dw.orders_eu", up: "1", down: "1" });
  const lefts = [];
  for (const name of [PRIMARY, REPLICA, STAGING]) lefts.push((await box(page, name).boundingBox())!.x);
  expect(lefts).toEqual([...new Set(lefts)].sort((a, b) => a - b));
  await expect(edge(page, PRIMARY, REPLICA).locator(".crossing")).toHaveText("Crosses from eu to us");
  await expect(edge(page, REPLICA, STAGING).locator(".crossing")).toHaveCount(0);
  const shape = (name: string) => box(page, name).locator(".region-mark path").getAttribute("d");
  expect(await shape(PRIMARY)).not.toBe(await shape(REPLICA));

  await box(page, PRIMARY).getByRole("button", { name: "Show 3 more upstream" }).click();
  await expect(box(page, "treasury.public.fx_rates in apac")).toBeVisible();
  await page.getByRole("group", { name: "Hops downstream" }).getByLabel("One hop more").click();
  await expect(box(page, REVENUE)).toBeVisible();
  await page.getByRole("switch", { name: "Fold global tables" }).click();
  await expect(edge(page, "orders, global table", STAGING)).toHaveCount(1);
  await expect(box(page, PRIMARY)).toHaveCount(0);

  await page.reload();
  await expect(box(page, "orders, global table")).toContainText("2 copies");
  await page.goBack();
  await page.goBack();
  await expect(box(page, REVENUE)).toHaveCount(0);
  await expect(box(page, PRIMARY)).toBeVisible();
  await page.goForward();
  await expect(box(page, REVENUE)).toBeVisible();
});

test("a column lights its whole path, from a service to a dashboard", async ({ page }) => {
  await visit(page, { name: "daily_revenue", up: "1", down: "0" });
  await box(page, STAGING).getByRole("button", { name: "Columns" }).click();
  await expect(edge(page, `${STAGING}, column country,`, `${REVENUE}, column country`)).toHaveCount(1);

  await box(page, REVENUE).getByRole("button", { name: "revenue_usd" }).click();
  await expect(box(page, "POST /api/checkout in us")).toHaveClass(/service/);
  await expect(box(page, "revenue-overview in us").locator(".lit")).toHaveText("monthly_revenue");
  await expect(box(page, PRIMARY).locator(".lit:not(.faint)")).toHaveText(["amount_usd"]);
  await expect(box(page, PRIMARY).locator(".faint")).toHaveText(["country", "order_date", "status"]);
  await expect(edge(page, `${STAGING}, column status,`, REVENUE)).toHaveClass(/indirect/);

  await page.getByRole("switch", { name: "Indirect edges" }).click();
  await expect(box(page, PRIMARY).locator(".lit")).toHaveText(["amount_usd"]);
  await expect(page.locator(".canvas .link.indirect")).toHaveCount(0);

  // The path stays lit while another asset on it is looked at.
  await box(page, STAGING).getByRole("button").first().click();
  await expect(page.getByRole("tabpanel").getByRole("heading", { level: 2 })).toHaveText(
    "analytics.staging.web_orders",
  );
  await expect(box(page, REVENUE).getByRole("button", { name: "revenue_usd", pressed: true })).toBeVisible();

  await settled(page);
  await clickEdge(page, edge(page, `${STAGING}, column amount_usd,`, `${REVENUE}, column revenue_usd`));
  const details = page.getByRole("complementary", { name: "Edge" });
  await expect(details).toContainText(
    /Expression\s*SUM\(amount_usd\).*Run\s*867f4dce.*Evidence\s*The job's OpenLineage events/,
  );
  await details.getByRole("link", { name: "model.finance.daily_revenue" }).click();
  await expect(page.getByRole("region", { name: "Writes" })).toContainText("analytics.finance.daily_revenue");
  await expect(page.getByRole("region", { name: "Runs" })).toContainText("867f4dce");
  await page.goBack();
  await expect(details).toContainText("SUM(amount_usd)");
});

test("everything can be reached by keyboard", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("combobox")).toBeFocused();
  await page.keyboard.type("dw.orders_eu");
  await page.keyboard.press("Enter");
  await settled(page);
  await page.keyboard.press("g");
  await page.keyboard.press("ArrowLeft");
  await expect(box(page, PRIMARY).getByRole("button").first()).toBeFocused();
  await page.keyboard.press("Enter");
  await page.keyboard.press("c");
  await expect(box(page, PRIMARY).getByRole("button", { name: "amount_usd" })).toBeVisible();

  await page
    .getByRole("region", { name: "Edges out" })
    .getByRole("button", { name: "dw.orders_eu" })
    .press("Enter");
  await expect(page.getByRole("region", { name: "Copies" })).toContainText("replica, by the catalog file");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("complementary", { name: "Edge" })).toHaveCount(0);
  await page.keyboard.press("l");
  await expect(page.getByRole("row", { name: "fx_rates" })).toContainText("upstream");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Move between assets");
});
