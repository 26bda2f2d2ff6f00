// The transaction that has been sent and has not ended. It outlives its view and its tab, and until it ends its
// account sends no other: a second press would otherwise pay twice.
import type { Address, Hex } from "viem";
import { Problem } from "../../shared/problem.ts";
import { recall, remember, Store } from "../../shared/store.ts";

export interface Pending {
  hash: Hex;
  what: string;
  from: Address;
  to: Address;
  sentAtS: number;
}

const KEY = "tallyrod.pending";

function recallPending(): Pending[] {
  return JSON.parse(recall(KEY) ?? "[]");
}

export const pending = new Store(recallPending());
/** Those that this tab is waiting for. */
const awaited = new Store<Hex[]>([]);

addEventListener("storage", () => pending.set(recallPending()));

function keep(all: Pending[]): void {
  remember(KEY, JSON.stringify(all));
  pending.set(all);
}

export function isAwaited(hash: Hex): boolean {
  return awaited.get().includes(hash);
}

export function stopWaiting(hash: Hex): void {
  awaited.set(awaited.get().filter((other) => other !== hash));
  keep(pending.get().filter((other) => other.hash !== hash));
}

export function untilGivenUp(hash: Hex): Promise<undefined> {
  return new Promise((done) => {
    const stopListening = awaited.listen(() => {
      if (isAwaited(hash)) return;
      stopListening();
      done(undefined);
    });
  });
}

export async function whilePending<T>(sent: Pending, wait: () => Promise<T>): Promise<T> {
  awaited.set([...awaited.get(), sent.hash]);
  keep([...pending.get().filter(({ hash }) => hash !== sent.hash), sent]);
  try {
    return await wait();
  } finally {
    stopWaiting(sent.hash);
  }
}

export function checkNonePending(account: Address): void {
  const earlier = pending.get().find(({ from }) => from === account);

  if (earlier)
    throw new Problem(
      "STILL_PENDING",
      `${earlier.what} that you sent before has not ended`,
      "wait for it, so that nothing is paid twice",
    );
}
