// The admissibility gate, and the sandbox in which modules run.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { assemble, balanced, coins, compileGuest, outcomeOf, startKernel } from "../support/evidence.mjs";
import { childrenOf, executable, json, refusal, scratchFile, scratchFolder, until } from "../support/tallyrod.mjs";

const SANDBOX = `${executable}-sandbox`;
const FEATURE = '(import "tallyrod" "feature" (func $feature (param i32) (result f64)))';
const predict = (body) => `(func (export "predict") (result i32) ${body})`;
const ZERO = predict("i32.const 0");
const SPIN = "(loop $again (br $again)) i32.const 0";

const kernel = await startKernel();
after(kernel.stop);

/** The first feature is the label. */
function holdoutOf(name, terms) {
  const other = coins(name, 64).map((coin, row) => 2 * row + coin);
  const rows = balanced(name, 64).map((label, row) => `${row},${label},${label},,${other[row]}\n`);
  return kernel.add(`id,label,hint,gap,other\n${rows.join("")}`, { bits: 30, buckets: 4, time_limit_s: 2, ...terms });
}

/** What the sandbox answers for rows of one feature. */
function answersOf(path, features, fuel = 1e6) {
  const module = readFileSync(path);
  const input = Buffer.concat([module, Buffer.from(Float64Array.from(features).buffer)]);
  const output = execFileSync(SANDBOX, ["run", "60", module.length, "1", fuel], { input });
  return features.map((_, row) => output.readUInt16LE(2 + 2 * row));
}

test("each rule of the gate names itself and its place", async () => {
  for (const [fields, words, ...flags] of [
    [
      `(import "wasi_snapshot_preview1" "clock_time_get" (func)) ${ZERO}`,
      /^rule imports, in import 0 at byte 0x\w+: wasi_snapshot_preview1.clock_time_get/,
    ],
    [`${FEATURE} (import "tallyrod" "feature_count" (func)) ${ZERO}`, /^rule imports, in import 1 .*another type/],
    [`(import "tallyrod" "feature" (memory 1)) ${ZERO}`, /^rule imports/],
    [`(memory 1 1 shared) ${ZERO}`, /^rule no-threads, in memory 0/],
    [`(memory 1) ${predict("(i32.atomic.load (i32.const 0))")}`, /^rule no-threads, in function 0/],
    [`(memory 1025) ${ZERO}`, /^rule memory, in memory 0 .*over the limit of 1024/],
    [`(memory i64 1) ${ZERO}`, /^rule memory/],
    [`(table 10001 funcref) ${ZERO}`, /^rule table/],
    [predict("(i32x4.extract_lane 0 (v128.const i32x4 0 0 0 0))"), /^rule features, in function 0/],
    ['(func (export "predict") (result i64) i64.const 0)', /^rule entry/],
    [predict("i64.const 0"), /^rule valid, .*type mismatch/s, "--no-check"],
  ]) {
    const { status, code, detail } = await refusal(["evidence", "admit", assemble(fields, ...flags)]);
    assert.deepEqual([status, code], [2, "INADMISSIBLE"], fields);
    assert.match(detail, words);
  }
  const whole = readFileSync(assemble(ZERO));
  for (const [bytes, words] of [
    [whole.subarray(0, -2), /^rule well-formed/],
    [Buffer.from("#!/bin/sh\n"), /^rule well-formed/],
    [Buffer.concat([whole, Buffer.alloc(32 << 20)]), /^rule size.*32 MiB/],
  ])
    assert.match((await refusal(["evidence", "admit", scratchFile("module", bytes)])).detail, words);
});

test("the strict profile also bans loops, recursion, indirect calls and floats", async () => {
  for (const [fields, words] of [
    [`(func) ${predict(SPIN)}`, /^rule no-loops, in function 1 at byte 0x2c:/],
    [
      `(func $a call $b) (func $b call $c) (func $c call $b) ${ZERO}`,
      /^rule no-recursion, in function 2 .*to function 1/,
    ],
    [`(table 1 funcref) ${predict("(call_indirect (result i32) (i32.const 0))")}`, /^rule no-indirect-calls/],
    [predict("(i32.trunc_f32_s (f32.const 1))"), /^rule no-floats, in function 0/],
    [`${FEATURE} ${ZERO}`, /^rule no-floats, in type 0/],
  ]) {
    const module = assemble(fields);
    assert.equal((await json(["evidence", "admit", module])).admissible, true);
    assert.match((await refusal(["evidence", "admit", module, "--strict"])).detail, words);
  }
  for (const module of [
    assemble(`(func $a) (func $b call $a call $a) (func call $b call $a) ${ZERO}`),
    compileGuest("examples/evidence/guesser.c"),
  ])
    assert.equal((await json(["evidence", "admit", module, "--strict"])).admissible, true);
});

test("ordinary C, with loops, floats, recursion, function pointers and data, is admitted and runs", async () => {
  const source = `#include "guest.h"
    static double table[5000] = {1, 2, 3};
    static int steps(int n) { return n < 2 ? n : steps(n - 1) + steps(n - 2); }
    static int twice(int n) { return 2 * n; }
    static int (*volatile choices[])(int) = {steps, twice};
    int predict(void) {
      float sum = 0;
      for (int i = 3; i < 5000; i++) sum += (float)(table[i] += __builtin_sqrt(table[i % 3]));
      switch ((int)feature(0)) { case 0: return choices[0](10); case 1: return choices[1](4); case 2: return (int)sum; }
      return (signed char)feature_scaled(0, 1);
    }`;
  const module = compileGuest(scratchFile("ordinary.c", source));

  assert.equal((await json(["evidence", "admit", module])).admissible, true);
  assert.deepEqual(answersOf(module, [0, 1, 2, 2, 4.26]), [55, 8, 6905, 6905, 43]);
});

test("no state is carried from one row to the next", () => {
  const module =
    assemble(`${FEATURE} (memory 1) (data (i32.const 0) "\\05") (global $seen (mut i32) (i32.const 0)) (table 1 funcref)
    ${predict(`(global.set $seen (i32.add (global.get $seen) (i32.const 1)))
      (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 10)))
      (i32.add (i32.mul (memory.grow (i32.const 100)) (i32.const 100)) (table.grow 0 (ref.null func) (i32.const 1)))
      (i32.store (i32.const 6000000) (i32.add (i32.load (i32.const 6000000)) (i32.const 1000)))
      (i32.add (i32.load (i32.const 6000000))) (i32.add (global.get $seen)) (i32.add (i32.load (i32.const 0)))`)}`);

  assert.deepEqual(answersOf(module, [0, 0, 0]), [1117, 1117, 1117]);
});

test("NaNs are canonical, memory and fuel are bounded, and a fault spoils only its own row", () => {
  const NO_ANSWER = 0xffff;
  const onFlag = (body) =>
    assemble(`${FEATURE} (memory 1) (func $deep call $deep)
    ${predict(`(if (result i32) (f64.gt (call $feature (i32.const 0)) (f64.const 0)) (then ${body}) (else i32.const 7))`)}`);
  const topBits =
    "(i32.wrap_i64 (i64.shr_u (i64.reinterpret_f64 (f64.sqrt (f64.neg (call $feature (i32.const 0))))) (i64.const 48)))";

  for (const [body, answer] of [
    [topBits, 0x7ff8],
    ["(i32.add (memory.grow (i32.const 1024)) (i32.const 1))", 0],
    [SPIN, NO_ANSWER],
    ["unreachable", NO_ANSWER],
    ["call $deep i32.const 0", NO_ANSWER],
    ["(i32.load (i32.const 70000))", NO_ANSWER],
    ["(i32.trunc_f64_s (call $feature (i32.const 1)))", NO_ANSWER],
    ["i32.const 65536", NO_ANSWER],
  ])
    assert.deepEqual(answersOf(onFlag(body), [1, 0, 1, 0]), [answer, 7, answer, 7], body);
});

describe("through the kernel", { concurrency: true }, () => {
  test("a trap, a timeout and a bad answer look like any other wrong reply, and take as long", async () => {
    const holdout = await holdoutOf("faults", { fuel: 1e11, time_limit_s: 1 });
    const shapes = [];

    for (const body of [
      "(i32.eqz (i32.trunc_f64_s (call $feature (i32.const 0))))",
      "unreachable",
      SPIN,
      "i32.const 2",
    ]) {
      const module = readFileSync(assemble(FEATURE + predict(body)));
      const sent = performance.now();
      const { entry } = await kernel.submit(holdout, module, { intent: "evaluate" });

      assert.ok(performance.now() - sent >= 1000, "no reply comes before the limit");
      shapes.push([Object.keys(entry), entry.decision, entry.reply, entry.budget.charged]);
    }
    assert.deepEqual(shapes[0].slice(1), ["settled", { canary: null, symbol: "bucket-0" }, 2e6]);
    for (const shape of shapes) assert.deepEqual(shape, shapes[0]);
  });

  test("a module is run on the secret features, and its verdict can be replayed", async () => {
    const holdout = await holdoutOf("right", { time_limit_s: 4 });
    const missing = "(f64.ne (call $feature (i32.const 1)) (call $feature (i32.const 1)))";
    const module = assemble(FEATURE + predict(`(i32.and (i32.trunc_f64_s (call $feature (i32.const 0))) ${missing})`));
    const [receipt, opening] = ["receipt.json", "opening.txt"].map((name) => join(scratchFolder(), name));
    const twin = kernel.outcome(holdout, readFileSync(module), { interfaces: "twin" });

    assert.equal(outcomeOf(await kernel.json(["submit", module, "--holdout", holdout.id, "-o", receipt])), "pass");
    assert.equal(await twin, "pass");
    assert.equal(await kernel.spent(holdout), 1e6, "the same module under another capsule waits for that reply");
    await kernel.json(["reveal", holdout.id, "-o", opening]);
    assert.equal((await kernel.json(["replay", receipt, module, opening])).correct, 64);
  });
});

test("a refusal by the gate is logged and free, and a holdout's strictness cannot be lifted", async () => {
  const holdout = await holdoutOf("refusals", { admissibility: "strict" });
  const { status, entry } = await kernel.refusal(["submit", assemble(predict(SPIN)), "--holdout", holdout.id]);

  assert.deepEqual([status, entry.code, await kernel.spent(holdout)], [2, "INADMISSIBLE", 0]);
  assert.match(entry.detail, /^rule no-loops, in function 0/);
  assert.deepEqual((await kernel.log()).at(-1), entry);
  assert.match(
    (await kernel.submit(await kernel.add(balanced("bare", 64)), readFileSync(assemble(ZERO)))).entry.detail,
    /no features/,
  );
});

test("the kernel's child is confined, and only it has Wasmtime", async () => {
  const holdout = await holdoutOf("confined", { fuel: 1e11, time_limit_s: 600 });
  const cut = kernel.submit(holdout, readFileSync(assemble(predict(SPIN)))).catch(() => {});
  const child = await until("the run", () =>
    childrenOf(kernel.process.pid).find(({ command }) => command.includes(" run-padded ")),
  );
  const proc = (name) => readFileSync(`/proc/${child.pid}/${name}`, "utf8");

  await until("the filter", () => /^Seccomp:\s+2$/m.test(proc("status")));
  assert.match(proc("status"), /^NoNewPrivs:\s+1$/m);
  assert.match(proc("limits"), /cpu time +601 .*processes +0 .*open files +8 .*address space +2147483648/s);
  assert.doesNotMatch(execFileSync("ldd", [executable], { encoding: "utf8" }), /wasmtime/);
  assert.match(execFileSync("ldd", [SANDBOX], { encoding: "utf8" }), /wasmtime/);
  await kernel.stop();
  await cut;
});

test("with no sandbox beside it, Wasm gets a clear refusal, and no verdict", async (t) => {
  const alone = join(scratchFolder(), "tallyrod");
  const { folder } = kernel;
  copyFileSync(executable, alone);
  const server = spawn(alone, ["evidence", "serve", "--evidence-dir", folder, "--listen", new URL(kernel.url).host], {
    stdio: "ignore",
  });
  t.after(() => server.kill("SIGKILL"));
  const health = await until("the kernel", () => kernel.call("GET", "/health").catch(() => {}));
  const holdout = await holdoutOf("no sandbox");
  const problem = await kernel.submit(holdout, readFileSync(assemble(ZERO)));

  assert.deepEqual([health.wasm, problem.code, await kernel.spent(holdout)], [false, "NO_SANDBOX", 0]);
  assert.match(problem.detail, /no tallyrod-sandbox/);
  assert.equal(await kernel.outcome(holdout, balanced("no sandbox", 64)), "pass");

  // One that admits a module, but then cannot start to run it.
  const module = readFileSync(assemble(predict("i32.const 1")));
  writeFileSync(`${alone}-sandbox`, '#!/bin/sh\n[ "$1" = admit ]\n', { mode: 0o755 });
  assert.equal(await kernel.outcome(holdout, module), "NO_SANDBOX");
  copyFileSync(SANDBOX, `${alone}-sandbox`);
  assert.deepEqual([await kernel.outcome(holdout, module), await kernel.spent(holdout)], ["fail", 2e6]);
});
