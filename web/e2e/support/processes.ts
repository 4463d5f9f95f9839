/** Runs real programs of this checkout, and ends them. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const CHECKOUT = join(import.meta.dirname, "../../..");
const START_MS = 150_000;

export interface Running {
  /** Waits until the output has a match, and gives its first group. */
  printed(pattern: RegExp): Promise<string>;
  stop(): Promise<void>;
}

export function start(
  program: string,
  parameters: string[],
  variables: Record<string, string> = {},
): Running {
  // The user's settings are for real servers.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(LINEAGE_MESH_(?!NATS_SERVER)|FORCE_COLOR)/.test(name),
  );
  const PATH = [process.env.PATH, "/usr/sbin", join(CHECKOUT, ".tools/bin")].join(delimiter);
  const child = spawn(program, parameters, {
    cwd: CHECKOUT,
    env: { ...Object.fromEntries(inherited), PATH, ...variables },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  let hasEnded = false;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += String(text)));
  const ended = once(child, "close")
    .catch((error: unknown) => (output += String(error)))
    .then(() => (hasEnded = true));
  const terminate = () => child.kill();
  process.once("exit", terminate);

  return {
    async printed(pattern) {
      for (const deadline = Date.now() + START_MS; ; await sleep(50)) {
        const match = pattern.exec(output);
        if (match) return match[1] ?? match[0];
        if (hasEnded || Date.now() > deadline)
          throw new Error(`${program} did not print ${pattern}:\n${output}`);
      }
    },
    async stop() {
      process.off("exit", terminate);
      terminate();
      await ended;
    },
  };
}

export function lineageMesh(parameters: string[], variables?: Record<string, string>): Running {
  return start(join(CHECKOUT, ".venv/bin/python"), ["-m", "mesh_cli", ...parameters], variables);
}
