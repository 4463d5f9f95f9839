/** Starts the one demo that all specs share. */
import type { Demo } from "./demo";
import { lineageMesh } from "./processes";

export default async function setup() {
  const running = lineageMesh(["demo", "--free-ports"]);
  await running.printed(/Press Ctrl-C to stop/);
  const urlOf = (server: string) => running.printed(new RegExp(`^${server} +\\S+ +(\\S+)`, "m"));
  const demo: Demo = {
    url: await urlOf("aggregator"),
    nodes: { eu: await urlOf("node eu"), us: await urlOf("node us"), apac: await urlOf("node apac") },
  };
  process.env.E2E_DEMO = JSON.stringify(demo);
  return () => running.stop();
}
