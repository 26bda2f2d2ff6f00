// A client of MPP's `evm` sessions, written with viem from draft-evm-session-00.
import assert from "node:assert/strict";
import {
  createWalletClient,
  encodeAbiParameters,
  erc20Abi,
  http,
  keccak256,
  parseAbiParameters,
  zeroAddress,
} from "viem";
import { foundry } from "viem/chains";
import { artifact } from "./foundry.mjs";
import { startGate, startUpstream } from "./gate.mjs";
import { scratchFolder, until } from "./tallyrod.mjs";
import { randomHash, units } from "./wallet.mjs";

export const PRICE = units("0.01");
export const GRACE_S = 15 * 60;
export const channelAbi = artifact("Channel").abi;

const unpack = (text) => JSON.parse(Buffer.from(text, "base64url").toString());

export const voucherData = (chainId, verifyingContract, channelId, cumulativeAmount) => ({
  domain: { name: "EVM Payment Channel", version: "1", chainId, verifyingContract },
  types: {
    Voucher: [
      { name: "channelId", type: "bytes32" },
      { name: "cumulativeAmount", type: "uint128" },
    ],
  },
  primaryType: "Voucher",
  message: { channelId, cumulativeAmount: String(cumulativeAmount) },
});

export function channelIdOf({ payer, payee, token, salt, signer = zeroAddress, contract, chainId }) {
  const types = parseAbiParameters("address, address, address, bytes32, address, address, uint256");
  return keccak256(encodeAbiParameters(types, [payer, payee, token, salt, signer, contract, BigInt(chainId)]));
}

/** The session `challenge` that a URL answers with, and its decoded `request`. */
export async function offerAt(url) {
  const response = await fetch(url);
  const parameters = (text) => [...text.matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1));
  const challenge = (response.headers.get("WWW-Authenticate") ?? "")
    .split(/(?:^|, )Payment /)
    .map((text) => Object.fromEntries(parameters(text)))
    .find(({ method, intent }) => method === "evm" && intent === "session");

  assert.ok(challenge, await response.text());
  assert.equal(response.status, 402);
  return { challenge, request: unpack(challenge.request) };
}

export function receiptOf(response) {
  assert.equal(response.status, 200);
  return unpack(response.headers.get("Payment-Receipt"));
}

/** A receipt's accepted and spent amounts, counted in prices. */
export const tally = ({ acceptedCumulative, spent }) => [acceptedCumulative, spent].map((sum) => sum / Number(PRICE));

/** A refusal's status and problem type, such as "410 session/channel-not-found". */
export async function problemOf(response) {
  const text = await response.text();

  assert.match(response.headers.get("Content-Type") ?? "", /^application\/problem\+json/, text);
  assert.equal(response.headers.get("Payment-Receipt"), null);
  return `${response.status} ${JSON.parse(text).type.replace("https://paymentauth.org/problems/", "")}`;
}

/** Each server-sent event's `event` and `data`. The data of the payment's own events is parsed. */
export async function* eventsOf(response) {
  let held = "";

  assert.match(response.headers.get("Content-Type"), /^text\/event-stream/);
  for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (held + piece).split("\n\n");

    held = blocks.pop();
    for (const block of blocks) {
      const values = (name) => [...block.matchAll(new RegExp(`^${name}: ?(.*)$`, "gm"))].map((match) => match[1]);
      const [event = "message"] = values("event");
      const data = values("data").join("\n");

      if (values("data").length > 0) yield { event, data: event.startsWith("payment-") ? JSON.parse(data) : data };
    }
  }
}

/** Reads a stream to its end: the `goods`, and any `receipt` and `interruption`. `onNeed` answers a call for a voucher. */
export async function readStream(response, onNeed = () => assert.fail("the gate asked for a voucher")) {
  const stream = { goods: [] };

  for await (const { event, data } of eventsOf(response)) {
    assert.equal(stream.receipt, undefined, "the receipt must be last");
    if (event === "payment-need-voucher") await onNeed(data, stream.goods);
    else if (event === "payment-receipt") stream.receipt = data;
    else if (event === "payment-interrupted") stream.interruption = data;
    else stream.goods.push(data);
  }
  return stream;
}

/**
 * Deposits in a new channel on the terms that `url` offers, and tells the seller nothing yet. Amounts are counted in
 * prices. `signer` needs an `address` and `signTypedData`.
 */
export async function openChannel(dev, payer, url, { deposit = 10, signer, payee } = {}) {
  const { challenge, request } = await offerAt(url);
  const { chainId, escrowContract: contract } = request.methodDetails;
  const wallet = createWalletClient({ account: payer, chain: foundry, transport: http(dev.info.rpc_url) });
  const worth = (count) => BigInt(count) * BigInt(request.amount);
  const terms = { payee: payee ?? request.recipient, token: request.currency, salt: randomHash() };
  const id = channelIdOf({ ...terms, payer: payer.address, signer: signer?.address, contract, chainId });

  async function mined(call) {
    const hash = await wallet.writeContract({ gas: 500_000n, ...call });

    await until("a receipt", () => dev.chain.getTransactionReceipt({ hash }).catch(() => null));
    return hash;
  }
  const approve = (count) =>
    mined({ address: terms.token, abi: erc20Abi, functionName: "approve", args: [contract, worth(count)] });

  const channel = {
    id,
    challenge,
    request,
    /** Resolves to the hash once it is mined, even if it reverted. */
    call: (functionName, ...args) => mined({ address: contract, abi: channelAbi, functionName, args }),
    state: () => dev.chain.readContract({ address: contract, abi: channelAbi, functionName: "getChannel", args: [id] }),
    async untilClosed() {
      await until("the channel to close", async () => (await channel.state()).finalized);
      return channel.state();
    },

    // These three make payloads.
    async voucher(count, { action = "voucher", by = signer ?? payer } = {}) {
      const signature = await by.signTypedData(voucherData(chainId, contract, id, worth(count)));
      return { action, channelId: id, cumulativeAmount: String(worth(count)), signature };
    },
    async opening(count = 0) {
      const voucher = await channel.voucher(count, { action: "open" });
      return { ...voucher, type: "hash", hash: channel.hash, salt: terms.salt, authorizedSigner: signer?.address };
    },
    async topUp(count) {
      await approve(count);
      const hash = await channel.call("topUp", id, worth(count));
      return { action: "topUp", type: "hash", channelId: id, hash, additionalDeposit: String(worth(count)) };
    },

    /** `credential` replaces members of the credential, and `at` the URL. The other options are fetch's. */
    send(payload, { at = url, credential, headers, ...init } = {}) {
      const source = payload.type === "hash" ? `did:pkh:eip155:${chainId}:${payer.address}` : undefined;
      const text = JSON.stringify({ challenge: channel.challenge, source, payload, ...credential });
      const Authorization = `Payment ${Buffer.from(text).toString("base64url")}`;
      return fetch(at, { ...init, headers: { Authorization, ...headers } });
    },
    pay: async (count, options) => channel.send(await channel.voucher(count), options),
    close: async (count) => channel.send(await channel.voucher(count, { action: "close" })),
  };

  await approve(deposit);
  channel.hash = await channel.call(
    "open",
    terms.payee,
    terms.token,
    worth(deposit),
    terms.salt,
    signer?.address ?? zeroAddress,
  );
  return channel;
}

/** An `upstream` and a `gate` with its own state, which sells it at PRICE. `open` gives a channel that the gate knows. */
export async function startStall(t, dev, payer, { flags = [], answer } = {}) {
  const upstream = await startUpstream(t, answer);
  const terms = ["--upstream", upstream.url, "--price", "0.01", ...flags];
  const allFlags = [...terms, "--state-dir", scratchFolder()];
  const gate = await startGate(t, dev, allFlags);
  const url = `${gate.url}/goods`;

  async function open(options) {
    const channel = await openChannel(dev, payer, url, options);

    assert.deepEqual(tally(receiptOf(await channel.send(await channel.opening()))), [0, 0]);
    return channel;
  }
  return { upstream, gate, url, terms, flags: allFlags, open };
}
