// Running a plan: each way to pay, and each way for a step to fail. The token is USDC's bytecode.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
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
  const again = await dev.refusal("user", [
    "registry",
    "feedback",
    x402.address,
    `task:${task.task_id}:1`,
    "--rating",
    "5",
  ]);
  assert.equal(again.code, "ALREADY_RATED");
  const stranger = await dev.refusal("buyer", [
    "registry",
    "feedback",
    x402.address,
    `task:${task.task_id}:1`,
    "--rating",
    "5",
  ]);
  assert.equal(stranger.code, "NOT_THE_PAYER");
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
