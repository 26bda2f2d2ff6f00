// The Stellar test bed, as the official SDK sees it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Account,
  Address,
  Asset,
  authorizeEntry,
  Contract,
  Keypair,
  Networks,
  nativeToScVal,
  Operation,
  rpc,
  SorobanDataBuilder,
  scValToNative,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { resultCodes, startStellar } from "../support/stellar.mjs";

const PERSISTENT_LEDGERS = 2_073_600;

let network;
let dollar;
let relayer;

before(async () => {
  network = await startStellar();
  dollar = await network.issueDollar();
  relayer = await network.account();
});
after(() => network.stop());

/** A contract that keeps its constructor's argument for `get`, and as an account takes `true` for a signature. */
function keeperWasm() {
  const sized = (bytes) => [bytes.length, ...bytes];
  const name = (text) => sized([...Buffer.from(text)]);
  const section = (id, items) => [id, ...sized([items.length, ...items.flat()])];
  const takes = (count) => [0x60, ...sized(Array(count).fill(0x7e)), 1, 0x7e];
  const body = (...code) => sized([0, ...code, 0x0b]);
  const [constant, local, call, trapIfUnequal] = [0x42, 0x20, 0x10, [0x52, 0x04, 0x40, 0x00, 0x0b]];
  const [TRUE, VOID, PERSISTENT] = [1, 2, 1];
  const protocol23 = [0, 0, 0, 0, 0, 0, 0, 23, 0, 0, 0, 0];
  const [putData, getData] = [
    [...name("l"), ...name("_"), 0, 3],
    [...name("l"), ...name("1"), 0, 2],
  ];
  const exported = ["__constructor", "get", "__check_auth"].map((text, index) => [...name(text), 0, 2 + index]);
  return Buffer.from([
    ...Buffer.from("\0asm\x01\0\0\0"),
    ...section(1, [0, 1, 2, 3].map(takes)),
    ...section(2, [putData, getData]),
    ...section(3, [1, 0, 3]),
    ...section(7, exported),
    ...section(10, [
      body(constant, VOID, local, 0, constant, PERSISTENT, call, 0),
      body(constant, VOID, constant, PERSISTENT, call, 1),
      body(local, 1, constant, TRUE, ...trapIfUnequal, constant, VOID),
    ]),
    ...[0, ...sized([...name("contractenvmetav0"), ...protocol23])],
  ]);
}

const address = (party) => new Address(party.publicKey?.() ?? party).toScVal();
const transferArgs = (from, to, units) => [address(from), address(to), nativeToScVal(units, { type: "i128" })];
const transfer = (args, auth) =>
  Operation.invokeContractFunction({ contract: dollar.contractId, function: "transfer", args, auth });
const payment = (to, amount = "1", asset = Asset.native()) =>
  Operation.payment({ destination: to.publicKey(), asset, amount });
const lumens = async (keypair) => (await network.server.getAccountEntry(keypair.publicKey())).balance().toBigInt();
const sequence = async (keypair) => BigInt((await network.server.getAccount(keypair.publicKey())).sequenceNumber());

async function holder(units) {
  const keypair = await network.account();
  await dollar.trust(keypair);
  if (units) await dollar.mint(keypair, units);
  return keypair;
}

/** A transaction signed by `source`, and not simulated. */
async function signed(source, operations, { on = network, account, ...options } = {}) {
  const builder = new TransactionBuilder(account ?? (await on.server.getAccount(source.publicKey())), {
    fee: "100",
    networkPassphrase: on.passphrase,
    timebounds: { minTime: 0, maxTime: 0 },
    ...options,
  });
  for (const operation of [operations].flat()) builder.addOperation(operation);
  const transaction = builder.build();
  transaction.sign(source);
  return transaction;
}

async function prepared(source, operation, options = {}) {
  const transaction = await (options.on ?? network).server.prepareTransaction(await signed(source, operation, options));
  transaction.sign(source);
  return transaction;
}

/** A transfer's recorded authorisation, and a way to send it with any other, past simulation's checks. */
async function relayedTransfer(from, to, units) {
  const args = transferArgs(from, to, units);
  const { result, transactionData, latestLedger } = await network.server.simulateTransaction(
    await signed(relayer, transfer(args)),
  );
  const sorobanData = transactionData.setResources(10_000_000, 5000, 5000).setResourceFee(10_000_000).build();
  const sendWith = async (auth) => network.send(await signed(relayer, transfer(args, auth), { sorobanData }));
  const signBy = (keypair, ledgers = 10) =>
    authorizeEntry(result.auth[0], keypair, latestLedger + ledgers, network.passphrase);
  return { entry: result.auth[0], sendWith, signBy };
}

async function refusal(transaction) {
  const { status, errorResult, hash } = await network.server.sendTransaction(transaction);
  assert.equal(status, "ERROR");
  assert.equal((await network.server.getTransaction(hash)).status, "NOT_FOUND");
  return resultCodes(errorResult).join(" ");
}

test("the network describes itself, and friendbot funds an account once", async () => {
  const { passphrase, friendbotUrl } = await network.server.getNetwork();
  assert.equal(passphrase, Networks.STANDALONE);
  assert.equal((await network.server.getHealth()).status, "healthy");
  assert.equal((await network.server.getFeeStats()).sorobanInclusionFee.p50, "100");

  const keypair = Keypair.random();
  await assert.rejects(network.server.getAccount(keypair.publicKey()), /not found/i);
  assert.equal((await fetch(`${friendbotUrl}?addr=${keypair.publicKey()}`)).status, 200);
  assert.equal((await fetch(`${friendbotUrl}?addr=${keypair.publicKey()}`)).status, 400);
  assert.equal((await fetch(`${friendbotUrl}?addr=nobody`)).status, 400);
  assert.equal(await lumens(keypair), 100_000_000_000n);
});

test("a holder transfers as the transaction's source, and pays the fee that the result names", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const held = await lumens(alice);
  const { resultXdr, envelopeXdr } = await network.invoke(
    alice,
    dollar.contractId,
    "transfer",
    transferArgs(alice, bob, 30),
  );
  assert.deepEqual([await dollar.balance(alice), await dollar.balance(bob)], [70n, 30n]);
  assert.equal(held - (await lumens(alice)), resultXdr.feeCharged().toBigInt());
  assert.ok(resultXdr.feeCharged().toBigInt() < envelopeXdr.v1().tx().fee(), "the unused fee is refunded");
});

test("a holder transfers by a signed authorisation, at another account's expense", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const held = await lumens(alice);
  await network.invoke(relayer, dollar.contractId, "transfer", transferArgs(alice, bob, 30), { signers: [alice] });
  assert.equal(await dollar.balance(bob), 30n);
  assert.equal(await lumens(alice), held);
});

test("a missing authorisation fails in simulation, and in the ledger at the cost of a fee and a sequence number", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  await assert.rejects(
    network.invoke(relayer, dollar.contractId, "transfer", transferArgs(alice, bob, 1)),
    /HostError: Error\(Auth, InvalidAction\)/,
  );
  const [held, used] = [await lumens(relayer), await sequence(relayer)];
  const { sendWith } = await relayedTransfer(alice, bob, 1);
  await assert.rejects(sendWith([]), /txFailed invokeHostFunctionTrapped.*Unauthorized function call/s);
  assert.ok((await lumens(relayer)) < held);
  assert.equal(await sequence(relayer), used + 1n);
  assert.equal(await dollar.balance(alice), 100n);
});

test("an authorisation by the wrong key, an expired one and a replayed one are each refused", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const { sendWith, signBy } = await relayedTransfer(alice, bob, 1);
  await assert.rejects(sendWith([await signBy(bob)]), /signer does not belong to account/);

  const expired = await signBy(alice, 10);
  await network.advance({ ledgers: 10 });
  await assert.rejects(sendWith([expired]), /signature has expired/);

  const valid = await signBy(alice, 100);
  await sendWith([valid]);
  await assert.rejects(sendWith([valid]), /nonce already exists/);
  assert.equal(await dollar.balance(bob), 1n);
});

test("a contract is deployed with its constructor's arguments, and authorises by its own __check_auth", async () => {
  const keeper = await network.deploy(relayer, keeperWasm(), [nativeToScVal("kept")]);
  assert.equal(scValToNative((await network.invoke(relayer, keeper, "get")).returnValue), "kept");

  const bob = await holder();
  await dollar.mint(keeper, 5);
  const { entry } = await relayedTransfer(keeper, bob, 5);
  const spend = async (signature) => {
    const credentials = entry.credentials().address();
    credentials.signature(xdr.ScVal.scvBool(signature));
    credentials.signatureExpirationLedger((await network.server.getLatestLedger()).sequence + 10);
    return network.submit(relayer, transfer(transferArgs(keeper, bob, 5), [entry]));
  };
  await assert.rejects(spend(false), /failed account authentication/);
  await spend(true);
  assert.equal(await dollar.balance(bob), 5n);
});

test("a transaction is held to the footprint, resources and fee that it declares", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const args = transferArgs(alice, bob, 1);
  const { result, transactionData } = await network.server.simulateTransaction(await signed(alice, transfer(args)));
  const declaring = async (change) => {
    const sorobanData = change(new SorobanDataBuilder(transactionData.build()).setResourceFee(1_000_000)).build();
    return network.send(await signed(alice, transfer(args, result.auth), { sorobanData }));
  };
  await assert.rejects(
    declaring((data) => data.setReadWrite([])),
    /Trapped.*outside of the footprint/s,
  );
  await assert.rejects(
    declaring((data) => data.setResources(1000, 5000, 5000)),
    /ResourceLimitExceeded/,
  );
  await assert.rejects(
    declaring((data) => data.setResources(1e7, 1, 5000)),
    /ResourceLimitExceeded.*read/s,
  );
  await assert.rejects(
    declaring((data) => data.setResources(1e7, 5000, 1)),
    /ResourceLimitExceeded.*written/s,
  );
  await assert.rejects(
    declaring((data) => data.setResources(1e9, 5000, 5000)),
    /txSorobanInvalid.*instructions/s,
  );
  await assert.rejects(
    declaring((data) => data.setResourceFee(1)),
    /txSorobanInvalid.*resource fee/s,
  );

  const { resultMetaXdr } = await declaring((data) => data);
  const fixed = resultMetaXdr.v4().sorobanMeta().ext().v1().totalNonRefundableResourceFeeCharged().toBigInt();
  await assert.rejects(
    declaring((data) => data.setResourceFee(fixed)),
    /InsufficientRefundableFee/,
  );
  assert.equal(await dollar.balance(bob), 1n);
});

test("a transaction that is wrongly signed, numbered, timed or paid for is refused at no cost", async () => {
  const alice = await network.account();
  const [held, used] = [await lumens(alice), await sequence(alice)];
  const refused = async (options, source = alice) => refusal(await signed(source, payment(relayer), options));
  const numbered = (number, keypair = alice) => new Account(keypair.publicKey(), String(number));
  const stranger = Keypair.random();

  assert.equal(await refused({ networkPassphrase: Networks.TESTNET }), "txBadAuth");
  assert.equal(await refused({ account: numbered(used) }, stranger), "txBadAuth");
  assert.equal(await refused({ account: numbered(used + 1n) }), "txBadSeq");
  assert.equal(await refused({ account: numbered(used - 1n) }), "txBadSeq");
  assert.equal(await refused({ timebounds: { minTime: 0, maxTime: 1 } }), "txTooLate");
  assert.equal(await refused({ timebounds: { minTime: 2 ** 40, maxTime: 0 } }), "txTooEarly");
  assert.equal(await refused({ ledgerbounds: { minLedger: 0, maxLedger: 2 } }), "txTooLate");
  assert.equal(await refused({ fee: "99" }), "txInsufficientFee");
  assert.equal(await refused({ account: numbered(0, stranger) }, stranger), "txNoAccount");

  const damaged = await signed(alice, payment(relayer));
  damaged.signatures[0].signature()[0] ^= 1;
  assert.equal(await refusal(damaged), "txBadAuth");
  const oversigned = await signed(alice, payment(relayer));
  oversigned.sign(stranger);
  assert.equal(await refusal(oversigned), "txBadAuthExtra");
  const theft = { source: relayer.publicKey(), destination: alice.publicKey(), asset: Asset.native(), amount: "1" };
  assert.equal(await refusal(await signed(alice, Operation.payment(theft))), "txFailed opBadAuth");
  assert.equal(await refusal(await signed(alice, Operation.setOptions({}))), "txFailed opNotSupported");
  assert.deepEqual([await lumens(alice), await sequence(alice)], [held, used]);

  await network.submit(alice, Operation.createAccount({ destination: stranger.publicKey(), startingBalance: "1" }));
  assert.equal(await refused({}, stranger), "txInsufficientBalance");
});

test("a transaction sent twice is applied once", async () => {
  const transaction = await signed(relayer, payment(dollar.issuer));
  assert.equal((await network.server.sendTransaction(transaction)).status, "PENDING");
  assert.equal((await network.server.sendTransaction(transaction)).status, "DUPLICATE");
  await network.advance({ ledgers: 1 });
  await assert.rejects(network.send(transaction), /txBadSeq/);
});

test("a payment needs a destination, a trustline and the funds, and a failure undoes the whole transaction", async () => {
  const [alice, bob, untrusting] = [await holder(10_000_000), await holder(), await network.account()];
  const pay = (to, amount, from = alice) => network.submit(from, payment(to, amount, dollar.asset));
  await assert.rejects(pay(untrusting, "1"), /paymentNoTrust/);
  await assert.rejects(pay(bob, "1", untrusting), /paymentSrcNoTrust/);
  await assert.rejects(pay(Keypair.random(), "1"), /paymentNoDestination/);
  await assert.rejects(pay(bob, "2"), /paymentUnderfunded/);
  await assert.rejects(network.submit(alice, payment(bob, "9999")), /paymentUnderfunded/);
  await assert.rejects(dollar.mint(untrusting, 1), /trustline entry is missing/);

  const twice = await signed(alice, [payment(bob, "1", dollar.asset), payment(bob, "1", dollar.asset)]);
  await assert.rejects(network.send(twice), /txFailed paymentSuccess paymentUnderfunded/);
  await pay(bob, "1");
  assert.deepEqual([await dollar.balance(alice), await dollar.balance(bob)], [0n, 10_000_000n]);
});

test("a fee bump pays in place of the source, and is found by either hash", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const inner = await prepared(alice, transfer(transferArgs(alice, bob, 1)));
  const bumpSignedBy = (signer) => {
    const bump = TransactionBuilder.buildFeeBumpTransaction(relayer, "200", inner, network.passphrase);
    bump.sign(signer);
    return bump;
  };
  const [own, sponsors] = [await lumens(alice), await lumens(relayer)];
  assert.equal(await refusal(bumpSignedBy(alice)), "txBadAuth");

  const { feeBump, resultXdr } = await network.send(bumpSignedBy(relayer));
  assert.ok(feeBump);
  assert.deepEqual(resultCodes(resultXdr), ["txFeeBumpInnerSuccess", "txSuccess", "invokeHostFunctionSuccess"]);
  assert.deepEqual([await lumens(alice), await lumens(relayer)], [own, sponsors - resultXdr.feeCharged().toBigInt()]);
  assert.equal((await network.server.getTransaction(inner.hash().toString("hex"))).status, "SUCCESS");
  await network.advance({ ledgers: 1 });
  await assert.rejects(network.send(bumpSignedBy(relayer)), /txFeeBumpInnerFailed txBadSeq/);
});

test("events are filtered by contract and topic, and a cursor gives each of them once", async () => {
  const startLedger = (await network.advance({ ledgers: 1 })).sequence;
  const [alice, bob] = [await holder(100), await holder()];
  const pay = (units) => network.invoke(alice, dollar.contractId, "transfer", transferArgs(alice, bob, units));
  const [first] = [await pay(1), await pay(2), await pay(3)];
  assert.equal(first.events.contractEventsXdr[0].length, 1);

  const topic = xdr.ScVal.scvSymbol("transfer").toXDR("base64");
  const filters = [{ type: "contract", contractIds: [dollar.contractId], topics: [[topic, "*", "**"]] }];
  const amounts = ({ events }) => events.map(({ value }) => scValToNative(value));
  const page = await network.server.getEvents({ startLedger, filters, limit: 2 });
  const rest = await network.server.getEvents({ cursor: page.cursor, filters, limit: 2 });
  await pay(4);
  const later = await network.server.getEvents({ cursor: rest.cursor, filters });
  assert.deepEqual([page, rest, later].map(amounts), [[1n, 2n], [3n], [4n]]);
  assert.equal(page.events[0].txHash, first.txHash);
  assert.equal(Date.parse(page.events[0].ledgerClosedAt), first.createdAt * 1000);

  const matching = async (filter) => amounts(await network.server.getEvents({ startLedger, filters: [filter] }));
  assert.deepEqual(await matching({}), [100n, 1n, 2n, 3n, 4n]);
  assert.deepEqual(await matching({ topics: [[topic]] }), []);
  assert.deepEqual(await matching({ contractIds: [Asset.native().contractId(network.passphrase)] }), []);
});

test("an archived entry cannot be used until a call or RestoreFootprint restores it, and can then be extended", async (t) => {
  const on = await startStellar();
  t.after(on.stop);
  const source = await on.account();
  const keeper = new Contract(await on.deploy(source, keeperWasm(), [nativeToScVal("kept")]));
  const key = keeper.getFootprint();
  const liveUntil = async () => (await on.server.getLedgerEntries(key)).entries[0].liveUntilLedgerSeq;
  const stale = await prepared(source, keeper.call("get"), { on });

  await on.advance({ ledgers: PERSISTENT_LEDGERS });
  assert.equal(await liveUntil(), 0);
  await assert.rejects(on.send(stale), /invokeHostFunctionEntryArchived/);
  const called = await on.invoke(source, keeper.contractId(), "get");
  assert.equal(scValToNative(called.returnValue), "kept");
  assert.equal(await liveUntil(), called.ledger + PERSISTENT_LEDGERS - 1);

  await on.advance({ ledgers: PERSISTENT_LEDGERS });
  const extension = Operation.extendFootprintTtl({ extendTo: 3_000_000 });
  const extending = { on, sorobanData: new SorobanDataBuilder().setReadOnly([key]).build() };
  const simulation = await on.server.simulateTransaction(await signed(source, extension, extending));
  assert.ok(rpc.Api.isSimulationRestore(simulation));
  const restoring = { on, sorobanData: simulation.restorePreamble.transactionData.build() };
  const restored = await on.send(await prepared(source, Operation.restoreFootprint({}), restoring));
  assert.equal(await liveUntil(), restored.ledger + PERSISTENT_LEDGERS - 1);
  const extended = await on.send(await prepared(source, extension, extending));
  assert.equal(await liveUntil(), extended.ledger + 3_000_000);
});

test("a temporary entry is gone once it has expired", async () => {
  const [alice, bob] = [await holder(100), await holder()];
  const expiry = nativeToScVal((await network.server.getLatestLedger()).sequence + 100, { type: "u32" });
  const { envelopeXdr } = await network.invoke(alice, dollar.contractId, "approve", [
    ...transferArgs(alice, bob, 1),
    expiry,
  ]);
  const [allowance] = envelopeXdr.v1().tx().ext().sorobanData().resources().footprint().readWrite();
  const [{ liveUntilLedgerSeq }] = (await network.server.getLedgerEntries(allowance)).entries;
  await network.advance({ ledgers: liveUntilLedgerSeq + 1 - (await network.server.getLatestLedger()).sequence });
  assert.deepEqual((await network.server.getLedgerEntries(allowance)).entries, []);
});

test("with --state, entries, transactions, events and time survive a kill, even one in mid-write", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "tallyrod-stellar-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const state = join(folder, "state");
  const start = async () => {
    const started = await startStellar({ state });
    t.after(started.stop);
    return started;
  };
  const first = await start();
  const { contractId, issuer, mint } = await first.issueDollar();
  const minted = await mint(contractId, 7);
  const advanced = await first.advance({ ledgers: 50, seconds: 3600 });
  await first.stop();
  appendFileSync(state, "99 17 0 AAAA".padEnd(10_000, "A"));

  const second = await start();
  const again = await second.invoke(issuer, contractId, "mint", transferArgs(issuer, contractId, 1).slice(1));
  assert.ok(again.ledger > advanced.sequence && again.createdAt - minted.createdAt >= 3600);
  await second.stop();

  const { read, server } = await start();
  assert.equal(await read(contractId, "balance", [address(contractId)]), 8n);
  assert.equal((await server.getTransaction(minted.txHash)).ledger, minted.ledger);
  assert.equal((await server.getEvents({ startLedger: 1, filters: [] })).events.length, 2);
});

test("malformed requests get JSON-RPC errors, and the server goes on", async () => {
  const post = async (body) => (await (await fetch(network.url, { method: "POST", body })).json()).error?.code;
  const call = (method, params) => post(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
  assert.equal(await post("{"), -32700);
  assert.equal(await post("[".repeat(100_000)), -32700);
  assert.equal(await post("[]"), -32600);
  assert.equal(await post('{"method":"getHealth"}'), -32600);
  assert.equal(await post(" ".repeat(1 << 20)), -32600);
  assert.equal(await call("getRich"), -32601);

  const whole = (await signed(relayer, payment(relayer))).toXDR();
  const vectorOf = (length) => `0000001000000001${length}`;
  const dataKey = (value) =>
    Buffer.from(`0000000600000001${"00".repeat(32)}${value}00000001`, "hex").toString("base64");
  const invalid = [
    ["getHealth", [1]],
    ["getLedgerEntries", { keys: "all" }],
    ["getLedgerEntries", { keys: [dataKey(`${vectorOf("00000001").repeat(20_000)}00000001`)] }],
    ["getLedgerEntries", { keys: [dataKey(vectorOf("ffffffff"))] }],
    ["getTransaction", { hash: "é".repeat(32) }],
    ["sendTransaction", {}],
    ["sendTransaction", { transaction: whole.slice(0, 100) }],
    ["simulateTransaction", { transaction: "not base64" }],
    ["getEvents", { startLedger: -1 }],
    ["getEvents", { pagination: { cursor: "end" } }],
    ["getEvents", { startLedger: 1, filters: [{ topics: [["**", "*"]] }] }],
    ["testbed_advance", { ledgers: 2 ** 32 - 1 }],
  ];
  for (const [method, params] of invalid) assert.equal(await call(method, params), -32602, method);
  assert.equal(await call("getLedgerEntries", { keys: [dataKey(`${vectorOf("00000001")}00000001`)] }), undefined);
});

test("it listens on loopback only", () => {
  const program = join(process.env.TEST_BIN_DIR ?? "build/sanitize/bin", "tallyrod-stellar");
  const { status, stderr } = spawnSync(program, ["--listen", "0.0.0.0:0"], { encoding: "utf8", timeout: 10_000 });
  assert.equal(status, 1);
  assert.match(stderr, /not a loopback address/);
});

test("a ledger closes by itself within about five seconds, at the clock's time", async () => {
  const start = await network.server.getLatestLedger();
  await sleep(5500);
  const { sequence, closeTime } = await network.server.getLatestLedger();
  assert.ok(sequence > start.sequence && closeTime > start.closeTime);
  assert.ok(Math.abs(closeTime - Date.now() / 1000) < 10);
});
