import { box, edge, rewiredLedger, visit } from "./graphs";
import { expect, send, test } from "./support";

const [LEDGER, OLD, NEW, RATES, VENDOR] = ["ledger", "old_feed", "new_feed", "rates", "vendor"].map(
  (name) => `books.${name} in eu`,
) as [string, string, string, string, string];

test("the graph can be seen as it was, and compared with that", async ({ page, demo }) => {
  await send(demo, "eu", rewiredLedger());
  await visit(page, { name: "books.ledger" });
  await expect(box(page, OLD)).toHaveCount(0);

  await page.getByRole("button", { name: "As of now" }).click();
  await page.getByLabel("Show lineage as of").fill("2025-05-15T12:00");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(box(page, OLD)).toBeVisible();
  await expect(box(page, NEW)).toHaveCount(0);
  await page.getByRole("button", { name: "As of 2025-05-15 12:00 UTC" }).click();
  await page.getByRole("button", { name: "Back to now" }).click();
  await expect(box(page, NEW)).toBeVisible();

  await page.getByRole("button", { name: "Compare" }).click();
  await page.getByRole("button", { name: "2025-06-01 00:00 UTC" }).click();
  await expect(edge(page, NEW, LEDGER)).toHaveClass(/added/);
  await expect(edge(page, OLD, LEDGER)).toHaveClass(/removed/);
  await expect(edge(page, OLD, LEDGER)).toHaveText("−");
  // The vendor has only come into reach, by an edge that is not new.
  await expect(box(page, VENDOR)).toContainText("entered");
  for (const same of [edge(page, RATES, LEDGER), edge(page, VENDOR, NEW)]) {
    await expect(same).not.toHaveClass(/added|removed|changed/);
  }
  await expect(page.getByRole("tabpanel")).toContainText(/edge added: 2\s*edge removed: 2/);

  await box(page, LEDGER).getByRole("button", { name: "amount" }).click();
  await expect(edge(page, `${OLD}, column amount,`, `${LEDGER}, column amount`)).toHaveClass(/removed/);
});

test("a comparison that is refused does not say that nothing changed", async ({ page, allowErrors }) => {
  allowErrors(/status of 400/);
  await visit(page, { name: "daily_revenue", since: "2025-06-01", as_of: "2025-05-01" });
  await expect(page.getByRole("alert")).toContainText("Part of this view is missing");
  await expect(page.getByRole("tabpanel")).toContainText("The comparison failed");
});

test("a comparison of too many changes says so, and the graph is still drawn", async ({ page }) => {
  await page.route(/\/v1\/diff/, async (route) => {
    const diff = (await (await route.fetch()).json()) as object;
    await route.fulfill({ json: { ...diff, total: 300_000 } });
  });
  await visit(page, { name: "daily_revenue", since: "2025-01-01" });
  await expect(page.getByRole("alert")).toContainText("300,000 changes are too many to draw");
  await expect(page.getByRole("tabpanel")).toContainText("The comparison failed");
  await expect(box(page, "dw.orders_eu in us")).toBeVisible();
});
