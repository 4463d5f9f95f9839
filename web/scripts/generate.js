// Writes src/api/schema.ts from the server's OpenAPI document. Only tsc and the linter need it.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import openapiTS, { astToString } from "openapi-typescript";

const root = join(import.meta.dirname, "../..");
const python = process.env.PYTHON ?? join(root, ".venv/bin/python");
const document = execFileSync(python, [join(import.meta.dirname, "openapi.py")], {
  encoding: "utf8",
  env: { ...process.env, PYTHONPATH: root },
  maxBuffer: 1 << 26,
});
// Some answers leave out a field that has its default.
const types = await openapiTS(JSON.parse(document), { defaultNonNullable: false });
writeFileSync(join(root, "web/src/api/schema.ts"), astToString(types));
