// Varied searches a second at 10,000 and 100,000 agents, with feedback arriving meanwhile, beside a plain Express registry.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { createWalletClient, erc20Abi, http } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { drive, requestText } from "./load/client.mjs";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { startDev } = await import("../tests/support/dev.mjs");
const { outsiderOn } = await import("../tests/support/outsider.mjs");
const { feedback, statement } = await import("../tests/support/registry.mjs");
const { request, succeeded } = await import("../tests/support/rest.mjs");
const { scratchFile } = await import("../tests/support/tallyrod.mjs");
const { startOwnNode } = await import("../tests/support/tasks.mjs");

const STAGES = [10_000, 100_000];
const TAG_COUNT = 300;
const PROTOCOLS = ["x402", "mpp-charge", "mpp-session", "direct"];
const CONNECTIONS = 16;
const SEARCH_S = 10;
const RATINGS_BEFORE = 500;
const RATINGS_PER_S = 50;

let state = 1;
function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
/** A few tags are common, and most are rare. */
const anyTag = () => `skill-${Math.floor(TAG_COUNT ** (below(1000) / 1000))}`;
const anyPrice = () => String((1 + below(1000)) / 1000);

const anyManifest = (number) => ({
  name: `Agent ${number}`,
  description: "Takes a document and a question about it, and answers in plain words, with the passages that it used.",
  capabilities: Array.from({ length: 1 + below(5) }, anyTag),
  endpoint: `https://agent-${number}.example/v1/work`,
  price: anyPrice(),
  protocols: [PROTOCOLS[below(4)], PROTOCOLS[below(4)]],
});

function anyQuery() {
  const query = {};
  if (below(10) < 9) query.capability = below(4) ? anyTag().toUpperCase() : `${anyTag()},${anyTag()}`;
  if (below(2)) query.price_max = anyPrice();
  if (below(3) === 0) query.protocol = PROTOCOLS[below(4)];
  if (below(5) === 0) query.reputation_min = below(80);
  return query;
}

const assertOk = (reply) => assert.ok(reply.startsWith("HTTP/1.1 200"), reply);
const post = (url, body) => requestText(url, { body: JSON.stringify(body) });

async function grow(url, agents, count) {
  const numbers = Array.from({ length: count - agents.length }, (_, i) => agents.length + i);

  await drive(url, CONNECTIONS, numbers, async (number, send) => {
    const account = privateKeyToAccount(generatePrivateKey());
    agents.push(account.address);
    assertOk(
      await send(post(`${url}/registry/agents`, await statement(dev, account, anyManifest(number), { lifeS: 86400 }))),
    );
  });
}

/** Pays that many agents on the chain, and gives the signed feedback. */
async function payAndSign(agents, count) {
  const { account } = await outsiderOn(dev);
  const wallet = createWalletClient({ account, chain: foundry, transport: http(dev.info.rpc_url) });
  const token = { address: dev.info.token.address, abi: erc20Abi, gas: 100_000n };
  const bodies = [];

  for (let i = 0; i < count; i++) {
    const agent = agents[below(agents.length)];
    const hash = await wallet.writeContract({ ...token, functionName: "transfer", args: [agent, 1000n] });
    bodies.push(await feedback(dev, account, agent, hash, { rating: 1 + below(5), latency_ms: 1 + below(9000) }));
  }
  return bodies;
}

async function rate(url, bodies, perSecond) {
  const started = performance.now();

  for (const [i, body] of bodies.entries()) {
    await sleep(Math.max(0, started + (1000 * i) / perSecond - performance.now()));
    await succeeded(request(`${url}/feedback`, { body }));
  }
  return bodies.length / ((performance.now() - started) / 1000);
}

async function searchFor(url, queries) {
  const texts = queries.map((query) => requestText(`${url}/registry/agents?${new URLSearchParams(query)}`));
  const ends = performance.now() + 1000 * SEARCH_S;
  function* untilTheEnd() {
    for (let i = 0; performance.now() < ends; i++) yield texts[i % texts.length];
  }

  const latencies = await drive(url, CONNECTIONS, { values: untilTheEnd }, async (text, send) =>
    assertOk(await send(text)),
  );
  latencies.sort((a, b) => a - b);
  return { perSecond: latencies.length / SEARCH_S, p99: latencies[Math.floor(0.99 * latencies.length)] };
}

/** The peer has the node's own agents, and must give the same answers. */
async function searchPeer(url, queries) {
  const agents = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await succeeded(
      request(`${url}/registry/agents`, { query: { limit: 100, ...(cursor && { cursor }) } }),
    );
    agents.push(...page.agents);
    cursor = page.next_cursor;
  }
  const peer = spawn("node", ["bench/peers/registry.mjs", scratchFile("agents.json", agents)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const peerUrl = String(await once(peer.stdout, "data")).trim();
    for (const query of queries.slice(0, 200)) {
      const [ours, theirs] = await Promise.all(
        [url, peerUrl].map((at) => succeeded(request(`${at}/registry/agents`, { query }))),
      );
      assert.deepEqual(ours.agents, theirs.agents);
    }
    return await searchFor(peerUrl, queries);
  } finally {
    peer.kill();
  }
}

const peakMb = (pid) => (1024 * readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1]) / 1e6;

const dev = await startDev();
const endings = [dev.stop];
try {
  const node = await startOwnNode({ after: (end) => endings.unshift(end) }, dev);
  const queries = Array.from({ length: 20_000 }, anyQuery);
  const agents = [];
  const rows = {};

  for (const count of STAGES) {
    await grow(node.url, agents, count);
    await rate(node.url, await payAndSign(agents, RATINGS_BEFORE), Infinity);
    const arriving = await payAndSign(agents, RATINGS_PER_S * SEARCH_S);
    const [ours, ratings] = await Promise.all([searchFor(node.url, queries), rate(node.url, arriving, RATINGS_PER_S)]);
    const memory = peakMb(node.process.pid);
    const peer = await searchPeer(node.url, queries);

    await node.process.stop();
    const stopped = performance.now();
    await node.restart();
    rows[`${count} agents`] = {
      "searches/s": Math.round(ours.perSecond),
      "p99 ms": Number(ours.p99.toFixed(1)),
      "ratings/s": Math.round(ratings),
      "peak MB": Math.round(memory),
      "start s": Number(((performance.now() - stopped) / 1000).toFixed(1)),
      "peer searches/s": Math.round(peer.perSecond),
      ratio: Number((ours.perSecond / peer.perSecond).toFixed(1)),
    };
  }
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, shared with the load, anvil and the wallet`);
  console.table(rows);
} finally {
  for (const end of endings) await end();
}
