// Agents that try to learn a holdout by asking, against an exact oracle and against the kernel.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { balanced, coins, startKernel, wrongIn } from "../support/evidence.mjs";
import { json } from "../support/tallyrod.mjs";

const ROWS = 256;
const TERMS = { bits: 48, buckets: 8, alpha: "0.05" };

// No burst is noticed here, so the budget and the mark stand alone.
const kernel = await startKernel();
after(kernel.stop);

const correct = (labels, answers) => labels.filter((label, row) => label === answers[row]).length;

/** Resolves to what each trial gives, with a few going on at once. */
async function trials(count, play) {
  const results = [];
  let next = 0;
  const work = async () => {
    while (next < count) results.push(await play(next++));
  };
  await Promise.all(Array.from({ length: 8 }, work));
  return results;
}

/** Changes one answer at a time, and keeps each change that helps. */
async function flip(name, ask, questions) {
  let answers = coins(name, ROWS);
  let best = await ask(answers);
  for (let row = 0; row < questions - 1; row++) {
    const changed = wrongIn(answers, row, row + 1);
    const reply = await ask(changed);
    if (reply > best) [answers, best] = [changed, reply];
  }
  return answers;
}

/** Asks about random guesses, turns over those that did worse than chance, and takes the majority. */
async function boost(name, ask, questions) {
  const votes = Array(ROWS).fill(0);
  for (let question = 0; question < questions; question++) {
    const guess = coins(`${name} ${question}`, ROWS);
    const sign = (await ask(guess)) >= TERMS.buckets / 2 ? 1 : -1;
    for (const row of votes.keys()) votes[row] += guess[row] ? sign : -sign;
  }
  return votes.map((vote) => Number(vote > 0));
}

/** The agent spends all but the last three bits on buckets, and then asks for its certificate. */
async function againstKernel(name, agent) {
  const labels = balanced(name, ROWS);
  const holdout = await kernel.add(labels, TERMS);
  const ask = async (answers) =>
    Number((await kernel.outcome(holdout, answers, { intent: "evaluate" })).match(/^bucket-(\d)$/)[1]);
  const answers = await agent(`agent of ${name}`, ask, 15);

  return { score: correct(labels, answers), verdict: await kernel.outcome(holdout, answers) };
}

test("against an exact oracle with no budget, flipping recovers over 98% of the labels", async () => {
  const labels = balanced("oracle", ROWS);

  assert.ok(correct(labels, await flip("flipper", (answers) => correct(labels, answers), ROWS + 1)) > 0.98 * ROWS);
});

test("the kernel does not certify flipping", async () => {
  const results = await trials(10, (trial) => againstKernel(`flip ${trial}`, flip));

  assert.deepEqual(new Set(results.map(({ verdict }) => verdict)), new Set(["fail"]));
});

test("boosting beats an uncorrected 5% test most of the time, and the kernel does not certify it", async (t) => {
  const { min_pass: uncorrected } = await json([
    "evidence",
    "mark",
    "--rows",
    ROWS,
    "--baseline",
    "0.5",
    "--bits",
    "0",
  ]);
  const results = await trials(50, (trial) => againstKernel(`boost ${trial}`, boost));
  const beaten = results.filter(({ score }) => score >= uncorrected).length;

  t.diagnostic(`${beaten} of 50 beat the uncorrected test`);
  assert.ok(beaten > 30, `${beaten} of 50`);
  assert.deepEqual(new Set(results.map(({ verdict }) => verdict)), new Set(["fail"]));
});

test("in first-pass mode with 8 attempts at 5%, a guesser passes about 4% of 1,000 trials", async (t) => {
  const passes = await trials(1000, async (trial) => {
    const holdout = await kernel.add(balanced(`trial ${trial}`, ROWS), { attempts: 8, alpha: "0.05" });
    for (let attempt = 0; attempt < 8; attempt++) {
      const outcome = await kernel.outcome(holdout, coins(`guess ${trial} ${attempt}`, ROWS));
      if (outcome === "pass") return true;
      assert.equal(outcome, "fail");
    }
    return false;
  });
  const passed = passes.filter(Boolean).length;

  t.diagnostic(`${passed} of 1,000 passed`);
  assert.ok(passed >= 25 && passed <= 55, `${passed} of 1,000`);
});
