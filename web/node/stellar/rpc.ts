// Stellar's RPC, which the node passes on, since a Stellar wallet reads nothing for a page.
import { bytesToBigInt, sha256, stringToBytes } from "viem";
import { call } from "../../shared/http.ts";
import { Problem } from "../../shared/problem.ts";
import { accountId, fromBase64, join, list, readValue, toBase64, u32, u64 } from "./xdr.ts";

const [ENVELOPE_TRANSACTION, INVOKE_HOST_FUNCTION] = [2, 24];
const INCLUSION_FEE = 100_000;
/** Of a list of one. */
const SIGNATURES_BYTES = 76;
/** It must allow for the user reading it in the wallet. */
export const TRANSACTION_LIFE_S = 300;

export interface Sighting {
  status: "SUCCESS" | "FAILED" | "NOT_FOUND";
  latestLedger: number;
  latestLedgerCloseTime: string;
}

function ask<T>(method: string, params: object): Promise<T> {
  return call<T>("/stellar/rpc", { body: { method, params } });
}

export function lookFor(hash = "0".repeat(64)): Promise<Sighting> {
  return ask("getTransaction", { hash: hash.replace(/^0x/, "") });
}

/** A call, with the tree that its sender authorises if there is one. */
export function operationOf(contractCall: Uint8Array, tree?: Uint8Array): Uint8Array {
  return join(u32(0), u32(INVOKE_HOST_FUNCTION), u32(0), contractCall, list(tree ? [join(u32(0), tree)] : []));
}

interface Terms {
  source?: Uint8Array;
  sequence?: bigint;
  lastS?: number;
  fee?: number;
  resources?: Uint8Array;
}

/** Unsigned, in base64. */
export function envelopeOf(operation: Uint8Array, terms: Terms = {}): string {
  const { source = new Uint8Array(36), sequence = 0n, lastS = 0, fee = 0, resources } = terms;
  const [bounds, noMemo, unsigned] = [join(u32(1), u64(0), u64(lastS)), u32(0), u32(0)];
  const extension = resources ? join(u32(1), resources) : u32(0);

  return toBase64(
    join(
      u32(ENVELOPE_TRANSACTION),
      source,
      u32(fee),
      u64(sequence),
      bounds,
      noMemo,
      list([operation]),
      extension,
      unsigned,
    ),
  );
}

interface Simulation {
  error?: string;
  transactionData: string;
  minResourceFee: string;
  results: [{ xdr: string }];
}

async function simulate(transaction: string): Promise<Simulation> {
  const simulation = await ask<Simulation>("simulateTransaction", { transaction });
  const { error } = simulation;

  if (error?.includes("trustline entry is missing"))
    throw new Problem(
      "TRUSTLINE_MISSING",
      "your account has no trustline for the token",
      "add the asset in your wallet",
    );
  if (error !== undefined)
    throw new Problem("REVERTED", `the chain refuses it: ${error.split("\n")[0]}`, "load the page again");
  return simulation;
}

export async function read(contractCall: Uint8Array): Promise<unknown> {
  return readValue(fromBase64((await simulate(envelopeOf(operationOf(contractCall)))).results[0].xdr));
}

/** Only the resources and the fee come from the node, and the wallet shows the fee. */
export async function prepare(account: string, operation: Uint8Array): Promise<string> {
  const source = accountId(account);
  const keys = [toBase64(join(u32(0), source))];
  const [entry] = (await ask<{ entries?: { xdr: string }[] }>("getLedgerEntries", { keys })).entries ?? [];

  if (!entry)
    throw new Problem("ACCOUNT_NOT_FUNDED", "your account does not exist on this network", "send it some XLM first");

  const { transactionData, minResourceFee } = await simulate(envelopeOf(operation, { source }));
  return envelopeOf(operation, {
    source,
    // After the entry's type, the account and its balance.
    sequence: bytesToBigInt(fromBase64(entry.xdr).slice(48, 56)) + 1n,
    lastS: Number((await lookFor()).latestLedgerCloseTime) + TRANSACTION_LIFE_S,
    fee: Number(minResourceFee) + INCLUSION_FEE,
    resources: fromBase64(transactionData),
  });
}

/** Gives its hash, also when the reply is lost, since the network may have it. It must have one signature. */
export async function submit(passphrase: string, transaction: string): Promise<string> {
  const network = sha256(stringToBytes(passphrase), "bytes");
  const hash = sha256(join(network, fromBase64(transaction).slice(0, -SIGNATURES_BYTES))).slice(2);
  const { status } = await ask<{ status: string }>("sendTransaction", { transaction }).catch(() => ({
    status: "PENDING",
  }));

  if (status === "PENDING" || status === "DUPLICATE") return hash;
  throw new Problem(
    "TRANSACTION_REFUSED",
    "the network did not take the transaction",
    "see that you have XLM, and try again",
  );
}
