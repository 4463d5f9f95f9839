/** The demo's addresses, and sending it more. It is shared, so a spec's events should use names of their own. */
import { createHash } from "node:crypto";

import { expect } from "@playwright/test";

export type Region = "eu" | "us" | "apac";

export interface Demo {
  /** The aggregator's. */
  url: string;
  nodes: Record<Region, string>;
}

export interface Dataset {
  namespace: string;
  name: string;
  facets?: object;
}

/** The same each time, as Playwright repeats a file's set-up after a failure. */
function runId(job: string, time: string): string {
  const hash = createHash("sha256").update(`${job} ${time}`).digest("hex");
  return hash.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

/** An OpenLineage event; by default, of a run of its own that has completed. */
export function runEvent(
  job: string,
  time: string,
  inputs: Dataset[],
  outputs: Dataset[],
  more: object = {},
) {
  return {
    eventType: "COMPLETE",
    eventTime: time,
    producer: "https://example.com/e2e",
    run: { runId: runId(job, time) },
    job: { namespace: "e2e", name: job },
    inputs,
    outputs,
    ...more,
  };
}

export async function post(node: string, events: object[], token?: string): Promise<void> {
  const response = await fetch(`${node}/api/v1/lineage/batch`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: JSON.stringify(events),
  });
  expect(await response.json()).toMatchObject({ status: "success" });
}

export async function positionOf(server: string, region: string): Promise<number> {
  const response = await fetch(`${server}/v1/status`);
  const { regions } = (await response.json()) as { regions: { region: string; position: number }[] };
  return regions.find((each) => each.region === region)?.position ?? 0;
}

/** Returns once the aggregator has the events too. */
export async function send(demo: Demo, region: Region, events: object[]): Promise<void> {
  await post(demo.nodes[region], events);
  const position = await positionOf(demo.nodes[region], region);
  await expect
    .poll(() => positionOf(demo.url, region), { timeout: 120_000 })
    .toBeGreaterThanOrEqual(position);
}
