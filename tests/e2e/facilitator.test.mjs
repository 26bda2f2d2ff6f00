// What `tallyrod facilitator` accepts and refuses, on USDC's bytecode, beside the official facilitator.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import { decodePaymentResponseHeader } from "@x402/fetch";
import { createWalletClient, hashTypedData, http, maxUint256, parseSignature, publicActions, toHex } from "viem";
import { foundry } from "viem/chains";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { fiatTokenAbi } from "../support/fiat-token.mjs";
import { json } from "../support/tallyrod.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const shop = shopOn(dev);
const payer = await shop.payer();
const other = await shop.payer("0.1");
const walletOf = (account) => createWalletClient({ account, chain: foundry, transport: http(chain.url) });
const now = async () => (await dev.chain.getBlock({ blockTag: "pending" })).timestamp;

after(async () => {
  await dev.stop();
  await chain.stop();
});

async function altered(alter) {
  const body = await shop.payment(payer);
  alter({ ...body.paymentPayload, required: body.paymentRequirements, body });
  return body;
}

/** `write` gives the signature anew, from its parts. */
const rewritten = (write) =>
  altered(({ payload }) => {
    const { r, s, yParity } = parseSignature(payload.signature);
    payload.signature = r + write(s, yParity).replaceAll("0x", "");
  });

async function assertRefuses(facilitator, body, reason) {
  const before = await dev.chain.getTransactionCount({ address: dev.address("seller") });
  const [verified, settled] = [await facilitator.verify(body), await facilitator.settle(body)];

  assert.deepEqual([verified.isValid, verified.invalidReason], [false, reason]);
  assert.deepEqual([settled.success, settled.errorReason, settled.transaction], [false, reason, ""]);
  assert.equal(typeof settled.network, "string");
  assert.equal(await dev.chain.getTransactionCount({ address: dev.address("seller") }), before);
  return verified.invalidMessage;
}

test("the official seller runs on it, and is paid by the official buyer", async (t) => {
  const goods = await shop.seller(t, (await shop.facilitator(t)).url);
  const before = await shop.earned();
  const reply = await shop.buyer(payer)(goods);
  const receipt = decodePaymentResponseHeader(reply.headers.get("PAYMENT-RESPONSE"));
  const { from } = await dev.chain.getTransactionReceipt({ hash: receipt.transaction });

  assert.equal(await reply.text(), "the goods");
  assert.deepEqual([receipt.success, receipt.payer, receipt.network], [true, payer.address, shop.network]);
  assert.equal(from, dev.address("seller").toLowerCase());
  assert.equal(await shop.earned(), before + PRICE);
  assert.equal((await shop.buyer(other)(goods)).status, 402);
});

test("it refuses for the reasons that the official facilitator gives", async (t) => {
  const ours = await shop.facilitator(t);
  const client = walletOf(other).extend(publicActions);
  const official = new ExactEvmScheme(toFacilitatorEvmSigner({ ...client, address: other.address }));
  const reasons = new Set();

  for (const body of [
    await shop.payment(payer, { to: other.address }),
    await shop.payment(payer, { value: PRICE - 1n }),
    await shop.payment(payer, { value: PRICE + 1n }),
    await shop.payment(payer, { validBefore: (await now()) - 60n }),
    await shop.payment(payer, { validBefore: (await now()) + 2n }),
    await shop.payment(payer, { validAfter: (await now()) + 300n }),
    await shop.payment(other, { from: payer.address }),
    await altered(({ payload }) => Object.assign(payload.authorization, { validAfter: "1" })),
    await altered(({ payload }) => Object.assign(payload, { signature: "0x1234" })),
    await altered(({ accepted }) => Object.assign(accepted, { scheme: "upto" })),
    await altered(({ accepted }) => Object.assign(accepted, { network: "eip155:1" })),
    await altered(({ required }) => Object.assign(required, { extra: {} })),
  ]) {
    const { invalidReason } = await official.verify(body.paymentPayload, body.paymentRequirements);
    await assertRefuses(ours, body, invalidReason);
    reasons.add(invalidReason);
  }
  assert.equal(reasons.size, 8);
});

test("it tells an empty account from a blocked one, and a nonce that was cancelled from a payment", async (t) => {
  const facilitator = await shop.facilitator(t);
  const blocked = await shop.payer();
  const body = await shop.payment(payer);
  const message = { authorizer: payer.address, nonce: body.paymentPayload.payload.authorization.nonce };
  const members = [
    { name: "authorizer", type: "address" },
    { name: "nonce", type: "bytes32" },
  ];
  const signature = await payer.signTypedData({
    domain: { ...shop.requirements.extra, chainId: foundry.id, verifyingContract: chain.usdc.address },
    types: { CancelAuthorization: members },
    primaryType: "CancelAuthorization",
    message,
  });

  assert.equal((await facilitator.verify(body)).isValid, true);
  await walletOf(payer).writeContract({
    address: chain.usdc.address,
    abi: fiatTokenAbi,
    functionName: "cancelAuthorization",
    args: [payer.address, message.nonce, signature],
  });
  await chain.usdc.blacklist(blocked.address);
  await assertRefuses(facilitator, body, "invalid_exact_evm_nonce_already_used");
  await assertRefuses(facilitator, await shop.payment(other), "invalid_exact_evm_insufficient_balance");
  await assertRefuses(facilitator, await shop.payment(blocked), "invalid_exact_evm_transaction_simulation_failed");
});

test("it settles only its own token on its own chain, for its listed payees, and never for nothing", async (t) => {
  const facilitator = await shop.facilitator(t, "--payees", `${payer.address},${shop.payTo}`);
  const requiring = async (changes, signed) => {
    const body = await shop.payment(payer, signed);
    for (const terms of [body.paymentRequirements, body.paymentPayload.accepted]) Object.assign(terms, changes);
    return body;
  };

  for (const [body, reason, words] of [
    [await requiring({ asset: other.address }), "invalid_payment_requirements", /the asset must be/],
    [await requiring({ payTo: other.address }, { to: other.address }), "invalid_payment_requirements", /not settled/],
    [await requiring({ amount: "0" }, { value: 0 }), "invalid_payment_requirements", /more than 0/],
    [await requiring({ network: "eip155:1" }), "invalid_network", /the network must be/],
    [await requiring({ extra: { name: "USDC", version: "2" } }), "invalid_exact_evm_token_name_mismatch", /USD Coin/],
    [await requiring({ extra: { name: "USD Coin", version: "1" } }), "invalid_exact_evm_token_version_mismatch", /"2"/],
  ])
    assert.match(await assertRefuses(facilitator, body, reason), words);
  assert.equal((await facilitator.settle(await shop.payment(payer, { validBefore: maxUint256 }))).success, true);
});

test("a malformed request gets the protocol's error, which names the field", async (t) => {
  const facilitator = await shop.facilitator(t);
  const inTerms = (changes) => altered(({ payload }) => Object.assign(payload.authorization, changes));

  for (const [body, reason, words] of [
    [[], "invalid_payload", /paymentPayload/],
    [{ paymentPayload: {} }, "invalid_payment_requirements", /paymentRequirements/],
    [
      await altered(({ body }) => Object.assign(body.paymentPayload, { x402Version: 3 })),
      "invalid_x402_version",
      /x402V/,
    ],
    [await inTerms({ value: "-1" }), "invalid_payload", /authorization\.value/],
    [await inTerms({ nonce: "0x12" }), "invalid_payload", /authorization\.nonce/],
    [await inTerms({ from: null }), "invalid_payload", /authorization\.from/],
    [await rewritten(() => "00".repeat(5000)), "invalid_payload", /signature: is over the limit/],
  ])
    assert.match(await assertRefuses(facilitator, body, reason), words);

  const reply = await fetch(`${facilitator.url}/settle`, { method: "POST", body: "{" });
  assert.deepEqual([reply.status, (await reply.json()).errorReason], [400, "invalid_payload"]);
});

test("a v of 0 or 1 is settled, and a high s is refused", async (t) => {
  const facilitator = await shop.facilitator(t);
  const high = await rewritten((s, parity) => toHex(CURVE_ORDER - BigInt(s), { size: 32 }) + toHex(28 - parity));

  await assertRefuses(facilitator, high, "invalid_exact_evm_signature");
  assert.equal((await facilitator.settle(await rewritten((s, parity) => `${s}0${parity}`))).success, true);
});

test("a contract pays by ERC-1271, unless it would burn too much of the facilitator's gas", async (t) => {
  const facilitator = await shop.facilitator(t);
  const address = `0x${"12".repeat(20)}`;
  let digest;
  const signTypedData = (typed) => {
    digest = hashTypedData(typed);
    return `0x${"ab".repeat(100)}`;
  };
  const body = await shop.payment({ address, signTypedData });
  // Returns the magic value if the first argument is this digest, and otherwise zero.
  const consenting = `0x6004357f${digest.slice(2)}14631626ba7e0260e01b5f5260205ff3`;

  await json(["dev", "fund", address, "1", "--dir", dev.folder]);
  await dev.chain.setCode({ address, bytecode: "0x5b5f56" });
  await assertRefuses(facilitator, body, "invalid_exact_evm_signature");
  await dev.chain.setCode({ address, bytecode: consenting });
  await assertRefuses(facilitator, await shop.payment({ address, signTypedData }), "invalid_exact_evm_signature");
  assert.equal((await facilitator.settle(body)).success, true);
  assert.equal(await dev.balance(address), 1_000_000n - PRICE);
});

test("a Pact that cannot settle is found at the start, and the seller's Pact can spend nothing", async () => {
  const { code, detail } = await dev.refusal("buyer", ["facilitator", "--listen", "127.0.0.1:0"]);
  const { pacts } = await dev.json("owner", ["pact", "list"]);
  const { id } = pacts.find(({ name }) => name === "seller");
  const { status } = await dev.run("owner", ["pact", "check", id, "--to", payer.address, "--payment", "0.01"]);

  assert.equal(code, "FUNCTION_NOT_WHITELISTED");
  assert.match(detail, /no payment could be settled/);
  assert.equal(status, 3);
});

test("time is the chain's, however far this machine's clock is from it", async (t) => {
  const facilitator = await shop.facilitator(t);
  const stale = await shop.payment(payer);

  await dev.warp(3600);
  await assertRefuses(facilitator, stale, "invalid_exact_evm_payload_authorization_valid_before");
  assert.equal((await facilitator.settle(await shop.payment(payer, { validAfter: (await now()) - 5n }))).success, true);
});
