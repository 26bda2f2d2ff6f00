// A buyer with a Pact and records of its own, and sellers that a test can make misbehave.
import { readFileSync } from "node:fs";
import { startUpstream } from "./gate.mjs";
import { scratchFolder } from "./tallyrod.mjs";
import { agentUnder } from "./wallet.mjs";

const TEMPLATE = JSON.parse(readFileSync("examples/pacts/buyer.json", "utf8"));
const HOP_HEADERS = ["host", "connection", "keep-alive", "content-length", "transfer-encoding", "expect"];

export const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64");

/** `change` may alter each policy of the buyer's template. Its commands take what follows `tallyrod pay`. */
export async function newBuyer(dev, change = (policy) => policy) {
  const { id, token } = await agentUnder(dev, { ...TEMPLATE, policies: TEMPLATE.policies.map(change) });
  const env = { TALLYROD_PACT_TOKEN: token, TALLYROD_STATE_DIR: scratchFolder() };
  const command = (name) => (args, options) => dev[name]("buyer", ["pay", ...args], { env, ...options });
  const buyer = Object.fromEntries(["run", "json", "refusal", "start"].map((name) => [name, command(name)]));

  return {
    ...buyer,
    env,
    history: async (...flags) => (await buyer.json(["history", ...flags])).payments,
    statuses: async () => (await buyer.json(["history"])).payments.map(({ status }) => status),
    channels: async () => (await buyer.json(["channels"])).channels,
    /** How many `requests` the wallet has granted, and what they have `spent`. */
    async used() {
      const { requests, spent } = await dev.json("owner", ["pact", "show", id]);
      return { requests, spent: Number(spent) };
    },
  };
}

/** The payment that a call to `startUpstream` carries, or undefined. */
export const paymentIn = ({ headers }) => headers["payment-signature"] ?? headers["x-payment"] ?? headers.authorization;

/** The payload of a call's MPP credential, or undefined. */
export function payloadIn({ headers }) {
  const text = headers.authorization?.match(/^Payment (.*)/)?.[1];
  return text && JSON.parse(Buffer.from(text, "base64url")).payload;
}

/**
 * A proxy that passes every header, and streams. Its `handle`, which can be replaced, gets the call and `forward`, and
 * resolves to a Response, or to nothing to drop the connection. `calls` is as for `startUpstream`.
 */
export async function startRelay(t, target, handle = (_, forward) => forward()) {
  const passed = (entries) => [...entries].filter(([name]) => !HOP_HEADERS.includes(name));
  const relay = await startUpstream(t, async (call, response) => {
    const { method, url, headers, body } = call;
    const init = { method, headers: passed(Object.entries(headers)), body: body.length > 0 ? body : undefined };

    try {
      const reply = await relay.handle(call, () => fetch(target + url, init));

      response.writeHead(reply.status, passed(reply.headers).flat());
      for await (const piece of reply.body ?? []) response.write(piece);
      response.end();
    } catch {
      response.destroy();
    }
  });
  return Object.assign(relay, { handle });
}
