// A task that was given to the hosted client, until it has become a job.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { sentence } from "../../shared/problem.ts";
import { go, replace } from "../../shared/route.ts";
import { ActionButton, ActionState, useAction } from "../../shared/ui/action.tsx";
import { Card } from "../../shared/ui/bits.tsx";
import { Markdown } from "../../shared/ui/markdown.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Busy, Loaded } from "../../shared/ui/states.tsx";
import type { Run } from "../api.ts";
import { redraft } from "./draft.ts";

const RUN_INTERVAL_MS = 700;

function Progress({ status, entries, request }: Run): JSX.Element {
  const action = useAction();
  const reasons = entries.findLast((entry) => entry.reasons)?.reasons;

  if (status !== "declined" && status !== "failed")
    return (
      <>
        <Busy>
          {status === "queued" ? "Waiting for the hosted client to post it…" : "It is posted. Waiting for its block…"}
        </Busy>
        <p class="help">
          {entries.at(-1)?.decision === "held"
            ? "The client's wallet holds the payment until its owner approves."
            : "It stays queued until a hosted client is running. You can leave this page."}
        </p>
      </>
    );
  return (
    <>
      <p class="note bad" role="alert">
        <strong>
          {status === "declined" ? "The hosted client declined it." : "The hosted client could not post it."}
        </strong>{" "}
        {reasons && <bdi>{sentence(reasons)}</bdi>}
      </p>
      {request && (
        <div class="buttons">
          <ActionButton of={action} work={() => redraft(request).then(() => go("#/jobs/new"))}>
            Change it, or pay for it yourself
          </ActionButton>
        </div>
      )}
      <ActionState of={action} />
    </>
  );
}

export function RunPage({ id }: { id: string }): JSX.Element {
  const live = useLive(id, () => call<Run>(`/runs/${id}`), RUN_INTERVAL_MS);
  const jobId = live.data?.job_status ? live.data.job_id : null;

  useEffect(() => {
    if (jobId !== null) replace(`#/jobs/${jobId}`);
  }, [jobId]);
  return (
    <Page title="Posting a job">
      <Loaded live={live}>
        {(run) => (
          <Card title={`Request ${id}`}>
            <Progress {...run} />
            {run.request && (
              <div class="quoted">
                <Markdown text={run.request.spec.task} />
              </div>
            )}
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
