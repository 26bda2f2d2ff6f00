// The dashboard's overview and marketplace, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { extensionOn, MARKUP, openTab, startBrowser, visitor } from "../support/browser.mjs";
import { startDev } from "../support/dev.mjs";
import { EVALUATORS, marketOn, WORK } from "../support/market.mjs";
import { json, scratchFile, until } from "../support/tallyrod.mjs";

const [dev, browser] = await Promise.all([startDev(), startBrowser()]);
const market = marketOn(dev);
const home = dev.info.node_url;
after(() => Promise.all([browser.close(), dev.stop()]));

const visit = visitor(browser, home);
const seeStatus = (tab, status) => tab.see(status, tab.page.locator("h1 + [role=status]"));

test("with nothing on the chain each view says so, and the first load is small and all the node's own", async (t) => {
  const tab = await visit(t, "/");

  assert.ok(dev.supervisor.stderr().includes(`Open the dashboard at ${home}`));
  await tab.see("Nothing was paid in this time");
  const loads = await tab.page.evaluate(() =>
    performance.getEntries().flatMap(({ name, transferSize }) => (transferSize ? [{ name, transferSize }] : [])),
  );
  const bytes = loads.reduce((sum, { transferSize }) => sum + transferSize, 0);
  assert.ok(loads.some(({ name }) => name.endsWith("node.js")) && loads.every(({ name }) => name.startsWith(home)));
  assert.ok(bytes < 200_000, `${bytes} bytes`);
  t.diagnostic(`the first load is ${bytes} bytes`);
  await tab.inspect("overview-empty");

  for (const [section, text] of [
    ["Marketplace", "There are no jobs yet"],
    ["Tasks", "Connect a wallet to run tasks"],
    ["Agents", "No agent is listed"],
    ["Evidence", "There are no holdouts yet"],
  ]) {
    await tab.page.getByRole("link", { name: section }).click();
    await tab.see(text);
    await tab.inspect(`${section.toLowerCase()}-empty`);
  }
  await tab.page.goto(`${home}/#/nowhere`);
  await tab.see("There is no page at this address");
});

test("a job that is given to the hosted client is followed until it is paid", async (t) => {
  const check = await market.books();
  const tab = await visit(t, "/jobs/new");

  await tab.press("Fill in an example");
  await tab.fill({ "Reward in USDC": " $5 " });
  await tab.inspect("new-job");
  await tab.press("Post the job");
  await tab.see("Waiting for the hosted client");
  await Promise.all([
    market.agent(t, "client", { "dispute-window": "2s" }),
    ...["provider-a", "watcher"].map((name) => market.agent(t, name)),
    market.evaluators(t),
  ]);
  await seeStatus(tab, "Paid");

  await tab.see("Hash checked in this browser", tab.card("Deliverable"));
  await tab.see("revealed it first", tab.card("The race"));
  await tab.see(/expands to/, tab.card("Votes"));
  await tab.inspect("job-paid");
  await check({ client: "-5.3", "provider-a": "5", "evaluator-a": "0.15", "evaluator-b": "0.15" });

  await tab.page.goto(`${home}/#/jobs/new`);
  await tab.press("Fill in an example");
  await tab.fill({ "Committee's fee": "", Task: "Write a haiku", Kind: "poem", "Reward in USDC": "1" });
  await tab.press("Post the job");
  await tab.see("The hosted client declined it");
  await tab.inspect("run-declined");
  await tab.page.reload();
  await tab.press("Change it, or pay for it yourself");
  assert.match(await tab.page.getByLabel("Input file").inputValue(), /sales\.csv$/);
  assert.equal(await tab.page.getByLabel("Task", { exact: true }).inputValue(), "Write a haiku");
});

test("a browser wallet posts and releases a job, and is told what to do about each thing that is wrong", async (t) => {
  const extension = extensionOn(dev);
  const tab = await visit(t, "/jobs/new?payer=wallet", {
    prepare: extension.prepare,
    allowed: /status of 400.*post-calldata/,
  });
  const [member] = EVALUATORS.map(dev.address);
  const mistyped = member.replace(/[a-f]/, (letter) => letter.toUpperCase()).replace(/[A-F](?=[^A-F]*$)/, "0");

  extension.chainId = 1;
  await extension.connect(tab);
  await tab.see("Your wallet is on chain 1, and this node is on chain 31337");
  await tab.fill({
    "Reward in USDC": "1,500",
    "Committee's fee": "0.0000001",
    "Provider's bond": "-1",
    Committee: mistyped,
  });
  await tab.press("Post the job");
  await tab.seeFault("Task", "Fill this in");
  await tab.seeFault("Reward in USDC", "comma could mark thousands or decimals");
  await tab.seeFault("Committee's fee", "more decimals than the 6 of USDC");
  await tab.seeFault("Provider's bond", "cannot be negative");
  await tab.seeFault("Committee", "fail the checksum");
  assert.equal(await tab.page.evaluate(() => document.activeElement.name), "task");
  await tab.inspect("new-job-faults");

  const task = `# Count\n\n**Twice** ${MARKUP}\n\n![a](http://127.0.0.1:1/a.png) [b](javascript:window.injected=1)`;
  const committee = ` 0x${member.slice(2).toUpperCase()}\n`;
  await tab.page.getByText("Times and the arbiter").click();
  await tab.fill({
    Task: task,
    "Reward in USDC": "2,5 usdc",
    "Committee's fee": "",
    "Provider's bond": "",
    Committee: committee,
  });
  await tab.fill({ "Time to vote": "1s" });
  await tab.press("Post the job");
  await tab.seeFault("Time to vote", "this escrow takes from 5s");
  await tab.fill({ "Time to vote": "1h" });
  await tab.press("Post the job");
  await tab.see("Switch your wallet to chain 31337");
  await tab.press("Switch network");
  await tab.button("Switch network").waitFor({ state: "detached" });
  await tab.press("Post the job");
  await tab.see("This takes 2.50 USDC, and your account has 0.00 USDC");
  await json(["dev", "fund", extension.address, "10", "--dir", dev.folder]);
  extension.refuses = true;
  await tab.press("Post the job");
  await tab.see("Try again, and confirm it there");
  extension.refuses = false;
  await tab.press("Post the job");
  await seeStatus(tab, "Open for bids");

  const id = Number(tab.page.url().split("/").at(-1));
  assert.equal((await dev.json("client", ["job", "show", id])).spec.task, task);
  await tab.see(/^(59m|1h).* left to bid$/);
  await tab.see(MARKUP, tab.card("Task"));
  assert.equal(await tab.card("Task").locator("a, img, script").count(), 0);
  await tab.card("Task").locator("strong", { hasText: "Twice" }).waitFor();

  await market.step("provider-a", "accept", id);
  await market.step("provider-a", "deliver", id, scratchFile("work.md", `- one\n- two ${MARKUP}`));
  await tab.see(MARKUP, tab.card("Deliverable"));
  await tab.inspect("job-in-review");
  await tab.page.getByRole("link", { name: "Overview" }).click();
  await tab.page.reload();
  await tab
    .card("Waiting for you")
    .getByRole("link", { name: `Job ${id} has been delivered` })
    .click();

  const check = await market.books({ you: extension.address });
  await tab.confirm("Release");
  await seeStatus(tab, "Paid");
  await check({ escrow: "-2.5", "provider-a": "2.5" });
});

test("the side that lost disputes by keyboard alone, as one of the local chain's accounts", async (t) => {
  const id = await market.submitted();
  const tab = await visit(t, `/jobs/${id}`);
  const focused = () => tab.page.evaluate(() => document.activeElement.textContent);
  async function type(name) {
    await tab.button(name).first().waitFor();
    for (let presses = 0; (await focused()) !== name; presses++) {
      assert.ok(presses < 60, `the keyboard does not reach "${name}"`);
      await tab.page.keyboard.press("Tab");
    }
    await tab.page.keyboard.press("Enter");
  }

  for (const name of EVALUATORS.slice(0, 2))
    await market.step(name, "vote", id, "--reject", "--reasons", `No. ${MARKUP}`);
  await tab.see(MARKUP, tab.card("Votes"));
  await type("Use the test account “provider-a”");
  await type("Dispute");
  await tab.see("You stake 0.50 USDC");
  await tab.inspect("job-dispute-dialog");
  await tab.page.keyboard.press("Escape");
  await tab.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await focused(), "Dispute");
  await type("Dispute");
  await tab.see("You stake 0.50 USDC");
  await type("Dispute");
  await seeStatus(tab, "Disputed");
  assert.equal((await dev.job(id)).status, "Disputed");

  for (const name of ["panel-a", "panel-b"]) await dev.json(name, ["job", "rule", id, "--refund"]);
  await tab.see("ruled for the client");
  await tab.confirm("Settle");
  await seeStatus(tab, "Rejected");

  const [download] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.press("Download", tab.card("Deliverable")),
  ]);
  assert.deepEqual(readFileSync(await download.path()), WORK);
  await tab.inspect("job-rejected");
});

test("a client takes its money back, and past the deadline anyone can give it back", async (t) => {
  const [own, overdue] = [await market.post(), await market.post({ deadline: "10m" })];
  const tab = await visit(t, `/jobs/${own}`);
  const check = await market.books();

  await tab.press("Use the test account “client”");
  await tab.confirm("Refund");
  await seeStatus(tab, "Refunded");
  await tab.press("Wallet: client");
  await tab.inspect("connect-dialog");
  await tab.press("provider-b", tab.page.getByRole("dialog"));
  await tab.page.goto(`${home}/#/jobs/${overdue}`);
  await tab.see("The client can refund");
  await dev.warp(601);
  await tab.see("The time to bid is over");
  await tab.confirm("Refund");
  await seeStatus(tab, "Refunded");
  await check({ client: "10.6", escrow: "-10.6" });
});

test("a deliverable that does not match its hash is not shown, and a transaction links to the explorer", async (t) => {
  const id = await market.submitted();
  const { deliverableHash } = await dev.job(id);
  const other = await market.otherNode(t, { explorer_url: "https://explorer.example" });
  const tab = await openTab(t, browser);

  await other.start({ allow_ips: "127.0.0.1" });
  await market.untilIndexed(id, other.url);
  await tab.page.route(`**/blobs/${deliverableHash}`, (route) => route.fulfill({ body: "forged work" }));
  await tab.page.goto(`${other.url}/#/jobs/${id}`);
  await tab.see("does not match the hash on the chain", tab.card("Deliverable"));
  assert.equal(await tab.page.getByText("forged work").count(), 0);

  const { transactions } = await dev.json("client", ["job", "show", id]);
  const links = await tab
    .card("Transactions")
    .getByRole("link")
    .evaluateAll((all) => all.map(({ href }) => href));
  assert.deepEqual(
    links,
    transactions.map(({ hash }) => `https://explorer.example/tx/${hash}`),
  );
});

test("the overview catches up with what happened while its node was down", async (t) => {
  const other = await market.otherNode(t);
  const node = await other.start();
  const tab = await openTab(t, browser, { allowed: /net::ERR_|status of 503/ });

  await tab.page.goto(other.url);
  await tab.seeFact("In escrow", "5.30");
  await node.stop();
  await tab.see("The node does not answer");
  await tab.inspect("overview-offline");
  const id = await market.post({ reward: "20", task: "Whittle a hazel tally" });
  await other.start();
  await tab.seeFact("In escrow", "25.60");
  await tab
    .card("Activity")
    .getByRole("link", { name: `job ${id}` })
    .first()
    .waitFor();
  assert.equal(await tab.page.getByText("The node does not answer").count(), 0);

  await tab.page.goto(`${home}/#/?by=payee&range=1h`);
  await tab.see("provider-a 7.50 USDC", tab.card("Spending"));
  await tab.inspect("overview");
  await tab.press("Choose accounts");
  await tab.fill({ "Your agents' addresses": dev.address("client").toLowerCase() });
  await tab.press("Show");
  await tab.see("provider-a 5.00 USDC", tab.card("Spending"));
});

test("jobs are searched, filtered and paged, and each result has a URL", async (t) => {
  const tab = await visit(t, "/jobs");
  const rows = tab.page.locator("tbody tr");
  const seeRows = (count) =>
    tab.page.waitForFunction((wanted) => document.querySelectorAll("tbody tr").length === wanted, count);

  await seeRows(7);
  await tab.see("<img src=x");
  await tab.inspect("marketplace");
  await tab.fill({ Search: " TALLY  hazel" });
  await tab.page.keyboard.press("Enter");
  await seeRows(1);
  await tab.page.reload();
  await tab.see("Whittle a hazel tally", rows);

  await tab.fill({ Search: "" });
  await tab.page.getByLabel("Status").selectOption("Refunded");
  await tab.press("Find jobs");
  await seeRows(2);
  await tab.page.getByText("More filters").click();
  await tab.fill({ "Least reward": "$6" });
  await tab.press("Find jobs");
  await tab.see("No job matches");
  await tab.page.getByRole("link", { name: "Show all jobs" }).click();

  await Promise.all(
    [0, 1].map(async () => {
      for (let count = 0; count < 10; count++) await market.post();
    }),
  );
  await tab.see(/^27$/, rows);
  await tab.page.getByRole("link", { name: "Next page" }).click();
  await seeRows(2);
});

test("a slow job is posted once, through a failing provider, a second press and a reload", async (t) => {
  const extension = extensionOn(dev);
  const tab = await visit(t, "/jobs/new?payer=wallet", { prepare: extension.prepare });
  const typed = (label) => tab.page.getByLabel(label, { exact: true }).inputValue();
  let failures = 0;

  await json(["dev", "fund", extension.address, "20", "--dir", dev.folder]);
  await extension.connect(tab);
  await tab.fill({ Task: "Slowly", "Reward in USDC": "7", Committee: dev.address("evaluator-b") });
  extension.before = (method) => assert.ok(method !== "eth_getTransactionReceipt" || ++failures > 2, "rate limited");
  await dev.chain.setAutomine(false);
  t.after(() => dev.chain.setAutomine(true));
  await tab.press("Post the job");
  await until("the page to ask again", () => failures > 2);

  await tab.page.getByRole("link", { name: "Agents" }).click();
  await tab.see("The job that you sent is on its way");
  await tab.page.reload();
  await tab.page.goBack();
  assert.deepEqual([await typed("Task"), await typed("Committee")], ["Slowly", dev.address("evaluator-b")]);
  await tab.button("Stop waiting").waitFor();
  await tab.see("(you)");
  await tab.press("Post the job");
  await tab.see("The job that you sent before has not ended");
  await tab.inspect("pending");

  await dev.chain.mine({ blocks: 1 });
  await tab.see("The job that you sent has gone through");
  assert.equal(await dev.balance(extension.address), 13_000_000n);
});

test("a step that fails after its button has gone is still told of", async (t) => {
  const extension = extensionOn(dev);
  const id = await market.post({ deadline: "1m" });
  const tab = await visit(t, `/jobs/${id}`, { prepare: extension.prepare });

  await json(["dev", "fund", extension.address, "1", "--dir", dev.folder]);
  await dev.warp(61);
  await extension.connect(tab);
  extension.before = async (method) => {
    if (method !== "eth_sendTransaction") return;
    await market.step("watcher", "finalize", id);
    await seeStatus(tab, "Refunded");
  };
  await tab.confirm("Refund");
  await tab.see("Your wallet says");
});

test("an owner's agents' jobs wait on the overview, and a table that would have millions of cells is plain text", async (t) => {
  const table = `${"a|".repeat(1000)}\n${"-|".repeat(1000)}\n${"a\n".repeat(2000)}`;
  const id = await market.accepted();
  await market.step("provider-a", "deliver", id, scratchFile("table.md", table));
  const tab = await visit(t, `/?payers=${dev.address("buyer")},${dev.address("client")}`);

  await tab
    .card("Waiting for you")
    .getByRole("link", { name: `Job ${id} has been delivered` })
    .click();
  await tab.card("Deliverable").locator(".prose pre").waitFor();
});
