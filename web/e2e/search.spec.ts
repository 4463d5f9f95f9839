import { box } from "./graphs";
import { expect, test } from "./support";

test("search finds assets, endpoints, jobs and columns as one types", async ({ page }) => {
  await page.goto("/");
  const field = page.getByRole("combobox", { name: "Search" });
  for (const [text, kind, name] of [
    ["fx rates treasury", "table", "treasury.public.fx_rates"],
    ["checkout", "endpoint", "POST /api/checkout"],
    ["forecast.tr", "job", "forecast.train"],
  ] as const) {
    await field.fill(text);
    await expect(page.getByRole("option", { name: `${kind} ${name}` }).first()).toBeVisible();
  }
  await field.fill("no such thing");
  await expect(page.getByRole("listbox")).toHaveText("No name contains all of those words.");

  await field.fill("total_cents");
  await expect(page.getByRole("option", { selected: true })).toContainText("cdc.shop.orders.total_cents");
  await field.press("ArrowDown");
  await field.press("Enter");
  await expect(box(page, "shop.orders in eu").getByRole("button", { pressed: true })).toContainText(
    "total_cents",
  );

  await page.keyboard.press("/");
  await page.keyboard.type("dw.orders");
  await page.getByRole("option", { name: "See all" }).click();
  await page.getByLabel("Region", { exact: true }).selectOption("apac");
  const named = page.getByRole("region", { name: "Assets, endpoints and jobs" });
  await expect(named.locator(".region-badge")).toHaveText(["apac"]);

  await page.getByRole("link", { name: "Explore" }).click();
  await expect(page.getByRole("region", { name: "Recently viewed" }).getByRole("link")).toHaveText(
    "shop.orders",
  );
});

test("a name that fits nothing, or several assets, leads on", async ({ page, allowErrors }) => {
  allowErrors(/status of 40[49]/);
  await page.goto("/#/asset?name=daily_revenu");
  await expect(page.getByRole("alert")).toContainText(/Not found.*analytics.finance.daily_revenue/);
  await page.goto("/#/asset?name=dw.orders");
  await expect(page.getByRole("alert")).toContainText("Which one?");
  await page.getByRole("listitem").filter({ hasText: "apac" }).getByRole("link").click();
  await expect(box(page, "dw.orders in apac")).toHaveClass(/focus/);
});
