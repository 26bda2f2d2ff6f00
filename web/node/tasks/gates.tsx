// What a view of tasks shows until it has a wallet, and until that has signed in.
import type { ComponentChildren, JSX } from "preact";
import { useStore } from "../../shared/store.ts";
import { ActionButton, ActionState, useAction } from "../../shared/ui/action.tsx";
import { Empty } from "../../shared/ui/states.tsx";
import { connected, type Signer } from "../chain/wallets.ts";
import { PlayButton, WalletButton } from "../connect.tsx";
import { useSite } from "../site.ts";
import { signIn, useAccess } from "./access.ts";

export function NeedsWallet({ children }: { children: (signer: Signer) => ComponentChildren }): JSX.Element {
  const [site, signer] = [useSite(), useStore(connected)];

  if (!site.contracts.vault) return <Empty title="This network has no vault">So it runs no tasks.</Empty>;
  if (signer) return <>{children(signer)}</>;
  return (
    <div class="card">
      <Empty title="Connect a wallet to run tasks">
        <p>
          You put a budget in the vault, and sign each plan. The orchestrator can pay only the lines that you signed.
        </p>
        <WalletButton label="Choose a wallet" /> <PlayButton as="user" />
      </Empty>
    </div>
  );
}

export function NeedsAccess({
  signer,
  children,
}: {
  signer: Signer;
  children: (token: string) => ComponentChildren;
}): JSX.Element {
  const [site, token, action] = [useSite(), useAccess(), useAction()];

  if (!site.runs_tasks) return <Empty title="This node runs no tasks">Its operator can give it an orchestrator.</Empty>;
  if (token) return <>{children(token)}</>;
  return (
    <div class="card">
      <Empty title="Sign in to see your tasks">
        <p>A signature shows this node that they are yours. It costs nothing, and cannot move money.</p>
        <ActionButton of={action} work={(say) => signIn({ site, signer, say })} look="primary">
          Sign in
        </ActionButton>{" "}
        {signer.id.startsWith("local:") && <PlayButton as="user" />}
      </Empty>
      <ActionState of={action} />
    </div>
  );
}
