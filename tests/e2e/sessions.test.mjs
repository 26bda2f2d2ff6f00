// `tallyrod gate` as a seller by MPP sessions, on USDC's bytecode, to a client that was written from the draft.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { concat, createWalletClient, getAddress, hashTypedData, http, parseSignature, toHex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { artifact } from "../support/foundry.mjs";
import {
  offerAt,
  openChannel,
  PRICE,
  problemOf,
  readStream,
  receiptOf,
  startStall,
  tally,
} from "../support/session.mjs";
import { randomAddress, randomHash } from "../support/wallet.mjs";
import { shopOn } from "../support/x402.mjs";

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const payer = await shopOn(dev).payer();
const stranger = privateKeyToAccount(generatePrivateKey());
const stall = (t, options) => startStall(t, dev, payer, options);
const lines = (text) => ({ flags: ["--unit", "line"], answer: (_, response) => response.end(text) });

after(async () => {
  await dev.stop();
  await chain.stop();
});

test("the challenge has all that a client needs to open a channel", async (t) => {
  const { amount, unitType, currency, recipient, methodDetails } = (await offerAt((await stall(t)).url)).request;

  assert.deepEqual([amount, unitType], [String(PRICE), "request"]);
  assert.deepEqual(
    [currency, recipient],
    [dev.info.token.address, dev.address("seller")].map((one) => getAddress(one)),
  );
  assert.equal(methodDetails.chainId, dev.info.chain_id);
  assert.equal(methodDetails.escrowContract, getAddress(dev.address("channel")));
  assert.deepEqual(methodDetails.credentialTypes ?? ["hash"], ["hash"]);
  assert.ok(!methodDetails.feePayer);
});

test("vouchers add up with no transaction, and closing returns the unused deposit", async (t) => {
  const { open, upstream } = await stall(t);
  const balances = () => Promise.all([dev.balance(payer.address), dev.balance("seller")]);
  const [had, earned] = await balances();
  const channel = await open();
  const first = await channel.pay(1);
  const { timestamp, ...receipt } = receiptOf(first);

  assert.equal(await first.text(), "the goods");
  assert.ok(Date.parse(timestamp) > 0);
  assert.deepEqual(receipt, {
    method: "evm",
    intent: "session",
    status: "success",
    reference: channel.id,
    challengeId: channel.challenge.id,
    channelId: channel.id,
    acceptedCumulative: String(PRICE),
    spent: String(PRICE),
    chainId: dev.info.chain_id,
    units: 1,
  });
  assert.deepEqual(tally(receiptOf(await channel.pay(3))), [3, 2]);
  assert.deepEqual(tally(receiptOf(await channel.pay(3))), [3, 3]);
  assert.equal(await problemOf(await channel.pay(3)), "402 session/insufficient-balance");
  assert.deepEqual(
    upstream.calls.map(({ headers }) => headers.authorization),
    [undefined, undefined, undefined],
  );
  assert.equal((await channel.state()).settled, 0n);

  const { txHash: hash } = receiptOf(await channel.close(3));
  assert.equal((await dev.chain.getTransactionReceipt({ hash })).status, "success");
  assert.deepEqual(await balances(), [had - 3n * PRICE, earned + 3n * PRICE]);
  assert.equal(await problemOf(await channel.pay(4)), "410 session/channel-finalized");
  assert.equal(await problemOf(await channel.close(3)), "410 session/channel-finalized");
});

test("an opening can pay for the first request, and closing with too little still pays for it", async (t) => {
  const channel = await openChannel(dev, payer, (await stall(t)).url);

  assert.equal(await (await channel.send(await channel.opening(1))).text(), "the goods");
  receiptOf(await channel.close(0));
  assert.equal((await channel.untilClosed()).settled, PRICE);
});

test("an opening counts only if its transaction opened that channel to this seller", async (t) => {
  const { url, upstream } = await stall(t);
  const channel = await openChannel(dev, payer, url);
  const elsewhere = await openChannel(dev, payer, url, { payee: randomAddress() });
  const opening = await channel.opening(1);
  const refusal = async (changes, credential) =>
    problemOf(await channel.send({ ...opening, ...changes }, { credential }));

  assert.equal(await refusal({ hash: await channel.call("withdraw", channel.id) }), "409 session/transaction-reverted");
  assert.equal(await refusal({ hash: elsewhere.hash }), "402 verification-failed");
  assert.equal(
    await refusal({}, { source: `did:pkh:eip155:${dev.info.chain_id}:${stranger.address}` }),
    "402 verification-failed",
  );
  assert.equal(await refusal({}, { source: undefined }), "400 malformed-credential");
  assert.equal(await refusal({ type: "authorization" }), "400 malformed-credential");
  assert.equal(await refusal(await elsewhere.opening(1)), "410 session/channel-not-found");
  assert.equal(upstream.calls.length, 0);
});

test("an old voucher by HEAD changes nothing, but its signature is still checked", async (t) => {
  const { open, upstream } = await stall(t);
  const channel = await open();

  for (const count of [5, 5, 2])
    assert.deepEqual(tally(receiptOf(await channel.pay(count, { method: "HEAD" }))), [5, 0]);
  assert.equal((await channel.send(await channel.voucher(2, { by: stranger }), { method: "HEAD" })).status, 402);
  assert.equal(upstream.calls.length, 0);
});

test("a bad voucher buys nothing, and gets the draft's status and problem type", async (t) => {
  const { open, upstream } = await stall(t);
  const channel = await open();
  const good = await channel.voucher(1);
  const { r, s, yParity } = parseSignature(good.signature);
  const highS = concat([r, toHex(CURVE_ORDER - BigInt(s), { size: 32 }), toHex(28 - yParity)]);
  const cases = [
    [{ signature: highS }, "402 session/invalid-signature"],
    [{ signature: `0x${"00".repeat(65)}` }, "402 session/invalid-signature"],
    [await channel.voucher(1, { by: stranger }), "402 session/signer-mismatch"],
    [await channel.voucher(1, { by: stranger, action: "close" }), "402 session/signer-mismatch"],
    [{ cumulativeAmount: String(2n * PRICE) }, "402 session/signer-mismatch"],
    [await channel.voucher(11), "402 session/amount-exceeds-deposit"],
    [await channel.voucher(0), "402 session/insufficient-balance"],
    [{ channelId: randomHash() }, "410 session/channel-not-found"],
    [{ cumulativeAmount: String(2n ** 128n) }, "400 malformed-credential"],
    [{ cumulativeAmount: "-1" }, "400 malformed-credential"],
    [{ signature: undefined }, "400 malformed-credential"],
    [{ action: "refund" }, "400 malformed-credential"],
  ];

  for (const [changes, expected] of cases)
    assert.equal(await problemOf(await channel.send({ ...good, ...changes })), expected, JSON.stringify(changes));

  const credential = { challenge: { ...channel.challenge, expires: "2099-01-01T00:00:00Z" } };
  assert.equal(await problemOf(await channel.send(good, { credential })), "402 session/challenge-not-found");
  assert.equal(upstream.calls.length, 0);
  assert.deepEqual(tally(receiptOf(await channel.send(good))), [1, 1]);
});

test("a channel with a delegated signer takes its vouchers, and not the payer's", async (t) => {
  const channel = await (await stall(t)).open({ signer: stranger });

  assert.equal(
    await problemOf(await channel.send(await channel.voucher(1, { by: payer }))),
    "402 session/signer-mismatch",
  );
  receiptOf(await channel.pay(1));
  receiptOf(await channel.close(1));
  assert.equal((await channel.state()).settled, PRICE);
});

test("a contract can sign vouchers by ERC-1271, if the seller trusts such signers", async (t) => {
  const { abi, bytecode } = artifact("SmartAccount");
  const wallet = createWalletClient({ account: payer, chain: foundry, transport: http(chain.url) });
  const mined = async (sent) => dev.chain.waitForTransactionReceipt({ hash: await sent });
  const { contractAddress: address } = await mined(wallet.deployContract({ abi, bytecode }));

  async function signTypedData(data) {
    await mined(
      wallet.writeContract({ address, abi, functionName: "endorse", args: [hashTypedData(data), "0xc0ffee"] }),
    );
    return "0xc0ffee";
  }
  const signer = { address, signTypedData };
  await assert.rejects((await stall(t)).open({ signer }), /402 !== 200/);
  const channel = await (await stall(t, { flags: ["--contract-signers", "trust"] })).open({ signer });
  const unendorsed = { ...(await channel.voucher(1)), cumulativeAmount: String(2n * PRICE) };

  assert.equal(await problemOf(await channel.send(unendorsed)), "402 session/invalid-signature");
  receiptOf(await channel.pay(1));
  receiptOf(await channel.close(1));
  assert.equal((await channel.state()).settled, PRICE);
});

test("a top-up lets vouchers go past the first deposit", async (t) => {
  const { open, upstream } = await stall(t);
  const channel = await open({ deposit: 1 });

  receiptOf(await channel.pay(1));
  assert.equal(await problemOf(await channel.pay(2)), "402 session/amount-exceeds-deposit");

  const topUp = await channel.topUp(2);
  assert.equal(await problemOf(await channel.send({ ...topUp, additionalDeposit: "1" })), "402 verification-failed");
  assert.deepEqual(tally(receiptOf(await channel.send(topUp))), [1, 1]);
  assert.deepEqual(tally(receiptOf(await channel.send(topUp))), [1, 1]);
  assert.deepEqual(tally(receiptOf(await channel.pay(3))), [3, 2]);
  assert.equal(await problemOf(await channel.pay(4)), "402 session/amount-exceeds-deposit");
  assert.equal(upstream.calls.length, 2);
});

test("one voucher sent 20 times at once runs the upstream once", async (t) => {
  const { open, upstream } = await stall(t);
  const channel = await open();
  const voucher = await channel.voucher(1);
  const replies = await Promise.all(Array.from({ length: 20 }, () => channel.send(voucher)));

  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, ...Array(19).fill(402)]);
  assert.equal(upstream.calls.length, 1);
});

test("a stream stops where the vouchers end, and goes on after a voucher or a top-up", async (t) => {
  const channel = await (await stall(t, lines("a\nb\nc\nd"))).open({ deposit: 3 });
  const response = await channel.pay(2);
  const pauses = [];

  assert.equal(channel.request.unitType, "line");
  assert.deepEqual(tally(receiptOf(response)), [2, 0]);

  const { goods, receipt, interruption } = await readStream(response, async (need, soFar) => {
    const [required, accepted, deposit] = [need.requiredCumulative, need.acceptedCumulative, need.deposit].map(
      (sum) => sum / Number(PRICE),
    );

    assert.equal(need.channelId, channel.id);
    pauses.push([soFar.join(""), required, accepted, deposit]);
    if (required > deposit) receiptOf(await channel.send(await channel.topUp(5)));
    receiptOf(await channel.pay(required, { method: "HEAD" }));
  });
  assert.deepEqual([goods.join(""), receipt.units, tally(receipt), interruption], ["abcd", 4, [4, 4], undefined]);
  assert.deepEqual(pauses, [
    ["ab", 3, 2, 3],
    ["abc", 4, 3, 3],
  ]);
});

test("Payment-Units-Max ends a stream at the buyer's limit", async (t) => {
  const channel = await (await stall(t, lines("a\nb\nc\n"))).open();
  const limited = (limit) => channel.pay(10, { headers: { "Payment-Units-Max": limit } });
  const { goods, receipt, interruption } = await readStream(await limited("2"));

  assert.deepEqual([goods, tally(receipt), interruption.code], [["a", "b"], [10, 2], "LIMIT_REACHED"]);
  assert.equal((await limited("0")).status, 400);
  assert.equal((await readStream(await limited("3"))).interruption, undefined);
});

test("events are sold whole, comments are free, and an upstream cannot ask for vouchers", async (t) => {
  const body = ": hello\n\ndata: a\ndata: b\n\nevent: payment-need-voucher\ndata: {}\n\nevent: done\ndata: c\n\n";
  const answer = (_, response) => response.writeHead(200, { "Content-Type": "text/event-stream" }).end(body);
  const channel = await (await stall(t, { flags: ["--unit", "event"], answer })).open();
  const { goods, receipt } = await readStream(await channel.pay(5));

  assert.deepEqual(
    [goods, tally(receipt)],
    [
      ["a\nb", "c"],
      [5, 2],
    ],
  );
  receiptOf(await channel.close(2));
  assert.equal((await channel.state()).settled, 2n * PRICE);
});
