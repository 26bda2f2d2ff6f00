// Receipts and the log, as outsiders check them, and replaying a verdict.
import assert from "node:assert/strict";
import { createHash, createPublicKey } from "node:crypto";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { verifyCheckpoint } from "@sigstore/verify/dist/tlog/checkpoint.js";
import { verifyMerkleInclusion } from "@sigstore/verify/dist/tlog/merkle.js";
import canonicalize from "canonicalize";
import { balanced, coins, predictions, startKernel, wrongIn } from "../support/evidence.mjs";
import { json, refusal, scratchFile, scratchFolder } from "../support/tallyrod.mjs";

const kernel = await startKernel();
after(kernel.stop);

const labels = balanced("log", 100);
const holdout = await kernel.add(labels, { bits: 20, buckets: 4, objective: "trier le courrier — 😂\n" });
const artifact = scratchFile("answers.csv", predictions(wrongIn(labels, 0, 10)));
const receiptPath = join(scratchFolder(), "receipt.json");
const receipt = await kernel.json(["submit", artifact, "--holdout", holdout.id, "-o", receiptPath]);
const withKey = ["--evidence-key", kernel.key];

function verifyWithSigstore({ entry, index, inclusion, checkpoint }) {
  const [, name, id, typedKey] = kernel.key.match(/^([^+]+)\+([^+]+)\+(.+)$/);
  const key = Buffer.from(typedKey, "base64");
  const publicKey = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: key.subarray(1).toString("base64url") },
  });
  const logID = createHash("sha256").update(`${name}\n`).update(key).digest();
  const hashes = inclusion.map((hash) => Buffer.from(hash, "base64"));
  const logged = {
    canonicalizedBody: Buffer.from(canonicalize(entry)),
    inclusionProof: { logIndex: String(index), hashes, checkpoint: { envelope: checkpoint } },
  };

  assert.equal(logID.toString("hex", 0, 4), id);
  verifyMerkleInclusion(logged, verifyCheckpoint(logged, [{ logID, publicKey, baseURL: name }]));
}

test("@sigstore/verify accepts every entry, in the log as it was then and as it is now", async () => {
  for (const name of "abcde") await kernel.submit(holdout, coins(name, 100), { intent: "evaluate" });
  const { length } = await kernel.log();

  verifyWithSigstore(receipt);
  assert.equal(length, 13);
  for (let index = 0; index < length; index++) {
    for (const size of [index + 1, length])
      verifyWithSigstore(await kernel.call("GET", `/log/entries/${index}`, { query: { size } }));
  }
  assert.throws(() => verifyWithSigstore({ ...receipt, entry: { ...receipt.entry, certified: false } }));
});

test("a receipt is RFC 8785 JSON with no fractions, and tells nothing of the score but its symbol", () => {
  const text = readFileSync(receiptPath, "utf8");

  assert.equal(text, canonicalize(JSON.parse(text)));
  JSON.parse(text, (_, value) => assert.ok(typeof value !== "number" || Number.isSafeInteger(value)));
  assert.deepEqual(
    Object.keys(receipt.entry),
    "budget capsule capsule_id certified decision format lane reply time".split(" "),
  );
  assert.deepEqual(receipt.entry.reply, { canary: null, symbol: "pass" });
  assert.equal(holdout.commitment, `0x${createHash("sha256").update(canonicalize(holdout.terms)).digest("hex")}`);
});

test("evidence verify needs only the key, and refuses any change", async (t) => {
  const verify = (value, ...flags) => ["evidence", "verify", scratchFile("receipt.json", value), ...flags];
  const other = await startKernel();
  t.after(other.stop);
  const resaved = Buffer.from(`\ufeff${JSON.stringify(receipt, null, 4)}`, "utf16le");

  assert.equal((await json(verify(resaved, ...withKey, "--artifact", artifact))).certified, true);
  assert.equal((await refusal(verify(receipt))).code, "MISSING_SETTING");
  assert.equal((await refusal(verify(receipt, ...withKey, "--artifact", receiptPath))).code, "WRONG_ARTIFACT");
  assert.equal((await refusal(verify(receipt, "--evidence-key", other.key))).code, "BAD_RECEIPT");
  for (const changes of [
    { entry: { ...receipt.entry, reply: { canary: null, symbol: "fail" } } },
    { index: receipt.index - 1 },
    { inclusion: [] },
    { checkpoint: receipt.checkpoint.replace("\n3\n", "\n4\n") },
    { score: 100 },
  ])
    assert.equal((await refusal(verify({ ...receipt, ...changes }, ...withKey))).code, "BAD_RECEIPT");
});

test("an audit notices a kernel that has gone back to a copy of its folder", async (t) => {
  const forked = await startKernel();
  t.after(forked.stop);
  const copy = join(scratchFolder(), "copy");
  const own = await forked.add(labels, { bits: 20 });
  const replace = async (from, to) => {
    await forked.stop();
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
    await forked.restart();
  };

  await replace(forked.folder, copy);
  const audit = ["audit", scratchFile("receipt.json", await forked.submit(own, labels))];
  await forked.submit(own, coins("more", 100));
  assert.deepEqual(await forked.json(audit), { consistent: true, receipt_size: 3, size: 5 });
  await replace(copy, forked.folder);
  assert.equal((await forked.refusal(audit)).code, "LOG_REWRITTEN");
  for (const name of "xyz") await forked.submit(own, coins(name, 100));
  assert.equal((await forked.refusal(audit)).code, "LOG_REWRITTEN");
});

test("revealing retires a holdout, and then anyone can replay a verdict", async () => {
  const opening = join(scratchFolder(), "opening.txt");
  const replay = (answers, rows) => ["evidence", "replay", receiptPath, answers, rows, ...withKey];

  await kernel.json(["reveal", holdout.id, "-o", opening]);
  assert.equal(await kernel.outcome(holdout, labels), "HOLDOUT_REVEALED");
  assert.equal(
    await kernel.outcome(holdout, readFileSync(artifact), { intent: "evaluate", profile: "strict" }),
    "HOLDOUT_REVEALED",
  );
  assert.equal(
    await kernel.outcome(holdout, readFileSync(artifact), { profile: "strict" }),
    "pass",
    "that reply was paid for",
  );
  assert.deepEqual(await json(replay(artifact, opening)), {
    agrees: true,
    correct: 90,
    rows: 100,
    min_pass: holdout.terms.min_pass,
    reply: receipt.entry.reply,
    unfit: null,
    cut_short: false,
  });

  const text = readFileSync(opening, "utf8");
  const altered = (from, to) => refusal(replay(artifact, scratchFile("opening.txt", text.replace(from, to))));
  assert.equal((await kernel.run(["reveal", holdout.id])).stdout, text);
  assert.equal((await altered(`\n5,${labels[5]}\n`, `\n5,${1 - labels[5]}\n`)).code, "BAD_OPENING");
  assert.match((await altered(/"min_pass":\d+/, '"min_pass":95')).detail, /pass mark would be/);
  assert.equal((await altered('"objective":"', '"objective":"x')).code, "WRONG_HOLDOUT");
  assert.equal((await refusal(replay(opening, opening))).code, "WRONG_ARTIFACT");
});
