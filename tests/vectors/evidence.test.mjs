// Published and exactly calculated vectors, which are not in this repository. CONTRIBUTING.md says where they come from.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sha256, toHex } from "viem";
import { probe } from "../differential/probe.mjs";

const folder = process.env.TEST_VECTORS ?? "";
const options = { skip: !existsSync(folder) && "TEST_VECTORS names no folder" };
const read = (...path) => readFileSync(join(folder, ...path), "utf8");

/** Whole numbers are kept as text, since some are past 2^53. */
function casesOf(name) {
  const { cases } = JSON.parse(read(name).replace(/("(?:leafIdx|treeSize|size[12])": )(\d+)/g, '$1"$2"'));
  assert.ok(cases.length > 90);
  return cases;
}

test("the pass marks", options, () => {
  const cases = casesOf("pass-mark.json");
  const requests = cases.map(({ min_pass: _, ...rule }) => ({ ...rule, attempts: 1 }));

  assert.deepEqual(
    probe("pass_mark", requests).map(({ mark }) => mark || null),
    cases.map((item) => item.min_pass),
  );
});

test("RFC 8785", options, () => {
  const names = readdirSync(join(folder, "canonical-json/input"));
  const inputs = names.map((name) => ({ text: read("canonical-json/input", name) }));

  assert.ok(names.length > 0);
  assert.deepEqual(
    probe("canonical", inputs),
    names.map((name) => ({ text: read("canonical-json/output", name) })),
  );
});

const word = (text) => toHex(BigInt(text), { size: 32 });
/** Some roots are placeholders such as "don't care 2". Ours are always 32 bytes, so those are hashed. */
function hex(base64) {
  const bytes = Buffer.from(base64 ?? "", "base64");
  return bytes.toString().startsWith("don't care") ? sha256(bytes) : toHex(bytes);
}

function checkProofs(cases, toRequest) {
  const verdicts = probe("merkle_check", cases.map(toRequest));

  for (const [index, item] of cases.entries())
    assert.equal(verdicts[index].holds === true, !item.wantErr, JSON.stringify(item));
}

test("RFC 6962 inclusion", options, () =>
  checkProofs(casesOf("merkle-inclusion.json"), ({ leafIdx, treeSize, root, leafHash, proof }) => ({
    is_inclusion: true,
    size: word(treeSize),
    root: hex(root),
    first: word(leafIdx),
    first_hash: hex(leafHash),
    proof: proof ?? [],
  })),
);

test("RFC 6962 consistency", options, () =>
  checkProofs(casesOf("merkle-consistency.json"), ({ size1, size2, root1, root2, proof }) => ({
    is_inclusion: false,
    size: word(size2),
    root: hex(root2),
    first: word(size1),
    first_hash: hex(root1),
    proof: proof ?? [],
  })),
);
