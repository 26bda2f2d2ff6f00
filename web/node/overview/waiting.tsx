// What the wallet's owner, the connected account or the chosen accounts have to decide.
import type { JSX } from "preact";
import type { Address } from "viem";
import { PAYERS_MAX } from "../../shared/address.ts";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { useStore } from "../../shared/store.ts";
import { Card, counted } from "../../shared/ui/bits.tsx";
import { ProblemNote } from "../../shared/ui/states.tsx";
import type { Job, JobPage, TaskPage } from "../api.ts";
import { connected } from "../chain/wallets.ts";
import { loserOf, summaryOf } from "../jobs/facts.tsx";
import { chainNow, type Site, useSite } from "../site.ts";
import { askAs, useAccess } from "../tasks/access.ts";

interface Matter {
  href: string;
  title: string;
  detail: string;
}

/** Of each sort. */
const MATTERS_MAX = 10;

async function findJobMatters(site: Site, yours: string[]): Promise<Matter[]> {
  const parties = yours.join(",");
  const find = async (query: Record<string, string | number>): Promise<Job[]> =>
    (await call<JobPage>("/marketplace/jobs", { query: { ...query, parties, limit: MATTERS_MAX } })).jobs;
  const [delivered, judged, due] = await Promise.all([
    find({ status: "Submitted" }),
    find({ status: "Resolved" }),
    find({ due_by: chainNow(site) }),
  ]);
  const isYours = (address: Address | null): boolean => address !== null && yours.includes(address.toLowerCase());
  const sorts: [Job[], string][] = [
    [due, "is overdue, and its money waits for someone to move it on"],
    [judged.filter((job) => isYours(loserOf(job))), "can be disputed for a while"],
    [delivered.filter((job) => isYours(job.client)), "has been delivered, for you to look at"],
  ];
  const matters = sorts.flatMap(([jobs, state]) =>
    jobs.map((job) => ({ href: `#/jobs/${job.job_id}`, title: `Job ${job.job_id} ${state}`, detail: summaryOf(job) })),
  );

  return matters.filter(({ href }, index) => matters.findIndex((first) => first.href === href) === index);
}

async function findPlans(token: string): Promise<Matter[]> {
  const { tasks } = await askAs<TaskPage>(token, "/tasks");

  return tasks
    .filter(({ status }) => status === "AwaitingApproval")
    .map(({ task_id, task }) => ({
      href: `#/tasks/${task_id}`,
      title: "A plan waits for your signature",
      detail: task,
    }));
}

/** `payers` are the owner's agents, as the URL has them. */
export function Waiting({ payers = "" }: { payers?: string }): JSX.Element | null {
  const [site, you, token] = [useSite(), useStore(connected)?.address, useAccess()];
  const yours = [...new Set(`${you ?? ""},${payers}`.toLowerCase().split(","))].filter(Boolean).slice(0, PAYERS_MAX);
  const jobs = useLive(yours.join(), async () => (yours.length > 0 ? findJobMatters(site, yours) : []));
  const plans = useLive(`${token}`, async () => (token ? findPlans(token) : []));
  const held: Matter = {
    href: `${site.wallet_url}/`,
    title: `Your wallet holds ${counted(site.held_requests ?? 0, "request")} for your approval`,
    detail: "An agent has asked for more than its Pact lets it do alone.",
  };
  const matters = [...(site.held_requests ? [held] : []), ...(plans.data ?? []), ...(jobs.data ?? [])];
  const problem = [jobs.problem, plans.problem].find((it) => it && it.code !== "UNREACHABLE");

  if (matters.length === 0) return <ProblemNote problem={problem} />;
  return (
    <div class="urgent">
      <Card title="Waiting for you">
        <ul class="list">
          {matters.map(({ href, title, detail }) => (
            <li key={href}>
              <div class="grow">
                <a href={href}>{title}</a>
                <p class="help foreign clamp">{detail}</p>
              </div>
            </li>
          ))}
        </ul>
        <ProblemNote problem={problem} />
      </Card>
    </div>
  );
}
