// Drives `tallyrod mcp` with the official clients, which hold every result to its tool's output schema.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  Client as StatelessClient,
  StreamableHTTPClientTransport as StatelessHttp,
} from "@modelcontextprotocol/client";
import { StdioClientTransport as StatelessStdio } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { executable, scratchFolder, start, until } from "./tallyrod.mjs";

export const STATELESS = "2026-07-28";

const home = scratchFolder();
const IDENTITY = { name: "test", version: "1" };

/** What is inside a fence, which must be the whole of the text. */
export function unfence(text) {
  const [, mark, inside] = text.match(/^<untrusted-([0-9a-f]{16})>(.*)<\/untrusted-\1>$/s) ?? [];
  assert.ok(mark && !inside.includes(mark), `not fenced: ${text}`);
  return inside;
}

async function attach(t, transport, stateless, log) {
  const client = stateless
    ? new StatelessClient(IDENTITY, { versionNegotiation: { mode: { pin: STATELESS } } })
    : new Client(IDENTITY);
  const heard = [];

  await client.connect(transport);
  t.after(() => client.close());
  const { tools } = await client.listTools();

  async function raw(name, args, options) {
    const request = { name, arguments: args };
    const result = await (stateless ? client.callTool(request, options) : client.callTool(request, undefined, options));
    heard.push(JSON.stringify(result));
    return result;
  }
  return {
    client,
    tools,
    raw,
    /** All that the model has been given. */
    heard: () => heard.join("\n"),
    logged: (pattern) => until(`${pattern} from tallyrod mcp`, () => pattern.test(log())),
    async call(name, args = {}, options = undefined) {
      const { isError, content, structuredContent } = await raw(name, args, options);
      assert.ok(!isError, `${name}: ${content[0].text}`);
      assert.deepEqual(JSON.parse(content[0].text), structuredContent);
      return structuredContent;
    },
    /** Resolves to the `code`, `detail`, `hint` and perhaps `id` of a call that must fail. */
    async refusal(name, args = {}) {
      const { isError, content } = await raw(name, args);
      assert.ok(isError, `${name} should have failed: ${content[0].text}`);
      return JSON.parse(content[0].text);
    },
  };
}

/** A server over stdio, until the test `t` ends. */
export async function connectStdio(t, flags, { stateless = false, command = "mcp", env } = {}) {
  const sanitizers = Object.entries(process.env).filter(([name]) => name.endsWith("SAN_OPTIONS"));
  const transport = new (stateless ? StatelessStdio : StdioClientTransport)({
    command: executable,
    args: [command, ...flags],
    env: { ...Object.fromEntries(sanitizers), HOME: home, ...env },
    stderr: "pipe",
  });
  let log = "";

  transport.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const session = await attach(t, transport, stateless, () => log);
  t.after(() => assert.doesNotMatch(log, /Sanitizer|runtime error|invariant/));
  return { ...session, pid: transport.pid };
}

/** A server over HTTP, which must stop cleanly when the test `t` ends. */
export async function startHttp(t, flags, { command = "mcp", ...options } = {}) {
  const server = start([command, "--listen", "127.0.0.1:0", ...flags], options);

  t.after(async () => assert.equal((await server.stop()).status, 0, server.stderr()));
  await server.logged(/serving MCP at \S+\n/);
  return { ...server, url: server.stderr().match(/serving MCP at (\S+)/)[1] };
}

export function connectHttp(t, server, { stateless = false, headers } = {}) {
  const Transport = stateless ? StatelessHttp : StreamableHTTPClientTransport;
  return attach(t, new Transport(new URL(server.url), { requestInit: { headers } }), stateless, server.stderr);
}

/** Starts a server over stdio with no client, for a test to write to itself. */
export function startBare(t, flags) {
  const child = spawn(executable, ["mcp", ...flags], { env: { HOME: home } });
  let output = "";

  t.after(() => child.kill("SIGKILL"));
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  return { input: child.stdin, output: () => output, closed: once(child, "close") };
}

export const configOf = (dev, name) => ["--config", dev.info.agents[name].config];
