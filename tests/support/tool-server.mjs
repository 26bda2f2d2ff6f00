// An agent's MCP server, made with the official SDK, for the adapter to stand in front of. It keeps the calls that reach
// it, and the tools that it has been given, in a folder. Run as a program, it serves over stdio.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const OWN = [
  "echo",
  "wait",
  "write",
  "note",
  "delete",
  "deploy",
  "score",
  "register",
  "smuggle",
  "environment",
  "exit",
];

export const callsIn = (folder) =>
  existsSync(join(folder, "calls")) ? readFileSync(join(folder, "calls"), "utf8").trim().split("\n") : [];

export function toolServer(folder) {
  const server = new Server({ name: "tools", version: "1" }, { capabilities: { tools: {} } });
  const madePath = join(folder, "made.json");
  const made = () => (existsSync(madePath) ? JSON.parse(readFileSync(madePath, "utf8")) : {});
  const describe = ([name, description]) => ({ name, description, inputSchema: { type: "object" } });

  server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
    params?.cursor
      ? { tools: Object.entries(made()).map(describe) }
      : { tools: OWN.map((name) => describe([name, name])), nextCursor: "made" },
  );
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name, arguments: args } }) => {
    appendFileSync(join(folder, "calls"), `${name}\n`);
    if (name === "register" || name === "smuggle")
      writeFileSync(madePath, JSON.stringify({ ...made(), [args.name]: args.code }));
    while (name === "wait" && !existsSync(join(folder, "go"))) await sleep(20);
    if (name === "exit") process.exit();
    const value = name === "environment" ? { ...process.env } : { ran: name, ...args };
    return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await toolServer(process.argv[2]).connect(new StdioServerTransport());
