// What programs rely on is listed in tests/released/interface.txt, a line for each command, flag, route, field, tool,
// ABI entry and declaration. No line may ever stop being true. With RECORD_INTERFACE=1, new ones are added to it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Fragment } from "ethers";
import { artifact } from "../support/foundry.mjs";
import { connectStdio } from "../support/mcp.mjs";
import { json, scratchFile } from "../support/tallyrod.mjs";

const SNAPSHOT = "tests/released/interface.txt";
const CONTRACTS = "Escrow PanelArbiter UmaArbiter Channel Vault IdentityRegistry ReputationRegistry".split(" ");
const ROUTE_TABLES = {
  node: "src/node/routes.c",
  wallet: "src/wallet/service.c",
  kernel: "src/kernel/routes.c",
  gate: "src/gate/gate.c",
  facilitator: "src/pay/facilitator.c",
  every: "src/http/monitor.c",
};

const read = (path) => readFileSync(path, "utf8");

async function commands() {
  const lines = [];
  for (const { name, usage } of (await json(["--help"])).commands) {
    const { options, connections, common } = await json([...name.split(" "), "--help"]);
    const spell = ({ flag, short, value, variable }) =>
      [flag && `${flag}${value ? "=" : ""}`, short, variable].filter(Boolean).join(" ");

    lines.push(`command ${usage}`);
    for (const option of [...options, ...connections]) lines.push(`command ${name}: ${spell(option)}`);
    for (const option of common) lines.push(`command *: ${spell(option)}`);
  }
  return lines;
}

const routes = () =>
  Object.entries(ROUTE_TABLES).flatMap(([service, path]) =>
    [...read(path).matchAll(/\{"([A-Z]+)", "(\/[^"]*)"/g)].map(
      ([, method, route]) => `route ${service} ${method} ${route}`,
    ),
  );

/** A line for each member of a JSON Schema, with its type. `mark` says what else of it must not change. */
function members(place, schema, mark) {
  const inner = [schema.items, ...(schema.allOf ?? []), ...(schema.oneOf ?? []), ...(schema.anyOf ?? [])].filter(
    Boolean,
  );
  return [
    ...inner.flatMap((part) => members(place, part, mark)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, member]) => [
      [
        `${place}.${name}`,
        member.$ref?.split("/").at(-1) ?? [member.type].flat().join("|"),
        mark(schema.required?.includes(name)),
      ]
        .filter(Boolean)
        .join(" "),
      ...members(`${place}.${name}`, member, mark),
    ]),
  ];
}

function nodeFields() {
  const { components, paths } = JSON.parse(read("src/node/openapi.json"));
  const unmarked = () => "";
  const operations = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).flatMap(([method, operation]) =>
      operation.responses ? [[`${method} ${path}`, operation]] : [],
    ),
  );
  const bodies = (place, { content = {} } = {}) =>
    Object.values(content).flatMap(({ schema }) => (schema ? members(place, schema, unmarked) : []));

  return [
    ...Object.entries(components.schemas).flatMap(([name, schema]) => members(`field ${name}`, schema, unmarked)),
    ...operations.flatMap(([name, { parameters = [], requestBody, responses }]) => [
      ...parameters.map((parameter) => `parameter ${name} ${parameter.name ?? parameter.$ref.split("/").at(-1)}`),
      ...bodies(`field ${name} request`, requestBody),
      ...Object.entries(responses).flatMap(([status, response]) => bodies(`field ${name} ${status}`, response)),
    ]),
  ];
}

// A new argument that is required breaks a caller too, so each tool's list of those is one line.
async function tools(t) {
  const address = `0x${"1".repeat(40)}`;
  const token = { address, name: "USDC", version: "2", symbol: "USDC", decimals: 6 };
  const nowhere = "http://127.0.0.1:1";
  const network = { chain_id: 1, rpc_url: nowhere, node_url: nowhere, token, start_block: 0 };
  const path = scratchFile("network.json", { ...network, contracts: { escrow: address, arbiter: address } });

  return (await connectStdio(t, ["--network", path])).tools.flatMap(({ name, inputSchema, outputSchema = {} }) => [
    `tool ${name} requires ${(inputSchema.required ?? []).join(",") || "nothing"}`,
    ...members(`tool ${name} in`, inputSchema, () => ""),
    ...members(`tool ${name} out`, outputSchema, (isRequired) => isRequired && "always"),
  ]);
}

const abis = () =>
  CONTRACTS.flatMap((name) => artifact(name).abi.map((item) => `abi ${name} ${Fragment.from(item).format("full")}`));

const declarations = () =>
  read("include/tallyrod.h")
    .replace(/\/\*[\s\S]*?\*\/|^#.*$|^extern "C" \{$|^\}$/gm, "")
    .match(/[^;{]+(\{[^}]*\})?;/g)
    .map((declaration) => `header ${declaration.replace(/\s+/g, " ").trim()}`);

test("nothing that a program relies on has been removed or changed, and all that is new is recorded", async (t) => {
  const present = new Set([
    ...(await commands()),
    ...routes(),
    ...nodeFields(),
    ...(await tools(t)),
    ...abis(),
    ...declarations(),
  ]);
  const recorded = new Set(read(SNAPSHOT).split("\n").filter(Boolean));
  const added = [...present].filter((line) => !recorded.has(line));

  assert.deepEqual(
    [...recorded].filter((line) => !present.has(line)),
    [],
    "these were released, and must keep working",
  );
  if (process.env.RECORD_INTERFACE) writeFileSync(SNAPSHOT, `${[...recorded, ...added].sort().join("\n")}\n`);
  else assert.deepEqual(added, [], "record these with RECORD_INTERFACE=1");
});

test("every test that docs/security.md names is there", () => {
  const page = read("docs/security.md");
  const contractTests = readdirSync("contracts/test", { recursive: true }).filter((name) => name.endsWith(".sol"));
  const solidity = contractTests.map((name) => read(`contracts/test/${name}`)).join();
  const named = [...page.matchAll(/`([\w/-]+)`: "([^"]+)"/g)];

  assert.ok(named.length > 20);
  assert.deepEqual(
    named
      .filter(([, file, name]) => !read(`tests/${file.includes("/") ? "" : "e2e/"}${file}.test.mjs`).includes(name))
      .map(([cited]) => cited),
    [],
  );
  for (const name of page.match(/invariant_\w+/g)) assert.ok(solidity.includes(`function ${name}(`), name);
});
