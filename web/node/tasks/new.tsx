import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import examplePlan from "../../../examples/plans/report.json" with { type: "json" };
import { formatAmount, parseAmount } from "../../shared/amount.ts";
import { Draft } from "../../shared/draft.ts";
import { isRecord, Problem, toProblem } from "../../shared/problem.ts";
import { useRoute } from "../../shared/route.ts";
import type { Say } from "../../shared/ui/action.tsx";
import { Card } from "../../shared/ui/bits.tsx";
import { Field, FillButton } from "../../shared/ui/field.tsx";
import { type Entries, Form } from "../../shared/ui/form.tsx";
import { Choice } from "../../shared/ui/table.tsx";
import type { Orchestrator, Task } from "../api.ts";
import { vaultOn } from "../chain/vault.ts";
import type { Signer } from "../chain/wallets.ts";
import { useSite } from "../site.ts";
import { askAs } from "./access.ts";
import { readPlan } from "./plan.ts";

const draft = new Draft("task");

const FORMS: [string, string][] = [
  ["words", "In words"],
  ["plan", "As steps"],
];

/** The text itself is what is sent, since JSON.parse would round a long number and hide a repeated key. */
function checkJson(text: string): string {
  try {
    if (isRecord(JSON.parse(text))) return text;
  } catch (thrown) {
    throw new Problem("BAD_JSON", `this is not JSON: ${toProblem(thrown).message}`);
  }
  throw new Problem("BAD_JSON", "a plan is a JSON object with a task and steps");
}

export function NewTask({
  signer,
  token,
  orchestrator,
}: {
  signer: Signer;
  token: string;
  orchestrator: Orchestrator;
}): JSX.Element {
  const [site, { form }] = [useSite(), useRoute().query];
  const isInWords = orchestrator.has_brain && form !== "plan";
  const example = useMemo(() => ({ plan: JSON.stringify(examplePlan, null, 2), budget: "1" }), []);

  const submit = async (entries: Entries, say: Say): Promise<void> => {
    const name = isInWords ? "task" : "plan";
    const wish = entries.required(name, isInWords ? JSON.stringify : checkJson);
    const budget = entries.required("budget", (text) => parseAmount(text, site.token));

    entries.refuseIf(budget === 0n, "budget", "it must be more than zero");
    entries.check();
    say("Choosing agents…");

    const body = new Blob([`{"${name}": ${wish}, "budget": "${formatAmount(budget, site.token)}"}`]);
    const task = await askAs<Task>(token, "/tasks", { body }).catch((thrown) => {
      if (thrown instanceof Problem && ["BAD_PLAN", "INFEASIBLE"].includes(thrown.code))
        entries.refuseIf(true, name, thrown.message);
      throw thrown;
    });
    if (
      parseAmount(
        readPlan(task.document, task.task_id, signer.address, site.token, vaultOn(site).taskId).budget,
        site.token,
      ) !== budget
    )
      throw new Problem(
        "BAD_PLAN",
        "the node planned for another budget than yours",
        "do not sign anything from this node",
      );
    entries.leadTo(`#/tasks/${task.task_id}`, "your plan is ready to be signed");
  };

  return (
    <Card title="New task" aside={orchestrator.has_brain && <Choice name="form" of={FORMS} />}>
      <Form submit={submit} draft={draft}>
        {isInWords ? (
          <Field
            key="task"
            name="task"
            label="Task"
            lines={5}
            help="The orchestrator breaks it into steps, and chooses agents."
          />
        ) : (
          <Field
            key="plan"
            name="plan"
            label="Steps, as JSON"
            kind="code"
            lines={7}
            placeholder={'{"task": "…", "steps": [{"id": "web", "capabilities": ["web-read"], "action": "…"}]}'}
            help={
              orchestrator.has_brain
                ? undefined
                : "This node has no model, so it cannot plan from words. It chooses the agents."
            }
          />
        )}
        <div class="inline">
          <Field
            name="budget"
            label={`Budget in ${site.token.symbol}`}
            kind="amount"
            help="Nothing is locked until you sign."
          />
          {!isInWords && site.players.length > 0 && <FillButton values={example}>Fill in an example</FillButton>}
          <button type="submit" class="button primary">
            Get a plan
          </button>
        </div>
      </Form>
    </Card>
  );
}
