// How each suite finds its programs, runs one, and counts its tests. Paths are from the root of the checkout.
//
// `run` resolves to `{ passed, failed, skipped, output, fault }`. Programs are found by their sources, so that an
// executable left by a deleted test is not run.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { foundry } from "../../../tests/support/foundry.mjs";
import { startPostgres } from "../../../tests/support/postgres.mjs";
import { execute, scratchFolder } from "./execute.mjs";

const BIN = "build/sanitize/bin";
const FUZZ_FINDINGS = "build/sanitize/fuzz-findings/";
const FUZZ_LENGTH = process.env.FUZZ_SECONDS
  ? `-max_total_time=${process.env.FUZZ_SECONDS}`
  : `-runs=${process.env.FUZZ_RUNS ?? 50_000}`;
const FUZZ_SEED = Number(process.env.FUZZ_SEED ?? 1);

const e2e = (names) => names.split(" ").map((name) => `tests/e2e/${name}.test.mjs`);
// The storage layer's own tests, and those that between them reach every statement of the node and the gate.
const ON_POSTGRES = [
  ...e2e("sessions gate-kill tasks rest registry runs overview reorganisations retention"),
  ...filesIn("tests/unit/db", "_test.c"),
];
// Those that put many requests at once to each server.
const RACED = e2e("scale-out operate tasks facilitator spending-property evidence events mcp-protocol");

export const SUITES = {
  unit: { programs: () => filesIn("tests/unit", "_test.c"), run: runCmocka },
  differential: { programs: () => filesIn("tests/differential", ".test.mjs"), run: runNode },
  vectors: { programs: () => filesIn("tests/vectors", ".test.mjs"), run: runNode },
  fuzz: { programs: () => filesIn("tests/fuzz", "_fuzz.c"), run: runFuzzer },
  contracts: { programs: () => ["contracts/test"], run: runForge },
  chain: { programs: () => filesIn("tests/chain", ".test.mjs"), run: runNode },
  e2e: { programs: () => filesIn("tests/e2e", ".test.mjs"), run: runNode },
  threshold: { programs: () => filesIn("tests/threshold", ".test.mjs"), run: runNode },
  stellar: { programs: () => filesIn("tests/stellar", ".test.mjs"), run: runNode },
  postgres: { programs: () => ON_POSTGRES, run: runOnPostgres },
  races: { programs: () => RACED, run: (file) => runNode(file, { TEST_BIN_DIR: "build/threads/bin" }) },
  faults: { programs: () => filesIn("tests/faults", ".test.mjs"), run: runOnRelease },
  release: { programs: () => filesIn("tests/release", ".test.mjs"), run: runOnRelease },
  model: { programs: () => filesIn("tests/model", ".test.mjs"), run: runNode, showsOutput: true },
};

function filesIn(folder, suffix) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names
    .filter((name) => name.endsWith(suffix))
    .map((name) => join(folder, name))
    .sort();
}

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

function runOnRelease(file) {
  return runNode(file, { TEST_BIN_DIR: "build/bin" });
}

async function runOnPostgres(file) {
  const server = await startPostgres();
  try {
    return await (file.endsWith(".c") ? runCmocka : runNode)(file, { TEST_POSTGRES_URL: server.url });
  } finally {
    await server.stop();
  }
}

async function runCmocka(source, variables) {
  const executable = `${BIN}/${basename(dirname(source))}_${basename(source, ".c")}`;
  const { output, fault } = await execute(executable, [], { CMOCKA_MESSAGE_OUTPUT: "TAP", ...variables });
  const planned = [...output.matchAll(/^1\.\.(\d+)$/gm)].reduce((sum, match) => sum + Number(match[1]), 0);
  const passed = count(output, /^ok \d+ - /gm);
  const failed = count(output, /^not ok \d+ - /gm);
  const skipped = count(output, /^(not )?ok \d+ # SKIP/gm);
  const ended = passed + failed + skipped;
  const shortfall = ended === planned ? undefined : `it reported on ${ended} of ${planned} tests`;
  return { passed, failed, skipped, output: output.replace(/^ok \d+ - .*\n/gm, ""), fault: fault ?? shortfall };
}

// The file is run by itself, because `node --test` counts a file with no tests in it as one that passed.
async function runNode(file, variables) {
  const tallyPath = join(scratchFolder(), "tally");
  const { output, fault } = await execute(
    process.execPath,
    [
      "--test-reporter=spec",
      "--test-reporter-destination=stdout",
      `--test-reporter=${new URL("reporter.mjs", import.meta.url)}`,
      `--test-reporter-destination=${tallyPath}`,
      file,
    ],
    variables,
  );
  const tally = existsSync(tallyPath) ? readFileSync(tallyPath, "utf8") : "";
  return {
    passed: count(tally, /^passed$/gm),
    failed: count(tally, /^failed$/gm),
    skipped: count(tally, /^skipped$/gm),
    output: output.replace(/^( *✔ .*|ℹ \w+ [\d.]+)\n/gm, ""),
    fault: fault ?? (/^ℹ duration_ms /m.test(output) ? undefined : "it has no tests, or exited before they ended"),
  };
}

async function runFuzzer(source) {
  const name = basename(source, "_fuzz.c");
  mkdirSync(FUZZ_FINDINGS, { recursive: true });
  const { output, fault } = await execute(`${BIN}/${name}_fuzz`, [
    FUZZ_LENGTH,
    `-seed=${FUZZ_SEED}`,
    "-timeout=30",
    `-artifact_prefix=${FUZZ_FINDINGS}${name}-`,
    // libFuzzer writes new inputs to the first folder, and only reads the others.
    scratchFolder(),
    `tests/fuzz/corpus/${name}`,
  ]);
  const passed = fault === undefined && /^Done \d+ runs/m.test(output) ? 1 : 0;
  return { passed, failed: 1 - passed, skipped: 0, output: output.replace(/^#\d+\t.*\n/gm, ""), fault };
}

async function runForge() {
  const { output, fault } = await execute(foundry("forge"), ["test"]);
  const totals = output.match(/: (\d+) tests? passed, (\d+) failed, (\d+) skipped \(\d+ total tests?\)/);
  const [passed, failed, skipped] = totals ? totals.slice(1).map(Number) : [0, 0, 0];
  const shown = failed > 0 ? output.slice(totals.index + totals[0].length) : output.replace(/^\[PASS\].*\n/gm, "");
  return { passed, failed, skipped, output: shown, fault };
}
