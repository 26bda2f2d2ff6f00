// The user's account in the vault.
import type { JSX } from "preact";
import { formatAmount, parseAmount, showAmount } from "../../shared/amount.ts";
import { call } from "../../shared/http.ts";
import { type Live, useLive } from "../../shared/live.ts";
import { ConfirmButton, type Say } from "../../shared/ui/action.tsx";
import { Card, Fact, Facts } from "../../shared/ui/bits.tsx";
import { type Entries, Field, Form } from "../../shared/ui/form.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import type { Orchestrator, VaultAccount } from "../api.ts";
import { readBalance } from "../chain/signing.ts";
import { deposit, registerOrchestrator, withdraw } from "../chain/vault.ts";
import type { Signer } from "../chain/wallets.ts";
import { Money, Who } from "../parts.tsx";
import { useSite } from "../site.ts";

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
        work={(say) => registerOrchestrator({ site, signer, say }, orchestrator.address)}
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
  const balance = useLive(`${signer.address} ${signer.chainId}`, () => readBalance({ site, signer }));

  const move = async (entries: Entries, say: Say, { available }: VaultAccount): Promise<void> => {
    const amount = entries.required("amount", (text) => parseAmount(text, token));
    const isDeposit = entries.text("direction") === "deposit";

    entries.refuseIf(amount === 0n, "amount", "it must be more than zero");
    entries.refuseIf(
      !isDeposit && amount > parseAmount(available, token),
      "amount",
      `only ${showAmount(available)} is available`,
    );
    entries.check();
    await (isDeposit ? deposit : withdraw)({ site, signer, say }, amount);
    entries.form.reset();
  };

  return (
    <Card title="Your vault">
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
              <div class="buttons">
                <button type="submit" class="button" name="direction" value="deposit">
                  Deposit
                </button>
                <button type="submit" class="button" name="direction" value="withdraw">
                  Withdraw
                </button>
              </div>
            </Form>
          </>
        )}
      </Loaded>
    </Card>
  );
}
