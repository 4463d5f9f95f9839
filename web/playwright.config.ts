import { defineConfig } from "@playwright/test";

import { launchOptions } from "./e2e/support/chromium";

// The limits are for a busy machine: nothing here tests speed.
export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/support/setup.ts",
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "dot",
  use: {
    launchOptions,
    viewport: { width: 1440, height: 900 },
    locale: "en-GB",
    timezoneId: "UTC",
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
  },
});
