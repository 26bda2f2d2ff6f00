// The wallet on Stellar: what it signs and sends under a Pact, and that a crash pays nothing twice.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import {
  Address,
  Asset,
  authorizeInvocation,
  hash,
  Keypair,
  nativeToScVal,
  Operation,
  SorobanDataBuilder,
  TransactionBuilder,
  xdr,
} from "@stellar/stellar-sdk";
import { startProxy } from "../support/proxy.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { verdict } from "../support/wallet.mjs";
import { startStellarDev, units } from "./local-chain.mjs";
import { invocation, spec } from "./soroban-vault.mjs";

const dev = await startStellarDev();
const { stellar } = dev;
const [token, vault, seller] = [dev.info.token.address, dev.address("vault"), dev.address("seller")];
after(dev.stop);

const PAYER = { budget: "5", policies: ["payment", "transfer"].map((type) => ({ type, deny_if: { amount_gt: "1" } })) };
const answer = (json, result) => Response.json({ jsonrpc: "2.0", id: json.id, result });
const openEnvelopes = (wallet) => Number(wallet.sql("SELECT COUNT(*) FROM envelopes WHERE state = 0"));
const bySource = (rootInvocation) =>
  new xdr.SorobanAuthorizationEntry({
    credentials: xdr.SorobanCredentials.sorobanCredentialsSourceAccount(),
    rootInvocation,
  });

/** A funded wallet of its own, behind a server whose answers `faults[method]` replaces. */
async function faultyWallet(t) {
  const faults = {};
  const url = await startProxy(
    t,
    dev.info.rpc_url,
    ({ json, forward }) => faults[json.method]?.(json, forward) ?? forward(),
  );
  const wallet = await dev.secondWallet(url);

  t.after(() => wallet.process.stop());
  await stellar.server.requestAirdrop(wallet.address, `${stellar.url}/friendbot`);
  await wallet.json("owner", ["wallet", "trust", "--account", "buyer"]);
  await dev.fund(wallet.address, "10");
  return { wallet, faults, agent: await dev.agent(PAYER, wallet), payee: (await dev.outsider()).address };
}

/** Kills the wallet as it sends a payment, which the network then has or has not. */
async function crash({ wallet, faults, agent, payee }, isDelivered) {
  faults.sendTransaction = async (json, forward) => {
    if (TransactionBuilder.fromXDR(json.params.transaction, stellar.passphrase).operations[0].type === "changeTrust")
      return forward();
    if (isDelivered) await forward();
    await wallet.process.stop("SIGKILL");
    return new Response();
  };
  await assert.rejects(agent.pay(payee, "1", { id: "one" }));
  faults.sendTransaction = undefined;
}

test("a payment is signed to the seventh decimal, inside the Pact, and the SDK accepts the signature", async () => {
  const agent = await dev.agent(PAYER);
  const pay = (amount, options) => agent.authorize(dev.transferTree(agent.address, seller, amount), options);
  const { result, digest } = await pay("0.0000001");

  assert.ok(Keypair.fromPublicKey(agent.address).verify(digest, Buffer.from(result, "base64")));
  assert.equal(verdict(await pay("1.0000001")), "TRANSFER_LIMIT_EXCEEDED");
  assert.equal(verdict(await pay("1", { ledgers: 3_000_000 })), "AUTHORIZATION_OUTLIVES_PACT");
  assert.equal(verdict(await pay("1", { ledgers: -1 })), "AUTHORIZATION_EXPIRED");
  assert.match((await pay("1", { passphrase: "another" })).error.message, /^WRONG_NETWORK: .*passphrase/);
  assert.equal(verdict(await agent.authorize(dev.transferTree(seller, agent.address, "1"))), "WRONG_ACCOUNT");
  assert.equal(verdict(await agent.authorize(dev.transferTree(agent.address, vault, "1"))), "FUNDS_WOULD_BE_STRANDED");
  assert.equal(await agent.spent(), "0.0000001");
});

test("the whole tree is judged, so nothing can hide under a call that the Pact allows", async () => {
  const agent = await dev.agent({
    ...PAYER,
    policies: [...PAYER.policies, { type: "contract_call", when: { target_in: ["vault"] } }],
  });
  const me = agent.address;
  const theft = dev.transferTree(me, seller, "900");
  const depositArgs = [new Address(me).toScVal(), nativeToScVal(units("1"), { type: "i128" })];
  const deposit = (...inner) => invocation(vault, "deposit", depositArgs, inner);
  const pull = (...inner) => dev.transferTree(me, vault, "1", inner);
  const before = await dev.balance(me);

  for (const tree of [
    dev.transferTree(me, seller, "0.1", [theft]),
    deposit(theft),
    deposit(pull(), theft),
    deposit(pull(theft)),
    deposit(),
    invocation(token, "approve", [...dev.transfer(me, seller, "900"), nativeToScVal(9999, { type: "u32" })]),
    invocation(token, "burn", [depositArgs[0], depositArgs[1]]),
    invocation(
      vault,
      "return_payment",
      spec.funcArgsToScVals("return_payment", { task_id: hash("a task"), line: 0, amount: units("1") }),
      [pull()],
    ),
    invocation(Asset.native().contractId(stellar.passphrase), "transfer", dev.transfer(me, seller, "1")),
  ])
    assert.equal(verdict(await agent.authorize(tree)), "UNDECODABLE_REQUEST");
  for (const auth of [
    [bySource(theft)],
    [bySource(deposit(pull(), theft))],
    [bySource(deposit(pull())), bySource(theft)],
  ])
    assert.match(
      (await agent.call(vault, "deposit", depositArgs, { auth })).error.message,
      /also authorises transfer of USDC/,
    );
  assert.equal(await dev.balance(me), before);

  assert.equal(verdict(await agent.authorize(deposit(pull()))), "allowed");
  assert.equal(
    verdict(await agent.call(vault, "deposit", depositArgs, { auth: [bySource(deposit(pull()))] })),
    "allowed",
  );
  assert.deepEqual([before - (await dev.balance(me)), await agent.spent()], [units("1"), "0"]);
});

test("only a Pact that names them pays from the vault, or signs a statement", async () => {
  const agent = await dev.agent({
    budget: "5",
    policies: [{ type: "payment" }, { type: "message", when: { function_in: ["personal_sign"] } }],
  });
  const line = { task_id: `0x${"11".repeat(32)}`, line: 0 };
  const say = (text) => agent.rpc("stellar_signMessage", [agent.address, text]);
  const access = (network) =>
    JSON.stringify({
      domain: { network, vault },
      message: { deadline: 1, node: "x", user: agent.address },
      primaryType: "TaskAccess",
    });

  assert.equal(
    verdict(await agent.authorize(dev.transferTree(vault, seller, "1"), { line })),
    "FUNCTION_NOT_WHITELISTED",
  );
  assert.equal(
    verdict(await agent.authorize(dev.transferTree(agent.address, seller, "1"), { line })),
    "UNDECODABLE_REQUEST",
  );
  assert.equal(verdict(await say(access(stellar.passphrase))), "FUNCTION_NOT_WHITELISTED");
  assert.equal(verdict(await say(access("another"))), "UNDECODABLE_REQUEST");
  assert.equal(verdict(await agent.rpc("stellar_addTrustline")), "METHOD_NOT_ALLOWED");
  assert.equal(verdict(await agent.rpc("eth_sendTransaction", [{}])), "METHOD_NOT_ALLOWED");

  const signature = Buffer.from((await say("Hello, World!")).result, "base64");
  assert.ok(
    Keypair.fromPublicKey(agent.address).verify(hash(Buffer.from("Stellar Signed Message:\nHello, World!")), signature),
  );
});

test("a transfer is sent once for its request id, and charged what its fee came to", async () => {
  const [agent, { address: payee }] = [await dev.agent(PAYER), await dev.outsider()];
  const { result } = await agent.pay(payee, "0.5", { id: "one" });
  const { resultXdr } = await stellar.server.getTransaction(result);
  const gas = async () => units((await dev.json("owner", ["pact", "show", agent.id])).gas.spent);

  assert.equal((await agent.pay(payee, "0.5", { id: "one" })).result, result);
  assert.equal(verdict(await agent.pay(payee, "0.6", { id: "one" })), "REQUEST_ID_REUSED");
  assert.deepEqual([await dev.balance(payee), await agent.spent()], [units("0.5"), "0.5"]);
  await until("the fee", async () => (await gas()) === resultXdr.feeCharged().toBigInt());
  assert.equal(
    verdict(await (await dev.agent({ ...PAYER, gas_budget: "0.0000001" })).pay(payee, "0.5")),
    "GAS_BUDGET_EXCEEDED",
  );
});

test("what is reviewed waits for the owner, and `pact check` and `wallet send` work as on any chain", async () => {
  const agent = await dev.agent({
    budget: { USDC: "5", XLM: "2" },
    policies: [{ type: "transfer", review_if: { always: true } }],
  });
  const { address: payee } = await dev.outsider();
  const check = ["pact", "check", agent.id, "--to", payee];

  await dev.json("owner", ["pact", "approve", (await agent.pay(payee, "1")).error.data.id]);
  assert.equal(verdict(await agent.pay(payee, "1")), "allowed");
  assert.equal((await dev.run("owner", [...check, "--amount", "2 XLM"])).status, 4);
  assert.equal((await dev.run("owner", [...check, "--amount", "3 XLM"])).status, 3);
  assert.equal((await dev.run("owner", [...check, "--payment", "1"])).status, 3);
  for (const amount of ["2", "3 XLM"]) await dev.json("owner", ["wallet", "send", payee, amount, "--account", "buyer"]);
  assert.equal(await dev.balance(payee), units("3"));
  assert.ok((await stellar.server.getAccountEntry(payee)).balance().toBigInt() > units("10002"));
});

test("an authorisation that runs out unused is given back, and one that was used is not", async (t) => {
  const { wallet, agent, payee } = await faultyWallet(t);
  const relayer = await dev.outsider();
  const signer = async (preimage) => ({
    publicKey: agent.address,
    signature: Buffer.from(
      (await agent.rpc("stellar_signAuthEntry", [agent.address, preimage.toXDR("base64")])).result,
      "base64",
    ),
  });

  const last = (await stellar.server.getLatestLedger()).sequence + 50;
  const sign = (amount, to = payee) =>
    authorizeInvocation(signer, last, dev.transferTree(agent.address, to, amount), agent.address, stellar.passphrase);
  await sign("0.25");
  await sign("0.25");
  // A transfer to the issuer shows as a burn.
  for (const to of [payee, dev.info.token.asset.split(":")[1]]) {
    const [args, auth] = [dev.transfer(agent.address, to, "0.25"), [await sign("0.25", to)]];

    await stellar.submit(
      relayer,
      Operation.invokeContractFunction({ contract: token, function: "transfer", args, auth }),
    );
  }
  // Their time has come by the wallet's estimate, but the ledgers have not.
  wallet.sql("UPDATE authorizations SET valid_before_s = 1");
  await until(
    "the wallet to look",
    () => wallet.sql("SELECT COUNT(*) FROM authorizations WHERE valid_before_s > 1").trim() === "2",
  );
  assert.equal(await agent.spent(), "1");
  await stellar.advance({ ledgers: 50 });
  wallet.sql("UPDATE authorizations SET valid_before_s = 1");
  await until("the budget to come back", async () => (await agent.spent()) === "0.5");
  await until("the rest to be judged", () => wallet.sql("SELECT COUNT(*) FROM authorizations").trim() === "0");
  assert.equal(await agent.spent(), "0.5");
});

test("a plan's user cannot send it, since a failure would give back what a second try then spends", async () => {
  const agent = await dev.agent({ budget: "5", policies: [{ type: "payment", when: { function_in: ["Plan"] } }] });
  const plan = {
    user: agent.address,
    orchestrator: seller,
    lines: [{ payee: seller, price: units("1"), kind: 0 }],
    nonce: hash("a nonce"),
    plan_hash: hash("a plan"),
    deadline: BigInt((await stellar.server.getLatestLedger()).closeTime) + 600n,
    stale_after: 1800,
  };
  const { error } = await agent.call(vault, "create_task", spec.funcArgsToScVals("create_task", { plan }));

  assert.match(error.message, /^UNDECODABLE_REQUEST: .*another account sends it/);
  assert.equal(await agent.spent(), "0");
});

test("a replica that lags does not hold up the next transfer, whose bid follows the network's rate", async (t) => {
  const { faults, agent, payee } = await faultyWallet(t);
  const bids = [];
  let stale;

  faults.getLedgerEntries = async (json, forward) => {
    stale ??= (await (await forward()).json()).result;
    return answer(json, stale);
  };
  faults.getFeeStats = (json) => answer(json, { sorobanInclusionFee: { p90: "30000" } });
  faults.sendTransaction = ({ params }, forward) => {
    const sent = xdr.TransactionEnvelope.fromXDR(params.transaction, "base64").v1().tx();

    if (sent.ext().switch()) bids.push(sent.fee() - Number(sent.ext().value().resourceFee()));
    return forward();
  };
  for (let count = 0; count < 3; count++) assert.equal(verdict(await agent.pay(payee, "1")), "allowed");
  assert.deepEqual([await dev.balance(payee), new Set(bids)], [units("3"), new Set([60000])]);
});

test("a transfer that a stranger sends in a fee bump, under another hash, stays charged", async (t) => {
  const { wallet, faults, agent, payee } = await faultyWallet(t);
  const stranger = await stellar.account();

  await until("the trustline to settle", () => openEnvelopes(wallet) === 0);
  faults.sendTransaction = async (json) => {
    const inner = TransactionBuilder.fromXDR(json.params.transaction, stellar.passphrase);
    const bump = TransactionBuilder.buildFeeBumpTransaction(stranger, inner.fee, inner, stellar.passphrase);

    bump.sign(stranger);
    await stellar.server.sendTransaction(bump);
    return answer(json, { status: "TRY_AGAIN_LATER" });
  };
  const { result } = await agent.pay(payee, "1");
  await stellar.advance({ seconds: 100 });
  await until("the transfer to settle", () => openEnvelopes(wallet) === 0);

  assert.equal((await agent.rpc("getTransaction", { hash: result })).result.feeBump, true);
  assert.deepEqual([await dev.balance(payee), await agent.spent()], [units("1"), "1"]);
});

test("a stranger's payment is relayed only while it costs little, and our own may cost more", async (t) => {
  const { wallet, faults, agent, payee } = await faultyWallet(t);
  const relayer = await dev.agent({ policies: [{ type: "contract_call", when: { target_in: ["USDC"] } }] }, wallet);
  const payer = await dev.outsider("1");
  const last = (await stellar.server.getLatestLedger()).sequence + 50;
  const tree = dev.transferTree(payer.address, payee, "1");
  const auth = [await authorizeInvocation(payer, last, tree, undefined, stellar.passphrase)];
  const relay = () => relayer.call(token, "transfer", dev.transfer(payer.address, payee, "1"), { auth });

  faults.simulateTransaction = async (json, forward) => {
    const { result } = await (await forward()).json();
    const data = new SorobanDataBuilder(result.transactionData).setResourceFee(units("0.6")).build();

    return answer(json, { ...result, transactionData: data.toXDR("base64") });
  };
  assert.equal(verdict(await relay()), "FEE_ABOVE_CEILING");
  assert.equal(verdict(await agent.pay(payee, "1")), "allowed");
  faults.simulateTransaction = undefined;
  assert.equal(verdict(await relay()), "allowed");
  assert.equal(await dev.balance(payee), units("2"));
});

for (const isDelivered of [false, true])
  for (const seconds of [0, 100])
    test(`killed ${isDelivered ? "after" : "before"} the network has a transfer, and back ${seconds} s later, it pays once`, async (t) => {
      const scene = await faultyWallet(t);
      const { wallet, agent, payee } = scene;

      await crash(scene, isDelivered);
      await stellar.advance({ seconds });
      await wallet.serve();
      await until("the payment", async () => {
        const { result } = await agent.pay(payee, "1", { id: "one" });
        return (await stellar.server.getTransaction(result)).status === "SUCCESS";
      });
      await agent.pay(payee, "0.5");
      assert.deepEqual([await dev.balance(payee), await agent.spent()], [units("1.5"), "1.5"]);
    });

test("when the server has forgotten the ledgers that would show, nothing is sent again or given back", async (t) => {
  const scene = await faultyWallet(t);
  const { wallet, faults, agent, payee } = scene;

  await crash(scene, true);
  await stellar.advance({ seconds: 100 });
  faults.getTransaction = async (json, forward) => {
    const { result } = await (await forward()).json();
    return answer(json, { ...result, status: "NOT_FOUND", oldestLedgerCloseTime: result.latestLedgerCloseTime });
  };
  await wallet.serve();
  const { result } = await agent.pay(payee, "1", { id: "one" });
  await until(
    "the verdict",
    async () => verdict(await agent.rpc("getTransaction", { hash: result })) === "TRANSACTION_UNKNOWN",
  );
  assert.deepEqual([await dev.balance(payee), await agent.spent()], [units("1"), "1"]);
});

test("a busy server is asked again with the same bytes, and archived entries are restored", async (t) => {
  const { faults, agent, payee } = await faultyWallet(t);
  const sent = [];

  await agent.pay(payee, "1");
  await until("the transfer to settle", async () => (await agent.rpc("tallyrod_getPact")).result.gas.spent < 0.003);
  faults.sendTransaction = (json, forward) =>
    sent.push(json.params.transaction) < 3 ? answer(json, { status: "TRY_AGAIN_LATER" }) : forward();
  // As a server from before protocol 23 does, it asks for the entries that a call would restore to be restored first.
  faults.simulateTransaction = async (json, forward) => {
    const { result } = await (await forward()).json();
    const data = xdr.SorobanTransactionData.fromXDR(result.transactionData, "base64");

    if (!data.ext().switch()) return answer(json, result);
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
  };
  await stellar.advance({ ledgers: 4_000_000 });
  assert.equal(verdict(await agent.pay(payee, "1")), "allowed");
  assert.deepEqual(
    [...new Set(sent)].map((one) => TransactionBuilder.fromXDR(one, stellar.passphrase).operations[0].type).slice(-2),
    ["restoreFootprint", "invokeHostFunction"],
  );
  assert.equal(await dev.balance(payee), units("2"));
});

test("bad input is named, and nothing stays charged", async (t) => {
  const wallet = await dev.secondWallet();
  const [agent, unfunded] = [await dev.agent(PAYER), await dev.agent(PAYER, wallet)];
  const untrusting = (await stellar.account()).publicKey();
  const network = JSON.parse(readFileSync(dev.info.network, "utf8"));
  const elsewhere = scratchFile("network.json", {
    ...network,
    passphrase: "Another",
    token: { asset: network.token.asset },
  });
  const send = (to) => ["wallet", "send", to, "1", "--account", "buyer"];
  t.after(() => wallet.process.stop());

  assert.match(
    (await agent.pay(untrusting, "1")).error.message,
    new RegExp(`^TRUSTLINE_MISSING: ${untrusting} has no trustline`),
  );
  assert.match(
    (await unfunded.pay(seller, "1")).error.message,
    new RegExp(`^ACCOUNT_NOT_FUNDED: the account ${wallet.address}`),
  );
  assert.deepEqual([await agent.spent(), await unfunded.spent()], ["0", "0"]);
  for (const [args, code, words] of [
    [send(`${seller.slice(0, -1)}${seller.endsWith("A") ? "B" : "A"}`), "BAD_ADDRESS", /checksum/],
    [send(Keypair.random().publicKey()), "ACCOUNT_NOT_FUNDED", /does not exist/],
    [send(`0x${"ab".repeat(20)}`), "BAD_ADDRESS", /an EVM address/],
    [["wallet", "send", seller, "0.00000001", "--account", "buyer"], "BAD_AMOUNT", /7/],
    [["wallet", "balance", "--network", elsewhere], "WRONG_NETWORK", /and not "Another"/],
    [["job", "list"], "WRONG_CHAIN", /needs an EVM chain/],
  ]) {
    const refusal = await dev.refusal("owner", args);

    assert.equal(refusal.code, code, refusal.detail);
    assert.match(refusal.detail, words);
  }
  assert.equal((await wallet.refusal("owner", ["wallet", "trust", "--account", "buyer"])).code, "ACCOUNT_NOT_FUNDED");
  assert.equal((await wallet.json("owner", ["wallet", "balance"])).accounts[0].balance, "0");
});
