// What a Pact is charged for the vault, and what an orchestrator's may sign.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { encodeFunctionData } from "viem";
import { startDev } from "../support/dev.mjs";
import { membersOf } from "../support/registry.mjs";
import { until } from "../support/tallyrod.mjs";
import { deskOn, failWith, stepFor } from "../support/tasks.mjs";
import { agentUnder, randomAddress, randomHash, units, verdict } from "../support/wallet.mjs";

const dev = await startDev();
const desk = deskOn(dev);
after(dev.stop);

const example = (name) => JSON.parse(readFileSync(`examples/pacts/${name}.json`, "utf8"));
const userUnder = (changes) => agentUnder(dev, { ...example("user"), ...changes });
const as = (agent, args) => dev.json("user", args, { env: { TALLYROD_PACT_TOKEN: agent.token } });

function planOf(lines, changes) {
  return {
    domain: { name: "Tallyrod Vault", version: "1", chainId: dev.info.chain_id, verifyingContract: desk.vault.address },
    types: {
      Plan: membersOf(
        "bytes32 planHash,address user,address orchestrator,bytes32 nonce,uint64 deadline,uint32 staleAfter,Line[] lines",
      ),
      Line: membersOf("address payee,uint128 price,uint8 kind"),
    },
    primaryType: "Plan",
    message: {
      ...{ planHash: randomHash(), user: dev.address("user"), orchestrator: dev.address("orchestrator") },
      ...{ nonce: randomHash(), deadline: Math.floor(Date.now() / 1000) + 600, staleAfter: 1800 },
      lines: lines.map(([price, payee = randomAddress()]) => ({ payee, price: String(units(price)), kind: 0 })),
      ...changes,
    },
  };
}

test("a deposit and a withdrawal cost a Pact nothing", async () => {
  const user = await userUnder({ budget: "1" });

  assert.equal((await as(user, ["vault", "deposit", "20"])).available, "30");
  assert.equal((await as(user, ["vault", "withdraw", "20"])).available, "10");
  assert.equal(await user.spent(), "0");
});

test("a plan is charged the sum of its lines, once, within the ceiling and the budget", async () => {
  const user = await userUnder({ budget: "7" });
  const plan = planOf([["2"], ["2"]]);

  assert.equal(verdict(await user.sign(planOf([["3"], ["3"]]))), "TRANSFER_LIMIT_EXCEEDED");
  assert.deepEqual([verdict(await user.sign(plan)), verdict(await user.sign(plan))], ["allowed", "allowed"]);
  assert.equal(await user.spent(), "4");
  assert.equal(verdict(await user.sign(planOf([["4"]], { nonce: plan.message.nonce }))), "BUDGET_EXCEEDED");
  assert.equal(verdict(await user.sign(planOf([["1"]], { user: dev.address("buyer") }))), "WRONG_ACCOUNT");
  const { plans } = await dev.json("owner", ["pact", "revoke", user.id]);
  assert.deepEqual(
    plans.map(({ cost, status }) => [cost, status]),
    [["4", "unused"]],
  );
});

test("every payee of a plan must be allowed", async () => {
  const known = randomAddress();
  const user = await userUnder({ policies: [{ type: "payment", when: { function_in: ["Plan"], payee_in: [known] } }] });

  assert.equal(verdict(await user.sign(planOf([["1", known]]))), "allowed");
  assert.equal(verdict(await user.sign(planOf([["1", known], ["1"]]))), "PAYEE_NOT_WHITELISTED");
});

test("what a task did not spend goes back to the budget", async (t) => {
  const user = await userUnder();
  const steps = [
    stepFor("good", await desk.direct(t)),
    stepFor("bad", await desk.direct(t, failWith(400), { price: "0.5" })),
  ];

  await desk.settled(await as(user, desk.order(steps, "--approve")));
  await until("the refund", async () => (await user.spent()) === "0.01");
});

test("only a policy that names it lets a Pact sign for the vault, and that costs it nothing", async () => {
  const account = "orchestrator";
  const general = await agentUnder(dev, { account, budget: "10", policies: [{ type: "payment" }] });
  const named = await agentUnder(dev, example(account));
  const fromVault = (agent) => agent.sign(agent.authorization(randomAddress(), "3", { from: desk.vault.address }));

  assert.equal(verdict(await fromVault(general)), "FUNCTION_NOT_WHITELISTED");
  assert.deepEqual([verdict(await fromVault(named)), await named.spent()], ["allowed", "0"]);
  const withdrawal = encodeFunctionData({ ...desk.vault, functionName: "withdraw", args: [1n] });
  assert.notEqual(verdict(await named.send({ to: desk.vault.address, data: withdrawal })), "allowed");
});

test("a plan that runs out unused goes back to the budget", async () => {
  const user = await userUnder();

  assert.equal(verdict(await user.sign(planOf([["2"]]))), "allowed");
  assert.equal(await user.spent(), "2");
  await dev.warp(700);
  await until("the plan to be given back", async () => (await user.spent()) === "0");
});
