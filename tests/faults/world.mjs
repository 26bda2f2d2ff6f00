// A chain, and every role as a process that a fault run can kill, cut off and starve of disk.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startAnvil } from "../support/anvil.mjs";
import { freePorts, startDev } from "../support/dev.mjs";
import { startUpstream } from "../support/gate.mjs";
import { startProvider } from "../support/provider.mjs";
import { executable, scratchFolder, start } from "../support/tallyrod.mjs";

export const CONFIRMATIONS = 4;
export const PRICE = "0.05";
const BLOCK_MS = 150;

// One that fails as it starts, for want of a chain or a disk, is started again, as systemd would.
function keepRunning(name, args, env, crashes) {
  const service = { name, log: "", disk: env.TEST_DISK };
  let isWanted = true;
  let child;
  const kept = (async () => {
    while (isWanted) {
      child = start(args, { env });
      const { status, signal, stderr } = await child.finished;
      service.log += `${stderr}--- ended with ${signal ?? status}\n`;
      if (signal && !["SIGKILL", "SIGTERM"].includes(signal)) crashes.push(`${name}: ${signal}: ${stderr.slice(-500)}`);
      if (isWanted) await sleep(200);
    }
  })();
  return Object.assign(service, {
    isReady: () => child.running() && /is serving|is ready/.test(child.stderr()),
    wholeLog: () => service.log + (child.running() ? child.stderr() : ""),
    kill: () => child.stop("SIGKILL"),
    async stop() {
      isWanted = false;
      await service.kill();
      await kept;
    },
  });
}

/** `tallyrod dev` only deploys and funds. Then its configs are used with every process behind one unreliable provider. */
export async function startWorld(t, random) {
  const anvil = await startAnvil();
  t.after(anvil.stop);
  const dev = await startDev({ flags: ["--no-agents", "--use-chain", anvil.url] });
  await dev.stop();

  const provider = await startProvider(anvil.url, random);
  t.after(provider.close);
  const network = JSON.parse(readFileSync(dev.info.network, "utf8"));
  writeFileSync(dev.info.network, JSON.stringify({ ...network, rpc_url: provider.url, confirmations: CONFIRMATIONS }));

  let isMining = true;
  const mining = (async () => {
    for (; isMining; await sleep(BLOCK_MS)) await dev.chain.mine({ blocks: 1 }).catch(() => {});
  })();
  const upstream = await startUpstream(t, ({ url }, response) => response.end(`goods for ${url}`));
  const scratch = scratchFolder();
  const crashes = [];
  const gateUrl = `http://127.0.0.1:${await freePorts()}`;
  const sell = ["--listen", new URL(gateUrl).host, "--upstream", upstream.url, "--price", PRICE];
  const commands = {
    owner: ["wallet", "serve", "--listen", new URL(dev.info.wallet_url).host],
    node: ["node", "--listen", new URL(dev.info.node_url).host],
    seller: ["gate", ...sell, "--capabilities", "testing", "--settle-wait", "3s"],
    "provider-a": ["agent", "provider"],
    "provider-b": ["agent", "provider"],
    "evaluator-a": ["agent", "evaluator"],
    "evaluator-b": ["agent", "evaluator"],
    watcher: ["agent", "watcher"],
  };
  const environmentOf = (name) => ({
    LD_PRELOAD: join(dirname(executable), "../lib/libfailing_disk.so"),
    TEST_DISK: join(scratch, name),
  });
  const services = Object.entries(commands).map(([name, words]) =>
    keepRunning(name, [...words, "--config", join(dev.folder, `config/${name}.json`)], environmentOf(name), crashes),
  );
  t.after(async () => {
    isMining = false;
    await Promise.all([mining, ...services.map((service) => service.stop())]);
  });

  return {
    dev,
    provider,
    upstream,
    gateUrl,
    services,
    /** Those whose disks can fail: the services, and the people's commands. */
    disks: [...Object.keys(commands), "buyer", "client"],
    setDisk(name, state, isSet) {
      const path = `${environmentOf(name).TEST_DISK}.${state}`;
      if (isSet) writeFileSync(path, "");
      else rmSync(path, { force: true });
    },
    /** Starts a command as that account. A crash is remembered. */
    command(name, args, env = {}) {
      const child = dev.start(name, [...args, "--json"], { env: { ...environmentOf(name), ...env } });
      child.finished.then(({ signal, stderr }) => {
        if (signal && signal !== "SIGKILL") crashes.push(`${args.join(" ")}: ${signal}: ${stderr}`);
      });
      t.after(() => child.stop("SIGKILL"));
      return child;
    },
    assertNoCrash: () => assert.deepEqual(crashes, []),
  };
}
