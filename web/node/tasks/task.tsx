import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useLive } from "../../shared/live.ts";
import { Problem, sentence } from "../../shared/problem.ts";
import { ActionButton, ActionState, ConfirmButton, type Say, useAction } from "../../shared/ui/action.tsx";
import { Card, Fact, Facts, Time } from "../../shared/ui/bits.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import type { Task } from "../api.ts";
import { cancelTask, vaultOn } from "../chain/vault.ts";
import type { Signer } from "../chain/wallets.ts";
import { Money, Who } from "../parts.tsx";
import { useSite } from "../site.ts";
import { askAs } from "./access.ts";
import { NeedsAccess, NeedsWallet } from "./gates.tsx";
import { PlanGraph } from "./graph.tsx";
import { type Plan, readPlan } from "./plan.ts";
import { Receipt } from "./receipt.tsx";
import { StatusBadge } from "./status.tsx";
import { Output, Steps } from "./steps.tsx";

const RUNNING_INTERVAL_MS = 1000;

interface Props {
  task: Task;
  plan: Plan;
  signer: Signer;
  token: string;
}

function Approval({ plan, signer, token }: Props): JSX.Element {
  const [site, action] = [useSite(), useAction()];
  const path = `/tasks/${plan.taskId}`;
  const approve = async (say: Say): Promise<void> => {
    await askAs(token, `${path}/approve`, {
      body: { signature: await vaultOn(site).signPlan({ site, signer, say }, plan) },
    });
  };

  return (
    <div class="urgent">
      <Card title="Sign this plan?">
        <Facts>
          <Fact name="It locks">
            <strong>
              <Money of={plan.cost} />
            </strong>
          </Fact>
          <Fact name="Your budget">
            <Money of={plan.budget} />
          </Fact>
          <Fact name="Orchestrator">
            <Who is={plan.orchestrator} />
          </Fact>
          <Fact name="It must start by">
            <Time at={plan.approve_by} />
          </Fact>
          <Fact name="It must end within">{plan.stale_after}</Fact>
        </Facts>
        <p class="help">
          Only the agents under Steps can be paid, each once and up to its price. The rest comes back to you.
        </p>
        <div class="buttons end">
          <ActionButton of={action} work={() => askAs(token, `${path}/reject`, { body: {} })}>
            Reject
          </ActionButton>
          <ActionButton of={action} work={approve} look="primary">
            Sign and run
          </ActionButton>
        </div>
        <ActionState of={action} />
      </Card>
    </div>
  );
}

function CancelButton({ plan, signer, token }: Props): JSX.Element {
  const site = useSite();
  const cancel = async (say: Say): Promise<void> => {
    await cancelTask({ site, signer, say }, plan);
    await askAs(token, `/tasks/${plan.taskId}/cancel`, { body: {} }).catch((thrown) => {
      // It has seen the chain already.
      if (!(thrown instanceof Problem && thrown.code === "WRONG_TASK_STATUS")) throw thrown;
    });
  };

  return (
    <ConfirmButton label="Cancel the task" look="danger" question="Cancel this task?" work={cancel}>
      <p>The vault pays nothing more for it, and unlocks what is left. What has been paid stays paid.</p>
    </ConfirmButton>
  );
}

/** The outputs that no other step takes. */
function Result({ task, plan, token }: Props): JSX.Element | null {
  const outputs = plan.steps.flatMap((step, index) => {
    const progress = task.steps[index];
    const isLast = !plan.steps.some(({ depends_on }) => depends_on.includes(step.id));

    return isLast && progress?.status === "Completed"
      ? [<Output key={step.id} {...{ plan, step, progress, token }} />]
      : [];
  });

  return outputs.length > 0 ? <Card title="Result">{outputs}</Card> : null;
}

function Details(props: Props): JSX.Element {
  const { task, plan, signer, token } = props;
  const isUnsigned = task.status === "AwaitingApproval";
  const isLive = task.status === "Approved" || task.status === "Running";
  const hasStarted = task.transactions.length > 0 || task.status === "Running";
  const side = isUnsigned ? <Approval {...props} /> : hasStarted && <Receipt task={task} plan={plan} signer={signer} />;

  return (
    <>
      <div class="title">
        <p class="grow foreign">{plan.task}</p>
        <span role="status">
          <StatusBadge status={task.status} />
        </span>
        {isLive && <CancelButton {...props} />}
      </div>
      {task.problem && <p class="note bad foreign">{sentence(task.problem.detail)}</p>}
      <div class={side ? "columns" : "stack"}>
        <div class="stack">
          <Card title="Plan">
            <PlanGraph plan={plan} progress={task.steps} />
          </Card>
          <Result {...props} />
          <Steps plan={plan} progress={task.steps} token={token} hasStarted={hasStarted} />
        </div>
        {side}
      </div>
    </>
  );
}

function Followed({ id, signer, token }: { id: string; signer: Signer; token: string }): JSX.Element {
  const site = useSite();
  const [isSettled, setSettled] = useState(false);
  const load = async (): Promise<{ task: Task; plan: Plan }> => {
    const task = await askAs<Task>(token, `/tasks/${id}`);

    setSettled(task.settled);
    return { task, plan: readPlan(task.document, id, signer.address, site.token, vaultOn(site).taskId) };
  };
  const live = useLive(`${id} ${token}`, load, isSettled ? undefined : RUNNING_INTERVAL_MS);

  return <Loaded live={live}>{(read) => <Details {...read} signer={signer} token={token} />}</Loaded>;
}

export function TaskPage({ id }: { id: string }): JSX.Element {
  return (
    <Page title={`Task ${id.slice(0, 10)}`}>
      <NeedsWallet>
        {(signer) => (
          <NeedsAccess signer={signer}>{(token) => <Followed id={id} signer={signer} token={token} />}</NeedsAccess>
        )}
      </NeedsWallet>
    </Page>
  );
}
