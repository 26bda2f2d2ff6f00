import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { showAmount } from "../shared/amount.ts";
import type { Live } from "../shared/live.ts";

import { useRoute } from "../shared/route.ts";
import { ConfirmButton, Dialog } from "../shared/ui/action.tsx";
import { Amount, Badge, Bar, Card, counted, Hex, Time } from "../shared/ui/bits.tsx";
import { Page } from "../shared/ui/shell.tsx";
import { Empty, Loaded } from "../shared/ui/states.tsx";
import { Choice } from "../shared/ui/table.tsx";
import type { FrozenPact, HeldRequest, Pact } from "./api.ts";
import { HeldRequests } from "./held.tsx";
import { Rules, Sentences } from "./rules.tsx";
import { ask } from "./session.ts";

const FOR_GOOD = "This is for good: to go on, issue a new Pact. Requests that are waiting are rejected.";

function leftovers(pact: FrozenPact): string[] {
  const money = (amount: string): string => `${showAmount(amount)} ${pact.symbol}`;

  return [
    ...pact.signatures.map((it) => `a signed payment of ${money(it.amount)} to ${it.payee}, until ${it.valid_before}`),
    ...pact.allowances.map(
      (it) =>
        `an allowance of ${it.amount === null ? "an unknown amount" : money(it.amount)} to ${it.spender}, which ` +
        `\`tallyrod pact revoke ${pact.id} --zero-allowances\` cancels`,
    ),
    ...pact.channels.map((it) => `a channel to ${it.payee} that holds ${money(it.deposit)}`),
    ...(pact.plans ?? []).map((it) => `a signed plan of ${money(it.cost)}, for the task ${it.task_id}`),
    ...pact.transactions.map((hash) => `the transaction ${hash}, which has been sent`),
    ...(pact.more_signatures || pact.more_plans ? ["smaller payments and plans than those above"] : []),
  ];
}

function Frozen({ pacts, onClose }: { pacts: FrozenPact[]; onClose: () => void }): JSX.Element {
  const left = pacts.flatMap(leftovers);

  return (
    <Dialog title="Frozen" onClose={onClose}>
      <p>The wallet signs nothing more under {pacts.length === 1 ? "that Pact" : "those Pacts"}.</p>
      <p>
        {left.length > 0
          ? "What it has signed already can still be spent:"
          : "No signature of theirs is still unspent."}
      </p>
      <Sentences of={left} />
      <div class="buttons end">
        <button type="button" class="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

function coinsLeft({ gas, native }: Pact): string {
  const about = (amount: string): string => Number(amount).toLocaleString("en", { maximumSignificantDigits: 3 });
  const toSend = native.remaining === "0" ? "" : `${native.remaining} ${native.symbol} to send, and `;

  return `${toSend}about ${about(gas.remaining)} ${gas.symbol} for gas`;
}

function PactCard({ pact, onFrozen }: { pact: Pact; onFrozen: (pacts: FrozenPact[]) => void }): JSX.Element {
  const freeze = async (): Promise<void> => onFrozen([await ask(`/pacts/${pact.id}/revoke`, { body: {} })]);
  const aside =
    pact.status === "active" ? (
      <ConfirmButton label="Freeze" look="danger" question={`Freeze “${pact.name}”?`} work={freeze}>
        <p>Its agent can sign nothing more. {FOR_GOOD}</p>
      </ConfirmButton>
    ) : (
      <Badge tone="plain">{pact.status === "revoked" ? "Frozen" : "Expired"}</Badge>
    );

  return (
    <Card title={pact.name} aside={aside}>
      <div>
        <p>
          <strong>
            <Amount of={pact.remaining} symbol={pact.symbol} />
          </strong>{" "}
          left of {showAmount(pact.budget)}
        </p>
        <Bar share={Number(pact.remaining) / Number(pact.budget)} />
        <p class="help">
          Pact {pact.id}, on the account <Hex of={pact.address} name={pact.account} />, until{" "}
          <Time at={pact.expires_at} />. It also has {coinsLeft(pact)}.
        </p>
      </div>
      <Rules allows={pact.allows} gaps={pact.does_not_limit} />
    </Card>
  );
}

export function PactsPage({ pacts, held }: { pacts: Pact[]; held: Live<HeldRequest[]> }): JSX.Element {
  const [frozen, setFrozen] = useState<FrozenPact[]>();
  const showsEnded = useRoute().query.show === "ended";
  const active = pacts.filter(({ status }) => status === "active");
  const shown = showsEnded ? pacts.filter(({ status }) => status !== "active") : active;
  const freezeAll = async (): Promise<void> =>
    setFrozen((await ask<{ pacts: FrozenPact[] }>("/freeze", { body: {} })).pacts);
  const actions = active.length > 0 && (
    <ConfirmButton
      label="Freeze all"
      look="danger"
      question={`Freeze all ${counted(active.length, "Pact")}?`}
      work={freezeAll}
    >
      <p>No agent can sign anything more, so jobs that they hold may lapse. {FOR_GOOD}</p>
    </ConfirmButton>
  );

  return (
    <Page title="Pacts" lead="What each agent may do with your money, and how much it has left." actions={actions}>
      <Loaded live={held}>{(requests) => <HeldRequests requests={requests} pacts={pacts} />}</Loaded>
      <Choice
        name="show"
        of={[
          ["active", `Active (${active.length})`],
          ["ended", `Frozen or expired (${pacts.length - active.length})`],
        ]}
      />
      {shown.length === 0 && (
        <Empty title={showsEnded ? "No Pact has ended" : "No Pact is active"}>
          Issue one with <code>tallyrod pact create FILE</code>.
        </Empty>
      )}
      <div class="grid">
        {shown.toReversed().map((pact) => (
          <PactCard key={pact.id} pact={pact} onFrozen={setFrozen} />
        ))}
      </div>
      {frozen && <Frozen pacts={frozen} onClose={() => setFrozen(undefined)} />}
    </Page>
  );
}
