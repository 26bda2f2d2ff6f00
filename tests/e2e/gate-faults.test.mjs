// `tallyrod gate` under copies, races, slow blocks and bad payments, on USDC's bytecode.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { createWalletClient, decodeFunctionData, http, parseSignature, serializeSignature, toHex } from "viem";
import { foundry } from "viem/chains";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { fiatTokenAbi } from "../support/fiat-token.mjs";
import {
  assertFailed,
  assertGoods,
  assertRefused,
  duringUpstream,
  encode,
  holdBlocks,
  inDomain,
  mppHeader,
  openStall,
  receiptIn,
  times,
} from "../support/offers.mjs";
import { gate as latch, startProxy } from "../support/proxy.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
const MODES = ["after", "before"];

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const shop = shopOn(dev);
const payer = await shop.payer();
const now = async () => (await dev.chain.getBlock({ blockTag: "pending" })).timestamp;
const sent = () => dev.chain.getTransactionCount({ address: dev.address("seller"), blockTag: "pending" });
const payAll = (stall, payments) => Promise.all(payments.map((payment) => stall.pay(payment)));
const callToken = (account, functionName, args) =>
  createWalletClient({ account, chain: foundry, transport: http(chain.url) })
    .writeContract({ address: chain.usdc.address, abi: fiatTokenAbi, functionName, args })
    .then((hash) => dev.chain.waitForTransactionReceipt({ hash }));

after(async () => {
  await dev.stop();
  await chain.stop();
});

for (const mode of MODES) {
  const open = (t, ...flags) => openStall(t, dev, ["--settle", mode, ...flags]);
  const named = (name) => `${name} (--settle ${mode})`;

  test(named("one payment sent 20 times at once is one run and one charge"), async (t) => {
    const stall = await open(t);
    const before = await sent();

    for (const reply of await payAll(stall, Array(20).fill(await stall.payment(payer)))) assertGoods(reply);
    await stall.assertTally(1, 1);
    assert.equal(await sent(), before + 1);
  });

  test(named("20 payments from a payer who can afford one are one run"), async (t) => {
    const stall = await open(t);
    const poor = await shop.payer("0.25");
    const before = await sent();
    const replies = await payAll(stall, await times(20, () => stall.payment(poor)));
    const refused = replies.filter(({ status }) => status !== 200);

    assert.equal(refused.length, 19);
    for (const reply of refused) assertRefused(reply, "insufficient_balance");
    await stall.assertTally(1, 1);
    assert.equal(await sent(), before + 1);
  });

  test(named("a payment that was checked just before another emptied the account is refused unrun"), async (t) => {
    const [checked, emptied] = [latch(), latch()];
    let reads = 0;
    const provider = await startProxy(t, chain.url, async ({ json, forward }) => {
      const reply = await forward();
      if (
        json.method === "eth_call" &&
        JSON.stringify(json).includes(poor.address.slice(2).toLowerCase()) &&
        !reads++
      ) {
        checked.open();
        await emptied.passed;
      }
      return reply;
    });
    const poor = await shop.payer("0.25");
    const stall = await open(t, "--rpc-url", provider);
    const late = stall.pay(await stall.payment(poor));

    await checked.passed;
    assertGoods(await stall.pay(await stall.payment(poor)));
    emptied.open();
    assertRefused(await late, "insufficient_balance");
    await stall.assertTally(1, 1);
  });

  test(named("50 payments at once all land, from a payer with exactly enough"), async (t) => {
    const stall = await open(t);
    const exact = await shop.payer("12.5");

    for (const reply of await payAll(stall, await times(50, () => stall.payment(exact)))) assertGoods(reply);
    await stall.assertTally(50, 50);
  });

  test(named("a slow block gives 503 and no new offer, and then the same request gets the goods"), async (t) => {
    const stall = await open(t, "--settle-wait", "1s");
    const payment = await stall.payment(payer);
    const headers = mppHeader(await stall.credential(payer));
    const sendBoth = () => Promise.all([stall.pay(payment), stall.ask("/goods", { headers })]);
    const before = await sent();
    const release = await holdBlocks(t, dev);

    for (const reply of [...(await sendBoth()), ...(await sendBoth())]) assertFailed(reply, 503, "SETTLEMENT_PENDING");
    assert.equal((await dev.json("seller", ["gate", "earnings", "--pay-to", stall.payTo])).undecided, "0.5");
    await release();
    await until("the goods", async () => {
      const statuses = (await sendBoth()).map(({ status }) => status);
      assert.ok(!statuses.includes(402));
      return statuses.every((status) => status === 200);
    });
    await stall.assertTally(2, 2);
    assert.equal(await sent(), before + 2);
  });

  test(named("after an upstream error, the same payment buys the goods for one charge"), async (t) => {
    const stall = await open(t);
    const payment = await stall.payment(payer);
    const { answer } = stall.upstream;

    stall.upstream.answer = (_, response) => response.writeHead(500).end("out of order");
    const failed = await stall.pay(payment);
    assert.deepEqual([failed.status, failed.text], [500, "out of order"]);
    stall.upstream.answer = (_, response) => response.destroy();
    assertFailed(await stall.pay(payment), 502, "UPSTREAM_FAILED");
    assert.equal(await stall.earned(), mode === "after" ? 0n : PRICE);

    stall.upstream.calls.length = 0;
    stall.upstream.answer = answer;
    assertGoods(await stall.pay(payment));
    assertGoods(await stall.pay(payment));
    await stall.assertTally(1, 1);
  });
}

test("50 payments at once from many payers all land", async (t) => {
  const stall = await openStall(t, dev);
  const payers = [];

  while (payers.length < 5) payers.push(await shop.payer());
  for (const reply of await payAll(stall, await times(50, (index) => stall.payment(payers[index % 5]))))
    assertGoods(reply);
  await stall.assertTally(50, 50);
});

test("a payment buys only the request that it was offered for, and first sent with", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer, { method: "POST" });
  const init = { method: "POST", body: "an order" };

  assertRefused(await stall.pay(payment, "/other", init), "invalid_payment_requirements");
  assertRefused(await stall.pay(payment, "/goods"), "invalid_payment_requirements");
  assertGoods(await stall.pay(payment, "/goods", init));
  for (const [path, changes] of [
    ["/other"],
    ["/goods?more"],
    ["/goods", { method: "PUT" }],
    ["/goods", { body: "another" }],
  ])
    assertRefused(await stall.pay(payment, path, { ...init, ...changes }), "nonce_already_used");
  await stall.assertTally(1, 1);
});

test("a payment that is rebuilt from the chain gets nothing", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer);
  const { input } = await dev.chain.getTransaction({ hash: receiptIn(await stall.pay(payment)).transaction });
  const [from, to, value, validAfter, validBefore, nonce, v, r, s] = decodeFunctionData({
    abi: fiatTokenAbi,
    data: input,
  }).args;
  const terms = Object.entries({ from, to, value, validAfter, validBefore, nonce }).map(([key, it]) => [
    key,
    String(it),
  ]);
  const payload = {
    authorization: Object.fromEntries(terms),
    signature: r ? serializeSignature({ r, s, v: BigInt(v) }) : v,
  };
  const { accepted } = await stall.payment(payer);

  assert.deepEqual(payload, payment.payload);
  for (const extra of [accepted.extra, shop.requirements.extra])
    assertRefused(await stall.pay({ x402Version: 2, accepted: { ...accepted, extra }, payload }), "nonce_already_used");
  await stall.assertTally(1, 1);
});

test("a payment that is cancelled during the upstream call gets no goods", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer);
  const { nonce } = payment.payload.authorization;
  const signature = await payer.signTypedData({
    domain: { ...shop.requirements.extra, chainId: foundry.id, verifyingContract: chain.usdc.address },
    types: {
      CancelAuthorization: [
        { name: "authorizer", type: "address" },
        { name: "nonce", type: "bytes32" },
      ],
    },
    primaryType: "CancelAuthorization",
    message: { authorizer: payer.address, nonce },
  });

  duringUpstream(stall, () => callToken(payer, "cancelAuthorization", [payer.address, nonce, signature]));
  assertRefused(await stall.pay(payment), "nonce_already_used");
  assertRefused(await stall.pay(payment), "nonce_already_used");
  await stall.assertTally(1, 0);
});

test("a nonce that is spent on another transfer gets no goods, and the same transfer by another sender does", async (t) => {
  const stall = await openStall(t, dev);
  const [cheated, honest] = await times(2, () => stall.payment(payer));
  const submit = ({ payload: { authorization, signature } }) =>
    callToken(payer, "transferWithAuthorization", [...Object.values(authorization), signature]);
  const decoy = await stall.payment(payer, { nonce: cheated.payload.authorization.nonce, to: payer.address });

  duringUpstream(stall, () => submit(decoy));
  assertRefused(await stall.pay(cheated), "nonce_already_used");
  duringUpstream(stall, () => submit(honest));
  assertGoods(await stall.pay(honest));
  await stall.assertTally(2, 1);
});

test("a bad payment gets the protocol's error, and never reaches the upstream", async (t) => {
  const stall = await openStall(t, dev);
  const good = await stall.payment(payer);
  const accepting = (changes) => ({ ...good, accepted: { ...good.accepted, ...changes } });
  const underpaid = await stall.payment(payer, { value: 1 });

  for (const [payment, reason] of [
    [{ ...good, payload: {} }, "invalid_payload"],
    [{ ...good, x402Version: 3 }, "invalid_x402_version"],
    [accepting({ network: "eip155:1" }), "network_mismatch"],
    [accepting({ scheme: "upto" }), "scheme"],
    [await stall.payment(inDomain(payer, { chainId: 1 })), "signature"],
    [underpaid, "payload_authorization_value_mismatch"],
    [{ ...underpaid, accepted: { ...underpaid.accepted, amount: "1" } }, "payload_authorization_value_mismatch"],
    [await stall.payment(payer, { to: payer.address }), "recipient_mismatch"],
    [await stall.payment(payer, { validBefore: (await now()) - 1n }), "payload_authorization_valid_before"],
    [await stall.payment(payer, { validAfter: (await now()) + 300n }), "payload_authorization_valid_after"],
    [await stall.payment(await shop.payer("0.1")), "insufficient_balance"],
  ])
    assertRefused(await stall.pay(payment), reason);
  for (const text of ["!", "e30", encode([]), encode(null), encode({ challenge: {} }), "A".repeat(5000)])
    for (const headers of [{ "PAYMENT-SIGNATURE": text }, { "X-PAYMENT": text }, { Authorization: `Payment ${text}` }])
      assert.ok([400, 402].includes((await stall.ask("/goods", { headers })).status), JSON.stringify(headers));
  await stall.assertTally(0, 0);
});

test("a v of 0 or 1 is settled, and a high s is refused", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer);
  const { r, s, yParity } = parseSignature(payment.payload.signature);
  const signed = (newS, v) => ({
    ...payment,
    payload: { ...payment.payload, signature: r + newS.slice(2) + v.toString(16).padStart(2, "0") },
  });

  assertRefused(await stall.pay(signed(toHex(CURVE_ORDER - BigInt(s), { size: 32 }), 28 - yParity)), "signature");
  assertGoods(await stall.pay(signed(s, yParity)));
  assertGoods(await stall.pay(payment));
  await stall.assertTally(1, 1);
});

test("a payment must outlast the upstream's time limit, unless it is settled first", async (t) => {
  const [late, early] = await Promise.all(MODES.map((mode) => openStall(t, dev, ["--settle", mode])));
  const lasting = async (stall, seconds) =>
    stall.pay(await stall.payment(payer, { validBefore: (await now()) + seconds }));

  assertRefused(await lasting(late, 50n), "payload_authorization_valid_before");
  assertRefused(await lasting(early, 2n), "payload_authorization_valid_before");
  assertGoods(await lasting(early, 50n));
  await late.assertTally(0, 0);
  await early.assertTally(1, 1);
});

test("a token whose EIP-712 name is not what was configured is caught at start-up", async () => {
  const network = readFileSync(dev.info.network, "utf8").replace("USD Coin", "USDC");
  const flags = [
    "--listen",
    "127.0.0.1:0",
    "--exec",
    "cat",
    "--price",
    "1",
    "--network",
    scratchFile("network.json", network),
  ];

  assert.match((await dev.refusal("seller", ["gate", ...flags])).detail, /EIP-712 domain is not "USDC"/);
});

// Last, since the chain's clock cannot be put back.
test("time is the chain's, however far this machine's clock is from it", async (t) => {
  const stall = await openStall(t, dev);
  const stale = await stall.payment(payer);

  await dev.warp(3600);
  assertRefused(await stall.pay(stale), "payload_authorization_valid_before");
  assertGoods(await stall.pay(await stall.payment(payer, { validAfter: (await now()) - 5n })));
  await stall.gate.restart();

  const credential = await stall.credential(payer);
  assert.ok(Date.parse(credential.challenge.expires) / 1000 > (await now()));
  assertGoods(await stall.ask("/goods", { headers: mppHeader(credential) }));
  await stall.assertTally(2, 2);
});

test("a payment that is in the pool is undecided, even while its payer is short", async (t) => {
  const stall = await openStall(t, dev, ["--settle-wait", "1s"]);
  const short = await shop.payer("0.25");
  const payment = await stall.payment(short);
  const release = await holdBlocks(t, dev);
  const jumpQueue = (account, to, gwei) =>
    createWalletClient({ account, chain: foundry, transport: http(chain.url) }).writeContract({
      address: chain.usdc.address,
      abi: fiatTokenAbi,
      functionName: "transfer",
      args: [to, PRICE],
      gas: 200_000n,
      maxFeePerGas: (gwei + 10n) * 10n ** 9n,
      maxPriorityFeePerGas: gwei * 10n ** 9n,
    });

  assertFailed(await stall.pay(payment), 503, "SETTLEMENT_PENDING");
  await jumpQueue(short, payer.address, 50n);
  assertFailed(await stall.pay(payment), 503, "SETTLEMENT_PENDING");
  await jumpQueue(payer, short.address, 60n);
  await release();
  await until("the goods", async () => (await stall.pay(payment)).status === 200);
  await stall.assertTally(1, 1);
});

test("a gate with no gas sells nothing and says so, but still gives the replies that were paid for", async (t) => {
  const stall = await openStall(t, dev);
  const address = dev.address("seller");
  const value = await dev.chain.getBalance({ address });
  const earlier = await stall.payment(payer);

  assertGoods(await stall.pay(earlier));
  t.after(() => dev.chain.setBalance({ address, value }));
  await dev.chain.setBalance({ address, value: 0n });
  await until("its health to fail", async () => (await stall.ask("/health")).status === 503);
  assertFailed(await stall.pay(await stall.payment(payer)), 503, "GATE_UNAVAILABLE");
  await stall.gate.restart();
  assertGoods(await stall.pay(earlier));
  await stall.assertTally(1, 1);
});
