// Slither on the contracts. contracts/slither.json explains each finding that stands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { foundry } from "../support/foundry.mjs";
import { scratchFolder } from "../support/tallyrod.mjs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const placeOf = ([{ name, type_specific_fields: fields }]) => [fields?.parent?.name, name].filter(Boolean).join(".");

test("every finding of Slither's is explained, and every explanation is of a finding", () => {
  const folder = scratchFolder();
  const [out, report] = [join(folder, "out"), join(folder, "report.json")];
  const options = { env: { ...process.env, PATH: `${dirname(foundry("forge"))}:${process.env.PATH}` }, stdio: "pipe" };

  execFileSync(
    foundry("forge"),
    ["build", "contracts/src", "--build-info", "--out", out, "--cache-path", join(folder, "cache")],
    options,
  );
  execFileSync(
    "build/slither/bin/slither",
    [
      ".",
      "--foundry-ignore-compile",
      "--foundry-out-directory",
      out,
      "--filter-paths",
      "node_modules",
      "--fail-none",
      "--json",
      report,
    ],
    options,
  );
  const found = readJson(report).results.detectors.map(({ check, elements }) => `${check} ${placeOf(elements)}`);
  const explained = Object.entries(readJson("contracts/slither.json")).flatMap(([check, { reason, at }]) =>
    reason ? at.map((place) => `${check} ${place}`) : [],
  );
  assert.deepEqual([...new Set(found)].sort(), explained.sort());
});
