import type { JSX } from "preact";
import { parseAmount } from "../../shared/amount.ts";
import { useLive } from "../../shared/live.ts";
import { Badge, Card, Fact, Facts } from "../../shared/ui/bits.tsx";
import type { Task } from "../api.ts";
import { vaultOn } from "../chain/vault.ts";
import type { Signer } from "../chain/wallets.ts";
import { Money, Transaction } from "../parts.tsx";
import { useSite } from "../site.ts";
import type { Plan } from "./plan.ts";

/** Reads the vault through the user's own wallet. Until a task is settled, the node may rightly be a step behind. */
function Agreement({ task, plan, signer }: { task: Task; plan: Plan; signer: Signer }): JSX.Element {
  const site = useSite();
  const { data } = useLive(`${plan.taskId} ${signer.chainId}`, () =>
    vaultOn(site).readTask({ site, signer }, plan.taskId),
  );
  const units = (amount: string): bigint => parseAmount(amount, site.token);

  if (!data) return <Badge tone="plain">Not checked against the chain</Badge>;
  const { planCost, spent, held } = data;
  const agrees =
    planCost === units(plan.cost) &&
    spent === units(task.spent) &&
    held === units(task.held) &&
    planCost - spent - held === units(task.refunded);
  return agrees ? <Badge tone="good">Matches the chain</Badge> : <Badge tone="bad">Differs from the chain</Badge>;
}

export function Receipt({ task, plan, signer }: { task: Task; plan: Plan; signer: Signer }): JSX.Element {
  const stepOf = (line: number | null): string | undefined =>
    plan.steps.find(({ lines }) => lines.some((it) => it.line === line))?.id;
  const aside = task.settled ? (
    <Agreement task={task} plan={plan} signer={signer} />
  ) : (
    <Badge tone="busy">Not settled yet</Badge>
  );

  return (
    <Card title="Receipt" aside={aside}>
      <Facts>
        <Fact name="Locked">
          <Money of={plan.cost} />
        </Fact>
        <Fact name="Spent">
          <strong>
            <Money of={task.spent} />
          </strong>
        </Fact>
        <Fact name="Refunded">
          <Money of={task.refunded} />
        </Fact>
        <Fact name="Still held">
          <Money of={task.held} />
        </Fact>
      </Facts>
      <h3>Transactions</h3>
      <ul class="list">
        {task.transactions.map(({ purpose, line, amount, transaction }) => (
          <li key={`${transaction} ${purpose} ${line}`}>
            <span class="grow">
              {purpose} <small>{stepOf(line)}</small>
              <br />
              <Transaction hash={transaction} />
            </span>
            {amount !== "0" && <Money of={amount} />}
          </li>
        ))}
      </ul>
    </Card>
  );
}
