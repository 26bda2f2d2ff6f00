// Requests to the server that the page came from.
import { Problem, problemIn } from "./problem.ts";
import { Store } from "./store.ts";

export type Query = Record<string, string | number | null | undefined>;

export interface Options {
  query?: Query;
  /** Makes it a POST. A Blob is sent as it is, and anything else as JSON. */
  body?: unknown;
  bearer?: string;
  idempotencyKey?: string;
}

/** A read that takes this long to begin is on a dead connection. */
const READ_TIMEOUT_MS = 20_000;

/** Whether the last request was answered. */
export const isReachable = new Store(true);

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text === "" ? path : `${path}?${text}`;
}

async function send(path: string, { query, body, bearer, idempotencyKey }: Options): Promise<Response> {
  const abort = new AbortController();
  const timer = body === undefined ? setTimeout(() => abort.abort(), READ_TIMEOUT_MS) : undefined;

  try {
    // Relative, so that a proxy may put the server under a path.
    return await fetch(`.${withQuery(path, query)}`, {
      method: body === undefined ? "GET" : "POST",
      body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
      headers: {
        ...(bearer ? { Authorization: `Bearer ${bearer}` } : {}),
        ...(idempotencyKey ? { "Idempotency-Key": idempotencyKey } : {}),
      },
      signal: abort.signal,
    });
  } catch {
    isReachable.set(false);
    throw new Problem("UNREACHABLE", `${location.host} does not answer`, "check that it is running");
  } finally {
    clearTimeout(timer);
  }
}

/** Anything but a success is thrown as a Problem. */
export async function request(path: string, options: Options = {}): Promise<Response> {
  const reply = await send(path, options);

  isReachable.set(true);
  if (reply.ok) return reply;
  const problem = problemIn(await reply.json().catch(() => null));
  throw problem ?? new Problem("BAD_REPLY", `${location.host} answered with status ${reply.status}`, "try again");
}

export async function call<T>(path: string, options?: Options): Promise<T> {
  return (await request(path, options)).json();
}
