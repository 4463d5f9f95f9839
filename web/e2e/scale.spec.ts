import { box, consumersOfHub, downloaded, edge, HUB, numbered, table, visit, wideTables } from "./graphs";
import { type Dataset, expect, runEvent, send, test } from "./support";

test("10,000 consumers are grouped, listed and exported, and none is lost", async ({ page, demo }) => {
  await Promise.all([
    send(demo, "eu", consumersOfHub("eu", 7000)),
    send(demo, "us", consumersOfHub("us", 3000)),
  ]);
  await visit(page, { name: HUB.name, namespace: HUB.namespace });
  await expect(box(page, "7,000 tables in eu")).toBeVisible();
  await box(page, "3,000 tables in us").getByRole("button", { name: "Show 10" }).click();
  await expect(box(page, "mart_us.report_9 in us")).toBeAttached();
  await expect(page.locator(".box")).toHaveCount(13);

  await box(page, "2,990 tables in us").getByRole("button", { name: "List all" }).press("Enter");
  await expect(page.getByText("2,990 of 10,001 assets")).toBeVisible();
  await page.getByRole("button", { name: "2,990 tables in us" }).click();
  const list = page.getByRole("table", { name: "Assets" });
  await expect(list).toHaveAttribute("aria-rowcount", "10002");
  await list.press("End");
  await expect(list.getByRole("row").last()).toContainText("mart_us.report_2999");
  expect(await list.getByRole("row").count()).toBeLessThan(100);
  expect(await downloaded(page, page.getByRole("button", { name: "These rows as CSV" }))).toHaveLength(
    10_002,
  );
  await page.getByRole("button", { name: "Export" }).click();
  expect(await downloaded(page, page.getByRole("button", { name: "Download downstream" }))).toHaveLength(
    10_001,
  );

  await page.getByLabel("Filter by name").fill("report_699");
  await page.getByLabel("Region", { exact: true }).selectOption("eu");
  await list.getByRole("button", { name: "Name", exact: true }).click();
  await list.getByRole("button", { name: "Name", exact: true }).click();
  await expect(page.getByText("11 of 10,001 assets")).toBeVisible();
  await list.getByRole("row").nth(1).getByRole("button", { name: "Show in the graph" }).click();
  await expect(box(page, "mart_eu.report_6999 in eu")).toHaveClass(/selected/);
  await expect(box(page, "6,999 tables in eu")).toBeAttached();
});

test("a table of 3,000 columns is paged and filtered in its box", async ({ page, demo }) => {
  await send(demo, "apac", wideTables());
  await visit(page, { name: "wide.telemetry" });
  const [raw, wide] = ["wide.telemetry_raw in apac", "wide.telemetry in apac"];
  await box(page, wide).getByRole("button", { name: "Next columns" }).click();
  await expect(box(page, wide)).toContainText("11–20 of 3,000");
  await box(page, wide).getByLabel("Filter columns").pressSequentially("_299");
  await box(page, wide).getByRole("button", { name: "metric_2991" }).click();
  const link = edge(page, `${raw}, column metric_2991,`, `${wide}, column metric_2991`);
  await expect(link).toHaveClass(/path/);
  await page.reload();
  await expect(box(page, wide)).toContainText("2,991–3,000 of 3,000");
  await expect(link).toHaveCount(1);
});

test("edges that would tangle groups are counted, and drawn on request", async ({ page, demo }) => {
  const root = table("knot://x", "knot_root");
  const [near, far] = [numbered("knot_near_", 20), numbered("knot_far_", 10)].map((names) =>
    names.map((name) => table("knot://x", name)),
  ) as [Dataset[], Dataset[]];
  await send(demo, "us", [
    runEvent("knot_spread", "2025-03-01T00:00:00Z", [root], near),
    runEvent("knot_on", "2025-03-01T00:00:00Z", near, far),
    runEvent("knot_back", "2025-03-01T00:00:00Z", far, [near[0]!]),
  ]);
  await visit(page, { name: root.name, up: "0", down: "all" });
  const back = edge(page, "knot_far_3 in us", "20 tables in us");
  await expect(page.getByText("10 edges of groups run sideways or back, and are hidden")).toBeVisible();
  await expect(back).toHaveCount(0);
  await page.getByRole("button", { name: "Draw them too" }).click();
  await expect(back).toHaveCount(1);
});
