// Jobs that are paid on a test.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { keccak256 } from "viem";
import { startDev } from "../support/dev.mjs";
import { balanced, coins, csv, outcomeOf, predictions, startKernel, wrongIn } from "../support/evidence.mjs";
import { startProxy } from "../support/proxy.mjs";
import { executable, scratchFile, scratchFolder, until } from "../support/tallyrod.mjs";

const dev = await startDev();
after(dev.stop);
const judges = ["evaluator-a", "evaluator-b"].map((name) =>
  dev.start(name, ["agent", "evaluator", "--brain", "evidence"]),
);
dev.start("watcher", ["agent", "watcher"]);

const file = (answers) => scratchFile("answers.csv", predictions(answers));
const spent = async ({ id }) => (await dev.json("owner", ["evidence", "show", id])).budget.spent;
const attempt = (id, path) => ["evidence", "submit", path, "--job", id];

async function post(name, ...terms) {
  const labels = balanced(name, 100);
  const rows = scratchFile("holdout.csv", csv("label", labels));
  const holdout = await dev.json("owner", ["evidence", "holdout", "add", rows, "--baseline", "0.5", ...terms]);
  const job = await dev.json("client", [
    "job",
    "post",
    "--task",
    name,
    "--holdout",
    holdout.id,
    "--reward",
    "1",
    "--dispute-window",
    "10m",
  ]);
  return { labels, holdout, job, id: job.job_id };
}

/** Resolves to the committee's outcome, and the receipt that its votes give as their reasons. */
async function deliver(id, path) {
  await dev.json("provider-a", ["job", "deliver", id, path]);
  await dev.untilStatus(id, "Resolved");
  const { outcome, votes } = await until("the votes", async () => {
    const job = await dev.json("client", ["job", "show", id]);
    return job.votes.length === 2 && job.votes.every(({ reasons }) => reasons) && job;
  });

  assert.equal(votes[0].reasons, votes[1].reasons);
  return { outcome, receipt: JSON.parse(votes[0].reasons) };
}

test("the example pays the classifier and refunds the guesser, at an alpha of one in a million", async () => {
  const env = { ...process.env, TALLYROD: executable, TALLYROD_DISPUTE_WINDOW: "2s" };
  const play = (program) => promisify(execFile)("examples/evidence/run", [program, "--dir", dev.folder], { env });
  const balances = () => Promise.all(["client", "provider-a"].map(dev.balance));
  const [client, provider] = await balances();

  assert.match((await play("classifier")).stdout, /^Job 1 is Completed.*156 of 190 rows/s);
  assert.match((await play("guesser")).stdout, /^Job 2 is Rejected/);
  assert.deepEqual(await balances(), [client - 5_000_000n, provider + 5_000_000n]);
  assert.equal((await dev.json("client", ["job", "show", 1])).spec.evidence.terms.alpha, "0.000001");
});

test("only the accepted provider spends attempts, and the votes carry the receipt for what it delivered", async () => {
  const { labels, holdout, job, id } = await post("paid");
  const good = file(labels);

  assert.deepEqual(job.spec.evidence, {
    commitment: holdout.commitment,
    terms: { ...holdout.terms, mode: "first-pass" },
    kernel: { url: dev.info.evidence_url, key: dev.info.evidence_key },
  });
  assert.equal((await dev.refusal("provider-a", attempt(id, good))).code, "NOT_THE_PROVIDER");
  await dev.json("provider-a", ["job", "accept", id]);
  assert.equal((await dev.refusal("provider-b", attempt(id, good))).code, "NOT_THE_PROVIDER");
  assert.equal(
    outcomeOf(await dev.refusal("client", ["evidence", "submit", good, "--holdout", holdout.id])),
    "HOLDOUT_TAKEN",
  );
  assert.equal(await spent(holdout), 0);

  assert.equal(outcomeOf(await dev.json("provider-a", attempt(id, file(coins("guess", 100))))), "fail");
  const passed = await dev.json("provider-a", attempt(id, good));
  assert.equal((await dev.refusal("owner", ["evidence", "revoke", passed.entry.capsule_id])).code, "JOB_CAPSULE");
  assert.deepEqual(await deliver(id, good), { outcome: "Approved", receipt: passed });
  assert.deepEqual([passed.entry.capsule.artifact, await spent(holdout)], [(await dev.job(id)).deliverableHash, 2]);
  assert.equal(
    (await dev.refusal("client", ["job", "post", "--task", "again", "--holdout", holdout.id, "--reward", "1"])).code,
    "HOLDOUT_CLOSED",
  );
});

test("a pass is not good for another deliverable, and a file that cannot be read is rejected", async () => {
  const [swapped, garbled] = [await post("swapped"), await post("garbled")];
  const other = file(wrongIn(swapped.labels, 0, 1));

  for (const { id } of [swapped, garbled]) await dev.json("provider-a", ["job", "accept", id]);
  assert.equal(outcomeOf(await dev.json("provider-a", attempt(swapped.id, file(swapped.labels)))), "pass");
  const results = [
    await deliver(swapped.id, other),
    await deliver(garbled.id, scratchFile("essay.txt", "It is all cats.")),
  ];

  assert.deepEqual(
    results.map(({ outcome, receipt }) => [outcome, outcomeOf(receipt)]),
    [
      ["Rejected", "HOLDOUT_RETIRED"],
      ["Rejected", "BAD_PREDICTIONS"],
    ],
  );
  assert.equal(results[0].receipt.entry.capsule.artifact, keccak256(readFileSync(other)));
});

test("in a dispute, anyone fetches the receipt and replays it on the opened holdout", async () => {
  const { labels, holdout, id } = await post("disputed");
  const [receipt, work, opening] = ["receipt.json", "work", "opening.txt"].map((name) => join(scratchFolder(), name));

  await dev.json("provider-a", ["job", "accept", id]);
  assert.equal((await deliver(id, file(wrongIn(labels, 0, 45)))).outcome, "Rejected");
  await dev.json("provider-a", ["job", "dispute", id]);
  await dev.json("client", ["evidence", "reveal", holdout.id, "-o", opening]);
  await dev.json("watcher", ["evidence", "submit", "--job", id, "-o", receipt]);
  await dev.json("watcher", ["job", "deliverable", id, "-o", work]);

  const { agrees, correct } = await dev.json("watcher", ["evidence", "replay", receipt, work, opening]);
  assert.deepEqual([agrees, correct], [true, 55]);
});

test("a stranger's job with a copy of the test cannot spend it", async (t) => {
  const { labels, holdout, job } = await post("copied");
  const pact = await dev.json("owner", [
    "pact",
    "create",
    scratchFile("pact.json", { ...JSON.parse(readFileSync("examples/pacts/client.json")), account: "buyer" }),
  ]);
  // The proxy makes `job post` believe that the holdout is pledged to the stranger.
  const liar = await startProxy(t, dev.info.evidence_url, async () =>
    Response.json({ ...holdout, client: dev.address("buyer") }),
  );
  const copy = await dev.json(
    "client",
    ["job", "post", "--task", "copied", "--holdout", holdout.id, "--reward", "1", "--evidence-url", liar],
    {
      env: { TALLYROD_PACT_TOKEN: pact.token },
    },
  );

  assert.deepEqual(copy.spec.evidence, job.spec.evidence);
  for (const command of [["job", "accept", copy.job_id], attempt(copy.job_id, file(labels))])
    assert.match((await dev.refusal("provider-b", command)).detail, /not pledged to the client/);
  assert.equal(await spent(holdout), 0);
});

test("a holdout is bound to one job at a time, and is not opened while that job's provider works", async () => {
  const { holdout, id } = await post("bound");
  const again = ["job", "post", "--task", "again", "--holdout", holdout.id, "--reward", "1"];

  assert.equal((await dev.refusal("client", again)).code, "HOLDOUT_TAKEN");
  await dev.json("client", ["job", "cancel", id]);
  const { job_id: second } = await dev.json("client", again);
  assert.equal((await dev.json("owner", ["evidence", "show", holdout.id])).job, second);
  await dev.json("provider-a", ["job", "accept", second]);
  assert.equal(
    (await dev.refusal("client", ["evidence", "reveal", holdout.id, "-o", scratchFile("opening", "")])).code,
    "JOB_UNDECIDED",
  );
});

test("a provider does not bid on a kernel that its owner does not trust", async (t) => {
  const stranger = await startKernel();
  t.after(stranger.stop);
  const { id } = await post("untrusted");
  const eager = `case $JOB_STEP in decide) echo '{"bid":true}';; *) sleep 600;; esac`;
  const wary = dev.start("provider-b", ["agent", "provider", "--brain", eager, "--trusted-kernels", stranger.key]);

  await wary.logged(new RegExp(`job ${id}: declined: .*not in trusted_kernels`));
  await wary.stop();
});

test("a provider's agent takes a job on a trusted kernel, and is paid with no attempt of its own", async () => {
  const { labels, id } = await post("by an agent");
  const brain = `case $JOB_STEP in decide) grep -q 'by an agent' && echo '{"bid":true}';; *) cat ${file(labels)};; esac`;

  const provider = dev.start("provider-b", ["agent", "provider", "--brain", brain]);
  await dev.untilStatus(id, "Resolved");
  assert.equal((await dev.json("client", ["job", "show", id])).outcome, "Approved");
  await provider.stop();
});

// It comes last, since it winds the chain's clock on.
test("the next provider of a job is warned of attempts that the first spent, and is not blamed for them", async () => {
  const { labels, id } = await post("lapsed", "--attempts", "1");

  await dev.json("provider-a", ["job", "accept", id]);
  await dev.json("provider-a", attempt(id, file(coins("wasted", 100))));
  await dev.warp(16 * 60);
  await dev.untilStatus(id, "Funded");
  assert.equal((await dev.refusal("provider-b", ["job", "accept", id])).code, "HOLDOUT_USED");
  // With no node it cannot read the specification, and so takes the job unwarned.
  await dev.json("provider-b", ["job", "accept", id, "--node-url", dev.nowhere]);
  await dev.json("provider-b", ["job", "deliver", id, file(labels)]);
  for (const judge of judges) await judge.logged(new RegExp(`job ${id}: abstained`));
  assert.equal(outcomeOf(await dev.refusal("watcher", ["evidence", "submit", "--job", id])), "HOLDOUT_USED");
});
