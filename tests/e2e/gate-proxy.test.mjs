// `tallyrod gate` as a reverse proxy: its routes, what it passes on, and upstreams that misbehave.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { Readable } from "node:stream";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { startDev } from "../support/dev.mjs";
import { assertFailed, assertGoods, offerIn, openStall, times, x402Header } from "../support/offers.mjs";
import { gate as latch } from "../support/proxy.mjs";
import { scratchFile, until } from "../support/tallyrod.mjs";
import { shopOn } from "../support/x402.mjs";

const ROUTES = [
  { path: "/paid", price: "0.25", description: "The goods" },
  { path: "/items/{id}", method: "POST", price: "1", settle: "before" },
  { path: "/items/*", method: "GET", price: "0.5" },
  { path: "/free/*", price: "free" },
];

const dev = await startDev();
const payer = await shopOn(dev).payer();
const routes = ["--routes", scratchFile("routes.json", ROUTES)];
const buy = async (stall, path = "/goods", init = {}) =>
  stall.pay(await stall.payment(payer, { path, method: init.method }), path, init);

after(() => dev.stop());

/** Unlike fetch, it sends the path as it is written. */
async function statusOf(stall, path, method) {
  const [reply] = await once(request(stall.gate.url, { path, method }).end(), "response");
  return reply.resume().statusCode;
}

test("a routes file prices by method and path, and what it does not list is not served", async (t) => {
  const stall = await openStall(t, dev, routes);
  const priceOf = async (path, method) => offerIn(await stall.ask(path, { method })).accepts[0].amount;

  assert.equal(await priceOf("/paid", "DELETE"), "250000");
  assert.equal(await priceOf("/items/7", "POST"), "1000000");
  assert.equal(await priceOf("/items/7/parts", "GET"), "500000");
  assert.equal(await priceOf("/items/7", "HEAD"), "500000");
  assertFailed(await stall.ask("/items/7/parts", { method: "POST" }), 404, "ROUTE_NOT_FOUND");
  assertFailed(await stall.ask("/paidx"), 404, "ROUTE_NOT_FOUND");
  assertGoods(await stall.ask("/free/sample?a=%20b"));
  assert.equal(stall.upstream.calls[0].url, "/free/sample?a=%20b");
  await stall.assertTally(1, 0);
});

test("a free route, and one that is paid first, stream their replies", async (t) => {
  const stall = await openStall(t, dev, routes);
  const headers = x402Header(await stall.payment(payer, { path: "/items/7", method: "POST" }));

  for (const [path, init] of [["/free/feed"], ["/items/7", { method: "POST", headers }]]) {
    const heard = latch();
    let text = "";

    stall.upstream.answer = (_, response) => {
      response.write("first ");
      heard.passed.then(() => response.end("last"));
    };
    for await (const piece of (await fetch(stall.gate.url + path, init)).body) {
      text += Buffer.from(piece);
      heard.open();
    }
    assert.equal(text, "first last");
  }
});

test("no spelling of a path dodges its price", async (t) => {
  const stall = await openStall(t, dev, [...routes, "--price", "free"]);

  for (const path of ["//paid", "/PAID", "/%70aid", "/paid/", "/paid;x", "/paid?x", "/%2fpaid", "/paid%20", "/\\paid"])
    assert.equal(await statusOf(stall, path), 402, path);
  for (const path of ["/free/../paid", "/free/%2e%2E/paid", "/free/..%2fpaid", "/free/..;/paid", "/./paid", "/paid#x"])
    assert.equal(await statusOf(stall, path), 400, path);
  for (const path of ["/paid%00", "/free/%00/../paid", "/free/x%00/../../paid", `${stall.gate.url}/paid`])
    assert.ok([400, 402].includes(await statusOf(stall, path)), path);
  assert.equal(await statusOf(stall, "/items/7", "HEAD"), 402);
  await stall.assertTally(0, 0);
});

test("an escaped slash dodges no price, whether the upstream reads it as a slash or as part of a segment", async (t) => {
  const list = [
    { path: "/books/{title}/cover", price: "free" },
    { path: "/books/{title}", price: "1" },
  ];
  const stall = await openStall(t, dev, ["--routes", scratchFile("routes.json", list), "--price", "free"]);

  for (const path of ["/books/a%2Fb", "/books/a%2fcover", "/BOOKS/a%5Cb/", "/BOOKS/a\\b", "/BOOKS/;a", "/books%2fa"])
    assert.equal(await statusOf(stall, path), 402, path);
  assert.equal(await statusOf(stall, "/books/a/cover"), 200);
  await stall.assertTally(1, 0);
});

test("the upstream is told who paid, and a caller cannot say so itself", async (t) => {
  const stall = await openStall(t, dev, routes);
  const forged = { "Tallyrod-Payer": "me", tallyrod_payer: "me", "Tallyrod-Price": "9", "X-Original-URL": "/paid" };
  const headers = { ...forged, Authorization: "Bearer mine" };

  stall.upstream.answer = (_, response) =>
    response.writeHead(201, { "X-Made": "yes", "Cache-Control": "public" }).end();
  await stall.ask("/free/sample", { headers });
  const reply = await buy(stall, "/paid", { headers });
  const [free, paid] = stall.upstream.calls.map((call) => call.headers);

  assert.deepEqual(
    Object.keys(free).filter((name) => /tallyrod|original/.test(name)),
    [],
  );
  assert.deepEqual(
    [paid["tallyrod-payer"], paid["tallyrod-price"], paid.authorization],
    [payer.address, "0.25", "Bearer mine"],
  );
  assert.deepEqual([paid.tallyrod_payer, paid["payment-signature"]], [undefined, undefined]);
  assert.deepEqual(
    [reply.status, reply.headers.get("X-Made"), reply.headers.get("Cache-Control")],
    [201, "yes", "private, no-store"],
  );
});

for (const mode of ["after", "before"])
  test(`large bodies pass intact, and the reply can be had again after a restart (--settle ${mode})`, async (t) => {
    const stall = await openStall(t, dev, ["--settle", mode]);
    const [body, goods] = [randomBytes(5 << 20), randomBytes(9 << 20)];
    const payment = await stall.payment(payer, { method: "PUT" });
    const send = (sent) => stall.pay(payment, "/goods", { method: "PUT", body: sent, duplex: "half" });

    stall.upstream.answer = (_, response) => response.end(goods);
    assert.ok((await send(Readable.from([body]))).bytes.equals(goods));
    await stall.gate.restart();
    assert.ok((await send(body)).bytes.equals(goods));
    assert.ok(stall.upstream.calls[0].body.equals(body));
    body[body.length - 1] ^= 1;
    assert.equal((await send(body)).status, 402);
    await stall.assertTally(1, 1);
  });

test("compressed, empty and redirecting replies pass as they are, free or paid", async (t) => {
  const stall = await openStall(t, dev, routes);
  const answering = (status, headers, body) => {
    stall.upstream.answer = (_, response) => response.writeHead(status, headers).end(body);
  };

  for (const send of [(init) => stall.ask("/free/sample", init), (init) => buy(stall, "/paid", init)]) {
    answering(200, { "Content-Encoding": "gzip", "Set-Cookie": ["a=1", "b=2"] }, gzipSync("the goods"));
    const zipped = await send();
    assertGoods(zipped);
    assert.deepEqual(zipped.headers.getSetCookie().sort(), ["a=1", "b=2"]);
    answering(200, { "Content-Length": 9 }, "the goods");
    assertGoods(await send({ method: "HEAD" }), "");
    answering(204);
    assert.equal((await send({ method: "DELETE" })).status, 204);
    answering(303, { Location: `${stall.upstream.url}/free/next` });
    assert.equal((await send({ redirect: "manual" })).headers.get("Location"), `${stall.gate.url}/free/next`);
  }
  await stall.assertTally(8, 4);
});

test("a request over the limit is refused, and not charged", async (t) => {
  const stall = await openStall(t, dev, ["--body-bytes-max", "100"]);

  assert.equal((await buy(stall, "/goods", { method: "POST", body: "x".repeat(101) })).status, 413);
  assertGoods(await buy(stall, "/goods", { method: "POST", body: "x".repeat(100) }));
  await stall.assertTally(1, 1);
});

test("--exec gets the body and the facts of the sale, and none of the gate's secrets", async (t) => {
  const env = { SECRET: "hidden", SHARED: "shown", TALLYROD_FACILITATOR_TOKEN: "hidden-0123456789abcdef" };
  const withEnv = { ...dev, start: (name, args) => dev.start(name, args, { env }) };
  const stall = await openStall(t, withEnv, [
    "--exec",
    "tr a-z A-Z; env",
    "--exec-env",
    "SHARED",
    "--content-type",
    "text/csv",
  ]);
  const { text, headers } = await buy(stall, "/goods?a=$(b)", { method: "POST", body: "an order\n" });

  for (const line of [
    "AN ORDER",
    "REQUEST_METHOD=POST",
    "REQUEST_PATH=/goods",
    "QUERY_STRING=a=$(b)",
    `PAYMENT_PAYER=${payer.address}`,
    "PAYMENT_PRICE=0.25",
    "SHARED=shown",
  ])
    assert.ok(text.split("\n").includes(line), `${line} in ${text}`);
  assert.doesNotMatch(text, /hidden|TALLYROD_|pact/i);
  assert.equal(headers.get("Content-Type"), "text/csv");
  await stall.assertTally(0, 1);
});

test("a program that fails, hangs or floods costs nothing", async (t) => {
  const script = "case $REQUEST_PATH in /fail) echo half; exit 3;; /hang) sleep 60;; /flood) yes;; esac";
  const stall = await openStall(t, dev, ["--exec", script, "--upstream-timeout", "2s", "--reply-bytes-max", "100000"]);
  const [failed, hung, flooded] = await Promise.all(["/fail", "/hang", "/flood"].map((path) => buy(stall, path)));

  assertFailed(failed, 502, "UPSTREAM_FAILED");
  assertFailed(hung, 504, "UPSTREAM_TIMED_OUT");
  assertFailed(flooded, 502, "UPSTREAM_FAILED");
  await stall.assertTally(0, 0);
  assertGoods(await buy(stall, "/quiet"), "");
});

test("an upstream that hangs, floods or disconnects costs nothing", async (t) => {
  const stall = await openStall(t, dev, ["--upstream-timeout", "2s", "--reply-bytes-max", "2000000"]);
  const flood = (response) => response.write(Buffer.alloc(1 << 16), (error) => error || flood(response));
  const faults = {
    "/hang": [504, () => {}],
    "/stall": [504, (response) => response.write("half")],
    "/flood": [502, flood],
    "/drop": [502, (response) => response.destroy()],
    "/cut": [502, (response) => response.write("half", () => response.destroy())],
    "/short": [
      502,
      (response) => response.writeHead(200, { "Content-Length": 9 }).write("half", () => response.destroy()),
    ],
  };

  stall.upstream.answer = ({ url }, response) => faults[url][1](response);
  await Promise.all(
    Object.entries(faults).map(async ([path, [status]]) =>
      assertFailed(await buy(stall, path), status, status === 504 ? "UPSTREAM_TIMED_OUT" : "UPSTREAM_FAILED"),
    ),
  );
  assert.equal(await stall.earned(), 0n);
});

test("a buyer that leaves during the upstream call can come back for its reply", async (t) => {
  const stall = await openStall(t, dev);
  const payment = await stall.payment(payer);
  const [leaving, gone] = [new AbortController(), latch()];

  stall.upstream.answer = (_, response) => {
    leaving.abort();
    gone.passed.then(() => response.end("the goods"));
  };
  await assert.rejects(stall.pay(payment, "/goods", { signal: leaving.signal }));
  gone.open();
  assertGoods(await stall.pay(payment));
  await stall.assertTally(1, 1);
});

test("100 slow upstream calls run at once, and the gate still answers", async (t) => {
  const stall = await openStall(t, dev, routes);
  const done = latch();

  stall.upstream.answer = (_, response) => done.passed.then(() => response.end("the goods"));
  const replies = times(100, (index) => (index < 36 ? buy(stall, "/paid") : stall.ask("/free/slow")));
  await until("all the calls", () => stall.upstream.calls.length === 100);
  assert.equal((await stall.ask("/health")).status, 200);
  done.open();
  for (const reply of await replies) assertGoods(reply);
  await stall.assertTally(100, 36);
});

test("/health, /manifest and /openapi.json are free, and say what is sold", async (t) => {
  const stall = await openStall(t, dev, [...routes, "--price", "2", "--name", "Shop", "--capabilities", "a,b"]);
  const read = async (path) => JSON.parse((await stall.ask(path)).text);
  const manifest = await read("/manifest");
  const { info, paths } = await read("/openapi.json");

  assert.equal((await read("/health")).status, "ok");
  assert.deepEqual(
    [manifest.name, manifest.capabilities, manifest.address, manifest.url],
    ["Shop", ["a", "b"], stall.payTo, stall.gate.url],
  );
  assert.deepEqual(
    manifest.routes.map(({ path, price, settle }) => `${path} ${price} ${settle}`),
    ["/paid 0.25 after", "/items/{id} 1 before", "/items/* 0.5 after", "/free/* 0 after", "/* 2 after"],
  );
  assert.deepEqual([info.title, paths["/paid"].get.summary], ["Shop", "The goods"]);
  assert.equal(paths["/items/{id}"].post["x-payment-info"].offers[0].amount, "1000000");
  assert.equal(paths["/free/{path}"].get["x-payment-info"], undefined);
  await stall.assertTally(0, 0);
});

test("a bad configuration is refused, with what is wrong", async () => {
  const priced = (...flags) => ["--exec", "cat", "--price", "1", ...flags];
  const listing = (list) => ["--exec", "cat", "--routes", scratchFile("routes.json", list)];
  const route = (changes) => listing([{ path: "/a", price: "1", ...changes }]);

  for (const [flags, words] of [
    [["--price", "1"], /--upstream.*--exec/],
    [["--exec", "cat"], /--price/],
    [["--exec", "cat", "--price", "0.0000001"], /price/],
    [["--upstream", `${dev.nowhere}/?a`, "--price", "1"], /no query/],
    [priced("--settle", "never"), /after.*before/],
    [priced("--protocols", "x402-v1"), /no name for this chain/],
    [priced("--pay-to", dev.address("escrow")), /lost for good/],
    [priced("--facilitator", dev.nowhere), /facilitator/],
    [listing("["), /routes\.json/],
    [listing([]), /nothing would be served/],
    [listing([{ path: "/*", price: "free" }, ROUTES[0]]), /\/paid would never be used/],
    [route({ price: undefined }), /routes\[0\]\.price/],
    [route({ prise: "1" }), /prise/],
    [route({ path: "a" }), /must start with \//],
    [route({ path: "/a/:id" }), /\{name\}/],
    [route({ method: "FETCH" }), /method: unknown value "FETCH"/],
    [route({ unit: "line", settle: "before" }), /paid for as it goes/],
  ])
    assert.match((await dev.refusal("seller", ["gate", "--listen", "127.0.0.1:0", ...flags])).detail, words);
});

test("an upstream that hangs up inside its headers, has too many, or switches protocols, has failed", async (t) => {
  const stall = await openStall(t, dev);
  const heads = { "/cut": "HTTP/1.1 200 OK\r\nX-A: b\r\n", "/switch": "HTTP/1.1 101 Switching Protocols\r\n\r\nhello" };

  heads["/long"] = `HTTP/1.1 200 OK\r\nX-A: ${"b".repeat(9000)}\r\nContent-Length: 0\r\n\r\n`;

  stall.upstream.answer = ({ url }, response) => response.socket.end(heads[url]);
  for (const path of Object.keys(heads)) assertFailed(await buy(stall, path), 502, "UPSTREAM_FAILED");
  assert.equal(await stall.earned(), 0n);
});

test("a redirect that asks for the request again is not charged, and leads back to the gate", async (t) => {
  const stall = await openStall(t, dev);
  const headers = { "PAYMENT-SIGNATURE": btoa(JSON.stringify(await stall.payment(payer))) };

  stall.upstream.answer = (_, response) => response.writeHead(308, { Location: `${stall.upstream.url}/goods/` }).end();
  const reply = await stall.ask("/goods", { headers, redirect: "manual" });

  assert.deepEqual([reply.status, reply.headers.get("Location")], [308, `${stall.gate.url}/goods/`]);
  await stall.assertTally(1, 0);
});

test("a reply that was paid in advance and is too long to keep comes whole, once", async (t) => {
  const stall = await openStall(t, dev, ["--settle", "before", "--reply-bytes-max", "1000"]);
  const payment = await stall.payment(payer);

  stall.upstream.answer = (_, response) => response.end(Buffer.alloc(100_000));
  assert.equal((await stall.pay(payment)).bytes.length, 100_000);
  assert.equal((await stall.pay(payment)).status, 410);
  await stall.assertTally(1, 1);
});

test("a request may have headers of nearly 32 KiB", async (t) => {
  const stall = await openStall(t, dev);
  const headers = { Note: "n".repeat(30_000) };

  assert.equal((await stall.ask("/goods", { headers })).status, 402);
  stall.upstream.answer = (_, response) => response.setHeader("Note", "n".repeat(6900)).end("the goods");
  headers["PAYMENT-SIGNATURE"] = btoa(JSON.stringify(await stall.payment(payer)));
  assertGoods(await stall.ask("/goods", { headers }));
  assert.equal(stall.upstream.calls[0].headers.note, headers.Note);
});
