import type { JSX } from "preact";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { Problem } from "../../shared/problem.ts";
import { useRoute } from "../../shared/route.ts";
import { Badge, Bar, Card, Fact, Facts, Hex, Time, type Tone } from "../../shared/ui/bits.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Empty, Loaded, ProblemNote } from "../../shared/ui/states.tsx";
import { type Column, Pager, Table } from "../../shared/ui/table.tsx";
import type { Holdout, LogEntry } from "../api.ts";
import { useSite } from "../site.ts";
import { type Receipt, verifyCheckpoint } from "./proof.ts";
import { Decision, inWholeUnits, ReceiptView, showBudget, TestTerms } from "./receipt.tsx";

const PAGE_ITEMS = 20;

const STATES: Record<Holdout["state"], [Tone, string]> = {
  open: ["good", "Open"],
  frozen: ["bad", "Frozen"],
  retired: ["plain", "Retired"],
  revealed: ["plain", "Revealed"],
};

interface Checkpoint {
  checkpoint: string;
  key: string;
}

interface Logged {
  index: number;
  entry: LogEntry;
}

const ENTRY_COLUMNS: Column<Logged>[] = [
  { name: "Receipt", kind: "main", show: ({ index }) => <a href={`#/evidence/receipts/${index}`}>Entry {index}</a> },
  { name: "Decision", show: ({ entry }) => <Decision entry={entry} /> },
  { name: "Artifact", show: ({ entry }) => entry.capsule && <Hex of={entry.capsule.artifact} /> },
  { name: "Spent so far", kind: "number", show: ({ entry: { budget } }) => budget && showBudget(budget.spent, budget) },
  { name: "When", kind: "number", show: ({ entry }) => <Time at={entry.time} /> },
];

function HoldoutCard({ id, state, budget, terms, job }: Holdout): JSX.Element {
  const [tone, name] = STATES[state];
  const left = budget.total - budget.spent;

  return (
    <section class="card">
      <header>
        <h2 class="foreign">
          <a href={`#/evidence/holdouts/${id}`}>{terms.objective || `Holdout ${id}`}</a>
        </h2>
        <Badge tone={tone}>{name}</Badge>
      </header>
      <div>
        <strong>{showBudget(left, budget)}</strong> left of {inWholeUnits(budget.total, budget)}
        <Bar share={left / budget.total} />
      </div>
      <TestTerms terms={terms} />
      {job !== null && <a href={`#/jobs/${job}`}>It judges job {job}</a>}
    </section>
  );
}

function CheckpointCard({ head: { checkpoint, key } }: { head: Checkpoint }): JSX.Element {
  const head = verifyCheckpoint(checkpoint, key);

  if (!head)
    return (
      <ProblemNote problem={new Problem("BAD_CHECKPOINT", "the checkpoint is not signed with the kernel's key")} />
    );
  return (
    <Card title="The log's checkpoint" aside={<Badge tone="good">Signature checked in this browser</Badge>}>
      <Facts>
        <Fact name="Entries">{head.size.toLocaleString("en")}</Fact>
        <Fact name="Root">
          <code>{head.root}</code>
        </Fact>
        <Fact name="Kernel's key">
          <code>{key}</code>
        </Fact>
      </Facts>
      <details>
        <summary>Show the signed note</summary>
        <pre>{checkpoint}</pre>
      </details>
    </Card>
  );
}

function Kernel(): JSX.Element {
  const { before } = useRoute().query;
  const live = useLive(`${before}`, async () => {
    const [{ holdouts }, head] = await Promise.all([
      call<{ holdouts: Holdout[] }>("/evidence/holdouts", { query: { before, limit: PAGE_ITEMS + 1 } }),
      call<Checkpoint>("/evidence/checkpoint"),
    ]);
    return { holdouts, head };
  });

  return (
    <Loaded live={live}>
      {({ holdouts, head }) => (
        <>
          {holdouts.length === 0 && (
            <Empty title="There are no holdouts yet">
              Add one with <code>tallyrod evidence holdout add FILE --baseline P</code>.
            </Empty>
          )}
          <div class="grid">
            {holdouts.slice(0, PAGE_ITEMS).map((holdout) => (
              <HoldoutCard key={holdout.id} {...holdout} />
            ))}
          </div>
          <Pager next={(holdouts.length > PAGE_ITEMS ? holdouts[PAGE_ITEMS - 1]?.number : null) ?? null} />
          <CheckpointCard head={head} />
        </>
      )}
    </Loaded>
  );
}

export function EvidencePage(): JSX.Element {
  return (
    <Page title="Evidence" lead="Secret tests. Each reply is charged to a budget that nothing renews, and is logged.">
      {useSite().shows_evidence ? (
        <Kernel />
      ) : (
        <Empty title="This node shows no evidence kernel">
          Its operator can name one with <code>shown_evidence_url</code>. A job's own receipts are on its page.
        </Empty>
      )}
    </Page>
  );
}

export function HoldoutPage({ id }: { id: string }): JSX.Element {
  const { before } = useRoute().query;
  const live = useLive(`${id} ${before}`, async () => {
    const [holdout, { entries }] = await Promise.all([
      call<Holdout>(`/evidence/holdouts/${id}`),
      call<{ entries: Logged[] }>("/evidence/entries", { query: { holdout: id, before, limit: PAGE_ITEMS + 1 } }),
    ]);
    return { holdout, entries };
  });

  return (
    <Page title={`Holdout ${id}`}>
      <Loaded live={live}>
        {({ holdout, entries }) => (
          <>
            <HoldoutCard {...holdout} />
            <Card title="Receipts">
              <Table columns={ENTRY_COLUMNS} rows={entries.slice(0, PAGE_ITEMS)} keyOf={({ index }) => index} />
              <Pager next={(entries.length > PAGE_ITEMS ? entries[PAGE_ITEMS - 1]?.index : null) ?? null} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function ReceiptPage({ id }: { id: string }): JSX.Element {
  const live = useLive(id, () =>
    Promise.all([call<Receipt>(`/evidence/entries/${id}`), call<Checkpoint>("/evidence/checkpoint")]),
  );
  const lead = (
    <>
      The key is this node's word. <code>tallyrod evidence verify FILE</code> checks a receipt against one that you
      trust.
    </>
  );

  return (
    <Page title={`Receipt ${id}`} lead={lead}>
      <Loaded live={live}>
        {([receipt, { key }]) => (
          <Card title="From the kernel's log">
            <ReceiptView receipt={receipt} kernelKey={key} />
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
