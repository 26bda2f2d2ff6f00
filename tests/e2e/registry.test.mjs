// The registry of agents: who may list, what a search finds, whose feedback counts, and a second node that has only the chain.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { createWalletClient, erc20Abi, http, parseEventLogs } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { foundry } from "viem/chains";
import { startDev } from "../support/dev.mjs";
import { artifact } from "../support/foundry.mjs";
import { startGate } from "../support/gate.mjs";
import { marketOn } from "../support/market.mjs";
import { outsiderOn } from "../support/outsider.mjs";
import { feedback, manifestOf, statement } from "../support/registry.mjs";
import { assertRefused, request, succeeded } from "../support/rest.mjs";
import { scratchFile, scratchFolder, until } from "../support/tallyrod.mjs";
import { randomHash, units } from "../support/wallet.mjs";

const dev = await startDev();
const market = marketOn(dev);
const node = dev.info.node_url;
after(() => dev.stop());

const newAccount = () => privateKeyToAccount(generatePrivateKey());
const publish = (body) => request(`${node}/registry/agents`, { body });
const rate = (body) => request(`${node}/feedback`, { body });
const show = (address, at = node) => request(`${at}/registry/agents/${address}`);
const search = (query) => succeeded(request(`${node}/registry/agents`, { query }));
const names = async (query) => (await search(query)).agents.map(({ name }) => name);
const reputationOf = async (address, at) => (await show(address, at)).body.reputation;

async function listed(changes, options) {
  const account = newAccount();
  await succeeded(publish(await statement(dev, account, manifestOf(changes), options)));
  return account;
}

async function newPayer() {
  const { account } = await outsiderOn(dev);
  const wallet = createWalletClient({ account, chain: foundry, transport: http(dev.info.rpc_url) });

  async function pay(to, amount = "0.01") {
    const call = { address: dev.info.token.address, abi: erc20Abi, functionName: "transfer" };
    const hash = await wallet.writeContract({ ...call, args: [to, units(amount)] });
    await dev.chain.waitForTransactionReceipt({ hash });
    return hash;
  }
  const payAndRate = async (to, verdict) => succeeded(rate(await feedback(dev, account, to, await pay(to), verdict)));
  return { account, wallet, pay, payAndRate };
}

const identity = { address: dev.info.contracts.identity_registry, abi: artifact("IdentityRegistry").abi };
const register = ({ wallet }, file) =>
  wallet.writeContract({ ...identity, functionName: "register", args: [`data:application/json;base64,${btoa(file)}`] });

/** A node that has heard of nothing but the chain. */
async function startOtherNode(t, folder = scratchFolder()) {
  const process = dev.start("buyer", ["node", "--listen", "127.0.0.1:0", "--state-dir", folder]);
  t.after(() => process.stop());
  await process.logged(/is serving at/);
  return { process, folder, url: process.stderr().match(/is serving at (\S+)/)[1] };
}

test("only its own address can list, change or remove an agent, and nothing can be replayed", async () => {
  const [agent, stranger] = [newAccount(), newAccount()];
  const first = await statement(dev, agent, manifestOf({ name: "First" }));
  assert.equal((await succeeded(publish(first))).name, "First");
  assert.equal((await publish(first)).status, 200);

  for (const manifest of [manifestOf({ name: "Forged" }), null]) {
    const forged = { ...(await statement(dev, stranger, manifest)), agent: agent.address };
    await assertRefused(publish(forged), 400, "BAD_SIGNATURE");
  }
  await assertRefused(publish({ ...first, live_until: first.live_until + 1 }), 400, "BAD_SIGNATURE");
  await succeeded(publish(await statement(dev, agent, manifestOf({ name: "Second" }))));
  await assertRefused(publish(first), 409, "MANIFEST_OUTDATED");
  assert.equal((await dev.json("buyer", ["registry", "show", agent.address])).name, "Second");

  await succeeded(publish(await statement(dev, agent, null)));
  await assertRefused(publish(first), 409, "MANIFEST_OUTDATED");
  await assertRefused(show(agent.address), 404, "AGENT_NOT_FOUND");
});

test("a bad manifest is refused by its field", async () => {
  const agent = newAccount();
  const faults = [
    [{ price: "0" }, "document.price"],
    [{ capabilities: [] }, "document.capabilities"],
    [{ capabilities: ["a,b"] }, "document.capabilities[0]"],
    [{ endpoint: "file:///etc/passwd" }, "document.endpoint"],
    [{ protocols: ["cheque"] }, "document.protocols[0]"],
    [{ unit: "line", units_max: 5 }, "document.protocols"],
    [{ description: "x".repeat(3000) }, "document"],
    [{}, "live_until", { lifeS: 31 * 86400 }],
    [{}, "issued_at_ms", { issuedAtMs: Date.now() + 3_600_000 }],
  ];
  for (const [changes, field, options] of faults) {
    const { status, body } = await publish(await statement(dev, agent, manifestOf(changes), options));
    assert.equal(status, 400);
    assert.ok(body.detail.startsWith(`${field}:`), body.detail);
  }
});

test("a search matches whole tags in any case, and filters by price, protocol, life and reputation", async () => {
  await listed({ name: "cheap", capabilities: ["Translate", "french"], price: "0.01" });
  const dear = await listed({ name: "dear", capabilities: ["translate"], price: "2", protocols: ["mpp-charge"] });
  await listed({ name: "near", capabilities: ["translated"] });
  await listed({ name: "gone", capabilities: ["translate"] }, { lifeS: 0 });
  const stream = { unit: "line", units_max: 300, protocols: ["mpp-session"] };
  await listed({ name: "stream", capabilities: ["translate"], ...stream });
  await (await newPayer()).payAndRate(dear.address, { rating: 5 });

  assert.deepEqual(await names({ capability: "TRANSLATE" }), ["dear", "cheap", "stream"]);
  assert.deepEqual(await names({ capability: "translate, French" }), ["cheap"]);
  assert.deepEqual(await names({ capability: "trans" }), []);
  assert.deepEqual(await names({ capability: "translate", price_max: "2" }), ["dear", "cheap"]);
  assert.deepEqual(await names({ capability: "translate", protocol: "mpp-charge" }), ["dear"]);
  assert.deepEqual(await names({ capability: "translate", reputation_min: 51 }), ["dear"]);
  assert.deepEqual(await names({ capability: "translate", all: true }), ["dear", "cheap", "gone", "stream"]);
  await assertRefused(request(`${node}/registry/agents?limit=0`), 400, "BAD_NUMBER", "limit");

  const flags = ["registry", "search", "--capability", "translate", "--limit", "2"];
  const first = await dev.json("buyer", flags);
  const second = await dev.json("buyer", [...flags, "--cursor", first.next_cursor]);
  assert.deepEqual(
    [...first.agents, ...second.agents].map(({ name }) => name),
    ["dear", "cheap", "stream"],
  );
  assert.equal(second.next_cursor, null);
  assert.match((await dev.run("buyer", flags)).stdout, /dear: translate\n.*cheap: translate, french\nFor more/);
});

test("feedback counts once, from the payer of a settled payment to that agent", async () => {
  const [agent, other] = [await listed(), await listed()];
  const [payer, stranger] = [await newPayer(), newAccount()];
  const paid = await payer.pay(agent.address, "0.25");
  const send = async (...args) => rate(await feedback(dev, ...args));

  await assertRefused(send(stranger, agent.address, paid, { rating: 1 }), 400, "NOT_THE_PAYER");
  await assertRefused(send(agent, agent.address, paid, { rating: 5 }), 400, "NOT_THE_PAYER");
  await assertRefused(send(payer.account, other.address, paid, { rating: 5 }), 400, "NOT_THE_PAYER");
  const nothing = await payer.pay(agent.address, "0");
  await assertRefused(send(payer.account, agent.address, nothing, { rating: 5 }), 400, "NOT_THE_PAYER");
  await assertRefused(send(payer.account, agent.address, randomHash(), { rating: 5 }), 409, "PAYMENT_UNCONFIRMED");
  const own = await payer.pay(payer.account.address);
  await assertRefused(send(payer.account, payer.account.address, own, { rating: 5 }), 400, "OWN_FEEDBACK");
  for (const verdict of [{ rating: 0 }, { rating: 6 }, { success: false, rating: 5 }])
    await assertRefused(send(payer.account, agent.address, paid, verdict), 400, "BAD_FIELD", "rating");
  const honest = await feedback(dev, payer.account, agent.address, paid, { rating: 4, latency_ms: 2000 });
  await assertRefused(rate({ ...honest, rating: 5 }), 400, "BAD_SIGNATURE");
  assert.equal((await reputationOf(agent.address)).jobs, 0);

  const replies = await Promise.all([rate(honest), rate(honest), rate(honest)]);
  assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409, 409]);
  const respelled = `0x${paid.slice(2).toUpperCase()}`;
  await assertRefused(send(payer.account, agent.address, respelled, { rating: 5 }), 409, "ALREADY_RATED");
  assert.deepEqual(await reputationOf(agent.address), {
    ...{ score: 80, capped_score: 80, jobs: 1, successes: 1 },
    ...{ quality: 4, latency_ms: 2000, payers: 1, volume: "0.25" },
  });
});

test("a bought score shows as one payer, is capped, and is nothing to a user who picks the raters", async () => {
  const cheat = await listed({ name: "cheat", capabilities: ["cap"] });
  const honest = await listed({ name: "honest", capabilities: ["cap"] });
  const [puppet, customer] = [await newPayer(), await newPayer()];
  for (let i = 0; i < 20; i++) await puppet.payAndRate(cheat.address, { rating: 5 });
  await customer.payAndRate(cheat.address, { success: false, rating: 1 });
  await customer.payAndRate(honest.address, { rating: 4 });

  const { score, capped_score, payers, volume } = await reputationOf(cheat.address);
  assert.deepEqual([score, capped_score, payers, volume], [91, 80, 2, "0.21"]);
  assert.deepEqual(await names({ capability: "cap" }), ["cheat", "honest"]);
  const trusting = await search({ capability: "cap", trusted_raters: customer.account.address });
  assert.deepEqual(
    trusting.agents.map(({ name, reputation }) => [name, reputation.score]),
    [
      ["honest", 83],
      ["cheat", 22],
    ],
  );
  assert.deepEqual(await names({ trusted_agents: honest.address }), ["honest"]);
});

test("a job's outcome counts by itself, and its client adds the rating", async () => {
  const provider = dev.address("provider-a");
  const token = (await dev.json("owner", ["pact", "create", "examples/pacts/seller.json", "--account", "provider-a"]))
    .token;
  await dev.json("provider-a", ["registry", "publish", "examples/manifest.json"], {
    env: { TALLYROD_PACT_TOKEN: token },
  });
  const jobsAre = (count) => until(`${count} jobs`, async () => (await reputationOf(provider)).jobs === count);
  const rateJob = (name, id) => [
    name,
    ["registry", "feedback", provider, `job:${id}`, "--rating", "4", "--patience", "0s"],
  ];

  const good = await market.submitted();
  assert.equal((await dev.refusal(...rateJob("client", good))).code, "PAYMENT_UNCONFIRMED");
  await market.decide(good, "--approve");
  await market.settle(good);
  await jobsAre(1);
  assert.equal((await reputationOf(provider)).quality, null);
  assert.equal((await dev.refusal(...rateJob("buyer", good))).code, "PAYMENT_UNCONFIRMED");
  const { jobs, quality, volume } = (await dev.json(...rateJob("client", good))).reputation;
  assert.deepEqual([jobs, quality, volume], [1, 4, "5"]);
  assert.equal((await dev.refusal(...rateJob("client", good))).code, "ALREADY_RATED");

  const bad = await market.submitted();
  await market.decide(bad, "--reject");
  await market.settle(bad);
  await market.settle(await market.accepted());
  await jobsAre(3);
  const ended = await reputationOf(provider);
  assert.deepEqual([ended.successes, ended.quality, ended.volume], [1, 2, "5"]);
});

test("a gate lists itself, and its buyer rates a transfer and a channel", async (t) => {
  const seller = dev.address("seller");
  const wordy = ["--exec", "true", "--price", "1", "--capabilities", "a", "--description", "word ".repeat(500)];
  assert.equal((await dev.refusal("seller", ["gate", "--listen", "127.0.0.1:0", ...wordy])).code, "MANIFEST_TOO_LARGE");
  const gate = await startGate(t, dev, ["--exec", "wc -w", "--price", "0.02", "--capabilities", "Counting"]);
  await gate.process.logged(/is in the registry/);
  const [agent] = (await search({ capability: "counting" })).agents;
  assert.deepEqual([agent.address, agent.endpoint, agent.price], [seller, `${gate.url}/`, "0.02"]);

  const pay = (...flags) => dev.json("buyer", ["pay", agent.endpoint, "--max", "1", "-d", "a b", ...flags]);
  const rateFor = (payment, ...flags) => dev.json("buyer", ["registry", "feedback", seller, payment, ...flags]);
  await rateFor((await pay()).payment.transaction, "--rating", "5");
  const { channel } = (await pay("--protocols", "mpp-session")).payment;
  await dev.json("buyer", ["pay", "close", channel]);
  const { jobs, successes, volume } = (await rateFor(`channel:${channel}`, "--failed")).reputation;
  assert.deepEqual([jobs, successes, volume], [2, 1, "0.04"]);
});

test("another node rebuilds agents and feedback from the ERC-8004 registries, and keeps them", async (t) => {
  const seller = dev.address("seller");
  const manifest = JSON.parse(readFileSync("examples/manifest.json", "utf8"));
  const publishAs = (name) =>
    dev.json("seller", ["registry", "publish", scratchFile("manifest.json", { ...manifest, name }), "--on-chain"]);
  const payer = await newPayer();
  for (const file of ["not JSON", '{"name":"Another maker"}', '{"tallyrod":{"agent":1}}']) await register(payer, file);

  const { logs } = await dev.chain.getTransactionReceipt({ hash: (await publishAs("Old")).transaction });
  const { agentId } = parseEventLogs({ ...identity, logs, eventName: "Registered" })[0].args;
  await publishAs("New");
  const uri = await dev.chain.readContract({ ...identity, functionName: "tokenURI", args: [agentId] });
  const file = await (await fetch(uri)).json();
  assert.deepEqual([file.name, file.x402Support, file.services[0].endpoint], ["New", true, manifest.endpoint]);
  const paid = await dev.json("owner", ["wallet", "send", seller, "1", "--account", "buyer"]);
  await dev.json("buyer", ["registry", "feedback", seller, paid.transaction, "--rating", "2", "--on-chain"]);

  const other = await startOtherNode(t);
  await until("the feedback", async () => (await reputationOf(seller, other.url))?.jobs === 1);
  await other.process.stop("SIGKILL");
  const again = await startOtherNode(t, other.folder);
  const { agents } = await succeeded(request(`${again.url}/registry/agents`));
  assert.deepEqual(
    agents.map(({ name, reputation }) => [name, reputation.quality]),
    [["New", 2]],
  );

  await dev.json("seller", ["registry", "remove", "--on-chain"]);
  await until("the removal", async () => (await show(seller, again.url)).status === 404);
});

test("feedback on a payment that a reorganisation undid is taken back", async () => {
  const agent = await listed();
  const payer = await newPayer();
  const id = await dev.chain.snapshot();
  await payer.payAndRate(agent.address, { rating: 5 });
  // Once the registry has what a later block carries, it has seen the payment's.
  const later = await statement(dev, newAccount(), manifestOf());
  await register(payer, JSON.stringify({ tallyrod: later }));
  await until("the later block", async () => (await show(later.agent)).status === 200);
  await dev.chain.revert({ id });
  await dev.chain.mine({ blocks: 3 });
  await until("the rating to go", async () => (await reputationOf(agent.address)).jobs === 0);
});
