// The owner's page, which the wallet serves, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { MARKUP, openTab, startBrowser } from "../support/browser.mjs";
import { startDev } from "../support/dev.mjs";
import { request, succeeded } from "../support/rest.mjs";
import { agentUnder, randomAddress, randomHash, verdict } from "../support/wallet.mjs";

const [dev, browser] = await Promise.all([startDev(), startBrowser()]);
const { node_url, wallet_url } = dev.info;
const ownerToken = readFileSync(join(dev.folder, "wallet/owner-token"), "utf8").trim();
after(() => Promise.all([browser.close(), dev.stop()]));

const newLink = async () => (await dev.json("owner", ["wallet", "sign-in"])).url;
const bearing = (token, path, body) =>
  request(wallet_url + path, { body, headers: { Authorization: `Bearer ${token}` } });
const passIn = async (tab) => JSON.parse(await tab.page.evaluate(() => localStorage["tallyrod.session"])).pass;

async function signIn(t, options) {
  const tab = await openTab(t, browser, options);

  await tab.page.goto(await newLink());
  await tab.button("Sign out").waitFor();
  return tab;
}

const carefulAgent = (name) =>
  agentUnder(dev, {
    name,
    expires_in: "7d",
    budget: "25",
    policies: [{ type: "payment", deny_if: { amount_gt: "5" }, review_if: { amount_gt: "0.50" } }],
  });

test("a link signs in once, and until then the page shows nothing and asks for nothing", async (t) => {
  const link = await newLink();
  const [first, second] = [
    await openTab(t, browser),
    await openTab(t, browser, { allowed: /status of 401.*sign-in$/ }),
  ];

  await first.page.goto(wallet_url);
  await first.see("tallyrod wallet sign-in");
  assert.equal(await first.page.locator("input").count(), 0);
  await first.inspect("wallet-signed-out");
  await first.page.goto(link);
  await first.see("No request is waiting for you");
  assert.equal(first.page.url(), `${wallet_url}/#/`);
  await first.page.getByRole("link", { name: "Audit log" }).click();
  await first.see("Nothing of the kind has happened");
  await first.inspect("wallet-audit-empty");

  await second.page.goto(link);
  await second.see("This link has been used");
  const pass = await passIn(first);
  await Promise.all([first.page.waitForResponse(/sign-out$/), first.press("Sign out")]);
  await first.see("Sign in from your terminal");
  assert.equal((await bearing(pass, "/pacts")).status, 401);
});

test("the dashboard leads to a held payment, which the owner approves, and another is rejected", async (t) => {
  const agent = await carefulAgent(`research <i>budget</i>`);
  const [wanted, unwanted] = ["2", "3"].map((amount) => agent.authorization(randomAddress(), amount));
  const tab = await signIn(t);

  for (const payment of [wanted, unwanted]) assert.equal(await verdict(await agent.sign(payment)), "PENDING_APPROVAL");
  await tab.page.getByRole("link", { name: "Dashboard" }).click();
  await tab.see("Your wallet holds 2 requests for your approval", tab.card("Waiting for you"));
  await tab.inspect("overview-waiting");
  await tab.card("Waiting for you").getByRole("link").click();

  const held = (amount) =>
    tab
      .card("Waiting for you")
      .getByRole("listitem")
      .filter({ hasText: `${amount} USDC` });
  await tab.see("research <i>budget</i>", held("2.00"));
  await tab.see(/up to 5\.00 USDC at a time; it asks the owner above 0\.50 USDC/, tab.card("research <i>budget</i>"));
  await tab.inspect("wallet-pacts");
  await tab.confirm("Approve", held("2.00"));
  await tab.press("Reject", held("3.00"));
  await tab.see("No request is waiting for you");
  assert.equal(await verdict(await agent.sign(wanted)), "allowed");
  assert.equal(await verdict(await agent.sign(unwanted)), "REQUEST_REJECTED");
  await tab.see("23.00 USDC left of 25.00", tab.card("research <i>budget</i>"));
});

test("a Pact is frozen, with word of what it can still lose, and the log has the real denial", async (t) => {
  const name = MARKUP.slice(0, 60);
  const agent = await carefulAgent(name);
  const pay = async (amount) => verdict(await agent.sign(agent.authorization(randomAddress(), amount)));
  const tab = await signIn(t);

  assert.deepEqual([await pay("0.25"), await pay("9")], ["allowed", "TRANSFER_LIMIT_EXCEEDED"]);
  await tab.confirm("Freeze", tab.card(name));
  await tab.see("A signed payment of 0.25 USDC", tab.page.getByRole("dialog"));
  await tab.inspect("wallet-frozen");
  await tab.press("Close");
  assert.equal(await pay("0.25"), "PACT_REVOKED");
  await tab.page.getByRole("link", { name: "Frozen or expired (1)" }).click();
  await tab.see("Frozen", tab.card(name));

  await tab.page.getByRole("link", { name: "Audit log" }).click();
  await tab.see("TRANSFER_LIMIT_EXCEEDED");
  await tab.inspect("wallet-audit");
  for (const [kind, events] of [
    ["Freezes", ["Frozen"]],
    ["Reviews", ["Rejected", "Approved", "Held", "Held"]],
  ]) {
    await tab.page.getByRole("link", { name: kind }).click();
    await tab.page.waitForFunction((count) => document.querySelectorAll("tbody tr").length === count, events.length);
    assert.deepEqual(await tab.page.locator("tbody .badge").allTextContents(), events);
  }
});

test("a node's page can get neither the pass nor anything from the wallet, and no page sees the owner's token", async (t) => {
  const sent = [];
  const prepare = (page) => page.on("request", (call) => sent.push(`${call.url()} ${JSON.stringify(call.headers())}`));
  const tab = await signIn(t, { prepare, allowed: /CORS policy|ERR_FAILED|Content Security Policy|status of 403/ });
  const pass = await passIn(tab);

  await tab.page.getByRole("link", { name: "Dashboard" }).click();
  await tab.see("Nothing was paid in this time");
  assert.ok(sent.some((call) => call.startsWith(wallet_url) && call.includes(pass)));
  assert.ok(sent.every((call) => !call.includes(ownerToken) && (call.startsWith(wallet_url) || !call.includes(pass))));
  assert.deepEqual(await tab.page.context().cookies(), []);

  // A hostile node sends a page with no policy of its own.
  await tab.page.route(`${node_url}/hostile`, (route) =>
    route.fulfill({ contentType: "text/html", body: "<link rel=icon href=data:,>" }),
  );
  await tab.page.context().grantPermissions(["local-network-access"]);
  await tab.page.goto(`${node_url}/hostile`);
  const got = await tab.page.evaluate(async (url) => {
    const frame = Object.assign(document.createElement("iframe"), { src: url });

    await new Promise((loaded) => document.body.appendChild(Object.assign(frame, { onload: loaded })));
    const opened = window.open(url);
    for (let tries = 0; tries < 300 && !opened.closed; tries++) await new Promise((done) => setTimeout(done, 100));
    return {
      stored: Object.keys(localStorage),
      read: await fetch(`${url}/pacts`).then(
        () => true,
        () => false,
      ),
      isCutOff: opened.closed,
    };
  }, wallet_url);
  assert.deepEqual(got, { stored: [], read: false, isCutOff: true });
  assert.equal(await tab.page.frames()[1].getByText("Tallyrod").count(), 0);
  assert.equal(
    (await request(`${wallet_url}/pacts`, { headers: { Origin: node_url, Authorization: `Bearer ${pass}` } })).status,
    403,
  );
});

test("a pass cannot issue, extend, spend or get another, and a code is no pass", async (t) => {
  const pass = await passIn(await signIn(t));
  const { id, token } = await carefulAgent("kept");
  const code = (await newLink()).split("/").at(-1);

  for (const path of ["/pacts", `/pacts/${id}/extend`, "/accounts/buyer", "/", "/sign-in-codes", "/sign-in"])
    assert.equal((await bearing(pass, path, { jsonrpc: "2.0", id: 1, method: "eth_accounts" })).status, 401, path);
  for (const bearer of [code, token]) assert.equal((await bearing(bearer, "/audit/notable")).status, 401);
  assert.equal((await bearing(token, "/sign-in-codes", {})).status, 401);
});

test("a request for a Pact is shown in words, and only the owner's token can grant it", async (t) => {
  const tab = await signIn(t);
  const body = {
    token_hash: randomHash(),
    role: "client",
    name: "asked",
    purpose: MARKUP,
    account: "client",
    budget: "9",
    gas_budget: "0.1",
    expires_in: "7d",
  };
  const { id } = await succeeded(request(`${wallet_url}/onboarding`, { body }));
  const waiting = tab.card("Waiting for you");

  for (const text of [MARKUP, "post jobs", `tallyrod pact approve ${id}`]) await tab.see(text, waiting);
  assert.equal(await tab.button("Approve").count(), 0);
  await tab.inspect("wallet-asked-pact");
  assert.equal((await bearing(await passIn(tab), `/requests/${id}/approve`, {})).body.code, "NEEDS_OWNER_TOKEN");
  await dev.json("owner", ["pact", "approve", id]);
  await tab.card("asked").waitFor();
});

test("the local chain's stand-in for a browser wallet answers only the node's own page", async () => {
  const { local_accounts_url } = (await request(`${node_url}/dashboard`)).body;
  const ask = (name, Origin) =>
    request(`${local_accounts_url}/accounts/${name}`, {
      body: { jsonrpc: "2.0", id: 1, method: "eth_accounts" },
      headers: { Origin },
    });

  assert.deepEqual((await ask("user", node_url)).body.result, [dev.address("user")]);
  assert.equal((await ask("user", "https://elsewhere.example")).status, 403);
  assert.equal((await ask("orchestrator", node_url)).status, 404);
});

test("one press freezes every Pact", async (t) => {
  const tab = await signIn(t);

  await tab.confirm("Freeze all");
  await tab.press("Close");
  await tab.see("No Pact is active");
  await tab.inspect("wallet-pacts-empty");
  const { pacts } = await dev.json("owner", ["pact", "list"]);
  assert.deepEqual([...new Set(pacts.map(({ status }) => status))], ["revoked"]);
});
