// The routes behind the dashboard, held to the chain.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { startDev } from "../support/dev.mjs";
import { marketOn } from "../support/market.mjs";
import { outsiderOn } from "../support/outsider.mjs";
import { startProxy } from "../support/proxy.mjs";
import { assertRefused, request, succeeded } from "../support/rest.mjs";
import { until } from "../support/tallyrod.mjs";
import { deskOn, failWith, stepFor } from "../support/tasks.mjs";
import { units } from "../support/wallet.mjs";

const dev = await startDev();
const [market, desk] = [marketOn(dev), deskOn(dev)];
after(dev.stop);

const get = (path, query, url = dev.info.node_url) => succeeded(request(url + path, { query }));
const nameOf = (address) => Object.keys(dev.info.agents).find((name) => dev.address(name) === address) ?? address;

async function untilEqual(read, expected) {
  let actual;
  await until("the node to catch up", async () => {
    actual = await read();
    return isDeepStrictEqual(actual, expected);
  }).finally(() => assert.deepEqual(actual, expected));
}

async function totals(query, url) {
  const { in_escrow, paid, refunded, spending } = await get("/overview", { range: "7d", by: "payee", ...query }, url);
  return {
    in_escrow,
    paid,
    refunded,
    to: Object.fromEntries(spending.map(({ address, total }) => [nameOf(address), total])),
  };
}

const OF_JOBS = {
  in_escrow: "5.3",
  paid: "10.8",
  refunded: "15.7",
  to: { "provider-a": "10", "evaluator-a": "0.55", "evaluator-b": "0.25" },
};

test("what the overview says is held and paid is exactly what the client is out of pocket", async () => {
  const before = await dev.balance("client");
  await market.settle(await market.decide(await market.submitted(), "--approve"));
  // The provider's bond pays all of this fee, and a third of the next.
  await market.settle(await market.decide(await market.submitted(), "--reject"));
  await market.settle(await market.decide(await market.submitted({ bond: "0.1" }), "--reject"));
  const released = await market.submitted();
  await market.step("evaluator-a", "vote", released, "--approve");
  await market.step("client", "release", released);
  await market.settle(released);
  await market.step("client", "cancel", await market.post());
  await market.post({ task: "Carve a Hazel stick, 100% by hand" });

  await untilEqual(totals, OF_JOBS);
  assert.equal(units(OF_JOBS.in_escrow), await dev.balance("escrow"));
  assert.equal(units(OF_JOBS.in_escrow) + units(OF_JOBS.paid), before - (await dev.balance("client")));
});

test("a job that is reorganised away leaves the totals", async () => {
  // One of the wallet's would be sent again.
  const outsider = await outsiderOn(dev);
  const block = await market.head();

  await outsider.post(await outsider.terms({ reward: units(7), fee: 0n }));
  await untilEqual(async () => (await totals()).in_escrow, "12.3");
  await dev.chain.request({ method: "anvil_reorg", params: [Number((await market.head()) - block), []] });
  await untilEqual(totals, OF_JOBS);
});

test("a task's payments count with the jobs', and the payers can be chosen", async (t) => {
  const [good, bad] = [await desk.direct(t), await desk.direct(t, failWith(400), { price: "0.02" })];
  const payers = dev.address("user");

  await desk.settled(await desk.begin([stepFor("good", good), stepFor("bad", bad)]));
  await untilEqual(() => totals({ payers }), {
    in_escrow: "0",
    paid: "0.01",
    refunded: "0.02",
    to: { [good.address]: "0.01" },
  });
  assert.deepEqual((await totals({ by: "payer" })).to, { client: "10.8", user: "0.01" });
  assert.deepEqual(await totals({ payers: `${dev.address("client")},${dev.address("buyer")}` }), OF_JOBS);

  const events = async (query) =>
    (await get("/activity", query)).activity.map(({ event, amount }) => `${event} ${amount}`);
  assert.deepEqual(await events({ payers }), ["Refunded 0.02", "Paid 0.01", "TaskCreated 0.03", "Deposited 10"]);
  assert.deepEqual(await events({ limit: 4 }), ["Refunded 0.02", "Paid 0.01", "TaskCreated 0.03", "JobFunded 5.3"]);
  assert.deepEqual(await events({ payers: dev.address("client"), limit: 1 }), ["JobFunded 5.3"]);
  await assertRefused(request(`${dev.info.node_url}/overview?payers=${payers},0x12`), 400, "BAD_ADDRESS", "payers[1]");
});

test("events have their blocks' times, even from a provider whose logs do not", async (t) => {
  let stripped = 0;
  const rpc_url = await startProxy(t, dev.info.rpc_url, async ({ json, forward }) => {
    const reply = await (await forward()).json();

    for (const log of json.method === "eth_getLogs" ? reply.result : [])
      stripped += "blockTimestamp" in log && delete log.blockTimestamp;
    return Response.json(reply);
  });
  const other = await market.otherNode(t, { rpc_url });
  const { activity } = await get("/activity", { limit: 100 });

  const node = await other.start();
  await untilEqual(async () => (await get("/activity", { limit: 100 }, other.url)).activity, activity);
  await node.stop();
  assert.ok(stripped > 0);
  for (const { block, time } of activity)
    assert.equal(Date.parse(time) / 1000, Number((await dev.chain.getBlock({ blockNumber: BigInt(block) })).timestamp));
});

// Only SQLite files are that old.
if (!process.env.TEST_POSTGRES_URL)
  test("an index from before events had times is built again, and counts nothing twice", async (t) => {
    const other = await market.otherNode(t);
    const expected = await totals();
    const node = await other.start();

    await untilEqual(() => totals({}, other.url), expected);
    await node.stop();
    const folder = join(
      other.folder,
      readdirSync(other.folder).find((name) => name.startsWith("31337-")),
    );
    for (const [file, undo] of [
      ["index.db", "DROP TABLE job_texts; ALTER TABLE events DROP COLUMN time_s"],
      ["vault.db", "ALTER TABLE entries DROP COLUMN time_s"],
    ])
      execFileSync("sqlite3", [join(folder, file), `DROP TABLE flows; ${undo}; UPDATE schema_version SET version = 1`]);
    await other.start();
    await untilEqual(() => totals({}, other.url), expected);
  });

test("a search finds all of its words, in any order and case, and takes them as they are", async () => {
  const found = async (search) => (await get("/marketplace/jobs", { search })).jobs.map(({ job_id }) => job_id);

  assert.deepEqual(await Promise.all(["STICK hazel", "0%", "%hand", "hazel birch"].map(found)), [[6], [6], [], []]);
  assert.deepEqual(await found("compress"), [6, 5, 4, 3, 2, 1]);
  await assertRefused(request(`${dev.info.node_url}/marketplace/jobs?search=a+b+c+d+e`), 400, "BAD_FIELD", "search");
});

test("a node that strangers can reach says nothing of its operator's wallet, and shows no kernel unasked", async (t) => {
  const other = await market.otherNode(t);

  await other.start({ wallet_url: dev.info.wallet_url, proxies: 1, evidence_url: dev.info.evidence_url });
  const { wallet_url, held_requests, trigger, shows_evidence } = await get("/dashboard", {}, other.url);
  assert.deepEqual([wallet_url, held_requests, trigger, shows_evidence], [null, null, null, false]);
  await assertRefused(request(`${other.url}/evidence/holdouts`), 404, "NO_KERNEL");

  const policy = (await fetch(other.url)).headers.get("content-security-policy");
  assert.match(policy, /^default-src 'none'; script-src 'self'; style-src 'self';.* connect-src 'self';/);
});
