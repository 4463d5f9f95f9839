/** The system's Chromium, kept off the network. Playwright's own download is never used. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

// scripts/ensure-chromium looks for the same.
const NAMES = ["chromium", "chromium-browser", "google-chrome"];

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || candidates.find((path) => existsSync(path));
  if (!found)
    throw new Error("No Chromium is on PATH: run scripts/ensure-chromium, or name one in CHROMIUM.");
  return found;
}

export const launchOptions = {
  executablePath: findChromium(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
};
