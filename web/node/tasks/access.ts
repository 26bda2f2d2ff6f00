// Only its user may see a task, so the user signs in to the node. That signature cannot approve a plan or move money.
import { call, type Options } from "../../shared/http.ts";
import { Problem } from "../../shared/problem.ts";
import { recall, remember, Store, useStore } from "../../shared/store.ts";
import type { Errand } from "../chain/signing.ts";
import { vaultOn } from "../chain/vault.ts";
import { connected } from "../chain/wallets.ts";

const KEY = "tallyrod.access";
const ACCESS_LIFE_S = 12 * 3600;

/** ADDRESS.DEADLINE.SIGNATURE */
const access = new Store(recall(KEY));

function keep(token: string | null): void {
  remember(KEY, token);
  access.set(token);
}

export async function signIn(errand: Errand): Promise<void> {
  const deadline = Math.floor(Date.now() / 1000) + ACCESS_LIFE_S;
  const bearer = `${errand.signer.address}.${deadline}.${await vaultOn(errand.site).signAccess(errand, deadline)}`;

  await call("/tasks", { bearer, query: { limit: 1 } });
  keep(bearer);
}

export function forgetAccess(): void {
  keep(null);
}

/** The connected account's token, if it has signed in. */
export function useAccess(): string | undefined {
  const [token, signer] = [useStore(access), useStore(connected)];
  const [address, deadline] = token?.split(".") ?? [];

  return token && address === signer?.address && Number(deadline) > Date.now() / 1000 ? token : undefined;
}

export async function askAs<T>(token: string, path: string, options: Options = {}): Promise<T> {
  try {
    return await call<T>(path, { ...options, bearer: token });
  } catch (thrown) {
    if (thrown instanceof Problem && thrown.code === "NOT_SIGNED_IN" && access.get() === token) keep(null);
    throw thrown;
  }
}
