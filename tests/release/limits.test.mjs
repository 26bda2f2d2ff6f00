// The release build under a cap on its memory, which the sanitisers could not live with: each limit is refused, and
// connections that do nothing keep nobody else waiting.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, truncateSync } from "node:fs";
import { connect } from "node:net";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { balanced, startKernel } from "../support/evidence.mjs";
import { marketOn } from "../support/market.mjs";
import { assertGoods, openStall, times } from "../support/offers.mjs";
import { childrenOf, scratchFile } from "../support/tallyrod.mjs";
import { deskOn } from "../support/tasks.mjs";
import { randomAddress } from "../support/wallet.mjs";
import { shopOn } from "../support/x402.mjs";

const MIB = 1 << 20;
const ROOM_BYTES = 64 * MIB;
const capped = { under: ["prlimit", `--data=${ROOM_BYTES}`] };

const [dev, kernel] = await Promise.all([startDev(), startKernel()]);
const market = marketOn(dev);
const [node, wallet] = [dev.info.node_url, dev.info.wallet_url];
const owner = `Authorization: Bearer ${dev.info.agents.client.pact_token}`;
after(dev.stop);
after(kernel.stop);

// The cap counts the threads' stacks, so a server's is what it has now, and the same room.
function cap(pid, roomBytes = ROOM_BYTES) {
  const usedBytes = 1024 * readFileSync(`/proc/${pid}/status`, "utf8").match(/VmData:\s+(\d+)/)[1];
  execFileSync("prlimit", ["--pid", String(pid), `--data=${usedBytes + roomBytes}:`]);
}
const servers = childrenOf(dev.supervisor.pid).filter(({ command }) => / (node|wallet serve) /.test(command));
for (const { pid } of servers) cap(pid);
cap(kernel.process.pid);

async function open(url) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  return socket;
}

/** Resolves to the reply, which must come before any more than this has been sent. */
async function exchange(url, path, headers, body = "") {
  const socket = await open(url);
  let reply = "";

  socket.write([`POST ${path} HTTP/1.1`, "Host: 127.0.0.1", "Connection: close", ...headers, "", body].join("\r\n"));
  for await (const piece of socket) reply += piece;
  return reply;
}

function sparseFile(name, sizeBytes, start = "") {
  const path = scratchFile(name, start);
  truncateSync(path, sizeBytes);
  return path;
}

function assertLimit({ status, detail }, pattern) {
  assert.equal(status, 2, detail);
  assert.match(detail, pattern);
}

test("a JSON request over 1 MiB is refused, and a huge one before it is sent", async () => {
  for (const [url, path] of [
    [node, "/trigger"],
    [wallet, "/"],
  ]) {
    assert.match(await exchange(url, path, [owner, `Content-Length: ${MIB + 1}`], " ".repeat(MIB + 1)), /413.*1 MiB/s);
    assert.match(await exchange(url, path, [owner, `Content-Length: ${2 ** 40}`]), /413.*1 MiB/s);
  }
});

test("JSON that nests past 64 levels is refused", async () => {
  for (const [url, path] of [
    [node, "/trigger"],
    [wallet, "/"],
  ])
    for (const depth of [65, 500_000]) {
      const body = "[".repeat(depth) + "]".repeat(depth);
      assert.match(await exchange(url, path, [owner, `Content-Length: ${body.length}`], body), /64 levels/);
    }
});

test("headers over 32 KiB are refused", async () => {
  assert.match(await exchange(node, "/trigger", [`X-Long: ${"a".repeat(33 << 10)}`]), /431.*32 KiB/s);
});

test("an input over 256 MiB is refused, and one just under it is streamed", async () => {
  const post = (how, sizeBytes) =>
    dev[how]("client", market.postCommand({ input: sparseFile("input", sizeBytes) }), capped);

  assert.match(await exchange(node, "/blobs", [`Content-Length: ${256 * MIB + 1}`]), /413.*256 MiB/s);
  assertLimit(await post("refusal", 256 * MIB + 1), /256 MiB/);
  assert.equal((await post("json", 256 * MIB)).spec.input.size_bytes, 256 * MIB);
});

test("a deliverable over 256 MiB is refused", async () => {
  const id = await market.accepted();

  assertLimit(
    await dev.refusal("provider-a", ["job", "deliver", id, sparseFile("work", 256 * MIB + 1)], capped),
    /256 MiB/,
  );
});

test("a committee over 7, and a plan with too many lines, are refused", async () => {
  const committee = Array.from({ length: 9 }, randomAddress).join();
  const steps = Array.from({ length: 65 }, (_, index) => ({
    id: `s${index}`,
    action: "Do it",
    agent: randomAddress(),
  }));

  assertLimit(await dev.refusal("client", market.postCommand({ committee }), capped), /limit of 7/);
  assertLimit(await dev.refusal("user", deskOn(dev).order(steps), capped), /32/);
});

test("a holdout over 5,000,000 rows, and a module over 32 MiB, are refused", async () => {
  const rows = scratchFile(
    "holdout.csv",
    `id,label\n${Array.from({ length: 5_000_001 }, (_, row) => `${row},${row & 1}`).join("\n")}`,
  );
  const module = sparseFile("guest.wasm", 32 * MIB + 1, "\0asm\x01\0\0\0");
  const featured = balanced("small", 100).map((label, row) => `${row},${label},${row}\n`);
  const { id } = await kernel.add(`id,label,x\n${featured.join("")}`);

  assertLimit(await kernel.refusal(["holdout", "add", rows, "--baseline", "0.5"]), /5,?000,?000/);
  assert.match((await kernel.refusal(["submit", module, "--holdout", id])).entry.detail, /32 MiB/);
  assert.equal(await kernel.spent({ id }), 0);
});

test("a thousand connections that are idle or slow keep no other request waiting", async (t) => {
  // Each connection has a buffer of 96 KiB.
  for (const { pid } of servers) cap(pid, ROOM_BYTES + 1000 * (100 << 10));
  const payer = await shopOn(dev).payer();
  // The soft limit on descriptors that most systems give a service.
  const stall = await openStall(t, dev, [], { under: ["prlimit", "--nofile=1024:"] });
  const beginnings = [
    "",
    "GET /health HTTP/1.1\r\nX-Slow: ",
    "POST /trigger HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9999\r\n\r\n",
  ];

  for (const [url, work] of [
    [stall.gate.url, async () => assertGoods(await stall.pay(await stall.payment(payer)))],
    [node, () => market.post()],
    [wallet, () => market.post()],
  ]) {
    const sockets = await times(1000, () => open(url));
    const drip = () => {
      for (const [index, socket] of sockets.entries()) if (index % 3 !== 0) socket.write("x");
    };

    for (const [index, socket] of sockets.entries()) socket.resume().write(beginnings[index % 3]);
    for (let round = 0; round < 3; round++, drip()) await work();
    // So the work was not waiting for them to be timed out.
    assert.equal(sockets.filter((socket) => socket.readyState === "open").length, 1000);
    for (const socket of sockets) socket.destroy();
  }
});
