// What a Pact allows, and is charged, in payment channels.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { createWalletClient, encodeFunctionData, http, zeroAddress } from "viem";
import { foundry } from "viem/chains";
import { startDev } from "../support/dev.mjs";
import { channelAbi, channelIdOf, GRACE_S, voucherData } from "../support/session.mjs";
import { until } from "../support/tallyrod.mjs";
import { agentUnder, randomAddress, randomHash, units, verdict } from "../support/wallet.mjs";
import { shopOn } from "../support/x402.mjs";

const EXAMPLE = JSON.parse(readFileSync(new URL("../../examples/pacts/buyer.json", import.meta.url), "utf8"));

const dev = await startDev();
const seller = await shopOn(dev).payer();
const contract = dev.address("channel");
const chainId = dev.info.chain_id;
const token = dev.info.token.address;
const call = (functionName, ...args) => ({
  to: contract,
  data: encodeFunctionData({ abi: channelAbi, functionName, args }),
});

after(() => dev.stop());

async function buyerUnder(changes) {
  const agent = await agentUnder(dev, { ...EXAMPLE, ...changes });

  /** The wallet's verdict, once any transaction is mined. */
  async function send(transaction) {
    const reply = await agent.send(transaction);

    if (reply.result)
      assert.equal((await dev.chain.waitForTransactionReceipt({ hash: reply.result })).status, "success");
    return verdict(reply);
  }
  const approve = async (amount) =>
    assert.equal(await send(agent.tokenCall("approve", contract, units(amount))), "allowed");
  const opening = (amount, payee = seller.address, salt = randomHash()) =>
    call("open", payee, token, units(amount), salt, zeroAddress);

  return {
    ...agent,
    send,
    approve,
    opening,
    async open(amount, salt = randomHash()) {
      await approve(amount);
      assert.equal(await send(opening(amount, seller.address, salt)), "allowed");
      return channelIdOf({ payer: agent.address, payee: seller.address, token, salt, contract, chainId });
    },
    voucher: (id, amount) => agent.sign(voucherData(chainId, contract, id, units(amount))),
    charged: async () => Number(await agent.spent()),
  };
}

test("an approval and the deposit that draws on it count once against the budget", async () => {
  const buyer = await buyerUnder({ budget: "1" });
  const id = await buyer.open("0.75");

  assert.equal(await buyer.charged(), 0.75);
  await buyer.approve("0.25");
  assert.equal(await buyer.send(call("topUp", id, units("0.25"))), "allowed");
  assert.equal(await buyer.charged(), 1);
  assert.equal(await buyer.send(buyer.tokenCall("approve", contract, 1n)), "BUDGET_EXCEEDED");
});

test("vouchers are free, and go only as far as the deposit", async () => {
  const buyer = await buyerUnder();
  const id = await buyer.open("0.5");

  for (const amount of ["0", "0.25", "0.5", "0.5"]) assert.equal(verdict(await buyer.voucher(id, amount)), "allowed");
  assert.equal(verdict(await buyer.voucher(id, "0.500001")), "VOUCHER_EXCEEDS_DEPOSIT");
  assert.equal(
    verdict(await buyer.sign(voucherData(chainId, contract, id, 2n ** 128n - 1n))),
    "VOUCHER_EXCEEDS_DEPOSIT",
  );
  assert.equal(verdict(await buyer.sign(voucherData(chainId, contract, id, 2n ** 128n))), "BAD_FIELD");
  assert.equal(await buyer.charged(), 0.5);
  await buyer.approve("0.25");
  assert.equal(await buyer.send(call("topUp", id, units("0.25"))), "allowed");
  assert.equal(verdict(await buyer.voucher(id, "0.75")), "allowed");
});

test("a Pact cannot use a channel that another opened from the same account", async () => {
  const [buyer, other] = [await buyerUnder(), await buyerUnder()];
  const salt = randomHash();
  const id = await buyer.open("0.5", salt);

  await other.approve("0.5");
  assert.equal(verdict(await other.voucher(id, "0.1")), "UNKNOWN_CHANNEL");
  assert.equal(await other.send(call("topUp", id, 1n)), "UNKNOWN_CHANNEL");
  assert.equal(await other.send(other.opening("0.5", seller.address, salt)), "CHANNEL_EXISTS");
  assert.equal(verdict(await buyer.voucher(randomHash(), "0")), "UNKNOWN_CHANNEL");
});

test("payee_in is held against a channel's payee, for an opening and for a top-up", async () => {
  const [, approvals] = EXAMPLE.policies;
  const only = (name, payee) => ({
    type: "contract_call",
    when: { target_in: ["channel"], function_in: [name], payee_in: [payee] },
  });
  const under = (payee) => buyerUnder({ policies: [approvals, only("open", seller.address), only("topUp", payee)] });

  for (const [payee, expected] of [
    [seller.address, "allowed"],
    ["channel", "PAYEE_NOT_WHITELISTED"],
  ]) {
    const buyer = await under(payee);
    const id = await buyer.open("0.5");

    await buyer.approve("0.5");
    assert.equal(await buyer.send(buyer.opening("0.5", randomAddress())), "PAYEE_NOT_WHITELISTED");
    assert.equal(await buyer.send(call("topUp", id, units("0.5"))), expected);
  }
});

test("what the payee leaves when it closes goes back to the budget", async () => {
  const buyer = await buyerUnder({ budget: "1" });
  const id = await buyer.open("1");
  const { result: signature } = await buyer.voucher(id, "0.25");
  const wallet = createWalletClient({ account: seller, chain: foundry, transport: http(dev.info.rpc_url) });

  await wallet.sendTransaction(call("close", id, units("0.25"), signature));
  await until("the budget to come back", async () => (await buyer.charged()) === 0.25);
  assert.equal(verdict(await buyer.voucher(id, "0.5")), "UNKNOWN_CHANNEL");
  await buyer.open("0.75");
});

test("a deposit that the payer withdraws goes back to the budget", async () => {
  const buyer = await buyerUnder();
  const id = await buyer.open("1");

  assert.equal(await buyer.send(call("requestClose", id)), "allowed");
  await dev.warp(GRACE_S);
  assert.equal(await buyer.charged(), 1);
  assert.equal(await buyer.send(call("withdraw", id)), "allowed");
  await until("the budget to come back", async () => (await buyer.charged()) === 0);
});

test("a revocation lists the channels that are open, and stops their vouchers", async () => {
  const buyer = await buyerUnder();
  const id = await buyer.open("0.5");
  const [{ channels }] = [await dev.json("owner", ["pact", "revoke", buyer.id])].flat();

  assert.deepEqual(
    channels.map((one) => [one.id, one.payee, Number(one.deposit)]),
    [[id, seller.address, 0.5]],
  );
  assert.equal(verdict(await buyer.voucher(id, "0.1")), "PACT_REVOKED");
});

test("a plain transfer to the channel contract is refused", async () => {
  const buyer = await buyerUnder({ policies: [{ type: "transfer" }, { type: "payment" }] });

  assert.equal(await buyer.send(buyer.tokenCall("transfer", contract, 1n)), "FUNDS_WOULD_BE_STRANDED");
  assert.equal(verdict(await buyer.sign(buyer.authorization(contract, "0.1"))), "FUNDS_WOULD_BE_STRANDED");
});
