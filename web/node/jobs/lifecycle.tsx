import type { JSX } from "preact";
import { showDuration } from "../../shared/time.ts";
import { Time } from "../../shared/ui/bits.tsx";
import type { Happening, Job, JobStatus } from "../api.ts";
import { STATUSES, useSecondsLeft } from "./facts.tsx";

interface Stage {
  status: JobStatus;
  /** Any of these starts it. */
  events: string[];
  /** What its window is for. */
  purpose?: string;
}

const STAGES: Stage[] = [
  { status: "Open", events: [], purpose: "to fund it" },
  { status: "Funded", events: ["JobFunded", "JobReopened"], purpose: "to bid" },
  { status: "Accepted", events: ["JobAccepted"], purpose: "to deliver" },
  { status: "Submitted", events: ["WorkSubmitted"], purpose: "to vote" },
  { status: "Resolved", events: ["JobResolved"], purpose: "to dispute" },
  { status: "Disputed", events: ["JobDisputed"], purpose: "for a ruling" },
];
const ENDING_EVENTS = ["JobCompleted", "JobRejected", "RefundClaimed"];

function stagesOf(job: Job): Stage[] {
  const hasEnded = !STAGES.some(({ status }) => status === job.status);
  const isShown = ({ status }: Stage): boolean =>
    status === "Open" ? job.status === "Open" : status !== "Disputed" || job.appeals.length > 0;

  return [...STAGES.filter(isShown), { status: hasEnded ? job.status : "Completed", events: ENDING_EVENTS }];
}

/** `happenings` has the newest first. */
export function Lifecycle({ job, happenings }: { job: Job; happenings: Happening[] }): JSX.Element {
  const leftS = useSecondsLeft(job);
  const stages = stagesOf(job);
  const present = stages.findIndex(({ status }) => status === job.status);

  return (
    <ol class="lifecycle" aria-label="Lifecycle">
      {stages.map(({ status, events, purpose }, index) => {
        const time = index <= present ? happenings.find(({ event }) => events.includes(event))?.time : undefined;
        const isLive = index === present && purpose !== undefined;
        const past = status === "Rejected" ? "failed" : time ? "done" : "skipped";

        return (
          <li
            key={status}
            class={isLive ? undefined : index > present ? "ahead" : past}
            aria-current={isLive ? "step" : undefined}
          >
            <strong>{STATUSES[status][0]}</strong>
            {index <= present && <small>{time ? <Time at={time} /> : !isLive && "Skipped"}</small>}
            {isLive && leftS !== null && (
              <span>{leftS >= 0 ? `${showDuration(leftS)} left ${purpose}` : `The time ${purpose} is over`}</span>
            )}
          </li>
        );
      })}
    </ol>
  );
}
