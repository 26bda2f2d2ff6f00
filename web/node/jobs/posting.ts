// From the new job's form to a job.
import { type Address, zeroAddress } from "viem";
import { parseAddress, parseAddresses } from "../../shared/address.ts";
import { formatAmount, parseAmount } from "../../shared/amount.ts";
import { call } from "../../shared/http.ts";
import { Problem } from "../../shared/problem.ts";
import { parseDuration } from "../../shared/time.ts";
import type { Say } from "../../shared/ui/action.tsx";
import type { Entries } from "../../shared/ui/form.tsx";
import type { Run, Spec, Terms } from "../api.ts";
import { hashOf } from "../blobs.tsx";
import { postJob } from "../chain/escrow.ts";
import type { Errand } from "../chain/signing.ts";
import { chainNow, type Site } from "../site.ts";

const INPUT_BYTES_MAX = 256 << 20;
const TERMS_AMOUNT_MAX = 2n ** 96n - 1n;

/** The node names a window in words. */
const WINDOW_FIELDS: [RegExp, string][] = [
  [/delivery/, "delivery_window"],
  [/voting/, "voting_window"],
  [/dispute/, "dispute_window"],
  [/./, "deadline"],
];

interface Order {
  task: string;
  criteria: string;
  kind: string;
  file?: File;
  reward: bigint;
  fee: bigint;
  bond: bigint;
}

function readOrder(entries: Entries, { token }: Site): Order {
  const amount = (text: string): bigint => parseAmount(text, token);
  const order = {
    task: entries.required("task", String),
    criteria: entries.text("criteria"),
    kind: entries.text("kind").toLowerCase() || "task",
    file: entries.file("input_name"),
    reward: entries.required("reward", amount),
    fee: entries.optional("fee", amount) ?? 0n,
    bond: entries.optional("bond", amount) ?? 0n,
  };

  entries.refuseIf(!/^[a-z0-9._-]+$/.test(order.kind), "kind", "use only letters, digits, dots, - and _");
  entries.refuseIf(order.reward === 0n, "reward", "it must be more than zero");
  entries.refuseIf(
    order.reward > 0n && 5n * order.fee > order.reward,
    "fee",
    "it can be a fifth of the reward at most",
  );
  for (const name of ["reward", "bond"] as const)
    entries.refuseIf(order[name] > TERMS_AMOUNT_MAX, name, "it is more than the escrow can hold");
  entries.refuseIf((order.file?.size ?? 0) > INPUT_BYTES_MAX, "input_name", "it is over the limit of 256 MiB");
  return order;
}

async function upload(blob: Blob): Promise<{ hash: `0x${string}`; size_bytes: number; uri: string }> {
  const { uri } = await call<{ uri: string }>("/blobs", { body: blob });
  return { hash: await hashOf(blob), size_bytes: blob.size, uri };
}

async function makeSpec({ kind, task, criteria, file }: Order, say: Say): Promise<Spec> {
  if (file) say(`Uploading ${file.name}…`);
  return { format: 1, kind, task, criteria, input: file ? { name: file.name, ...(await upload(file)) } : null };
}

/** As the node's routes take it. */
function fieldsOf(order: Order, { task, criteria, kind, input }: Spec, { token }: Site): Record<string, unknown> {
  const [reward, fee, bond] = [order.reward, order.fee, order.bond].map((units) => formatAmount(units, token));
  return { task, criteria, kind, input_hash: input?.hash, input_name: input?.name, reward, fee, bond };
}

/** Resolves to the run's id. Within one `visit` to the form, the same job is queued once however often it is sent. */
export async function postByHostedClient(entries: Entries, site: Site, visit: string, say: Say): Promise<number> {
  const order = readOrder(entries, site);
  const bearer = site.trigger === "token" ? entries.required("trigger_token", String) : undefined;

  entries.refuseIf(!/^[!-~]*$/.test(bearer ?? ""), "trigger_token", "a token has no spaces or accents");
  entries.check();
  const body = fieldsOf(order, await makeSpec(order, say), site);
  const idempotencyKey = await hashOf(new Blob([visit, JSON.stringify(body)]));
  return (await call<Run>("/trigger", { body, bearer, idempotencyKey })).run_id;
}

function readCommittee(entries: Entries, client: Address): Address[] {
  const committee = entries.required("committee", parseAddresses) ?? [];

  entries.refuseIf(![1, 3, 5, 7].includes(committee.length), "committee", "give 1, 3, 5 or 7 addresses");
  entries.refuseIf(new Set(committee).size < committee.length, "committee", "an address is there twice");
  entries.refuseIf(committee.includes(client), "committee", "you cannot judge your own job");
  entries.refuseIf(committee.includes(zeroAddress), "committee", "the zero address cannot vote");
  return committee;
}

/** Resolves to the job's id. */
export async function postFromWallet(entries: Entries, errand: Errand): Promise<number> {
  const { site, signer, say } = errand;
  const order = readOrder(entries, site);
  const committee = readCommittee(entries, signer.address);
  const arbiter = entries.required("arbiter", parseAddress);
  const windows = Object.fromEntries(WINDOW_FIELDS.map(([, name]) => [name, entries.required(name, parseDuration)]));
  const { deadline = 0, delivery_window = 0, voting_window = 0, dispute_window = 0 } = windows;

  entries.check();
  const spec = await makeSpec(order, say);

  // Only to be told in words of anything that the escrow would refuse.
  const durations = Object.fromEntries(Object.entries(windows).map(([name, seconds]) => [name, `${seconds}s`]));
  const body = { ...fieldsOf(order, spec, site), ...durations, client_address: signer.address, committee, arbiter };
  await call("/marketplace/post-calldata", { body }).catch((thrown) => {
    const isOfWindow = thrown instanceof Problem && thrown.code === "BAD_WINDOW";
    const [, name] = (isOfWindow && WINDOW_FIELDS.find(([words]) => words.test(thrown.message))) || [];

    if (name) entries.refuseIf(true, name, thrown.message);
    if (thrown instanceof Problem && thrown.code === "NO_APPEALS") entries.refuseIf(true, "arbiter", thrown.message);
    throw thrown;
  });

  // Before the payment, so that a tab which is closed cannot leave a funded job that nobody can read.
  const stored = await upload(new Blob([JSON.stringify(spec)]));
  const terms: Terms = {
    client: signer.address,
    arbiter,
    specHash: stored.hash,
    reward: String(order.reward),
    fee: String(order.fee),
    bond: String(order.bond),
    deadline: chainNow(site) + deadline,
    deliveryWindow: delivery_window,
    votingWindow: voting_window,
    disputeWindow: dispute_window,
    quorum: Math.floor(committee.length / 2) + 1,
    committee,
  };
  return postJob(errand, terms, stored.uri);
}
