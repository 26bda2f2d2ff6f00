// usage: facilitator.mjs RPC_URL NETWORK
// The official facilitator behind express. It sends its URL to the process that forked it.
import { x402Facilitator } from "@x402/core/facilitator";
import { toFacilitatorEvmSigner } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import express from "express";
import { createWalletClient, http, parseEther, publicActions, toHex } from "viem";
import { generatePrivateKey, nonceManager, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";

const [rpcUrl, network] = process.argv.slice(2);
// With no nonce manager, most payments that it settles at once would fail.
const account = privateKeyToAccount(generatePrivateKey(), { nonceManager });
const settings = { account, chain: foundry, transport: http(rpcUrl), pollingInterval: 250 };
const client = createWalletClient(settings).extend(publicActions);
const scheme = new ExactEvmScheme(toFacilitatorEvmSigner({ ...client, address: account.address }));
const facilitator = new x402Facilitator().register(network, scheme);
const route = (name) => async (request, response) =>
  response.json(await facilitator[name](request.body.paymentPayload, request.body.paymentRequirements));

await client.request({ method: "anvil_setBalance", params: [account.address, toHex(parseEther("100"))] });
const listener = express()
  .use(express.json())
  .get("/supported", (_, response) => response.json(facilitator.getSupported()))
  .post("/verify", route("verify"))
  .post("/settle", route("settle"))
  .listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${listener.address().port}`));
