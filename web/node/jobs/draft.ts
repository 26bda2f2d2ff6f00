// Carries a job that the hosted client would not post back to the form.
import type { Run } from "../api.ts";

export type Draft = Partial<Record<"task" | "criteria" | "kind" | "reward" | "fee" | "bond", string>>;

let left: Draft = {};

export function leaveDraft({ spec: { task, criteria, kind }, reward, fee, bond }: NonNullable<Run["request"]>): void {
  left = { task, criteria, kind, reward, fee, bond };
}

export function takeDraft(): Draft {
  const taken = left;

  left = {};
  return taken;
}
