// Who pays what in an MPP session when the gate, its upstream or the payer fails or leaves.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { startGate } from "../support/gate.mjs";
import {
  eventsOf,
  GRACE_S,
  offerAt,
  PRICE,
  problemOf,
  readStream,
  receiptOf,
  startStall,
  tally,
} from "../support/session.mjs";
import { scratchFolder, until } from "../support/tallyrod.mjs";
import { shopOn } from "../support/x402.mjs";

const dev = await startDev();
const payer = await shopOn(dev).payer();
const stall = (t, options) => startStall(t, dev, payer, options);
const keyed = (key) => ({ headers: { "Idempotency-Key": key } });
const fail = (_, response) => response.writeHead(500).end("sorry");

after(() => dev.stop());

test("an Idempotency-Key gets the stored reply at no charge, also after kill -9", async (t) => {
  const { open, gate, upstream, url } = await stall(t);
  const channel = await open();

  upstream.answer = (_, response) => response.end(`reply ${upstream.calls.length}`);
  for (const isRestarted of [false, false, true]) {
    if (isRestarted) await gate.kill().then(() => gate.restart());

    const response = await channel.pay(2, keyed("one"));
    assert.deepEqual([await response.text(), tally(receiptOf(response))], ["reply 1", [2, 1]]);
  }
  assert.equal((await channel.pay(2, { ...keyed("one"), at: `${url}?other` })).status, 409);
  assert.equal(await (await channel.pay(2, keyed("two"))).text(), "reply 2");
  assert.equal(await (await (await open()).pay(1, keyed("one"))).text(), "reply 3");
});

test("an upstream's error is not charged, so the same voucher pays for the retry", async (t) => {
  const { open, upstream } = await stall(t, { answer: fail });
  const channel = await open();
  const failed = await channel.pay(1, keyed("one"));

  assert.deepEqual([failed.status, await failed.text(), failed.headers.get("Payment-Receipt")], [500, "sorry", null]);
  upstream.answer = (_, response) => response.destroy();
  assert.equal((await channel.pay(1)).status, 502);
  upstream.answer = (_, response) => response.end("the goods");
  assert.deepEqual(tally(receiptOf(await channel.pay(1, keyed("one")))), [1, 1]);
});

test("when the payer asks the contract to close, the gate collects only for what it served, and stops", async (t) => {
  const { open, upstream } = await stall(t);
  const had = await dev.balance(payer.address);
  const channel = await open();

  receiptOf(await channel.pay(1));
  upstream.answer = fail;
  assert.equal((await channel.pay(2)).status, 500);
  await channel.call("requestClose", channel.id);
  assert.equal((await channel.untilClosed()).settled, PRICE);
  assert.equal(await dev.balance(payer.address), had - PRICE);
  assert.equal(await problemOf(await channel.pay(3)), "410 session/channel-finalized");
});

test("a channel that owes nothing is not served after a request to close, until a top-up cancels that", async (t) => {
  const channel = await (await stall(t)).open();

  await channel.call("requestClose", channel.id);
  await until("the gate to notice", async () => (await channel.pay(0, { method: "HEAD" })).status === 410);
  assert.equal(await problemOf(await channel.pay(1)), "410 session/channel-finalized");
  receiptOf(await channel.send(await channel.topUp(1)));
  assert.deepEqual(tally(receiptOf(await channel.pay(1))), [1, 1]);
});

test("a gate that was down when the payer asked to close serves no more, and closes within the grace period", async (t) => {
  const { open, gate, upstream } = await stall(t);
  const channel = await open();

  receiptOf(await channel.pay(1));
  await gate.kill();
  await channel.call("requestClose", channel.id);
  await dev.warp(GRACE_S / 2);
  await gate.restart();
  assert.equal((await channel.untilClosed()).settled, PRICE);
  channel.challenge = (await offerAt(gate.url)).challenge;
  assert.equal(await problemOf(await channel.pay(2)), "410 session/channel-finalized");
  assert.equal(upstream.calls.length, 1);
});

test("a gate that was down for the whole grace period serves nothing from the emptied channel", async (t) => {
  const { open, gate, url } = await stall(t);
  const channel = await open();

  await gate.kill();
  await channel.call("requestClose", channel.id);
  await dev.warp(GRACE_S);
  await channel.call("withdraw", channel.id);
  await gate.restart();
  channel.challenge = (await offerAt(url)).challenge;
  assert.equal(await problemOf(await channel.pay(1)), "410 session/channel-finalized");
});

test("a voucher that is settled on the chain buys nothing, even at a gate that has lost its state", async (t) => {
  const { open, gate, upstream, url, terms } = await stall(t, { flags: ["--collect-every", "1s"] });
  const channel = await open();
  const collected = (count) =>
    until("the gate to collect", async () => (await channel.state()).settled === count * PRICE);

  receiptOf(await channel.pay(1));
  await collected(1n);
  // There is now a balance, which whoever copies the first voucher must not get to spend.
  receiptOf(await channel.pay(2, { method: "HEAD" }));
  assert.equal(await problemOf(await channel.pay(1)), "402 session/insufficient-balance");

  await gate.restart([...terms, "--state-dir", scratchFolder()]);
  channel.challenge = (await offerAt(url)).challenge;
  assert.equal(await problemOf(await channel.pay(1)), "402 session/insufficient-balance");
  assert.equal(upstream.calls.length, 1);
  assert.deepEqual(tally(receiptOf(await channel.pay(2))), [2, 2]);
  await collected(2n);
});

test("two gates of one payee that share their state serve a voucher once", async (t) => {
  const { open, upstream, url, flags } = await stall(t);
  const urls = [url, `${(await startGate(t, dev, flags)).url}/goods`];
  const routes = await Promise.all(
    urls.map(async (at) => ({ at, credential: { challenge: (await offerAt(at)).challenge } })),
  );
  const channel = await open();
  const replies = await Promise.all(Array.from({ length: 10 }, (_, index) => channel.pay(1, routes[index % 2])));

  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, ...Array(9).fill(402)]);
  assert.equal(upstream.calls.length, 1);
  assert.deepEqual(tally(receiptOf(await channel.pay(2, routes[1]))), [2, 2]);
  assert.deepEqual(tally(receiptOf(await channel.pay(3, routes[0]))), [3, 3]);
});

test("--close-idle gives a forgotten deposit back", async (t) => {
  const { open, gate, flags } = await stall(t);
  const had = await dev.balance(payer.address);
  const channel = await open();

  receiptOf(await channel.pay(1));
  await gate.restart([...flags, "--close-idle", "1s"]);
  await channel.untilClosed();
  assert.equal(await dev.balance(payer.address), had - PRICE);
});

test("a stream whose upstream disconnects is charged for its whole lines, and says that it was cut short", async (t) => {
  const answer = (_, response) => response.write("a\nb\nhalf of c", () => response.socket.end());
  const { open, upstream } = await stall(t, { flags: ["--unit", "line"], answer });
  const channel = await open();
  const { goods, receipt, interruption } = await readStream(await channel.pay(5));

  assert.deepEqual([goods, receipt.units, tally(receipt)], [["a", "b"], 2, [5, 2]]);
  assert.equal(interruption.code, "UPSTREAM_FAILED");
  upstream.answer = fail;
  assert.equal((await channel.pay(5)).status, 500);
  assert.deepEqual(tally(receiptOf(await channel.close(2))), [5, 2]);
  assert.equal((await channel.state()).settled, 2n * PRICE);
});

test("after kill -9 in a stream, the same Idempotency-Key replays what was paid for", async (t) => {
  const answer = (_, response) => response.write("a\nb\nc\n");
  const { open, gate, upstream } = await stall(t, { flags: ["--unit", "line"], answer });
  const channel = await open();
  const events = eventsOf(await channel.pay(2, keyed("one")));

  for (const expected of ["message", "message", "payment-need-voucher"])
    assert.equal((await events.next()).value.event, expected);
  await gate.kill();
  await assert.rejects(events.next());
  await gate.restart();

  const { goods, receipt, interruption } = await readStream(await channel.pay(2, keyed("one")));
  assert.deepEqual([goods, tally(receipt), interruption.code], [["a", "b"], [2, 2], "STOPPED"]);
  assert.equal(upstream.calls.length, 1);
});

test("a request that kill -9 cut off is not charged, so its voucher pays for the retry", async (t) => {
  const { open, gate, upstream } = await stall(t, { answer: () => {} });
  const channel = await open();
  const cutOff = assert.rejects(channel.pay(1));

  await until("the upstream's call", () => upstream.calls.length === 1);
  await gate.kill();
  await cutOff;
  await gate.restart();
  upstream.answer = (_, response) => response.end("the goods");
  assert.deepEqual(tally(receiptOf(await channel.pay(1))), [1, 1]);
});
