// An evidence kernel of a test's own, and things to put to it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { keccak256 } from "viem";
import { json, refusal, run, scratchFile, scratchFolder, start } from "./tallyrod.mjs";

/** Under which nothing is padded, and no burst is noticed. */
export const UNGUARDED = { pad_ms: 0, bursts: { throttle_after: 1000, escalate_after: 1000, freeze_after: 1000 } };

/** `count` coin tosses, the same for the same name. */
export const coins = (name, count) =>
  [...createHash("shake256", { outputLength: count }).update(name).digest()].map((byte) => byte & 1);

/** Exactly as many of each label, so that 0.5 is a fair baseline. */
export function balanced(name, count) {
  const keys = createHash("shake256", { outputLength: 4 * count })
    .update(name)
    .digest();
  const order = Array.from({ length: count }, (_, row) => row);
  return order.sort((left, right) => keys.readUInt32LE(4 * left) - keys.readUInt32LE(4 * right)).map((row) => row % 2);
}

export const csv = (column, values) => `id,${column}\n${values.map((value, row) => `${row},${value}\n`).join("")}`;
export const predictions = (values) => csv("prediction", values);
/** The labels, but wrong in the rows from `start` up to `end`. */
export const wrongIn = (labels, start, end) =>
  labels.map((label, row) => (row >= start && row < end ? 1 - label : label));

export function compileGuest(source) {
  const output = join(scratchFolder(), "guest.wasm");
  execFileSync("clang", [
    "--target=wasm32",
    "-O2",
    "-nostdlib",
    "-Wl,--no-entry",
    "-Iexamples/evidence",
    source,
    "-o",
    output,
  ]);
  return output;
}

/** `fields` are those of a module in Wasm's text format. */
export function assemble(fields, ...flags) {
  const source = scratchFile("guest.wat", `(module ${fields})`);
  execFileSync("wat2wasm", ["--enable-all", ...flags, source, "-o", `${source}.wasm`]);
  return `${source}.wasm`;
}

/** Its `stop` checks for a clean exit. After `kill`, `restart` brings it back on the same port. */
export async function startKernel({ policy = UNGUARDED, folder = join(scratchFolder(), "kernel") } = {}) {
  const flags = ["--evidence-dir", folder];
  const line = (name) => readFileSync(join(folder, name), "utf8").trim();
  const kernel = {
    folder,
    flags,
    url: "http://127.0.0.1:0",
    async restart(newPolicy = policy) {
      const listen = ["--listen", new URL(kernel.url).host];
      kernel.process = start([
        "evidence",
        "serve",
        ...flags,
        ...listen,
        "--policy",
        scratchFile("policy.json", newPolicy),
      ]);
      await kernel.process.logged(/the evidence kernel is at/);
      Object.assign(kernel, {
        url: line("url"),
        key: line("log.pub"),
        owner: line("owner-token"),
        agent: line("agent-token"),
      });
    },
    kill: () => kernel.process.stop("SIGKILL"),
    stop: async () => assert.equal((await kernel.process.stop()).status, 0, kernel.process.stderr()),
    run: (args, options) => run(["evidence", ...args, ...flags], options),
    json: (args) => json(["evidence", ...args, ...flags]),
    refusal: (args) => refusal(["evidence", ...args, ...flags]),

    /** Resolves to the reply's JSON, whatever its status. */
    async call(method, path, { query = {}, body, token = kernel.owner } = {}) {
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      return (await fetch(`${kernel.url}${path}?${new URLSearchParams(query)}`, { method, headers, body })).json();
    },
    tryAdd: (body, terms) => kernel.call("POST", "/holdouts", { query: { baseline: "0.5", ...terms }, body }),
    /** A holdout of these labels, or of this file. */
    async add(rows, terms) {
      const holdout = await kernel.tryAdd(Array.isArray(rows) ? csv("label", rows) : rows, terms);
      assert.ok(holdout.id, holdout.detail);
      return holdout;
    },
    /** Resolves to the receipt for these answers or this file, or to a problem. */
    submit(holdout, work, claim = {}) {
      const body = Buffer.from(Array.isArray(work) ? predictions(work) : work);
      const query = { intent: "certify", artifact: keccak256(body), ...(holdout && { topic: holdout.id }), ...claim };
      return kernel.call("POST", "/capsules", { query, body, token: kernel.agent });
    },
    /** The same, as one word: the symbol, or else the code, or else the decision. */
    outcome: async (...submission) => outcomeOf(await kernel.submit(...submission)),
    show: (holdout) => kernel.call("GET", `/holdouts/${holdout.id}`),
    spent: async (holdout) => (await kernel.show(holdout)).budget.spent,
    /** Every entry, the oldest first. */
    async log() {
      const all = [];
      for (let page; page?.length !== 0; all.push(...page))
        page = (await kernel.call("GET", "/log/entries", { query: all.length > 0 ? { before: all.at(-1).index } : {} }))
          .entries;
      return all.reverse().map(({ entry }) => entry);
    },
  };

  await kernel.restart();
  return kernel;
}

export const outcomeOf = ({ entry, code }) => (entry ? (entry.reply?.symbol ?? entry.code ?? entry.decision) : code);
