// Pieces that need to know the network.
import type { JSX } from "preact";
import { useStore } from "../shared/store.ts";
import { Amount, Hex, shorten } from "../shared/ui/bits.tsx";
import { connected } from "./chain/wallets.ts";
import { type Site, useSite } from "./site.ts";

export function Money({ of }: { of: string }): JSX.Element {
  return <Amount of={of} symbol={useSite().token.symbol} />;
}

/** Only the local chain's accounts have names. Anyone can give itself any name in the registry. */
export function nameOf(site: Site, address: string): string | undefined {
  return site.players.find((player) => player.address === address)?.name;
}

export function Who({ is }: { is: string }): JSX.Element {
  const isYou = useStore(connected)?.address === is;

  return (
    <span>
      <Hex of={is} name={nameOf(useSite(), is)} />
      {isYou && <small> (you)</small>}
    </span>
  );
}

export function Transaction({ hash }: { hash: string }): JSX.Element {
  const { explorer_url, passphrase } = useSite();

  if (explorer_url === null) return <Hex of={hash} />;
  return (
    <a
      href={`${explorer_url}/tx/${passphrase === undefined ? hash : hash.slice(2)}`}
      target="_blank"
      rel="noreferrer"
      title={hash}
    >
      <code>{shorten(hash)}</code> ↗
    </a>
  );
}
