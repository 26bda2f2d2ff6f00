// Thirty minutes of payments, jobs, tasks and reads, to show whether the memory and descriptors of the wallet, a node and
// a gate stay flat. Then how much a thousand idle or slow connections delay a request. SOAK_MINUTES changes the time.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { startDev } = await import("../tests/support/dev.mjs");
const { marketOn } = await import("../tests/support/market.mjs");
const { times } = await import("../tests/support/offers.mjs");
const { listen, request } = await import("../tests/support/rest.mjs");
const { json, scratchFile } = await import("../tests/support/tallyrod.mjs");
const { deskOn, stepFor } = await import("../tests/support/tasks.mjs");

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
const SAMPLES = 6;
const WARM_UP_BATCHES = 1200;

const cleanups = [];
const t = { after: (cleanup) => cleanups.unshift(cleanup) };
const dev = await startDev({ flags: [] });
const [market, desk] = [marketOn(dev), deskOn(dev)];
const seller = await desk.gated(t, "seller", undefined, { price: "0.001" });
const servers = { wallet: dev.info.wallet_url, node: dev.info.node_url, gate: seller.gate.url };
const document = { name: "soak", account: "buyer", expires_in: "1d", budget: "90", gas_budget: "1" };
const policies = [{ type: "payment" }, { type: "contract_call", when: { target_in: ["channel", "USDC"] } }];
const pact = await dev.json("owner", ["pact", "create", scratchFile("pact.json", { ...document, policies })]);
const counts = {};
let isOver = false;

await json(["dev", "fund", "buyer", "100", "--dir", dev.folder]);

// The wallet's cache of its ledger grows to 32 MiB, and most of that is filled first.
const wordy = { ...document, policies: [{ type: "message" }] };
const { token } = await dev.json("owner", ["pact", "create", scratchFile("pact.json", wordy)]);
const words = { jsonrpc: "2.0", method: "personal_sign", params: ["0x6869", dev.address("buyer")] };
await times(20, async () => {
  for (let round = 0; round < WARM_UP_BATCHES / 20; round++) {
    const body = JSON.stringify(Array.from({ length: 100 }, (_, id) => ({ ...words, id })));
    const reply = await fetch(servers.wallet, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body });
    assert.ok((await reply.json()).every(({ result }) => result));
  }
});

async function repeat(name, pauseMs, work) {
  for (counts[name] = 0; !isOver; counts[name]++, await sleep(pauseMs)) {
    await work(counts[name]);
    seller.upstream.calls.length = 0;
  }
}

const buy = (protocol) =>
  dev.json("buyer", ["pay", seller.gate.url, "--max", "0.5", "--protocols", protocol], {
    env: { TALLYROD_PACT_TOKEN: pact.token },
  });
const paths = ["/board", "/marketplace/jobs/1", "/registry/agents", "/overview", "/nothing"];
const load = Promise.all([
  repeat("transfers", 300, (count) => buy(count % 2 ? "x402" : "mpp-charge")),
  repeat("vouchers", 150, () => buy("mpp-session")),
  repeat("jobs", 10_000, () => market.post({ reward: "0.01", fee: "0", bond: "0", "dispute-window": "10s" })),
  repeat("tasks", 10_000, async () => desk.settled(await desk.begin([stepFor("only", seller)]))),
  repeat("reads", 40, (count) => request(servers.node + paths[count % paths.length])),
  repeat("refusals", 100, () => Promise.all([request(servers.gate), request(servers.wallet, { body: {} })])),
  repeat("streams", 1000, async () => {
    const stream = await listen({ after() {} }, `${servers.node}/events`);
    await stream.next();
    stream.close();
  }),
]);

async function measure(url) {
  const text = await (await fetch(`${url}/metrics`)).text();
  const value = (name) => Number(text.match(new RegExp(`^${name} (.*)$`, "m"))[1]);
  return `${(value("process_resident_memory_bytes") / 1e6).toFixed(1)} MB, ${value("process_open_fds")}`;
}

console.log(`| Minute | ${Object.keys(servers).join(" | ")} |`);
for (let sample = 1; sample <= SAMPLES; sample++) {
  await Promise.race([load, sleep((MINUTES * 60_000) / SAMPLES)]);
  console.log(
    `| ${(MINUTES * sample) / SAMPLES} | ${(await Promise.all(Object.values(servers).map(measure))).join(" | ")} |`,
  );
}
isOver = true;
await load;
console.log(counts);

async function medianMs() {
  const spans = [];
  for (let round = 0; round < 501; round++) {
    const startMs = performance.now();
    assert.equal((await request(servers.gate)).status, 402);
    spans.push(performance.now() - startMs);
  }
  return spans.sort((left, right) => left - right)[250];
}

await medianMs();
const alone = await medianMs();
const sockets = Array.from({ length: 1000 }, () => connect(new URL(servers.gate).port, "127.0.0.1"));
await Promise.all(sockets.map((socket) => once(socket, "connect")));
for (const socket of sockets.slice(500)) socket.write("GET / HTTP/1.1\r\nX-Slow: ");
const dripping = setInterval(() => {
  for (const socket of sockets.slice(500)) socket.write("x");
}, 200);
const crowded = await medianMs();
console.log(
  `A request takes ${alone.toFixed(2)} ms alone, and ${crowded.toFixed(2)} among 1,000: ${(crowded / alone).toFixed(2)} times.`,
);

clearInterval(dripping);
for (const socket of sockets) socket.destroy();
for (const cleanup of cleanups) await cleanup();
await dev.stop();
