// `tallyrod pay` and version 1 of x402, which knows a chain only by its name.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startAnvil } from "../support/anvil.mjs";
import { encode, newBuyer } from "../support/buyer.mjs";
import { startDev } from "../support/dev.mjs";
import { decode, startGate, startUpstream } from "../support/gate.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const chain = await startAnvil({ flags: ["--chain-id", "84532"] });
const dev = await startDev({ flags: ["--no-agents", "--use-chain", chain.url] });

after(async () => {
  await dev.stop();
  await chain.stop();
});

test("it pays a version 1 seller on base-sepolia, and none on base", async (t) => {
  const shop = shopOn(dev);
  const buyer = await newBuyer(dev);
  const facilitator = await shop.facilitator(t);
  const { amount, ...common } = shop.requirements;
  const { url } = await startUpstream(t, async ({ url, headers }, response) => {
    const paymentRequirements = { ...common, network: url.slice(1), maxAmountRequired: amount };
    const paymentPayload = headers["x-payment"] && decode(headers["x-payment"]);
    const receipt =
      paymentPayload && (await facilitator.settle({ x402Version: 1, paymentPayload, paymentRequirements }));

    if (receipt?.success) response.writeHead(200, { "X-Payment-Response": encode(receipt) }).end("the goods");
    else response.writeHead(402).end(JSON.stringify({ x402Version: 1, accepts: [paymentRequirements] }));
  });

  assert.equal((await buyer.refusal([`${url}/base`, "--max", "1"])).code, "NO_USABLE_OFFER");

  const { body, payment } = await buyer.json([`${url}/base-sepolia`, "--max", "1"]);
  assert.deepEqual(
    [body, payment.protocol, payment.receipt.transaction],
    ["the goods", "x402-v1", payment.transaction],
  );
  assert.deepEqual([await shop.earned(), await buyer.used()], [PRICE, { requests: 1, spent: 0.25 }]);
});

test("it takes version 2 from a gate that offers both, unless it is told otherwise", async (t) => {
  const { url } = await startGate(t, dev, ["--exec", "echo goods", "--price", "0.25"]);
  const protocolWith = async (...flags) =>
    (await dev.json("buyer", ["pay", url, "--max", "1", ...flags])).payment.protocol;

  assert.deepEqual([await protocolWith(), await protocolWith("--protocols", "x402-v1")], ["x402", "x402-v1"]);
});
