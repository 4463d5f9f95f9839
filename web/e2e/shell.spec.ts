import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";

import { box, downloaded, visit } from "./graphs";
import { expect, test } from "./support";

const PREFIX = "/tools/lineage";

/** Serves under a prefix. What `floods` picks is answered with more than the page will read. */
async function proxyTo(server: string, floods: (url: string) => boolean = () => false) {
  const proxy = createServer(({ url = "", headers }, response) => {
    if (!url.startsWith(`${PREFIX}/`)) return void response.writeHead(404).end();
    if (floods(url)) return void response.end(Buffer.alloc(81e6, " "));
    request(server + url.slice(PREFIX.length), { headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    ).end();
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}${PREFIX}`,
    close: () => proxy.close().closeAllConnections(),
  };
}

test("a path too large to load is reported, and can be kept to the hops", async ({ page, demo }) => {
  const { url, close } = await proxyTo(demo.url, (it) => /upstream.*column=\w+&indirect=true/.test(it));
  try {
    await visit(page, { name: "daily_revenue", column: "revenue_usd" }, url);
    await expect(page.getByRole("alert")).toContainText(
      "Part of this view is missing: The answer is over 80 MB",
    );
    await page.getByRole("button", { name: "Light the path only within the hops" }).click();
    await expect(box(page, "dw.orders_eu in us").locator(".lit")).toHaveCount(4);
    await expect(page.getByRole("alert")).toHaveCount(0);
  } finally {
    await page.close();
    close();
  }
});

test("a node serves the page behind a path prefix, and its loss is reported", async ({
  page,
  demo,
  allowErrors,
}) => {
  const { url, close } = await proxyTo(demo.nodes.eu);
  try {
    await visit(page, { name: "dw.orders" }, url);
    await expect(box(page, "bronze.orders in eu")).toBeVisible();
    await expect(box(page, "dw.orders_eu in us")).toHaveCount(0);
  } finally {
    allowErrors(/net::ERR_/);
    close();
  }
  await expect(page.getByRole("status", { name: "Freshness" })).toContainText("The server last answered at");
  await expect(box(page, "bronze.orders in eu")).toBeVisible();
});

test("a walk with too many edges is drawn as far as it fits, and says where it stopped", async ({ page }) => {
  await page.route(/max_edges=/, (route) =>
    route.continue({
      url: route
        .request()
        .url()
        .replace(/max_edges=\d+/, "max_edges=1"),
    }),
  );
  await visit(page, { name: "daily_revenue", up: "all", down: "0" });
  await expect(page.getByRole("alert")).toContainText(/Too large to draw whole.*upstream.*stops after 1 hop/);
  await expect(page.getByRole("status", { name: "Freshness" })).toContainText("Partial answer");
  await expect(page.locator(".box")).toHaveCount(2);
});

test("what failed while the server was away loads when it is back", async ({ page, allowErrors }) => {
  allowErrors(/net::ERR_/);
  await visit(page, { name: "daily_revenue" });
  await page.route(/\/v1\//, (route) => route.abort());
  await page.getByRole("tab", { name: "Impact" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("No connection");
  await expect(page.getByRole("status", { name: "Freshness" })).toContainText("The server last answered at");
  await page.unrouteAll();
  await expect(page.getByRole("tabpanel")).toContainText("revenue-overview");
});

test("a token opens the page and its downloads, until signing out", async ({
  page,
  secured,
  allowErrors,
}) => {
  allowErrors(/status of 40[13]/);
  await page.goto(`${secured.url}/#/asset?name=dw.orders`);
  for (const [token, outcome] of [
    ["lmt_wrong", /Refused/],
    ["tökén", /only ASCII/],
    [secured.tokens.writer, /Refused.*read/],
  ] as const) {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toHaveText(outcome);
  }
  await page.getByLabel("Token").fill(` Bearer ${secured.tokens.reader} `);
  await page.keyboard.press("Enter");
  await expect(box(page, "bronze/orders in eu")).toBeVisible();
  await page.reload();
  await page.getByRole("button", { name: "Export" }).click();
  const lines = await downloaded(page, page.getByRole("button", { name: "Download upstream" }));
  expect(lines.join()).toContain("bronze/orders");
  expect(page.url()).not.toContain("lmt_");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("a scoped token is not told that an asset has no edges", async ({ page, secured, allowErrors }) => {
  allowErrors(/status of 401/);
  await page.goto(`${secured.url}/#/asset?name=dw.orders`);
  await page.getByLabel("Token").fill(secured.tokens.scoped);
  await page.keyboard.press("Enter");
  await expect(page.getByText("No edge leads to or from this asset, as far as is known.")).toBeVisible();
  await expect(page.getByRole("status", { name: "Freshness" })).toHaveText(
    "Partial answerWhat your token may not see is left out",
  );
});

test("closing an edge's panel leaves the keyboard in the side panel", async ({ page }) => {
  await visit(page, { name: "daily_revenue" });
  await page
    .getByRole("tabpanel")
    .getByRole("button", { name: /web_orders/ })
    .press("Enter");
  await expect(page.getByRole("complementary", { name: "Edge" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("tab", { name: "Overview" })).toBeFocused();
});

test("the theme follows the system until one is chosen", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(13, 16, 23)");
  await page.getByRole("button", { name: "Switch to light" }).click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(246, 247, 249)");
});
