// The evidence kernel's budgets, lanes and lineage.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { balanced, coins, csv, outcomeOf, predictions, startKernel, UNGUARDED, wrongIn } from "../support/evidence.mjs";
import { json, refusal, scratchFile, until } from "../support/tallyrod.mjs";

const kernel = await startKernel();
after(kernel.stop);

const EVALUATE = { intent: "evaluate" };
const file = (values) => scratchFile("predictions.csv", predictions(values));

test("from the command line: the mark is the one that passes, and one less fails", async () => {
  const labels = balanced("cli", 256);
  const terms = ["--baseline", "50%", "--alpha", "1e-6", "--bits", "16"];
  const holdout = await kernel.json(["holdout", "add", scratchFile("holdout.csv", csv("label", labels)), ...terms]);
  const { min_pass: mark } = await json(["evidence", "mark", "--rows", "256", ...terms]);
  const submit = (wrong) => kernel.run(["submit", file(wrongIn(labels, 0, wrong)), "--holdout", holdout.id]);

  assert.deepEqual([holdout.terms.min_pass, holdout.terms.alpha], [mark, "0.000001"]);
  assert.match((await submit(256 - mark + 1)).stdout, /settled: fail.*1 of 16 bits spent/s);
  assert.match((await submit(256 - mark)).stdout, /settled: pass.*2 of 16 bits spent/s);
  assert.match((await kernel.run(["holdout", "list"])).stdout, new RegExp(`${holdout.id} +open +2 of 16 bits`));
  assert.deepEqual(await json(["evidence", "mark", "--rows", "20", ...terms]), { min_pass: null });
});

test("a reply costs log2 of its alphabet, rounded up, and an overdraft freezes the holdout", async () => {
  const labels = balanced("price", 200);
  const holdout = await kernel.add(labels, { bits: 5, buckets: 3 });
  const first = await kernel.submit(holdout, labels, EVALUATE);

  assert.deepEqual(
    [first.entry.reply.symbol, first.entry.budget.charged, first.entry.certified],
    ["bucket-2", 1584963, false],
  );
  assert.equal(await kernel.outcome(holdout, wrongIn(labels, 0, 100), EVALUATE), "bucket-1");
  assert.equal(await kernel.outcome(holdout, wrongIn(labels, 0, 200), EVALUATE), "bucket-0");
  assert.equal(await kernel.outcome(holdout, labels), "OVERDRAFT");
  assert.equal(await kernel.outcome(holdout, wrongIn(labels, 0, 1)), "HOLDOUT_FROZEN");
  assert.deepEqual(
    await kernel.submit(holdout, labels, EVALUATE),
    first,
    "a frozen holdout still gives what was paid for",
  );

  assert.equal((await kernel.json(["unfreeze", holdout.id])).state, "open");
  assert.equal(await kernel.outcome(holdout, labels), "OVERDRAFT");
  assert.equal(await kernel.spent(holdout), 3 * 1584963);
});

test("an identical capsule gets its first receipt, and the same answers in another file are free too", async () => {
  const labels = balanced("repeat", 64);
  const holdout = await kernel.add(labels, { bits: 8 });
  const copies = await Promise.all(Array.from({ length: 10 }, () => kernel.submit(holdout, labels)));
  const resaved = await kernel.submit(holdout, predictions(labels).replaceAll(",", ";"));

  for (const copy of copies) assert.deepEqual(copy, copies[0]);
  assert.deepEqual([outcomeOf(resaved), resaved.entry.budget.charged], ["pass", 0]);
  assert.notEqual(resaved.entry.capsule.artifact, copies[0].entry.capsule.artifact);
  assert.equal(await kernel.spent(holdout), 1e6);
});

test("first-pass mode counts attempts, tells nothing but pass or fail, and retires on a pass", async () => {
  const labels = balanced("first", 100);
  const holdout = await kernel.add(labels, { attempts: 8 });
  const mark = await json([
    "evidence",
    "mark",
    "--rows",
    "100",
    "--baseline",
    "0.5",
    "--alpha",
    "0.00625",
    "--bits",
    "0",
  ]);

  assert.equal(holdout.terms.min_pass, mark.min_pass);
  assert.equal(await kernel.outcome(holdout, labels, { profile: "canary" }), "WRONG_PROFILE");
  assert.equal(await kernel.outcome(holdout, wrongIn(labels, 0, 50), EVALUATE), "fail");
  assert.equal(await kernel.outcome(holdout, labels), "pass");
  assert.equal(await kernel.outcome(holdout, wrongIn(labels, 0, 1)), "HOLDOUT_RETIRED");
  assert.deepEqual((await kernel.show(holdout)).budget, { unit: "attempts", spent: 2, total: 8 });
  assert.equal((await kernel.refusal(["unfreeze", holdout.id])).code, "HOLDOUT_CLOSED");

  const brief = await kernel.add(balanced("brief", 100), { attempts: 1 });
  assert.deepEqual(
    [await kernel.outcome(brief, coins("a", 100)), await kernel.outcome(brief, coins("b", 100))],
    ["fail", "OVERDRAFT"],
  );
});

test("a holdout that cannot be passed, is too easy, or has terms at odds is refused", async () => {
  const lopsided = csv("label", [...Array(70).fill("no"), ...Array(30).fill("yes")]);
  const fair = csv("label", balanced("refused", 20));

  for (const [rows, terms, code, words] of [
    [fair, { bits: 48 }, "UNPASSABLE", /on 20 rows/],
    [lopsided, { baseline: "0.699" }, "BASELINE_TOO_LOW", /"no" is 70 of 100/],
    [fair, { attempts: 2, bits: 2 }, "BAD_TERMS", /not both/],
    [fair, { buckets: 4 }, "BAD_TERMS", /first-pass/],
    [fair, { baseline: "63" }, "BAD_FIELD", /below 1/],
    [fair, { alpha: "0" }, "BAD_FIELD", /above 0/],
    [fair, { atempts: 1 }, "BAD_FIELD", /attempts/],
  ]) {
    const problem = await kernel.tryAdd(rows, terms);
    assert.equal(problem.code, code);
    assert.match(problem.detail + problem.hint, words);
  }
  assert.ok((await kernel.tryAdd(lopsided, { baseline: "0.7" })).id);
});

test("no new name, wording, upload or restart renews a budget", async () => {
  const labels = balanced("again", 100);
  const rows = (name, label = (value) => value) =>
    `id,label,size\n${labels.map((value, row) => `${name}${row},${label(value)},${row * 7}\n`).join("")}`;
  const terms = { bits: 2, objective: "sort the mail" };
  const holdout = await kernel.add(rows(""), terms);

  await kernel.submit(holdout, coins("a", 100));
  await kernel.kill();
  await kernel.restart();
  assert.deepEqual(await kernel.add(rows(""), terms), { ...holdout, budget: { ...holdout.budget, spent: 1e6 } });
  for (const [body, changes] of [
    [rows(""), { objective: "sort the post" }],
    [rows(""), { bits: 20 }],
    [rows("row-"), {}],
    [rows("row-", (value) => (value ? "M" : "Z")), {}],
    [rows("").replace(/\n3,.*\n4,.*\n/, "\nnew,0,5\n4,1,6\n"), { baseline: "0.55" }],
    [rows("", (value) => (value ? "spam" : "ham")), {}],
    [csv("label", labels), {}],
  ])
    assert.match(
      (await kernel.tryAdd(body, { ...terms, ...changes })).detail,
      new RegExp(`holdout ${holdout.id} already`),
    );
  assert.equal(await kernel.outcome({ id: holdout.topic }, coins("b", 100), { interfaces: "another-agent" }), "fail");
  assert.equal(await kernel.outcome({ id: holdout.commitment }, coins("c", 100)), "OVERDRAFT");
});

test("CANARY costs a bit more, and withholds the certificate when the reserved rows disagree", async () => {
  const labels = balanced("canary", 400);
  const holdout = await kernel.add(labels, { bits: 12, canary_rows: 100 });
  const steady = await kernel.submit(holdout, labels, { profile: "canary" });

  assert.equal(holdout.terms.rows, 300);
  assert.deepEqual([steady.entry.reply, steady.entry.budget.charged], [{ symbol: "pass", canary: "steady" }, 2e6]);
  assert.equal((await kernel.submit(holdout, labels)).entry.reply.canary, null);

  // As if it had learnt the scored rows by heart. Which they are follows from the salt, by the documented rule.
  const query = `SELECT hex(salt) FROM holdouts WHERE id = '${holdout.id}'`;
  const salt = Buffer.from(
    execFileSync("sqlite3", ["-cmd", ".timeout 60000", join(kernel.folder, "kernel.db"), query], { encoding: "utf8" }),
    "hex",
  );
  const overfitted = [...labels];
  let wanted = 100n;
  for (const [place, id] of labels
    .map((_, row) => String(row))
    .sort()
    .entries()) {
    const block = Buffer.from(BigUint64Array.of(BigInt(place >> 2)).buffer);
    const draw = createHash("sha256")
      .update(salt)
      .update(block)
      .digest()
      .readBigUInt64LE(8 * (place % 4));
    if (draw % BigInt(400 - place) < wanted) overfitted[id] ^= Number(wanted-- % 2n);
  }
  const { entry } = await kernel.submit(holdout, overfitted, { profile: "canary" });
  assert.deepEqual([entry.reply, entry.certified], [{ symbol: "pass", canary: "drifted" }, false]);
});

test("HEAVY costs nothing until the owner approves, and a rejection is final", async () => {
  const labels = balanced("heavy", 64);
  const holdout = await kernel.add(labels, { bits: 8 });
  const submit = ["submit", file(labels), "--holdout", holdout.id, "--policy-profile", "heavy"];
  const { status, entry } = await kernel.refusal(submit);

  assert.deepEqual([status, entry.decision, await kernel.spent(holdout)], [4, "held", 0]);
  assert.match((await kernel.run(["pending"])).stdout, new RegExp(entry.capsule_id));
  assert.equal(
    (await kernel.call("POST", `/capsules/${entry.capsule_id}/approve`, { token: kernel.agent })).code,
    "BAD_TOKEN",
  );
  await kernel.kill();
  await kernel.restart();
  assert.deepEqual(await kernel.json(["approve", entry.capsule_id]), await kernel.json(submit));
  assert.equal(outcomeOf(await kernel.json(["show", entry.capsule_id])), "pass");
  assert.equal((await kernel.refusal(["approve", entry.capsule_id])).code, "NOT_PENDING");

  const second = [holdout, coins("heavy", 64), { profile: "heavy" }];
  await kernel.json(["reject", (await kernel.submit(...second)).entry.capsule_id]);
  assert.deepEqual([await kernel.outcome(...second), await kernel.spent(holdout)], ["DENIED_BY_OWNER", 1e6]);
});

test("a burst of near-identical submissions is throttled, then escalated, then frozen, all free", async (t) => {
  const bursts = { pause: "1h", throttle_after: 2, escalate_after: 4, freeze_after: 6 };
  const wary = await startKernel({ policy: { pad_ms: 0, bursts } });
  t.after(wary.stop);
  const holdout = await wary.add(balanced("burst", 256), { bits: 48 });
  const probe = (row) => wary.submit(holdout, wrongIn(coins("probe", 256), row, row + 1));
  const seen = [];

  for (const row of [0, 1, 2, 2, 2, 3]) seen.push(outcomeOf(await probe(row)));
  assert.equal(await wary.outcome(holdout, coins("unrelated", 256)), "fail");
  for (const row of [4, 5, 6]) seen.push(outcomeOf(await probe(row)));
  assert.deepEqual(seen, [
    "fail",
    "fail",
    ...Array(4).fill("THROTTLED"),
    "PENDING_APPROVAL",
    "PENDING_APPROVAL",
    "HOLDOUT_FROZEN",
  ]);
  assert.equal((await probe(4)).entry.lane, "HEAVY");
  assert.deepEqual([(await wary.show(holdout)).state, await wary.spent(holdout)], ["frozen", 3e6]);

  await wary.json(["unfreeze", holdout.id]);
  await wary.stop();
  await wary.restart({ pad_ms: 0, bursts: { ...bursts, pause: "1s" } });
  for (const row of [7, 8]) await probe(row);
  assert.equal(await until("the pause to end", async () => (await probe(9)).entry.reply?.symbol), "fail");
});

test("revoking a capsule taints its descendants, and what would descend from them", async () => {
  const holdout = await kernel.add(balanced("lineage", 64), { bits: 16 });
  const make = async (name, ...parents) =>
    (await kernel.submit(holdout, coins(name, 64), { parents })).entry.capsule_id;
  const decisionOf = async (id) => (await kernel.call("GET", `/capsules/${id}`)).entry.decision;
  const [root, other] = [await make("root"), await make("other")];
  const child = await make("child", root);
  const grandchild = await make("grandchild", other, child);
  const copy = await make("root", other);
  const copysChild = await make("copy's child", copy);

  assert.equal((await kernel.json(["revoke", root])).entry.decision, "revoked");
  assert.deepEqual(await Promise.all([other, child, grandchild].map(decisionOf)), ["settled", "tainted", "tainted"]);
  assert.deepEqual(await Promise.all([copy, copysChild].map(decisionOf)), ["tainted", "tainted"]);
  assert.equal(await decisionOf(await make("later", grandchild)), "tainted");
  assert.equal(await decisionOf(await make("child")), "tainted", "leaving out the parent does not help");
  assert.equal(await kernel.outcome(holdout, coins("orphan", 64), { parents: `0x${"1".repeat(64)}` }), "NO_CAPSULE");
  assert.equal(await kernel.spent(holdout), 5e6);
});

test("100 submissions at once, with kill -9 among them, never overspend", async (t) => {
  const shaky = await startKernel({ policy: { ...UNGUARDED, pad_ms: 150 } });
  t.after(shaky.stop);
  const holdout = await shaky.add(balanced("crash", 400), { bits: 60 });
  const outcomes = new Map();
  const sendAll = () =>
    Promise.allSettled(
      Array.from({ length: 100 }, async (_, index) => {
        const receipt = await shaky.submit(holdout, coins(`crash ${index}`, 400));
        if (receipt.entry?.reply) assert.deepEqual(receipt, outcomes.get(index) ?? receipt);
        if (receipt.entry?.reply) outcomes.set(index, receipt);
        return outcomeOf(receipt);
      }),
    );

  for (const bits of [5, 25, 45]) {
    const sent = sendAll();
    await until(`${bits} bits to be spent`, async () => (await shaky.spent(holdout)) >= bits * 1e6);
    await shaky.kill();
    for (const { reason } of await sent) assert.ok(!(reason instanceof assert.AssertionError), reason);
    await shaky.restart();
  }
  const last = (await sendAll()).map(({ value, reason }) => value ?? reason);
  const log = await shaky.log();
  const idsOf = (decision) => log.filter((entry) => entry.decision === decision).map((entry) => entry.capsule_id);

  assert.equal(last.filter((outcome) => outcome === "fail").length, 60, last.join());
  assert.equal(last.filter((outcome) => /^(OVERDRAFT|HOLDOUT_FROZEN)$/.test(outcome)).length, 40);
  assert.deepEqual([outcomes.size, await shaky.spent(holdout)], [60, 60e6]);
  assert.deepEqual(idsOf("settled").sort(), idsOf("sealed").sort());
  assert.equal(new Set(idsOf("sealed")).size, 60);
});

test("the charge is on disk before the reply, which a restart then gives unasked", async (t) => {
  const slow = await startKernel({ policy: { pad_ms: 60_000 } });
  t.after(slow.stop);
  const labels = balanced("cut", 64);
  const holdout = await slow.add(labels);
  const cut = slow.submit(holdout, labels).catch(() => "cut");

  await until("the charge", async () => (await slow.spent(holdout)) === 1);
  assert.equal((await slow.log()).at(-1).decision, "sealed", "nothing shows while the reply is padded");
  await slow.kill();
  assert.equal(await cut, "cut");
  await slow.restart(UNGUARDED);
  await until("the run", async () => (await slow.show(holdout)).state === "retired");
  assert.deepEqual([await slow.outcome(holdout, labels), await slow.spent(holdout)], ["pass", 1]);
});

test("an agent's token opens none of the owner's routes, and no token opens an agent's", async () => {
  const { id } = await kernel.add(balanced("tokens", 64));
  const capsule = `/capsules/0x${"2".repeat(64)}`;
  const owners = [
    "/holdouts",
    ...["pledge", "unfreeze", "reveal"].map((verb) => `/holdouts/${id}/${verb}`),
    `${capsule}/reject`,
    `${capsule}/revoke`,
  ];

  for (const path of owners)
    assert.equal((await kernel.call("POST", path, { token: kernel.agent })).code, "BAD_TOKEN", path);
  for (const path of ["/holdouts", "/pending", "/log/entries", "/log/entries/0"])
    assert.equal((await kernel.call("GET", path, { token: null })).code, "BAD_TOKEN", path);
  const query = { intent: "certify", topic: id, artifact: capsule.slice(-66) };
  assert.equal((await kernel.call("POST", "/capsules", { query, token: null })).code, "BAD_TOKEN");
  assert.equal(
    (await kernel.call("POST", "/capsules", { query: { ...query, job: 1 }, token: null })).code,
    "HOLDOUT_TAKEN",
  );
  assert.equal((await kernel.call("POST", "/capsules", { query, body: "other" })).code, "WRONG_ARTIFACT");
  assert.equal((await kernel.call("POST", "/capsules", { query: { ...query, thoughts: "hm" } })).code, "BAD_FIELD");
});

test("a kernel whose files are damaged gives no verdict, and does not start afresh", async () => {
  const hurt = await startKernel();
  const labels = balanced("damage", 64);
  const holdout = await hurt.add(labels);
  const path = join(hurt.folder, "holdouts", holdout.id);
  const serve = ["evidence", "serve", ...hurt.flags, "--listen", "127.0.0.1:0"];

  writeFileSync(
    path,
    readFileSync(path).map((byte, at) => (at === 0 ? byte ^ 1 : byte)),
  );
  assert.deepEqual([await hurt.outcome(holdout, labels), await hurt.spent(holdout)], ["KERNEL_DAMAGED", 0]);
  assert.equal((await refusal(serve)).code, "LOCKED");
  await hurt.stop();
  rmSync(join(hurt.folder, "kernel.db"));
  assert.equal((await refusal(serve)).code, "KERNEL_DAMAGED");
});
