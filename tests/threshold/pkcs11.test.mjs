// An account whose key is in SoftHSM.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { recoverTypedDataAddress } from "viem";
import { startDev } from "../support/dev.mjs";
import {
  assertPaysForJobAndCall,
  assertPostsReviewedJob,
  assertSignsUnderPact,
  fund,
  hostOn,
  PACT,
  REVIEWING_PACT,
} from "../support/signers.mjs";
import { scratchFile, scratchFolder } from "../support/tallyrod.mjs";
import { randomAddress, verdict } from "../support/wallet.mjs";

const MODULE = "/usr/lib/softhsm/libsofthsm2.so";
const PIN = "123456";

const tokens = scratchFolder();
const env = { SOFTHSM2_CONF: scratchFile("softhsm2.conf", `directories.tokendir = ${tokens}\n`) };
const sh = (command, ...args) =>
  execFileSync(command, args, { env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" });
const tool = (...args) =>
  sh("pkcs11-tool", "--module", MODULE, "--token-label", "vault", "--login", "--pin", PIN, ...args);
const attach = ({ module = MODULE, token = "vault", pin = PIN } = {}) => [
  ...["wallet", "attach", "--pkcs11-module", module, "--pkcs11-token", token],
  ...["--pin-file", scratchFile("pin", `${pin}\r\n`)],
];

sh("softhsm2-util", "--init-token", "--free", "--label", "vault", "--pin", PIN, "--so-pin", "654321");
const dev = await startDev({ flags: [] });
const host = await hostOn(dev, env);
const account = await host.json(attach());
await fund(dev, account.address);
await host.serve();
const agent = await host.agent();
after(() => host.stop());
after(dev.stop);

test("the key is made in the token, cannot leave it, and neither it nor the PIN is in the wallet's folder", async () => {
  assert.deepEqual([account.signer, account.key_is_new, account.extractable], ["pkcs11", true, false]);
  assert.match(
    tool("--list-objects", "--type", "privkey"),
    /label: +main\n.*sensitive, always sensitive, never extractable/s,
  );
  assert.doesNotMatch(readFileSync(join(host.folder, "keys/main.json"), "utf8"), new RegExp(`"${PIN}|crypto`));
  assert.equal((await host.refusal(["wallet", "export", "-"])).code, "KEY_NOT_HERE");
});

test("a job is paid and an x402 call is bought", (t) => assertPaysForJobAndCall(t, dev, agent));

test("a job that is reviewed is posted once it is approved", async () =>
  assertPostsReviewedJob(dev, await host.agent(REVIEWING_PACT), host));

test("viem recovers the account from what it signs, inside the Pact", () => assertSignsUnderPact(agent));

test("every signature has a low s and the right parity, though the token gives neither", async () => {
  const HALF_ORDER = 0x7fffffffffffffffffffffffffffffff5d576e7357a4501ddfe92f46681b20a0n;

  await Promise.all(
    Array.from({ length: 40 }, async () => {
      const typed = agent.authorization(randomAddress(), "0.01");
      const { result: signature } = await agent.sign(typed);

      assert.equal(await recoverTypedDataAddress({ ...typed, signature }), account.address);
      assert.ok(BigInt(`0x${signature.slice(66, 130)}`) <= HALF_ORDER);
    }),
  );
});

test("a key that is there already is taken as it is, with a word if it could leave", async () => {
  const other = await hostOn(dev, env);

  tool("--keypairgen", "--key-type", "EC:secp256k1", "--label", "loose", "--extractable");
  const loose = await other.json([...attach(), "--account", "loose"]);
  const same = await other.json([...attach(), "--account", "again", "--pkcs11-key", "main"]);

  assert.deepEqual([loose.key_is_new, loose.extractable, same.address], [false, true, account.address]);
});

test("a wrong module, token, PIN or curve is named, and adds no account", async () => {
  tool("--keypairgen", "--key-type", "EC:prime256v1", "--label", "nist");
  for (const [command, code, words] of [
    [attach({ module: "/no/such.so" }), "BAD_MODULE", /no\/such\.so/],
    [attach({ token: "other" }), "SIGNER_UNREACHABLE", /no token with the label "other"/],
    [attach({ pin: "000000" }), "WRONG_PIN", /PIN is wrong/],
    [[...attach(), "--pkcs11-key", "nist"], "BAD_KEY", /not on the curve secp256k1/],
    [[...attach(), "--pkcs11-key", "main"], "DUPLICATE_KEY", /"main"/],
  ]) {
    const problem = await host.refusal([...command, "--account", "second"]);

    assert.equal(problem.code, code);
    assert.match(problem.detail, words);
  }
  assert.equal((await host.refusal(["wallet", "export", "-", "--account", "second"])).code, "UNKNOWN_ACCOUNT");
});

test("while the token is away nothing is charged, and the wallet signs again once it is back", async () => {
  const [spent, away] = [await agent.spent(), join(scratchFolder(), "away")];

  await host.stop();
  renameSync(tokens, away);
  await host.serve();
  assert.equal(verdict(await agent.sign(agent.authorization(randomAddress(), "0.5"))), "SIGNER_UNREACHABLE");
  assert.equal(await agent.spent(), spent);
  renameSync(away, tokens);
  assert.equal(verdict(await agent.sign(agent.authorization(randomAddress(), "0.5"))), "allowed");
});

test("a PIN that has been changed is tried once, however many accounts have it", async () => {
  await host.stop();
  await host.json([...attach(), "--account", "second"]);
  tool("--change-pin", "--new-pin", "999999");
  await host.serve();
  for (const one of [agent, await host.agent({ ...PACT, account: "second" }), agent])
    assert.equal(verdict(await one.sign(one.authorization(randomAddress(), "0.5"))), "WRONG_PIN");
  assert.equal(host.process.stderr().match(/refused the PIN/g).length, 1);
});

test("an account's file cannot be made to load another module without the passphrase", async () => {
  const path = join(host.folder, "keys/main.json");

  await host.stop();
  writeFileSync(path, readFileSync(path, "utf8").replace(MODULE, "/tmp/other.so"));
  assert.match(
    (await host.refusal(["wallet", "serve"])).detail,
    /main\.json: the passphrase is wrong, or the file was changed/,
  );
});
