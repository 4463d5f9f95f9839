/**
 * What specs import. `page.goto("/")` is the demo's aggregator. A test fails if its page breaks the content security
 * policy, logs an error, throws, or asks anything of another origin.
 */
import { test as base, expect } from "@playwright/test";

import type { Demo } from "./demo";
import { type Secured, type SmallMesh, withSecured, withSmallMesh } from "./servers";

export { expect };
export { type Dataset, runEvent, send } from "./demo";

interface ForTest {
  /** Chromium logs each failed request. A test that means to cause one calls `allowErrors(/status of 404/)`. */
  allowErrors: (...patterns: RegExp[]) => void;
  smallMesh: SmallMesh;
}

interface ForWorker {
  demo: Demo;
  secured: Secured;
}

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's needs from this pattern */
export const test = base.extend<ForTest, ForWorker>({
  demo: [({}, provide) => provide(JSON.parse(process.env.E2E_DEMO ?? "") as Demo), { scope: "worker" }],
  secured: [({}, provide) => withSecured(provide), { scope: "worker" }],
  smallMesh: ({}, provide) => withSmallMesh(provide),
  baseURL: ({ demo }, provide) => provide(demo.url),

  allowErrors: [
    async ({ context }, provide) => {
      const allowed: RegExp[] = [];
      const errors: string[] = [];
      const breaches: string[] = [];
      context.on("console", (message) => {
        if (message.type() === "error") errors.push(`${message.text()} ${message.location().url}`);
      });
      context.on("weberror", (failure) => breaches.push(String(failure.error().stack)));
      let origin = "";
      context.on("request", (request) => {
        const url = new URL(request.url());
        if (request.isNavigationRequest() && url.hostname === "127.0.0.1") origin = url.origin;
        if (url.protocol !== "data:" && url.origin !== origin) breaches.push(`a request to ${url.href}`);
      });
      await context.exposeFunction("reportViolation", (text: string) => breaches.push(text));
      await context.addInitScript(
        `addEventListener("securitypolicyviolation", (it) => reportViolation(it.violatedDirective + " " + it.blockedURI))`,
      );
      await provide((...patterns) => allowed.push(...patterns));
      expect([...breaches, ...errors.filter((text) => !allowed.some((each) => each.test(text)))]).toEqual([]);
    },
    { auto: true },
  ],
});
