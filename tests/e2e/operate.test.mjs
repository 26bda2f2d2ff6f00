// What an operator sees of every server: metrics, readiness, logs, TLS, and draining.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { startKernel } from "../support/evidence.mjs";
import { marketOn } from "../support/market.mjs";
import { assertFailed, assertGoods, openStall } from "../support/offers.mjs";
import { gate as latch, startProxy } from "../support/proxy.mjs";
import { assertRefused, request } from "../support/rest.mjs";
import { scratchFolder, until } from "../support/tallyrod.mjs";
import { shopOn } from "../support/x402.mjs";

const PARSE = `
import json, sys
from prometheus_client.parser import text_string_to_metric_families as parse
print(json.dumps([[s.name, s.labels, s.value] for family in parse(sys.stdin.read()) for s in family.samples]))`;

const dev = await startDev();
const market = marketOn(dev);
const shop = shopOn(dev);
const payer = await shop.payer();
after(dev.stop);

/** As Prometheus's own parser reads them. Gives a function from a name and some labels to a value. */
async function scrape(url, headers) {
  const input = await (await fetch(`${url}/metrics`, { headers })).text();
  const samples = JSON.parse(execFileSync("build/python/bin/python", ["-c", PARSE], { input }));
  return (wanted, labels = {}) =>
    samples.find(([name, its]) => name === wanted && Object.keys(labels).every((key) => its[key] === labels[key]))?.[2];
}

const linesOf = (child) => child.stderr().trim().split("\n").map(JSON.parse);

test("every server is live and ready, and has metrics that Prometheus can read", async (t) => {
  const [stall, facilitator, kernel] = await Promise.all([openStall(t, dev), shop.facilitator(t), startKernel()]);
  t.after(kernel.stop);

  for (const url of [dev.info.node_url, dev.info.wallet_url, stall.gate.url, facilitator.url, kernel.url]) {
    assert.deepEqual((await request(`${url}/live`)).body, { status: "live" });
    assert.deepEqual((await request(`${url}/ready`)).body, { status: "ready" });
    const value = await scrape(url);
    assert.equal(value("tallyrod_store_up"), 1);
    assert.ok(value("process_resident_memory_bytes") > 1e6 && value("process_open_fds") > 3);
    assert.ok(value("tallyrod_http_requests_total", { route: "/ready", status: "2xx" }) >= 1);
  }
});

test("the metrics count requests by route, and what was earned, denied and indexed", async (t) => {
  const stall = await openStall(t, dev);
  const denials = async () => (await scrape(dev.info.wallet_url))("tallyrod_wallet_denials_total");
  const before = await denials();

  for (const _ of [1, 2]) assertGoods(await stall.pay(await stall.payment(payer)));
  await dev.refusal("client", market.postCommand({ reward: "900", fee: "0" }));
  await market.untilIndexed(await market.post());

  const gate = await scrape(stall.gate.url);
  const counts = ["2xx", "4xx"].map((status) => gate("tallyrod_http_requests_total", { route: "/*", status }));
  assert.deepEqual(counts, [2, 2]);
  assert.equal(gate("tallyrod_http_request_duration_seconds_bucket", { route: "/*", le: "+Inf" }), 4);
  assert.deepEqual([gate("tallyrod_gate_paid_calls_total"), gate("tallyrod_gate_earned_total")], [2, 0.5]);
  assert.equal(await denials(), before + 1);
  assert.equal((await scrape(dev.info.node_url))("tallyrod_node_indexed_block"), Number(await market.head()));
});

test("a server that strangers can reach shows its metrics only for its token", async (t) => {
  const node = await market.otherNode(t);
  const closed = await node.start({ proxies: 1 });

  await assertRefused(request(`${node.url}/metrics`), 401, "TOKEN_REQUIRED");
  await closed.stop();
  await node.start({ proxies: 1, metrics_token: "the operator's" });
  await assertRefused(
    request(`${node.url}/metrics`, { headers: { Authorization: "Bearer a guess" } }),
    401,
    "TOKEN_REQUIRED",
  );
  assert.equal((await scrape(node.url, { Authorization: "Bearer the operator's" }))("tallyrod_node_leads"), 1);
});

test("a node that cannot follow the chain is live but not ready, and its log is JSON with no secret", async (t) => {
  let isDown = false;
  const provider = await startProxy(t, dev.info.rpc_url, ({ json }) =>
    isDown
      ? new Response("no", { status: 400 })
      : fetch(dev.info.rpc_url, {
          method: "POST",
          headers: { "Content-Type": "application/json" },
          body: JSON.stringify(json),
        }),
  );
  const node = await market.otherNode(t, { rpc_url: `${provider}/v3/SECRET-key` });
  const child = await node.start({
    log_format: "json",
    trigger_token: "SECRET-trigger-token",
    metrics_token: "SECRET-metrics",
  });

  isDown = true;
  await until("the node to notice", async () => (await fetch(`${node.url}/ready`)).status === 503);
  assert.equal((await fetch(`${node.url}/live`)).status, 200);
  const headers = { "X-Request-Id": "mine-1", Authorization: "Bearer SECRET-guess" };
  const named = await request(`${node.url}/marketplace/jobs/1/calldata?step=refund&salt=SECRET-salt`, { headers });
  const unnamed = await request(`${node.url}/SECRET-path"\\`, { headers: { "X-Request-Id": 'no "good"' } });
  const failed = await request(`${node.url}/vault/${payer.address}`, { headers: { "X-Request-Id": "mine-2" } });
  isDown = false;
  await until("the node to recover", async () => (await fetch(`${node.url}/ready`)).ok);
  await child.stop();

  const about = (id) => linesOf(child).filter(({ request_id }) => request_id === id);
  assert.equal(named.headers.get("x-request-id"), "mine-1");
  assert.deepEqual(
    about("mine-1").map(({ method, route, status }) => [method, route, status]),
    [["GET", "/marketplace/jobs/{id}/calldata", named.status]],
  );
  assert.match(unnamed.headers.get("x-request-id"), /^[0-9a-f]{16}$/);
  assert.equal(about(unnamed.headers.get("x-request-id"))[0].status, 404);
  assert.deepEqual(
    about("mine-2").map(({ level, code }) => [level, code]),
    [
      ["warning", failed.body.code],
      ["info", undefined],
    ],
  );
  for (const { time } of linesOf(child)) assert.ok(Math.abs(Date.parse(time) - Date.now()) < 600_000, time);
  assert.doesNotMatch(child.stderr(), /SECRET/);
});

test("a service that cannot start says why in JSON too", async () => {
  const { status, stderr } = await dev.run("seller", ["gate", "--log-format", "json", "--price", "1"]);
  const { level, code } = JSON.parse(stderr);

  assert.deepEqual([status, level, typeof code], [2, "error", "string"]);
});

test("on SIGTERM a paid call is finished and charged for, while new requests are sent elsewhere", async (t) => {
  const stall = await openStall(t, dev);
  const [reached, stopping] = [latch(), latch()];
  const payment = await stall.payment(payer);

  stall.upstream.answer = (_, response) => {
    reached.open();
    stopping.passed.then(() => response.end("the goods"));
  };
  const running = stall.pay(payment);
  await reached.passed;
  const ended = stall.gate.process.stop();
  await stall.gate.process.logged(/stopping once 1 running request is over/);
  assertFailed(await stall.ask("/goods"), 503, "SERVER_STOPPING");
  assert.deepEqual([(await stall.ask("/ready")).status, (await stall.ask("/live")).status], [503, 200]);
  stopping.open();
  assertGoods(await running);
  assert.equal((await ended).status, 0);
  await stall.assertTally(1, 1);
});

test("a call that outlasts the time for draining is cut off, and not charged for", async (t) => {
  const stall = await openStall(t, dev, ["--drain-timeout", "1s"]);
  const payment = await stall.payment(payer);

  stall.upstream.answer = () => {};
  const running = stall.pay(payment);
  await until("the upstream", () => stall.upstream.calls.length > 0);
  assert.equal((await stall.gate.process.stop()).status, 0);
  assert.equal((await running).status, 503);
  await stall.assertTally(1, 0);
});

test("a server speaks HTTPS with a certificate, and refuses a key that is not its own", async (t) => {
  const folder = scratchFolder();
  const [certificate, key, otherKey] = ["certificate", "key", "other"].map((name) => join(folder, name));
  const openssl = (line) => execFileSync("openssl", line.split(" "), { stdio: "pipe" });
  const curve = "-pkeyopt ec_paramgen_curve:P-256";

  openssl(
    `req -x509 -newkey ec ${curve} -nodes -subj /CN=gate -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${certificate}`,
  );
  openssl(`genpkey -algorithm ec ${curve} -out ${otherKey}`);
  const { gate } = await openStall(t, dev, ["--tls-certificate", certificate, "--tls-key", key]);
  const reply = await new Promise((done, fail) =>
    get(`${gate.url}/goods`, { ca: readFileSync(certificate) }, done).on("error", fail),
  );
  const offer = JSON.parse(Buffer.from(reply.resume().headers["payment-required"], "base64"));

  assert.deepEqual([reply.statusCode, offer.resource.url], [402, `${gate.url}/goods`]);
  assert.match(gate.url, /^https:/);
  const flags = ["--listen", "127.0.0.1:0", "--tls-certificate", certificate, "--tls-key", otherKey];
  assert.equal((await dev.refusal("seller", ["facilitator", ...flags])).code, "BAD_CERTIFICATE");
});
