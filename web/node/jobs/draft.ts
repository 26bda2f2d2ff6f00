import { Draft, type Typed } from "../../shared/draft.ts";
import type { Run } from "../api.ts";
import { FORGED, fetchBlob } from "../blobs.tsx";

export const jobDraft = new Draft("job");

/** Puts a job that the hosted client would not post back in the form, with its input. */
export async function redraft({ spec, reward, fee, bond }: NonNullable<Run["request"]>): Promise<void> {
  const { task, criteria, kind, input } = spec;
  const values: Record<string, Typed> = { task, criteria, kind, reward, fee, bond };

  if (input) {
    const blob = (await fetchBlob(input.hash, input.size_bytes))?.blob;

    if (!blob) throw FORGED;
    values.input_name = new File([blob], input.name);
  }
  jobDraft.values = values;
}
