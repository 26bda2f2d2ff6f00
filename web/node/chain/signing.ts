// Reading, signing and sending through the connected wallet. The page encodes every call itself, and never sends
// calldata that the node gave it.
import {
  type Address,
  type Client,
  createClient,
  custom,
  encodeFunctionData,
  erc20Abi,
  type Hex,
  type TransactionReceipt,
} from "viem";
import { readContract, waitForTransactionReceipt } from "viem/actions";
import { formatAmount, showAmount } from "../../shared/amount.ts";
import { call } from "../../shared/http.ts";
import { pause } from "../../shared/live.ts";
import { Problem } from "../../shared/problem.ts";
import type { Say } from "../../shared/ui/action.tsx";
import type { Health } from "../api.ts";
import type { Site } from "../site.ts";
import { lookFor, TRANSACTION_LIFE_S } from "../stellar/rpc.ts";
import { checkNonePending, isAwaited, type Pending, untilGivenUp, whilePending } from "./pending.ts";
import { askWallet, readNetwork, type Signer, walletProblem } from "./wallets.ts";

/** One thing that the user has asked for. */
export interface Errand {
  site: Site;
  signer: Signer;
  say: Say;
}

export interface TypedData {
  domain: { name: string; version: string; verifyingContract: Address };
  /** Each type's members, as in Solidity. The first type is the message's. */
  types: Record<string, string>;
  message: Record<string, unknown>;
}

const RECEIPT_POLL_MS = 1000;
const RECEIPT_ROUND_MS = 30 * 60_000;
const INDEX_POLL_MS = 300;

/** What a wallet must be on: a chain's id, or a Stellar network's passphrase. */
export function networkOf(site: Site): number | string {
  return site.passphrase ?? site.chain_id;
}

export function wrongNetwork(site: Site, chainId: number | string): Problem {
  const name = (id: number | string): string => (typeof id === "number" ? `chain ${id}` : `“${id}”`);

  return new Problem(
    "WRONG_NETWORK",
    `your wallet is on ${name(chainId)}, and this node is on ${name(networkOf(site))}`,
    `switch your wallet to ${name(networkOf(site))}`,
  );
}

/** Asked afresh each time, since not every wallet tells of a change. */
export async function checkNetwork({ site, signer }: Omit<Errand, "say">): Promise<void> {
  const chainId = await readNetwork(signer, signer.address);
  if (chainId !== networkOf(site)) throw wrongNetwork(site, chainId);
}

export async function readChain<T>(errand: Omit<Errand, "say">, read: (client: Client) => Promise<T>): Promise<T> {
  const transport = custom(errand.signer.provider, { retryCount: 0 });

  await checkNetwork(errand);
  try {
    return await read(createClient({ transport, ccipRead: false, pollingInterval: RECEIPT_POLL_MS, cacheTime: 0 }));
  } catch (thrown) {
    throw walletProblem(thrown);
  }
}

export async function sign(errand: Errand, what: string, { domain, types, message }: TypedData): Promise<Hex> {
  const all = { EIP712Domain: "string name,string version,uint256 chainId,address verifyingContract", ...types };
  const members = (text: string): { type?: string; name?: string }[] =>
    text.split(",").map((member) => ({ type: member.split(" ")[0], name: member.split(" ")[1] }));
  const typed = {
    domain: { ...domain, chainId: errand.site.chain_id },
    types: Object.fromEntries(Object.entries(all).map(([name, text]) => [name, members(text)])),
    primaryType: Object.keys(types)[0],
    message,
  };

  await checkNetwork(errand);
  errand.say(`Sign ${what} in your wallet.`);
  return askWallet(errand.signer, "eth_signTypedData_v4", [errand.signer.address, JSON.stringify(typed)]);
}

type Ending = Pick<TransactionReceipt, "status" | "blockNumber" | "logs" | "transactionHash">;

function notConfirmed(hash: Hex): Problem {
  const detail = `you stopped waiting for the transaction ${hash}, which may still go through`;
  return new Problem("NOT_CONFIRMED", detail, "look it up in your wallet before you send another");
}

/** On Stellar a transaction is never replaced, but it runs out. */
async function awaitLedger({ site }: Errand, { hash, what, sentAtS }: Pending): Promise<Ending> {
  for (; isAwaited(hash); await pause(RECEIPT_POLL_MS)) {
    const seen = await lookFor(hash).catch(() => undefined);

    if (seen && seen.status !== "NOT_FOUND")
      return {
        status: seen.status === "SUCCESS" ? "success" : "reverted",
        blockNumber: BigInt(seen.latestLedger),
        logs: [],
        transactionHash: hash,
      };
    if (seen && Number(seen.latestLedgerCloseTime) > sentAtS + site.skewS + 2 * TRANSACTION_LIFE_S)
      throw new Problem(
        "TRANSACTION_DROPPED",
        `${what} is in no ledger that the server has`,
        "look at your balance before you try again",
      );
  }
  throw notConfirmed(hash);
}

/** Through every failure to ask, since to give up would invite the user to pay again. */
async function awaitReceipt(errand: Errand, { hash }: Pending): Promise<TransactionReceipt | "replaced"> {
  let isReplaced = false;
  const onReplaced = ({ reason }: { reason: string }): void => {
    isReplaced = reason !== "repriced";
  };

  for (; isAwaited(hash); await pause(RECEIPT_POLL_MS)) {
    const waiting = readChain(errand, (client) =>
      waitForTransactionReceipt(client, { hash, timeout: RECEIPT_ROUND_MS, onReplaced }),
    );
    const receipt = await Promise.race([waiting.catch(() => undefined), untilGivenUp(hash)]);

    if (receipt) return isReplaced ? "replaced" : receipt;
  }
  throw notConfirmed(hash);
}

/** Until then, a job's page would show what was before. */
async function untilIndexed(hash: Hex, block: bigint): Promise<void> {
  for (; isAwaited(hash); await pause(INDEX_POLL_MS)) {
    const health = await call<Health>("/health").catch(() => undefined);
    if (health && health.indexed_block >= block) return;
  }
}

/** Resolves once it has succeeded, and if it is the escrow's, once the node has seen it. */
export function seeThrough(errand: Errand, sent: Pending): Promise<Ending> {
  return whilePending(sent, async () => {
    errand.say("Waiting for the chain…");
    const receipt = await (errand.site.passphrase === undefined ? awaitReceipt : awaitLedger)(errand, sent);

    if (receipt === "replaced")
      throw new Problem("REPLACED", `your wallet cancelled or replaced ${sent.what}`, "try again");
    if (receipt.status !== "success")
      throw new Problem("REVERTED", `${sent.what} reverted, in ${sent.hash}`, "see what has changed, and try again");
    errand.say("It is in a block. Waiting for the node to see it…");
    if (sent.to === errand.site.contracts.escrow) await untilIndexed(sent.hash, receipt.blockNumber);
    return receipt;
  });
}

export async function transact(errand: Errand, what: string, to: Address, data: Hex): Promise<Ending> {
  const { site, signer, say } = errand;
  const from = signer.address;

  checkNonePending(from);
  await checkNetwork(errand);
  say(`Confirm ${what} in your wallet.`);
  const hash = await askWallet<Hex>(signer, "eth_sendTransaction", [
    { from, to, data, chainId: `0x${site.chain_id.toString(16)}` },
  ]);

  return seeThrough(errand, { hash, what, from, to, sentAtS: Date.now() / 1000 });
}

export function readBalance(errand: Omit<Errand, "say">): Promise<bigint> {
  const token = { address: errand.site.token.address, abi: erc20Abi };
  return readChain(errand, (client) =>
    readContract(client, { ...token, functionName: "balanceOf", args: [errand.signer.address] }),
  );
}

export async function checkFunds(errand: Errand, needed: bigint, read = readBalance): Promise<void> {
  const { token } = errand.site;
  const balance = await read(errand);
  const show = (units: bigint): string => `${showAmount(formatAmount(units, token))} ${token.symbol}`;
  const hint =
    errand.site.players.length > 0
      ? `get test dollars with \`tallyrod dev fund ${errand.signer.address} 100\``
      : "add funds to the account, or connect another";

  if (balance < needed)
    throw new Problem("NOT_ENOUGH_FUNDS", `this takes ${show(needed)}, and your account has ${show(balance)}`, hint);
}

/** For exactly that amount. */
export async function allow(errand: Errand, spender: Address, amount: bigint): Promise<void> {
  const token = { address: errand.site.token.address, abi: erc20Abi };
  const allowed = await readChain(errand, (client) =>
    readContract(client, { ...token, functionName: "allowance", args: [errand.signer.address, spender] }),
  );
  const data = encodeFunctionData({ ...token, functionName: "approve", args: [spender, amount] });

  if (allowed < amount) await transact(errand, "the allowance", token.address, data);
}
