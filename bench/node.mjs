// How fast a new node indexes a real escrow's events, beside viem reading the same ones; and what a page of jobs costs
// as they pile up, over REST and in the dashboard.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createWalletClient, http } from "viem";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { startAnvil } = await import("../tests/support/anvil.mjs");
const { startBrowser } = await import("../tests/support/browser.mjs");
const { freePorts, startDev } = await import("../tests/support/dev.mjs");
const { artifact, foundry } = await import("../tests/support/foundry.mjs");
const { outsiderOn } = await import("../tests/support/outsider.mjs");
const { json, scratchFolder, start } = await import("../tests/support/tallyrod.mjs");

const SMALL_JOBS = 1000;
const STAGES = [25_000, 50_000, 100_000];
const JOBS_PER_BLOCK = 200;
const ONE_COMPLETED_IN = 10;
const PEER_RANGE_BLOCKS = 40;
const PAGE_ROUNDS = 201;
const VIEW_ROUNDS = 11;

/** A chain whose escrow `grow` fills. Of its jobs, one in ONE_COMPLETED_IN goes on to be paid. */
async function startMarket() {
  const anvil = await startAnvil({ flags: ["--prune-history", "8", "--disable-block-gas-limit"] });
  const dev = await startDev({ flags: ["--no-agents", "--use-chain", anvil.url] });
  const outsider = await outsiderOn(dev);
  const wallet = createWalletClient({ account: outsider.account, transport: http(anvil.url, { timeout: 60_000 }) });
  const { abi, bytecode } = artifact("Crowd");
  const mined = async (sending) => {
    const receipt = await dev.chain.waitForTransactionReceipt({ hash: await sending });
    assert.equal(receipt.status, "success");
    return receipt;
  };
  const deploy = async () =>
    (await mined(wallet.deployContract({ abi, bytecode, args: [dev.escrow.address, dev.info.token.address] })))
      .contractAddress;
  const call = (address, functionName, ...args) =>
    mined(wallet.writeContract({ address, abi, functionName, args, gas: 100_000_000n }));
  const [client, provider] = [await deploy(), await deploy()];
  const terms = await outsider.terms({ client, reward: 1n, fee: 0n, bond: 0n });
  const market = { dev, client, provider, terms, jobs: 0, stop: anvil.stop };

  await dev.chain.setBalance({ address: outsider.address, value: 10n ** 24n });
  await json(["dev", "fund", client, "1000", "--dir", dev.folder]);
  // Its own node would compete for the cores.
  await dev.stop();
  market.grow = async (total) => {
    for (; market.jobs < total; market.jobs += JOBS_PER_BLOCK) {
      const ids = Array.from(
        { length: JOBS_PER_BLOCK / ONE_COMPLETED_IN },
        (_, i) => market.jobs + 1 + i * ONE_COMPLETED_IN,
      );

      await call(client, "post", terms, `${dev.info.node_url}/blobs/${terms.specHash}`, JOBS_PER_BLOCK);
      await call(provider, "bid", ids);
      await call(provider, "work", terms, ids);
      await call(client, "release", terms, ids);
    }
  };
  return market;
}

const get = async (url) => (await fetch(url)).json();

/** From the start of a node with no index until it has the last block. It is left serving. */
async function index({ dev }) {
  const [folder, listen, head] = [scratchFolder(), `127.0.0.1:${await freePorts()}`, await dev.chain.getBlockNumber()];
  const [network, url] = [join(folder, "network.json"), `http://${listen}`];

  writeFileSync(network, JSON.stringify({ ...JSON.parse(readFileSync(dev.info.network)), node_url: url }));
  cpSync(join(dev.folder, "state/blobs"), join(folder, "blobs"), { recursive: true });
  const started = performance.now();
  const node = start([
    "node",
    "--network",
    network,
    "--state-dir",
    folder,
    "--listen",
    listen,
    "--requests-per-second-max",
    0,
  ]);

  await node.logged(/is serving/);
  while ((await get(`${url}/health`)).indexed_block < head) await sleep(20);
  return { url, seconds: (performance.now() - started) / 1000, stop: node.stop };
}

/** viem fetches and decodes them, and stores nothing. */
async function readWithPeer({ dev }) {
  const [head, started] = [Number(await dev.chain.getBlockNumber()), performance.now()];
  let events = 0;

  for (let first = 0; first <= head; first += PEER_RANGE_BLOCKS) {
    const range = { fromBlock: BigInt(first), toBlock: BigInt(Math.min(head, first + PEER_RANGE_BLOCKS - 1)) };
    events += (await dev.chain.getContractEvents({ ...dev.escrow, ...range })).length;
  }
  return { events, seconds: (performance.now() - started) / 1000 };
}

const median = (values) => values.toSorted((left, right) => left - right)[values.length >> 1];
const whole = (value) => Math.round(value).toLocaleString("en-US");
const row = (first, ...cells) => console.log(first.padEnd(24) + cells.map((cell) => cell.padStart(14)).join(""));

async function comparePages(sides) {
  const queries = {
    "the newest": () => "/marketplace/jobs",
    "from the middle": ({ jobs }) => `/marketplace/jobs?before=${jobs / 2}`,
    "open for bids": () => "/marketplace/jobs?status=open",
    "of one provider": ({ provider }) => `/marketplace/jobs?provider=${provider}`,
    "of one evaluator": ({ terms }) => `/marketplace/jobs?evaluator=${terms.committee[0]}`,
    "the board, by kind": () => "/board?kind=compress",
  };

  console.log(`\nMilliseconds for a page of 50 jobs: the median of ${PAGE_ROUNDS} alternating requests.`);
  row("", ...sides.map(({ market }) => `${whole(market.jobs)} jobs`), "ratio");
  for (const [name, pathFor] of Object.entries(queries)) {
    const times = sides.map(() => []);

    for (let round = 0; round < PAGE_ROUNDS; round++) {
      for (const [side, { market, node }] of sides.entries()) {
        const started = performance.now();
        const text = await (await fetch(node.url + pathFor(market))).text();

        times[side].push(performance.now() - started);
        assert.equal(Object.values(JSON.parse(text))[0].length, 50);
      }
    }
    const [small, large] = times.map(median);
    row(name, small.toFixed(2), large.toFixed(2), (large / small).toFixed(2));
  }
}

async function compareViews(sides) {
  const views = {
    "the marketplace": [() => "/jobs", "tbody tr"],
    "a page from the middle": [({ jobs }) => `/jobs?before=${jobs / 2}`, "tbody tr"],
    "a search that all match": [() => "/jobs?search=compress", "tbody tr"],
    "a search that none match": [() => "/jobs?search=birch", ".empty"],
    "the overview": [() => "/", ".plot"],
    "one payer's overview": [({ client }) => `/?payers=${client}`, ".plot"],
  };
  const browser = await startBrowser();
  const page = await browser.newPage();

  console.log(`\nMilliseconds from a link to its rows in Chromium: the median of ${VIEW_ROUNDS}.`);
  row("", ...sides.map(({ market }) => `${whole(market.jobs)} jobs`), "ratio");
  try {
    for (const [name, [pathFor, selector]] of Object.entries(views)) {
      const times = sides.map(() => []);

      for (let round = 0; round < VIEW_ROUNDS; round++) {
        for (const [side, { market, node }] of sides.entries()) {
          await page.goto(`${node.url}/#/pacts`);
          await page.getByText("tallyrod wallet sign-in").waitFor();
          times[side].push(await page.evaluate(timeView, [pathFor(market), selector]));
        }
      }
      const [small, large] = times.map(median);
      row(name, small.toFixed(0), large.toFixed(0), (large / small).toFixed(2));
    }
  } finally {
    await browser.close();
  }
}

/** Runs in the page. */
async function timeView([path, selector]) {
  const started = performance.now();

  location.hash = path;
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  return performance.now() - started;
}

execFileSync(foundry("forge"), ["build", "bench/Crowd.sol"]);
const [small, large] = [await startMarket(), await startMarket()];
const nodes = [];
try {
  console.log(`Events a second, with anvil on the same ${availableParallelism()} cores of ${cpus()[0].model}.`);
  row("jobs", "events", "Tallyrod", "viem", "ratio");
  for (const jobs of STAGES) {
    await nodes.pop()?.stop();
    await large.grow(jobs);
    const peer = await readWithPeer(large);
    nodes.push(await index(large));

    const { seconds } = nodes[0];
    row(
      whole(jobs),
      ...[1, seconds, peer.seconds].map((per) => whole(peer.events / per)),
      (peer.seconds / seconds).toFixed(2),
    );
  }
  await small.grow(SMALL_JOBS);
  nodes.unshift(await index(small));
  // The specifications are read after the events, and that would compete with the pages.
  while ((await get(`${nodes[1].url}/board?limit=1`)).listings[0]?.job_id !== large.jobs) await sleep(100);
  const sides = [small, large].map((market, side) => ({ market, node: nodes[side] }));
  await comparePages(sides);
  await compareViews(sides);
} finally {
  await Promise.all([...nodes, small, large].map(({ stop }) => stop()));
}
