// What can be done to a job now, and by whom.
import type { JSX } from "preact";
import type { Address } from "viem";
import { formatAmount } from "../../shared/amount.ts";
import { useLive } from "../../shared/live.ts";
import { useStore } from "../../shared/store.ts";
import { showDuration } from "../../shared/time.ts";
import { ConfirmButton } from "../../shared/ui/action.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import type { Job, JobStatus } from "../api.ts";
import { dispute, type PlainStep, readAppealBond, takeStep } from "../chain/escrow.ts";
import { connected, type Signer } from "../chain/wallets.ts";
import { PlayButton, WalletButton } from "../connect.tsx";
import { Money, Who } from "../parts.tsx";
import { useSite } from "../site.ts";
import { loserOf, useSecondsLeft } from "./facts.tsx";

interface Move {
  step: PlainStep | "dispute";
  label: string;
  /** Left out if anyone may. */
  by?: Address;
  effect: string;
}

const REFUND = "The reward and the fee go back to the client, and the job ends.";
const SETTLE: Move = { step: "finalize", label: "Settle", effect: "The escrow pays out as the outcome says." };

/** What anyone can do once a state's window is over. */
const EXITS: Partial<Record<JobStatus, Move>> = {
  Funded: { step: "claimRefund", label: "Refund", effect: REFUND },
  Accepted: {
    step: "reopen",
    label: "Reopen",
    effect:
      "The provider did not deliver. The client gets its bond, and the job is open for bids again, or for a refund.",
  },
  Submitted: {
    step: "forceResolve",
    label: "Close the vote",
    effect: "There was no quorum. Unless the provider disputes that, the client can then be refunded.",
  },
  Resolved: SETTLE,
  Disputed: {
    step: "resolveTimeout",
    label: "End the dispute",
    effect: "No ruling came, so the committee's outcome stands.",
  },
  Completed: {
    ...SETTLE,
    label: "Settle the fee",
    effect: "Those who voted get their shares, and the client the rest.",
  },
};

function movesOf(job: Job, leftS: number | null): Move[] {
  const isOver = leftS === null ? job.fee_held : leftS < 0;
  const exit = job.status === "Disputed" && job.ruling ? SETTLE : isOver ? EXITS[job.status] : undefined;
  const loser = loserOf(job);
  const moves: Move[] = exit ? [exit] : [];

  if (job.status === "Open") moves.push({ step: "cancel", label: "Cancel", by: job.client, effect: "The job ends." });
  if (job.status === "Funded" && !isOver)
    moves.push({ step: "cancel", label: "Refund", by: job.client, effect: REFUND });
  if (job.status === "Submitted" || job.status === "Resolved")
    moves.push({
      step: "release",
      label: "Release",
      by: job.client,
      effect: "The provider is paid the reward now, whatever the committee says. This cannot be undone.",
    });
  if (job.status === "Resolved" && !isOver && loser)
    moves.push({
      step: "dispute",
      label: "Dispute",
      by: loser,
      effect: "The arbiter decides in place of the committee.",
    });
  return moves;
}

interface MoveProps {
  job: Job;
  move: Move;
  signer: Signer;
}

function DisputeButton({ job, move, signer }: MoveProps): JSX.Element {
  const site = useSite();
  const leftS = useSecondsLeft(job) ?? 0;
  const bond = useLive(`${job.job_id} ${signer.chainId}`, () => readAppealBond({ site, signer }, job));

  return (
    <Loaded live={bond}>
      {(units) => (
        <ConfirmButton
          label={move.label}
          look="danger"
          question={`Dispute job ${job.job_id}?`}
          work={(say) => dispute({ site, signer, say }, job, units)}
        >
          <p>
            {move.effect} The dispute must be on the chain within {showDuration(leftS)}.
          </p>
          <p>
            You stake <Money of={formatAmount(units, site.token)} /> with the arbiter <Who is={job.terms.arbiter} />,
            and lose it if the ruling goes against you.
          </p>
        </ConfirmButton>
      )}
    </Loaded>
  );
}

function MoveButton({ job, move, signer }: MoveProps): JSX.Element {
  const site = useSite();
  const { step, label, effect } = move;

  if (step === "dispute") return <DisputeButton job={job} move={move} signer={signer} />;
  return (
    <ConfirmButton
      label={label}
      look="primary"
      question={`Job ${job.job_id}: ${label.toLowerCase()}?`}
      work={(say) => takeStep({ site, signer, say }, job, step)}
    >
      <p>{effect}</p>
      <p>
        The reward is <Money of={job.reward} />.{" "}
        {job.provider && (
          <>
            The provider is <Who is={job.provider} />.
          </>
        )}
      </p>
    </ConfirmButton>
  );
}

export function JobActions({ job }: { job: Job }): JSX.Element | null {
  const signer = useStore(connected);
  const moves = movesOf(job, useSecondsLeft(job));
  const isYours = ({ by }: Move): boolean => signer !== null && (by === undefined || by === signer.address);
  const others = moves.filter((move) => !isYours(move));
  const actors = [...new Set(others.map(({ by }) => by ?? job.client))];
  const roleOf = ({ by }: Move): string =>
    by === undefined ? "Anyone" : by === job.client ? "The client" : "The provider";

  const tellOf = (role: string): string => {
    const labels = others.filter((move) => roleOf(move) === role).map(({ label }) => label.toLowerCase());
    return `${role} can ${labels.join(" or ")}.`;
  };

  if (moves.length === 0) return null;
  return (
    <div class="buttons">
      {signer &&
        moves.filter(isYours).map((move) => <MoveButton key={move.step} job={job} move={move} signer={signer} />)}
      <span class="help">{[...new Set(others.map(roleOf))].map(tellOf).join(" ")}</span>
      {signer === null && <WalletButton label="Connect to act" />}
      {actors.map((address) => (
        <PlayButton key={address} as={address} />
      ))}
    </div>
  );
}
