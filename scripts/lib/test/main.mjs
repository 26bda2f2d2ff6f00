// Runs the named suites, once scripts/test has built them, and adds up their tests.
import { availableParallelism } from "node:os";
import { SUITES } from "./suites.mjs";

// A program spends much of its time waiting for its servers, so there are more of them than cores.
const PROGRAMS_AT_ONCE = Number(process.env.TEST_JOBS ?? Math.min(availableParallelism() + 1, 6));

const emptyTally = () => ({ passed: 0, failed: 0, skipped: 0 });
const describe = ({ passed, failed, skipped }) => `${passed} passed, ${failed} failed, ${skipped} skipped`;

function addTo(tally, more) {
  for (const outcome of Object.keys(tally)) tally[outcome] += more[outcome];
}

// A program that crashed, leaked, hung or ran nothing counts as one failure, unless a test has already taken the blame.
async function runProgram(suite, program) {
  const result = await suite.run(program);
  const fault = result.fault ?? (result.passed + result.failed + result.skipped === 0 ? "it ran no tests" : undefined);
  if (fault !== undefined) result.failed ||= 1;

  if (result.failed > 0) {
    console.log(`\nFAILED ${program}${fault ? `: ${fault}` : ""}\n${result.output.trim()}\n`);
  } else if (suite.showsOutput) {
    console.log(result.output.trim());
  } else if (result.skipped > 0) {
    console.log(`${program} skipped ${result.skipped}`);
  }
  return result;
}

const total = emptyTally();

/** A task for each of the suite's programs. The one that ends last reports on them all. */
function tasksOf(name) {
  const suite = SUITES[name];
  const programs = suite.programs();
  const tally = emptyTally();
  let left = programs.length;
  let startMs;

  if (left === 0) {
    console.log(`\nFAILED ${name}: the suite has no tests\n`);
    total.failed++;
  }
  return programs.map((program) => async () => {
    startMs ??= performance.now();
    addTo(tally, await runProgram(suite, program));
    if (--left > 0) return;
    console.log(`${name.padEnd(13)} ${describe(tally)} in ${((performance.now() - startMs) / 1000).toFixed(1)} s`);
    addTo(total, tally);
  });
}

// One queue serves all the suites, so that no core waits for the last program of one.
const waiting = [...new Set(process.argv.slice(2))].flatMap(tasksOf);
const work = async () => {
  while (waiting.length > 0) await waiting.shift()();
};
await Promise.all(Array.from({ length: PROGRAMS_AT_ONCE }, work));

const skippedInCi = process.env.CI === "true" && total.skipped > 0;
if (skippedInCi) console.log("FAILED: no test may be skipped when CI=true");
console.log(describe(total));
process.exitCode = total.failed > 0 || skippedInCi ? 1 : 0;
