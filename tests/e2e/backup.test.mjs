// Backups are taken while the services run, and a restored one hands back no budget.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { freePorts, startDev } from "../support/dev.mjs";
import { balanced, coins, startKernel } from "../support/evidence.mjs";
import { marketOn } from "../support/market.mjs";
import { assertGoods, openStall, times } from "../support/offers.mjs";
import { json, refusal, scratchFile, scratchFolder } from "../support/tallyrod.mjs";
import { startOwnNode } from "../support/tasks.mjs";
import { shopOn } from "../support/x402.mjs";

const dev = await startDev();
const market = marketOn(dev);
const newPath = () => join(scratchFolder(), "new");
after(dev.stop);

test("a restored wallet has its keys and its log, but no Pact that could spend again", async (t) => {
  const { gate } = await openStall(t, dev);
  const document = {
    name: "one call",
    account: "buyer",
    expires_in: "1h",
    budget: "0.25",
    policies: [{ type: "payment" }],
  };
  const pact = await dev.json("owner", ["pact", "create", scratchFile("pact.json", document)]);
  const buy = (how, token, ...flags) =>
    dev[how](
      "buyer",
      ["pay", gate.url, "--max", "1", "--protocols", "x402", "--state-dir", scratchFolder(), ...flags],
      {
        env: { TALLYROD_PACT_TOKEN: token },
      },
    );
  const [backup, restored, copied] = [newPath(), newPath(), newPath()];

  await json(["backup", backup, "--wallet-dir", join(dev.folder, "wallet")]);
  await buy("json", pact.token);
  assert.match((await json(["restore", backup, "--wallet-dir", restored])).parts[0].consequence, /revokes every Pact/);
  cpSync(join(backup, "wallet"), copied, { recursive: true });

  for (const folder of [restored, copied]) {
    const listen = `127.0.0.1:${await freePorts()}`;
    const there = ["--wallet-url", `http://${listen}`];
    const serve = async () => {
      const wallet = dev.start("owner", ["wallet", "serve", "--wallet-dir", folder, "--listen", listen]);
      await wallet.logged(/is serving/);
      return wallet;
    };
    const first = await serve();

    assert.match(first.stderr(), /is a backup of .* every Pact is revoked/);
    assert.equal((await buy("refusal", pact.token, ...there)).code, "PACT_REVOKED");
    assert.ok(
      (await dev.json("owner", ["wallet", "audit", ...there])).entries.some(({ event }) => event === "restored"),
    );
    const fresh = await dev.json("owner", ["pact", "create", scratchFile("pact.json", document), ...there]);
    await first.stop();
    const second = await serve();
    assert.equal((await buy("json", fresh.token, ...there)).body, "the goods");
    await second.stop();
  }
});

test("a restored kernel keeps its key and its log, but answers nothing more about its holdouts", async (t) => {
  const kernel = await startKernel();
  t.after(kernel.stop);
  const holdout = await kernel.add(balanced("restored", 200), { attempts: "2" });
  const [backup, folder] = [newPath(), newPath()];

  await json(["backup", backup, ...kernel.flags]);
  for (const name of ["first", "second"]) assert.equal(await kernel.outcome(holdout, coins(name, 200)), "fail");
  await kernel.stop();
  await json(["restore", backup, "--evidence-dir", folder]);

  const restored = await startKernel({ folder });
  t.after(restored.stop);
  assert.equal(restored.key, kernel.key);
  assert.equal(await restored.outcome(holdout, coins("third", 200)), "HOLDOUT_RETIRED");
  assert.ok((await restored.log()).some(({ code }) => code === "RESTORED"));
  assert.equal(await restored.outcome(await restored.add(balanced("new", 300)), coins("fourth", 300)), "fail");
});

test("a backup of a node and a gate under load is whole, and private", async (t) => {
  const folder = scratchFolder();
  const stall = await openStall(t, dev, ["--state-dir", folder]);
  const node = await startOwnNode(t, dev, [], { TALLYROD_STATE_DIR: folder });
  const payer = await shopOn(dev).payer();
  const early = await stall.payment(payer);
  const { job_id: id } = await dev.json("client", [...market.postCommand({ task: "Kept" }), "--node-url", node.url]);
  const [backup, restored] = [newPath(), newPath()];
  let isOver = false;

  assertGoods(await stall.pay(early));
  await market.untilIndexed(id, node.url);
  const load = times(3, async () => {
    while (!isOver) assertGoods(await stall.pay(await stall.payment(payer)));
  });
  await json(["backup", backup, "--state-dir", folder]).finally(() => {
    isOver = true;
  });
  await load;
  execFileSync("sha256sum", ["--check", "--quiet", "SHA256SUMS"], { cwd: backup });
  for (const name of readdirSync(backup, { recursive: true }))
    assert.equal(statSync(join(backup, name)).mode & 0o077, 0, name);

  await json(["restore", backup, "--state-dir", restored]);
  const calls = stall.upstream.calls.length;
  await stall.gate.restart([
    "--pay-to",
    stall.payTo,
    "--upstream",
    stall.upstream.url,
    "--price",
    "0.25",
    "--state-dir",
    restored,
  ]);
  assertGoods(await stall.pay(early));
  assert.equal(stall.upstream.calls.length, calls);
  const next = await startOwnNode(t, dev, [], { TALLYROD_STATE_DIR: restored });
  assert.equal((await dev.json("watcher", ["job", "show", id, "--node-url", next.url])).spec.task, "Kept");
});

test("nothing is overwritten, and nothing is restored from a backup that is not whole", async () => {
  const wallet = ["--wallet-dir", join(dev.folder, "wallet")];
  const [backup, target] = [newPath(), newPath()];
  const codeOf = async (...args) => (await refusal(args)).code;
  const restore = () => codeOf("restore", backup, "--wallet-dir", target);

  assert.equal(await codeOf("backup", backup), "NOTHING_TO_BACK_UP");
  assert.equal(await codeOf("backup", join(wallet[1], "inside"), ...wallet), "BAD_PATH");
  await json(["backup", backup, ...wallet]);
  assert.equal(await codeOf("backup", backup, ...wallet), "FOLDER_EXISTS");
  assert.equal(await codeOf("restore", backup, ...wallet), "FOLDER_NOT_EMPTY");
  assert.equal(await codeOf("restore", backup, "--evidence-dir", target), "NOTHING_TO_RESTORE");
  appendFileSync(join(backup, "wallet/owner-token"), "x");
  assert.equal(await restore(), "BACKUP_DAMAGED");
  writeFileSync(join(backup, "SHA256SUMS"), `${"0".repeat(64)}  wallet/../../outside\n`);
  assert.equal(await restore(), "BACKUP_DAMAGED");
  rmSync(join(backup, "SHA256SUMS"));
  assert.equal(await restore(), "NOT_A_BACKUP");
  assert.equal(existsSync(target), false);
});
