// Manifests and feedback, signed with viem as a program that is not tallyrod would sign them.
import { escrowDomain } from "./market.mjs";

/** From "address agent,string document". */
export const membersOf = (list) =>
  list.split(",").map((member) => ({ type: member.split(" ")[0], name: member.split(" ")[1] }));

let lastIssued = 0;

/** The body of POST /registry/agents. With no manifest, it removes the agent. */
export async function statement(dev, account, manifest, { lifeS = 3600, issuedAtMs } = {}) {
  lastIssued = Math.max(lastIssued + 1, Date.now());
  const issued = issuedAtMs ?? lastIssued;
  const document = manifest ? JSON.stringify(manifest) : "";
  const liveUntil = Math.floor(issued / 1000) + lifeS;
  const signature = await account.signTypedData({
    domain: escrowDomain(dev),
    types: { Manifest: membersOf("address agent,string document,uint64 issuedAtMs,uint64 liveUntil") },
    primaryType: "Manifest",
    message: { agent: account.address, document, issuedAtMs: issued, liveUntil },
  });
  return { agent: account.address, document, issued_at_ms: issued, live_until: liveUntil, signature };
}

/** The body of POST /feedback. */
export async function feedback(dev, account, agent, payment, { success = true, rating, latency_ms } = {}) {
  const signature = await account.signTypedData({
    domain: escrowDomain(dev),
    types: { Feedback: membersOf("address agent,string payment,bool success,uint8 rating,uint32 latencyMs") },
    primaryType: "Feedback",
    message: { agent, payment, success, rating: rating ?? 0, latencyMs: latency_ms ?? 0 },
  });
  return { agent, signer: account.address, payment, success, rating, latency_ms, signature };
}

export const manifestOf = (changes) => ({
  name: "An agent",
  capabilities: ["testing"],
  endpoint: "https://agent.example/",
  price: "0.01",
  protocols: ["x402"],
  ...changes,
});
