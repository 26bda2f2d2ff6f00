// `tallyrod mcp` keeps to each version of the protocol, over both transports.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { startDev } from "../support/dev.mjs";
import { marketOn } from "../support/market.mjs";
import { configOf, connectHttp, connectStdio, STATELESS, startBare, startHttp } from "../support/mcp.mjs";
import { refusal, run, scratchFolder, until } from "../support/tallyrod.mjs";

const dev = await startDev();
const market = marketOn(dev);
const job_id = await market.post();
const CONFIG = configOf(dev, "client");
const LONG_WAIT = { job_id, wait_s: 600 };

after(dev.stop);

const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
const initialize = (id, protocolVersion) =>
  request(id, "initialize", { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } });
const meta = (version = STATELESS) => ({
  "io.modelcontextprotocol/protocolVersion": version,
  "io.modelcontextprotocol/clientCapabilities": {},
});
const post = (url, body, headers) =>
  fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/json, text/event-stream", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });

test("the four conformance scenarios pass", async (t) => {
  const execute = promisify(execFile);
  const node = (await execute("scripts/lib/node-22")).stdout.trim();
  const tool = resolve("node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const { url } = await startHttp(t, CONFIG);

  for (const scenario of ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"]) {
    const args = [tool, "server", "--url", url, "--scenario", scenario];
    assert.match((await execute(node, args, { cwd: scratchFolder() })).stdout, /Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});

test("each tool says what it does to the world, and those that publish say so", async (t) => {
  const { tools } = await connectStdio(t, CONFIG);
  const where = (has) =>
    tools
      .filter(has)
      .map(({ name }) => name)
      .join(" ");

  assert.equal(
    where(({ annotations }) => annotations.readOnlyHint),
    "my_wallet list_open_jobs get_job wait_for_job quote_job search_agents vault_balance get_task list_tasks",
  );
  assert.equal(
    where(({ annotations }) => annotations.destructiveHint),
    "post_job accept_job reveal_accept deliver_work cast_vote release finalize dispute challenge refund paid_fetch " +
      "approve_task cancel_task",
  );
  assert.equal(
    where(({ description }) => description.includes("PUBLIC")),
    "post_job deliver_work cast_vote",
  );
});

test("over stdio, versions are agreed, and bad lines are refused without ending the session", async () => {
  const lines = [
    initialize(1, "2025-06-18"),
    initialize(2, "2024-11-05"),
    { jsonrpc: "2.0", method: "notifications/initialized" },
    "",
    "{not json",
    [request(3, "ping")],
    request(null, "ping"),
    request(4, "x".repeat(2 << 20)),
    request(5, "resources/list"),
    request(6, "tools/call", { name: "get_jobs" }),
    request(7, "tools/call", { name: "get_job", arguments: [] }),
    request(8, "tools/list", { _meta: meta("2099-01-01") }),
    request(9, "ping", { _meta: meta() }),
    request("last", "tools/call", { name: "get_job", arguments: { job_id } }),
  ];
  const input = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\r\n");
  const { status, stdout } = await run(["mcp", ...CONFIG, "--json"], { input });
  const replies = stdout.trim().split("\n").map(JSON.parse);
  const gist = ({ error, result }) => error?.code ?? result.protocolVersion ?? result.structuredContent.status;

  assert.equal(status, 0);
  assert.deepEqual(
    replies.map((reply) => `${reply.id} ${gist(reply)}`),
    ["1 2025-06-18", "2 2025-11-25", "undefined -32700", ...Array(3).fill("undefined -32600")].concat([
      "5 -32601",
      "6 -32602",
      "7 -32602",
      "8 -32022",
      "9 -32601",
      "last Funded",
    ]),
  );
  assert.deepEqual(replies[9].error.data.supported, [STATELESS, "2025-11-25", "2025-06-18"]);
});

test("over stdio, a call that cannot be read is answered under its own id, with the cause", async (t) => {
  const session = await connectStdio(t, CONFIG);

  for (const [text, cause] of [
    ['"}],"id":0,\\\u0000\\', /may not hold \\u0000/],
    ["cut \ud83d", /lone surrogate/],
    ["\ude00", /lone surrogate/],
    ['"{'.repeat(1 << 20), /over the limit of 1 MiB/],
  ]) {
    await assert.rejects(session.raw("deliver_work", { job_id, text }), cause);
  }
});

test("calls past the limit are refused, and the end of input ends the waits", async (t) => {
  const server = startBare(t, CONFIG);
  const call = { name: "wait_for_job", arguments: LONG_WAIT };

  for (let id = 1; id <= 33; id++) server.input.write(`${JSON.stringify(request(id, "tools/call", call))}\n`);
  await until("a refusal", () => server.output().endsWith("\n"));
  server.input.end();
  assert.deepEqual(await server.closed, [0, null]);
  const { id, result } = JSON.parse(server.output());
  assert.deepEqual([id, JSON.parse(result.content[0].text).code], [33, "TOO_MANY_CALLS"]);
});

const TRANSPORTS = {
  stdio: (t, stateless) => connectStdio(t, CONFIG, { stateless }),
  HTTP: async (t, stateless) => connectHttp(t, await startHttp(t, CONFIG), { stateless }),
};

for (const [name, connect] of Object.entries(TRANSPORTS)) {
  for (const stateless of [false, true]) {
    test(`over ${name}, in ${stateless ? STATELESS : "2025-11-25"}, a wait reports, blocks nothing, and can be cancelled`, async (t) => {
      const session = await connect(t, stateless);
      const cancel = new AbortController();
      const reports = [];
      const options = { signal: cancel.signal, onprogress: (report) => reports.push(report) };
      const refused = assert.rejects(session.raw("wait_for_job", LONG_WAIT, options));

      await until("progress", () => reports.length >= 2 && /open for bids/.test(reports.at(-1).message));
      assert.ok(reports[1].progress > reports[0].progress);
      if (!stateless) await session.client.ping();
      assert.equal((await session.call("get_job", { job_id })).status, "Funded");
      cancel.abort();
      await refused;
      await session.logged(/wait_for_job was cancelled/);
      assert.equal((await session.call("get_job", { job_id })).status, "Funded");
    });
  }
}

test("over HTTP, one client cannot cancel another's call that has the same id", async (t) => {
  const { url } = await startHttp(t, CONFIG);
  const open = async () => ({
    "Mcp-Session-Id": (await post(url, initialize(1, "2025-06-18"))).headers.get("mcp-session-id"),
    "MCP-Protocol-Version": "2025-06-18",
  });
  const sessions = [await open(), await open()];
  const own = await market.post();
  const call = request(2, "tools/call", { name: "wait_for_job", arguments: { ...LONG_WAIT, job_id: own } });
  const [cancelled, kept] = await Promise.all(sessions.map((headers) => post(url, call, headers)));
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 2 } };

  assert.equal((await post(url, cancel, sessions[0])).status, 202);
  assert.doesNotMatch(await cancelled.text(), /data:/);
  await market.step("client", "cancel", own);
  assert.match(await kept.text(), /"status":"Refunded"/);
});

test("over HTTP, headers must agree with the body, and a call in flight does not hold up a stop", async (t) => {
  const { url } = await startHttp(t, CONFIG);
  const call = request(1, "tools/call", { name: "wait_for_job", arguments: LONG_WAIT, _meta: meta() });
  const headers = { "MCP-Protocol-Version": STATELESS, "Mcp-Method": "tools/call", "Mcp-Name": "wait_for_job" };

  for (const [body, changes, expected] of [
    [call, { "Mcp-Name": "get_job" }, [400, -32020]],
    [call, { "Mcp-Method": "tools/list" }, [400, -32020]],
    [call, { "MCP-Protocol-Version": "2025-11-25" }, [400, -32020]],
    [request(1, "ping"), { "MCP-Protocol-Version": "1999-01-01" }, [400, -32022]],
    [request(1, "nothing", { _meta: meta() }), { "Mcp-Method": "nothing" }, [404, -32601]],
    ["{", {}, [400, -32700]],
  ]) {
    const reply = await post(url, body, { ...headers, ...changes });
    assert.deepEqual([reply.status, (await reply.json()).error.code], expected);
  }
  assert.equal((await fetch(url)).status, 405);

  const running = await post(url, call, { ...headers, "Mcp-Name": `=?base64?${btoa("wait_for_job")}?=` });
  assert.equal(running.headers.get("content-type"), "text/event-stream");
  running.text().catch(() => {});
});

test("a token is needed to serve beyond loopback, and is then needed by every client", async (t) => {
  const token = "0123456789abcdef0123456789abcdef";
  const behindProxy = ["--listen", "127.0.0.1:0", "--public-url", "https://mcp.example"];

  for (const flags of [["--listen", "0.0.0.0:0"], behindProxy]) {
    assert.equal((await refusal(["mcp", ...CONFIG, ...flags])).code, "TOKEN_REQUIRED");
  }
  const server = await startHttp(t, CONFIG, { env: { TALLYROD_MCP_TOKEN: token } });
  for (const headers of [{}, { Authorization: "Bearer wrong" }]) {
    assert.equal((await post(server.url, request(1, "ping"), headers)).status, 401);
  }
  const session = await connectHttp(t, server, { headers: { Authorization: `Bearer ${token}` } });
  assert.equal((await session.call("my_wallet")).address, dev.address("client"));
});
