import type { JSX } from "preact";
import { zeroHash } from "viem";
import { useOnce } from "../../shared/live.ts";
import { Badge, Card } from "../../shared/ui/bits.tsx";
import { Markdown } from "../../shared/ui/markdown.tsx";
import { Boundary } from "../../shared/ui/shell.tsx";
import { Loaded, ProblemNote } from "../../shared/ui/states.tsx";
import type { Job, Vote } from "../api.ts";
import { CheckedFile, FORGED, fetchBlob } from "../blobs.tsx";
import { readReceipt } from "../evidence/proof.ts";
import { ReceiptView } from "../evidence/receipt.tsx";
import { Money, Who } from "../parts.tsx";

const OUTCOMES = {
  Approved: <Badge tone="good">Approved</Badge>,
  Rejected: <Badge tone="bad">Rejected</Badge>,
  NoQuorum: <Badge tone="plain">No quorum</Badge>,
};
const RULINGS = { PayProvider: "ruled for the provider", RefundClient: "ruled for the client" };

function Reasons({ job, vote }: { job: Job; vote: Vote }): JSX.Element {
  const live = useOnce(vote.reasons_hash, () => fetchBlob(vote.reasons_hash));
  const test = job.spec?.evidence;

  if (live.data === null) return <ProblemNote problem={FORGED} />;
  return (
    <Loaded live={{ ...live, data: live.data }}>
      {({ text }) => {
        const receipt = test && text !== undefined ? readReceipt(text) : undefined;

        if (test && receipt) {
          const about = { holdout: test.commitment, artifact: job.deliverable_hash };
          return <ReceiptView receipt={receipt} kernelKey={test.kernel.key} about={about} />;
        }
        return text === undefined ? (
          <CheckedFile hash={vote.reasons_hash} name="reasons" showsText={false} />
        ) : (
          <Markdown text={text} />
        );
      }}
    </Loaded>
  );
}

function Appeal({ job }: { job: Job }): JSX.Element | null {
  const [appeal] = job.appeals;

  if (!appeal) return null;
  return (
    <p class="quoted">
      <Who is={appeal.appellant} /> disputed this, and staked <Money of={appeal.bond} />. The arbiter{" "}
      {job.ruling ? RULINGS[job.ruling] : job.status === "Disputed" ? "has not ruled yet" : "never ruled"}.{" "}
      {job.uma_case && !job.ruling && (
        <>
          The case is at UMA, where an unchallenged claim wins: see <code>tallyrod job show {job.job_id}</code>.
        </>
      )}
    </p>
  );
}

export function Votes({ job }: { job: Job }): JSX.Element {
  const { committee, quorum } = job.terms;
  const aside = job.outcome ? (
    OUTCOMES[job.outcome]
  ) : (
    <small>
      {quorum} of {committee.length} decide
    </small>
  );

  return (
    <Card title="Votes" aside={aside}>
      <ul class="list">
        {committee.map((member) => {
          const vote = job.votes.find((cast) => cast.member === member);

          return (
            <li key={member}>
              <Who is={member} />
              {vote ? (
                <Badge tone={vote.approve ? "good" : "bad"}>{vote.approve ? "For" : "Against"}</Badge>
              ) : (
                <small>No vote recorded</small>
              )}
              {vote && (
                <div class="stack">
                  <Boundary>
                    {vote.reasons_hash === zeroHash ? (
                      <small>It gave no reasons.</small>
                    ) : (
                      <Reasons job={job} vote={vote} />
                    )}
                  </Boundary>
                </div>
              )}
            </li>
          );
        })}
      </ul>
      <Appeal job={job} />
    </Card>
  );
}
