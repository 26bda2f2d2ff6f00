// Each step in full: every line that a signature covers, and what came of it.
import type { JSX } from "preact";
import { sentence } from "../../shared/problem.ts";
import { ActionButton, ActionState, useAction } from "../../shared/ui/action.tsx";
import { Card, Hex } from "../../shared/ui/bits.tsx";
import type { Score, StepProgress } from "../api.ts";
import { save, showSize, Written } from "../blobs.tsx";
import { Money } from "../parts.tsx";
import { askAs } from "./access.ts";
import type { Line, Plan, Step } from "./plan.ts";
import { StatusBadge } from "./status.tsx";

const SCORE_PARTS = ["capability", "reputation", "price", "latency", "discovery"] as const;

const ROUTES: Record<Line["kind"], string> = {
  direct: "paid once it has answered",
  x402: "paid by x402",
  session: "paid for what it streams, up to this",
  relay: "paid to the orchestrator, which you trust to pass it on",
};

function showScore(score: Score): string {
  return `Score ${score.total.toFixed(2)}: ${SCORE_PARTS.map((part) => `${part} ${score[part].toFixed(2)}`).join(", ")}.`;
}

function LineView({
  line,
  isFallback,
  progress,
}: {
  line: Line;
  isFallback: boolean;
  progress?: StepProgress["lines"][number];
}): JSX.Element {
  return (
    <div>
      <p class="title">
        <span>
          {isFallback && "If that fails: "}
          <a href={`#/agents/${line.agent}`}>
            <bdi>{line.name}</bdi>
          </a>{" "}
          <Hex of={line.payee} /> <small>{ROUTES[line.kind]}</small>
        </span>
        <Money of={line.price} />
      </p>
      {progress && (
        <small>
          {showScore(progress.score)}{" "}
          {progress.tries > 0 && (
            <>
              It was paid <Money of={progress.spent} />.
            </>
          )}
        </small>
      )}
      {progress?.problem && <p class="note bad foreign">{sentence(progress.problem.detail)}</p>}
    </div>
  );
}

interface OutputProps {
  plan: Plan;
  step: Step;
  progress: StepProgress;
  token: string;
}

export function Output({ plan, step, progress, token }: OutputProps): JSX.Element {
  const { output, output_bytes = 0, content_type } = progress;
  const action = useAction();
  const download = async (): Promise<void> => {
    const { base64 } = await askAs<{ base64: string }>(token, `/tasks/${plan.taskId}/output`, {
      query: { step: step.id },
    });
    save(new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]), step.id);
  };

  return (
    <div class="stack">
      {output !== undefined &&
        (/json/.test(content_type ?? "") ? <pre class="foreign">{output}</pre> : <Written text={output} />)}
      <div class="buttons">
        <ActionButton of={action} work={download}>
          Download {step.id}
        </ActionButton>
        <small>{showSize(output_bytes)}</small>
      </div>
      <ActionState of={action} />
    </div>
  );
}

interface StepsProps {
  plan: Plan;
  progress: StepProgress[];
  token: string;
  hasStarted: boolean;
}

export function Steps({ plan, progress, token, hasStarted }: StepsProps): JSX.Element {
  return (
    <Card title="Steps">
      <ol class="list">
        {plan.steps.map((step, index) => {
          const state = progress[index];

          return (
            <li key={step.id}>
              <h3 class="grow foreign">
                {step.id}: {step.action}{" "}
                {step.depends_on.length > 0 && <small>after {step.depends_on.join(", ")}</small>}
              </h3>
              {hasStarted && state && <StatusBadge status={state.status} />}
              <div class="stack">
                {Object.keys(step.input).length > 0 && <code class="foreign">{JSON.stringify(step.input)}</code>}
                {step.lines.map((line, place) => (
                  <LineView key={line.line} line={line} isFallback={place > 0} progress={state?.lines[place]} />
                ))}
                {state?.status === "Completed" && (
                  <details>
                    <summary>Its output{state.rating ? `, rated ${state.rating} of 5` : ""}</summary>
                    <Output plan={plan} step={step} progress={state} token={token} />
                  </details>
                )}
              </div>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}
