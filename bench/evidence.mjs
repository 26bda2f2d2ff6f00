// Scoring predictions at a quarter of a million to four million rows, beside pandas doing the same join and comparison;
// and rows of Wasm a second, beside Node's engine with a new instance for each row.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { balanced, coins, compileGuest, startKernel } = await import("../tests/support/evidence.mjs");
const { executable, scratchFile } = await import("../tests/support/tallyrod.mjs");

const STAGES = [250_000, 1_000_000, 4_000_000];
const TRIES = 3;
const WASM_ROWS = 200_000;
const STRIDE = 700_001; // shares no factor with a stage, so it puts the rows in another order

// It is timed once it has started and read the holdout, as the kernel is.
const PANDAS = `
import json, sys, time, pandas
holdout = pandas.read_csv(sys.argv[1])
started = time.perf_counter()
both = holdout.merge(pandas.read_csv(sys.argv[2]), on="id", validate="one_to_one")
correct = int((both["label"] == both["prediction"]).sum())
print(json.dumps({"correct": correct, "seconds": time.perf_counter() - started}))`;

async function timed(work) {
  const started = performance.now();
  const value = await work();
  return { value, seconds: (performance.now() - started) / 1000 };
}

const median = (numbers) => numbers.toSorted((left, right) => left - right)[numbers.length >> 1];
const round = (number) => Number(number.toFixed(2));
const peakMb = (pid) => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1]) / 1024;

function table(column, values, stride) {
  const rows = values.map((_, place) => (place * stride) % values.length);
  return scratchFile("rows.csv", `id,${column}\n${rows.map((row) => `row-${row},${values[row]}\n`).join("")}`);
}

async function score(rows) {
  const kernel = await startKernel({ policy: {} });
  const labels = balanced("bench", rows);
  const holdoutPath = table("label", labels, 1);
  const add = await timed(() => kernel.json(["holdout", "add", holdoutPath, "--baseline", "0.5", "--bits", "16"]));
  const [ours, theirs] = [[], []];

  // So that the peak is that of scoring.
  await kernel.stop();
  await kernel.restart();
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const noise = coins(`noise ${attempt}`, rows);
    const answers = labels.map((label, row) => (row % 3 === 0 ? noise[row] : label));
    const path = table("prediction", answers, STRIDE);
    const { value, seconds } = await timed(() => kernel.json(["submit", path, "--holdout", add.value.id]));
    const peer = JSON.parse(execFileSync(process.env.BENCH_PYTHON, ["-c", PANDAS, holdoutPath, path]));

    assert.deepEqual([value.entry.certified, value.entry.budget.charged], [true, 1e6]);
    assert.equal(peer.correct, answers.filter((answer, row) => answer === labels[row]).length);
    ours.push(seconds);
    theirs.push(peer.seconds);
  }
  const memory = peakMb(kernel.process.pid);
  await kernel.stop();
  return {
    "add s": round(add.seconds),
    "score s": round(median(ours)),
    "s per million": round((median(ours) * 1e6) / rows),
    "peak MB": Math.round(memory),
    "pandas s": round(median(theirs)),
    ratio: round(median(theirs) / median(ours)),
  };
}

// The sandbox is timed by itself, since the kernel pads every run to its time limit.
async function runWasm() {
  const module = readFileSync(compileGuest("examples/evidence/classifier.c"));
  const lines = readFileSync("examples/evidence/holdout.csv", "utf8").trim().split("\n").slice(1);
  const samples = lines.map((line) => line.split(",").slice(2).map(Number));
  const rows = Array.from({ length: WASM_ROWS }, (_, row) => samples[row % samples.length]);
  const input = Buffer.concat([module, Buffer.from(Float64Array.from(rows.flat()).buffer)]);
  const args = ["run", 600, module.length, samples[0].length, 1e7];
  const ours = await timed(() => execFileSync(`${executable}-sandbox`, args, { input }));

  const compiled = new WebAssembly.Module(module);
  const fewer = rows.slice(0, WASM_ROWS / 10);
  const predict = (row) =>
    new WebAssembly.Instance(compiled, {
      tallyrod: { feature_count: () => row.length, feature: (at) => row[at] },
    }).exports.predict();
  const theirs = await timed(() => fewer.map(predict));
  const [rate, peerRate] = [WASM_ROWS / ours.seconds, fewer.length / theirs.seconds];

  assert.deepEqual(
    fewer.map((_, row) => ours.value.readUInt16LE(2 + 2 * row)),
    theirs.value,
  );
  return { "rows/s": Math.round(rate), "Node rows/s": Math.round(peerRate), ratio: round(rate / peerRate) };
}

const stages = {};
for (const rows of STAGES) stages[`${rows} rows`] = await score(rows);
console.log(`${availableParallelism()} cores of ${cpus()[0].model}`);
console.table(stages);
console.table({ "the example classifier": await runWasm() });
