// How an owner inspects, extends and ends Pacts, and gets at the money without one.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { erc20Abi, parseEther, zeroAddress } from "viem";
import { startDev } from "../support/dev.mjs";
import { startProxiedWallet } from "../support/proxied-wallet.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { agentUnder, randomAddress, units, verdict } from "../support/wallet.mjs";

const dev = await startDev();
after(dev.stop);

const owner = (...args) => dev.json("owner", args);
const SPENDER = {
  budget: "100",
  policies: [
    { type: "contract_call", when: { target_in: ["USDC"] } },
    { type: "payment", review_if: { amount_gt: "5" } },
  ],
};
const allowance = (agent, spender) =>
  dev.chain.readContract({
    address: dev.info.token.address,
    abi: erc20Abi,
    functionName: "allowance",
    args: [agent.address, spender],
  });

async function approve(agent, amount) {
  const spender = randomAddress();
  const { result: hash } = await agent.send(agent.tokenCall("approve", spender, units(amount)));
  await agent.viem.waitForTransactionReceipt({ hash });
  return spender;
}

test("`pact show` says what a Pact can lose, what is left, and what it does not limit", async () => {
  const agent = await agentUnder(dev, {
    budget: "25",
    max_requests: 9,
    policies: [
      { type: "payment", deny_if: { amount_gt: "4" }, review_if: { amount_gt: "3" } },
      { type: "contract_call", when: { target_in: ["escrow"], function_in: ["revealAccept"] } },
    ],
  });
  await agent.sign(agent.authorization(randomAddress(), 2));
  const { stdout } = await dev.run("owner", ["pact", "show", agent.id]);

  for (const words of [
    /can lose +at most 25.00 USDC and 0.10? ETH of gas/,
    /has left +23.00 USDC/,
    /1 of 9 requests/,
    /authorize payments to anyone, up to 4.00 USDC at a time; it asks the owner above 3.00 USDC/,
    /does not limit +the clients it works for/,
    /the size of one bond/,
    /how long an allowance lasts/,
  ])
    assert.match(stdout, words);
  assert.ok(!stdout.includes(agent.token));
});

test("`pact check` exits as the request would, and neither spends nor holds", async () => {
  const policies = [
    { type: "transfer", deny_if: { amount_gt: "5" }, review_if: { amount_gt: "1" } },
    { type: "payment", deny_if: { amount_gt: "0.5" } },
  ];
  const agent = await agentUnder(dev, { budget: "10", policies });
  const to = ["--to", randomAddress()];
  const call = agent.tokenCall("transfer", to[1], 1n);
  const request = scratchFile("request.json", { method: "eth_sendTransaction", params: [call] });

  for (const [flags, ...expected] of [
    [[...to, "--amount", "1"], 0, "allow"],
    [[...to, "--amount", "2"], 4, "hold"],
    [[...to, "--amount", "6"], 3, "deny"],
    [[...to, "--amount", "1 ETH"], 3, "deny"],
    [[...to, "--payment", "0.5"], 0, "allow"],
    [[...to, "--payment", "0.51"], 3, "deny"],
    [["--to", "USDC", "--data", call.data], 0, "allow"],
    [["--request", request], 0, "allow"],
  ]) {
    const { status, stdout } = await dev.run("owner", ["pact", "check", agent.id, ...flags, "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).decision], expected, flags.join(" "));
  }
  const env = { TALLYROD_PACT_TOKEN: agent.token };
  const own = await dev.refusal("buyer", ["pact", "check", ...to, "--amount", "6"], { env });
  assert.equal(own.code, "TRANSFER_LIMIT_EXCEEDED");
  assert.deepEqual([await agent.spent(), (await owner("pact", "pending")).requests], ["0", []]);
});

test("`pact extend` revives and tops up a Pact under the same token, but not a revoked one", async () => {
  const agent = await agentUnder(dev, { budget: "1", expires_in: "1s", policies: [{ type: "payment" }] });
  const pay = async () => verdict(await agent.sign(agent.authorization(randomAddress(), 2)));

  await until("the expiry", async () => (await pay()) === "PACT_EXPIRED");
  await owner("pact", "extend", agent.id, "--add-time", "1d");
  assert.equal(await pay(), "BUDGET_EXCEEDED");
  assert.equal((await owner("pact", "extend", agent.id, "--add-budget", "$1.50")).remaining, "2.5");
  assert.equal(await pay(), "allowed");
  assert.equal((await dev.refusal("owner", ["pact", "extend", agent.id, "--add-budget", "-1"])).status, 2);
  await owner("pact", "revoke", agent.id);
  assert.equal((await dev.refusal("owner", ["pact", "extend", agent.id, "--add-time", "1d"])).code, "PACT_REVOKED");
});

test("`wallet send` sends the token or ETH, but not to where it would be lost", async () => {
  const payee = randomAddress();
  const send = (to, amount) => ["wallet", "send", to, amount, "--account", "watcher"];

  await owner(...send(payee, "2.5"));
  await owner(...send(payee, "0.01 ETH"));
  assert.equal(await dev.balance(payee), units(2.5));
  assert.equal(await dev.chain.getBalance({ address: payee }), parseEther("0.01"));
  assert.equal((await dev.refusal("owner", send(payee, "1000000"))).code, "NOT_ENOUGH_TOKEN");
  for (const to of [zeroAddress, dev.info.token.address, dev.address("escrow")])
    assert.equal((await dev.refusal("owner", send(to, "1"))).code, "BAD_PAYEE");
  assert.equal((await dev.refusal("watcher", send(payee, "1"))).code, "NOT_OWNER");
});

test("an agent's token opens none of the owner's routes, and the owner's is no Pact's", async () => {
  const agent = await agentUnder(dev, SPENDER);
  const held = (await agent.sign(agent.authorization(randomAddress(), 6))).error.data.id;
  const call = (method, path, token) =>
    fetch(dev.info.wallet_url + path, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: method === "POST" ? JSON.stringify({ jsonrpc: "2.0", id: 1, method: "eth_accounts" }) : undefined,
    });
  const routes = {
    GET: ["/accounts", "/audit", "/pacts", `/pacts/${agent.id}`, "/requests"],
    POST: [
      ...["/accounts/buyer", "/freeze", "/pacts", `/requests/${held}/approve`, `/requests/${held}/reject`],
      ...["check", "extend", "revoke"].map((verb) => `/pacts/${agent.id}/${verb}`),
    ],
  };

  for (const [method, paths] of Object.entries(routes)) {
    for (const path of paths) {
      const response = await call(method, path, agent.token);
      assert.equal(response.status, 401, path);
      assert.match(await response.text(), /NOT_OWNER/);
    }
  }
  const ownerToken = readFileSync(join(dev.folder, "wallet/owner-token"), "utf8").trim();
  assert.equal((await call("POST", "/", ownerToken)).status, 401);
  assert.equal((await agent.rpc("tallyrod_getRequest", [held])).result.status, "PendingApproval");
});

test("revoking rejects what is held, lists what can still be spent, and can zero the allowances", async () => {
  const agent = await agentUnder(dev, SPENDER);
  const spender = await approve(agent, 7);
  const [signed, large] = [2, 6].map((amount) => agent.authorization(randomAddress(), amount));
  await agent.sign(signed);
  const held = (await agent.sign(large)).error.data.id;
  await owner("pact", "approve", held);
  const { rejected, signatures, allowances, transactions } = await owner("pact", "revoke", agent.id);

  assert.deepEqual([rejected, transactions], [[held], []]);
  assert.deepEqual(
    signatures.map(({ nonce, amount }) => [nonce, amount]),
    [[signed.message.nonce, "2"]],
  );
  assert.deepEqual(
    allowances.map((item) => [item.spender.toLowerCase(), item.amount]),
    [[spender, "7"]],
  );
  assert.equal(verdict(await agent.sign(large)), "PACT_REVOKED");
  assert.match((await dev.run("owner", ["pact", "revoke", agent.id])).stdout, /take 7 USDC.\n.*--zero-allowances/);
  await owner("pact", "revoke", agent.id, "--zero-allowances");
  assert.equal(await allowance(agent, spender), 0n);
});

test("revoking names a transaction that is not yet mined, and cancels it", async (t) => {
  const agent = await agentUnder(dev, SPENDER);
  const payee = randomAddress();
  const nonce = await dev.chain.getTransactionCount({ address: agent.address });
  await dev.chain.setAutomine(false);
  t.after(() => dev.chain.setAutomine(true));
  const { result: hash } = await agent.send(agent.tokenCall("transfer", payee, units(3)));

  assert.deepEqual((await owner("pact", "revoke", agent.id)).transactions, [hash]);
  await until("the cancellation", async () => {
    const { pending } = await dev.chain.getTxpoolContent();
    return Object.values(pending).some((queue) => queue[nonce]?.input === "0x");
  });
  await until("the budget to return", async () => {
    await dev.chain.mine({ blocks: 1 });
    return (await agent.spent()) === "0";
  });
  assert.equal(await dev.balance(payee), 0n);
});

for (const ending of ["is revoked", "expires"]) {
  test(`a payment that the chain has not yet got is never sent once its Pact ${ending}`, async () => {
    const wallet = await startProxiedWallet(dev);
    const document = { budget: "100", policies: [{ type: "transfer" }] };
    const [agent, other] = [await agentUnder(wallet, document), await agentUnder(wallet, document)];
    const pay = async (payer, payee) => (await payer.send(payer.tokenCall("transfer", payee, units(5)))).result;
    const [payee, next] = [randomAddress(), randomAddress()];
    const down = () => Promise.reject(new Error("down"));

    wallet.faults.eth_sendRawTransaction = down;
    assert.ok(await pay(agent, payee));
    // This keeps the wallet's rounds from cancelling it, so that the account's next transaction meets it first.
    // Once one round has failed so, no earlier one is still offering it to the chain.
    await new Promise((met) => {
      wallet.faults.eth_getBlockByNumber = () => {
        met();
        return down();
      };
    });
    if (ending === "expires") wallet.sql(`UPDATE pacts SET expires_s = created_s WHERE id = '${agent.id}'`);
    else await wallet.json("owner", ["pact", "revoke", agent.id]);
    delete wallet.faults.eth_sendRawTransaction;
    await pay(other, next);
    delete wallet.faults.eth_getBlockByNumber;

    await other.viem.waitForTransactionReceipt({ hash: await pay(other, next) });
    await until("the budget to return", async () => (await agent.spent()) === "0");
    assert.equal(await dev.balance(payee), 0n);
  });
}

test("signatures for nothing, or for little, cannot push a large one out of a revocation's list", async () => {
  const agent = await agentUnder(dev, { budget: "100", policies: [{ type: "payment" }] });
  const later = { validBefore: Math.floor(Date.now() / 1000) + 7200 };

  await agent.sign(agent.authorization(randomAddress(), 10));
  for (const amount of [0, 9, 0.000001]) await agent.sign(agent.authorization(randomAddress(), amount, later));
  const { signatures } = await owner("pact", "revoke", agent.id);
  assert.deepEqual(
    signatures.map(({ amount }) => amount),
    ["10", "9", "0.000001"],
  );
});

test("a provider refuses a job that would outlive its Pact", async () => {
  const template = JSON.parse(readFileSync("examples/pacts/provider.json", "utf8"));
  const agent = await agentUnder(dev, { ...template, account: "provider-b", expires_in: "1h" });
  const env = { TALLYROD_PACT_TOKEN: agent.token };
  const flags = ["--reward", "5", "--bond", "1", "--dispute-window", "2h"];
  const { job_id: id } = await dev.json("client", ["job", "post", "--task", "x", ...flags]);
  const { status, code } = await dev.refusal("provider-b", ["job", "accept", id], { env });

  assert.deepEqual([status, code], [3, "JOB_OUTLIVES_PACT"]);
  await owner("pact", "extend", agent.id, "--add-time", "1d");
  assert.equal((await dev.json("provider-b", ["job", "accept", id], { env })).status, "Accepted");
});

test("a client refuses to post a job that would outlive its Pact", async () => {
  const template = JSON.parse(readFileSync("examples/pacts/client.json", "utf8"));
  const agent = await agentUnder(dev, { ...template, expires_in: "1h" });
  const post = ["job", "post", "--task", "x", "--reward", "5", "--dispute-window", "2h"];
  const { status, code } = await dev.refusal("client", post, { env: { TALLYROD_PACT_TOKEN: agent.token } });

  assert.deepEqual([status, code, await agent.spent()], [3, "JOB_OUTLIVES_PACT", "0"]);
});

// This one is last, since it leaves the chain's agents with no Pact.
test("a freeze ends every Pact, and the owner can still recover the money", async () => {
  const post = ["job", "post", "--task", "x", "--reward", "5", "--committee", dev.address("evaluator-a")];
  const [open, taken] = [(await dev.json("client", post)).job_id, (await dev.json("client", post)).job_id];
  await dev.json("provider-a", ["job", "accept", taken]);
  const broke = await agentUnder(dev, { ...SPENDER, account: "watcher" });
  const agent = await agentUnder(dev, SPENDER);
  await approve(broke, 1);
  const spender = await approve(agent, 1);
  const before = await dev.balance("client");

  await owner("pact", "freeze");
  assert.deepEqual([...new Set((await owner("pact", "list")).pacts.map(({ status }) => status))], ["revoked"]);
  assert.equal((await dev.refusal("client", ["job", "cancel", open])).code, "PACT_REVOKED");
  assert.equal((await dev.refusal("client", ["job", "cancel", open, "--account", "client"])).code, "NOT_OWNER");

  await owner("job", "cancel", open, "--account", "client");
  assert.equal(await dev.balance("client"), before + units(5));
  await dev.json("owner", ["job", "deliver", taken, "-", "--account", "provider-a"], { input: "work" });
  await owner("job", "vote", taken, "--reject", "--account", "evaluator-a");
  assert.equal((await owner("job", "dispute", taken, "--account", "provider-a")).status, "Disputed");

  await dev.chain.setBalance({ address: broke.address, value: 0n });
  assert.equal((await dev.run("owner", ["pact", "freeze", "--zero-allowances"])).status, 1);
  assert.equal(await allowance(agent, spender), 0n);
});
