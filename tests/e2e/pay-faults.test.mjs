// `tallyrod pay` when it is killed, or the chain or the seller lets it down: one charge at most, and its reply is had.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { newBuyer, paymentIn, startRelay } from "../support/buyer.mjs";
import { startDev } from "../support/dev.mjs";
import { startGate, startUpstream } from "../support/gate.mjs";
import { gate as latch } from "../support/proxy.mjs";
import { scratchFolder } from "../support/tallyrod.mjs";
import { units } from "../support/wallet.mjs";

const dev = await startDev();
const PRICE = units("0.01");

after(dev.stop);

async function stall(t, protocol, flags = []) {
  const upstream = await startUpstream(t, ({ url }, response) => response.end(`goods ${url}\n`));
  const terms = ["--upstream", upstream.url, "--price", "0.01", "--protocols", protocol];
  const gate = await startGate(t, dev, [...terms, "--state-dir", scratchFolder(), ...flags]);
  const relay = await startRelay(t, gate.url);
  const before = await dev.balance("buyer");

  return {
    upstream,
    relay,
    buyer: await newBuyer(dev),
    ask: [relay.url, "--max", "0.01"],
    outlay: async () => before - (await dev.balance("buyer")),
    payments: () => new Set(relay.calls.map(paymentIn).filter(Boolean)).size,
  };
}

/**
 * Runs `round` for each exchange of a purchase with the seller or the wallet, before it is passed on and again after.
 * A round gets a fresh path and `crash`, which runs a command that is killed there, and says whether it got that far.
 */
async function atEachStep(t, { relay, buyer }, round) {
  const wallet = await startRelay(t, dev.info.wallet_url);
  let step = 0;

  for (let isKilled = true; isKilled; step++) {
    await round(`/${step}`, async (command) => {
      const child = buyer.start([...command, "--wallet-url", wallet.url]);
      let moment = 0;

      relay.handle = wallet.handle = async (_, forward) => {
        if (moment++ === step) return void (await child.stop("SIGKILL"));
        const reply = await forward();
        if (moment++ === step) await child.stop("SIGKILL");
        return reply;
      };
      const { signal, status, stderr } = await child.finished;

      relay.handle = (_, forward) => forward();
      isKilled = signal === "SIGKILL";
      assert.ok(isKilled || status === 0, stderr);
      return isKilled;
    });
  }
  assert.ok(step > 6, "it was killed at too few steps");
  return step;
}

for (const protocol of ["x402", "mpp-charge"]) {
  test(`after kill -9 at any step of an ${protocol} payment, the same command has the reply for one charge`, async (t) => {
    const shop = await stall(t, protocol);
    const { buyer, relay, upstream, outlay, payments } = shop;
    const count = await atEachStep(t, shop, async (path, crash) => {
      const command = [relay.url + path, "--max", "0.01"];

      if (await crash(command)) assert.equal((await buyer.json(command)).body, `goods ${path}\n`);
    });

    assert.deepEqual([await outlay(), upstream.calls.length, payments()], [BigInt(count) * PRICE, count, count]);
    assert.deepEqual(await buyer.used(), { requests: count, spent: count / 100 });
  });
}

test("after kill -9 at any step of a session, the same command has the reply for one deposit and one charge", async (t) => {
  const shop = await stall(t, "mpp-session");
  const { buyer, relay, upstream, outlay } = shop;
  let paid = 0n;
  const count = await atEachStep(t, shop, async (path, crash) => {
    const command = [relay.url + path, "--max", "0.01", "--deposit", "0.03"];

    if (await crash(command)) assert.equal((await buyer.json(command)).body, `goods ${path}\n`);
    assert.equal(await outlay(), paid + 3n * PRICE, path);
    await buyer.json(["close", (await buyer.history("--limit", "1"))[0].channel]);
    paid += PRICE;
    assert.equal(await outlay(), paid, path);
  });

  assert.equal(upstream.calls.length, count);
});

test("a stream whose buyer was killed is had as far as it was charged", async (t) => {
  const { buyer, relay, upstream, outlay } = await stall(t, "mpp-session", ["--unit", "line"]);
  const command = [relay.url, "--max", "1"];
  let end;

  upstream.answer = (_, response) => {
    response.write("one\ntwo\n");
    end = () => response.end();
  };
  relay.handle = async (call, forward) => {
    const reply = await forward();
    if (call.method !== "GET" || !paymentIn(call)) return reply;

    let seen = "";
    for await (const piece of reply.body) {
      seen += Buffer.from(piece);
      if (seen.includes("two")) break;
    }
    await child.stop("SIGKILL");
  };
  const child = buyer.start(command);

  assert.equal((await child.finished).signal, "SIGKILL");
  end();
  relay.handle = (_, forward) => forward();
  assert.equal((await buyer.run(command)).stdout, "one\ntwo\n");
  await buyer.json(["close", (await buyer.channels())[0].id]);
  assert.deepEqual([await outlay(), upstream.calls.length], [2n * PRICE, 1]);
});

test("a session's lost reply does not stop other requests, and is still had for one charge", async (t) => {
  const { buyer, relay, upstream, outlay } = await stall(t, "mpp-session");
  const ask = (path) => [relay.url + path, "--max", "0.01", "--deposit", "0.1", "--patience", "1s"];

  relay.handle = async (call, forward) => {
    const reply = await forward();
    return call.method === "GET" && paymentIn(call) ? undefined : reply;
  };
  assert.equal((await buyer.refusal(ask("/lost"))).code, "PAYMENT_UNDECIDED");
  relay.handle = (_, forward) => forward();
  for (const path of ["/other", "/lost", "/last"]) assert.equal((await buyer.json(ask(path))).body, `goods ${path}\n`);
  await buyer.json(["close", (await buyer.channels())[0].id]);
  assert.deepEqual([await outlay(), upstream.calls.length], [3n * PRICE, 3]);
});

test("while a block is slow nothing more is signed, and the reply is had once it comes", async (t) => {
  const { buyer, ask, upstream, outlay, payments } = await stall(t, "x402", ["--settle-wait", "1s"]);

  await dev.chain.setAutomine(false);
  t.after(() => dev.chain.setAutomine(true));
  for (const _ of [1, 2]) {
    const { status, code } = await buyer.refusal([...ask, "--patience", "1s"]);
    assert.deepEqual([status, code], [5, "PAYMENT_UNDECIDED"]);
  }
  assert.deepEqual(await buyer.statuses(), ["undecided"]);
  await dev.chain.mine({ blocks: 1 });
  assert.deepEqual(await buyer.statuses(), ["unanswered"]);
  assert.equal((await buyer.json(ask)).body, "goods /\n");
  assert.deepEqual(
    [await outlay(), upstream.calls.length, payments(), (await buyer.used()).requests],
    [PRICE, 1, 1, 1],
  );
});

for (const protocol of ["x402", "mpp-session"]) {
  test(`an upstream's error costs nothing by ${protocol}, and the next try pays once`, async (t) => {
    const { buyer, ask, upstream, outlay, payments } = await stall(t, protocol);
    const { answer } = upstream;

    upstream.answer = (_, response) => response.writeHead(500).end("broken");
    const { code, body, payment } = await buyer.refusal(ask);
    assert.deepEqual([code, body], ["HTTP_ERROR", "broken"]);
    if (payment.channel) await buyer.json(["close", payment.channel]);
    assert.equal(await outlay(), 0n);

    upstream.answer = answer;
    assert.equal((await buyer.json(ask)).body, "goods /\n");
    assert.equal(await outlay(), PRICE);
    if (!payment.channel) assert.equal(payments(), 1);
  });
}

test("a seller that takes the money and refuses is not paid again in that run, and the history says so", async (t) => {
  const { buyer, ask, relay, outlay, payments } = await stall(t, "x402");

  relay.handle = async (call, forward) => {
    const reply = await forward();
    return paymentIn(call) ? fetch(relay.url) : reply;
  };
  assert.equal((await buyer.refusal(ask)).code, "PAID_BUT_REFUSED");
  assert.deepEqual([await outlay(), payments(), await buyer.statuses()], [PRICE, 1, ["lost"]]);
});

const refuseAll = (relay) => (call, forward) => (paymentIn(call) ? fetch(relay.url) : forward());

test("a retry while `pay history` is looking at its purchase signs nothing new", async (t) => {
  const { buyer, ask, relay, payments } = await stall(t, "x402");
  const [reached, released] = [latch(), latch()];
  const chain = await startRelay(t, dev.info.rpc_url, async ({ body }, forward) => {
    if (body.includes("eth_getBlockByNumber")) {
      reached.open();
      await released.passed;
    }
    return forward();
  });

  relay.handle = refuseAll(relay);
  await buyer.refusal(ask);
  relay.handle = (_, forward) => forward();

  const history = buyer.history("--rpc-url", chain.url);
  await reached.passed;
  const retry = buyer.json(ask);
  await Promise.race([retry, sleep(500)]);
  released.open();
  await Promise.all([history, retry]);
  assert.deepEqual([payments(), await buyer.statuses()], [1, ["paid"]]);
});

// It moves the chain's clock, so it comes last.
test("a seller that answers 402 again gets the same signature, until that has expired", async (t) => {
  const { buyer, ask, relay, outlay, payments } = await stall(t, "x402");

  relay.handle = refuseAll(relay);
  for (const flags of [[], [], ["-H", "X-Request-Id: 2"]])
    assert.equal((await buyer.refusal([...ask, ...flags])).code, "PAYMENT_REFUSED");
  assert.equal((await buyer.refusal([relay.url, "--max", "0.001"])).code, "PRICE_OVER_MAX");
  assert.deepEqual([payments(), (await buyer.used()).requests, await buyer.statuses()], [1, 1, ["undecided"]]);

  await dev.warp(3601);
  relay.handle = (_, forward) => forward();
  assert.equal((await buyer.json(ask)).body, "goods /\n");
  assert.deepEqual([payments(), await outlay(), await buyer.statuses()], [2, PRICE, ["paid", "unpaid"]]);
});
