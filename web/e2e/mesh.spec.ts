import type { Page } from "@playwright/test";

import { expect, test } from "./support";

function card(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

test("each region has its lag and quality, and a flow lists its consumers", async ({ page }) => {
  await page.goto("/#/mesh");
  for (const region of ["apac", "eu", "us"]) {
    await expect(card(page, `Region ${region}`)).toContainText(
      /freshLag[\d.]+ sQuality[\d.]+%.*Coverage[\d,]+ of [\d,]+ runs/,
    );
  }
  const flows = card(page, "Flows between regions");
  await expect(flows.locator(".flow-region text")).toHaveText(["apac", "eu", "us"]);
  await flows.getByRole("link", { name: /^apac to eu/ }).press("Enter");
  await page.reload();
  await expect(card(page, "In eu, fed by apac")).toContainText(/dw.orderseu.*from treasury.public.fx_rates/);
  await flows.locator(".flow-arrow[href*='from=eu&to=us'] text").click();
  await expect(card(page, "In us, fed by eu")).toContainText("dw.orders_eu");
});

test("an identity problem leads to its assets", async ({ page }) => {
  await page.goto("/#/mesh");
  const problems = card(page, "Identity problems");
  await problems.getByLabel("Kind of identity problem").selectOption("lookalike");
  await expect(problems.getByRole("listitem").filter({ hasNotText: "Lookalike" })).toHaveCount(0);
  await expect(problems).toContainText(
    "dw.orders shares its name with another asset, but nothing joins them",
  );
  await problems.getByRole("link", { name: "dw.orders", exact: true }).first().click();
  await expect(page.getByRole("tabpanel")).toContainText("Same name, but not joined");
});

test("a node shows its own region, and says that it has no more", async ({ page, demo }) => {
  await page.goto(`${demo.nodes.us}/#/mesh`);
  await expect(page.getByRole("region", { name: /^Region / })).toHaveText([/usthis nodeQuality/]);
  await expect(page.getByText("This node sees only its own region")).toBeVisible();
  await expect(card(page, "Flows between regions")).toHaveCount(0);
});

test("a region that falls silent shows as stale without a reload, and in every answer", async ({
  page,
  smallMesh,
}) => {
  const banner = page.getByRole("status", { name: "Freshness" });
  await page.goto(`${smallMesh.url}/#/mesh`);
  await expect(card(page, "Region eu")).toContainText("fresh");
  await expect(banner).toHaveCount(0);

  await smallMesh.silence();
  await expect(banner).toContainText(/Stale answerRegion eu is [\d.]+ s behind, as of/);
  await expect(card(page, "Region eu")).toContainText(/stale.*Answers show it as of/);
  await expect(card(page, "Problems")).toContainText("stale_region");

  await page.goto(`${smallMesh.url}/#/asset?name=dw.orders&panel=impact`);
  const panel = page.getByRole("tabpanel");
  await expect(panel.getByRole("note")).toContainText(/Cannot tell.*Region is behind: eu/);
  await expect(panel).toContainText("Nothing depends on it, as far as is known");
  await expect(banner).toContainText("Stale answer");
});
