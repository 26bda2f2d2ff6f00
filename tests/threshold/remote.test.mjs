// An account whose key is with a remote signer. One is anvil, which signs for its own accounts. The other is a stand-in
// for Web3Signer, written from its JSON-RPC reference: it has eth_sign and eth_signTypedData in place of their namesakes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json as readJson } from "node:stream/consumers";
import { after, test } from "node:test";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startAnvil } from "../support/anvil.mjs";
import { startDev } from "../support/dev.mjs";
import { assertPaysForJobAndCall, assertSignsUnderPact, fund, hostOn } from "../support/signers.mjs";
import { scratchFolder, until } from "../support/tallyrod.mjs";
import { randomAddress, verdict } from "../support/wallet.mjs";

const TOKEN = "custody-secret";
const [key, stranger] = [0, 1].map(() => privateKeyToAccount(generatePrivateKey()));

const signTransaction = (by, { to, data, ...numbers }) =>
  by.signTransaction({
    to,
    data,
    chainId: Number(numbers.chainId),
    nonce: Number(numbers.nonce),
    ...Object.fromEntries(
      ["gas", "value", "maxFeePerGas", "maxPriorityFeePerGas"].map((name) => [name, BigInt(numbers[name])]),
    ),
  });
const methodsOf = (by) => ({
  eth_accounts: () => [key.address.toLowerCase()],
  eth_sign: (_, raw) => by.signMessage({ message: { raw } }),
  eth_signTypedData: (_, typed) => (typed.types.EIP712Domain ? by.signTypedData(typed) : null),
  eth_signTransaction: (fields) => signTransaction(by, fields),
});

/** Replaces some of its methods, or with `answer` the whole reply. */
let quirks = {};
let signings = 0;
const service = createServer(async (request, response) => {
  const { id, method, params } = await readJson(request);
  const handle = { ...methodsOf(key), ...quirks }[method];

  signings++;
  if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end();
  if (quirks.answer) return quirks.answer(response);
  const outcome = handle
    ? { result: await handle(...params) }
    : { error: { code: -32601, message: "Method not found" } };
  response.end(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
});
await once(service.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${service.address().port}/v1/path-secret`;

const dev = await startDev({ flags: [] });
const host = await hostOn(dev);
const attach = ["wallet", "attach", "--signer-url", url];
const withToken = { env: { TALLYROD_SIGNER_TOKEN: TOKEN } };
const account = await host.json(attach, withToken);
await fund(dev, account.address);
await host.serve(["wallet", "serve", "--signer-timeout", "3s"]);
const agent = await host.agent();
after(() => service.close().closeAllConnections());
after(() => host.stop());
after(dev.stop);

const approval = () => agent.tokenCall("approve", dev.address("channel"), 1n);

test("the account is the service's, and its URL and token are sealed", () => {
  assert.deepEqual([account.address, account.signer], [key.address, "remote"]);
  assert.doesNotMatch(readFileSync(join(host.folder, "keys/main.json"), "utf8"), /secret/);
});

test("a job is paid and an x402 call is bought", (t) => assertPaysForJobAndCall(t, dev, agent));

test("viem recovers the account from what it signs, inside the Pact", () => assertSignsUnderPact(agent));

test("anvil's own signing methods do as well, and can deploy the contracts", async (t) => {
  const [anvil, other] = await Promise.all([startAnvil(), hostOn(dev)]);
  const address = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
  t.after(anvil.stop);
  t.after(() => other.stop());

  assert.match((await other.refusal(["wallet", "attach", "--signer-url", anvil.url])).detail, /has 10 accounts/);
  await other.json(["wallet", "attach", "--signer-url", anvil.url, "--address", address]);
  await fund(dev, address);
  const { network } = await other.json([
    ...["deploy", "--rpc-url", dev.info.rpc_url, "--node-url", dev.info.node_url, "--token", dev.info.token.address],
    ...[
      "--panel",
      address,
      "--confirmations",
      "0",
      "--poll-ms",
      "50",
      "--output",
      join(scratchFolder(), "network.json"),
    ],
  ]);
  assert.equal((await dev.chain.getTransaction({ hash: network.creations.escrow })).from, address.toLowerCase());
  await other.serve();
  await assertSignsUnderPact(await other.agent());
});

test("what the Pact denies never reaches the service", async () => {
  const before = signings;

  assert.equal(verdict(await agent.sign(agent.authorization(randomAddress(), "2"))), "TRANSFER_LIMIT_EXCEEDED");
  assert.equal(verdict(await agent.send(agent.tokenCall("transfer", randomAddress(), 1n))), "FUNCTION_NOT_WHITELISTED");
  assert.equal(signings, before);
});

test("an answer that is not what was asked for is refused, and costs neither budget nor a nonce", async (t) => {
  const state = () => Promise.all([agent.spent(), dev.chain.getTransactionCount({ address: key.address })]);
  const [spent, nonce] = await state();
  const { eth_signTypedData: signTyped } = methodsOf(key);
  const reply = (error) => ({ answer: (response) => response.end(JSON.stringify({ error })) });
  t.after(() => {
    quirks = {};
  });

  for (const [changes, code] of [
    [methodsOf(stranger), "SIGNER_MISBEHAVED"],
    [
      {
        eth_signTypedData: (from, typed) => signTyped(from, { ...typed, message: { ...typed.message, value: "9" } }),
        eth_signTransaction: (fields) => signTransaction(key, { ...fields, to: stranger.address }),
      },
      "SIGNER_MISBEHAVED",
    ],
    [{ eth_signTypedData: () => "0x1234", eth_signTransaction: () => ({ raw: 7 }) }, "SIGNER_MISBEHAVED"],
    [{ answer: (response) => response.end("<html>") }, "SIGNER_MISBEHAVED"],
    [reply({ code: -32000, message: "policy says no" }), "SIGNER_REFUSED"],
    [reply({ code: -32024, message: "", data: { code: "PENDING_APPROVAL", detail: "", hint: "" } }), "SIGNER_REFUSED"],
    [{ answer: (response) => response.writeHead(503).end() }, "SIGNER_UNREACHABLE"],
    [{ answer() {} }, "SIGNER_UNREACHABLE"],
  ]) {
    quirks = changes;
    const replies = await Promise.all([
      agent.sign(agent.authorization(randomAddress(), "0.5")),
      agent.send(approval()),
    ]);
    assert.deepEqual(replies.map(verdict), [code, code]);
  }
  assert.deepEqual(await state(), [spent, nonce]);

  // As geth and Clef answer.
  quirks = { eth_signTransaction: async (fields) => ({ raw: await signTransaction(key, fields), tx: fields }) };
  const { result: hash } = await agent.send(approval());
  assert.equal((await dev.chain.getTransaction({ hash })).nonce, nonce);
});

test("a service that will not sign a replacement is not asked at every block", async (t) => {
  const nonce = await dev.chain.getTransactionCount({ address: key.address });
  const fee = (await dev.chain.getBlock()).baseFeePerGas;
  const asked = [];
  t.after(() => dev.chain.setAutomine(true));

  await dev.chain.setAutomine(false);
  await agent.send(approval());
  quirks = { eth_signTransaction: () => void asked.push(performance.now()) };
  await until("two requests to reprice", async () => {
    await dev.chain.setNextBlockBaseFeePerGas({ baseFeePerGas: 10n * fee + 10n ** 10n });
    await dev.chain.mine({ blocks: 1 });
    return asked.length >= 2;
  });
  assert.ok(asked[1] - asked[0] >= 2000);
  quirks = {};
  await until("the replacement", async () => {
    await dev.chain.mine({ blocks: 1 });
    return (await dev.chain.getTransactionCount({ address: key.address })) > nonce;
  });
});

test("a service that lacks the account, or does not take the token, is not attached", async () => {
  const second = [...attach, "--account", "second"];

  assert.equal((await host.refusal(second)).code, "SIGNER_REFUSED");
  assert.equal((await host.refusal([...second, "--address", stranger.address], withToken)).code, "UNKNOWN_ACCOUNT");
  assert.equal((await host.refusal(second, withToken)).code, "DUPLICATE_KEY");
  assert.equal((await host.refusal(["wallet", "attach", "--account", "second"])).code, "BAD_USAGE");
});
