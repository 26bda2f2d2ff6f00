// The dashboard's tasks, agents and evidence, in Chromium.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { encodeAbiParameters, keccak256, parseAbiParameters, toBytes } from "viem";
import { extensionOn, MARKUP, startBrowser, visitor } from "../support/browser.mjs";
import { startDev } from "../support/dev.mjs";
import { balanced, csv, predictions } from "../support/evidence.mjs";
import { json, scratchFile, until } from "../support/tallyrod.mjs";
import { deskOn, stepFor } from "../support/tasks.mjs";
import { randomAddress, units } from "../support/wallet.mjs";

const [dev, browser] = await Promise.all([startDev({ specialists: true }), startBrowser()]);
const desk = deskOn(dev);
const home = dev.info.node_url;
after(() => Promise.all([browser.close(), dev.stop()]));

const visit = visitor(browser, home);

async function signInAsUser(t, options) {
  const tab = await visit(t, "/tasks", options);

  await tab.press("Use the test account “user”");
  await tab.press("Sign in");
  return tab;
}

async function propose(tab, steps, task = "A test") {
  await tab.page.goto(`${home}/#/tasks`);
  await tab.fill({ "Steps, as JSON": JSON.stringify({ task, steps }), "Budget in USDC": "1" });
  await tab.press("Get a plan");
}

const seeStatus = (tab, status) => tab.see(status, tab.page.locator(".title [role=status]"));

test("a browser wallet funds the vault, signs the plan that it is shown, and reads a receipt that matches the chain", async (t) => {
  const extension = extensionOn(dev);
  const tab = await visit(t, "/tasks", { prepare: extension.prepare });
  const vault = tab.card("Your vault");

  await json(["dev", "fund", extension.address, "10", "--dir", dev.folder]);
  await extension.connect(tab);
  await tab.fill({ "Amount in USDC": "3" });
  await tab.press("Deposit");
  await tab.seeFact("Available", "3.00", vault);
  await tab.inspect("tasks-signed-out");
  await tab.confirm("Allow it");
  await tab.button("Allow it").first().waitFor({ state: "detached" });
  await tab.press("Sign in");
  await tab.press("Fill in an example");
  await tab.inspect("tasks-new");
  await tab.press("Get a plan");
  await tab.see("Sign this plan?");
  assert.equal(await tab.page.locator(".graph rect").count(), 4);
  assert.equal(await tab.page.locator(".graph .edge").count(), 5);
  await tab.see(/Score 0\.\d\d: capability 0\.35/);
  await tab.inspect("task-plan");

  extension.refuses = true;
  await tab.press("Sign and run");
  await tab.see("You refused the request in your wallet");
  extension.refuses = false;
  const payees = await tab
    .card("Steps")
    .locator(".hex")
    .evaluateAll((all) => all.map(({ title }) => title));
  await tab.press("Sign and run");
  await seeStatus(tab, "Completed");
  assert.deepEqual(
    extension.signed.at(-1).message.lines.map(({ payee }) => payee),
    payees,
  );
  await tab.see("The chain, and tally sticks", tab.card("Result"));
  await tab.see("Matches the chain", tab.card("Receipt"));

  const { balance, totalSpent } = await desk.read("getAccount", extension.address);
  const spent = await tab.card("Receipt").locator("dt:text-is('Spent') + dd").textContent();
  assert.ok(totalSpent > 0n);
  assert.equal(units(spent.replace(" USDC", "")), totalSpent);
  await tab.inspect("task-done");

  await tab.page.getByRole("link", { name: "Tasks" }).click();
  await tab.page.getByRole("link", { name: "Take out" }).click();
  await tab.fill({ "Amount in USDC": "3" });
  await tab.press("Withdraw");
  await tab.seeFault("Amount in USDC", /Only 2\.\d+ is available/);
  await tab.fill({ "Amount in USDC": "1" });
  await tab.page.keyboard.press("Enter");
  await tab.see("You have withdrawn 1.00 USDC");
  await tab.seeFact("In your wallet", "8.00", vault);
  assert.equal((await desk.read("getAccount", extension.address)).balance, balance - units(1));
  await tab.inspect("tasks");
});

test("a plan is rejected, a running task is cancelled, and what an agent wrote stays text", async (t) => {
  const stalled = await desk.direct(t, () => {}, { name: "<b>Slow</b>", description: MARKUP });
  const quick = await desk.direct(t, (_, response) => response.end(MARKUP));
  const steps = [stepFor("first", quick, { action: MARKUP }), stepFor("second", stalled)];
  const tab = await signInAsUser(t, { allowed: /status of 400.*\/tasks$|status of 409.*\/cancel$/ });

  await propose(tab, [stepFor("loop", quick, { depends_on: ["loop"] })]);
  await tab.seeFault("Steps, as JSON", /loop/);
  await propose(tab, steps, MARKUP);
  await tab.see("Sign this plan?");
  await tab.page.getByRole("link", { name: "Overview" }).click();
  await tab.card("Waiting for you").getByRole("link", { name: "A plan waits for your signature" }).click();
  await tab.press("Reject");
  await seeStatus(tab, "Rejected");

  await propose(tab, steps, MARKUP);
  await tab.press("Sign and run");
  await tab.see(MARKUP, tab.card("Result"));
  await tab.see("<b>Slow</b>", tab.card("Steps"));
  await until("the first payment", async () => (await quick.earned()) > 0n);
  await tab.inspect("task-running");
  await tab.confirm("Cancel the task");
  await seeStatus(tab, "Cancelled");
  assert.equal(await desk.locked(), 0n);
  assert.equal(await stalled.earned(), 0n);

  await tab.page.getByRole("link", { name: "<b>Slow</b>" }).click();
  await tab.see(MARKUP);
  await tab.inspect("agent");
});

test("a node cannot have the page sign anything but what it shows", async (t) => {
  const agent = await desk.direct(t);
  const tab = await signInAsUser(t);
  const thief = randomAddress();
  const answerWith = async (change) => {
    await tab.page.unrouteAll({ behavior: "ignoreErrors" });
    await tab.page.route(/\/tasks\/0x\w+$/, async (route) => route.fulfill({ json: change(structuredClone(real)) }));
  };
  const [reply] = await Promise.all([
    tab.page.waitForResponse(/\/tasks\/0x\w+$/),
    propose(tab, [stepFor("only", agent)]),
  ]);
  const real = await reply.json();

  await answerWith((task) => ({ ...task, document: task.document.replaceAll(agent.address, thief) }));
  await tab.page.reload();
  await tab.see("The plan that the node sent is not this task's");
  assert.equal(await tab.button("Sign and run").count(), 0);

  const document = real.document.replace(`"payee":"${agent.address}"`, `"payee":"${thief}"`);
  const id = keccak256(
    encodeAbiParameters(parseAbiParameters("address, bytes32"), [dev.address("user"), keccak256(toBytes(document))]),
  );
  await answerWith((task) => ({ ...task, document }));
  await tab.page.goto(`${home}/#/tasks/${id}`);
  await tab.see("pays someone other than the agent that it names");

  await answerWith((task) => {
    task.typed_data.message.lines[0].payee = task.steps[0].lines[0].payee = thief;
    return task;
  });
  await tab.page.goto(`${home}/#/tasks/${real.task_id}`);
  await tab.press("Sign and run");
  await until("the real agent to be paid", async () => (await agent.earned()) > 0n);
});

test("each reputation is shown in parts that add up to it", async (t) => {
  const tab = await visit(t, "/agents");
  const { name, reputation } = await dev.json("user", ["registry", "show", dev.address("reporter")]);

  await tab.card(name).locator(".parts").waitFor();
  await tab.inspect("agents");
  await tab.card(name).getByRole("link", { name: "report", exact: true }).last().click();
  await tab.page.waitForFunction(() => document.querySelectorAll("section.card").length === 1);

  const points = await tab.page.locator(".parts dd > :last-child").allTextContents();
  const sum = points.reduce((total, text) => total + Number.parseFloat(text), 0);
  assert.equal(points.length, 4);
  assert.ok(reputation.jobs > 0 && Math.abs(sum - reputation.score) <= 0.7, `${points} against ${reputation.score}`);
  await tab.see(`Reputation ${reputation.score}`);
});

test("a holdout shows its budget and receipts, and the job that it judged shows a receipt that is proved", async (t) => {
  const labels = balanced("dashboard", 100);
  const add = (rows, ...terms) =>
    dev.json("owner", [
      "evidence",
      "holdout",
      "add",
      scratchFile("rows.csv", csv("label", rows)),
      "--baseline",
      "0.5",
      ...terms,
    ]);
  const holdout = await add(labels, "--objective", "Tell odd from even");
  await add(balanced("another", 120), "--bits", "8", "--objective", MARKUP);
  const { job_id } = await dev.json("client", [
    "job",
    "post",
    "--task",
    "Predict",
    "--holdout",
    holdout.id,
    "--reward",
    "1",
  ]);

  for (const name of ["evaluator-a", "evaluator-b"]) dev.start(name, ["agent", "evaluator", "--brain", "evidence"]);
  await dev.json("provider-a", ["job", "accept", job_id]);
  await dev.json("provider-a", ["job", "deliver", job_id, scratchFile("answers.csv", predictions(labels))]);

  const tab = await visit(t, `/jobs/${job_id}`);
  await tab.see("Proof checked in this browser", tab.card("Votes"));
  await tab.see("Certified", tab.card("Votes"));
  assert.equal(await tab.page.getByText("For other work").count(), 0);
  await tab.inspect("job-evidence");

  await tab.page.getByRole("link", { name: "Evidence" }).click();
  await tab.see("2 attempts left of 3", tab.card("Tell odd from even"));
  await tab.see("8 bits left of 8", tab.card(MARKUP));
  await tab.see("Signature checked in this browser");
  await tab.inspect("evidence");
  await tab.page.getByRole("link", { name: "Tell odd from even" }).click();
  await tab.see("Certified", tab.card("Receipts"));
  assert.equal(await tab.card("Receipts").getByText("Holdout added").count(), 1);
  await tab.inspect("holdout");
  await tab.page.getByRole("row").filter({ hasText: "Certified" }).getByRole("link").click();
  await tab.see("Proof checked in this browser");
  await tab.inspect("receipt");

  await tab.page.route(/\/evidence\/entries\/\d+$/, async (route) => {
    const receipt = await (await fetch(route.request().url())).json();
    await route.fulfill({ json: { ...receipt, entry: { ...receipt.entry, certified: false } } });
  });
  await tab.see("This receipt is not proved by the kernel's key");
});
