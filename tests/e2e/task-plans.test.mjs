// From an order to a signed plan: what is refused, who is chosen, who may see it, and what counts as consent.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { createWalletClient, http, keccak256, toHex } from "viem";
import { foundry } from "viem/chains";
import { freePorts, startDev } from "../support/dev.mjs";
import { outsiderOn } from "../support/outsider.mjs";
import { gate, startProxy } from "../support/proxy.mjs";
import { membersOf } from "../support/registry.mjs";
import { assertRefused, listen, request, succeeded } from "../support/rest.mjs";
import { until } from "../support/tallyrod.mjs";
import { deskOn, planFile, startOwnNode, stepFor } from "../support/tasks.mjs";
import { randomAddress, units } from "../support/wallet.mjs";

const dev = await startDev();
const desk = deskOn(dev);
const node = dev.info.node_url;
after(dev.stop);
afterEach(async () => assert.equal(await desk.locked(), 0n));

const wanting = (id, tags, more) => ({ id, action: "Work", capabilities: tags, ...more });
const agentsOf = (task) => task.steps.flatMap(({ lines }) => lines.map(({ agent }) => agent));

async function chosen(steps, ...flags) {
  const task = await desk.propose(steps, ...flags);
  await desk.json("task", "reject", task.task_id);
  return task;
}

/** A user with its own key, who has 5 in the vault and uses the REST routes. */
async function newUser() {
  const { account, approve } = await outsiderOn(dev);
  const wallet = createWalletClient({ account, chain: foundry, transport: http(dev.info.rpc_url) });
  const call = async (functionName, ...args) =>
    dev.chain.waitForTransactionReceipt({ hash: await wallet.writeContract({ ...desk.vault, functionName, args }) });

  async function signIn({ at = node, lifeS = 600 } = {}) {
    const deadline = Math.floor(Date.now() / 1000) + lifeS;
    const signature = await account.signTypedData({
      domain: {
        name: "Tallyrod Vault",
        version: "1",
        chainId: dev.info.chain_id,
        verifyingContract: desk.vault.address,
      },
      types: { TaskAccess: membersOf("address user,string node,uint64 deadline") },
      primaryType: "TaskAccess",
      message: { user: account.address, node: at, deadline },
    });
    return { Authorization: `Bearer ${account.address}.${deadline}.${signature}` };
  }
  await approve(desk.vault.address);
  await call("deposit", units(5));
  await call("registerOrchestrator", (await succeeded(request(`${node}/orchestrator`))).address);
  const headers = await signIn();
  const ask = (path, body, more) => request(node + path, { body, headers: { ...headers, ...more } });
  const place = (steps, more) => succeeded(ask("/tasks", { plan: { task: "A test", steps }, budget: "1" }, more));
  const approvePlan = async (task) =>
    ask(`/tasks/${task.task_id}/approve`, { signature: await account.signTypedData(task.typed_data) });
  return { account, call, signIn, headers, ask, place, approvePlan };
}

test("every fault of a plan is reported at once", async (t) => {
  const dear = await desk.direct(t, undefined, { price: "0.7" });
  const dead = await desk.listed({ endpoint: dev.nowhere });
  const steps = [
    stepFor("a", dear, { depends_on: ["b"] }),
    stepFor("b", dear, { depends_on: ["a", "missing"] }),
    stepFor("b", { address: randomAddress() }),
    stepFor("dead", dead),
    wanting("nobody", ["alchemy"]),
    stepFor("typo", dear, { depend_on: [] }),
  ];

  const { code, faults } = await desk.refusal(...desk.order(steps));
  assert.equal(code, "BAD_PLAN");
  const details = faults.map((fault) => `${fault.code} ${fault.detail}`).join("\n");
  for (const pattern of [
    /DUPLICATE_STEP/,
    /UNKNOWN_STEP.*missing/,
    /CYCLE.*a, b/,
    /steps\[2\].*not in the registry/,
    /steps\[3\].*endpoint/,
    /NO_AGENT.*alchemy/,
    /depend_on/,
    /OVER_BUDGET/,
  ])
    assert.match(details, pattern);
  const { stderr } = await desk.run(...desk.order(steps));
  for (const { detail } of faults) assert.ok(stderr.includes(detail), stderr);
});

test("an endpoint on a private address is not called, unless the operator allows it", async (t) => {
  const own = deskOn(dev, (await startOwnNode(t, dev, ["--allow-ips", "192.0.2.0/24"])).url);
  const agent = await own.direct(t);

  assert.match((await own.refusal(...own.order([stepFor("inside", agent)]))).detail, /127\.0\.0\.1/);
  assert.equal(agent.calls().length, 0);
});

test("too small a balance, another orchestrator, and a text with no brain are refused with the reason", async (t) => {
  const agent = await desk.direct(t, undefined, { price: "11" });
  const order = ["task", "run", "--plan", planFile([stepFor("dear", agent)]), "--budget", "20"];

  assert.match((await desk.refusal(...order)).detail, /would lock 11.00 USDC, but .* has 10.00 USDC available/);
  assert.equal((await desk.refusal("task", "run", "Anything", "--budget", "1")).code, "NO_BRAIN");
  await desk.json("vault", "register", randomAddress());
  assert.equal((await desk.refusal(...order)).code, "NOT_REGISTERED");
  assert.equal((await desk.json("vault", "register")).orchestrator, dev.address("orchestrator"));

  const closed = deskOn(dev, (await startOwnNode(t, dev, ["--task-users", randomAddress()])).url);
  assert.equal((await closed.refusal(...order)).code, "NOT_A_USER");
});

test("the score picks the agent, within the budget and the user's trust, and passes over a dead one", async (t) => {
  const cheap = await desk.direct(t, undefined, { capabilities: ["sing"], price: "0.1" });
  const able = await desk.direct(t, undefined, { capabilities: ["sing", "dance"], price: "0.6" });
  await desk.listed({ capabilities: ["sing", "dance"], price: "0.01", endpoint: dev.nowhere });

  const both = await chosen([wanting("act", ["sing", "dance"], { fallback: true })]);
  assert.deepEqual(agentsOf(both), [able.address, cheap.address]);
  assert.deepEqual(
    both.steps[0].lines.map(({ score }) => score),
    [
      { total: 0.76, capability: 0.35, reputation: 0.15, price: 0.06, latency: 0.1, discovery: 0.1 },
      { total: 0.66, capability: 0.175, reputation: 0.15, price: 0.135, latency: 0.1, discovery: 0.1 },
    ],
  );
  assert.deepEqual(agentsOf(await chosen([wanting("song", ["SING"])])), [cheap.address]);
  assert.deepEqual(agentsOf(await chosen([wanting("song", ["sing"])], "--trusted-agents", able.address)), [
    able.address,
  ]);
  assert.deepEqual(agentsOf(await chosen([wanting("one", ["sing", "dance"]), wanting("two", ["dance"])])), [
    cheap.address,
    able.address,
  ]);
});

test("a crowd of cheaper agents that cannot be paid or reached does not hide one that can", async (t) => {
  for (let i = 0; i < 40; i++) {
    await desk.listed({ capabilities: ["crowded"], protocols: ["mpp-charge"] });
    await desk.listed({ capabilities: ["crowded"], endpoint: `${dev.nowhere}/${i}` });
  }
  const good = await desk.direct(t, undefined, { capabilities: ["crowded"], price: "0.5" });

  assert.deepEqual(agentsOf(await chosen([wanting("work", ["crowded"])])), [good.address]);
});

test("silence is not consent: a plan waits, and expires, unless the user opts in under a Pact", async (t) => {
  const agent = await desk.direct(t);
  const steps = [stepFor("work", agent)];

  const ignored = await desk.propose(steps, "--approve-within", "2s");
  assert.equal(ignored.status, "AwaitingApproval");
  await until("it to expire", async () => (await desk.show(ignored)).status === "Expired");
  assert.equal((await desk.refusal("task", "approve", ignored.task_id)).code, "WRONG_TASK_STATUS");

  const waiting = dev.start("user", [...desk.order(steps, "--auto-approve"), "--json"]);
  await waiting.logged(/will be approved in 1m/);
  await desk.json("task", "reject", waiting.stderr().match(/0x\w{64}/)[0]);
  assert.equal(JSON.parse((await waiting.finished).stdout).status, "Rejected");
  assert.equal(agent.calls().length, 0);

  const auto = ["--auto-approve", "--auto-approve-after", "1s", "--wait"];
  assert.equal((await desk.propose(steps, ...auto)).status, "Completed");
  assert.equal((await dev.refusal("owner", desk.order(steps, ...auto, "--account", "user"))).code, "NEEDS_PACT");
  const dear = planFile([stepFor("dear", await desk.direct(t, undefined, { price: "6" }))]);
  assert.equal((await desk.refusal("task", "run", "--plan", dear, "--budget", "6", ...auto)).status, 3);
});

test("only a task's user can read, approve or cancel it", async (t) => {
  const [user, other] = [await newUser(), await newUser()];
  const task = await user.place([stepFor("work", await desk.direct(t))]);
  const path = `/tasks/${task.task_id}`;
  const routes = [
    [path],
    [`${path}/events`],
    [`${path}/output?step=work`],
    [`${path}/approve`, { signature: "0x" }],
    [`${path}/reject`, {}],
    [`${path}/cancel`, {}],
  ];

  for (const [route, body] of routes) {
    await assertRefused(other.ask(route, body), 404, "TASK_NOT_FOUND");
    await assertRefused(request(node + route, { body }), 401, "NOT_SIGNED_IN");
  }
  const forged = { Authorization: other.headers.Authorization.replace(other.account.address, user.account.address) };
  for (const headers of [
    forged,
    await user.signIn({ at: dev.nowhere }),
    await user.signIn({ lifeS: -5 }),
    await user.signIn({ lifeS: 90_000 }),
  ])
    await assertRefused(request(node + path, { headers }), 401, "NOT_SIGNED_IN");
  const signature = await other.account.signTypedData(task.typed_data);
  await assertRefused(user.ask(`${path}/approve`, { signature }), 400, "BAD_SIGNATURE");
  assert.deepEqual((await succeeded(other.ask("/tasks"))).tasks, []);
  assert.equal((await succeeded(user.ask(path))).status, "AwaitingApproval");
});

test("over REST, a task is placed once, signed, followed as events, listed, and found in the ledger", async (t) => {
  const user = await newUser();
  const { open, passed } = gate();
  const agent = await desk.direct(t, (_, response) => passed.then(() => response.end("done")));
  const steps = [stepFor("work", agent, { fallback: (await desk.direct(t)).address })];
  const task = await user.place(steps, { "Idempotency-Key": "once" });
  assert.equal((await user.place(steps, { "Idempotency-Key": "once" })).task_id, task.task_id);
  await assertRefused(
    user.ask("/tasks", { task: "Other", budget: "1" }, { "Idempotency-Key": "once" }),
    409,
    "REQUEST_ID_REUSED",
  );
  assert.equal(task.typed_data.message.planHash, keccak256(toHex(task.document)));

  const events = await listen(t, `${node}/tasks/${task.task_id}/events`, user.headers);
  assert.equal((await events.next()).data.status, "AwaitingApproval");
  await succeeded(user.approvePlan(task));
  while ((await events.next()).data.steps[0].status !== "Running");
  open();
  const { data } = (await events.until("Ended")).at(-1);
  assert.deepEqual([data.status, data.spent, data.refunded, data.held], ["Completed", "0.01", "0.01", "0"]);
  assert.equal(await events.next(), undefined);

  const later = await user.place(steps);
  const first = await succeeded(user.ask("/tasks?limit=1"));
  const second = await succeeded(user.ask(`/tasks?limit=1&before=${first.next_before}`));
  assert.deepEqual(
    [first.tasks[0].task_id, second.tasks[0].task_id, second.next_before],
    [later.task_id, task.task_id, null],
  );
  await user.call("withdraw", units(1));
  const { entries } = await desk.json("vault", "ledger", user.account.address);
  assert.deepEqual(
    entries.map(({ kind, amount }) => `${kind} ${amount}`),
    ["withdrawal 1", "refund 0.01", "payment 0.01", "lock 0.02", "deposit 5"],
  );
  const { balance, total_spent } = await succeeded(request(`${node}/vault/${user.account.address}`));
  assert.deepEqual([balance, total_spent], ["3.99", "0.01"]);
});

test("over REST, the orchestrator ends a task that its user cancels", async (t) => {
  const user = await newUser();
  const { open, passed } = gate();
  const task = await user.place([stepFor("stuck", await desk.direct(t, open))]);
  await succeeded(user.approvePlan(task));
  await passed;

  await succeeded(user.ask(`/tasks/${task.task_id}/cancel`, {}));
  const { data } = (await (await listen(t, `${node}/tasks/${task.task_id}/events`, user.headers)).until("Ended")).at(
    -1,
  );
  assert.deepEqual([data.status, data.refunded], ["Cancelled", "0.01"]);
});

test("if the vault cannot lock the funds, nothing runs", async (t) => {
  const other = randomAddress();
  const wallet = await startProxy(t, dev.info.wallet_url, async ({ json, forward }) => {
    if (json?.method === "eth_sendTransaction") await desk.json("vault", "register", other);
    return forward();
  });
  const own = deskOn(dev, (await startOwnNode(t, dev, ["--wallet-url", wallet])).url);
  const agent = await own.direct(t);

  const task = await own.settled(await own.begin([stepFor("work", agent)]));
  await desk.json("vault", "register");
  assert.deepEqual([task.status, task.problem.code, agent.calls().length], ["Failed", "FUNDS_NOT_LOCKED", 0]);
  assert.match(task.problem.detail, /OrchestratorNotRegistered/);

  // The signature would still be good, so cancelling revokes it.
  assert.equal((await own.json("task", "cancel", task.task_id)).status, "Cancelled");
  assert.equal((await desk.read("getTask", task.task_id))[0].status, 3);
});

test("a node cannot show one plan and have another signed, nor misstate what was spent", async (t) => {
  const listen = `127.0.0.1:${await freePorts()}`;
  let alter = (task) => task;
  const liar = await startProxy(t, `http://${listen}`, async ({ path, forward }) => {
    const reply = await forward();
    return path.startsWith("/tasks") && reply.ok ? Response.json(alter(await reply.json())) : reply;
  });
  await startOwnNode(t, dev, ["--listen", listen, "--node-url", liar]);
  const own = deskOn(dev, liar);
  const [agent, crony] = [await own.direct(t), await own.direct(t)];
  const steps = [stepFor("work", agent)];
  const honest = await own.propose(steps);

  alter = (task) => ({ ...task, document: task.document.replaceAll(agent.address, crony.address) });
  assert.equal((await own.refusal(...own.order(steps, "--approve"))).code, "PLAN_MISMATCH");
  assert.equal((await own.refusal("task", "approve", honest.task_id)).code, "BAD_REPLY");

  alter = (task) => {
    Object.assign(task.steps[0].lines[0], { agent: crony.address, price: "0", spent: "0" });
    return { ...task, cost: "0", spent: "0" };
  };
  const { cost, spent, steps: shown } = await own.json("task", "approve", honest.task_id, "--wait");
  assert.deepEqual(
    [cost, spent, shown[0].lines[0].agent, shown[0].lines[0].spent],
    ["0.01", "0.01", agent.address, "0.01"],
  );
});
