// A gate with a payee of its own, and payments made by hand from its offers.
import assert from "node:assert/strict";
import { concat, keccak256, toHex } from "viem";
import { decode, startGate, startUpstream } from "./gate.mjs";
import { PRICE, shopOn } from "./x402.mjs";

export const encode = (value, alphabet = "base64") => Buffer.from(JSON.stringify(value)).toString(alphabet);
export const x402Header = (payment) => ({ "PAYMENT-SIGNATURE": encode(payment) });
export const mppHeader = (credential) => ({ Authorization: `Payment ${encode(credential, "base64url")}` });
export const offerIn = (reply) => decode(reply.headers.get("PAYMENT-REQUIRED"));
export const receiptIn = (reply) => decode(reply.headers.get("PAYMENT-RESPONSE"));
export const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

export const challengesIn = (reply) =>
  (reply.headers.get("WWW-Authenticate") ?? "")
    .split(/(?:^|, )Payment /)
    .slice(1)
    .map((text) => Object.fromEntries([...text.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, value]) => [name, value])));

export function assertGoods(reply, text = "the goods") {
  assert.deepEqual([reply.status, reply.text], [200, text]);
}

/** A 402 whose x402 offer gives that reason, less the prefix that most have. */
export function assertRefused(reply, reason) {
  assert.equal(reply.status, 402, reply.text);
  assert.equal(offerIn(reply).error.replace("invalid_exact_evm_", ""), reason);
}

/** A failure that invites no new payment. */
export function assertFailed(reply, status, code) {
  assert.deepEqual([reply.status, JSON.parse(reply.text).code], [status, code], reply.text);
  assert.deepEqual([reply.headers.get("PAYMENT-REQUIRED"), challengesIn(reply)], [null, []]);
}

/** It sells a new upstream at PRICE, unless `flags` have --exec, or --price or --routes. It lasts as long as `t`. */
export async function openStall(t, dev, flags = [], options = {}) {
  const shop = shopOn(dev);
  const upstream = await startUpstream(t);
  const service = flags.includes("--exec") ? [] : ["--upstream", upstream.url];
  const price = flags.includes("--price") || flags.includes("--routes") ? [] : ["--price", "0.25"];
  const gate = await startGate(t, dev, ["--pay-to", shop.payTo, ...service, ...price, ...flags], options);

  const stall = {
    gate,
    upstream,
    payTo: shop.payTo,
    earned: shop.earned,

    /** Resolves to the reply's `status`, `headers`, `bytes` and `text`. */
    async ask(path, init) {
      const reply = await fetch(gate.url + path, init);
      const bytes = Buffer.from(await reply.arrayBuffer());
      return { status: reply.status, headers: reply.headers, bytes, text: bytes.toString() };
    },

    pay: (payment, path = "/goods", init = {}) =>
      stall.ask(path, { ...init, headers: { ...init.headers, ...x402Header(payment) } }),

    /** An x402 payment for a new offer. `id` is its identifier, and the rest are signed changes to its terms. */
    async payment(account, { path = "/goods", method, id, ...changes } = {}) {
      const [accepted] = offerIn(await stall.ask(path, { method })).accepts;
      const { paymentPayload } = await shop.payment(account, { value: accepted.amount, ...changes });
      return { ...paymentPayload, accepted, extensions: id && { "payment-identifier": { info: { id } } } };
    },

    /** An MPP credential with the draft's nonce, for a new challenge unless one is given. */
    async credential(account, { challenge: given, ...changes } = {}) {
      const challenge = given ?? challengesIn(await stall.ask("/goods")).find(({ intent }) => intent === "charge");
      const nonce = keccak256(concat([toHex(challenge.id), toHex(challenge.realm)]));
      const { authorization, signature } = (await shop.payment(account, { nonce, ...changes })).paymentPayload.payload;
      return { challenge, payload: { type: "authorization", ...authorization, signature } };
    },

    /** How often the upstream has run, and how many prices the payee holds. */
    async assertTally(runs, charges) {
      assert.deepEqual(
        { runs: upstream.calls.length, earned: await shop.earned() },
        { runs, earned: BigInt(charges) * PRICE },
      );
    },
  };
  return stall;
}

/** The account, but what it signs is for that other EIP-712 domain. */
export const inDomain = (account, changes) => ({
  address: account.address,
  signTypedData: (typed) => account.signTypedData({ ...typed, domain: { ...typed.domain, ...changes } }),
});

/** No block comes until the function that it resolves to is called, or the test `t` ends. */
export async function holdBlocks(t, dev) {
  const release = async () => {
    await dev.chain.setAutomine(true);
    await dev.chain.mine({ blocks: 1 });
  };
  await dev.chain.setAutomine(false);
  t.after(release);
  return release;
}

/** The upstream's calls take until `act` has been done. */
export function duringUpstream(stall, act) {
  stall.upstream.answer = (_, response) => act().then(() => response.end("the goods"));
}
