// The audit log: what it records, how it is exported, and that tampering shows.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { startProxiedWallet } from "../support/proxied-wallet.mjs";
import { request, succeeded } from "../support/rest.mjs";
import { startSecondWallet } from "../support/second-wallet.mjs";
import { until } from "../support/tallyrod.mjs";
import { agentUnder, randomAddress, units } from "../support/wallet.mjs";

const dev = await startDev();
after(dev.stop);
const wallet = await startSecondWallet(dev, ["buyer"]);

const owner = (...args) => wallet.json("owner", args);
const audit = (...flags) => owner("wallet", "audit", ...flags);
const limits = { deny_if: { amount_gt: "5" }, review_if: { amount_gt: "1" } };
const SPENDER = { budget: "100", policies: ["transfer", "payment"].map((type) => ({ type, ...limits })) };

test("every decision is recorded, in order", async () => {
  const agent = await agentUnder(wallet, SPENDER);
  const payee = randomAddress();
  const pay = (amount) => agent.sign(agent.authorization(payee, amount));
  const entries = async () => (await audit()).entries.filter(({ pact }) => pact === agent.id);
  const recorded = (wanted) => until(wanted, async () => (await entries()).some(({ event }) => event === wanted));

  const { result: hash } = await agent.send(agent.tokenCall("transfer", payee, units(1)));
  await recorded("mined");
  await pay(6);
  const approved = (await pay(2)).error.data.id;
  await owner("pact", "approve", approved);
  await agent.rpc("tallyrod_collect", [approved]);
  await owner("pact", "reject", (await pay(3)).error.data.id);
  await wallet.restart("--review-window", "1s");
  await pay(4);
  await recorded("lapsed");
  await owner("pact", "extend", agent.id, "--add-budget", "1");
  await owner("pact", "revoke", agent.id);
  await pay(1);
  const { transaction } = await owner("wallet", "send", payee, "7", "--account", "buyer");

  const all = await entries();
  assert.deepEqual(
    all.map(({ event, amount, code }) => [event, amount, code].filter(Boolean).join(" ")),
    [
      ...["issued", "allowed 1", "mined", "denied 6 TRANSFER_LIMIT_EXCEEDED", "held 2", "approved", "allowed 2"],
      ...["held 3", "rejected", "held 4", "lapsed", "extended", "revoked", "denied 1 PACT_REVOKED"],
    ],
  );
  assert.deepEqual([all[1].reference, all[1].payee.toLowerCase(), all[6].reference], [hash, payee, approved]);
  const own = (await audit()).entries.find(({ reference }) => reference === transaction);
  assert.deepEqual([own.pact, own.amount], ["owner/buyer", "7"]);
});

test("the JSON export runs past one page, and anyone can check its hashes", async () => {
  const agent = await agentUnder(wallet, { policies: [] });
  const request = { jsonrpc: "2.0", id: 1, method: "personal_sign", params: ["0x6869", agent.address] };
  await Promise.all(Array.from({ length: 20 }, () => agent.post(Array(50).fill(request))));
  const { entries, count, head, verified } = await audit();
  let previous = Buffer.alloc(32);

  for (const { hash, ...entry } of entries) {
    previous = createHash("sha256").update(previous).update(JSON.stringify(entry)).digest();
    assert.equal(hash, `0x${previous.toString("hex")}`);
  }
  assert.deepEqual([count, head, verified], [entries.length, entries.at(-1).hash, true]);
  assert.equal(entries.filter(({ pact, event }) => pact === agent.id && event === "denied").length, 1000);
});

test("in CSV, a request id that starts like a formula stays text", async () => {
  const agent = await agentUnder(wallet, SPENDER);
  const ids = ['=CONCAT("a","b")', "+1", "-1", "@SUM(A1)", 'plain, "quoted"'];
  for (const id of ids) await agent.sign(agent.authorization(randomAddress(), 1), { "Idempotency-Key": id });
  const [header, ...lines] = (await wallet.run("owner", ["wallet", "audit", "--csv"])).stdout.trimEnd().split("\r\n");
  const rows = lines.map((line) => [...line.matchAll(/"((?:[^"]|"")*)"/g)].map(([, c]) => c.replaceAll('""', '"')));
  const columns = header.split(",");
  const { entries } = await audit();

  assert.ok(rows.every((row, index) => row.length === columns.length && row[0] === String(index + 1)));
  assert.deepEqual(
    rows.slice(-5).map((row) => row[columns.indexOf("request_id")]),
    [...ids.slice(0, 4).map((id) => `'${id}`), ids[4]],
  );
  assert.deepEqual(
    entries.slice(-5).map(({ request_id }) => request_id),
    ids,
  );
});

test("an entry that was changed or removed is found, and with --expect so is a log that was cut short", async () => {
  const { head, count, entries } = await audit();
  wallet.sql("CREATE TABLE intact AS SELECT * FROM audit");

  for (const [damage, pattern] of [
    [`UPDATE audit SET entry = replace(entry, '"amount":"1"', '"amount":"0"') WHERE sequence = 2`, /entry 2 /],
    ["UPDATE audit SET entry = x'ff00', hash = x'' WHERE sequence = 3", /entry 3 /],
    ["DELETE FROM audit WHERE sequence = 1", /entry 1 /],
    ["DELETE FROM audit WHERE sequence = 1000", /entry 1000 /],
    [`DELETE FROM audit WHERE sequence = ${count}`, /cut short/],
  ]) {
    wallet.sql(damage);
    const { status, stdout, stderr } = await wallet.run("owner", ["wallet", "audit", "--expect", head, "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).verified], [1, false], damage);
    assert.match(stderr, pattern);
    wallet.sql("REPLACE INTO audit SELECT * FROM intact");
  }
  assert.equal((await audit("--expect", entries[4].hash)).head, head);
});

test("notable entries are paged, the newest first, and are found in a ledger from before they were marked", async () => {
  const own = await startProxiedWallet(dev);
  const agent = await agentUnder(own, SPENDER);
  async function notable(query) {
    const code = (await own.json("owner", ["wallet", "sign-in"])).url.split("/").at(-1);
    const bearing = (token) => ({ Authorization: `Bearer ${token}` });
    const { pass } = await succeeded(request(`${own.info.wallet_url}/sign-in`, { body: {}, headers: bearing(code) }));

    return succeeded(request(`${own.info.wallet_url}/audit/notable`, { query, headers: bearing(pass) }));
  }

  await agent.sign(agent.authorization(randomAddress(), "1"), { "Idempotency-Key": '"event":"denied"' });
  for (const amount of ["2", ...Array(25).fill("9")]) await agent.sign(agent.authorization(randomAddress(), amount));
  await own.json("owner", ["pact", "revoke", agent.id]);
  const first = await notable();
  const second = await notable({ before: first.next_before });
  const events = [...first.entries, ...second.entries].map(({ event }) => event);
  assert.deepEqual(events, ["rejected", "revoked", ...Array(25).fill("denied"), "held"]);
  assert.equal(second.next_before, null);

  const { head } = await own.json("owner", ["wallet", "audit"]);
  await own.process.stop();
  own.sql("DROP TABLE envelopes; DROP TABLE cosigned; DROP TABLE cosigned_horizons; DROP TABLE signatures");
  own.sql("ALTER TABLE deposits DROP COLUMN salt; ALTER TABLE deposits DROP COLUMN signer");
  own.sql("DROP INDEX notable_audit; ALTER TABLE audit DROP COLUMN kind; UPDATE schema_version SET version = 4");
  await own.serve();
  assert.deepEqual([await notable(), await notable({ before: first.next_before })], [first, second]);
  assert.equal((await own.json("owner", ["wallet", "audit"])).head, head);
});
