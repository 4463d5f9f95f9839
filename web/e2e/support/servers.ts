/** Servers for what the shared demo cannot show: authentication, and a region that has gone silent. */
import { createHash, randomBytes } from "node:crypto";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { positionOf, post } from "./demo";
import { CHECKOUT, lineageMesh, type Running, start } from "./processes";

const ANY_PORTS = ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"];

/** A node of the EU with authentication on, and the example's Spark jobs, which write dw.orders. */
export interface Secured {
  url: string;
  /** A writer's token is valid, but may read nothing. The scoped one may read only Hive's tables. */
  tokens: { reader: string; writer: string; scoped: string };
}

/** An aggregator with the same jobs, from a node that runs until `silence` is called. */
export interface SmallMesh {
  url: string;
  silence(): Promise<void>;
}

type Use<T> = (value: T) => Promise<void>;

export function withSecured(use: Use<Secured>): Promise<void> {
  return inScratch(async (folder, running) => {
    const tokens = { reader: newToken(), writer: newToken(), scoped: newToken() };
    const file = join(folder, "tokens.toml");
    await writeFile(
      file,
      entry("reader", tokens.reader, 'role = "read"') +
        entry("writer", tokens.writer, 'role = "ingest"') +
        entry("scoped", tokens.scoped, 'role = "read", namespaces = ["hive://*"]'),
    );
    const node = server(folder, ["node", "--region", "eu"], { LINEAGE_MESH_AUTH__TOKENS_FILE: file });
    running.push(node);
    const url = await urlOf(node);
    await post(url, await sparkEvents(), tokens.writer);
    await use({ url, tokens });
  });
}

export function withSmallMesh(use: Use<SmallMesh>): Promise<void> {
  return inScratch(async (folder, running) => {
    const program = process.env.LINEAGE_MESH_NATS_SERVER || "nats-server";
    const bus = start(program, ["-js", "-a", "127.0.0.1", "-p", "-1", "-sd", join(folder, "nats")]);
    running.push(bus);
    const nats = ["--nats", `nats://${await bus.printed(/client connections on (\S+)\n/)}`];
    const node = server(join(folder, "eu"), ["node", "--region", "eu", ...nats]);
    const hub = server(join(folder, "hub"), ["aggregator", ...nats], {
      LINEAGE_MESH_STALE_AFTER_SECONDS: "3",
    });
    running.push(node, hub);
    const [nodeUrl, url] = await Promise.all([urlOf(node), urlOf(hub)]);
    await post(nodeUrl, await sparkEvents());
    await expect.poll(() => positionOf(url, "eu")).toBeGreaterThanOrEqual(await positionOf(nodeUrl, "eu"));
    await use({ url, silence: () => node.stop() });
  });
}

async function inScratch(work: (folder: string, running: Running[]) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "lineage-mesh-e2e-"));
  const running: Running[] = [];
  try {
    await work(folder, running);
  } finally {
    for (const each of running.reverse()) await each.stop();
    await rm(folder, { recursive: true });
  }
}

function server(folder: string, parameters: string[], variables?: Record<string, string>): Running {
  return lineageMesh([...parameters, "--data-dir", join(folder, "data"), ...ANY_PORTS], variables);
}

async function urlOf(running: Running): Promise<string> {
  return `http://${await running.printed(/http\W+(127\.0\.0\.1:\d+)\D/)}`;
}

function newToken(): string {
  return `lmt_${randomBytes(32).toString("base64url")}`;
}

function entry(name: string, token: string, grant: string): string {
  const hash = createHash("sha256").update(token).digest("hex");
  return `[[tokens]]\nname = "${name}"\nsha256 = "${hash}"\ngrants = [{ ${grant} }]\n`;
}

async function sparkEvents(): Promise<object[]> {
  const lines = await readFile(join(CHECKOUT, "examples/company/eu/spark.jsonl"), "utf8");
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as object);
}
