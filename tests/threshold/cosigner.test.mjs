// A 2-of-3 key, of a wallet, a co-signer and a share that is kept offline. The tests go on from one another.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { after, test } from "node:test";
import { secp256k1 } from "@noble/curves/secp256k1";
import { toHex, zeroAddress } from "viem";
import { publicKeyToAddress } from "viem/accounts";
import { startDev } from "../support/dev.mjs";
import { times } from "../support/offers.mjs";
import { startProxy } from "../support/proxy.mjs";
import { editLedger } from "../support/second-wallet.mjs";
import { channelAbi, startStall, voucherData } from "../support/session.mjs";
import {
  assertPaysForJobAndCall,
  assertPostsReviewedJob,
  assertSignsUnderPact,
  fund,
  hostOn,
  PACT,
  REVIEWING_PACT,
} from "../support/signers.mjs";
import { scratchFile, scratchFolder, until } from "../support/tallyrod.mjs";
import { randomAddress, units, verdict } from "../support/wallet.mjs";
import { lyingBuild, stealWallet, unseal } from "./impostor.mjs";

// They must not time out on a machine that is running other tests.
const PATIENT = ["--signer-timeout", "50s"];

const dev = await startDev({ flags: [] });
const FIELDS = { chainId: dev.info.chain_id, value: 0, maxFeePerGas: toHex(10n ** 10n), maxPriorityFeePerGas: "0x1" };
const [wallet, cosigner, offline] = await times(3, () => hostOn(dev));
const hosts = [wallet, cosigner, offline];
const ids = await Promise.all(hosts.map(async (host) => (await host.json(["threshold", "id"])).id));
const keygen = (host, parties = ids) => [
  "threshold",
  "keygen",
  "--parties",
  parties.join(),
  ...(host === wallet ? [] : ["--link-to", wallet.link]),
];
const made = await Promise.all(hosts.map((host) => host.json([...keygen(host), "--accounts", "main,spare"])));
const [{ address }, spare] = made[0].accounts;

const issue = (host, document) => host.json(["pact", "create", scratchFile("pact.json", document)]);
const isReady = async (host) => (await fetch(`${host.url}/ready`)).ok;
async function cosign(host, to = wallet, options = {}) {
  await host.serve(["cosigner", "--link-to", to.link, ...PATIENT, ...(options.flags ?? [])], options);
  await until("the link", () => isReady(host));
}

await fund(dev, address);
await wallet.serve(["wallet", "serve", ...PATIENT]);
await cosign(cosigner);
const agent = await wallet.agent();
const pay = (amount, by = agent) => by.sign(by.authorization(randomAddress(), amount));
const standing = (id) => cosigner.json(["pact", "show", id]);
let theirs;
after(() => Promise.all(hosts.map((host) => host.stop())));
after(dev.stop);

test("all three have the same accounts, and each a sealed share that is not the key", () => {
  const addressOf = (scalar) => publicKeyToAddress(toHex(secp256k1.getPublicKey(scalar, false)));
  const shares = hosts.map(({ folder }) => JSON.parse(unseal(join(folder, "keys/main.json"))).core);

  for (const result of made) assert.deepEqual(result, made[0]);
  assert.notEqual(address, spare.address);
  assert.deepEqual(shares.map(({ i }) => i).sort(), [0, 1, 2]);
  for (const [index, { x }] of shares.entries()) {
    assert.notEqual(addressOf(x), address);
    assert.ok(!readFileSync(join(hosts[index].folder, "keys/main.json"), "utf8").includes(x));
  }
});

test("a co-signer signs nothing until its own owner gives it a Pact, and serves no agent", async () => {
  const { error } = await pay("0.5");

  assert.match(error.message, /^NO_MATCHING_POLICY: at the co-signer: the account main has no Pact/);
  assert.equal(await agent.spent(), "0");
  theirs = await issue(cosigner, PACT);
  assert.equal(theirs.token, undefined);
  assert.ok(!(await fetch(cosigner.url, { method: "POST", body: "{}" })).ok);
});

test("a job is paid and an x402 call is bought, and both ledgers say the same", async (t) => {
  const books = async (host, id) => {
    const { spent, gas } = await host.json(["pact", "show", id]);
    return JSON.stringify([spent, gas.spent]);
  };

  await assertPaysForJobAndCall(t, dev, agent);
  await until(
    "the ledgers to agree",
    async () => (await books(wallet, agent.id)) === (await books(cosigner, theirs.id)),
  );
  assert.equal((await standing(theirs.id)).spent, "5.55");
});

test("viem recovers the account from what it signs, inside the Pact", () => assertSignsUnderPact(agent));

test("a channel names a key of its own, so its vouchers need no co-signer and stop at the deposit", async (t) => {
  const stall = await startStall(t, dev);
  const buy = () => agent.json("buyer", ["pay", stall.gate.url, "--max", "0.1", "--protocols", "mpp-session"]);

  await buy();
  await cosigner.stop();
  for (let call = 0; call < 3; call++) assert.equal((await buy()).body, "the goods");
  const [{ args }] = await dev.chain.getContractEvents({
    address: dev.address("channel"),
    abi: channelAbi,
    eventName: "ChannelOpened",
    fromBlock: 0n,
  });
  const voucher = voucherData(dev.info.chain_id, dev.address("channel"), args.channelId, args.deposit + 1n);

  assert.ok(![address, zeroAddress].includes(args.authorizedSigner));
  assert.equal(verdict(await agent.sign(voucher)), "VOUCHER_EXCEEDS_DEPOSIT");
});

test("with the co-signer down nothing is charged and no nonce is taken, and it comes back by itself", async () => {
  const state = () => Promise.all([agent.spent(), dev.chain.getTransactionCount({ address })]);
  const approve = () => agent.send(agent.tokenCall("approve", dev.address("channel"), 1n));
  const [spent, nonce] = await state();

  for (const { error } of await Promise.all([pay("0.5"), approve()]))
    assert.match(error.message, /^SIGNER_UNREACHABLE: no co-signer of 0x\w+ is linked/);
  await wallet.serve(["wallet", "serve", "--signer-timeout", "1s"]);
  assert.deepEqual(new Set((await times(6, approve)).map(verdict)), new Set(["SIGNER_UNREACHABLE", "SIGNER_BUSY"]));
  assert.deepEqual(await state(), [spent, nonce]);

  await cosign(cosigner);
  await wallet.stop("SIGKILL");
  await until("the co-signer to notice", async () => !(await isReady(cosigner)));
  await wallet.serve(["wallet", "serve", ...PATIENT]);
  assert.equal((await dev.chain.getTransaction({ hash: (await approve()).result })).nonce, nonce);
});

test("with the wallet's Pact widened by hand, the co-signer still refuses what its own forbids", async () => {
  const balance = await dev.balance(address);
  const wide = await wallet.agent();

  editLedger(
    wallet.folder,
    `UPDATE pacts SET document = json_set(document, '$.budget', '9999', '$.policies', json('[{"type":"payment"},{"type":"transfer"}]')) WHERE id = '${wide.id}'`,
  );
  assert.match((await pay("20", wide)).error.message, /^TRANSFER_LIMIT_EXCEEDED: at the co-signer/);
  assert.equal(
    verdict(await wide.send(wide.tokenCall("transfer", randomAddress(), units("90")))),
    "FUNCTION_NOT_WHITELISTED",
  );
  assert.equal((await wallet.refusal(["wallet", "send", randomAddress(), "90", "--account", "main"])).status, 3);
  assert.deepEqual([await wide.spent(), await dev.balance(address)], ["0", balance]);
  assert.equal((await cosigner.json(["wallet", "audit"])).entries.filter(({ event }) => event === "denied").length, 3);
});

test("what the co-signer's Pact reviews waits for the owner there", async () => {
  const policies = [{ type: "payment", review_if: { always: true } }];
  const [user] = await Promise.all([
    wallet.agent({ account: "spare", budget: "1", policies: [{ type: "payment" }] }),
    issue(cosigner, { name: "careful", account: "spare", budget: "1", policies }),
  ]);
  const typed = user.authorization(randomAddress(), "0.5");

  assert.match((await user.sign(typed)).error.message, /^PENDING_APPROVAL: at the co-signer.*on the co-signer's host/);
  await cosigner.json(["pact", "approve", (await cosigner.json(["pact", "pending"])).requests[0].id]);
  assert.equal(verdict(await user.sign(typed)), "allowed");
});

test("what the owner there has rejected, no older Pact allows", async () => {
  const user = await wallet.agent({ account: "spare", budget: "1", policies: [{ type: "payment" }] });
  const typed = user.authorization(randomAddress(), "0.1");

  for (const policy of [{}, { review_if: { always: true } }])
    await issue(cosigner, { name: "later", account: "spare", budget: "1", policies: [{ type: "payment", ...policy }] });
  assert.equal(verdict(await user.sign(typed)), "PENDING_APPROVAL");
  await cosigner.json(["pact", "reject", (await cosigner.json(["pact", "pending"])).requests[0].id]);
  assert.equal(verdict(await user.sign(typed)), "REQUEST_REJECTED");

  // Now that Pact's budget is what it would say first.
  const larger = user.authorization(randomAddress(), "0.95");
  assert.equal(verdict(await user.sign(larger)), "PENDING_APPROVAL");
  await cosigner.json(["pact", "approve", (await cosigner.json(["pact", "pending"])).requests[0].id]);
  assert.equal(verdict(await user.sign(larger)), "allowed");
  const other = await wallet.agent({ account: "spare", budget: "1", policies: [{ type: "payment" }] });
  assert.equal(verdict(await other.sign(typed)), "BUDGET_EXCEEDED");
});

test("a job that the co-signer reviews is posted once it is approved", async () => {
  const { id } = await issue(cosigner, REVIEWING_PACT);

  await assertPostsReviewedJob(dev, agent, cosigner);
  await cosigner.json(["pact", "revoke", id]);
});

test("a thief with the wallet's identity gets no more by speaking the link itself", async (t) => {
  await wallet.stop();
  const thief = await stealWallet(t, wallet);
  const nonce = await dev.chain.getTransactionCount({ address });
  const fees = { gas: "0x20000", maxFeePerGas: toHex(10n ** 10n), maxPriorityFeePerGas: "0x1" };
  const send = (changes) =>
    thief.ask(address, "eth_signTransaction", [
      {
        ...agent.tokenCall("approve", dev.address("channel"), units("0.9")),
        chainId: dev.info.chain_id,
        nonce,
        value: 0,
        ...fees,
        ...changes,
      },
    ]);
  const blank = { to: address, data: "0x", gas: 21000 };
  const spent = async () => units((await standing(theirs.id)).spent);
  const before = await spent();

  assert.equal(await thief.ask(address, "eth_sign", [address, `0x${"22".repeat(32)}`]), "METHOD_NOT_ALLOWED");
  assert.equal(await thief.ask(address, "personal_sign", [`0x${"22".repeat(32)}`, address]), "UNDECODABLE_REQUEST");
  assert.equal(await send({ chainId: 1 }), "WRONG_CHAIN");
  assert.equal(await send({ to: undefined }), "UNDECODABLE_REQUEST");
  assert.equal(await send({ nonce: nonce - 1 }), "NONCE_USED");
  assert.equal(await send({ ...blank, maxFeePerGas: toHex(10n ** 15n) }), "FEE_ABOVE_CEILING");
  assert.equal(await send({ gas: 30_000_000, maxFeePerGas: toHex(10n ** 11n) }), "GAS_BUDGET_EXCEEDED");
  assert.equal(await spent(), before);
  const denials = (await cosigner.json(["wallet", "audit"])).entries.map(({ code }) => code);
  for (const code of ["WRONG_CHAIN", "FEE_ABOVE_CEILING"]) assert.ok(denials.includes(code), code);

  // Its part may have left, so this is held until the nonce is used. A higher fee, or a cancellation, adds only gas.
  for (const changes of [{}, { maxFeePerGas: toHex(2n * 10n ** 10n) }, blank])
    assert.equal(await send(changes), "agreed");
  assert.equal(await spent(), before + units("0.9"));
  thief.close();
  await wallet.serve(["wallet", "serve", ...PATIENT]);
  assert.equal(verdict(await agent.send(agent.tokenCall("approve", dev.address("channel"), 1n))), "allowed");
  await until("the displaced call's budget to come back", async () => (await spent()) === before + 1n);
});

test("a provider that falls behind cannot have a settled nonce signed again, to be refunded again", async (t) => {
  const [nonce, old] = await Promise.all([
    dev.chain.getTransactionCount({ address }),
    dev.chain.request({ method: "eth_getBlockByNumber", params: ["latest", false] }),
  ]);
  const call = agent.tokenCall("approve", dev.address("channel"), 3n);
  const { result: hash } = await agent.send(call);
  const lagging = await startProxy(t, dev.info.rpc_url, ({ json, forward }) =>
    json.method === "eth_getBlockByNumber" ? Response.json({ jsonrpc: "2.0", id: json.id, result: old }) : forward(),
  );

  await until("the call to be settled", async () =>
    (await cosigner.json(["wallet", "audit"])).entries.some(({ reference }) => reference === hash),
  );
  await cosign(cosigner, wallet, { flags: ["--rpc-url", lagging] });
  await wallet.stop();
  const thief = await stealWallet(t, wallet);

  assert.equal(
    await thief.ask(address, "eth_signTransaction", [{ ...FIELDS, ...call, nonce, gas: 90000 }]),
    "REPLICA_BEHIND",
  );
  thief.close();
  await wallet.serve(["wallet", "serve", ...PATIENT]);
  await cosign(cosigner);
});

test("after a freeze a thief can cancel what was co-signed, and burn no other gas", async (t) => {
  await wallet.stop();
  const thief = await stealWallet(t, wallet);
  const nonce = await dev.chain.getTransactionCount({ address });
  const send = (changes) => thief.ask(address, "eth_signTransaction", [{ ...FIELDS, nonce, ...changes }]);
  const call = { ...agent.tokenCall("approve", dev.address("channel"), 2n), gas: 90000 };
  const blank = { to: address, data: "0x", gas: 21000 };

  for (const changes of [call, { ...blank, nonce: nonce + 9, maxFeePerGas: 0 }])
    assert.equal(await send(changes), "agreed");
  const frozen = await cosigner.json(["pact", "freeze"]);
  const { transactions, cosigned_nonces: nonces } = frozen.pacts.find(({ id }) => id === theirs.id);

  assert.deepEqual([frozen.at_cosigner, transactions, nonces], [true, [], [nonce, nonce + 9]]);
  for (const changes of [call, { ...blank, nonce: nonce + 1 }, { ...blank, nonce: nonce + 9 }])
    assert.equal(await send(changes), "PACT_REVOKED");
  assert.equal((await cosigner.json(["wallet", "audit"])).entries.at(-1).event, "denied");
  for (let count = 0; count <= 20; count++) assert.equal(await send(blank), "agreed");
  assert.equal(await send(blank), "REQUEST_LIMIT_EXCEEDED");
  const { stderr } = await cosigner.start(["pact", "freeze", "--zero-allowances"]).finished;
  assert.match(stderr, /a co-signer cannot send the transactions that zero its allowances/);

  const next = await issue(cosigner, PACT);
  assert.equal(await send(call), "agreed");
  assert.equal((await standing(next.id)).spent, "0.000002");
  thief.close();
  await wallet.serve(["wallet", "serve", ...PATIENT]);
});

test("a request that follows another at once does not break into its run", async () => {
  const liar = lyingBuild();

  liar.mode("late");
  await cosign(cosigner, wallet, liar.options);
  assert.deepEqual((await times(2, () => pay("0.1"))).map(verdict), ["allowed", "allowed"]);
});

test("a co-signer that sends bad messages, or none, gets a clear error, and no run is like another", async () => {
  const liar = lyingBuild();
  const spent = await agent.spent();
  const typed = agent.authorization(randomAddress(), "0.1");

  await cosign(cosigner, wallet, liar.options);
  for (const [mode, words] of [
    ["garbage", /^SIGNER_MISBEHAVED: the co-signer broke the protocol: a message cannot be read/],
    ["last", /^SIGNER_MISBEHAVED: .* its part of the signature is wrong/],
  ]) {
    liar.mode(mode);
    assert.match((await agent.sign(typed)).error.message, words);
  }
  liar.mode("silence");
  await wallet.serve(["wallet", "serve", "--signer-timeout", "2s"]);
  await until("the link", () => isReady(cosigner));
  assert.match((await agent.sign(typed)).error.message, /^SIGNER_UNREACHABLE: the co-signer did not finish within 2 s/);

  await wallet.serve(["wallet", "serve", ...PATIENT]);
  const runs = liar.ids().length;
  const cutOff = agent.sign(typed);
  await until("the run to start", () => liar.ids().length > runs);
  await cosigner.stop("SIGKILL");
  assert.match((await cutOff).error.message, /^SIGNER_UNREACHABLE: lost the co-signer/);
  assert.equal(await agent.spent(), spent);
  assert.equal(new Set(liar.ids()).size, liar.ids().length);
});

test("a co-signer that is restored from a backup has no Pact, and signs the same thing afresh", async () => {
  const backup = join(scratchFolder(), "backup");
  const sign = () => agent.viem.signMessage({ message: "the same" });

  await cosign(cosigner);
  await cosigner.json(["backup", backup]);
  const first = await sign();
  await cosigner.stop();
  rmSync(cosigner.folder, { recursive: true });
  await cosigner.json(["restore", backup]);
  await cosign(cosigner);
  assert.equal(verdict(await pay("0.1")), "PACT_REVOKED");
  await issue(cosigner, PACT);
  assert.notEqual((await sign()).slice(0, 66), first.slice(0, 66));
});

test("a stranger cannot link, and a crowd of them keeps no co-signer out", async () => {
  const stranger = await hostOn(dev);
  const { id } = await stranger.json(["threshold", "id"]);
  const crowd = Array.from({ length: 200 }, () =>
    connect(wallet.link.split(":")[1], "127.0.0.1")
      .on("error", () => {})
      .resume(),
  );

  await Promise.all(crowd.map((socket) => once(socket, "connect")));
  await cosign(cosigner);
  for (const socket of crowd) socket.destroy();
  assert.match((await stranger.refusal(keygen(stranger, [ids[0]]))).detail, /it does not know our id/);
  await wallet.process.logged(new RegExp(`turned away a caller.*${id}`));
});

test("bad input to key generation is refused before any work", async () => {
  const fresh = await hostOn(dev);

  for (const [host, command, words] of [
    [fresh, keygen(fresh), /there is no .*identity\.json/],
    [offline, keygen(offline), /already has an account "main"/],
    [offline, [...keygen(offline), "--accounts", "a,a"], /named twice/],
    [offline, keygen(offline, [ids[2]]), /needs another party/],
    [offline, keygen(offline, [ids[0], ids[0]]), /given twice/],
    [offline, keygen(offline, [ids[0].slice(0, -1)]), /--parties\[0\]/],
    [offline, ["threshold", "keygen", "--parties", ids[0], "--accounts", "a", "--link-to", "wallet"], /not HOST:PORT/],
  ]) {
    const { status, detail } = await host.refusal(command);

    assert.equal(status, 2, detail);
    assert.match(detail, words);
  }
});

async function assertRecovers(sender, helper, amount) {
  const safe = randomAddress();

  await issue(helper, {
    name: "recovery",
    account: "main",
    budget: amount,
    policies: [{ type: "transfer", when: { payee_in: [safe] } }],
  });
  await sender.json(["wallet", "send", safe, amount, "--account", "main"]);
  assert.equal(await dev.balance(safe), units(amount));
}

test("with the co-signer's share in other hands, the offline one takes its place and the funds are moved", async () => {
  await wallet.serve(["wallet", "serve", "--link-peer", ids[2], ...PATIENT]);
  await wallet.process.logged(new RegExp(`turned away a caller.*${ids[1]}`));
  await cosign(offline);
  await assertRecovers(wallet, offline, "30");
});

test("with the wallet's share destroyed, the offline one takes its place and the funds are moved", async () => {
  await wallet.stop();
  rmSync(wallet.folder, { recursive: true });
  await offline.serve(["wallet", "serve", ...PATIENT]);
  await cosign(cosigner, offline);
  await assertRecovers(offline, cosigner, "40");
});
