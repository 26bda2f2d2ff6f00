// `tallyrod pay` from a channel, against our gate, on USDC's bytecode.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { newBuyer, payloadIn, startRelay } from "../support/buyer.mjs";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
import { scratchFolder } from "../support/tallyrod.mjs";
import { randomHash, units } from "../support/wallet.mjs";

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join("");
const figures = ({ status, deposit, spent, left }) => [status, Number(deposit), Number(spent), Number(left)];

after(async () => {
  await dev.stop();
  await chain.stop();
});

async function stall(t, { unit = "request", price = "0.1", answer, policy, more = [] } = {}) {
  const upstream = await startUpstream(t, answer);
  const flags = ["--upstream", upstream.url, "--price", price, "--unit", unit, "--protocols", "mpp-session"];
  const gate = await startGate(t, dev, [...flags, ...more, "--state-dir", scratchFolder()]);
  const relay = await startRelay(t, gate.url);
  const before = await dev.balance("buyer");

  return {
    gate,
    relay,
    upstream,
    url: relay.url,
    buyer: await newBuyer(dev, policy),
    outlay: async () => before - (await dev.balance("buyer")),
    highestVoucher: () => Math.max(...relay.calls.map((call) => Number(payloadIn(call)?.cumulativeAmount ?? 0))) / 1e6,
  };
}

test("it deposits once, tops up when that is spent, and gets the rest back on closing", async (t) => {
  const { buyer, url, outlay } = await stall(t);
  const ask = [url, "--max", "0.1", "--deposit", "0.3"];
  const { body, payment } = await buyer.json(ask);
  const sent = () => dev.chain.getTransactionCount({ address: dev.address("buyer") });
  const sentToOpen = await sent();

  assert.deepEqual([body, payment.protocol, Number(payment.amount)], ["the goods", "mpp-session", 0.1]);
  await Promise.all([buyer.json(ask), buyer.json(ask)]);
  assert.deepEqual([await sent(), await outlay(), (await buyer.used()).spent], [sentToOpen, units(0.3), 0.3]);

  await buyer.json(ask);
  assert.deepEqual((await buyer.channels()).map(figures), [["open", 0.6, 0.4, 0.2]]);
  assert.deepEqual(figures(await buyer.json(["close", payment.channel])), ["closed", 0.6, 0.4, 0.2]);
  assert.equal(await outlay(), units(0.4));
  assert.equal((await buyer.json(["close", payment.channel])).status, "closed");
  assert.notEqual((await buyer.json(ask)).payment.channel, payment.channel);
  assert.equal((await buyer.refusal(["close", randomHash()])).code, "CHANNEL_NOT_FOUND");
});

test("a stream costs what it brought, across top-ups", async (t) => {
  const answer = (_, response) => response.end(lines(50));
  const { buyer, url, outlay } = await stall(t, { unit: "line", price: "0.01", answer });
  const { status, stdout, stderr } = await buyer.run([url, "--max", "1", "--deposit", "0.2"]);
  const [{ amount, channel, receipt }] = await buyer.history();

  assert.deepEqual([status, stdout, Number(amount), receipt.units], [0, lines(50), 0.5, 50], stderr);
  await buyer.json(["close", channel]);
  assert.equal(await outlay(), units(0.5));
});

test("a stream ends at --max, and no voucher goes over it", async (t) => {
  const answer = (_, response) => response.end(lines(100));
  const { buyer, url, outlay, highestVoucher } = await stall(t, { unit: "line", price: "0.01", answer });
  const { status, code, body, payment } = await buyer.refusal([url, "--max", "0.255", "--deposit", "1"]);

  assert.deepEqual([status, code, body, payment.amount], [1, "LIMIT_REACHED", lines(25), "0.25"]);
  assert.equal(highestVoucher(), 0.25);
  await buyer.json(["close", payment.channel]);
  assert.equal(await outlay(), units(0.25));
});

test("a seller that asks for more than it has served gets no voucher for it", async (t) => {
  const { buyer, url, relay, highestVoucher } = await stall(t);
  const ask = [url, "--max", "1"];

  await buyer.json(ask);
  relay.handle = async (call, forward) => {
    if (!payloadIn(call)) return forward();
    const { headers } = await fetch(url);
    return Response.json({ requiredCumulative: "200001" }, { status: 402, headers });
  };
  assert.equal((await buyer.refusal(ask)).code, "OVERCHARGED");
  assert.equal(highestVoucher(), 0.2);
});

test("nor does a stream that calls for vouchers and brings nothing", async (t) => {
  const { buyer, url, relay, highestVoucher } = await stall(t, { unit: "line", price: "0.01" });
  const need = 'event: payment-need-voucher\ndata: {"requiredCumulative":"170000"}\n\n';

  relay.handle = (call, forward) =>
    call.method === "GET" && payloadIn(call)
      ? new Response(need, { headers: { "Content-Type": "text/event-stream" } })
      : forward();
  assert.equal((await buyer.refusal([url, "--max", "1"])).code, "OVERCHARGED");
  assert.equal(highestVoucher(), 0.16);
});

test("a deposit that the Pact denies exits 3, and one that it holds is made once it is approved", async (t) => {
  const policy = (given, index) => (index === 2 ? { ...given, review_if: { amount_gt: "0.1" } } : given);
  const { buyer, url, outlay } = await stall(t, { policy });
  const ask = [url, "--max", "0.1", "--deposit"];

  assert.equal((await buyer.refusal([...ask, "2"])).status, 3);
  assert.deepEqual([await buyer.used(), await buyer.channels()], [{ requests: 0, spent: 0 }, []]);

  const { status, id } = await buyer.refusal([...ask, "0.5"]);
  assert.deepEqual([status, await outlay()], [4, 0n]);
  await dev.json("owner", ["pact", "approve", id]);
  assert.deepEqual([(await buyer.json([...ask, "0.5"])).body, await outlay()], ["the goods", units(0.5)]);
});

// It moves the chain's clock, so it comes last.
test("with the seller gone, close --force and a close after the grace period return the deposit", async (t) => {
  const { buyer, url, gate, relay, outlay } = await stall(t);
  const { channel } = (await buyer.json([url, "--max", "0.1", "--deposit", "0.5"])).payment;

  await gate.kill();
  relay.handle = () => new Response(null, { status: 404 });
  assert.match((await buyer.refusal(["close", channel])).hint, /--force/);
  assert.ok((await buyer.json(["close", channel, "--force"])).withdrawable_at);
  assert.deepEqual([(await buyer.json(["close", channel])).status, await outlay()], ["closing", units(0.5)]);

  await dev.warp(15 * 60);
  assert.deepEqual([(await buyer.json(["close", channel])).status, await outlay()], ["closed", 0n]);
});

test("a reply that the seller gives again under the user's own key is not paid for again", async (t) => {
  const { buyer, url, outlay } = await stall(t);
  const ask = [url, "--max", "0.1", "--deposit", "0.5", "-H", "Idempotency-Key: mine"];
  const payments = [(await buyer.json(ask)).payment, (await buyer.json(ask)).payment];

  assert.deepEqual(
    payments.map(({ amount }) => amount),
    ["0.1", "0"],
  );
  assert.equal((await buyer.refusal([url, "--max", "0.1", "-X", "HEAD"])).code, "NO_USABLE_OFFER");
  await buyer.json(["close", payments[0].channel]);
  assert.equal(await outlay(), units(0.1));
});

test("closing after a stream that was abandoned pays for what was served, and not for what was signed ahead", async (t) => {
  const answer = (_, response) => response.write(lines(3));
  const { buyer, url, outlay } = await stall(t, { unit: "line", price: "0.01", answer });
  const abandoned = await buyer.run([url, "--max", "1", "--timeout", "1s", "--patience", "0s"]);

  assert.deepEqual([abandoned.status, abandoned.stdout], [5, lines(3)]);
  await buyer.json(["close", (await buyer.channels())[0].id]);
  assert.equal(await outlay(), units(0.03));
});

test("a purchase that was charged, and whose reply the seller has dropped, is lost and blocks no other", async (t) => {
  const answer = (_, response) => setTimeout(() => response.end("the goods"), 2000);
  const { buyer, url, upstream } = await stall(t, { answer, more: ["--keep-replies", "1s"] });
  const ask = [url, "--max", "0.1", "--deposit", "0.5"];

  assert.equal((await buyer.run([...ask, "--timeout", "1s", "--patience", "0s"])).status, 5);
  await sleep(6000);
  assert.equal((await buyer.refusal(ask)).code, "PAID_BUT_REFUSED");
  upstream.answer = (_, response) => response.end("the goods");
  await buyer.json(ask);
  assert.deepEqual(
    (await buyer.history()).map(({ status }) => status),
    ["paid", "lost"],
  );
});
