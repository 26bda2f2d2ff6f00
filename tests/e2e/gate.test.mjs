// Real clients pay `tallyrod gate`, on USDC's bytecode.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { evm, Mppx } from "mppx/client";
import { hashTypedData } from "viem";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { decode } from "../support/gate.mjs";
import {
  assertFailed,
  assertGoods,
  assertRefused,
  challengesIn,
  mppHeader,
  offerIn,
  openStall,
  receiptIn,
  times,
} from "../support/offers.mjs";
import { startOfficialFacilitator } from "../support/official-facilitator.mjs";
import { json, scratchFile, start } from "../support/tallyrod.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const ID = "order_0123456789abcdef";

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const shop = shopOn(dev);
const payer = await shop.payer();
const other = await shop.payer();
const mppx = Mppx.create({
  polyfill: false,
  methods: [evm.charge({ account: payer, authorization: shop.requirements.extra })],
});
const senderOf = async (hash) => (await dev.chain.getTransactionReceipt({ hash })).from;

after(async () => {
  await dev.stop();
  await chain.stop();
});

test("one 402 offers the same price by x402 and by MPP", async (t) => {
  const stall = await openStall(t, dev);
  const reply = await stall.ask("/goods?size=2");
  const { x402Version, resource, accepts } = offerIn(reply);
  const [{ scheme, network, asset, amount, payTo, extra }] = accepts;
  const challenge = challengesIn(reply).find(({ intent }) => intent === "charge");
  const request = decode(challenge.request);

  assert.deepEqual([reply.status, x402Version, resource.url], [402, 2, `${stall.gate.url}/goods?size=2`]);
  assert.deepEqual([scheme, network, extra.name, challenge.method], ["exact", shop.network, "USD Coin", "evm"]);
  assert.deepEqual([asset, amount, payTo], [chain.usdc.address, String(PRICE), stall.payTo]);
  assert.deepEqual([request.currency, request.amount, request.recipient], [asset, amount, payTo]);
  assert.notEqual(offerIn(await stall.ask("/goods?size=2")).accepts[0].extra.offer, extra.offer);
  await stall.assertTally(0, 0);
});

test("@x402/fetch pays, and gets a receipt for the transfer", async (t) => {
  const stall = await openStall(t, dev);
  const reply = await shop.buyer(payer)(`${stall.gate.url}/goods`, { method: "POST", body: "an order" });
  const receipt = receiptIn(reply);

  assert.equal(await reply.text(), "the goods");
  assert.deepEqual([receipt.success, receipt.payer, receipt.network], [true, payer.address, shop.network]);
  assert.equal(await senderOf(receipt.transaction), dev.address("seller").toLowerCase());
  assert.equal(String(stall.upstream.calls[0].body), "an order");
  await stall.assertTally(1, 1);
});

test("mppx pays, and gets a receipt for the transfer", async (t) => {
  for (const flags of [[], ["--protocols", "mpp-charge"]]) {
    const stall = await openStall(t, dev, flags);
    const reply = await mppx.fetch(`${stall.gate.url}/goods`);

    assert.equal(await reply.text(), "the goods");
    const { status, method, reference } = decode(reply.headers.get("Payment-Receipt"));
    assert.deepEqual([status, method], ["success", "evm"]);
    assert.equal(await senderOf(reference), dev.address("seller").toLowerCase());
    assert.equal(stall.upstream.calls[0].headers.authorization, undefined);
    await stall.assertTally(1, 1);
  }
});

test("the MPP draft's nonce is accepted, no other is, and a challenge is paid once", async (t) => {
  const stall = await openStall(t, dev);
  const credential = await stall.credential(payer);
  const { challenge } = credential;
  const send = (sent, path = "/goods") => stall.ask(path, { headers: mppHeader(sent) });
  const problemOf = async (...args) => {
    const { status, text } = await send(...args);
    assert.equal(status, 402, text);
    return JSON.parse(text).type.split("/").at(-1);
  };

  assert.equal(
    await problemOf(await stall.credential(payer, { nonce: `0x${"11".repeat(32)}` })),
    "verification-failed",
  );
  assert.equal(await problemOf(await stall.credential(payer, { value: PRICE - 1n })), "payment-insufficient");
  assert.equal(
    await problemOf({ ...credential, challenge: { ...challenge, expires: "2099-01-01T00:00:00Z" } }),
    "invalid-challenge",
  );
  assert.equal(await problemOf(credential, "/other"), "invalid-challenge");
  assertGoods(await send(credential));
  assertGoods(await send(credential));
  assert.equal(await problemOf(credential, "/goods?more"), "invalid-challenge");
  assert.equal(await problemOf(await stall.credential(other, { challenge })), "invalid-challenge");
  await stall.assertTally(1, 1);
});

test("a contract pays by ERC-1271, for what it has agreed to", async (t) => {
  const stall = await openStall(t, dev);
  const address = `0x${"12".repeat(20)}`;
  let digest;
  const signTypedData = (typed) => {
    digest = hashTypedData(typed);
    return `0x${"ab".repeat(100)}`;
  };
  const payment = await stall.payment({ address, signTypedData });

  await json(["dev", "fund", address, "1", "--dir", dev.folder]);
  // Returns the magic value if the first argument is this digest, and otherwise zero.
  await dev.chain.setCode({ address, bytecode: `0x6004357f${digest.slice(2)}14631626ba7e0260e01b5f5260205ff3` });
  assertRefused(await stall.pay(await stall.payment({ address, signTypedData })), "signature");
  assertGoods(await stall.pay(payment));
  await stall.assertTally(1, 1);
});

test("the official facilitator settles both protocols for a gate that has no Pact", async (t) => {
  const facilitator = await startOfficialFacilitator(t, dev);
  const pactless = { ...dev, start: (_, args) => start([...args, "--network", dev.info.network]) };
  const stall = await openStall(t, pactless, ["--facilitator", facilitator.url]);
  const reply = await shop.buyer(payer)(`${stall.gate.url}/goods`);

  assert.equal(await reply.text(), "the goods");
  assert.equal(await senderOf(receiptIn(reply).transaction), facilitator.address.toLowerCase());
  assert.equal(await (await mppx.fetch(`${stall.gate.url}/goods`)).text(), "the goods");
  assert.deepEqual(
    challengesIn(await stall.ask("/goods")).map(({ intent }) => intent),
    ["charge"],
  );
  assert.equal((await stall.ask("/health")).status, 200);
  await stall.assertTally(2, 2);
});

test("payments sent at once all land, though the official facilitator trips on its own nonce", async (t) => {
  const stall = await openStall(t, dev, ["--facilitator", (await startOfficialFacilitator(t, dev)).url]);
  const payments = await times(5, () => stall.payment(payer));

  for (const reply of await times(5, (index) => stall.pay(payments[index]))) assertGoods(reply);
  await stall.assertTally(5, 5);
});

test("a payment identifier buys one request once, and only for its own payer", async (t) => {
  const stall = await openStall(t, dev);
  const buy = async (account, path) => stall.pay(await stall.payment(account, { id: ID }), path);
  const replies = await times(3, () => buy(payer));

  for (const reply of [...replies, await buy(payer)]) {
    assertGoods(reply);
    assert.deepEqual(receiptIn(reply), receiptIn(replies[0]));
  }
  assertFailed(await buy(payer, "/goods?more"), 409, "PAYMENT_ID_REUSED");
  assertRefused(await buy({ ...other, address: payer.address }), "signature");
  await stall.assertTally(1, 1);
  assertGoods(await buy(other));
  await stall.assertTally(2, 2);
});

test("--payment-id required is announced and enforced", async (t) => {
  const stall = await openStall(t, dev, ["--payment-id", "required"]);

  assert.equal(offerIn(await stall.ask("/goods")).extensions["payment-identifier"].info.required, true);
  for (const id of [undefined, "short", `${ID} !`, "x".repeat(129), 7])
    assertFailed(await stall.pay(await stall.payment(payer, { id })), 400, "BAD_PAYMENT_ID");
  assertGoods(await stall.pay(await stall.payment(payer, { id: ID })));
  await stall.assertTally(1, 1);
});

test("earnings count what was charged, by route and protocol, and no replay or failure", async (t) => {
  const routes = scratchFile("routes.json", [{ path: "/dear", price: "1" }]);
  const stall = await openStall(t, dev, ["--routes", routes, "--price", "0.25"]);
  const payment = await stall.payment(payer, { path: "/dear" });
  const command = ["gate", "earnings", "--pay-to", stall.payTo];

  assertGoods(await stall.pay(payment, "/dear"));
  assertGoods(await stall.pay(payment, "/dear"));
  assertGoods(await stall.ask("/goods", { headers: mppHeader(await stall.credential(payer)) }));
  stall.upstream.answer = (_, response) => response.writeHead(500).end();
  assert.equal((await stall.pay(await stall.payment(payer))).status, 500);

  const report = await dev.json("seller", command);
  const rows = (group, key) => report[group].map((row) => `${row[key]} ${row.calls} ${row.earned}`).sort();
  assert.deepEqual([report.calls, report.earned, report.undecided], [2, "1.25", "0"]);
  assert.deepEqual(rows("routes", "route"), ["/* 1 0.25", "/dear 1 1"]);
  assert.deepEqual(rows("protocols", "protocol"), ["mpp-charge 1 0.25", "x402 1 1"]);
  assert.equal(await stall.earned(), 5n * PRICE);
  assert.match((await dev.run("seller", command)).stdout, /has earned 1\.25 USDC/);
  assert.equal((await dev.refusal("seller", ["gate", "earnings", "--pay-to", other.address])).code, "NO_GATE");
});
