// usage: seller.mjs FACILITATOR_URL REQUIREMENTS_JSON
// The official express seller. It sends its URL to the process that forked it.
import { HTTPFacilitatorClient, x402ResourceServer } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { paymentMiddleware } from "@x402/express";
import express from "express";

const { scheme, network, payTo, maxTimeoutSeconds, amount, asset, extra } = JSON.parse(process.argv[3]);
const accepts = { scheme, network, payTo, maxTimeoutSeconds, price: { amount, asset, extra } };
const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: process.argv[2] }));

const listener = express()
  .use(paymentMiddleware({ "GET /goods": { accepts } }, server.register(network, new ExactEvmScheme())))
  .get("/goods", (_, response) => response.send("the goods"))
  .listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${listener.address().port}`));
