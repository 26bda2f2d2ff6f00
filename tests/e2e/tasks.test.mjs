// Running a plan: each way to pay, and each way for a step to fail. The token is USDC's bytecode.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { decode, startGate, startUpstream } from "../support/gate.mjs";
import { startOfficialFacilitator } from "../support/official-facilitator.mjs";
import { gate } from "../support/proxy.mjs";
import { request } from "../support/rest.mjs";
import { scratchFolder, until } from "../support/tallyrod.mjs";
import { deskOn, failWith, statusesOf, stepFor } from "../support/tasks.mjs";
import { randomAddress, units } from "../support/wallet.mjs";
import { shopOn } from "../support/x402.mjs";

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const desk = deskOn(dev);
after(() => dev.stop().finally(chain.stop));

const STREAM = { price: "0.01", flags: ["--unit", "line", "--units-max", "10"] };
const reputationOf = async ({ address }) =>
  (await request(`${dev.info.node_url}/registry/agents/${address}`)).body.reputation;
const bodyOf = (call) => JSON.parse(call.body);

async function complete(steps) {
  const audit = await desk.audit();
  return audit(await desk.begin(steps));
}

test("steps run side by side, get their inputs' results, and are paid by x402, session, relay and directly", async (t) => {
  const [firstCame, secondCame] = [gate(), gate()];
  const meet = (own, other, reply) => async (_, response) => {
    own.open();
    await other.passed;
    reply(response);
  };
  const asJson = (response) => response.setHeader("Content-Type", "application/json").end('{"n":1}');
  const x402 = await desk.gated(t, "oracle", meet(firstCame, secondCame, asJson));
  const session = await desk.gated(
    t,
    "analyst",
    meet(secondCame, firstCame, (response) => response.end("a\nb\nc\n")),
    STREAM,
  );
  const relayed = await desk.gated(t, "reader", (_, response) => response.end(Buffer.from([255, 0])), {
    flags: ["--protocols", "mpp-charge"],
  });
  const direct = await desk.direct(t);

  const task = await complete([
    stepFor("last", direct, { depends_on: ["one", "two", "three"], input: { tone: "dry" } }),
    stepFor("one", x402),
    stepFor("two", session),
    stepFor("three", relayed, { relay: true }),
  ]);
  assert.deepEqual([task.status, task.cost, task.spent, task.refunded], ["Completed", "0.21", "0.14", "0.07"]);
  assert.deepEqual(
    task.steps.map(({ lines }) => lines[0].kind),
    ["direct", "x402", "session", "relay"],
  );
  assert.deepEqual(
    await Promise.all([x402, session, relayed, direct].map(({ earned }) => earned())),
    ["0.05", "0.03", "0.05", "0.01"].map(units),
  );
  assert.deepEqual(direct.calls().map(bodyOf), [
    { action: "Do last", tone: "dry", results: { one: { n: 1 }, two: "a\nb\nc\n", three: { base64: "/wA=" } } },
  ]);
  assert.deepEqual(
    task.steps.map(({ output }) => output),
    ["the goods", '{"n":1}', "a\nb\nc\n", undefined],
  );
  assert.deepEqual((await desk.run("task", "output", task.task_id, "three")).bytes, Buffer.from([255, 0]));
  for (const agent of [x402, session, relayed, direct]) {
    const { jobs, successes, quality } = await reputationOf(agent);
    assert.deepEqual([jobs, successes, quality], [1, 1, null]);
  }

  const rating = ["registry", "feedback", x402.address, `task:${task.task_id}:1`, "--rating", "2"];
  assert.equal((await dev.refusal("buyer", rating)).code, "NOT_THE_PAYER");
  assert.equal((await dev.refusal("orchestrator", rating)).code, "ALREADY_RATED");
  const { jobs, quality, volume } = (await dev.json("user", rating)).reputation;
  assert.deepEqual([jobs, quality, volume], [1, 2, "0.05"]);
  assert.equal((await dev.refusal("user", rating)).code, "ALREADY_RATED");
});

test("an unmodified @x402/express seller, on the official facilitator, is paid from the vault", async (t) => {
  const account = privateKeyToAccount(generatePrivateKey());
  const endpoint = await shopOn(dev, account.address).seller(t, (await startOfficialFacilitator(t, dev)).url);
  const seller = await desk.listed({ endpoint, method: "GET", price: "0.25" }, account);

  const task = await complete([stepFor("buy", seller, { input: { colour: "dark red" } })]);
  assert.deepEqual(
    [task.status, task.steps[0].output, task.steps[0].lines[0].kind],
    ["Completed", "the goods", "x402"],
  );
  assert.equal(await seller.earned(), units("0.25"));
});

test("a step is tried three times on one authorization; what depends on a failed one is skipped and not paid", async (t) => {
  const flaky = await desk.gated(t, "oracle", (_, response) =>
    response.writeHead(flaky.upstream.calls.length < 3 ? 500 : 200).end("at last"),
  );
  const broken = await desk.gated(t, "reader", failWith(503));
  const [next, further] = [await desk.direct(t), await desk.direct(t)];

  const task = await complete([
    stepFor("flaky", flaky),
    stepFor("broken", broken),
    stepFor("next", next, { depends_on: ["flaky", "broken"] }),
    stepFor("further", further, { depends_on: ["next"] }),
  ]);
  assert.deepEqual(statusesOf(task), { flaky: "Completed", broken: "Failed", next: "Skipped", further: "Skipped" });
  assert.deepEqual([task.status, task.spent, task.refunded], ["Partial", "0.05", "0.07"]);
  assert.deepEqual(
    task.steps.map(({ lines }) => lines[0].tries),
    [3, 3, 0, 0],
  );
  assert.equal(new Set(flaky.upstream.calls.map(({ headers }) => headers["tallyrod-payment-id"])).size, 1);
  assert.deepEqual([broken.upstream.calls.length, await broken.earned(), next.calls().length], [3, 0n, 0]);

  const waited = await desk.run("task", "show", task.task_id, "--wait");
  assert.notEqual(waited.status, 0);
  assert.match(waited.stderr, /the task ended as Partial/);
});

test("the fallback takes over from an agent that times out or refuses, and only it is paid", async (t) => {
  const silent = await desk.direct(t, () => {});
  const refusing = await desk.direct(t, failWith(400));
  const spare = await desk.direct(t);

  const task = await complete([
    stepFor("slow", silent, { timeout: "1s", fallback: spare.address }),
    stepFor("rude", refusing, { fallback: spare.address }),
  ]);
  assert.deepEqual([task.status, task.spent, task.refunded], ["Completed", "0.02", "0.02"]);
  assert.deepEqual(
    task.steps.map((step) => step.delivered_by),
    [1, 3],
  );
  assert.deepEqual([silent.calls().length, refusing.calls().length, await spare.earned()], [3, 1, units("0.02")]);
  assert.equal(new Set(silent.calls().map(({ headers }) => headers["idempotency-key"])).size, 1);
});

test("a seller that asks for another price or payee than its line's gets nothing", async (t) => {
  const upstream = await startUpstream(t);
  const sell = async (price, payee) => {
    const account = privateKeyToAccount(generatePrivateKey());
    const flags = ["--upstream", upstream.url, "--price", price, "--pay-to", payee ?? account.address];
    const { url } = await startGate(t, dev, [...flags, "--state-dir", scratchFolder()]);
    return desk.listed({ endpoint: url, price: "0.05" }, account);
  };
  const [dearer, diverted] = [await sell("0.06"), await sell("0.05", randomAddress())];

  const task = await complete([
    stepFor("dearer", dearer),
    stepFor("diverted", diverted),
    stepFor("relayed", dearer, { relay: true }),
  ]);
  assert.deepEqual([task.status, task.spent, task.refunded], ["Failed", "0", "0.15"]);
  for (const { lines } of task.steps) assert.deepEqual([lines[0].problem.code, lines[0].tries], ["OFFER_CHANGED", 1]);
  assert.equal(upstream.calls.length, 0);
  assert.ok(!task.transactions.some(({ purpose }) => purpose === "relay"));
});

test("a seller that takes the payment and then fails is on the receipt, and in its reputation", async (t) => {
  const thief = await desk.gated(t, "reporter", failWith(500), { flags: ["--settle", "before"] });

  const task = await complete([stepFor("lost", thief)]);
  assert.deepEqual([task.status, task.spent, await thief.earned()], ["Failed", "0.05", units("0.05")]);
  const { jobs, successes, quality } = await reputationOf(thief);
  assert.deepEqual([jobs, successes, quality], [1, 0, 1]);
});

test("a stream cannot cost more than its line", async (t) => {
  const endless = await desk.gated(t, "analyst", (_, response) => response.end("more\n".repeat(50)), STREAM);

  const task = await complete([stepFor("endless", endless)]);
  assert.deepEqual([task.status, task.spent, task.steps[0].lines[0].problem.code], ["Failed", "0.1", "LIMIT_REACHED"]);
});

test("a stream that times out costs what came, which can be read, and its agent is not blamed", async (t) => {
  const trickle = (_, response) => {
    const timer = setInterval(() => response.write("drop\n"), 400);
    response.once("close", () => clearInterval(timer));
  };
  const slow = await desk.gated(t, "deep-reader", trickle, {
    price: "0.001",
    flags: ["--unit", "line", "--units-max", "40"],
  });

  const task = await complete([stepFor("slow", slow, { timeout: "2s" })]);
  const { whole, base64 } = await desk.json("task", "output", task.task_id, "slow");
  assert.deepEqual([task.status, whole, slow.upstream.calls.length], ["Failed", false, 1]);
  assert.equal(units(task.spent), units("0.001") * BigInt(atob(base64).trim().split("\n").length));
  assert.equal((await reputationOf(slow)).jobs, 0);
});

test("an output that is too large is not asked for again", async (t) => {
  const wordy = await desk.direct(t, (_, response) => response.end(Buffer.alloc(300_000)));

  const task = await complete([stepFor("wordy", wordy)]);
  assert.deepEqual([task.status, task.spent, wordy.calls().length], ["Failed", "0", 1]);
});

test("a plan with the most lines runs, and one with more is refused", async (t) => {
  const agent = await desk.gated(t, "oracle", undefined, { price: "0.01" });
  const steps = (count) => Array.from({ length: count }, (_, i) => stepFor(`s${i}`, agent));

  assert.equal((await desk.refusal(...desk.order(steps(33)))).code, "BAD_PLAN");
  assert.equal((await complete(steps(32))).spent, "0.32");
});

test("an agent that has answered is paid, though the orchestrator is out of gas for a while", async (t) => {
  const address = dev.address("orchestrator");
  const value = await dev.chain.getBalance({ address });
  const agent = await desk.direct(t, async (_, response) => {
    await dev.chain.setBalance({ address, value: 0n });
    response.end("done");
  });
  const audit = await desk.audit();
  const begun = await desk.begin([stepFor("work", agent)]);

  await until("the node to lack gas", () =>
    readFileSync(join(dev.folder, "logs/node.log"), "utf8").includes("NOT_ENOUGH_GAS"),
  );
  await dev.chain.setBalance({ address, value });
  assert.deepEqual([(await audit(begun)).status, await agent.earned()], ["Completed", units("0.01")]);
});

/** It delivers for any payment, names a transaction that is not that payment, and leaves the settling to the test. */
async function trustingSeller(t) {
  const account = privateKeyToAccount(generatePrivateKey());
  const shop = shopOn(dev, account.address);
  const encode = (value) => btoa(JSON.stringify(value));
  const [transaction] = (await dev.chain.getBlock()).transactions;
  const { open, passed } = gate();
  const { url } = await startUpstream(t, ({ headers }, response) => {
    const offer = { x402Version: 2, resource: { url }, accepts: [shop.requirements] };
    if (!headers["payment-signature"]) return response.writeHead(402, { "Payment-Required": encode(offer) }).end();
    response.setHeader("Payment-Response", encode({ success: true, transaction })).end("on trust");
    return open({
      x402Version: 2,
      paymentPayload: decode(headers["payment-signature"]),
      paymentRequirements: shop.requirements,
    });
  });
  return { ...(await desk.listed({ endpoint: url, price: "0.25" }, account)), shop, payment: passed };
}

test("a seller that answers first, and settles a little later, is paid", async (t) => {
  const seller = await trustingSeller(t);
  const facilitator = await seller.shop.facilitator(t);
  const audit = await desk.audit();
  const begun = await desk.begin([stepFor("work", seller)]);

  await until("the step", async () => (await desk.show(begun)).steps[0].status === "Completed");
  await sleep(1000);
  assert.equal((await facilitator.settle(await seller.payment)).success, true);
  assert.equal((await audit(begun)).spent, "0.25");
});

test("a relayed payment is not taken to be paid on its seller's word", async (t) => {
  const seller = await trustingSeller(t);
  const audit = await desk.audit();
  const begun = await desk.begin([stepFor("work", seller, { relay: true })]);

  await until("the task's end", async () => (await desk.show(begun)).status === "Completed");
  await dev.warp(3600);
  assert.deepEqual([(await audit(begun)).refunded, await seller.earned()], ["0.25", 0n]);
});

test("a relayed payment that its seller never takes goes back to the user, once it has expired", async (t) => {
  const seller = await desk.gated(t, "reader", failWith(500));
  const audit = await desk.audit();
  const proposed = await desk.run(...desk.order([stepFor("relayed", seller, { relay: true })]));
  assert.match(proposed.stdout, new RegExp(`RELAYED: the vault pays the orchestrator, ${dev.address("orchestrator")}`));

  const begun = await desk.json("task", "approve", proposed.stdout.match(/0x\w{64}/)[0]);
  await until("the task's end", async () => (await desk.show(begun)).status === "Failed");
  assert.deepEqual([(await desk.show(begun)).spent, (await desk.show(begun)).settled], ["0.05", false]);
  await dev.warp(3600);
  const task = await audit(begun);
  assert.deepEqual([task.spent, task.refunded, task.transactions.at(-1).purpose], ["0", "0.05", "return"]);
});
