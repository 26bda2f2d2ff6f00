// Agents to hire, plans for them, and a check of a finished task against the chain.
import assert from "node:assert/strict";
import { join } from "node:path";
import { erc20Abi, parseEventLogs } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { freePorts } from "./dev.mjs";
import { artifact } from "./foundry.mjs";
import { startGate, startUpstream } from "./gate.mjs";
import { manifestOf, statement } from "./registry.mjs";
import { request, succeeded } from "./rest.mjs";
import { scratchFile, scratchFolder, start, until } from "./tallyrod.mjs";
import { units } from "./wallet.mjs";

/** A step for that agent. */
export const stepFor = (id, agent, more) => ({ id, action: `Do ${id}`, agent: agent.address, ...more });
export const planFile = (steps, more) => scratchFile("plan.json", { task: "A test", steps, ...more });
export const statusesOf = (task) => Object.fromEntries(task.steps.map(({ id, status }) => [id, status]));
export const failWith = (status) => (_, response) => response.writeHead(status).end("no");

/** A node with the local chain's orchestrator and a state of its own, until the test `t` ends. */
export async function startOwnNode(t, dev, flags = [], env = {}) {
  const url = `http://127.0.0.1:${await freePorts()}`;
  const own = {
    TALLYROD_LISTEN: new URL(url).host,
    TALLYROD_NODE_URL: url,
    TALLYROD_STATE_DIR: scratchFolder(),
    ...env,
  };
  const node = {
    url,
    kill: () => node.process.stop("SIGKILL"),
    launch(more) {
      node.process = start(["node", "--config", join(dev.folder, "config/node.json"), ...flags], {
        env: { ...own, ...more },
      });
    },
    async restart(more) {
      node.launch(more);
      await node.process.logged(/is serving/);
    },
  };

  t.after(async () => {
    const { status, signal, stderr } = await node.process.stop();
    assert.ok(status === 0 || signal === "SIGKILL", stderr);
  });
  await node.restart();
  return node;
}

export function deskOn(dev, nodeUrl = dev.info.node_url) {
  const vault = { address: dev.info.contracts.vault, abi: artifact("Vault").abi };
  const read = (functionName, ...args) => dev.chain.readContract({ ...vault, functionName, args });
  const at = (args) => [...args, "--node-url", nodeUrl];
  const earnings = async (address) => {
    const before = await dev.balance(address);
    return async () => (await dev.balance(address)) - before;
  };

  const desk = {
    vault,
    read,
    json: (...args) => dev.json("user", at(args)),
    run: (...args) => dev.run("user", at(args)),
    refusal: (...args) => dev.refusal("user", at(args)),
    locked: async () => (await read("getAccount", dev.address("user"))).locked,
    order: (steps, ...flags) => ["task", "run", "--plan", planFile(steps), "--budget", "1", ...flags],
    propose: (steps, ...flags) => desk.json(...desk.order(steps, ...flags)),
    begin: (steps) => desk.propose(steps, "--approve"),
    show: ({ task_id }) => desk.json("task", "show", task_id),
    /** Resolves to the task once nothing more will happen to it. */
    settled: (task) =>
      until("the task to be settled", async () => {
        const shown = await desk.show(task);
        return shown.settled && shown;
      }),

    /** One of the local chain's sellers, behind a gate that lists itself. */
    async gated(t, as, answer, { price = "0.05", tags = "testing", flags = [], state = scratchFolder() } = {}) {
      const upstream = await startUpstream(t, answer);
      const own = ["--upstream", upstream.url, "--capabilities", tags, "--state-dir", state, ...flags];
      const gate = await startGate(t, dev, at([...own, "--price", price]), { as });

      await gate.process.logged(/is in the registry/);
      return { address: dev.address(as), upstream, gate, earned: await earnings(as) };
    },
    /** A new account, with that manifest. */
    async listed(changes, account = privateKeyToAccount(generatePrivateKey())) {
      const body = await statement(dev, account, manifestOf(changes));

      await succeeded(request(`${nodeUrl}/registry/agents`, { body }));
      return { address: account.address, account, earned: await earnings(account.address) };
    },
    /** One that answers with no 402, and is paid afterwards. */
    async direct(t, answer, changes) {
      const upstream = await startUpstream(t, (call, response) =>
        call.url === "/health" ? response.end() : (answer ?? (() => response.end("the goods")))(call, response),
      );
      const agent = await desk.listed({ endpoint: `${upstream.url}/work`, protocols: ["direct"], ...changes });

      return { ...agent, calls: () => upstream.calls.filter(({ url }) => url !== "/health") };
    },

    /** Resolves to a function that waits for a task to be settled, and holds its receipt to the chain's transfers. */
    async audit() {
      const before = {
        account: await read("getAccount", dev.address("user")),
        orchestrator: await dev.balance("orchestrator"),
      };

      return async (begun) => {
        const task = await desk.settled(begun);
        const lines = task.steps.flatMap((step) => step.lines);
        const sum = (purpose) =>
          task.transactions
            .filter((entry) => entry.purpose === purpose)
            .reduce((total, { amount }) => total + units(amount), 0n);
        const account = await read("getAccount", dev.address("user"));

        for (const { purpose, line, amount, transaction } of task.transactions) {
          const { logs } = await dev.chain.getTransactionReceipt({ hash: transaction });
          const transfers = parseEventLogs({ abi: erc20Abi, logs, eventName: "Transfer" });
          if (purpose === "payment")
            assert.ok(transfers.some(({ args }) => args.to === lines[line].agent && args.value === units(amount)));
        }
        assert.equal(units(task.spent), before.account.balance - account.balance);
        assert.equal(units(task.spent), account.totalSpent - before.account.totalSpent);
        assert.equal(units(task.spent), sum("payment"));
        assert.equal(units(task.refunded), sum("refund") + sum("return"));
        assert.equal(units(task.spent) + units(task.refunded), sum("lock"));
        assert.equal(account.locked, before.account.locked);
        assert.equal(await dev.balance("orchestrator"), before.orchestrator);
        return task;
      };
    },
  };
  return desk;
}
