// Makes a new set of stores for tests/unit/operate/released_test.c, in a folder that must not exist yet. Add a set when
// a schema changes, and never change or remove an old one.
//
// usage: node tests/released/make-stores.mjs tests/released/stores/NUMBER
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { startDev } from "../support/dev.mjs";
import { balanced, coins, startKernel } from "../support/evidence.mjs";
import { marketOn } from "../support/market.mjs";
import { createDatabase, startPostgres } from "../support/postgres.mjs";
import { request, succeeded } from "../support/rest.mjs";
import { json, scratchFolder } from "../support/tallyrod.mjs";
import { deskOn, startOwnNode, stepFor } from "../support/tasks.mjs";
import { shopOn } from "../support/x402.mjs";

const target = process.argv[2];
const cleanups = [];
const t = { after: (cleanup) => cleanups.unshift(cleanup) };
mkdirSync(target);

const [dev, kernel, postgres] = await Promise.all([startDev(), startKernel(), startPostgres()]);
const [market, desk, shop] = [marketOn(dev), deskOn(dev), shopOn(dev)];
const provider = await market.agent(t, "provider-a");
const id = await market.post();
await dev.untilStatus(id, "Submitted");
await provider.stop();
await market.decide(id, "--approve");
await market.step("client", "release", id);

const gateState = scratchFolder();
const seller = await desk.gated(t, "seller", undefined, { state: gateState });
await desk.settled(await desk.begin([stepFor("only", seller)]));
for (const protocol of ["x402", "mpp-session"])
  await dev.json("buyer", ["pay", seller.gate.url, "--max", "0.05", "--protocols", protocol]);
await (await shop.facilitator(t)).settle(await shop.payment(await shop.payer()));
await kernel.submit(await kernel.add(balanced("released", 20)), coins("released", 20));

const [url, backup] = [createDatabase(postgres.url, "blobs"), join(scratchFolder(), "backup")];
await succeeded(
  request(`${(await startOwnNode(t, dev, ["--database-url", url])).url}/blobs`, { body: Buffer.from("a blob") }),
);
await json(["backup", backup, "--database-url", url, "--state-dir", scratchFolder()]);
for (const cleanup of cleanups) await cleanup();
await Promise.all([dev.stop(), kernel.stop(), postgres.stop()]);

const within = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".db"))
    .map((name) => join(folder, name));
const isWanted = (path) => !/journal|diary/.test(path) || path.includes(dev.address("provider-a"));
for (const path of [...[dev.folder, gateState, kernel.folder].flatMap(within), join(backup, "state/blobs.db")].filter(
  isWanted,
)) {
  const copy = join(target, basename(path).replace(/^ledger-.*/, "ledger-1.db"));
  copyFileSync(path, copy);
  execFileSync("sqlite3", [
    copy,
    "PRAGMA journal_mode = DELETE; DROP TABLE IF EXISTS backup_mark; PRAGMA page_size = 512; VACUUM",
  ]);
}
copyFileSync(dev.info.network, join(target, "network.json"));
const accounts = Object.fromEntries(["seller", "buyer", "user"].map((name) => [name, dev.address(name)]));
writeFileSync(join(target, "accounts.json"), `${JSON.stringify(accounts, null, 2)}\n`);
