// `tallyrod pay`, by transfer, on USDC's bytecode.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { evm, Mppx } from "mppx/server";
import { encode, newBuyer, paymentIn } from "../support/buyer.mjs";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
import { scratchFile, scratchFolder } from "../support/tallyrod.mjs";
import { randomAddress, units } from "../support/wallet.mjs";
import { PRICE, shopOn } from "../support/x402.mjs";

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const NOTHING = { requests: 0, spent: 0 };

after(async () => {
  await dev.stop();
  await chain.stop();
});

async function stall(t, { price = "0.25", answer, policy } = {}) {
  const payee = randomAddress();
  const upstream = await startUpstream(t, answer);
  const flags = ["--upstream", upstream.url, "--price", price, "--pay-to", payee, "--state-dir", scratchFolder()];
  const [{ url }, buyer] = await Promise.all([startGate(t, dev, flags), newBuyer(dev, policy)]);

  return { url, upstream, buyer, ask: [url, "--max", price], earned: () => dev.balance(payee) };
}

test("it pays an @x402/express seller, and prints only the reply", async (t) => {
  const shop = shopOn(dev);
  const url = await shop.seller(t, (await shop.facilitator(t)).url);
  const { status, stdout, stderr } = await dev.run("buyer", ["pay", url, "--max", "1"]);

  assert.deepEqual([status, stdout, await shop.earned()], [0, "the goods", PRICE], stderr);
  assert.match(stderr, /Paid 0.25 USDC to 0x\w{40}, in 0x\w{64}/);
});

test("it pays an mppx seller, by MPP and by x402", async (t) => {
  const shop = shopOn(dev);
  const { address: currency, name, version } = dev.info.token;
  const method = evm.charge({
    currency,
    chainId: dev.info.chain_id,
    decimals: 6,
    authorization: { name, version },
    recipient: shop.payTo,
    x402: { facilitator: (await shop.facilitator(t)).url, routeBinding: "resource" },
  });
  const mppx = Mppx.create({ methods: [method], realm: "shop", secretKey: randomBytes(32).toString("hex") });
  const charge = Mppx.toNodeListener(mppx.charge({ amount: "0.25" }));
  const server = createServer(async (request, response) => {
    if ((await charge(request, response)).status !== 402) response.end("the goods");
  }).listen(0, "127.0.0.1");

  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  for (const protocol of ["mpp-charge", "x402"]) {
    const url = `http://127.0.0.1:${server.address().port}/goods`;
    const { body, payment } = await dev.json("buyer", ["pay", url, "--max", "1", "--protocols", protocol]);

    assert.deepEqual([body, payment.protocol, payment.status], ["the goods", protocol, "paid"]);
    assert.equal((await dev.chain.getTransactionReceipt({ hash: payment.transaction })).status, "success");
  }
  assert.equal(await shop.earned(), 2n * PRICE);
});

test("the method, headers and body reach the seller as they were given, and a reply is kept byte for byte", async (t) => {
  const echo = ({ body }, response) => response.writeHead(201, { "Content-Type": "a/b" }).end(body);
  const { upstream, buyer, ask } = await stall(t, { answer: echo });
  const bytes = Buffer.concat([Buffer.from([0, 255]), randomBytes(300_000)]);
  const file = scratchFile("body", bytes);
  const output = join(scratchFolder(), "reply");

  const reply = await buyer.json([...ask, "-X", "put", "-H", "X-One: 1", "-H", "X-Two: 2", "-d", '{"a":1}']);
  const { method, headers } = upstream.calls[0];
  assert.deepEqual([reply.status, reply.content_type, reply.body, reply.repeated], [201, "a/b", '{"a":1}', false]);
  assert.deepEqual(
    [method, headers["x-one"], headers["x-two"], headers["content-type"]],
    ["PUT", "1", "2", "application/json"],
  );

  assert.equal((await buyer.run([...ask, "-d", `@${file}`, "--output", output])).stdout, "");
  assert.deepEqual([upstream.calls[1].method, readFileSync(output)], ["POST", bytes]);
  assert.deepEqual((await buyer.run([...ask, "-d", "@-"], { input: bytes })).bytes, bytes);
  assert.equal((await buyer.json([...ask, "-d", `@${file}`])).body_base64, bytes.toString("base64"));
});

test("a reply that could not be written is had again for nothing", async (t) => {
  const { buyer, ask, upstream, earned } = await stall(t);

  await buyer.refusal([...ask, "--output", join(scratchFolder(), "no", "folder")]);
  assert.equal((await buyer.json(ask)).body, "the goods");
  assert.deepEqual([upstream.calls.length, await earned()], [1, PRICE]);
});

test("a free reply, an error and a redirect cost nothing, and leave no history", async (t) => {
  const buyer = await newBuyer(dev);
  const { url, calls } = await startUpstream(t, ({ url }, response) =>
    response.writeHead(Number(url.slice(1)), { Location: "/200" }).end("words"),
  );
  const free = await buyer.json([`${url}/200`, "--max", "0"]);
  const missing = await buyer.run([`${url}/404`, "--max", "1"]);

  assert.deepEqual([free.status, free.body, free.payment], [200, "words", null]);
  assert.deepEqual([missing.status, missing.stdout], [1, "words"]);
  assert.match(missing.stderr, /nothing was paid/);
  assert.equal((await buyer.json([`${url}/302`, "--max", "1"])).status, 302);
  assert.deepEqual([calls.length, await buyer.used(), await buyer.history()], [3, NOTHING, []]);
});

test("nothing is signed over --max, for an unknown token or network, or for a malformed offer", async (t) => {
  const buyer = await newBuyer(dev);
  const seller = await startUpstream(t);
  const { requirements } = shopOn(dev);
  const x402 = (change) => ({
    "Payment-Required": encode({ x402Version: 2, accepts: [{ ...requirements, ...change }] }),
  });
  function mpp(change, details, expires = "2999-01-01T00:00:00Z") {
    const methodDetails = { chainId: dev.info.chain_id, credentialTypes: ["authorization"], ...details };
    const terms = { amount: "250000", currency: requirements.asset, recipient: requirements.payTo, methodDetails };
    const request = Buffer.from(JSON.stringify({ ...terms, ...change })).toString("base64url");
    const envelope = `id="a", realm="b", method="evm", intent="charge", expires="${expires}"`;

    return { "WWW-Authenticate": `Payment ${envelope}, request="${request}"` };
  }
  const unusable = [
    ...["-1", "0.25", "1e3", "", null, "9".repeat(80)].flatMap((amount) => [x402({ amount }), mpp({ amount })]),
    x402({ asset: randomAddress() }),
    x402({ network: "eip155:1" }),
    x402({ scheme: "upto" }),
    x402({ payTo: "0x12" }),
    x402({ payTo: requirements.asset }),
    x402({ extra: { ...requirements.extra, assetTransferMethod: "permit2" } }),
    mpp({ currency: randomAddress() }),
    mpp({ recipient: `0x${"0".repeat(40)}` }),
    mpp({}, { chainId: 1 }),
    mpp({}, { splits: [{ amount: "1", recipient: randomAddress() }] }),
    mpp({}, {}, "2001-01-01T00:00:00Z"),
    { "Payment-Required": "not base64" },
    { "WWW-Authenticate": 'Payment id="' },
    {},
  ];

  for (const [code, offers] of [
    ["PRICE_OVER_MAX", [x402({ amount: "250001" }), mpp({ amount: "250001" })]],
    ["NO_USABLE_OFFER", unusable],
  ]) {
    for (const headers of offers) {
      seller.answer = (_, response) => response.writeHead(402, headers).end();
      assert.equal((await buyer.refusal([seller.url, "--max", "0.25"])).code, code, JSON.stringify(headers));
    }
  }
  assert.deepEqual([seller.calls.filter(paymentIn), await buyer.used(), await buyer.history()], [[], NOTHING, []]);
});

test("of several offers it takes the cheapest that it can pay", async (t) => {
  const buyer = await newBuyer(dev);
  const changes = [{ amount: "300000" }, { amount: "1", asset: randomAddress() }, { amount: "200000" }, {}];
  const accepts = changes.map((change) => ({ ...shopOn(dev).requirements, ...change }));
  const { url } = await startUpstream(t, (call, response) =>
    response.writeHead(paymentIn(call) ? 200 : 402, { "Payment-Required": encode({ x402Version: 2, accepts }) }).end(),
  );

  await buyer.json([url, "--max", "1"]);
  assert.deepEqual(await buyer.used(), { requests: 1, spent: 0.2 });
});

test("a payment that the Pact denies exits 3, whatever --max allows", async (t) => {
  const { buyer, ask, upstream } = await stall(t, { price: "1.01" });

  assert.equal((await buyer.refusal(ask)).status, 3);
  assert.deepEqual([upstream.calls, await buyer.used(), await buyer.history()], [[], NOTHING, []]);
});

for (const protocol of ["x402", "mpp-charge"]) {
  test(`a held ${protocol} payment exits 4, and the same command pays once it is approved`, async (t) => {
    const policy = (given, index) => (index === 0 ? { ...given, review_if: { amount_gt: "0.1" } } : given);
    const { buyer, ask, earned } = await stall(t, { policy });
    const command = [...ask, "--protocols", protocol];
    const { status, id } = await buyer.refusal(command);

    assert.deepEqual([status, (await buyer.refusal(command)).id, await buyer.statuses()], [4, id, ["unsent"]]);
    await dev.json("owner", ["pact", "approve", id]);
    assert.equal((await buyer.json(command)).body, "the goods");
    assert.deepEqual([await earned(), await buyer.statuses()], [PRICE, ["paid"]]);
  });
}

test("the history has each purchase with its receipt, newest first, and no password", async (t) => {
  const { buyer, url } = await stall(t);

  await buyer.json([`${url.replace("//", "//me:secret@")}/first`, "--max", "1"]);
  await buyer.json([`${url}/second`, "--max", "1", "--protocols", "mpp-charge"]);

  const [second, first] = await buyer.history();
  assert.deepEqual([first.url, first.protocol, first.status, first.amount], [`${url}/first`, "x402", "paid", "0.25"]);
  assert.deepEqual([first.receipt.transaction, second.receipt.reference], [first.transaction, second.transaction]);
  assert.equal((await dev.chain.getTransactionReceipt({ hash: second.transaction })).status, "success");
  assert.deepEqual(await buyer.history("--limit", "1"), [second]);
  assert.deepEqual(await buyer.history("--before", second.id), [first]);
  assert.match((await buyer.run(["history"])).stdout, new RegExp(`paid +0.25 USDC +GET ${url}/second`));
});

test("--request-id buys once, even at the same moment, and is refused for another request", async (t) => {
  const { buyer, ask, upstream, earned } = await stall(t);
  const command = [...ask, "--request-id", "order 1"];
  const replies = await Promise.all([1, 2, 3, 4].map(() => buyer.json(command)));

  assert.ok(replies.every(({ body }) => body === "the goods"));
  assert.equal(replies.filter(({ repeated }) => !repeated).length, 1);
  assert.equal((await buyer.refusal([...command, "-d", "more"])).code, "REQUEST_ID_REUSED");
  assert.deepEqual([upstream.calls.length, await earned(), (await buyer.used()).requests], [1, PRICE, 1]);
});

test("identical commands that run at once are separate purchases", async (t) => {
  const waiting = [];
  function answer(_, response) {
    if (waiting.push(response) === 4) for (const [index, held] of waiting.entries()) held.end(String(index));
  }
  const { buyer, ask, earned } = await stall(t, { answer });
  const replies = await Promise.all([1, 2, 3, 4].map(() => buyer.json(ask)));

  assert.deepEqual(replies.map(({ body }) => body).sort(), ["0", "1", "2", "3"]);
  assert.equal(await earned(), units(1));
});
