// Paid calls on Stellar, against x402's own client, seller and facilitator.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, test } from "node:test";
import {
  Account,
  authorizeEntry,
  authorizeInvocation,
  contract,
  Horizon,
  hash,
  Keypair,
  Operation,
  scValToNative,
  TransactionBuilder,
} from "@stellar/stellar-sdk";
import { x402Facilitator } from "@x402/core/facilitator";
import { HTTPFacilitatorClient } from "@x402/core/server";
import { paymentMiddleware, x402ResourceServer } from "@x402/express";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { createEd25519Signer } from "@x402/stellar";
import { ExactStellarScheme as Buying } from "@x402/stellar/exact/client";
import { ExactStellarScheme as Settling } from "@x402/stellar/exact/facilitator";
import { ExactStellarScheme as Selling } from "@x402/stellar/exact/server";
import express from "express";
import { decode, startGate, startUpstream } from "../support/gate.mjs";
import { startProxy } from "../support/proxy.mjs";
import { startStellarDev, units } from "./local-chain.mjs";
import { signLine, spec } from "./soroban-vault.mjs";

const NETWORK = "stellar:testnet";

// The library would ask the real test network how long its ledgers take. Without an answer it takes 5 seconds.
Horizon.Server.prototype.ledgers = () => {
  throw new Error("tests stay on this machine");
};

// Its client has no setting for an RPC server without TLS.
const { build } = contract.AssembledTransaction;
contract.AssembledTransaction.build = (options) => build({ ...options, allowHttp: true });

const dev = await startStellarDev();
const { stellar } = dev;
const rpcConfig = { url: dev.info.rpc_url };
after(dev.stop);

const signerOf = (keypair) => createEd25519Signer(keypair.secret(), NETWORK);
const fetchAs = (signer, through = fetch) => {
  const client = new x402Client().register(NETWORK, new Buying(signer, rpcConfig));

  client.setSpendControls?.(false);
  return wrapFetchWithPayment(through, client);
};
const buy = (url, ...flags) => ["pay", url, "--max", "0.25", ...flags];
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64");

async function listen(t, app) {
  const server = app.listen(0, "127.0.0.1");

  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function officialFacilitator(t, options) {
  const scheme = new Settling([signerOf(await stellar.account())], { rpcConfig, ...options });
  const facilitator = new x402Facilitator().register(NETWORK, scheme);
  const app = express().use(express.json());

  for (const step of ["verify", "settle"])
    app.post(`/${step}`, async ({ body }, reply) =>
      reply.json(await facilitator[step](body.paymentPayload, body.paymentRequirements)),
    );
  return listen(
    t,
    app.get("/supported", (_, reply) => reply.json(facilitator.getSupported())),
  );
}

function officialSeller(t, facilitatorUrl, payTo) {
  // The Stellar package is older than the middleware, which asks each scheme in what order it verifies and settles.
  const scheme = Object.assign(new Selling(), {
    defaultAssetTransferMethod: "entry",
    paymentFlows: { entry: { supported: ["authorization"], default: "authorization" } },
  });
  const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitatorUrl })).register(NETWORK, scheme);
  const price = { amount: String(units("0.25")), asset: dev.info.token.address };
  const routes = { "GET /": { accepts: { scheme: "exact", network: NETWORK, price, payTo } } };

  return listen(
    t,
    express()
      .use(paymentMiddleware(routes, server))
      .get("/", (_, reply) => reply.send("the goods")),
  );
}

async function stall(t, ...flags) {
  const [upstream, { address: payee }] = [await startUpstream(t), await dev.outsider()];
  const gate = await startGate(t, dev, ["--upstream", upstream.url, "--price", "0.25", "--pay-to", payee, ...flags]);
  const assertTally = async (calls, payments) =>
    assert.deepEqual([upstream.calls.length, await dev.balance(payee)], [calls, BigInt(payments) * units("0.25")]);

  return { gate, upstream, payee, assertTally };
}

const transferWith = (auth, ...terms) =>
  Operation.invokeContractFunction({
    contract: dev.info.token.address,
    function: "transfer",
    args: dev.transfer(...terms),
    auth,
  });
const envelopeOf = (operation) =>
  new TransactionBuilder(new Account("G".padEnd(53, "A").concat("WHF"), "0"), { fee: "0", networkPassphrase: "unused" })
    .addOperation(operation)
    .setTimeout(0)
    .build()
    .toXDR();

async function present(gate, transaction) {
  const [accepted] = decode((await fetch(gate.url)).headers.get("payment-required")).accepts;

  return fetch(gate.url, {
    headers: { "PAYMENT-SIGNATURE": encode({ x402Version: 2, accepted, payload: { transaction } }) },
  });
}

/** A payment by hand, from the SDK. */
async function envelopeFrom(payer, to, amount, { ledgers = 60, passphrase = stellar.passphrase, inner } = {}) {
  const last = (await stellar.server.getLatestLedger()).sequence + ledgers;
  const auth = [
    await authorizeInvocation(payer, last, dev.transferTree(payer.address, to, amount, inner), undefined, passphrase),
  ];

  return envelopeOf(transferWith(auth, payer.address, to, amount));
}

test("x402's client pays our gate, and the same payment gets the same reply without paying again", async (t) => {
  const { gate, assertTally } = await stall(t);
  const payer = await dev.outsider("1");
  const sent = [];
  const reply = await fetchAs(signerOf(payer), (request) => fetch(sent[sent.push(request.clone()) - 1].clone()))(
    gate.url,
  );
  const receipt = decode(reply.headers.get("payment-response"));

  assert.deepEqual([await reply.text(), receipt.payer, receipt.network], ["the goods", payer.address, NETWORK]);
  assert.equal((await stellar.server.getTransaction(receipt.transaction)).status, "SUCCESS");
  assert.equal(await (await fetch(sent.at(-1))).text(), "the goods");
  assert.equal((await fetch(`${gate.url}/other`, { headers: sent.at(-1).headers })).status, 402);
  await assertTally(1, 1);
});

test("x402's client comes under a Pact with a signer of three lines", async (t) => {
  const { gate, assertTally } = await stall(t);
  const agent = await dev.agent({ budget: "0.3", policies: [{ type: "payment" }] });
  const signAuthEntry = async (preimage) => {
    const { result, error } = await agent.rpc("stellar_signAuthEntry", [agent.address, preimage]);
    return result ? { signedAuthEntry: result } : Promise.reject(new Error(error.message));
  };
  const paidFetch = fetchAs({ address: agent.address, signAuthEntry });

  assert.equal(await (await paidFetch(gate.url)).text(), "the goods");
  await assert.rejects(paidFetch(gate.url), /BUDGET_EXCEEDED/);
  await assertTally(1, 1);
});

test("`pay` pays a seller and a facilitator that are built on x402's library", async (t) => {
  const { address: payee } = await dev.outsider();
  const bought = await dev.json("buyer", buy(await officialSeller(t, await officialFacilitator(t), payee)));

  assert.deepEqual([bought.body, await dev.balance(payee)], ["the goods", units("0.25")]);
});

test("x402's seller settles through our facilitator", async (t) => {
  const facilitator = dev.start("seller", ["facilitator", "--listen", "127.0.0.1:0"]);
  const [payer, { address: payee }] = [await dev.outsider("1"), await dev.outsider()];

  await facilitator.logged(/is serving/);
  const url = await officialSeller(t, facilitator.stderr().match(/serving at (\S+),/)[1], payee);
  assert.equal(await (await fetchAs(signerOf(payer))(url)).text(), "the goods");
  assert.equal(await dev.balance(payee), units("0.25"));
});

test("our gate settles through x402's facilitator, which may send it in a fee bump", async (t) => {
  for (const options of [{}, { feeBumpSigner: signerOf(await stellar.account()) }]) {
    const { gate, assertTally } = await stall(t, "--facilitator", await officialFacilitator(t, options));

    assert.equal((await dev.json("buyer", buy(gate.url))).body, "the goods");
    await assertTally(1, 1);
  }
});

test("a facilitator is told how long the offer lasts", async (t) => {
  const { gate, assertTally } = await stall(
    t,
    "--facilitator",
    await officialFacilitator(t),
    "--upstream-timeout",
    "5m",
  );

  assert.equal((await dev.json("buyer", buy(gate.url))).body, "the goods");
  await assertTally(1, 1);
});

test("a list of payees from another chain is refused", async () => {
  const { code } = await dev.refusal("seller", [
    "facilitator",
    "--listen",
    "127.0.0.1:0",
    "--payees",
    `0x${"ab".repeat(20)}`,
  ]);

  assert.equal(code, "BAD_ADDRESS");
});

test("a payment counts in whatever envelope a facilitator sends it", async (t) => {
  const sender = await stellar.account();
  const app = express().use(express.json());

  app.get("/supported", (_, reply) => reply.json({ kinds: [{ x402Version: 2, scheme: "exact", network: NETWORK }] }));
  app.post("/verify", (_, reply) => reply.json({ isValid: true }));
  app.post("/settle", async ({ body }, reply) => {
    const [{ func, auth }] = TransactionBuilder.fromXDR(
      body.paymentPayload.payload.transaction,
      stellar.passphrase,
    ).operations;
    const built = new TransactionBuilder(await stellar.server.getAccount(sender.publicKey()), {
      fee: "100",
      networkPassphrase: stellar.passphrase,
    })
      .addOperation(Operation.invokeHostFunction({ func, auth, source: sender.publicKey() }))
      .setLedgerbounds(1, 0)
      .setTimeout(0)
      .build();
    const prepared = await stellar.server.prepareTransaction(built);

    prepared.sign(sender);
    reply.json({ success: true, network: NETWORK, transaction: (await stellar.server.sendTransaction(prepared)).hash });
  });
  const { gate, assertTally } = await stall(t, "--facilitator", await listen(t, app));

  assert.equal((await dev.json("buyer", buy(gate.url))).body, "the goods");
  await assertTally(1, 1);
});

test("an MPP charge is offered and paid as the Stellar draft says", async (t) => {
  const { gate, payee, assertTally } = await stall(t, "--protocols", "mpp-charge");
  const payer = await dev.outsider("1");
  const offer = (await fetch(gate.url)).headers.get("www-authenticate");
  const challenge = Object.fromEntries([...offer.matchAll(/(\w+)="([^"]*)"/g)].map(([, ...pair]) => pair));
  const credential = {
    challenge,
    payload: { type: "transaction", transaction: await envelopeFrom(payer, payee, "0.25") },
    source: `did:pkh:${NETWORK}:${payer.address}`,
  };
  const reply = await fetch(gate.url, {
    headers: { Authorization: `Payment ${Buffer.from(JSON.stringify(credential)).toString("base64url")}` },
  });
  const { method, reference } = decode(reply.headers.get("payment-receipt"));

  assert.deepEqual([challenge.method, challenge.intent, method], ["stellar", "charge", "stellar"]);
  assert.deepEqual(decode(challenge.request), {
    amount: "2500000",
    currency: dev.info.token.address,
    recipient: payee,
    methodDetails: { network: NETWORK, feePayer: true },
  });
  assert.equal((await stellar.server.getTransaction(reference)).status, "SUCCESS");
  assert.equal((await dev.json("buyer", buy(gate.url))).payment.protocol, "mpp-charge");
  await assertTally(2, 2);
});

test("a payment that is wrong is told why, and runs nothing", async (t) => {
  const { gate, payee, assertTally } = await stall(t);
  const [payer, poor] = [await dev.outsider("1"), await dev.outsider("0.1")];
  const [untrusting, ghost] = [await stellar.account(), Keypair.random()];

  for (const [terms, words] of [
    [[payer, payee, "0.2"], /must be of 2500000/],
    [[payer, poor.address, "0.25"], /but must be to/],
    [[payer, payee, "0.25", { ledgers: -1 }], /authorisation of G\w+ has expired/],
    [[payer, payee, "0.25", { ledgers: 3 }], /must last until ledger/],
    [[payer, payee, "0.25", { passphrase: "another" }], /another network's passphrase/],
    [[payer, payee, "0.25", { inner: [dev.transferTree(payer.address, poor.address, "1")] }], /of that transfer alone/],
    [[payer, payee, "0.25", { ledgers: 200_000 }], /must end within/],
    [[poor, payee, "0.25"], /balance/],
    [
      [Object.assign(ghost, { address: ghost.publicKey() }), payee, "0.25"],
      new RegExp(`${ghost.address} does not exist`),
    ],
    [[Object.assign(untrusting, { address: untrusting.publicKey() }), payee, "0.25"], /has no trustline/],
  ]) {
    const reply = await present(gate, await envelopeFrom(...terms));

    assert.ok([400, 402].includes(reply.status));
    assert.match((await reply.json()).detail, words);
  }
  await assertTally(0, 0);
});

test("while the upstream runs, a payment that another sends counts, and one whose nonce goes elsewhere is refused", async (t) => {
  const { gate, upstream, payee, assertTally } = await stall(t);
  const [payer, sender] = [await dev.outsider("1"), await stellar.account()];

  for (const [to, status] of [
    [payee, 200],
    [payer.address, 402],
  ]) {
    const transaction = await envelopeFrom(payer, payee, "0.25", { ledgers: 100_000 });
    const [entry] = TransactionBuilder.fromXDR(transaction, stellar.passphrase).operations[0].auth;
    const last = entry.credentials().address().signatureExpirationLedger();

    entry.rootInvocation(dev.transferTree(payer.address, to, "0.25"));
    const auth = [await authorizeEntry(entry, payer, last, stellar.passphrase)];
    upstream.answer = (_, response) =>
      stellar.submit(sender, transferWith(auth, payer.address, to, "0.25")).then(() => response.end("the goods"));

    assert.equal((await present(gate, transaction)).status, status);
  }
  await assertTally(2, 1);
});

test("one line of the vault buys one request, under however many nonces", async (t) => {
  const { gate, upstream, payee, assertTally } = await stall(t);
  const [owner, vault] = [await dev.outsider("1"), { address: dev.address("vault") }];
  const call = (name, args) => stellar.invoke(owner, vault.address, name, spec.funcArgsToScVals(name, args));
  const parties = { user: owner.address, orchestrator: owner.address };
  const lines = [{ payee, price: units("0.25"), kind: 1 }];
  const plan = {
    ...parties,
    lines,
    nonce: hash("one"),
    plan_hash: hash("one"),
    deadline: 2n ** 40n,
    stale_after: 1800,
  };

  await call("deposit", { user: owner.address, amount: units("1") });
  await call("register_orchestrator", parties);
  const id = scValToNative((await call("create_task", { plan })).returnValue);
  const terms = [vault.address, payee, "0.25"];
  const pay = async () =>
    present(
      gate,
      envelopeOf(transferWith([await signLine(stellar, vault, owner, id, 0, dev.transferTree(...terms))], ...terms)),
    );
  upstream.answer = (_, response) => setTimeout(() => response.end("the goods"), 1000);

  assert.deepEqual((await Promise.all([pay(), pay(), pay()])).map(({ ok }) => ok).sort(), [false, false, true]);
  await assertTally(1, 1);
});

test("a seller with no trustline is named before anything is signed", async (t) => {
  const [upstream, payee] = [await startUpstream(t), (await stellar.account()).publicKey()];
  const gate = await startGate(t, dev, ["--upstream", upstream.url, "--price", "0.25", "--pay-to", payee]);
  const agent = await dev.agent({ budget: "1", policies: [{ type: "payment" }] });
  const { code, detail } = await dev.refusal("buyer", buy(gate.url), { env: { TALLYROD_PACT_TOKEN: agent.token } });

  await gate.process.logged(/the gate cannot be paid yet/);
  assert.deepEqual([code, detail.includes(payee), await agent.spent()], ["TRUSTLINE_MISSING", true, "0"]);
});

test("a gate that is killed as it settles still serves the payment, once", async (t) => {
  let gate;
  let hasKilled = false;
  const wallet = await startProxy(t, dev.info.wallet_url, async ({ json, forward }) => {
    const reply = await forward();

    if (json.method === "stellar_sendTransaction" && !hasKilled) {
      hasKilled = true;
      await gate.kill();
      await gate.restart();
    }
    return reply;
  });
  const shop = await stall(t, "--wallet-url", wallet);

  gate = shop.gate;
  assert.equal((await dev.json("buyer", buy(gate.url))).body, "the goods");
  assert.ok(hasKilled);
  await shop.assertTally(1, 1);
});
