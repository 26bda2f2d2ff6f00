// What every page knows of its node and network.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Address } from "viem";
import { call } from "../shared/http.ts";
import { refresh } from "../shared/live.ts";
import { secondsOf } from "../shared/time.ts";
import type { Health, Surroundings } from "./api.ts";

/** An account of the local chain. */
export interface Player {
  name: string;
  address: Address;
  role: string;
  can_sign: boolean;
}

export interface Site extends Health, Surroundings {
  /** None on any other chain. */
  players: Player[];
  /** How far the chain's clock is ahead of this machine's. */
  skewS: number;
}

const REOPEN_MS = 3000;

export const SiteContext = createContext<Site | null>(null);

export function useSite(): Site {
  const site = useContext(SiteContext);

  if (site === null) throw new Error("a page was drawn before the node had answered");
  return site;
}

async function loadPlayers(url: string | null): Promise<Player[]> {
  try {
    return url === null ? [] : (await (await fetch(`${url}/accounts`)).json()).accounts;
  } catch {
    return [];
  }
}

export async function loadSite(): Promise<Site> {
  const [health, surroundings] = await Promise.all([call<Health>("/health"), call<Surroundings>("/dashboard")]);
  const skewS = secondsOf(surroundings.chain_time) - Math.floor(Date.now() / 1000);

  return { ...health, ...surroundings, skewS, players: await loadPlayers(surroundings.local_accounts_url) };
}

export function chainNow(site: Site): number {
  return Math.floor(Date.now() / 1000 + site.skewS);
}

const NEWS = `Listening Reset RolledBack JobCreated JobFunded JobAccepted JobReopened WorkSubmitted VoteCast JobResolved
  JobDisputed DisputeResolved JobReleased JobCompleted JobRejected FeeSettled RefundClaimed`.split(/\s+/);

/** Has the views read again at each of the escrow's events. A hidden tab lets its stream go, since a browser gives a
 * server only six connections. */
export function followEvents(): void {
  let stream: EventSource | undefined;
  const tend = (): void => {
    if (document.hidden) stream?.close();
    if (document.hidden || (stream && stream.readyState !== EventSource.CLOSED)) return;
    stream = new EventSource("./events");
    for (const name of [...NEWS, "error"]) stream.addEventListener(name, refresh);
  };

  tend();
  setInterval(tend, REOPEN_MS);
  document.addEventListener("visibilitychange", tend);
}
