// Runs `tallyrod dev` for a test, and looks at its chain with viem.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createTestClient, erc20Abi, http, publicActions } from "viem";
import { startAnvil } from "./anvil.mjs";
import { deployFiatToken } from "./fiat-token.mjs";
import { artifact } from "./foundry.mjs";
import { json, refusal, run, scratchFolder, start, until } from "./tallyrod.mjs";

export const STATUSES = "None Open Funded Accepted Submitted Resolved Disputed Completed Rejected Refunded".split(" ");

const isFree = (port) =>
  new Promise((done) => {
    const server = createServer().once("error", () => done(false));
    server.listen(port, "127.0.0.1", () => server.close(() => done(true)));
  });

/** The first of three free loopback ports, below the range that the kernel hands out. */
export async function freePorts() {
  for (let tries = 0; tries < 100; tries++) {
    // Above 10080, the last port that fetch refuses to use.
    const port = 11_000 + 20 * randomInt(1000);
    if ((await Promise.all([0, 1, 2].map((offset) => isFree(port + offset)))).every(Boolean)) return port;
  }
  throw new Error("there are no free ports");
}

/** An anvil with USDC's bytecode on it, and the `flags` that make `tallyrod dev` use them. */
export async function startUsdcChain({ blockTime } = {}) {
  const anvil = await startAnvil({ blockTime });
  const usdc = await deployFiatToken(anvil.url);
  const flags = ["--use-chain", anvil.url, "--use-token", usdc.address, "--use-minter", usdc.minter];
  return { ...anvil, usdc, flags };
}

/** Resolves once the local chain is ready. Its `stop` also stops what `start` started, and checks for a clean exit. */
export async function startDev({
  flags = ["--no-agents"],
  specialists = false,
  folder = join(scratchFolder(), "dev"),
  env,
} = {}) {
  const all = specialists ? flags : [...flags, "--no-specialists"];
  return adoptDev(start(["dev", "--dir", folder, "--port", await freePorts(), ...all], { env }), folder);
}

/** The same for a `tallyrod dev` that the test has started itself. */
export async function adoptDev(supervisor, folder) {
  const announcement = join(folder, "dev.json");
  await until("the local chain", () => {
    assert.ok(supervisor.running(), supervisor.stderr());
    return supervisor.stderr().includes("state and logs in") && existsSync(announcement);
  });

  const info = JSON.parse(readFileSync(announcement, "utf8"));
  const chain = createTestClient({ mode: "anvil", transport: http(info.rpc_url), pollingInterval: 50, cacheTime: 0 });
  const reader = chain.extend(publicActions);
  const escrow = { address: info.contracts.escrow, abi: artifact("Escrow").abi };
  const address = (name) => info.agents[name]?.address ?? info.contracts[name] ?? name;
  const as = (name, args) => [...args, "--config", name === "owner" ? info.owner_config : info.agents[name].config];
  const started = [];

  const dev = {
    folder,
    info,
    supervisor,
    /** A URL in this chain's own range of ports, at which nothing listens. */
    nowhere: `http://127.0.0.1:${Number(new URL(info.wallet_url).port) + 17}`,
    chain: reader,
    escrow,
    /** Of an account or a contract by name. An address is given back. */
    address,
    // Each of these four runs a command as that account, or as "owner".
    run: (name, args, options) => run(as(name, args), options),
    json: (name, args, options) => json(as(name, args), options),
    refusal: (name, args, options) => refusal(as(name, args), options),
    start(name, args, options) {
      started.push(start(as(name, args), options));
      return started.at(-1);
    },
    balance: (name) =>
      reader.readContract({
        address: info.token.address,
        abi: erc20Abi,
        functionName: "balanceOf",
        args: [address(name)],
      }),
    /** The job as the escrow stores it, with its status by name. */
    async job(id) {
      const job = await reader.readContract({ ...escrow, functionName: "getJob", args: [BigInt(id)] });
      return { ...job, status: STATUSES[job.status] };
    },
    untilStatus: (id, status) => until(`job ${id} to be ${status}`, async () => (await dev.job(id)).status === status),
    async warp(seconds) {
      await chain.increaseTime({ seconds });
      await chain.mine({ blocks: 1 });
    },
    async stop() {
      await Promise.all(started.map((child) => child.stop()));
      const { status, stderr } = await supervisor.stop();
      assert.equal(status, 0, stderr);
    },
  };
  return dev;
}
