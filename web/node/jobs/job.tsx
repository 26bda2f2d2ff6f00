import type { JSX } from "preact";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { showDuration } from "../../shared/time.ts";
import { Card, Fact, Facts } from "../../shared/ui/bits.tsx";
import { Markdown } from "../../shared/ui/markdown.tsx";
import { Boundary, Page } from "../../shared/ui/shell.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import type { Happening, Job, Run, RunEntry, Spec } from "../api.ts";
import { CheckedFile } from "../blobs.tsx";
import { TestTerms } from "../evidence/receipt.tsx";
import { Money, Transaction, Who } from "../parts.tsx";
import { JobActions } from "./actions.tsx";
import { JobBadge } from "./facts.tsx";
import { Lifecycle } from "./lifecycle.tsx";
import { Race } from "./race.tsx";
import { Votes } from "./votes.tsx";

interface Story {
  job: Job;
  happenings: Happening[];
  entries: RunEntry[];
}

/** The job first, so that the events have all that led to its state. */
async function loadStory(id: string): Promise<Story> {
  const job = await call<Job>(`/marketplace/jobs/${id}`);
  const [{ activity }, { runs }] = await Promise.all([
    call<{ activity: Happening[] }>("/activity", { query: { job_id: id, limit: 100 } }),
    call<{ runs: Run[] }>("/runs", { query: { job_id: id } }),
  ]);

  return { job, happenings: activity, entries: runs.flatMap(({ entries }) => entries) };
}

function Description({ spec }: { spec: Spec | null }): JSX.Element {
  if (spec === null) return <p class="help">The node has not found this job's description. It is still looking.</p>;
  return (
    <>
      <Markdown text={spec.task} />
      {spec.criteria && (
        <div>
          <h3>To pass</h3>
          <Markdown text={spec.criteria} />
        </div>
      )}
      {spec.evidence && (
        <div>
          <h3>Judged on secret data</h3>
          <Boundary>
            <TestTerms terms={spec.evidence.terms} />
          </Boundary>
        </div>
      )}
      {spec.input && (
        <div>
          <h3 class="foreign">Input: {spec.input.name}</h3>
          <CheckedFile hash={spec.input.hash} name={spec.input.name} showsText={false} />
        </div>
      )}
    </>
  );
}

function Terms({ job }: { job: Job }): JSX.Element {
  const { arbiter, deliveryWindow, votingWindow, disputeWindow } = job.terms;

  return (
    <Card title="Terms">
      <Facts>
        <Fact name="Reward">
          <Money of={job.reward} />
        </Fact>
        <Fact name="Committee's fee">
          <Money of={job.fee} />
        </Fact>
        <Fact name="Provider's bond">
          <Money of={job.bond} />
        </Fact>
        <Fact name="Client">
          <Who is={job.client} />
        </Fact>
        <Fact name="Arbiter">
          <Who is={arbiter} />
        </Fact>
        <Fact name="To deliver, vote, dispute">
          {[deliveryWindow, votingWindow, disputeWindow].map(showDuration).join(", ")}
        </Fact>
      </Facts>
    </Card>
  );
}

function Payouts({ job }: { job: Job }): JSX.Element | null {
  if (job.payouts.length === 0) return null;
  return (
    <Card title="Payouts">
      <ul class="list">
        {job.payouts.map(({ to, amount, reason }) => (
          <li key={`${to} ${reason}`}>
            <span>
              <Who is={to} /> <small>{reason}</small>
            </span>
            <Money of={amount} />
          </li>
        ))}
      </ul>
      {job.credits.map(({ to, amount }) => (
        <p key={to} class="note waiting">
          The token refused to send <Money of={amount} /> to <Who is={to} />, who can collect it with{" "}
          <code>tallyrod job withdraw</code>.
        </p>
      ))}
    </Card>
  );
}

function Details({ job, happenings, entries }: Story): JSX.Element {
  return (
    <>
      <Card title="Progress" aside={<JobActions job={job} />}>
        <Lifecycle job={job} happenings={happenings} />
      </Card>
      <div class="columns">
        <div class="stack">
          <Card title="Task" aside={job.spec && <small>{job.spec.kind}</small>}>
            <Description spec={job.spec} />
          </Card>
          <Card title="Deliverable">
            {job.deliverable_hash ? (
              <CheckedFile hash={job.deliverable_hash} name={`job-${job.job_id}-deliverable`} showsText={true} />
            ) : (
              <p class="help">Nothing has been delivered.</p>
            )}
          </Card>
          <Votes job={job} />
          <Race job={job} happenings={happenings} entries={entries} />
        </div>
        <div class="stack">
          <Terms job={job} />
          <Payouts job={job} />
          <Card title="Transactions">
            <ul class="list">
              {job.transactions.map(({ step, hash, block }) => (
                <li key={hash}>
                  <span>
                    {step} <small>block {block}</small>
                  </span>
                  <Transaction hash={hash} />
                </li>
              ))}
            </ul>
          </Card>
        </div>
      </div>
    </>
  );
}

export function JobPage({ id }: { id: string }): JSX.Element {
  const live = useLive(id, () => loadStory(id));

  return (
    <Page
      title={`Job ${id}`}
      badge={<span role="status">{live.data && <JobBadge status={live.data.job.status} />}</span>}
    >
      <Loaded live={live}>{(story) => <Details {...story} />}</Loaded>
    </Page>
  );
}
