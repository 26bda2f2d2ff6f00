// An agent with no key, made of viem, x402 and the MCP SDK. It buys a reply, and posts a job.
//
// usage: node agent.ts BUYER_CONFIG URL CLIENT_CONFIG
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createWalletClient, http, type TypedDataDefinition } from "viem";

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

async function buy(configPath: string, url: string): Promise<string> {
  const config = readJson(configPath);
  const { chain_id, token } = readJson(config.network);
  const network = `eip155:${chain_id}` as const;

  // The wallet is an Ethereum node that signs what the Pact allows.
  const headers = { Authorization: `Bearer ${config.pact_token}` };
  const wallet = createWalletClient({ transport: http(config.wallet_url, { fetchOptions: { headers } }) });
  const [address] = await wallet.getAddresses();
  const client = new ExactEvmScheme({
    address,
    signTypedData: (typed) => wallet.signTypedData({ ...(typed as TypedDataDefinition), account: address }),
  });

  const spendControls = { allowedAssets: [{ network, asset: token.address }] };
  const reply = await wrapFetchWithPayment(
    fetch,
    x402Client.fromConfig({ schemes: [{ network, client }], spendControls }),
  )(url);
  if (!reply.ok) throw new Error(`the seller answered ${reply.status}`);
  return reply.text();
}

async function hire(configPath: string): Promise<number> {
  const tools = new Client({ name: "example", version: "1" });
  await tools.connect(new StdioClientTransport({ command: "tallyrod", args: ["mcp", "--config", configPath] }));
  const result = await tools.callTool({
    name: "post_job",
    arguments: { task: "Write a haiku about ledgers", reward: "1" },
  });
  await tools.close();
  if (result.isError) throw new Error(JSON.stringify(result.content));
  return (result.structuredContent as { job_id: number }).job_id;
}

const [buyerPath, sellerUrl, clientPath] = process.argv.slice(2);
console.log("bought:", await buy(buyerPath, sellerUrl));
console.log("posted job", await hire(clientPath));
