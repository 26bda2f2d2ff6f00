// Wallets of a test's own beside a local chain, and what must hold of one whatever signs for it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { recoverMessageAddress, recoverTransactionAddress, recoverTypedDataAddress, serializeTransaction } from "viem";
import { freePorts } from "./dev.mjs";
import { marketOn } from "./market.mjs";
import { openStall } from "./offers.mjs";
import { json, refusal, scratchFile, scratchFolder, start } from "./tallyrod.mjs";
import { agentUnder, randomAddress, units, verdict } from "./wallet.mjs";

const example = (role) => JSON.parse(readFileSync(`examples/pacts/${role}.json`, "utf8")).policies;

/** For the account "main": what a client and a buyer may do, and text. No one payment by x402 may be over 1. */
export const PACT = {
  name: "test",
  account: "main",
  budget: "50",
  policies: [...example("client"), ...example("buyer"), { type: "message", when: { function_in: ["personal_sign"] } }],
};

/** The same, but each call waits for the owner. */
export const REVIEWING_PACT = {
  ...PACT,
  policies: PACT.policies.map((policy) =>
    policy.type === "contract_call" ? { ...policy, review_if: { always: true } } : policy,
  ),
};

/**
 * A machine with a wallet's folder, which is empty at first. `json` and `refusal` run a command on it, and `serve` starts
 * its wallet, or another `command`. It stands in for `dev` as the owner.
 */
export async function hostOn(dev, env = {}) {
  const port = await freePorts();
  const folder = join(scratchFolder(), "wallet");
  const url = `http://127.0.0.1:${port}`;
  const config = scratchFile("config.json", {
    network: dev.info.network,
    wallet_dir: folder,
    wallet_url: url,
    passphrase_file: scratchFile("passphrase", "correct horse\n"),
    listen: `127.0.0.1:${port}`,
    link_listen: `127.0.0.1:${port + 1}`,
  });
  const on = (how) => (args, options) =>
    how([...args, "--config", config], { ...options, env: { ...env, ...options?.env } });

  const host = {
    folder,
    url,
    link: `127.0.0.1:${port + 1}`,
    start: on(start),
    json: on(json),
    refusal: on(refusal),
    async serve(command = ["wallet", "serve"], options = {}) {
      await host.stop();
      host.process = host.start(command, options);
      await host.process.logged(/is serving/);
    },
    async stop(signal) {
      const { status, stderr } = (await host.process?.stop(signal)) ?? { status: 0 };

      host.process = undefined;
      assert.ok(status === 0 || signal === "SIGKILL", stderr);
    },
    /** Issues a Pact, and gives an agent under it. `run` and `refusal` act as it, in a role of the local chain. */
    async agent(document = PACT) {
      const owner = { info: { ...dev.info, wallet_url: url }, json: (_, args, options) => host.json(args, options) };
      const agent = await agentUnder(owner, document);
      const own = { TALLYROD_WALLET_URL: url, TALLYROD_PACT_TOKEN: agent.token };

      return {
        ...agent,
        json: (role, args) => dev.json(role, args, { env: own }),
        refusal: (role, args) => dev.refusal(role, args, { env: own }),
      };
    },
  };
  return host;
}

export const fund = (dev, address) => json(["dev", "fund", address, "100", "--dir", dev.folder]);

async function senderOf(dev, hash) {
  const { input: data, r, s, yParity, ...fields } = await dev.chain.getTransaction({ hash });
  return recoverTransactionAddress({
    serializedTransaction: serializeTransaction({ ...fields, data }, { r, s, yParity }),
  });
}

/** The local chain's own agents must be running, to take and judge the job. */
export async function assertPaysForJobAndCall(t, dev, agent) {
  const [stall, before] = await Promise.all([openStall(t, dev), dev.balance(agent.address)]);
  const job = await agent.json("client", [...marketOn(dev).postCommand({ "dispute-window": "2s" }), "--wait"]);
  const bought = await agent.json("buyer", ["pay", stall.gate.url, "--max", "0.25", "--protocols", "x402"]);

  assert.deepEqual([job.status, job.client, bought.body], ["Completed", agent.address, "the goods"]);
  assert.equal(before - (await dev.balance(agent.address)), units("5.55"));
  assert.equal(await senderOf(dev, job.transactions[0].hash), agent.address);
  await stall.assertTally(1, 1);
}

export async function assertSignsUnderPact(agent) {
  const typed = agent.authorization(randomAddress(), "0.5");
  const before = units(await agent.spent());
  const { result: signature } = await agent.sign(typed, { "Idempotency-Key": "once" });
  const message = "Signed elsewhere ✓";

  assert.equal(await recoverTypedDataAddress({ ...typed, signature }), agent.address);
  assert.equal((await agent.sign(typed, { "Idempotency-Key": "once" })).result, signature);
  assert.equal(
    await recoverMessageAddress({ message, signature: await agent.viem.signMessage({ message }) }),
    agent.address,
  );
  assert.equal(verdict(await agent.sign(agent.authorization(randomAddress(), "1.01"))), "TRANSFER_LIMIT_EXCEEDED");
  assert.equal(units(await agent.spent()) - before, units("0.5"));
}

/** The job's call carries a signature, which must be the same each time. `reviewer` is the host that holds it. */
export async function assertPostsReviewedJob(dev, agent, reviewer) {
  const post = marketOn(dev).postCommand();

  assert.equal((await agent.refusal("client", post)).status, 4);
  const { requests } = await reviewer.json(["pact", "pending"]);
  assert.equal(requests.length, 1);
  await reviewer.json(["pact", "approve", requests[0].id]);
  assert.equal((await agent.json("client", post)).client, agent.address);
}
