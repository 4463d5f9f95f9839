/** The guards that every other spec relies on do fail a test. */
import { expect, test } from "./support";

test("a script in the page's own markup does not run, and fails the test", async ({ page, allowErrors }) => {
  allowErrors(/Content Security Policy/);
  await page.goto("/");
  const logged = page.waitForEvent("console");
  await page.evaluate(
    `document.body.insertAdjacentHTML("beforeend", '<img src="data:," onerror="window.ran = 1">')`,
  );
  await logged;
  expect(await page.evaluate("window.ran")).toBeUndefined();
  test.fail();
});

test("a logged error fails the test", async ({ page }) => {
  await page.goto("/");
  await page.evaluate(`console.error("unexpected")`);
  test.fail();
});
