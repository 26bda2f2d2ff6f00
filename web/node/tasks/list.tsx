import type { JSX } from "preact";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { useRoute } from "../../shared/route.ts";
import { Card, Time } from "../../shared/ui/bits.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Empty, Loaded } from "../../shared/ui/states.tsx";
import { type Column, Pager, Table } from "../../shared/ui/table.tsx";
import type { Orchestrator, TaskPage, TaskSummary } from "../api.ts";
import type { Signer } from "../chain/wallets.ts";
import { Money } from "../parts.tsx";
import { useSite } from "../site.ts";
import { askAs, useAccess } from "./access.ts";
import { NeedsAccess, NeedsWallet } from "./gates.tsx";
import { NewTask } from "./new.tsx";
import { StatusBadge } from "./status.tsx";
import { RegisterNotice, useVaultAccount, VaultCard } from "./vault.tsx";

const PAGE_TASKS = 20;

const COLUMNS: Column<TaskSummary>[] = [
  {
    name: "Task",
    kind: "main",
    show: ({ task_id, task }) => (
      <a class="foreign clamp" href={`#/tasks/${task_id}`}>
        {task || "Untitled"}
      </a>
    ),
  },
  { name: "Status", show: ({ status }) => <StatusBadge status={status} /> },
  { name: "Cost", kind: "number", show: ({ cost }) => <Money of={cost} /> },
  { name: "Spent", kind: "number", show: ({ spent }) => <Money of={spent} /> },
  { name: "Created", kind: "number", show: ({ created_at }) => <Time at={created_at} /> },
];

function History({ token }: { token: string }): JSX.Element {
  const { before } = useRoute().query;
  const live = useLive(`${token} ${before}`, () =>
    askAs<TaskPage>(token, "/tasks", { query: { before, limit: PAGE_TASKS } }),
  );

  return (
    <Card title="Your tasks">
      <Loaded live={live}>
        {({ tasks, next_before }) => (
          <>
            {tasks.length > 0 ? (
              <Table columns={COLUMNS} rows={tasks} keyOf={({ task_id }) => task_id} />
            ) : (
              <Empty title="You have no tasks yet">Get a plan above. You see its price before anything is spent.</Empty>
            )}
            <Pager next={next_before} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Desk({ signer }: { signer: Signer }): JSX.Element {
  const [{ runs_tasks }, token, account] = [useSite(), useAccess(), useVaultAccount(signer)];
  const live = useLive(`${runs_tasks}`, async () => (runs_tasks ? call<Orchestrator>("/orchestrator") : undefined));
  const isUnregistered = account.data && live.data && account.data.orchestrator !== live.data.address;

  return (
    <>
      {isUnregistered && live.data && <RegisterNotice signer={signer} orchestrator={live.data} />}
      <div class="columns">
        <NeedsAccess signer={signer}>
          {(bearer) => (
            <Loaded live={live}>{(it) => it && <NewTask signer={signer} token={bearer} orchestrator={it} />}</Loaded>
          )}
        </NeedsAccess>
        <VaultCard signer={signer} live={account} />
      </div>
      {token && runs_tasks && <History token={token} />}
    </>
  );
}

export function TasksPage(): JSX.Element {
  return (
    <Page title="Tasks" lead="Hand over a task and a budget, sign the plan, and get a receipt that matches the chain.">
      <NeedsWallet>{(signer) => <Desk signer={signer} />}</NeedsWallet>
    </Page>
  );
}
