// Several nodes and gates on one PostgreSQL, with no disk in common.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
import { marketOn } from "../support/market.mjs";
import { assertGoods, openStall, times, x402Header } from "../support/offers.mjs";
import { createDatabase, psql, startPostgres } from "../support/postgres.mjs";
import { gate as latch, startProxy } from "../support/proxy.mjs";
import { listen, request, succeeded } from "../support/rest.mjs";
import { openChannel, receiptOf, tally } from "../support/session.mjs";
import { json, refusal, scratchFolder, until } from "../support/tallyrod.mjs";
import { deskOn, startOwnNode, stepFor } from "../support/tasks.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const [dev, postgres] = await Promise.all([startDev(), startPostgres()]);
const market = marketOn(dev);
const payer = await shopOn(dev).payer("1000");
after(dev.stop);
after(postgres.stop);

const newDatabase = () => createDatabase(postgres.url, `test_${randomBytes(6).toString("hex")}`);
const gauge = async (server, name) =>
  Number((await (await fetch(`${server.url}/metrics`)).text()).match(new RegExp(`^${name} (.*)$`, "m"))[1]);
const earningsOf = ({ payTo }, url) =>
  dev.json("seller", ["gate", "earnings", "--pay-to", payTo, "--database-url", url, "--state-dir", scratchFolder()]);
const isReady = async (server) => (await fetch(`${server.url}/ready`)).ok;

/** As behind one load balancer, they have one public URL. */
async function startGates(t, url) {
  const own = () => ["--database-url", url, "--state-dir", scratchFolder(), "--public-url", "http://shop.example"];
  const stall = await openStall(t, dev, own());
  const second = await startGate(t, dev, [
    ...own(),
    "--pay-to",
    stall.payTo,
    "--upstream",
    stall.upstream.url,
    "--price",
    "0.25",
  ]);
  return { stall, gates: [stall.gate, second] };
}

async function pay(gate, payment, path = "/goods") {
  const reply = await fetch(gate.url + path, { headers: x402Header(payment) });
  return { status: reply.status, text: await reply.text() };
}

/** Asks each in turn, as a load balancer would, until one gives a final answer. */
function throughAny(servers, first, ask) {
  let turn = first;
  return until("an answer", async () => {
    const reply = await ask(servers[turn++ % servers.length]).catch(() => undefined);
    return reply?.status < 500 && reply;
  });
}

async function startNodes(t, url) {
  const first = await startOwnNode(t, dev, ["--database-url", url]);
  return [first, await startOwnNode(t, dev, ["--database-url", url], { TALLYROD_NODE_URL: first.url })];
}

test("a payment that reaches two gates at once is served once, and both give its reply", async (t) => {
  const { stall, gates } = await startGates(t, newDatabase());

  for (let round = 1; round <= 5; round++) {
    const payment = await stall.payment(payer);
    for (const reply of await times(8, (index) => pay(gates[index % 2], payment))) assertGoods(reply);
    await stall.assertTally(round, round);
  }
});

test("two gates and two nodes keep serving when one of each is killed under load", async (t) => {
  const url = newDatabase();
  const [{ stall, gates }, nodes] = await Promise.all([startGates(t, url), startNodes(t, url)]);
  const payments = await times(60, (index) => stall.payment(payer, { path: `/item/${index}` }));
  const events = await listen(t, `${nodes[1].url}/events`);
  const jobs = [];
  let served = 0;

  stall.upstream.answer = ({ url: path }, response) => setTimeout(() => response.end(path), 20);
  assert.deepEqual(await Promise.all(nodes.map((node) => gauge(node, "tallyrod_node_leads"))), [1, 0]);
  const buying = times(6, async (lane) => {
    for (let index = lane; index < payments.length; index += 6, served++)
      assertGoods(
        await throughAny(gates, index, (gate) => pay(gate, payments[index], `/item/${index}`)),
        `/item/${index}`,
      );
  });
  const posting = (async () => {
    while (served < payments.length || jobs.length < 3) {
      const id = await market.post();
      jobs.push(id);
      await until(
        `job ${id}`,
        async () =>
          (await throughAny(nodes, id, (node) => request(`${node.url}/marketplace/jobs/${id}`))).status === 200,
      );
    }
  })();
  await until("the load", () => served >= 15);
  await Promise.all([gates[0].kill(), nodes[0].kill()]);
  assert.ok(served < payments.length);
  await Promise.all([buying, posting]);

  assert.equal(await stall.earned(), 60n * PRICE);
  const earnings = await earningsOf(stall, url);
  assert.deepEqual([earnings.calls, earnings.earned, earnings.undecided], [60, "15", "0"]);
  // Only a call that the dead gate had under way can have been made again.
  assert.ok(stall.upstream.calls.length <= 60 + 6);
  assert.equal(await gauge(nodes[1], "tallyrod_node_leads"), 1);
  for (const id of jobs) {
    assert.equal((await events.until("JobCreated")).at(-1).data.job_id, id);
    await market.untilIndexed(id, nodes[1].url);
  }
});

test("a channel's vouchers are counted once across two gates, and the one that lives collects them", async (t) => {
  const url = newDatabase();
  const upstream = await startUpstream(t);
  const own = () => ["--database-url", url, "--state-dir", scratchFolder(), "--public-url", "http://shop.example"];
  const gates = await times(2, () => startGate(t, dev, [...own(), "--upstream", upstream.url, "--price", "0.01"]));
  const channel = await openChannel(dev, payer, gates[0].url);

  receiptOf(await channel.send(await channel.opening()));
  for (let count = 1; count <= 5; count++) {
    const voucher = await channel.voucher(count);
    const replies = await times(6, (index) => channel.send(voucher, { at: gates[index % 2].url }));

    assert.deepEqual(
      replies.filter(({ ok }) => ok).map((reply) => tally(receiptOf(reply))),
      [[count, count]],
    );
  }
  await gates[0].kill();
  receiptOf(await channel.send(await channel.voucher(5, { action: "close" }), { at: gates[1].url }));
  assert.deepEqual([upstream.calls.length, (await channel.untilClosed()).settled], [5, 50_000n]);
});

test("a node that is cut off from the chain and the wallet lets another follow, and run the tasks", async (t) => {
  const url = newDatabase();
  let isCut = false;
  const line = (target) =>
    startProxy(t, target, ({ forward }) => (isCut ? new Response("", { status: 502 }) : forward()));
  const flags = ["--rpc-url", await line(dev.info.rpc_url), "--wallet-url", await line(dev.info.wallet_url)];
  const first = await startOwnNode(t, dev, ["--database-url", url, ...flags]);
  const second = await startOwnNode(t, dev, ["--database-url", url]);
  const desk = deskOn(dev, second.url);
  const agent = await desk.direct(t);

  isCut = true;
  const [id, begun] = await Promise.all([market.post(), desk.begin([stepFor("only", agent)])]);
  await market.untilIndexed(id, second.url);
  assert.equal((await desk.settled(begun)).status, "Completed");
  assert.deepEqual([await isReady(first), await isReady(second)], [false, true]);
  isCut = false;
  await until("the first node to be ready again", () => isReady(first));
});

test("a folder whose stores are in PostgreSQL is neither served nor backed up without that database", async (t) => {
  const state = ["--state-dir", scratchFolder()];
  const stall = await openStall(t, dev, [...state, "--database-url", newDatabase()]);
  const gate = ["gate", "--pay-to", stall.payTo, "--upstream", stall.upstream.url, "--price", "0.25", ...state];

  await stall.gate.process.stop();
  for (const [flags, code] of [
    [[], "STORE_MOVED"],
    [["--database-url", newDatabase()], "STORE_MISSING"],
  ]) {
    assert.equal((await dev.refusal("seller", [...gate, ...flags])).code, code);
    assert.equal((await refusal(["backup", join(scratchFolder(), "backup"), ...state, ...flags])).code, code);
  }
});

test("a task is finished by the node that lives, and each of its agents is paid once", async (t) => {
  const nodes = await startNodes(t, newDatabase());
  const desks = nodes.map(({ url }) => deskOn(dev, url));
  const [reached, killed] = [latch(), latch()];
  const gated = await desks[0].gated(t, "seller", async (_, response) => {
    reached.open();
    await killed.passed;
    response.end("the goods");
  });
  const direct = await desks[0].direct(t);
  const audit = await desks[0].audit();
  const begun = await desks[0].begin([stepFor("first", gated), stepFor("second", direct, { depends_on: ["first"] })]);

  await reached.passed;
  await nodes[0].kill();
  killed.open();
  await until("the task to be settled", async () => (await gauge(nodes[1], "tallyrod_node_open_tasks")) === 0);
  await nodes[0].restart();
  assert.equal((await audit(begun)).status, "Completed");
  assert.deepEqual([gated.upstream.calls.length, await gated.earned(), await direct.earned()], [1, 50_000n, 10_000n]);
  assert.deepEqual(await Promise.all(nodes.map((node) => gauge(node, "tallyrod_node_runs_tasks"))), [0, 1]);
  await until("the other node's search", async () =>
    (await succeeded(request(`${nodes[0].url}/registry/agents`))).agents.some(
      ({ address }) => address === direct.address,
    ),
  );
});

test("a blob that one node was given is served by the other", async (t) => {
  const nodes = await startNodes(t, newDatabase());

  for (const body of [randomBytes((2 << 20) + 7), randomBytes(1)]) {
    const { hash } = await succeeded(request(`${nodes[0].url}/blobs`, { body }));
    assert.ok(body.equals(Buffer.from(await (await fetch(`${nodes[1].url}/blobs/${hash}`)).arrayBuffer())));
  }
});

test("they are live but not ready while the database is down, and go on once it is back", async (t) => {
  const url = newDatabase();
  const [{ stall, gates }, nodes] = await Promise.all([startGates(t, url), startNodes(t, url)]);
  const servers = [...gates, ...nodes];
  const [cutOff, refused] = await times(2, () => stall.payment(payer));
  const [reached, crashed] = [latch(), latch()];

  stall.upstream.answer = (_, response) => {
    reached.open();
    crashed.passed.then(() => response.end("the goods"));
  };
  const running = pay(gates[0], cutOff);
  await reached.passed;
  await postgres.crash();
  crashed.open();
  assert.deepEqual([(await running).status, (await pay(gates[1], refused)).status], [503, 503]);
  for (const server of servers)
    assert.deepEqual([(await fetch(`${server.url}/live`)).ok, await isReady(server)], [true, false]);
  assert.equal(
    (
      await refusal([
        "node",
        "--config",
        join(dev.folder, "config/node.json"),
        "--database-url",
        url,
        "--state-dir",
        scratchFolder(),
      ])
    ).status,
    5,
  );
  const id = await market.post();

  await postgres.start();
  for (const server of servers) await until("readiness", () => isReady(server));
  for (const payment of [cutOff, refused]) assertGoods(await throughAny([gates[1]], 0, (gate) => pay(gate, payment)));
  await stall.assertTally(3, 2);
  for (const node of nodes) await market.untilIndexed(id, node.url);
  assert.equal((await gauge(nodes[0], "tallyrod_node_leads")) + (await gauge(nodes[1], "tallyrod_node_leads")), 1);
});

test("a gate that was taken for dead cannot charge for, or change, the sale that another has finished", async (t) => {
  const url = newDatabase();
  const { stall, gates } = await startGates(t, url);
  const payment = await stall.payment(payer);
  const waiting = [];

  stall.upstream.answer = (_, response) =>
    waiting.length === 0 ? waiting.push(response) : response.end("the second's");
  const first = pay(gates[0], payment);
  await until("the upstream", () => waiting.length > 0);
  process.kill(gates[0].process.pid, "SIGSTOP");
  try {
    psql(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'");
    assertGoods(await throughAny([gates[1]], 0, (gate) => pay(gate, payment)), "the second's");
  } finally {
    process.kill(gates[0].process.pid, "SIGCONT");
  }
  waiting[0].end("the first's".repeat(100_000));
  assertGoods(await first, "the second's");
  assertGoods(await pay(gates[1], payment), "the second's");
  await stall.assertTally(2, 1);
  assert.equal((await earningsOf(stall, url)).calls, 1);
});

test("one command moves a node's and a gate's stores across, and a backup brings them back", async (t) => {
  const [folder, url] = [scratchFolder(), newDatabase()];
  const stall = await openStall(t, dev, ["--state-dir", folder]);
  const node = await startOwnNode(t, dev, [], { TALLYROD_STATE_DIR: folder });
  const desk = deskOn(dev, node.url);
  const agent = await desk.direct(t);
  const task = await desk.settled(await desk.begin([stepFor("only", agent)]));
  const payment = await stall.payment(payer);
  const { job_id: id } = await dev.json("client", [...market.postCommand(), "--node-url", node.url]);
  const move = (from, to) => ["store", "move", "--state-dir", from, "--database-url", to];
  const sell = ["--pay-to", stall.payTo, "--upstream", stall.upstream.url, "--price", "0.25"];

  assertGoods(await stall.pay(payment));
  await market.untilIndexed(id, node.url);
  const job = await succeeded(request(`${node.url}/marketplace/jobs/${id}`));
  assert.equal((await refusal(move(folder, url))).code, "STORE_IN_USE");
  await Promise.all([stall.gate.process.stop(), node.process.stop()]);
  assert.equal(
    (await dev.refusal("seller", ["gate", ...sell, "--state-dir", folder, "--database-url", url])).code,
    "STORE_NOT_MOVED",
  );

  const moved = await json(move(folder, url));
  assert.deepEqual(moved.stores.map(({ name }) => name.split("/").at(-1)).sort(), [
    "gate.db",
    "index.db",
    "orchestrator.db",
    "records.db",
    "registry.db",
    "tasks.db",
    "vault.db",
  ]);
  assert.equal(moved.blobs, readdirSync(join(folder, "blobs")).length);
  assert.deepEqual((await json(move(folder, url))).stores, []);
  assert.equal((await dev.refusal("seller", ["gate", ...sell, "--state-dir", folder])).code, "STORE_MOVED");

  async function assertWhole(database) {
    await stall.gate.restart([...sell, "--state-dir", scratchFolder(), "--database-url", database]);
    const next = await startOwnNode(t, dev, ["--database-url", database]);
    const there = deskOn(dev, next.url);
    const { spec, transactions } = await succeeded(request(`${next.url}/marketplace/jobs/${id}`));

    assertGoods(await stall.pay(payment));
    await stall.assertTally(1, 1);
    assert.deepEqual([spec, transactions], [job.spec, job.transactions]);
    assert.deepEqual((await there.show(task)).transactions, task.transactions);
    assert.equal((await there.settled(await there.begin([stepFor("again", agent)]))).status, "Completed");
    await market.untilIndexed(await market.post(), next.url);
  }
  await assertWhole(url);

  const [backup, refused, restored, other] = [
    join(scratchFolder(), "backup"),
    scratchFolder(),
    scratchFolder(),
    newDatabase(),
  ];
  await json(["backup", backup, "--state-dir", scratchFolder(), "--database-url", url]);
  for (const place of [refused, restored]) await json(["restore", backup, "--state-dir", place]);
  await json(move(restored, other));
  await assertWhole(other);
  assert.equal((await refusal(move(refused, other))).code, "STORE_NOT_EMPTY");
});

test("a database's password is never an argument, and never in an error", async () => {
  const node = ["node", "--config", join(dev.folder, "config/node.json"), "--state-dir", scratchFolder()];
  const place = new URL(dev.nowhere).host;

  assert.equal((await refusal([...node, "--database-url", `postgres://me:hunter2@${place}/x`])).code, "BAD_USAGE");
  for (const [url, code] of [
    [`postgres://me:hunter2@${place}/x`, "DATABASE_UNREACHABLE"],
    [`postgres://me:hunter2%zz@${place}/x`, "BAD_URL"],
    [`mysql://me:hunter2@${place}/x`, "BAD_URL"],
  ]) {
    const problem = await refusal(node, { env: { TALLYROD_DATABASE_URL: url } });
    assert.equal(problem.code, code);
    assert.doesNotMatch(JSON.stringify(problem), /hunter2/);
  }
});
