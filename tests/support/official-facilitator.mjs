// The official x402 facilitator, behind express.
import { once } from "node:events";
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import express from "express";
import { createWalletClient, http, parseEther, publicActions } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";

/** Resolves to its `url`, and the `address` that pays its gas. It serves until the test `t` ends. */
export async function startOfficialFacilitator(t, dev) {
  const account = privateKeyToAccount(generatePrivateKey());
  const { address } = account;
  const client = createWalletClient({
    account,
    chain: foundry,
    transport: http(dev.info.rpc_url),
    pollingInterval: 50,
  });
  const scheme = new ExactEvmScheme(toFacilitatorEvmSigner({ ...client.extend(publicActions), address }));
  const facilitator = new x402Facilitator().register(`eip155:${dev.info.chain_id}`, scheme);
  const route = (name) => async (request, response) =>
    response.json(await facilitator[name](request.body.paymentPayload, request.body.paymentRequirements));
  const listener = express()
    .use(express.json())
    .post("/verify", route("verify"))
    .post("/settle", route("settle"))
    .get("/supported", (_, response) => response.json(facilitator.getSupported()))
    .listen(0, "127.0.0.1");

  await once(listener, "listening");
  t.after(() => listener.close().closeAllConnections());
  await dev.chain.setBalance({ address, value: parseEther("10") });
  return { url: `http://127.0.0.1:${listener.address().port}`, address };
}
