// Payments as x402 carries them, and the official programs that make, take and settle them.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { HTTPFacilitatorClient, x402ResourceServer } from "@x402/core/server";
import { authorizationTypes } from "@x402/evm";
import { ExactEvmScheme as BuyerScheme } from "@x402/evm/exact/client";
import { ExactEvmScheme as SellerScheme } from "@x402/evm/exact/server";
import { paymentMiddleware } from "@x402/express";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import express from "express";
import { parseUnits, toHex } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { ask } from "./market.mjs";
import { json } from "./tallyrod.mjs";

export const PRICE = parseUnits("0.25", 6);

export function shopOn(dev, payTo = privateKeyToAccount(generatePrivateKey()).address) {
  const { address: asset, name, version } = dev.info.token;
  const network = `eip155:${dev.info.chain_id}`;
  const extra = { name, version };
  const requirements = { scheme: "exact", network, asset, amount: String(PRICE), payTo, maxTimeoutSeconds: 600, extra };
  const domain = { ...extra, chainId: dev.info.chain_id, verifyingContract: asset };

  return {
    network,
    payTo,
    requirements,
    earned: () => dev.balance(payTo),

    async payer(funds = "100") {
      const account = privateKeyToAccount(generatePrivateKey());
      await json(["dev", "fund", account.address, funds, "--dir", dev.folder]);
      return account;
    },

    /** A body for /verify and /settle. The changes to the authorization are signed. */
    async payment(account, changes = {}) {
      const { timestamp } = await dev.chain.getBlock({ blockTag: "pending" });
      const terms = { from: account.address, to: payTo, value: PRICE, validAfter: 0, validBefore: timestamp + 600n };
      const entries = Object.entries({ ...terms, nonce: toHex(randomBytes(32)), ...changes });
      const authorization = Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
      const typed = { domain, types: authorizationTypes, primaryType: "TransferWithAuthorization" };
      const signature = await account.signTypedData({ ...typed, message: authorization });

      return {
        x402Version: 2,
        paymentPayload: { x402Version: 2, accepted: { ...requirements }, payload: { authorization, signature } },
        paymentRequirements: structuredClone(requirements),
      };
    },

    /** `tallyrod facilitator`, until the test `t` ends. `verify` and `settle` resolve to the reply's body. */
    async facilitator(t, ...flags) {
      const process = dev.start("seller", ["facilitator", "--listen", "127.0.0.1:0", ...flags]);
      t.after(async () => {
        const { status, signal, stderr } = await process.stop();
        assert.ok(status === 0 || signal === "SIGKILL", stderr);
      });
      await process.logged(/is serving/);

      const [, url] = process.stderr().match(/is serving at (\S+),/);
      const route = (path) => async (body) => (await ask(url + path, body)).body;
      return { url, process, verify: route("/verify"), settle: route("/settle") };
    },

    /** An `@x402/express` seller on that facilitator. Resolves to the URL of its goods. */
    async seller(t, facilitatorUrl) {
      const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitatorUrl }));
      const { scheme, amount, maxTimeoutSeconds } = requirements;
      const accepts = { scheme, network, payTo, maxTimeoutSeconds, price: { amount, asset, extra } };
      const listener = express()
        .use(paymentMiddleware({ "GET /goods": { accepts } }, server.register(network, new SellerScheme())))
        .get("/goods", (_, response) => response.send("the goods"))
        .listen(0, "127.0.0.1");

      await once(listener, "listening");
      t.after(() => listener.close().closeAllConnections());
      return `http://127.0.0.1:${listener.address().port}/goods`;
    },

    /** `@x402/fetch`, paying from that account. */
    buyer(account) {
      const schemes = [{ network, client: new BuyerScheme(account) }];
      const spendControls = { allowedAssets: [{ network, asset }] };
      return wrapFetchWithPayment(fetch, x402Client.fromConfig({ schemes, spendControls }));
    },
  };
}
