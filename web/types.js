// Write src/views.d.ts from the daemon's own types, so that tsc notices when the two drift apart.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const printed = execFileSync(process.env.PYTHON ?? "../.venv/bin/python", ["schema.py"]);
// Every field has a title, and each would become a type of its own.
const schema = JSON.parse(printed, (key, value) => (key === "title" && typeof value === "string" ? undefined : value));
writeFileSync("src/views.d.ts", await compile(schema, "Views", { additionalProperties: false }));
