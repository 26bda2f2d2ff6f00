// `tallyrod gate` and version 1 of x402, which knows a chain only by its name.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { ExactEvmSchemeV1 } from "@x402/evm/exact/v1/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { startAnvil } from "../support/anvil.mjs";
import { startDev } from "../support/dev.mjs";
import { decode } from "../support/gate.mjs";
import { assertGoods, assertRefused, encode, openStall } from "../support/offers.mjs";
import { shopOn } from "../support/x402.mjs";

const chain = await startAnvil({ flags: ["--chain-id", "84532"] });
const dev = await startDev({ flags: ["--no-agents", "--use-chain", chain.url] });
const payer = await shopOn(dev).payer();
const scheme = new ExactEvmSchemeV1(payer);
const offerOf = async (stall) => JSON.parse((await stall.ask("/goods")).text).accepts?.[0];
const paying = async (offer) => ({ headers: { "X-PAYMENT": encode(await scheme.createPaymentPayload(1, offer)) } });

after(async () => {
  await dev.stop();
  await chain.stop();
});

test("@x402/fetch pays by version 1, from the offer in the body", async (t) => {
  const stall = await openStall(t, dev, ["--protocols", "x402-v1"]);
  const network = "base-sepolia";
  const client = x402Client.fromConfig({
    schemes: [{ x402Version: 1, network, client: scheme }],
    spendControls: { allowedAssets: [{ network, asset: dev.info.token.address }] },
  });
  const reply = await wrapFetchWithPayment(fetch, client)(`${stall.gate.url}/goods`);

  assert.equal(await reply.text(), "the goods");
  const receipt = decode(reply.headers.get("X-PAYMENT-RESPONSE"));
  assert.deepEqual([receipt.success, receipt.network, receipt.payer], [true, network, payer.address]);
  await stall.assertTally(1, 1);
});

test("a version 1 payment buys one request, at the full price", async (t) => {
  const stall = await openStall(t, dev);
  const offer = await offerOf(stall);
  const init = await paying(offer);

  assertRefused(await stall.ask("/goods", await paying({ ...offer, maxAmountRequired: "1" })), "authorization_value");
  assertGoods(await stall.ask("/goods", init));
  assertGoods(await stall.ask("/goods", init));
  assertRefused(await stall.ask("/other", init), "nonce_already_used");
  await stall.assertTally(1, 1);
});

test("a version 2 payment cannot be had again by calling it version 1", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer);
  const older = { x402Version: 1, scheme: "exact", network: "base-sepolia", payload: payment.payload };

  assertGoods(await stall.pay(payment));
  assertRefused(await stall.ask("/goods", { headers: { "X-PAYMENT": encode(older) } }), "nonce_already_used");
  await stall.assertTally(1, 1);
});

test("a gate that requires identifiers neither offers nor takes version 1", async (t) => {
  const stall = await openStall(t, dev, ["--payment-id", "required"]);
  const offer = { ...(await offerOf(await openStall(t, dev))), payTo: stall.payTo };

  assert.equal(await offerOf(stall), undefined);
  assertRefused(await stall.ask("/goods", await paying(offer)), "invalid_x402_version");
  await stall.assertTally(0, 0);
});
