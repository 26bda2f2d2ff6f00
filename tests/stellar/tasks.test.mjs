// Tasks on Stellar, from the command line and in the dashboard. The SDK reads what the chain has.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Address, hash, TransactionBuilder } from "@stellar/stellar-sdk";
import { startBrowser, visitor } from "../support/browser.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { startStellarDev, units } from "./local-chain.mjs";

const [dev, browser] = await Promise.all([startStellarDev({ specialists: true }), startBrowser()]);
const { stellar } = dev;
const visit = visitor(browser, dev.info.node_url);
after(() => Promise.all([browser.close(), dev.stop()]));

const accountOf = (name) =>
  stellar.read(dev.address("vault"), "get_account", [new Address(dev.address(name)).toScVal()]);
const run = (plan, ...flags) => ["task", "run", "--plan", plan, "--budget", "1", ...flags];
const planOf = (step) =>
  scratchFile("plan.json", { task: "A test", steps: [{ id: "only", action: "Do it", ...step }] });
const seeStatus = (tab, status) => tab.see(status, tab.page.locator(".title [role=status]"));

/** A stand-in for Freighter's content script, written from the messages that @stellar/freighter-api sends. */
function freighterFor(keypair) {
  const sign = (bytes) => keypair.sign(hash(bytes)).toString("base64");
  const freighter = { passphrase: stellar.passphrase, refuses: false };

  function answer({ type, transactionXdr, blob, entryXdr }) {
    if (type.startsWith("SUBMIT_") && freighter.refuses)
      return { apiError: { code: -4, message: "The user rejected this request." } };
    if (type === "SUBMIT_BLOB") return { signedBlob: sign(Buffer.from(`Stellar Signed Message:\n${blob}`)) };
    if (type === "SUBMIT_AUTH_ENTRY") return { signedAuthEntry: sign(Buffer.from(entryXdr, "base64")) };
    if (type !== "SUBMIT_TRANSACTION")
      return {
        isConnected: true,
        isAllowed: true,
        publicKey: keypair.address,
        networkDetails: { networkPassphrase: freighter.passphrase },
      };

    const transaction = TransactionBuilder.fromXDR(transactionXdr, stellar.passphrase);
    transaction.sign(keypair);
    return { signedTransaction: transaction.toXDR() };
  }
  freighter.prepare = async (page) => {
    await page.exposeFunction("askFreighter", answer);
    await page.addInitScript(() =>
      addEventListener("message", async ({ data }) => {
        if (data.source !== "FREIGHTER_EXTERNAL_MSG_REQUEST") return;
        postMessage({
          source: "FREIGHTER_EXTERNAL_MSG_RESPONSE",
          messagedId: data.messageId,
          ...(await window.askFreighter(data)),
        });
      }),
    );
  };
  return freighter;
}

async function listed(t, capability, answer) {
  const upstream = await startUpstream(t, answer);
  const listing = ["--name", capability, "--description", "A test", "--capabilities", capability];
  const gate = await startGate(t, dev, ["--upstream", upstream.url, "--price", "0.25", ...listing]);

  await gate.process.logged(/is in the registry/);
  return upstream;
}

test("the example plan runs, and the SDK reads the balances that the receipt shows", async () => {
  const names = ["oracle", "reader", "analyst", "reporter"];
  const before = await Promise.all(names.map(dev.balance));
  const task = await dev.json("user", run("examples/plans/report.json", "--approve", "--wait"));
  const account = await accountOf("user");

  assert.equal(task.status, "Completed");
  assert.match(task.steps[0].output, /stellar:testnet/);
  for (const [index, name] of names.entries()) {
    const [line] = task.steps[index].lines;

    assert.deepEqual([line.payee, line.kind], [dev.address(name), "x402"]);
    assert.equal((await dev.balance(name)) - before[index], units(line.spent));
  }
  assert.deepEqual([account.total_spent, account.locked], [units(task.spent), 0n]);
  assert.equal(await dev.balance("vault"), units("10") - units(task.spent));
  assert.equal(task.transactions.filter(({ purpose }) => purpose === "payment").length, 4);
  for (const { transaction } of task.transactions)
    assert.equal((await stellar.server.getTransaction(transaction.slice(2))).status, "SUCCESS");

  const analyst = await dev.json("user", ["registry", "show", dev.address("analyst")]);
  assert.deepEqual(analyst.protocols, ["mpp-charge"]);
  await until(
    "the feedback",
    async () => (await dev.json("user", ["registry", "show", dev.address("analyst")])).reputation.jobs === 1,
  );
  assert.equal(
    (await dev.json("user", ["vault", "ledger"])).entries.filter(({ kind }) => kind === "payment").length,
    4,
  );
});

test("a task that is cancelled pays nothing more, and gives the user's Pact its budget back", async (t) => {
  const upstream = await listed(t, "stalling", () => {});
  const pact = (await dev.json("owner", ["pact", "list"])).pacts.find(({ name }) => name === "user");
  const spent = async () => (await dev.json("owner", ["pact", "show", pact.id])).spent;
  await until("earlier tasks to settle", async () => units(await spent()) === (await accountOf("user")).total_spent);
  const [before, charged] = [await accountOf("user"), await spent()];
  const { task_id: id } = await dev.json("user", run(planOf({ capabilities: ["stalling"] }), "--approve"));

  await until("the call", () => upstream.calls.length > 0);
  assert.equal((await accountOf("user")).locked, units("0.25"));
  await dev.json("user", ["task", "cancel", id]);
  assert.deepEqual(await accountOf("user"), before);
  await until("the budget", async () => (await spent()) === charged);
});

test("a relay line pays through the orchestrator, and one that buys nothing comes back", async (t) => {
  const upstream = await listed(t, "relayed");
  const plan = planOf({ capabilities: ["relayed"], relay: true });
  const state = async () => [
    (await accountOf("user")).balance,
    await dev.balance("seller"),
    await dev.balance("orchestrator"),
  ];
  const [user, seller, orchestrator] = await state();

  assert.equal((await dev.json("user", run(plan, "--approve", "--wait"))).status, "Completed");
  assert.deepEqual(await state(), [user - units("0.25"), seller + units("0.25"), orchestrator]);

  upstream.answer = (_, response) => response.writeHead(400).end();
  await dev.run("user", run(plan, "--approve", "--wait"));
  await stellar.advance({ ledgers: 200 });
  await until("the return", async () => (await accountOf("user")).balance === user - units("0.25"));
  assert.equal(await dev.balance("orchestrator"), orchestrator);
});

test("in the dashboard, Freighter funds the vault and signs a plan, and the receipt matches the chain", async (t) => {
  const user = await dev.outsider("10");
  const freighter = freighterFor(user);
  const tab = await visit(t, "/", { prepare: freighter.prepare });
  const vault = tab.card("Your vault");

  await tab.press("Choose a wallet");
  await tab.press("Freighter");
  await tab.fill({ "Amount in USDC": "3" });
  freighter.passphrase = "Public Global Stellar Network ; September 2015";
  await tab.press("Deposit");
  await tab.see(/Your wallet is on “Public Global/);
  freighter.passphrase = stellar.passphrase;
  await tab.press("Deposit");
  await tab.seeFact("Available", "3.00", vault);
  await tab.confirm("Allow it");
  await tab.button("Allow it").first().waitFor({ state: "detached" });
  await tab.press("Sign in");
  await tab.press("Fill in an example");
  await tab.inspect("stellar-tasks");
  await tab.press("Get a plan");
  freighter.refuses = true;
  await tab.press("Sign and run");
  await tab.see("You refused the request in your wallet");
  freighter.refuses = false;
  await tab.press("Sign and run");
  await seeStatus(tab, "Completed");
  await tab.see("Matches the chain", tab.card("Receipt"));
  await tab.inspect("stellar-task");
  assert.equal((await accountOf(user.address)).total_spent, units("0.08"));

  await tab.page.getByRole("link", { name: "Tasks" }).click();
  await tab.page.getByRole("link", { name: "Take out" }).click();
  await tab.fill({ "Amount in USDC": "1" });
  // The network takes it, and its reply is lost.
  await tab.page.route("**/stellar/rpc", async (route) => {
    const response = await route.fetch();
    const isSent = route.request().postDataJSON().method === "sendTransaction";

    await route.fulfill({ response, ...(isSent && { body: "{" }) });
  });
  await tab.press("Withdraw");
  await tab.see("You have withdrawn");

  await tab.seeFact("In your wallet", "8.00", vault);
  await tab.page.getByRole("link", { name: "Agents" }).click();
  await tab.page.getByRole("link", { name: "Analyst" }).click();
  await tab.inspect("stellar-agent");
});

test("in the dashboard, the test account signs through its Pact, and cancels a running task", async (t) => {
  const upstream = await listed(t, "slow", () => {});
  const tab = await visit(t, "/tasks", { allowed: /status of 409.*\/cancel$/ });
  const steps = [{ id: "only", action: "Wait", capabilities: ["slow"] }];

  await tab.press("Use the test account “user”");
  await tab.press("Sign in");
  await tab.fill({ "Steps, as JSON": JSON.stringify({ task: "A test", steps }), "Budget in USDC": "1" });
  await tab.press("Get a plan");
  await tab.press("Sign and run");
  await until("the call", () => upstream.calls.length > 0);
  await tab.confirm("Cancel the task");
  await seeStatus(tab, "Cancelled");
  assert.equal((await accountOf("user")).locked, 0n);
});
