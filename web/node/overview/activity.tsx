import type { ComponentChildren, JSX } from "preact";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { Card, Time } from "../../shared/ui/bits.tsx";
import { Empty, Loaded } from "../../shared/ui/states.tsx";
import { type Column, Table } from "../../shared/ui/table.tsx";
import type { Happening } from "../api.ts";
import { Money, Who } from "../parts.tsx";

const SHOWN_MAX = 12;

/** `$job`, `$who` and `$payee` are filled in. An event that is not here says nothing that the next does not. */
const WORDS: Record<string, string> = {
  JobCreated: "$who posted $job",
  JobFunded: "The escrow took the funds for $job",
  JobAccepted: "$who won $job",
  JobReopened: "$who did not deliver $job in time",
  WorkSubmitted: "Work was delivered for $job",
  VoteCast: "$who voted on $job",
  JobResolved: "The vote on $job closed",
  JobDisputed: "$who disputed $job",
  DisputeResolved: "The arbiter ruled on $job",
  DisputeTimedOut: "The dispute over $job timed out",
  JobReleased: "The client released $job",
  JobCompleted: "$who was paid for $job",
  JobRejected: "$who was refunded for the rejected $job",
  RefundClaimed: "$who was refunded for $job",
  Credited: "A payout for $job waits for $who to collect it",
  Deposited: "$who deposited in the vault",
  Withdrawn: "$who withdrew from the vault",
  TaskCreated: "$who locked funds for a task",
  Paid: "$who paid $payee for a task's step",
  PaymentReturned: "$who got back a relayed payment",
  Refunded: "$who got back what a task did not spend",
};

function tell({ event, job_id, address, payee }: Happening): ComponentChildren {
  const blanks: Record<string, ComponentChildren> = {
    $job: <a href={`#/jobs/${job_id}`}>job {job_id}</a>,
    $who: address && <Who is={address} />,
    $payee: payee && <Who is={payee} />,
  };
  return WORDS[event]?.split(/(\$\w+)/).map((part) => blanks[part] ?? part);
}

/** A job that was posted and funded at once takes one row. */
function worthTelling(all: Happening[]): Happening[] {
  const twin = (of: Happening, event: string): Happening | undefined =>
    all.find((other) => other.event === event && other.job_id === of.job_id && other.transaction === of.transaction);

  return all
    .filter((it) => it.event in WORDS && !(it.event === "JobFunded" && twin(it, "JobCreated")))
    .map((it) => (it.event === "JobCreated" ? { ...it, amount: twin(it, "JobFunded")?.amount } : it));
}

const COLUMNS: Column<Happening>[] = [
  { name: "What happened", kind: "main", show: tell },
  { name: "Amount", kind: "number", show: ({ amount }) => amount && <Money of={amount} /> },
  { name: "When", kind: "number", show: ({ time }) => <Time at={time} /> },
];

export function Activity({ payers }: { payers?: string }): JSX.Element {
  const live = useLive(`${payers}`, async () => {
    const { activity } = await call<{ activity: Happening[] }>("/activity", {
      query: { payers, limit: 3 * SHOWN_MAX },
    });
    return worthTelling(activity).slice(0, SHOWN_MAX);
  });

  return (
    <Card title="Activity">
      <Loaded live={live}>
        {(rows) =>
          rows.length > 0 ? (
            <Table columns={COLUMNS} rows={rows} />
          ) : (
            <Empty title="Nothing has happened yet">
              <a href="#/jobs/new">Post a job</a>, and watch it here.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
