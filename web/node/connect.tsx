// Choosing a wallet, and being told when it is the wrong one.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Address } from "viem";
import { sentence } from "../shared/problem.ts";
import { useStore } from "../shared/store.ts";
import { ActionButton, ActionState, Dialog, useAction } from "../shared/ui/action.tsx";
import { shorten } from "../shared/ui/bits.tsx";
import { networkOf, wrongNetwork } from "./chain/signing.ts";
import {
  browserWallets,
  connect,
  connected,
  disconnect,
  localWallet,
  localWallets,
  switchNetwork,
  type Wallet,
} from "./chain/wallets.ts";
import { nameOf } from "./parts.tsx";
import { useSite } from "./site.ts";
import { forgetAccess } from "./tasks/access.ts";

function leave(): void {
  forgetAccess();
  disconnect();
}

function WalletDialog({ onClose }: { onClose: () => void }): JSX.Element {
  const [signer, inBrowser, local] = [useStore(connected), useStore(browserWallets), localWallets(useSite())];
  const action = useAction();
  const choices = (wallets: Wallet[]): JSX.Element => (
    <div class="buttons">
      {wallets.map((wallet) => (
        <ActionButton key={wallet.id} of={action} work={() => connect(wallet).then(onClose)}>
          {wallet.name}
        </ActionButton>
      ))}
    </div>
  );

  return (
    <Dialog title="Connect a wallet" onClose={onClose}>
      {signer && (
        <p>
          You are connected as <code>{signer.address}</code>.
        </p>
      )}
      <h3>In this browser</h3>
      {inBrowser.length > 0 ? (
        choices(inBrowser)
      ) : (
        <p class="help">No wallet extension was found. Install or unlock one, and load this page again.</p>
      )}
      {local.length > 0 && (
        <>
          <h3>The local chain's test accounts</h3>
          {choices(local)}
          <p class="help">Each signs at once, within its Pact. The client posts jobs, and the user runs tasks.</p>
        </>
      )}
      <ActionState of={action} />
      <div class="buttons end">
        {signer && (
          <button type="button" class="button" onClick={leave}>
            Disconnect
          </button>
        )}
        <button type="button" class="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

export function WalletButton({ label }: { label?: string }): JSX.Element {
  const [site, signer] = [useSite(), useStore(connected)];
  const [isOpen, setOpen] = useState(false);
  const account = signer && label === undefined ? (nameOf(site, signer.address) ?? shorten(signer.address)) : undefined;

  return (
    <>
      <button type="button" class="button" aria-label={account && `Wallet: ${account}`} onClick={() => setOpen(true)}>
        {account ?? label ?? "Connect wallet"}
      </button>
      {isOpen && <WalletDialog onClose={() => setOpen(false)} />}
    </>
  );
}

/** On the local chain, one press connects the account that a view needs: that address, or the one with that role. */
export function PlayButton({ as }: { as: Address | "client" | "user" }): JSX.Element | null {
  const [site, signer] = [useSite(), useStore(connected)];
  const player = site.players.find((it) => it.can_sign && (it.address === as || it.role === as));
  const action = useAction();

  if (!player || player.address === signer?.address) return null;
  return (
    <>
      <ActionButton of={action} work={() => connect(localWallet(site, player))}>
        Use the test account “{player.name}”
      </ActionButton>
      <ActionState of={action} />
    </>
  );
}

export function NetworkNotice(): JSX.Element | null {
  const [site, signer] = [useSite(), useStore(connected)];
  const action = useAction();

  if (signer === null || signer.chainId === networkOf(site)) return null;
  return (
    <>
      <div class="note waiting title" role="alert">
        <strong>{sentence(wrongNetwork(site, signer.chainId).message)}</strong>
        {site.passphrase === undefined ? (
          <ActionButton of={action} work={() => switchNetwork(signer, site.chain_id)}>
            Switch network
          </ActionButton>
        ) : (
          <ActionButton of={action} work={() => connect(signer)}>
            I have switched it
          </ActionButton>
        )}
      </div>
      <ActionState of={action} />
    </>
  );
}
