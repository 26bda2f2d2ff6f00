// Tasks that are cut short: by their user, by time, and by the death of the node.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toFunctionSelector } from "viem";
import { startDev } from "../support/dev.mjs";
import { gate, startProxy } from "../support/proxy.mjs";
import { until } from "../support/tallyrod.mjs";
import { deskOn, startOwnNode, statusesOf, stepFor } from "../support/tasks.mjs";
import { units } from "../support/wallet.mjs";

const dev = await startDev();
const desk = deskOn(dev);
after(dev.stop);

const STREAM = { price: "0.01", flags: ["--unit", "line", "--units-max", "10"] };

/** An answer that never ends. `reached` resolves once it has begun. */
function hanging(start = "") {
  const { open, passed } = gate();
  const answer = (_, response) => {
    if (start) response.write(start);
    open(response);
  };
  return { answer, reached: passed };
}

test("cancelling in mid-task keeps what was paid, and unlocks the rest at once", async (t) => {
  const stuck = hanging();
  const first = await desk.gated(t, "oracle");
  const second = await desk.gated(t, "reader", stuck.answer);
  const third = await desk.direct(t);
  const audit = await desk.audit();
  const begun = await desk.begin([
    stepFor("first", first),
    stepFor("second", second, { depends_on: ["first"] }),
    stepFor("third", third, { depends_on: ["second"] }),
  ]);
  const late = await stuck.reached;
  assert.equal((await desk.refusal("vault", "withdraw", "10")).code, "BALANCE_TOO_SMALL");

  const cancelled = await desk.json("task", "cancel", begun.task_id);
  assert.deepEqual([cancelled.status, cancelled.spent, cancelled.refunded], ["Cancelled", "0.05", "0.06"]);
  assert.equal(await desk.locked(), 0n);
  late.end("too late");
  const task = await audit(begun);
  assert.deepEqual(
    [task.status, statusesOf(task)],
    ["Cancelled", { first: "Completed", second: "Cancelled", third: "Cancelled" }],
  );
  assert.deepEqual([await second.earned(), third.calls().length], [0n, 0]);
  assert.equal((await desk.json("task", "cancel", begun.task_id)).status, "Cancelled");
});

test("a task is cancelled with its node dead, and the node catches up", async (t) => {
  const node = await startOwnNode(t, dev);
  const own = deskOn(dev, node.url);
  const stuck = hanging();
  const audit = await own.audit();
  const begun = await own.begin([stepFor("stuck", await own.direct(t, stuck.answer))]);
  await stuck.reached;
  await node.kill();

  const { status, refunded } = await own.json("task", "cancel", begun.task_id);
  assert.deepEqual([status, refunded, await own.locked()], ["Cancelled", "0.01", 0n]);
  await node.restart();
  assert.equal((await audit(begun)).status, "Cancelled");
});

test("a node that is stopped in good order leaves its task to go on", async (t) => {
  const node = await startOwnNode(t, dev);
  const own = deskOn(dev, node.url);
  const stuck = hanging();
  const agent = await own.direct(t, (call, response) =>
    agent.calls().length === 1 ? stuck.answer(call, response) : response.end("done"),
  );
  const audit = await own.audit();
  const begun = await own.begin([stepFor("slow", agent)]);
  await stuck.reached;

  assert.equal((await node.process.stop()).status, 0);
  await node.restart();
  const task = await audit(begun);
  assert.deepEqual([task.status, task.steps[0].lines[0].tries], ["Completed", 1]);
});

test("a wallet that is away for a while costs no agent a try", async (t) => {
  let refusals = 0;
  const wallet = await startProxy(t, dev.info.wallet_url, ({ forward }) =>
    refusals-- > 0 ? new Response("", { status: 500 }) : forward(),
  );
  const own = deskOn(dev, (await startOwnNode(t, dev, ["--wallet-url", wallet])).url);
  const first = await own.direct(t, (_, response) => {
    refusals = 2;
    response.end("first");
  });
  const audit = await own.audit();

  const task = await audit(await own.begin([stepFor("first", first)]));
  assert.deepEqual([task.status, task.steps[0].lines[0].tries, first.calls().length], ["Completed", 1, 1]);
});

/** What a request to the wallet does, if it signs or sends. */
function stageOf({ method, params }) {
  if (method === "eth_sendTransaction") {
    const { name } = desk.vault.abi.find(
      (item) => item.type === "function" && params[0].data.startsWith(toFunctionSelector(item)),
    );
    return name === "releasePayment" ? `${name} ${Number(`0x${params[0].data.slice(74, 138)}`)}` : name;
  }
  if (method !== "eth_signTypedData_v4") return undefined;
  const { primaryType, message } = typeof params[1] === "string" ? JSON.parse(params[1]) : params[1];
  return `${primaryType} ${message.to ?? message.agent ?? message.cumulativeAmount}`;
}

for (const moment of ["before", "after"]) {
  test(`kill -9 ${moment} each thing that the node signs or sends, and during each step, pays nobody twice`, async (t) => {
    const stages = new Set();
    let deaths = Promise.resolve();
    const die = (stage) => {
      if (!stage || stages.has(stage)) return undefined;
      stages.add(stage);
      deaths = deaths.then(node.kill).then(node.launch);
      return deaths;
    };
    const wallet = await startProxy(t, dev.info.wallet_url, async ({ json, forward }) => {
      const reply = moment === "after" ? await forward() : undefined;
      const death = die(stageOf(json ?? {}));
      await death;
      return reply ?? (death ? new Response("", { status: 500 }) : forward());
    });
    const node = await startOwnNode(t, dev, ["--wallet-url", wallet]);
    const own = deskOn(dev, node.url);
    const answer = (name, text) => async (_, response) => {
      await die(name);
      response.end(text);
    };
    const agents = [
      await own.gated(t, "oracle", answer("x402", "one")),
      await own.gated(t, "analyst", answer("session", "a\nb\n"), STREAM),
      await own.gated(t, "reader", answer("relay", "three")),
      await own.direct(t, answer("direct", "four")),
    ];
    const audit = await own.audit();
    const proposed = await own.propose(
      agents.map((agent, i) => stepFor(`s${i}`, agent, { depends_on: i ? [`s${i - 1}`] : [], relay: i === 2 })),
    );
    await node.kill();
    await node.restart();

    await own.run("task", "approve", proposed.task_id);
    await until("the last feedback", () => [...stages].filter((stage) => stage.startsWith("Feedback")).length === 4);
    await deaths;
    await node.process.logged(/is serving/);
    const task = await audit(proposed);
    const paid = await Promise.all(agents.map(({ earned }) => earned()));
    assert.equal(task.status, "Completed", JSON.stringify(task.steps.map(({ lines }) => lines[0].problem)));
    assert.deepEqual(
      task.steps.map(({ output }) => output),
      ["one", "a\nb\n", "three", "four"],
    );
    assert.deepEqual(paid, ["0.05", "0.02", "0.05", "0.01"].map(units));
    for (const stage of ["createTask", "openChannel", "releasePayment 2", "releasePayment 3", "completeTask"])
      assert.ok(stages.has(stage), stage);
    t.diagnostic(`killed at ${stages.size} stages`);
  });
}

// These wind the chain's clock on, so they come last.

test("the orchestrator forces the close of a channel whose seller has gone", async (t) => {
  const stuck = hanging();
  const seller = await desk.gated(t, "analyst", stuck.answer, STREAM);
  const audit = await desk.audit();
  const begun = await desk.begin([stepFor("stream", seller, { timeout: "2s" })]);
  await stuck.reached;
  await seller.gate.kill();

  await until("the task's end", async () => (await desk.show(begun)).status === "Failed");
  assert.equal((await desk.show(begun)).held, "0.1");
  await dev.warp(3600);
  assert.equal((await audit(begun)).refunded, "0.1");
});

test("anyone can free a stale task and its channel, with no node and no seller", async (t) => {
  const node = await startOwnNode(t, dev);
  const own = deskOn(dev, node.url);
  const stuck = hanging();
  const seller = await own.gated(t, "analyst", stuck.answer, STREAM);
  const audit = await own.audit();
  const begun = await own.begin([
    stepFor("stream", seller),
    stepFor("next", await own.direct(t), { depends_on: ["stream"] }),
  ]);
  await stuck.reached;
  await Promise.all([node.kill(), seller.gate.kill()]);
  const recover = async () =>
    (await dev.json("owner", ["vault", "recover", dev.address("user"), "--account", "watcher"])).tasks[0];

  const early = await recover();
  assert.deepEqual([early.held, early.transactions.length], ["0.11", 0]);
  await dev.warp(1800);
  const ended = await recover();
  assert.deepEqual([ended.held, ended.transactions.length, await own.locked()], ["0.1", 2, units("0.1")]);
  assert.equal((await recover()).transactions.length, 0);
  await dev.warp(3600);
  assert.deepEqual([(await recover()).held, await own.locked(), await recover()], ["0", 0n, undefined]);

  await node.restart();
  const task = await audit(begun);
  assert.deepEqual([task.status, task.refunded], ["Stale", "0.11"]);
});

test("the orchestrator itself ends a task that goes stale under it", async (t) => {
  const stuck = hanging();
  const audit = await desk.audit();
  const begun = await desk.begin([stepFor("stuck", await desk.direct(t, stuck.answer))]);
  await stuck.reached;

  await dev.warp(1800);
  assert.equal((await audit(begun)).status, "Stale");
});
