// What a node and a wallet drop once it has been kept for long enough, and what they never drop.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startDev } from "../support/dev.mjs";
import { marketOn } from "../support/market.mjs";
import { request, succeeded } from "../support/rest.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { deskOn, startOwnNode, stepFor } from "../support/tasks.mjs";

const dev = await startDev();
const market = marketOn(dev);
after(dev.stop);

test("a node drops old tasks that are settled, and the mailboxes of old jobs that have ended", async (t) => {
  const node = await startOwnNode(t, dev);
  const desk = deskOn(dev, node.url);
  const agent = await desk.direct(t);
  const settled = await desk.settled(await desk.begin([stepFor("only", agent)]));
  const waiting = await desk.propose([stepFor("only", agent)]);
  const [ended, open] = [await market.submitted(), await market.submitted()];
  const votesAt = (id) => `${node.url}/marketplace/jobs/${id}/votes`;
  const votesOn = async (id) => (await succeeded(request(votesAt(id)))).votes.length;
  const { run_id } = await succeeded(request(`${node.url}/trigger`, { body: { task: "Waits", reward: "1" } }));

  for (const id of [ended, open]) {
    await market.untilIndexed(id, node.url);
    for (const name of ["evaluator-a", "evaluator-b"])
      await succeeded(request(votesAt(id), { body: await market.signVote(name, id, true) }));
  }
  await market.step("client", "release", ended);
  await market.untilIndexed(ended, node.url);
  assert.equal(await votesOn(ended), 2);
  const { timestamp } = await dev.chain.getBlock();
  await until("it all to be old", () => Date.now() / 1000 > Number(timestamp) + 2);

  await node.process.stop();
  await node.restart({ TALLYROD_RETENTION: "1s" });
  await until("the old task to go", async () => (await desk.json("task", "list")).tasks.length === 1);
  assert.equal((await desk.refusal("task", "show", settled.task_id)).code, "TASK_NOT_FOUND");
  assert.equal((await desk.show(waiting)).status, "AwaitingApproval");
  assert.deepEqual([await votesOn(ended), await votesOn(open)], [0, 2]);
  assert.equal((await succeeded(request(`${node.url}/runs/${run_id}`))).status, "queued");
  await market.untilIndexed(ended, node.url);
  assert.ok(
    (await succeeded(request(`${node.url}/vault/${dev.address("user")}/ledger`))).entries.some(
      ({ kind }) => kind === "payment",
    ),
  );
});

test("a wallet drops the request ids of Pacts that expired long ago, and keeps their audit log", async () => {
  const folder = join(dev.folder, "wallet");
  const ledger = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".db")),
  );
  const requestsOf = (id) =>
    Number(
      execFileSync("sqlite3", ["-cmd", ".timeout 60000", ledger, `SELECT COUNT(*) FROM requests WHERE pact = '${id}'`]),
    );
  const pacts = [];

  for (const expires_in of ["5s", "1h"]) {
    const document = { name: "signer", account: "buyer", expires_in, budget: "1", policies: [{ type: "transfer" }] };
    const pact = await dev.json("owner", ["pact", "create", scratchFile("pact.json", document)]);
    const data = `0xa9059cbb${dev.address("client").slice(2).padStart(64, "0")}${"1".padStart(64, "0")}`;
    const body = {
      jsonrpc: "2.0",
      id: 1,
      method: "eth_sendTransaction",
      params: [{ from: dev.address("buyer"), to: dev.info.token.address, data }],
    };
    const headers = { Authorization: `Bearer ${pact.token}`, "Idempotency-Key": "one" };
    assert.ifError((await succeeded(request(dev.info.wallet_url, { body, headers }))).error);
    pacts.push(pact);
  }
  const { entries } = await dev.json("owner", ["wallet", "audit"]);
  const copy = `${dev.folder}-wallet`;
  assert.deepEqual(
    pacts.map(({ id }) => requestsOf(id)),
    [1, 1],
  );
  await sleep(Date.parse(pacts[0].expires_at) + 2100 - Date.now());

  // A second process could not have the same folder.
  execFileSync("cp", ["-r", folder, copy]);
  const wallet = dev.start("owner", [
    "wallet",
    "serve",
    "--wallet-dir",
    copy,
    "--listen",
    "127.0.0.1:0",
    "--retention",
    "1s",
  ]);
  const kept = (sql) => Number(execFileSync("sqlite3", ["-cmd", ".timeout 60000", ledger.replace(folder, copy), sql]));
  await wallet.logged(/is serving/);
  await until("the old request to go", () => kept(`SELECT COUNT(*) FROM requests WHERE pact = '${pacts[0].id}'`) === 0);
  assert.equal(kept(`SELECT COUNT(*) FROM requests WHERE pact = '${pacts[1].id}'`), 1);
  assert.ok(kept("SELECT COUNT(*) FROM audit") >= entries.length);
});
