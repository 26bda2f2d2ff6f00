// How long it takes to make threshold keys and to sign with them, with every party on this machine. The peer is the same
// wallet with a whole key, and a channel's voucher shows what its own key saves.
import assert from "node:assert/strict";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { startDev } = await import("../tests/support/dev.mjs");
const { times } = await import("../tests/support/offers.mjs");
const { channelAbi, channelIdOf, voucherData } = await import("../tests/support/session.mjs");
const { fund, hostOn, PACT } = await import("../tests/support/signers.mjs");
const { scratchFile } = await import("../tests/support/tallyrod.mjs");
const { randomAddress, randomHash, units } = await import("../tests/support/wallet.mjs");

const ROUNDS = 11;
const dev = await startDev();

async function timed(work) {
  const startMs = performance.now();
  return { result: await work(), ms: performance.now() - startMs };
}

async function generate(count) {
  const hosts = await times(count, () => hostOn(dev));
  const ids = await Promise.all(hosts.map(async (host) => (await host.json(["threshold", "id"])).id));
  const keygen = (host, index) => {
    const child = host.start([
      "threshold",
      "keygen",
      "--parties",
      ids.join(),
      ...(index > 0 ? ["--link-to", hosts[0].link] : []),
    ]);
    return { child, ended: child.finished.then(({ status, stderr }) => assert.equal(status, 0, stderr)) };
  };
  const runs = hosts.map(keygen);
  const all = timed(() => Promise.all(runs.map(({ ended }) => ended)));
  const primes = await timed(async () => {
    while (runs[0].child.running() && !runs[0].child.stderr().includes("Proving"))
      await new Promise((wake) => setTimeout(wake, 100));
  });
  const { ms } = await all;

  console.log(
    `| 2-of-${count} | ${[primes.ms, ms - primes.ms, ms].map((span) => (span / 1000).toFixed(0)).join(" | ")} |`,
  );
  return hosts;
}

console.log("| Key generation, in seconds | Primes | Proofs and shares | In all |");
await generate(3);
const [wallet, cosigner] = await generate(2);

await wallet.json(["wallet", "init", "--account", "whole"]);
await wallet.serve();
await cosigner.serve(["cosigner", "--link-to", wallet.link]);
await cosigner.json(["pact", "create", scratchFile("pact.json", PACT)]);
const [split, whole] = await Promise.all([wallet.agent(), wallet.agent({ ...PACT, account: "whole" })]);
await fund(dev, split.address);

const [contract, token, chainId] = [dev.address("channel"), dev.info.token.address, dev.info.chain_id];
const terms = { payer: split.address, payee: randomAddress(), token, salt: randomHash(), contract, chainId };
const { result: signer } = await split.rpc("tallyrod_channelSigner", [terms.salt]);
await split.send(split.tokenCall("approve", contract, units("1")));
await split.viem.writeContract({
  address: contract,
  abi: channelAbi,
  functionName: "open",
  args: [terms.payee, token, units("1"), terms.salt, signer],
});

const cases = {
  "A payment, with a whole key": () => whole.sign(whole.authorization(randomAddress(), "0.01")),
  "A payment, with a threshold key": () => split.sign(split.authorization(randomAddress(), "0.01")),
  "A voucher of that account's channel": (round) =>
    split.sign(voucherData(chainId, contract, channelIdOf({ ...terms, signer }), round)),
};
const spans = Object.keys(cases).map(() => []);
for (let round = 1; round <= ROUNDS; round++)
  for (const [index, sign] of Object.values(cases).entries()) {
    const { result: reply, ms } = await timed(() => sign(round));

    assert.ok(reply.result, JSON.stringify(reply));
    spans[index].push(ms);
  }
const medians = spans.map((list) => list.sort((left, right) => left - right)[ROUNDS >> 1]);
console.log("\n| Signing | Milliseconds | Times the whole key's |");
for (const [index, name] of Object.keys(cases).entries())
  console.log(`| ${name} | ${medians[index].toFixed(1)} | ${(medians[index] / medians[0]).toFixed(1)} |`);

await Promise.all([wallet.stop(), cosigner.stop()]);
await dev.stop();
