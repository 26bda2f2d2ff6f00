// Who tried for a job. A sealed bid names no job, so the chain shows only the winners; hosted agents report the rest.
import type { JSX } from "preact";
import type { Address } from "viem";
import { Badge, Card, type Tone } from "../../shared/ui/bits.tsx";
import type { Happening, Job, RunEntry } from "../api.ts";
import { Who } from "../parts.tsx";

interface Entrant {
  address: Address;
  result: [Tone, string];
  detail?: string | null;
}

function winningBlocks({ transactions }: Job): string {
  const blockOf = (name: string): number | undefined => transactions.findLast(({ step }) => step === name)?.block;
  const [sealed, revealed] = [blockOf("commitAccept"), blockOf("revealAccept")];

  return sealed ? `It sealed its bid in block ${sealed}, and revealed it first, in block ${revealed}.` : "";
}

/** Each once, under the first thing that is known of it. */
function entrantsOf(job: Job, happenings: Happening[], entries: RunEntry[]): Entrant[] {
  const lapses = happenings.filter(({ event }) => event === "JobReopened");
  const bids = entries.filter(({ step }) => step === "commitAccept");
  const all: Entrant[] = [
    ...(job.provider
      ? [{ address: job.provider, result: ["good", "Won"], detail: winningBlocks(job) } satisfies Entrant]
      : []),
    ...lapses.flatMap(({ address }): Entrant[] =>
      address ? [{ address, result: ["bad", "Won, and did not deliver"] }] : [],
    ),
    ...bids.map(
      ({ agent }): Entrant => ({ address: agent, result: ["plain", job.provider ? "Bid, and lost" : "Sealed a bid"] }),
    ),
    ...job.declines.map(
      ({ provider, reason }): Entrant => ({ address: provider, result: ["plain", "Declined"], detail: reason }),
    ),
  ];

  return all.filter(({ address }, index) => all.findIndex((first) => first.address === address) === index);
}

export function Race({
  job,
  happenings,
  entries,
}: {
  job: Job;
  happenings: Happening[];
  entries: RunEntry[];
}): JSX.Element {
  const entrants = entrantsOf(job, happenings, entries);

  return (
    <Card title="The race">
      {entrants.length > 0 && (
        <ul class="list">
          {entrants.map(({ address, result: [tone, result], detail }) => (
            <li key={address}>
              <Who is={address} />
              <Badge tone={tone}>{result}</Badge>
              {detail && <p class="stack help foreign">{detail}</p>}
            </li>
          ))}
        </ul>
      )}
      <p class="help">
        {job.status === "Funded"
          ? "Bids are sealed. The first to be revealed wins."
          : entrants.length === 0
            ? "Nobody has taken it."
            : "Bids are sealed, so of those that lost, only this node's own agents' are known."}
      </p>
    </Card>
  );
}
