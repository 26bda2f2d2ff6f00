// Finding wallets, and connecting to one.
import { type Address, getAddress } from "viem";
import { isRecord, Problem, problemIn, toProblem } from "../../shared/problem.ts";
import { recall, remember, Store } from "../../shared/store.ts";
import type { Player, Site } from "../site.ts";
import { findFreighter } from "../stellar/freighter.ts";

/** EIP-1193. */
export interface Provider {
  request(call: { method: string; params?: unknown }): Promise<unknown>;
  on?(event: string, listener: () => void): void;
  removeListener?(event: string, listener: () => void): void;
}

export interface Wallet {
  id: string;
  name: string;
  provider: Provider;
}

export interface Signer extends Wallet {
  address: Address;
  /** On Stellar, the passphrase. */
  chainId: number | string;
}

const CHOICE_KEY = "tallyrod.wallet";
const WATCHED_EVENTS = ["accountsChanged", "chainChanged"];

export const browserWallets = new Store<Wallet[]>([]);
export const connected = new Store<Signer | null>(null);

let stopWatching: (() => void) | undefined;

/** By EIP-6963, or on Stellar by asking Freighter. */
export function discoverWallets({ passphrase }: Site): void {
  if (passphrase !== undefined) {
    void findFreighter(passphrase).then((found) => browserWallets.set(found));
    return;
  }
  addEventListener("eip6963:announceProvider", (event) => {
    const { info, provider } = (event as CustomEvent<{ info: { rdns: string; name: string }; provider: Provider }>)
      .detail;

    if (!browserWallets.get().some(({ id }) => id === info.rdns))
      browserWallets.set([...browserWallets.get(), { id: info.rdns, name: info.name, provider }]);
  });
  dispatchEvent(new Event("eip6963:requestProvider"));
}

/** It signs at once, under that account's Pact: see src/dev/accounts.h. */
export function localWallet(site: Site, { name }: Player): Wallet {
  const request: Provider["request"] = async ({ method, params = [] }) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const reply = await fetch(`${site.local_accounts_url}/accounts/${name}`, { method: "POST", body }).catch(() => {
      throw new Problem("WALLET_UNREACHABLE", "the local chain's wallet does not answer", "check `tallyrod dev`");
    });
    const { result, error } = await reply.json();

    if (error) throw error;
    return result;
  };
  return { id: `local:${name}`, name, provider: { request } };
}

export function localWallets(site: Site): Wallet[] {
  return site.players.filter(({ can_sign }) => can_sign).map((player) => localWallet(site, player));
}

/** By the codes of EIP-1193 and EIP-1474, and MetaMask's for a chain that it lacks. */
const WALLET_FAULTS: Record<number, ConstructorParameters<typeof Problem>> = {
  4001: ["REFUSED", "you refused the request in your wallet", "try again, and confirm it there"],
  4100: ["NOT_CONNECTED", "your wallet has not let this page use the account", "unlock it, and connect again"],
  4900: ["WALLET_OFFLINE", "your wallet cannot reach any network", "check its connection, and try again"],
  4902: [
    "UNKNOWN_NETWORK",
    "your wallet does not know this network",
    "add it in your wallet's settings, and try again",
  ],
  [-32002]: ["WALLET_BUSY", "your wallet is already asking you something", "open it, and answer that first"],
};

/** A library may have wrapped the wallet's own error in others. */
export function walletProblem(thrown: unknown): Problem {
  for (let cause = thrown; isRecord(cause); cause = cause.cause) {
    const fault = WALLET_FAULTS[Number(cause.code)];
    const problem = cause instanceof Problem ? cause : (problemIn(cause.data) ?? (fault && new Problem(...fault)));

    if (problem) return problem;
  }
  return new Problem("WALLET_ERROR", `your wallet says: ${toProblem(thrown).message}`, "check it, and try again");
}

export async function askWallet<T>({ provider }: Wallet, method: string, params?: object): Promise<T> {
  try {
    return (await provider.request({ method, params })) as T;
  } catch (thrown) {
    throw walletProblem(thrown);
  }
}

export async function readNetwork(wallet: Wallet, address: string): Promise<number | string> {
  if (address.startsWith("0x")) return Number(await askWallet<string>(wallet, "eth_chainId"));
  return (await askWallet<{ passphrase: string }>(wallet, "getNetwork", {})).passphrase;
}

async function readSigner(wallet: Wallet, method: string): Promise<Signer | null> {
  const [address] = await askWallet<string[]>(wallet, method);

  if (address === undefined) return null;
  const chainId = await readNetwork(wallet, address);
  return { ...wallet, address: typeof chainId === "number" ? getAddress(address) : (address as Address), chainId };
}

function adopt(signer: Signer): void {
  const reread = async (): Promise<void> => {
    const changed = await readSigner(signer, "eth_accounts").catch(() => null);
    if (stopWatching === stop) connected.set(changed);
  };
  const stop = (): void => {
    for (const event of WATCHED_EVENTS) signer.provider.removeListener?.(event, reread);
  };

  stopWatching?.();
  stopWatching = stop;
  for (const event of WATCHED_EVENTS) signer.provider.on?.(event, reread);
  remember(CHOICE_KEY, signer.id);
  connected.set(signer);
}

export async function connect(wallet: Wallet): Promise<void> {
  const signer = await readSigner(wallet, "eth_requestAccounts");

  if (signer === null) throw new Problem("NO_ACCOUNT", "your wallet gave no account", "unlock it, and connect again");
  adopt(signer);
}

/** To the one that was chosen last, if it is among these and will without a prompt. */
export async function reconnect(wallets: Wallet[]): Promise<void> {
  const wallet = connected.get() === null && wallets.find(({ id }) => id === recall(CHOICE_KEY));
  const signer = wallet && (await readSigner(wallet, "eth_accounts").catch(() => null));

  if (signer && connected.get() === null) adopt(signer);
}

export function disconnect(): void {
  stopWatching?.();
  stopWatching = undefined;
  remember(CHOICE_KEY, null);
  connected.set(null);
}

export async function switchNetwork(signer: Signer, chainId: number): Promise<void> {
  await askWallet(signer, "wallet_switchEthereumChain", [{ chainId: `0x${chainId.toString(16)}` }]);
  connected.set(await readSigner(signer, "eth_accounts"));
}
