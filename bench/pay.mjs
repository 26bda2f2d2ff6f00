// Payments beside the official x402 programs and mppx: /verify, a whole paid request, and vouchers.
// Every process of a case is counted, and the chain never is. Name parts in PAY_BENCH to run only those.
import assert from "node:assert/strict";
import { execFileSync, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { erc20Abi, toHex, walletActions, zeroAddress } from "viem";
import { drive, requestText } from "./load/client.mjs";
import { prepareVouchers, VERSIONS } from "./peers/vouchers.mjs";

// The support files find the executable when they are loaded.
process.env.TEST_BIN_DIR ??= "build/bin";
const { startDev } = await import("../tests/support/dev.mjs");
const { artifact } = await import("../tests/support/foundry.mjs");
const { decode, startGate } = await import("../tests/support/gate.mjs");
const { childrenOf } = await import("../tests/support/tallyrod.mjs");
const { shopOn } = await import("../tests/support/x402.mjs");

const CONNECTIONS = 16;
const MANY_CONNECTIONS = 256;
const PAYERS = 50;
const ROUNDS = 3;
const COUNTS = { verify: 1500, paid: 300, vouchers: 5000, peerVouchers: 400, crowd: 768 };
const TICK_MS = 1000 / Number(execFileSync("getconf", ["CLK_TCK"]));

const quantile = (values, share) => values.toSorted((left, right) => left - right)[Math.floor(values.length * share)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const peakMb = (pid) => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1]) / 1024;
const expectStatus = (reply, status) => assert.ok(reply.startsWith(`HTTP/1.1 ${status}`), reply);

function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * TICK_MS;
}

const dev = await startDev();
const shop = shopOn(dev);
const endings = [dev.stop];
const scope = { after: (ending) => endings.unshift(ending) };
const wallet = childrenOf(dev.supervisor.pid).find(({ command }) => command.includes("wallet serve")).pid;
const payers = [];

async function startChild(path, ...args) {
  const child = fork(`bench/${path}`, args);

  scope.after(() => child.kill());
  return { pid: child.pid, url: (await once(child, "message"))[0] };
}

async function makePayments(count, changes) {
  const payments = [];

  while (payments.length < count) payments.push(await shop.payment(payers[payments.length % PAYERS], changes));
  return payments;
}

/**
 * Each case's `prepare` resolves to a function that runs one round, and resolves to its latencies. The rounds
 * alternate, and the first only warms up. `pids` lists the case's processes, of which the first has its memory shown.
 */
async function compare(title, cases, ratio) {
  const results = cases.map(() => ({ latencies: [], costs: [], rates: [] }));

  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, { prepare, pids }] of cases.entries()) {
      const run = await prepare();
      const [cpuBefore, started] = [pids.map(cpuMs), performance.now()];
      const latencies = await run();

      if (round === 0) continue;
      results[index].rates.push((1000 * latencies.length) / (performance.now() - started));
      results[index].costs.push((sum(pids.map(cpuMs)) - sum(cpuBefore)) / latencies.length);
      results[index].latencies.push(...latencies);
    }
  }

  const medians = results.map(({ costs, rates }) => ({ cost: quantile(costs, 0.5), rate: quantile(rates, 0.5) }));
  console.log(`\n| ${title} | Processor time | A second | ${ratio.name} | Median | 99th percentile | Peak memory |`);
  console.log("|---|--:|--:|--:|--:|--:|--:|");
  for (const [index, { name, pids }] of cases.entries()) {
    const { cost, rate } = medians[index];
    const waits = [0.5, 0.99].map((share) => `${quantile(results[index].latencies, share).toFixed(1)} ms`);
    const memory = pids[0] === process.pid ? "" : `${peakMb(pids[0]).toFixed(0)} MB`;
    const times = ratio.of(medians[0], medians[index]).toFixed(1);

    console.log(`| ${[name, `${cost.toFixed(2)} ms`, rate.toFixed(0), times, ...waits, memory].join(" | ")} |`);
  }
}

const LESS_TIME = { name: "Times less time", of: (peer, ours) => peer.cost / ours.cost };
const MORE_RATE = { name: "Times the rate", of: (peer, ours) => ours.rate / peer.rate };

async function verify(official) {
  const ours = await shop.facilitator(scope);
  const bodies = [];
  // Each case gets the payments that were made for the round.
  const prepare = (url, isFirst) => async () => {
    if (isFirst) bodies.splice(0, Infinity, ...(await makePayments(COUNTS.verify)).map((each) => JSON.stringify(each)));
    const requests = bodies.map((body) => requestText(`${url}/verify`, { body }));
    return () =>
      drive(url, CONNECTIONS, requests, async (text, send) => assert.match(await send(text), /"isValid":true/));
  };

  await compare(
    "`/verify`",
    [
      { name: "The official facilitator", pids: [official.pid], prepare: prepare(official.url, true) },
      { name: "Tallyrod's, and its wallet", pids: [ours.process.pid, wallet], prepare: prepare(ours.url, false) },
    ],
    LESS_TIME,
  );
}

/** Each purchase is a request that gets a 402, and then one that pays. */
const preparePurchases = (url, count, connections) => async () => {
  const [accepted] = decode((await fetch(url)).headers.get("payment-required")).accepts;
  const unpaid = requestText(url);
  const requests = (await makePayments(count, { to: accepted.payTo })).map(({ paymentPayload }) =>
    requestText(url, { headers: { "PAYMENT-SIGNATURE": btoa(JSON.stringify({ ...paymentPayload, accepted })) } }),
  );

  return () =>
    drive(url, connections, requests, async (text, send) => {
      expectStatus(await send(unpaid), 402);
      expectStatus(await send(text), 200);
    });
};

async function paid(official, upstream) {
  const seller = await startChild("peers/seller.mjs", official.url, JSON.stringify(shop.requirements));
  const gate = await startGate(scope, dev, ["--upstream", upstream.url, "--price", "0.25"]);
  const purchases = ({ url }) => preparePurchases(`${url}/goods`, COUNTS.paid, CONNECTIONS);

  await compare(
    "A paid x402 request",
    [
      { name: "The official seller and facilitator", pids: [seller.pid, official.pid], prepare: purchases(seller) },
      { name: "The gate, and its wallet", pids: [gate.process.pid, wallet], prepare: purchases(gate) },
    ],
    LESS_TIME,
  );
  await (await preparePurchases(`${gate.url}/goods`, COUNTS.crowd, MANY_CONNECTIONS)())();
  console.log(`\nAt ${MANY_CONNECTIONS} connections, that gate peaks at ${peakMb(gate.process.pid).toFixed(1)} MB.`);
  await gate.process.stop();
}

async function openChannel(account) {
  const client = dev.chain.extend(walletActions);
  const [token, contract] = [dev.info.token.address, { address: dev.address("channel"), abi: artifact("Channel").abi }];
  const [payee, deposit, salt] = [dev.address("seller"), 10_000_000n, toHex(randomBytes(32))];
  const send = async (call) =>
    client.waitForTransactionReceipt({ hash: await client.writeContract({ ...call, account }) });

  await send({ address: token, abi: erc20Abi, functionName: "approve", args: [contract.address, deposit] });
  const { logs } = await send({ ...contract, functionName: "open", args: [payee, token, deposit, salt, zeroAddress] });
  return { account, channelId: logs[0].topics[1], total: 0 };
}

async function vouchers(_, upstream) {
  const gate = await startGate(scope, dev, ["--upstream", upstream.url, "--price", "0.001"]);
  const [url, chainId, verifyingContract] = [`${gate.url}/goods`, dev.info.chain_id, dev.address("channel")];
  const domain = { name: "EVM Payment Channel", version: "1", chainId, verifyingContract };
  const types = {
    Voucher: ["bytes32 channelId", "uint128 cumulativeAmount"]
      .map((member) => member.split(" "))
      .map(([type, name]) => ({ name, type })),
  };
  const channels = [];

  for (const account of payers) channels.push(await openChannel(account));
  const prepare = (connections) => async () => {
    const offer = (await fetch(url)).headers.get("www-authenticate").split("Payment ").at(-1);
    const challenge = Object.fromEntries([...offer.matchAll(/(\w+)="([^"]*)"/g)].map((found) => found.slice(1)));
    const requests = [];

    while (requests.length < COUNTS.vouchers) {
      const channel = channels[requests.length % PAYERS];
      channel.total += 1000;
      const message = { channelId: channel.channelId, cumulativeAmount: String(channel.total) };
      const signature = await channel.account.signTypedData({ domain, types, primaryType: "Voucher", message });
      const credential = JSON.stringify({ challenge, payload: { action: "voucher", ...message, signature } });

      requests.push(
        requestText(url, { headers: { Authorization: `Payment ${Buffer.from(credential).toString("base64url")}` } }),
      );
    }
    return () => drive(url, connections, requests, async (text, send) => expectStatus(await send(text), 200));
  };
  const peer = async (name, version) => {
    const checkAll = await prepareVouchers(version, payers, COUNTS.peerVouchers, verifyingContract, chainId);
    return { name, pids: [process.pid], prepare: () => checkAll };
  };

  await compare(
    "A voucher",
    [
      await peer("mppx's `verifyVoucher` alone", VERSIONS.present),
      await peer("That of its legacy sessions", VERSIONS.legacy),
      {
        name: `A request through the gate, and its wallet, at ${MANY_CONNECTIONS} connections`,
        pids: [gate.process.pid, wallet],
        prepare: prepare(MANY_CONNECTIONS),
      },
    ],
    MORE_RATE,
  );
}

try {
  const official = await startChild("peers/facilitator.mjs", dev.info.rpc_url, shop.network);
  const upstream = await startChild("load/upstream.mjs");
  const parts = { verify, paid, vouchers };

  while (payers.length < PAYERS) payers.push(await shop.payer("1000"));
  console.log(
    `${availableParallelism()} processors (${cpus()[0].model}), ${CONNECTIONS} connections, ${PAYERS} payers`,
  );
  for (const name of process.env.PAY_BENCH?.split(",") ?? Object.keys(parts)) await parts[name](official, upstream);
} finally {
  for (const ending of endings) await ending();
}
