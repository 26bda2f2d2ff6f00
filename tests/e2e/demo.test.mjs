import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { parseUnits } from "viem";
import { freePorts, startDev, startUsdcChain } from "../support/dev.mjs";
import { foundry } from "../support/foundry.mjs";
import {
  childrenOf,
  json,
  liveProcess,
  refusal,
  run,
  scratchFile,
  scratchFolder,
  start,
} from "../support/tallyrod.mjs";

const scratch = scratchFolder();
const input = join(scratch, "any file's name.bin");
const contents = Buffer.concat([randomBytes(70_000), Buffer.alloc(200_000, "tally")]);
writeFileSync(input, contents);

const units = (amount) => parseUnits(amount, 6);
const gain = ({ before, after }) => units(after) - units(before);

function castBalance(rpcUrl, token, address) {
  const args = ["call", token, "balanceOf(address)(uint256)", address, "--rpc-url", rpcUrl];
  return BigInt(execFileSync(foundry("cast"), args, { encoding: "utf8" }).split(" ")[0]);
}

async function checkDemo(chainFlags) {
  const folder = join(scratchFolder(), "a folder's name");
  const flags = ["--dir", folder, "--port", await freePorts(), ...chainFlags];
  const { jobs, denial, balances } = await json(["dev", "--demo", "--once", "--input", input, ...flags]);
  const [paid, rejected] = jobs;
  const winner = Object.keys(balances).find((name) => balances[name].address === paid.provider);
  const fees = ["a", "b", "c"].reduce((sum, letter) => sum + gain(balances[`evaluator-${letter}`]), 0n);

  assert.deepEqual([paid.status, rejected.status], ["Completed", "Rejected"]);
  assert.deepEqual(
    paid.transactions.flatMap(({ step, by }) => (step === "commitAccept" ? by : [])).sort(),
    ["provider-a", "provider-b"],
    "both providers raced",
  );
  assert.equal(denial.code, "CONTRACT_NOT_WHITELISTED");
  assert.equal(gain(balances.client), -units("5.30"), "the client paid for the first job alone");
  assert.equal(gain(balances["provider-a"]), winner === "provider-a" ? units("5") : 0n);
  assert.equal(gain(balances["provider-b"]), (winner === "provider-b" ? units("5") : 0n) - units("0.30"));
  assert.equal(fees, units("0.60"));
  assert.equal(balances.escrow.after, "0");
  assert.ok(!existsSync(join(folder, "dev.json")));

  const dev = await startDev({ folder, flags: ["--no-agents", ...chainFlags] });
  try {
    for (const { address, after } of Object.values(balances))
      assert.equal(castBalance(dev.info.rpc_url, dev.info.token.address, address), units(after));
    for (const { hash, gas } of paid.transactions)
      assert.equal((await dev.chain.getTransactionReceipt({ hash })).gasUsed, BigInt(gas));
    const { bytes } = await dev.run("client", ["job", "deliverable", paid.job_id]);
    assert.deepEqual(gunzipSync(bytes), contents);
  } finally {
    await dev.stop();
  }
}

test("the demo pays a provider, and after a restart cast reads the same balances", () => checkDemo([]));

for (const blockTime of [undefined, 2]) {
  test(`the demo passes on USDC's bytecode with ${blockTime ? "two-second" : "instant"} blocks`, async (t) => {
    const chain = await startUsdcChain({ blockTime });
    t.after(chain.stop);
    await checkDemo(chain.flags);
  });
}

test("the demo tells its story in words, with a sample input of its own", async () => {
  const flags = ["--dir", join(scratch, "story"), "--port", await freePorts(), "--block-time", "1"];
  const { status, stdout, stderr } = await run(["dev", "--demo", "--once", ...flags]);

  assert.equal(status, 0, stderr);
  assert.match(stdout, /client +posts the job and pays in 5\.30 USDC +0x[0-9a-f]{8}… +\d{6}\n/);
  assert.match(stdout, /provider-[ab] +loses the race/);
  assert.match(stdout, /finalizes: provider-[ab] is paid 5\.00 USDC/);
  assert.match(stdout, /finalizes: client is refunded 5\.30 USDC/);
  assert.match(stdout, /wallet +denies it: .*CONTRACT_NOT_WHITELISTED/);
  assert.match(stdout, /client +0x\w{40} +1000\.00 USDC +994\.70 USDC +-5\.30 USDC/);
});

test("Ctrl-C during the demo stops everything, and the demo then passes in the same folder, on an empty file", async (t) => {
  const folder = join(scratch, "interrupted");
  const demo = async () => ["dev", "--demo", "--once", "--dir", folder, "--port", await freePorts()];
  const supervisor = start([...(await demo()), "--json"]);
  t.after(() => supervisor.stop());
  await supervisor.logged(/seals a bid/);
  const children = childrenOf(supervisor.pid);
  const { status, stdout } = await supervisor.stop("SIGINT");

  assert.deepEqual([status, JSON.parse(stdout).code], [1, "STOPPED"]);
  assert.deepEqual([children.length, children.filter(({ pid }) => liveProcess(pid))], [11, []]);
  assert.ok(!existsSync(join(folder, "dev.json")));

  const { jobs } = await json([...(await demo()), "--input", scratchFile("empty", "")]);
  assert.deepEqual(
    jobs.map((job) => job.status),
    ["Completed", "Rejected"],
  );
});

test("an input that is missing, unreadable or too large is refused before anything starts", async () => {
  const folder = join(scratch, "never made");
  const huge = scratchFile("huge.bin", "");
  truncateSync(huge, 256 * 2 ** 20 + 1);

  for (const [path, pattern] of [
    [join(scratch, "missing.csv"), /No such file/],
    [scratch, /folder|directory/],
    [huge, /limit of 256 MiB/],
  ]) {
    const flags = ["--input", path, "--dir", folder, "--port", await freePorts()];
    const { status, detail } = await refusal(["dev", "--demo", "--once", ...flags]);

    assert.equal(status, 2);
    assert.ok(detail.includes(path), detail);
    assert.match(detail, pattern);
  }
  assert.ok(!existsSync(folder));
});
