// Canonical JSON against `canonicalize`, Merkle proofs against RFC 6962's definitions, and pass marks against BigInt.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import canonicalize from "canonicalize";
import { toHex } from "viem";
import { compare, probe } from "./probe.mjs";
import { Random } from "./random.mjs";

const CHARACTERS = [...'az"\\/\b\f\n\r\t\u0001\u001f\u007f\u0080é\u2028€\ud7ff\ue000\ufb33\uffff😂\u{10000}'];

test("canonical JSON is the same text as canonicalize gives", async () => {
  const random = new Random("canonical");
  const text = () => random.list(random.integer(0, 3), () => random.pick(CHARACTERS)).join("");
  const number = () =>
    random.pick([
      Buffer.from(random.bytes(8)).readDoubleLE(),
      2 ** random.integer(-1074, 1023),
      random.integer(-1e6, 1e6) / 10 ** random.integer(0, 12),
      random.integer(1, 999) * 10 ** random.integer(15, 25),
    ]);
  // Past 2^53 a number is written with an exponent, as one with all its digits is outside the standard.
  const write = (depth) => {
    const kind = random.integer(0, depth > 2 ? 2 : 4);
    if (kind === 0) return JSON.stringify(random.pick([text(), true, false, null, random.integer(-1e9, 1e9)]));
    if (kind < 3) return (number() || 0).toExponential().replace(/^-?Infinity$/, "0");
    if (kind === 3) return `[ ${random.list(random.integer(0, 4), () => write(depth + 1))} ]`;
    const keys = [...new Set(random.list(random.integer(0, 6), text))];
    return `{${keys.map((key) => `${JSON.stringify(key)} : ${write(depth + 1)}`)}}`;
  };

  await compare("canonical", 3000, () => {
    const written = write(0);
    return { request: { text: written }, expected: { text: canonicalize(JSON.parse(written)) } };
  });
});

const sha256 = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();
const splitOf = (leaves) => 2 ** Math.ceil(Math.log2(leaves.length) - 1);
const halves = (leaves) => [leaves.slice(0, splitOf(leaves)), leaves.slice(splitOf(leaves))];
const root = (leaves) =>
  leaves.length === 1 ? sha256(Buffer.of(0, leaves[0])) : sha256(Buffer.of(1), ...halves(leaves).map(root));

function path(index, leaves) {
  if (leaves.length === 1) return [];
  const [left, right] = halves(leaves);
  return index < left.length ? [...path(index, left), root(right)] : [...path(index - left.length, right), root(left)];
}

function subproof(size, leaves, isOldTree) {
  if (size === leaves.length) return isOldTree ? [] : [root(leaves)];
  const [left, right] = halves(leaves);
  return size <= left.length
    ? [...subproof(size, left, isOldTree), root(right)]
    : [...subproof(size - left.length, right, false), root(left)];
}

test("every proof in trees of up to 33 leaves is the RFC's, verifies, and fails once it is altered", () => {
  const base64 = (hashes) => hashes.map((hash) => hash.toString("base64"));
  const word = (number) => toHex(number, { size: 32 });
  const places = Array.from({ length: 33 }, (_, last) =>
    Array.from({ length: last + 1 }, (_, index) => ({ index, size: last + 1 })),
  ).flat();
  const checks = probe("merkle_prove", places).flatMap((proofs, place) => {
    const { index, size } = places[place];
    const leaves = Array.from({ length: size }, (_, leaf) => leaf);
    const head = { size: word(size), root: toHex(root(leaves)) };

    assert.deepEqual(proofs, {
      root: head.root,
      inclusion: base64(path(index, leaves)),
      consistency: base64(subproof(index + 1, leaves, true)),
    });
    return [
      { ...head, is_inclusion: true, first: word(index), first_hash: toHex(root([index])), proof: proofs.inclusion },
      {
        ...head,
        is_inclusion: false,
        first: word(index + 1),
        first_hash: toHex(root(leaves.slice(0, index + 1))),
        proof: proofs.consistency,
      },
    ];
  });
  const other = sha256(Buffer.of(9));
  const altered = checks.flatMap((check) => [
    { ...check, root: toHex(other) },
    { ...check, first_hash: toHex(other) },
    { ...check, proof: [...check.proof, ...base64([other])] },
    { ...check, proof: [...check.proof.slice(0, -1), ...base64([other])] },
  ]);

  assert.ok(probe("merkle_check", checks).every(({ holds }) => holds === true));
  assert.ok(probe("merkle_check", altered).every(({ holds }) => holds === false));
});

const fraction = (text) => [BigInt(text.slice(2)), 10n ** BigInt(text.length - 2)];

function exactMark({ rows, baseline, alpha, bits, attempts }) {
  const [[hit, scale], [chance, chanceScale]] = [fraction(baseline), fraction(alpha)];
  const allowed = chance * scale ** BigInt(rows);
  let term = hit ** BigInt(rows);
  let tail = 0n;
  for (let count = rows; ; count--) {
    tail += term;
    if ((tail * chanceScale * BigInt(attempts)) << BigInt(bits) > allowed) return count === rows ? 0 : count + 1;
    term = (term * (scale - hit) * BigInt(count)) / (hit * BigInt(rows - count + 1));
  }
}

test("the pass mark is the one that exact arithmetic gives", async () => {
  const random = new Random("marks");

  await compare("pass_mark", 600, (index) => {
    const request = {
      rows: index < 3 ? 30_000 : random.integer(1, random.pick([12, 100, 1500])),
      baseline: index < 3 ? "0.5" : random.pick(["0.5", "0.25", "0.001", "0.999", "0.6274165202108963", "0.9"]),
      alpha: random.pick(["0.05", "0.125", "0.25", "0.0625", "0.000001", "0.499"]),
      bits: random.pick([0, 0, 1, 7, 48, 500]),
      attempts: random.pick([1, 1, 2, 3, 8]),
    };
    return { request, expected: { mark: exactMark(request) } };
  });
});

test("a tail that equals the allowance passes, and one a hair over it does not", () => {
  // P[Binomial(10, 1/2) >= 9] is 11/1024.
  const marks = ["0.0107421875", "0.01074218749999999999999999999"].map((alpha) => ({
    rows: 10,
    baseline: "0.5",
    alpha,
    bits: 0,
    attempts: 1,
  }));

  assert.deepEqual(probe("pass_mark", marks), [{ mark: 9 }, { mark: 10 }]);
});
