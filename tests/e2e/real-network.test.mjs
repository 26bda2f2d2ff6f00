// An operator's way onto a public network: deploy, init and doctor. The chain is an anvil with USDC's bytecode, which
// makes blocks by the clock, behind a stand-in for a public RPC provider.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import uma from "@uma/contracts-node";
import {
  concat,
  createTestClient,
  encodeFunctionData,
  erc20Abi,
  getAddress,
  http,
  parseEther,
  publicActions,
  size,
  toHex,
  walletActions,
} from "viem";
import { usdc } from "viem/tokens";
import { startAnvil } from "../support/anvil.mjs";
import { freePorts } from "../support/dev.mjs";
import { deployFiatToken, fiatTokenAbi } from "../support/fiat-token.mjs";
import { artifact } from "../support/foundry.mjs";
import { startUpstream } from "../support/gate.mjs";
import { KEY, startModelServer } from "../support/model-server.mjs";
import { everyFaultAt, FAULTS, startProvider } from "../support/provider.mjs";
import { startProxy } from "../support/proxy.mjs";
import { request } from "../support/rest.mjs";
import { seeded } from "../support/seeded.mjs";
import { executable, json, refusal, scratchFile, scratchFolder, start, until } from "../support/tallyrod.mjs";
import { deployUma } from "../support/uma.mjs";
import { randomAddress } from "../support/wallet.mjs";

const clientOf = ({ url }) =>
  createTestClient({ mode: "anvil", transport: http(url), pollingInterval: 50, cacheTime: 0 })
    .extend(publicActions)
    .extend(walletActions);
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

const anvil = await startAnvil();
const chain = clientOf(anvil);
const token = await deployFiatToken(anvil.url);
const oracle = (await deployUma(anvil.url, token.address)).oracle.address;
const provider = await startProvider(anvil.url, seeded("provider"));
const home = scratchFolder();
const wallet = [
  "--wallet-dir",
  join(home, "wallet"),
  "--passphrase-file",
  scratchFile("passphrase", "a long passphrase\n"),
];
const accounts = {};
const nodeUrl = `http://127.0.0.1:${await freePorts()}`;
const walletUrl = `http://127.0.0.1:${await freePorts()}`;
const networkPath = join(home, "network.json");
const services = [];

chmodSync(wallet[3], 0o600);
for (const name of ["main", "client", "worker", "judge"]) {
  accounts[name] = (await json(["wallet", "init", "--account", name, ...wallet])).address;
  await chain.setBalance({ address: accounts[name], value: parseEther("1") });
}
await chain.impersonateAccount({ address: token.minter });
await chain.writeContract({
  account: token.minter,
  chain: null,
  address: token.address,
  abi: fiatTokenAbi,
  functionName: "mint",
  args: [accounts.client, 50_000_000n],
});
await chain.setAutomine(false);
const miner = setInterval(() => chain.mine({ blocks: 1 }).catch(() => {}), 200);

after(async () => {
  const endings = await Promise.all(services.map((service) => service.stop()));
  clearInterval(miner);
  provider.close();
  await anvil.stop();
  for (const { status, stderr } of endings) assert.equal(status, 0, stderr);
});

const deploy = (output, url, ...more) => [
  ...["deploy", "--token", token.address, "--rpc-url", url, "--node-url", nodeUrl, "--panel", accounts.main],
  ...["--poll-ms", "100", "--output", output, ...wallet, ...more],
];
const sent = () => chain.getTransactionCount({ address: accounts.main });
const configOf = (role) => ["--config", join(home, `${role}.json`)];

async function serve(role, ...command) {
  services.push(start([...command, ...configOf(role)]));
  await services.at(-1).logged(/is serving|is ready/);
}

test("each preset has its makers' addresses, and is refused on another chain", async (t) => {
  for (const [preset, chainId] of Object.entries({
    ethereum: 1,
    sepolia: 11155111,
    base: 8453,
    "base-sepolia": 84532,
  })) {
    const empty = await startAnvil({ flags: ["--chain-id", String(chainId)] });
    t.after(empty.stop);
    const args = (url) => [
      "deploy",
      "--preset",
      preset,
      "--rpc-url",
      url,
      "--node-url",
      nodeUrl,
      "--panel",
      accounts.main,
    ];

    assert.equal((await refusal(args(anvil.url))).code, "WRONG_CHAIN");
    assert.equal((await refusal(args(empty.url))).detail, `there is no token at ${getAddress(usdc(chainId).address)}`);
    assert.equal(
      (await refusal([...args(empty.url), "--uma"])).detail,
      `there is no oracle at ${await uma.getOptimisticOracleV3Address(chainId)}`,
    );
  }
});

test("what would waste gas, lose a file or publish a key is refused before anything is sent", async () => {
  const output = join(scratchFolder(), "network.json");
  const codeOf = async (...args) => (await refusal(deploy(...args))).code;

  assert.equal(await codeOf(output, `${anvil.url}/v3/SECRET`), "MISSING_OPTION");
  assert.equal(await codeOf(output, anvil.url, "--panel", accounts.main), "BAD_FIELD");
  assert.equal(await codeOf(output, anvil.url, "--panel", randomAddress(), "--panel-threshold", "1"), "BAD_NUMBER");
  assert.equal(await codeOf(scratchFile("network.json", "{}"), anvil.url), "FILE_EXISTS");
  assert.equal(await codeOf(output, anvil.url, "--account", "nobody"), "UNKNOWN_ACCOUNT");
  await chain.setBalance({ address: accounts.main, value: 1n });
  assert.equal(await codeOf(output, anvil.url), "NOT_ENOUGH_GAS");
  await chain.setBalance({ address: accounts.main, value: parseEther("1") });
  assert.equal(await sent(), 0);
});

test("a deployment that is killed before and after it sends goes on, and makes each contract once", async (t) => {
  for (const [count, isSent] of [
    [1, false],
    [2, true],
  ]) {
    let sends = 0;
    const url = await startProxy(t, anvil.url, async ({ json: call, forward }) => {
      if (call.method !== "eth_sendRawTransaction" || ++sends < count) return forward();
      if (isSent) await forward();
      await child.stop("SIGKILL");
    });
    const child = start(deploy(networkPath, url));
    assert.equal((await child.finished).signal, "SIGKILL");
  }
  assert.equal(existsSync(networkPath), false);
  assert.equal((await refusal(deploy(networkPath, anvil.url, "--voting-window-min", "6m"))).code, "OTHER_DEPLOYMENT");

  Object.assign(provider, { chances: everyFaultAt(0.04), rangeMax: 5 });
  const secret = [`${provider.url}/v3/SECRET`, "--public-rpc-url", provider.url];
  const { network } = await json(deploy(networkPath, ...secret));
  assert.deepEqual([await sent(), Object.keys(network.contracts)], [4, ["escrow", "arbiter", "channel", "vault"]]);

  const later = await json(deploy(networkPath, ...secret, "--uma-oracle", oracle));
  const { uma_arbiter, ...same } = readJson(networkPath).contracts;
  assert.deepEqual([await sent(), same, later.network.token.name], [5, network.contracts, "USD Coin"]);
  assert.equal(
    await chain.readContract({ address: uma_arbiter, abi: artifact("UmaArbiter").abi, functionName: "oracle" }),
    oracle,
  );
  assert.doesNotMatch(readFileSync(networkPath, "utf8"), /SECRET/);
  assert.equal(statSync(networkPath).mode & 0o044, 0o044);
});

test("roles that init set up pay for a job and a call, through a provider that misbehaves in every way", async (t) => {
  const upstream = await startUpstream(t);
  const gateUrl = `http://127.0.0.1:${await freePorts()}`;
  const init = (role, ...flags) =>
    json(["init", role, "--output", configOf(role)[1], "--network", networkPath, "--wallet-url", walletUrl, ...flags]);
  async function enrol(role, account, ...flags) {
    const { next } = await init(role, "--account", account, "--state-dir", join(home, role), ...flags);
    const pact = await json([...next[1].replaceAll("'", "").split(" ").slice(1), ...configOf("wallet")]);
    assert.deepEqual([pact.token, typeof readJson(configOf(role)[1]).pact_token], [undefined, "string"]);
  }
  const brain = (name) => ["--brain", resolve(`examples/brains/compress-${name}`)];

  // So that the node has a long way to catch up, under the limit on ranges.
  await chain.mine({ blocks: 40, interval: 0 });
  await init("wallet", ...wallet, "--listen", new URL(walletUrl).host);
  await init("node", "--state-dir", join(home, "node"), "--listen", new URL(nodeUrl).host);
  await Promise.all([serve("wallet", "wallet", "serve"), serve("node", "node")]);
  await enrol("client", "client", "--committee", accounts.judge);
  await enrol("buyer", "client");
  await enrol("provider", "worker", "--trusted-evaluators", accounts.judge, ...brain("provider"));
  await enrol("evaluator", "judge", ...brain("evaluator"));
  await enrol("gate", "worker", "--upstream", upstream.url, "--price", "0.05", "--listen", new URL(gateUrl).host);
  await Promise.all([
    serve("provider", "agent", "provider"),
    serve("evaluator", "agent", "evaluator"),
    serve("gate", "gate"),
  ]);

  const { job_id } = await json([
    "job",
    "post",
    "--kind",
    "compress",
    "--input",
    "README.md",
    "--reward",
    "2",
    ...configOf("client"),
  ]);
  const shown = async () => (await request(`${nodeUrl}/marketplace/jobs/${job_id}`)).body;
  assert.equal(
    (await json(["pay", gateUrl, "--max", "0.05", "--protocols", "x402", ...configOf("buyer")])).body,
    "the goods",
  );
  await until("the verdict", async () => (await shown()).status === "Resolved");
  await json(["job", "release", job_id, ...configOf("client")]);
  await until("the payout", async () => (await shown()).status === "Completed");

  assert.equal(
    await chain.readContract({
      address: token.address,
      abi: fiatTokenAbi,
      functionName: "balanceOf",
      args: [accounts.worker],
    }),
    2_050_000n,
  );
  assert.deepEqual(
    (await shown()).transactions.map(({ step }) => step).filter((step) => /reveal|submit/i.test(step)).length,
    2,
  );
  assert.doesNotMatch(services.map((service) => service.stderr()).join(), /reorganised/);
  for (const fault of [...FAULTS.filter((name) => name !== "nullReceipt"), "range"])
    assert.ok(provider.seen[fault] > 0, fault);
});

test("a node misses no event when every request for logs goes to a replica that lags", async (t) => {
  const replica = await startProvider(anvil.url, seeded("replica"));
  t.after(replica.close);
  Object.assign(replica, { chances: { lag: 1 }, lagBlocks: 6 });
  const url = await startProxy(t, anvil.url, ({ json: call, forward }) =>
    call.method === "eth_getLogs" ? fetch(replica.url, { method: "POST", body: JSON.stringify(call) }) : forward(),
  );
  const listen = `127.0.0.1:${await freePorts()}`;
  const node = start([
    "node",
    "--network",
    networkPath,
    "--rpc-url",
    url,
    "--state-dir",
    scratchFolder(),
    "--listen",
    listen,
  ]);
  t.after(() => node.stop());
  provider.chances = {};

  await node.logged(/is serving/);
  const { job_id } = await json(["job", "post", "--task", "Seen late", "--reward", "1", ...configOf("client")]);
  await until("the job", async () => (await request(`http://${listen}/marketplace/jobs/${job_id}`)).status === 200);
});

test("a transaction whose receipt is withheld is neither sent again nor given up, and its Pact stays charged", async () => {
  const nonce = () => chain.getTransactionCount({ address: accounts.client });
  const document = { name: "once", account: "client", expires_in: "1h", budget: "1", policies: [{ type: "transfer" }] };
  const pact = await json(["pact", "create", scratchFile("pact.json", document), ...configOf("wallet")]);
  const data = encodeFunctionData({ abi: erc20Abi, functionName: "transfer", args: [accounts.judge, 1_000_000n] });
  const body = {
    jsonrpc: "2.0",
    id: 1,
    method: "eth_sendTransaction",
    params: [{ from: accounts.client, to: token.address, data }],
  };
  const send = async () =>
    (await request(walletUrl, { body, headers: { Authorization: `Bearer ${pact.token}` } })).body;
  const before = await nonce();

  provider.chances = { nullReceipt: 1 };
  assert.ifError((await send()).error);
  const late = (await chain.getBlockNumber()) + 25n;
  await until("many blocks", async () => (await chain.getBlockNumber()) > late);
  assert.equal((await send()).error?.data.code, "BUDGET_EXCEEDED");
  provider.chances = {};
  const fate = async () =>
    (await json(["wallet", "audit", ...configOf("wallet")])).entries.find(
      (entry) => entry.pact === pact.id && ["mined", "lost"].includes(entry.event),
    );
  assert.equal((await until("its fate", fate)).event, "mined");
  assert.equal(await nonce(), before + 1);
});

test("a command sees its own transaction, though every other call goes to a replica that lags", async (t) => {
  const replica = await startProvider(anvil.url, seeded("replica"));
  t.after(replica.close);
  Object.assign(replica, { chances: { lag: 1 }, lagBlocks: 3 });
  const lagging = ["--rpc-url", replica.url, ...configOf("client")];
  const { job_id, status } = await json(["job", "post", "--task", "Withdrawn", "--reward", "1", ...lagging]);

  assert.equal(status, "Funded");
  await until("the node", async () => (await request(`${nodeUrl}/marketplace/jobs/${job_id}`)).status === 200);
  assert.equal((await json(["job", "cancel", job_id, ...lagging])).status, "Refunded");
});

test("the doctor finds nothing wrong with any role", async () => {
  for (const role of ["wallet", "node", "client", "provider", "gate"]) {
    const { healthy, checks } = await json(["doctor", ...configOf(role)]);
    const names = new Set(checks.map(({ check }) => check));

    assert.deepEqual(
      [healthy, checks.filter(({ status, code }) => status !== "ok" && code !== "DISK_LOW")],
      [true, []],
    );
    for (const name of ["chain", "clock", "contracts", "token", "permissions", "stores"])
      assert.ok(names.has(name), `${role} ${name}`);
  }
});

async function impersonated() {
  const address = randomAddress();

  await chain.impersonateAccount({ address });
  await chain.setBalance({ address, value: 10n ** 18n });
  return address;
}

test("the doctor finds each fault, and says how to mend it", async (t) => {
  const network = readJson(networkPath);
  const changed = (changes) => ["--network", scratchFile("network.json", { ...network, ...changes })];
  const model = await startModelServer(t, () => ({ text: "Yes." }));
  const late = await startProxy(t, anvil.url, async ({ json: call, forward }) => {
    const reply = await (await forward()).json();
    if (call.method === "eth_getBlockByNumber") reply.result.timestamp = "0x60000000";
    return Response.json(reply);
  });
  async function findings(flags, env) {
    const { stdout, status } = await start(["doctor", "--json", ...configOf("client"), ...flags], { env }).finished;
    const { checks, healthy } = JSON.parse(stdout);
    const bad = checks.filter((found) => found.status !== "ok" && found.code !== "DISK_LOW");

    assert.equal(status, healthy ? 0 : 1);
    for (const { hint, detail } of bad) assert.ok(hint, detail);
    return bad.map(({ check, status: how, code }) => `${check} ${how} ${code}`);
  }

  assert.deepEqual(await findings(changed({ chain_id: 5 })), ["chain failed WRONG_CHAIN"]);
  assert.deepEqual(await findings(["--rpc-url", late]), ["clock failed CLOCK_SKEWED"]);
  assert.deepEqual(await findings(changed({ contracts: { ...network.contracts, vault: randomAddress() } })), [
    "contracts failed NO_CONTRACT",
  ]);
  const forged = getAddress(randomAddress());
  await chain.setCode({
    address: forged,
    bytecode: (await chain.getCode({ address: network.contracts.vault })).replace(/^0x60/, "0x61"),
  });
  assert.deepEqual(await findings(changed({ contracts: { ...network.contracts, vault: forged } })), [
    "contracts failed WRONG_CODE",
  ]);
  // The right code, left by a constructor that might have done anything first.
  const code = await chain.getCode({ address: network.contracts.vault });
  const cheat = await chain.request({
    method: "eth_sendTransaction",
    params: [
      { from: await impersonated(), data: concat(["0x61", toHex(size(code), { size: 2 }), "0x80600a5f395ff3", code]) },
    ],
  });
  const contracts = {
    ...network.contracts,
    vault: (await chain.waitForTransactionReceipt({ hash: cheat })).contractAddress,
  };
  for (const [vault, fault] of [
    [cheat, "WRONG_CREATION"],
    [network.creations.vault, "WRONG_CREATION"],
    [undefined, "CREATION_UNKNOWN"],
  ])
    assert.deepEqual(await findings(changed({ contracts, creations: { ...network.creations, vault } })), [
      `contracts failed ${fault}`,
    ]);
  assert.match((await findings(changed({ token: { ...network.token, name: "USDC" } }))).join(), /^token failed/);
  assert.deepEqual(await findings(["--low-gas", "5"]), ["balances warning LOW_GAS"]);
  assert.match((await findings([], { TALLYROD_PACT_TOKEN: "wrong" })).join(), /^pact failed/);
  assert.deepEqual(await findings(["--model", "m", "--model-url", `${model.url}`], { TALLYROD_MODEL_KEY: KEY }), []);
  assert.match(
    (await findings(["--model", "m", "--model-url", `${model.url}`], { TALLYROD_MODEL_KEY: "wrong" })).join(),
    /^model failed/,
  );

  const state = scratchFolder();
  const nowhere = `127.0.0.1:${await freePorts()}`;
  writeFileSync(join(state, "gate.db"), "no database");
  chmodSync(state, 0o755);
  assert.deepEqual(
    await findings([
      "--state-dir",
      state,
      "--database-url",
      `postgres://${nowhere}/x`,
      "--ipfs-url",
      `http://${nowhere}`,
    ]),
    [
      "permissions failed OPEN_TO_ALL",
      "stores failed DATABASE_UNREACHABLE",
      "stores failed DATABASE_DAMAGED",
      "stores failed UNREACHABLE",
    ],
  );
});

test("init saves only the secrets that a role uses, and the doctor then misses the role's Pact", async () => {
  const output = join(scratchFolder(), "watcher.json");
  const env = { TALLYROD_DATABASE_URL: "postgres://me:hunter2@db/x", TALLYROD_MODEL_KEY: "hunter2" };
  const { settings } = await json(["init", "watcher", "--network", networkPath, "--output", output], { env });
  const { checks } = JSON.parse((await start(["doctor", "--json", "--config", output]).finished).stdout);

  assert.deepEqual(settings.sort(), ["network", "state_dir", "wallet_url"]);
  assert.doesNotMatch(readFileSync(output, "utf8"), /hunter2/);
  assert.equal(checks.find(({ check }) => check === "pact").code, "MISSING_SETTING");
});

test("init asks on a terminal, asks again after a bad answer, and replaces no file", async () => {
  const folder = scratchFolder();
  const output = join(folder, "gate.json");
  const { status, stdout } = spawnSync("script", ["-qec", `${executable} init --output ${output}`, "/dev/null"], {
    input: ["gate", networkPath, "", "http://127.0.0.1:3000", "1,500", "0.02", ""].join("\n"),
    env: { ...process.env, HOME: folder },
    encoding: "utf8",
  });
  const { network, wallet_url, upstream, price } = readJson(output);

  assert.equal(status, 0, stdout);
  assert.deepEqual(
    [network, wallet_url, upstream, price],
    [networkPath, "http://127.0.0.1:8402", "http://127.0.0.1:3000", "0.02"],
  );
  assert.deepEqual([statSync(output).mode & 0o077, readdirSync(folder).sort()], [0, ["gate-pact.json", "gate.json"]]);
  assert.equal((await refusal(["init", "gate", "--output", output])).code, "FILE_EXISTS");
  assert.match(
    (await refusal(["init", "gate", "--output", `${output}2`, "--network", networkPath])).hint,
    /--upstream/,
  );
});
