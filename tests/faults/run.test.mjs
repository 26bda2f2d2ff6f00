// Jobs, payments and tasks at once, under faults that a seed chooses. Then the faults stop, and the books must be right.
//
// FAULT_SEEDS is a range, such as 1-200. A seed fixes the work and the faults, but not the scheduling of the processes,
// so a failure may take several runs to show again. With FAULT_LOGS, a failing run leaves its logs in that folder.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { erc20Abi, parseUnits } from "viem";
import { artifact } from "../support/foundry.mjs";
import { marketOn } from "../support/market.mjs";
import { everyFaultAt, FAULTS } from "../support/provider.mjs";
import { request } from "../support/rest.mjs";
import { seeded } from "../support/seeded.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { deskOn, planFile } from "../support/tasks.mjs";
import { CONFIRMATIONS, PRICE, startWorld } from "./world.mjs";

const [FIRST, LAST = FIRST] = (process.env.FAULT_SEEDS ?? "1-3").split("-").map(Number);
const STORM_MS = 5000;
const TRIES_MAX = 6;
const [JOBS, PURCHASES, TASKS, FAULT_COUNT] = [3, 10, 2, 12];
// It is less than the purchases would cost.
const BUDGET = "0.4";
const ENDED = ["Completed", "Rejected", "Refunded"];

const units = (text) => parseUnits(text, 6);
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n);

/** All is drawn here, before anything runs, so that it depends on the seed alone. */
function drawStorm(random) {
  const draw = (count, more) =>
    Array.from({ length: count }, (_, index) => ({ index, atMs: random() * STORM_MS, ...more() }));
  const pick = (list) => list[Math.floor(random() * list.length)];
  const doomed = () => ({ killedAfterMs: random() < 0.3 ? random() * 400 : undefined });
  const early = () => ({ ...doomed(), atMs: (random() * STORM_MS) / 2 });
  return {
    // These two take longest, so they start in the first half.
    jobs: draw(JOBS, early),
    purchases: draw(PURCHASES, () => ({ ...doomed(), protocol: pick(["x402", "mpp-charge"]) })),
    tasks: draw(TASKS, early),
    faults: draw(FAULT_COUNT, () => ({
      kind: pick(["kill", "kill", "full", "failing", "rpc", "reorganise"]),
      // The wallet, the node and the gate come first, and are struck most.
      victim: random() ** 1.5,
      forMs: 100 + random() * 900,
      rpcFault: pick([...FAULTS, "all"]),
      depth: 1 + Math.floor(random() * (CONFIRMATIONS - 1)),
    })),
  };
}

async function strike(world, { kind, victim, forMs, rpcFault, depth }) {
  const among = (list) => list[Math.floor(victim * list.length)];

  if (kind === "kill") return among(world.services).kill();
  if (kind === "reorganise") return world.dev.chain.request({ method: "anvil_reorg", params: [depth, []] });
  if (kind === "rpc") world.provider.chances = rpcFault === "all" ? everyFaultAt(0.1) : { [rpcFault]: 0.7 };
  else world.setDisk(among(world.disks), kind, true);
  await sleep(forMs);
  if (kind === "rpc") world.provider.chances = {};
  else world.setDisk(among(world.disks), kind, false);
}

async function attempt(child, killedAfterMs) {
  if (killedAfterMs !== undefined) sleep(killedAfterMs).then(() => child.stop("SIGKILL"));
  const { status, stdout } = await child.finished;
  return { exit: status, ...(status !== null && JSON.parse(stdout)) };
}

/** One who gets no job or task asks for another, a moment later. The first may exist all the same. */
async function insist(begin, { index, killedAfterMs }) {
  for (let tries = 0; tries < TRIES_MAX; tries++, await sleep(400))
    if ((await attempt(begin({ index: `${index}.${tries}` }), tries === 0 ? killedAfterMs : undefined)).exit === 0)
      return;
}

async function run(t, seed) {
  const random = seeded(seed);
  const storm = drawStorm(random);
  const world = await startWorld(t, random);
  const { dev } = world;
  const [market, desk] = [marketOn(dev), deskOn(dev)];
  const token = { address: dev.info.token.address, abi: erc20Abi };
  t.after(() => {
    for (const { name, wholeLog } of t.hasPassed || !process.env.FAULT_LOGS ? [] : world.services)
      writeFileSync(join(process.env.FAULT_LOGS, `${seed}-${name}.log`), wholeLog());
  });

  await until("every service", () => world.services.every((service) => service.isReady()));
  await until(
    "the gate's listing",
    async () => (await request(`${dev.info.node_url}/registry/agents/${dev.address("seller")}`)).status === 200,
  );
  const policies = [{ type: "payment", when: { payee_in: [dev.address("seller")] } }];
  const tight = scratchFile("pact.json", {
    name: "tight",
    account: "buyer",
    expires_in: "30d",
    budget: BUDGET,
    policies,
  });
  const pact = await dev.json("owner", ["pact", "create", tight]);
  const direct = await desk.direct(t);
  const steps = (index) => [
    { id: "gated", action: `Task ${index}`, agent: dev.address("seller") },
    { id: "direct", action: `Task ${index}`, agent: direct.address, depends_on: ["gated"] },
  ];
  const [supply, vaultBefore, orchestratorBefore, firstBlock] = await Promise.all([
    dev.chain.readContract({ ...token, functionName: "totalSupply" }),
    desk.read("getAccount", dev.address("user")),
    dev.balance("orchestrator"),
    dev.chain.getBlockNumber(),
  ]);

  const post = ({ index }) =>
    world.command("client", market.postCommand({ task: `Job ${index}`, "dispute-window": "1h" }));
  const buy = ({ index, protocol }) =>
    world.command(
      "buyer",
      [
        "pay",
        `${world.gateUrl}/item/${index}`,
        "--max",
        PRICE,
        "--request-id",
        `item ${index}`,
        "--protocols",
        protocol,
        "--patience",
        "2s",
      ],
      { TALLYROD_PACT_TOKEN: pact.token },
    );
  const order = ({ index }) =>
    world.command("user", [
      "task",
      "run",
      "--plan",
      planFile(steps(index)),
      "--budget",
      "1",
      "--approve",
      "--approve-within",
      "10m",
    ]);
  const play = (events, act) => events.map((event) => sleep(event.atMs).then(() => act(event)));
  await Promise.all([
    ...play(storm.jobs, (job) => insist(post, job)),
    ...play(storm.purchases, (purchase) => attempt(buy(purchase), purchase.killedAfterMs)),
    ...play(storm.tasks, (task) => insist(order, task)),
    ...play(storm.faults, (fault) => strike(world, fault)),
  ]);
  await until("every service again", () => world.services.every((service) => service.isReady()));

  // Each buyer asks again until it has its goods, or its Pact says no.
  const outcomes = await Promise.all(
    storm.purchases.map((purchase) => {
      let last;
      return until(`purchase ${purchase.index}`, async () => {
        last = await attempt(buy(purchase));
        return (last.exit === 0 || last.code === "BUDGET_EXCEEDED") && last;
      }).catch(() => assert.fail(`purchase ${purchase.index} is stuck: ${JSON.stringify(last)}`));
    }),
  );

  // A plan whose user was killed before signing is rejected. Everything else ends by itself, as its windows pass.
  const listTasks = async () => (await desk.json("task", "list")).tasks;
  for (const { task_id, status } of await listTasks())
    if (status === "AwaitingApproval") await desk.json("task", "reject", task_id);
  await until("the tasks to end", async () =>
    (await listTasks()).every(({ status }) => !["Approved", "Running"].includes(status)),
  );
  const jobIds = async () => (await market.events("JobCreated")).map(({ args }) => Number(args.jobId));
  // The agents must take each job to a verdict by themselves. Only then is time moved on.
  await until("a verdict on every job", async () =>
    (await Promise.all((await jobIds()).map(dev.job))).every(({ status }) => status === "Resolved"),
  );
  await until("every job and task to be over", async () => {
    const jobs = await Promise.all((await jobIds()).map(dev.job));
    if (
      jobs.every(({ status, feeHeld }) => ENDED.includes(status) && !feeHeld) &&
      (await listTasks()).every(({ settled }) => settled)
    )
      return true;
    await sleep(700);
    await market.lapse();
  });

  const transfers = (await dev.chain.getContractEvents({ ...token, eventName: "Transfer", fromBlock: firstBlock })).map(
    ({ args, blockNumber, transactionHash }) => ({ ...args, blockNumber, transactionHash }),
  );
  const between = (from, to) => transfers.filter((one) => one.from === dev.address(from) && one.to === dev.address(to));
  const tasks = await listTasks();
  const vaultAfter = await desk.read("getAccount", dev.address("user"));

  // Money is conserved, and none is left in a contract or with the orchestrator.
  const holders = new Set([...Object.keys(dev.info.agents).map(dev.address), dev.address("vault"), direct.address]);
  const everHeld = await dev.chain.getContractEvents({
    ...token,
    eventName: "Transfer",
    fromBlock: 0n,
    toBlock: firstBlock,
  });
  for (const { args } of everHeld) holders.add(args.to);
  assert.equal(sum(await Promise.all([...holders].map(dev.balance))), supply);
  assert.equal(await dev.balance("escrow"), 0n);
  assert.equal(await dev.balance("orchestrator"), orchestratorBefore);
  assert.deepEqual([vaultAfter.locked, await dev.balance("vault")], [0n, vaultAfter.balance]);

  // No Pact is exceeded, and each knows of all that left under it.
  const bought = sum(between("buyer", "seller").map(({ value }) => value));
  assert.ok(bought <= units(BUDGET));
  assert.ok(bought <= units((await dev.json("owner", ["pact", "show", pact.id])).spent));

  // Nothing is paid twice, and nothing is paid for and not had.
  const served = outcomes.filter(({ exit }) => exit === 0);
  for (const [index, { exit, body }] of outcomes.entries())
    if (exit === 0) assert.equal(body, `goods for /item/${index}`);
  assert.ok(served.length > 0);
  assert.equal(bought, BigInt(served.length) * units(PRICE));
  assert.equal(sum(tasks.map(({ spent }) => units(spent))), vaultBefore.balance - vaultAfter.balance);
  const paidLines = (
    await dev.chain.getContractEvents({
      address: dev.address("vault"),
      abi: artifact("Vault").abi,
      eventName: "Paid",
      fromBlock: firstBlock,
    })
  ).map(({ args }) => `${args.taskId} ${args.line}`);
  assert.equal(new Set(paidLines).size, paidLines.length);
  const paidOut = [...between("vault", "seller"), ...between("vault", direct.address)];
  assert.equal(
    paidLines.length,
    paidOut.length,
    inspect({ paidLines, paidOut, tasks, vaultBefore, vaultAfter }, { depth: 4 }),
  );
  for (const { task_id, status } of tasks)
    if (status === "Completed") assert.equal(paidLines.filter((line) => line.startsWith(task_id)).length, 2);
  assert.ok(paidLines.length > 0);
  const earned = sum([...between("buyer", "seller"), ...between("vault", "seller")].map(({ value }) => value));
  await until(
    "the gate's earnings to be the chain's",
    async () => units((await dev.json("seller", ["gate", "earnings"])).earned) === earned,
  );
  const specs = (await market.events("JobCreated")).map(({ args }) => args.terms.specHash);
  assert.equal(new Set(specs).size, specs.length);
  assert.equal((await market.events("JobCompleted")).length, specs.length);

  // The index is the chain.
  for (const id of await jobIds()) await market.untilIndexed(id);
  assert.equal((await request(market.jobUrl(specs.length + 1))).status, 404);

  await until("the vault's ledger to be the chain's", async () => {
    const { entries } = (await request(`${dev.info.node_url}/vault/${dev.address("user")}/ledger`)).body;
    return entries.filter(({ kind }) => kind === "payment").length === paidLines.length;
  });
  world.assertNoCrash();

  const paidJobs = (await market.events("JobCompleted")).length;
  const doneTasks = tasks.filter(({ status }) => status === "Completed").length;
  t.diagnostic(`jobs ${paidJobs}/${specs.length}, purchases ${served.length}, tasks ${doneTasks}/${tasks.length}`);
  t.hasPassed = true;
}

for (let seed = FIRST; seed <= LAST; seed++)
  test(`the books are right after the faults of seed ${seed}`, (t) => run(t, seed));
