import type { JSX } from "preact";
import { Badge, type Tone } from "../../shared/ui/bits.tsx";
import type { StepProgress, TaskStatus } from "../api.ts";

type Status = TaskStatus | StepProgress["status"];

const TONES: Partial<Record<Status, Tone>> = {
  AwaitingApproval: "waiting",
  Approved: "busy",
  Running: "busy",
  Completed: "good",
  Partial: "waiting",
  Failed: "bad",
};

export function toneOf(status?: Status): Tone {
  return (status && TONES[status]) ?? "plain";
}

/** Of a task, or of a step. */
export function StatusBadge({ status }: { status: Status }): JSX.Element {
  return <Badge tone={toneOf(status)}>{status === "AwaitingApproval" ? "Needs your signature" : status}</Badge>;
}
