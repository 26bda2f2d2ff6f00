// `tallyrod gate` is killed at each step of a sale, and the buyer sends the same request again.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startDev, startUsdcChain } from "../support/dev.mjs";
import { assertFailed, assertGoods, duringUpstream, holdBlocks, openStall } from "../support/offers.mjs";
import { gate as latch, startProxy } from "../support/proxy.mjs";
import { until } from "../support/tallyrod.mjs";
import { shopOn } from "../support/x402.mjs";

const STEPS = [
  "during the upstream call",
  "before the wallet sends",
  "before the wallet answers",
  "while waiting for the block",
  "after the block",
  "after the reply",
];

const chain = await startUsdcChain();
const dev = await startDev({ flags: ["--no-agents", ...chain.flags] });
const payer = await shopOn(dev).payer();
const sent = () => dev.chain.getTransactionCount({ address: dev.address("seller"), blockTag: "pending" });
const outcome = (stall, payment) =>
  until("the payment to be decided", () => stall.pay(payment).then((reply) => reply.status !== 503 && reply));

after(async () => {
  await dev.stop();
  await chain.stop();
});

for (const mode of ["after", "before"])
  for (const step of STEPS)
    test(`kill -9 ${step} leaves one charge, and the reply (--settle ${mode})`, async (t) => {
      const [reached, killed] = [latch(), latch()];
      const pauseAt = async (place) => {
        if (place !== step) return;
        reached.open();
        await killed.passed;
      };
      let sends = 0;
      let hasSent = false;
      const wallet = await startProxy(t, dev.info.wallet_url, async ({ json, forward }) => {
        if (json?.method !== "eth_sendTransaction" || sends++ > 0) return forward();
        await pauseAt("before the wallet sends");
        if (step === "before the wallet sends") return new Response(null, { status: 502 });
        const reply = await forward();
        await pauseAt("before the wallet answers");
        hasSent = true;
        return reply;
      });
      const provider = await startProxy(t, chain.url, async ({ json, forward }) => {
        const reply = await forward();
        if (hasSent && json.method === "eth_getTransactionReceipt")
          await pauseAt((await reply.clone().json()).result ? "after the block" : "while waiting for the block");
        return reply;
      });
      const isUnmined = ["before the wallet answers", "while waiting for the block"].includes(step);
      const flags = ["--settle", mode, "--settle-wait", isUnmined ? "1s" : "30s"];
      const stall = await openStall(t, dev, [...flags, "--wallet-url", wallet, "--rpc-url", provider]);
      const payment = await stall.payment(payer);
      const before = await sent();
      const release = isUnmined && (await holdBlocks(t, dev));

      duringUpstream(stall, () => pauseAt("during the upstream call"));
      const first = outcome(stall, payment).then(
        () => pauseAt("after the reply"),
        () => {},
      );
      await reached.passed;
      await stall.gate.kill();
      killed.open();
      await first;
      await stall.gate.restart();

      if (isUnmined) {
        assertFailed(await stall.pay(payment), 503, "SETTLEMENT_PENDING");
        await release();
      }
      assertGoods(await outcome(stall, payment));
      assertGoods(await stall.pay(payment));
      await stall.assertTally(step === "during the upstream call" ? 2 : 1, 1);
      assert.equal(await sent(), before + 1);
    });
