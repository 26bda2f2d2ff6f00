// A stand-in for a public RPC provider, in front of a test's own chain. Its refusals are worded as Infura's, Alchemy's,
// QuickNode's, Ankr's and geth's are in their documentation and in the clients that parse them.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { toHex } from "viem";

const failure = (code, message, status = 200) => ({ status, body: { error: { code, message } } });
const page = (status, title) => ({
  status,
  html: `<html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>`,
});

const RANGE_LIMITS = [
  failure(-32005, "query returned more than 10000 results"),
  failure(-32602, "Log response size exceeded. You can make eth_getLogs requests with up to a 2K block range", 400),
  failure(-32614, "eth_getLogs is limited to a 10,000 range", 413),
  failure(-32600, "block range is too wide"),
];
const RATE_LIMITS = [
  failure(429, "Your app has exceeded its compute units per second capacity", 429),
  failure(-32005, "project ID request rate exceeded", 429),
  failure(-32007, "15/second request limit reached - reduce calls per second or upgrade your account"),
  failure(-32016, "over rate limit"),
];
const PAGES = [
  page(502, "502 Bad Gateway"),
  page(503, "Service Unavailable"),
  page(524, "A timeout occurred"),
  page(200, "Just a moment..."),
];

/** The place of the block among each method's parameters. */
const BLOCK_AT = {
  eth_call: 1,
  eth_estimateGas: 1,
  eth_getBalance: 1,
  eth_getCode: 1,
  eth_getTransactionCount: 1,
  eth_getBlockByNumber: 0,
  eth_feeHistory: 1,
};

export const FAULTS = ["rate", "page", "drop", "dropReply", "lag", "nullReceipt"];

/**
 * Resolves to its `url` and `close`. `chances` gives the chance of each of FAULTS for each request, and can be
 * replaced, as can `rangeMax` and `lagBlocks`. `seen` counts the faults that it has caused.
 */
export async function startProvider(target, random) {
  const provider = { chances: {}, rangeMax: Number.POSITIVE_INFINITY, lagBlocks: 3, seen: {} };
  const pick = (list) => list[Math.floor(random() * list.length)];
  const note = (fault) => {
    provider.seen[fault] = (provider.seen[fault] ?? 0) + 1;
    return true;
  };
  const strikes = (fault) => random() < (provider.chances[fault] ?? 0) && note(fault);

  async function ask(method, params = []) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const reply = await fetch(target, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const { result, error } = await reply.json();
    return { status: 200, body: error ? { error } : { result } };
  }
  const nothing = { status: 200, body: { result: null } };

  // As a replica that has only the blocks up to `head`. Like many, it cuts a range of logs short without a word.
  async function askReplica(method, given) {
    const head = Math.max(0, Number((await ask("eth_blockNumber")).body.result) - provider.lagBlocks);
    const params = structuredClone(given);
    const place = BLOCK_AT[method];

    if (method === "eth_blockNumber") return { status: 200, body: { result: toHex(head) } };
    if (place !== undefined && Number(params[place]) > head)
      return method === "eth_getBlockByNumber" ? nothing : failure(-32000, "header not found");
    if (place !== undefined && !params[place]?.startsWith("0x")) params[place] = toHex(head);
    if (method === "eth_getLogs" && params[0].blockHash) {
      const block = (await ask("eth_getBlockByHash", [params[0].blockHash, false])).body.result;
      if (!block || Number(block.number) > head) return failure(-32000, "unknown block");
    }
    const reply = await ask(method, params);
    const { result } = reply.body;
    if (method === "eth_getLogs" && result) reply.body.result = result.filter((log) => Number(log.blockNumber) <= head);
    return result?.transactionIndex !== undefined && Number(result.blockNumber) > head ? nothing : reply;
  }

  async function answer({ method, params = [] }) {
    const blocks = method === "eth_getLogs" ? Number(params[0].toBlock) - Number(params[0].fromBlock) + 1 : 0;

    if (strikes("drop")) return undefined;
    if (strikes("rate")) return pick(RATE_LIMITS);
    if (strikes("page")) return pick(PAGES);
    if (blocks > provider.rangeMax && note("range")) return pick(RANGE_LIMITS);
    if (method === "eth_getTransactionReceipt" && strikes("nullReceipt")) return nothing;
    const reply = await (strikes("lag") ? askReplica : ask)(method, params);
    return strikes("dropReply") ? undefined : reply;
  }

  const server = createServer(async (request, response) => {
    try {
      const call = JSON.parse(await text(request));
      const { status, body, html } = await answer(call);
      response.writeHead(status, { "Content-Type": html ? "text/html" : "application/json" });
      response.end(html ?? JSON.stringify({ jsonrpc: "2.0", id: call.id, ...body }));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(provider, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}

export const everyFaultAt = (chance) => Object.fromEntries(FAULTS.map((fault) => [fault, chance]));
