// The page's pass to the wallet: see src/wallet/passes.h. It is kept in this origin's storage and not in a cookie,
// which a browser would also send to a node on another port of the same host.
import { call, type Options, request } from "../shared/http.ts";
import { Problem } from "../shared/problem.ts";
import { recall, remember, Store } from "../shared/store.ts";

export interface Session {
  pass: string;
  node_url: string;
}

const KEY = "tallyrod.session";

function recallSession(): Session | null {
  return JSON.parse(recall(KEY) ?? "null");
}

export const session = new Store(recallSession());
addEventListener("storage", () => session.set(recallSession()));

function keep(value: Session | null): void {
  remember(KEY, value && JSON.stringify(value));
  session.set(value);
}

export async function signIn(code: string): Promise<void> {
  keep(await call<Session>("/sign-in", { bearer: code, body: {} }));
}

export async function signOut(): Promise<void> {
  const bearer = session.get()?.pass;

  keep(null);
  await request("/sign-out", { bearer, body: {} });
}

/** A request with the pass, which is forgotten once the wallet no longer takes it. */
export async function ask<T>(path: string, options: Options = {}): Promise<T> {
  const bearer = session.get()?.pass;

  try {
    return await call<T>(path, { ...options, bearer });
  } catch (thrown) {
    if (thrown instanceof Problem && thrown.code === "NOT_OWNER" && session.get()?.pass === bearer) keep(null);
    throw thrown;
  }
}
