// `tallyrod dev`: what it announces, what it keeps, and how it starts and stops.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { adoptDev, freePorts, startDev } from "../support/dev.mjs";
import { foundry } from "../support/foundry.mjs";
import {
  childrenOf,
  json,
  liveProcess,
  refusal,
  scratchFile,
  scratchFolder,
  start,
  until,
} from "../support/tallyrod.mjs";
import { randomAddress, units } from "../support/wallet.mjs";

const shared = await startDev();
after(shared.stop);

const POST = ["job", "post", "--task", "x", "--reward", "1"];
const isAnnounced = (folder) => existsSync(join(folder, "dev.json"));
const survivors = (children) => children.filter(({ pid }) => liveProcess(pid));
const childOf = (dev, pattern) => childrenOf(dev.supervisor.pid).find(({ command }) => pattern.test(command));
const devIn = async (folder, ...flags) => ["dev", "--dir", folder, "--port", await freePorts(), ...flags];

/** A stand-in for anvil. In its script, `$anvil` is the real one, and `hold` waits until `release` is called. */
function scriptedAnvil(t, script) {
  const latch = scratchFile("latch", "");
  const release = () => rmSync(latch, { force: true });
  const prelude = `#!/bin/sh\nanvil='${foundry("anvil")}'\nhold() { while [ -e '${latch}' ]; do sleep 0.05; done; }\n`;
  const path = scratchFile("anvil", prelude + script);

  chmodSync(path, 0o700);
  t.after(release);
  return { flags: ["--no-agents", "--anvil", path], release };
}

test("dev.json names the services and contracts, and each account is funded and under a Pact of its own", async () => {
  const { info, chain } = shared;
  const port = Number(new URL(info.rpc_url).port);

  assert.equal(info.chain_id, 31337);
  assert.deepEqual(
    [info.rpc_url, info.node_url, info.wallet_url],
    [0, 1, 2].map((offset) => `http://127.0.0.1:${port + offset}`),
  );
  assert.deepEqual([typeof info.token.name, info.token.version, info.token.decimals], ["string", "2", 6]);
  for (const address of [info.token.address, info.contracts.escrow, info.contracts.arbiter])
    assert.ok(await chain.getCode({ address }), address);
  assert.equal(statSync(join(shared.folder, "dev.json")).mode & 0o077, 0, "it holds tokens");

  const { pacts } = await json(["pact", "list", "--config", info.owner_config]);
  for (const name of "client provider-a provider-b evaluator-a evaluator-b evaluator-c watcher buyer seller".split(
    " ",
  )) {
    const { address, pact_token: token, config } = info.agents[name];
    const [account] = (await json(["wallet", "balance", "--config", config])).accounts;

    assert.equal(account.address, address);
    assert.ok(account.balance > 0 && account.gas > 0, name);
    assert.equal(JSON.parse(readFileSync(config, "utf8")).pact_token, token);
    assert.equal(pacts.find((pact) => pact.account === name).address, address);
  }
});

test("--no-agents runs only the chain, the wallet, the node and the evidence kernel", () => {
  assert.equal(childrenOf(shared.supervisor.pid).length, 4);
  assert.equal(childOf(shared, / agent /), undefined);
});

test("dev fund gives any address test dollars and gas", async () => {
  const address = randomAddress();
  await json(["dev", "fund", address, "$2.50", "--dir", shared.folder]);
  const { balance } = await json(["dev", "fund", address, "1", "--dir", shared.folder]);

  assert.deepEqual([balance, await shared.balance(address)], ["3.5", units("3.5")]);
  assert.ok((await shared.chain.getBalance({ address })) > 0n);
});

test("a second chain in the same folder is refused, and the first goes on", async () => {
  const { status, code } = await refusal(await devIn(shared.folder));

  assert.deepEqual([status, code], [1, "ALREADY_RUNNING"]);
  assert.equal((await json([...POST, "--dir", shared.folder])).status, "Funded");
});

test("a folder with someone else's files is left as it is", async () => {
  const theirs = scratchFile("network.json", "mine");
  const { status, code, detail } = await refusal(await devIn(dirname(theirs)));

  assert.deepEqual([status, code], [2, "FOLDER_IN_USE"]);
  assert.match(detail, /network\.json/);
  assert.deepEqual([readdirSync(dirname(theirs)), readFileSync(theirs, "utf8")], [["network.json"], "mine"]);
});

test("a port in use is named, whichever of the three it is", async (t) => {
  for (const offset of [0, 1, 2]) {
    const port = await freePorts();
    const server = createServer().listen(port + offset, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const { status, code, detail, hint } = await refusal(["dev", "--dir", scratchFolder(), "--port", port]);

    assert.deepEqual([status, code], [1, "PORT_IN_USE"]);
    assert.match(`${detail} ${hint}`, RegExp(`:${port + offset}\\b.*--port`));
  }
});

test("an anvil that is missing, or that fails, is named with the cause", async (t) => {
  const missing = await refusal(await devIn(scratchFolder(), "--anvil", "/no/such/anvil"));
  const failed = await refusal(await devIn(scratchFolder(), ...scriptedAnvil(t, "echo out of disk; exit 7").flags));

  assert.deepEqual([missing.status, missing.code, failed.status, failed.code], [2, "CANNOT_RUN", 1, "CHILD_STOPPED"]);
  assert.match(`${missing.detail} ${missing.hint}`, /\/no\/such\/anvil.*--anvil/);
  assert.match(failed.detail, /anvil stopped with status 7: out of disk/);
});

test("flags that cannot work are refused before the folder is made", async () => {
  const folder = join(scratchFolder(), "dev");

  for (const [flags, pattern] of [
    [["--once"], /go with --demo/],
    [["--demo", "--no-agents"], /needs the agents/],
    [["--block-time", "0.5"], /--block-time: .*whole number/],
    [["--block-time", "2h"], /--block-time: .*60/],
  ]) {
    const { status, detail } = await refusal(await devIn(folder, ...flags));
    assert.equal(status, 2);
    assert.match(detail, pattern);
  }
  assert.match((await refusal(["dev", "--dir", folder, "--port", "65530"])).detail, /--port: .*65516/);
  assert.ok(!existsSync(folder));
});

test("dev.json appears only when all is ready, with keys that no other folder has", async (t) => {
  const folder = scratchFolder();
  const anvil = scriptedAnvil(t, 'hold; exec "$anvil" "$@"');
  const supervisor = start(await devIn(folder, ...anvil.flags, "--json"));
  t.after(() => supervisor.stop());
  await until("anvil to be started", () => childrenOf(supervisor.pid).length > 0);

  assert.ok(!isAnnounced(folder));
  assert.equal((await refusal(["dev", "fund", "client", "1", "--dir", folder])).status, 5);
  anvil.release();
  await until("dev.json", () => isAnnounced(folder));
  assert.equal((await json([...POST, "--dir", folder])).status, "Funded");

  const { info } = await adoptDev(supervisor, folder);
  const secrets = ({ agents }) => Object.values(agents).flatMap(({ address, pact_token }) => [address, pact_token]);
  assert.equal(new Set([info, shared.info].flatMap(secrets)).size, 2 * secrets(info).length);
  assert.deepEqual(JSON.parse((await supervisor.stop()).stdout), info);
});

test("Ctrl-C stops every child and removes dev.json, and a restart on other ports has the same state and time", async (t) => {
  const first = await startDev({ flags: [] });
  t.after(() => first.supervisor.stop());
  const children = childrenOf(first.supervisor.pid);
  await first.warp(30 * 86_400);
  const { job_id: id } = await first.json("client", POST);
  const { timestamp } = await first.chain.getBlock();

  assert.equal(children.length, 11);
  assert.equal((await first.supervisor.stop("SIGINT")).status, 0);
  assert.deepEqual([survivors(children), isAnnounced(first.folder)], [[], false]);

  const second = await startDev({ folder: first.folder });
  t.after(second.stop);
  assert.deepEqual([second.info.agents, second.info.contracts], [first.info.agents, first.info.contracts]);
  assert.equal(await second.balance("client"), units(999));
  assert.equal((await second.json("client", ["job", "show", id])).spec.task, "x");
  assert.equal((await second.json("client", ["job", "cancel", id])).status, "Refunded");
  assert.ok((await second.chain.getBlock()).timestamp >= timestamp, "time does not run backwards");
});

test("after kill -9 the children stop, and a restart waits for the old chain to be saved", async (t) => {
  const anvil = scriptedAnvil(t, `trap 'hold; kill $!; wait' TERM; "$anvil" "$@" & wait`);
  const first = await startDev({ flags: anvil.flags });
  const children = childrenOf(first.supervisor.pid);
  t.after(() => first.supervisor.stop());
  const { job_id: id } = await first.json("client", POST);

  await first.supervisor.stop("SIGKILL");
  assert.equal((await refusal(["job", "list", "--dir", first.folder])).code, "NOT_RUNNING");
  const supervisor = start(["dev", "--no-agents", "--dir", first.folder, "--port", new URL(first.info.rpc_url).port]);
  t.after(() => supervisor.stop());
  await supervisor.logged(/Waiting for .*anvil\.log/);
  anvil.release();

  const second = await adoptDev(supervisor, first.folder);
  await until("the old children to stop", () => survivors(children).length === 0);
  assert.equal((await second.json("client", ["job", "cancel", id])).status, "Refunded");
});

test("a wallet or node that is killed is started again", async () => {
  for (const [pattern, url] of [
    [/ wallet serve $/, shared.info.wallet_url],
    [/ node $/, shared.info.node_url],
  ]) {
    const { pid } = childOf(shared, pattern);
    process.kill(pid, "SIGKILL");
    await until("another to be started", () => (childOf(shared, pattern)?.pid ?? pid) !== pid);
    await until("it to answer", () => fetch(`${url}/health`).catch(() => false));
  }
  assert.equal((await shared.json("client", POST)).status, "Funded");
});

test("if the chain dies everything stops, and a restart that lacks its state says so", async (t) => {
  const dev = await startDev({ flags: ["--no-agents", "--json"] });
  t.after(() => dev.supervisor.stop());
  const children = childrenOf(dev.supervisor.pid);
  process.kill(childOf(dev, /--state=/).pid, "SIGKILL");
  const { status, stdout, stderr } = await dev.supervisor.finished;

  assert.deepEqual(
    [status, JSON.parse(stdout), survivors(children), isAnnounced(dev.folder)],
    [1, dev.info, [], false],
  );
  assert.match(stderr, /anvil stopped with status 137/);
  rmSync(join(dev.folder, "chain.json"), { force: true });
  assert.equal((await refusal(await devIn(dev.folder))).code, "CHAIN_LOST");
});

test("Ctrl-C during start-up leaves nothing running, and the next start finishes the work once", async (t) => {
  const folder = scratchFolder();
  const walletLog = join(folder, "logs/wallet.log");
  const hasIssuedPact = () => existsSync(walletLog) && readFileSync(walletLog, "utf8").includes("issued Pact");

  for (const [flags, hasReachedStage] of [
    [scriptedAnvil(t, "hold").flags, (children) => children.length > 0],
    [["--no-agents"], hasIssuedPact],
  ]) {
    const supervisor = start(await devIn(folder, ...flags, "--json"));
    t.after(() => supervisor.stop());
    await until("that stage of the start", () => hasReachedStage(childrenOf(supervisor.pid)));
    const children = childrenOf(supervisor.pid);
    const { status, stdout } = await supervisor.stop("SIGINT");

    assert.deepEqual([status, typeof JSON.parse(stdout), survivors(children)], [0, "object", []]);
    assert.ok(!isAnnounced(folder));
  }

  const dev = await startDev({ folder });
  t.after(dev.stop);
  assert.deepEqual([await dev.balance("client"), await dev.balance("buyer")], [units(1000), units(1000)]);
  assert.equal((await dev.json("client", POST)).status, "Funded");
});
