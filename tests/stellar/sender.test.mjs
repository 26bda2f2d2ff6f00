// Our client and sender, through the probe, with the SDK to check what they did.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import {
  Account,
  authorizeInvocation,
  Keypair,
  Operation,
  SorobanDataBuilder,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { toHex } from "viem";
import { PROBE } from "../differential/probe.mjs";
import { startProxy } from "../support/proxy.mjs";
import { scratchFolder } from "../support/tallyrod.mjs";
import { invocation, startSorobanVault, transferArgs } from "./soroban-vault.mjs";

const chain = await startSorobanVault();
const { stellar, dollar } = chain.soroban;
const database = join(scratchFolder(), "sender.db");
after(chain.stop);

const withAddress = (keypair) => Object.assign(keypair, { address: keypair.publicKey() });
const answer = (json, result) => Response.json({ jsonrpc: "2.0", id: json.id, result });

/** Starts the probe on one request, by default the transfer of 1 from `by`. `reply` is undefined if it was killed. */
function start(by, to, { from = by, amount = 1n, auth, ...changes } = {}) {
  const args = transferArgs(from, to, amount);
  const envelope = new TransactionBuilder(new Account(by.address, "0"), { fee: "0", networkPassphrase: "unused" })
    .addOperation(Operation.invokeContractFunction({ contract: dollar.contractId, function: "transfer", args, auth }))
    .setTimeout(0)
    .build()
    .toXDR();
  const { url, passphrase } = stellar;
  const request = { key: toHex(by.rawSecretKey()), request_id: "one", url, passphrase, database, envelope, ...changes };
  const child = spawn(PROBE, { stdio: ["pipe", "pipe", "inherit"] });
  const reply = Promise.all([text(child.stdout), once(child, "close")]).then(([output, [status, signal]]) => {
    assert.ok(status === 0 || signal === "SIGKILL");
    return signal ? undefined : JSON.parse(output);
  });

  child.stdin.end(`${JSON.stringify({ operation: "stellar_submit", ...request })}\n`);
  return { child, reply };
}
const send = (...request) => start(...request).reply;
const pair = async () => [await chain.party(10n), await chain.party()];

/** Kills the probe as it sends its transaction, which the network then has or has not. */
async function crash(t, by, to, isDelivered) {
  const url = await startProxy(t, stellar.url, async ({ json, forward }) => {
    if (json.method !== "sendTransaction") return forward();
    if (isDelivered) await forward();
    probe.child.kill("SIGKILL");
    await probe.reply;
    return new Response();
  });
  const probe = start(by, to, { url });

  assert.equal(await probe.reply, undefined);
}

test("a request has its effect once, and its id serves for no other", async () => {
  const [payer, payee] = await pair();
  const { hash } = await send(payer, payee);

  assert.equal((await stellar.server.getTransaction(hash)).status, "SUCCESS");
  assert.deepEqual(await send(payer, payee), { hash });
  assert.equal((await send(payer, payee, { amount: 2n })).error, "REQUEST_ID_REUSED");
  assert.equal(await chain.balance(payee), 1n);
});

for (const isDelivered of [false, true])
  for (const seconds of [0, 1000])
    test(`killed ${isDelivered ? "after" : "before"} the network has it, and back ${seconds} s later, it pays once`, async (t) => {
      const [payer, payee] = await pair();

      await crash(t, payer, payee, isDelivered);
      await chain.advance(seconds);
      assert.equal((await stellar.server.getTransaction((await send(payer, payee)).hash)).status, "SUCCESS");
      assert.equal(await chain.balance(payee), 1n);
    });

test("a transaction that was left open is seen through before the next is made", async (t) => {
  const [payer, payee] = await pair();

  await crash(t, payer, payee, false);
  await send(payer, payee, { request_id: "two", amount: 2n });
  assert.equal(await chain.balance(payee), 3n);
  await send(payer, payee);
  assert.equal(await chain.balance(payee), 3n);
});

test("when the server has forgotten the ledgers that would show, nothing is sent again", async (t) => {
  const [payer, payee] = await pair();
  const url = await startProxy(t, stellar.url, async ({ json, forward }) => {
    if (json.method !== "getTransaction") return forward();
    const { latestLedgerCloseTime: now } = (await (await forward()).json()).result;
    return answer(json, { status: "NOT_FOUND", latestLedgerCloseTime: now, oldestLedgerCloseTime: now });
  });

  await crash(t, payer, payee, true);
  await chain.advance(1000);
  assert.equal((await send(payer, payee, { url })).error, "TRANSACTION_UNKNOWN");
  assert.equal(await chain.balance(payee), 1n);
});

test("a server that is busy is asked again, with the same bytes", async (t) => {
  const [payer, payee] = await pair();
  const offers = [];
  const url = await startProxy(t, stellar.url, ({ json, forward }) =>
    json.method === "sendTransaction" && offers.push(json.params.transaction) < 3
      ? answer(json, { status: "TRY_AGAIN_LATER" })
      : forward(),
  );

  await send(payer, payee, { url });
  assert.deepEqual([offers.length, new Set(offers).size, await chain.balance(payee)], [3, 1, 1n]);
});

test("one that fails in its ledger is reported, and not tried again", async (t) => {
  const [payer, payee] = await pair();
  const url = await startProxy(t, stellar.url, async ({ json, forward }) => {
    if (json.method === "sendTransaction")
      await stellar.submit(payee, Operation.changeTrust({ asset: dollar.asset, limit: "0" }));
    return forward();
  });

  assert.equal((await send(payer, payee, { url })).error, "TRANSACTION_FAILED");
  await dollar.trust(payee);
  assert.equal((await send(payer, payee)).error, "TRANSACTION_FAILED");
  assert.equal(await chain.balance(payee), 0n);
});

test("bad input is named, and leaves the request id and the account free", async () => {
  const [payer, payee] = await pair();
  const [untrusting, unfunded] = [await stellar.account(), Keypair.random()].map(withAddress);
  const { sequence } = await stellar.server.getLatestLedger();
  const root = invocation(dollar.contractId, "transfer", transferArgs(payer, payee, 1n));
  const relayed = async (ledger, passphrase) => ({
    from: payer,
    auth: [await authorizeInvocation(payer, ledger, root, undefined, passphrase)],
  });

  for (const [request, code, words] of [
    [[payer, untrusting], "TRUSTLINE_MISSING", `${untrusting.address} has no trustline`],
    [[unfunded, payee, await relayed(sequence + 99, stellar.passphrase)], "ACCOUNT_NOT_FUNDED", unfunded.address],
    [[payee, payee, await relayed(sequence - 1, stellar.passphrase)], "AUTHORIZATION_EXPIRED", payer.address],
    [[payee, payee, await relayed(sequence + 99, "another")], "NOT_AUTHORIZED", "another network's passphrase"],
    [[payer, payee, { passphrase: "Test SDF Network ; September 2015" }], "WRONG_NETWORK", stellar.passphrase],
    [[payer, payee, { amount: 11n }], "REVERTED", "balance"],
  ]) {
    const { error, detail } = await send(...request);

    assert.equal(error, code, detail);
    assert.ok(detail.includes(words), detail);
  }
  await send(untrusting, payee, { trust: dollar.asset.toString() });
  await send(payer, untrusting);
  assert.equal(await chain.balance(untrusting), 1n);
});

test("archived entries are restored, by the call itself or, if the server says so, before it", async (t) => {
  const [payer, payee] = await pair();
  const sent = [];
  // As a server from before protocol 23 does, it asks for the entries that a call would restore to be restored first.
  const url = await startProxy(t, stellar.url, async ({ json, forward }) => {
    const { result } = await (await forward()).json();
    const data = result.transactionData && xdr.SorobanTransactionData.fromXDR(result.transactionData, "base64");

    if (json.method === "sendTransaction")
      sent.push(TransactionBuilder.fromXDR(json.params.transaction, stellar.passphrase).operations[0].type);
    if (!data?.ext().switch()) return answer(json, result);
    const written = data.resources().footprint().readWrite();
    const restoring = new SorobanDataBuilder()
      .setReadWrite(
        data
          .ext()
          .resourceExt()
          .archivedSorobanEntries()
          .map((index) => written[index]),
      )
      .setResources(0, 10_000, 10_000)
      .setResourceFee(50_000_000);
    return answer(json, { ...result, restorePreamble: { transactionData: restoring.build().toXDR("base64") } });
  });

  for (const changes of [{}, { url, request_id: "two" }]) {
    await stellar.advance({ ledgers: 4_000_000 });
    assert.ok((await send(payer, payee, changes)).hash);
  }
  assert.deepEqual([sent, await chain.balance(payee)], [["restoreFootprint", "invokeHostFunction"], 2n]);
});
