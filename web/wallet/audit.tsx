import type { JSX } from "preact";
import { useLive } from "../shared/live.ts";
import { sentence } from "../shared/problem.ts";
import { useRoute } from "../shared/route.ts";
import { Badge, Card, Time, type Tone } from "../shared/ui/bits.tsx";
import { Page } from "../shared/ui/shell.tsx";
import { Empty, Loaded } from "../shared/ui/states.tsx";
import { Choice, type Column, Pager, Table } from "../shared/ui/table.tsx";
import type { AuditEntry, Pact } from "./api.ts";
import { ask } from "./session.ts";

const EVENTS: Record<string, [Tone, string]> = {
  denied: ["bad", "Denied"],
  flooded: ["bad", "Flooded"],
  revoked: ["bad", "Frozen"],
  held: ["waiting", "Held"],
  approved: ["good", "Approved"],
  rejected: ["bad", "Rejected"],
  lapsed: ["plain", "Lapsed"],
};

const KINDS: [string, string][] = [
  ["", "All"],
  ["denial", "Denials"],
  ["freeze", "Freezes"],
  ["review", "Reviews"],
];

function Event({ event }: AuditEntry): JSX.Element {
  const [tone, name] = EVENTS[event] ?? ["plain", event];
  return <Badge tone={tone}>{name}</Badge>;
}

function Detail({ event, detail, code }: AuditEntry): JSX.Element {
  return (
    <>
      <span class="foreign">{sentence(detail ?? (event === "revoked" ? "the owner ended this Pact" : event))}</span>{" "}
      {code && <small>{code}</small>}
    </>
  );
}

export function AuditPage({ pacts }: { pacts: Pact[] }): JSX.Element {
  const { kind, before } = useRoute().query;
  const page = useLive(`${kind} ${before}`, () =>
    ask<{ entries: AuditEntry[]; next_before: number | null }>("/audit/notable", { query: { kind, before } }),
  );
  const columns: Column<AuditEntry>[] = [
    { name: "Entry", show: (entry) => entry.sequence },
    { name: "Event", show: (entry) => <Event {...entry} /> },
    {
      name: "Pact",
      show: (entry) => <bdi class="brief">{pacts.find(({ id }) => id === entry.pact)?.name ?? entry.pact}</bdi>,
    },
    { name: "What happened", kind: "main", show: (entry) => <Detail {...entry} /> },
    { name: "When", kind: "number", show: (entry) => <Time at={entry.time} /> },
  ];
  const lead = (
    <>
      What the wallet refused, held or stopped. <code>tallyrod wallet audit</code> verifies and exports the whole log.
    </>
  );

  return (
    <Page title="Audit log" lead={lead}>
      <Card title="Entries" aside={<Choice name="kind" of={KINDS} />}>
        <Loaded live={page}>
          {({ entries, next_before }) => (
            <>
              {entries.length > 0 ? (
                <Table columns={columns} rows={entries} keyOf={(entry) => entry.sequence} />
              ) : (
                <Empty title="Nothing of the kind has happened">A denial, a freeze or a review will show here.</Empty>
              )}
              <Pager next={next_before} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
