// The user's account in the vault.
import type { JSX } from "preact";
import { formatAmount, parseAmount, showAmount } from "../../shared/amount.ts";
import { call } from "../../shared/http.ts";
import { type Live, useLive } from "../../shared/live.ts";
import { announce } from "../../shared/notices.ts";
import { useRoute } from "../../shared/route.ts";
import { ConfirmButton, type Say } from "../../shared/ui/action.tsx";
import { Card, Fact, Facts } from "../../shared/ui/bits.tsx";
import { Field } from "../../shared/ui/field.tsx";
import { type Entries, Form } from "../../shared/ui/form.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import { Choice } from "../../shared/ui/table.tsx";
import type { Orchestrator, VaultAccount } from "../api.ts";

import { deposit, vaultOn } from "../chain/vault.ts";
import type { Signer } from "../chain/wallets.ts";
import { Money, Who } from "../parts.tsx";
import { useSite } from "../site.ts";

const DIRECTIONS: [string, string][] = [
  ["in", "Put in"],
  ["out", "Take out"],
];

export function useVaultAccount({ address }: Signer): Live<VaultAccount> {
  return useLive(address, () => call<VaultAccount>(`/vault/${address}`));
}

export function RegisterNotice({ signer, orchestrator }: { signer: Signer; orchestrator: Orchestrator }): JSX.Element {
  const site = useSite();

  return (
    <div class="note waiting title">
      <span>Your vault account does not let this node's orchestrator start tasks yet.</span>
      <ConfirmButton
        label="Allow it"
        question="Allow this orchestrator?"
        work={(say) => vaultOn(site).registerOrchestrator({ site, signer, say }, orchestrator.address)}
      >
        <p>
          <Who is={orchestrator.address} /> can then start the plans that you sign, in place of any orchestrator that
          you allowed before. It can do nothing else with your money.
        </p>
      </ConfirmButton>
    </div>
  );
}

export function VaultCard({ signer, live }: { signer: Signer; live: Live<VaultAccount> }): JSX.Element {
  const site = useSite();
  const { token } = site;
  const isDeposit = useRoute().query.move !== "out";
  const balance = useLive(`${signer.address} ${signer.chainId}`, () => vaultOn(site).readBalance({ site, signer }));

  const move = async (entries: Entries, say: Say, { available }: VaultAccount): Promise<void> => {
    const amount = entries.required("amount", (text) => parseAmount(text, token));

    entries.refuseIf(amount === 0n, "amount", "it must be more than zero");
    entries.refuseIf(
      !isDeposit && amount > parseAmount(available, token),
      "amount",
      `only ${showAmount(available)} is available`,
    );
    entries.check();
    await (isDeposit ? deposit : vaultOn(site).withdraw)({ site, signer, say }, amount);
    entries.form.reset();
    announce(
      `you have ${isDeposit ? "deposited" : "withdrawn"} ${showAmount(formatAmount(amount, token))} ${token.symbol}`,
    );
  };

  return (
    <Card title="Your vault" aside={<Choice name="move" of={DIRECTIONS} />}>
      <Loaded live={live}>
        {(account) => (
          <>
            <Facts>
              <Fact name="Available">
                <strong>
                  <Money of={account.available} />
                </strong>
              </Fact>
              <Fact name="Locked in tasks">
                <Money of={account.locked} />
              </Fact>
              <Fact name="Spent in all">
                <Money of={account.total_spent} />
              </Fact>
              <Fact name="In your wallet">
                {balance.data === undefined ? "…" : <Money of={formatAmount(balance.data, token)} />}
              </Fact>
            </Facts>
            <Form class="inline" submit={(entries, say) => move(entries, say, account)}>
              <Field name="amount" label={`Amount in ${token.symbol}`} kind="amount" />
              <button type="submit" class="button">
                {isDeposit ? "Deposit" : "Withdraw"}
              </button>
            </Form>
          </>
        )}
      </Loaded>
    </Card>
  );
}
