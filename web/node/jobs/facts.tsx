// What follows from a job's state.
import type { JSX } from "preact";
import type { Address } from "viem";
import { secondsOf, useClock } from "../../shared/time.ts";
import { Badge, type Tone } from "../../shared/ui/bits.tsx";
import type { Job, JobStatus } from "../api.ts";
import { useSite } from "../site.ts";

const SUMMARY_CHARACTERS_MAX = 200;

/** The escrow's states, in everyday words. */
export const STATUSES: Record<JobStatus, [name: string, tone: Tone]> = {
  Open: ["Unfunded", "plain"],
  Funded: ["Open for bids", "waiting"],
  Accepted: ["In progress", "busy"],
  Submitted: ["In review", "busy"],
  Resolved: ["Judged", "busy"],
  Disputed: ["Disputed", "bad"],
  Completed: ["Paid", "good"],
  Rejected: ["Rejected", "bad"],
  Refunded: ["Refunded", "plain"],
};

export function JobBadge({ status }: { status: JobStatus }): JSX.Element {
  const [name, tone] = STATUSES[status];
  return <Badge tone={tone}>{name}</Badge>;
}

export function summaryOf({ spec }: Job): string {
  return spec?.task.trim().slice(0, SUMMARY_CHARACTERS_MAX) || "The node does not have its description";
}

/** Who may dispute the committee's outcome. */
export function loserOf(job: Job): Address | null {
  return job.outcome === "Approved" ? job.client : job.provider;
}

/** Of its present window, by the chain's clock. It is negative once that is over, and null with no window. */
export function useSecondsLeft({ window_ends_at }: Job): number | null {
  const nowS = Math.floor(useClock() + useSite().skewS);
  return window_ends_at === null ? null : secondsOf(window_ends_at) - nowS;
}
