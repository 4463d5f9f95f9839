import { box, derived, downloaded, edge, table, visit } from "./graphs";
import { expect, runEvent, send, test } from "./support";

const MARKUP = `<img src=x onerror=alert(1)>"'&amp;|%7C#?a=b\\`;
const FORMULA = `=hyperlink("x","y")`;
const LONG = `名前${"_long".repeat(150)}`;
const COLUMNS = ["__proto__", "<b>bold</b>"];

test("odd names stay text in the graph, the URL and a spreadsheet", async ({ page, demo }) => {
  const source = table("odd://names", MARKUP, COLUMNS);
  const outputs = [FORMULA, LONG, "007"].map((name) =>
    derived([source], name, COLUMNS, "<script>alert()</script>"),
  );
  await send(demo, "us", [runEvent("<i>odd</i>", "2025-03-01T00:00:00Z", [source], outputs)]);

  await page.goto("/");
  await page.getByRole("combobox").fill("onerror=alert(1)> amp;|%7c");
  await page.getByRole("option", { name: "odd://names" }).first().click();
  await box(page, `${FORMULA} in us`).getByRole("button", { name: "Columns" }).click();
  await box(page, `${MARKUP} in us`).getByRole("button", { name: "<b>bold</b>" }).click();
  await page.getByRole("region", { name: "Edges out" }).getByRole("button", { name: FORMULA }).click();
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
  await expect(page.getByRole("complementary")).toContainText(/<script>alert\(\)<\/script>.*<i>odd<\/i>/);
  await expect(box(page, `${FORMULA} in us`).locator(".box-row")).toHaveCount(2);
  await expect(box(page, `${LONG} in us`).locator(".lit")).toHaveText("<b>bold</b>");
  await expect(page.locator("main").locator("img, script, b, i")).toHaveCount(0);

  await page.getByRole("button", { name: "List" }).click();
  const lines = await downloaded(page, page.getByRole("button", { name: "These rows as CSV" }));
  expect(lines.map((line) => line.split(",us,")[0]).slice(1)).toEqual([
    `"${MARKUP.replace('"', '""')}"`,
    `"'=hyperlink(""x"",""y"")"`,
    "'007",
    LONG,
  ]);
});

test("loops are drawn, and a path through a job without column lineage says so", async ({ page, demo }) => {
  const [first, second] = [table("odd://loops", "loop_one", ["id"]), table("odd://loops", "loop_two")];
  await send(demo, "us", [
    runEvent("loop_there", "2025-03-01T00:00:00Z", [first], [second]),
    runEvent("loop_back", "2025-03-01T00:00:00Z", [second, first], [first]),
  ]);
  await visit(page, { name: "loop_one" });
  const [one, two] = ["loop_one in us", "loop_two in us"];
  for (const link of [edge(page, one, two), edge(page, two, one), edge(page, one, one)])
    await expect(link).toHaveCount(1);
  const banner = page.getByRole("status", { name: "Freshness" });
  await expect(banner).toHaveCount(0);

  await box(page, one).getByRole("button", { name: "id", exact: true }).click();
  await expect(banner).toContainText(/Partial answer.*no column lineage.*loop_there/);
  await expect(page.locator(".canvas .link.possible")).not.toHaveCount(0);
  await page.keyboard.press("Escape");
  await expect(banner).toHaveCount(0);
});
