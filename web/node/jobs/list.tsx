import type { JSX } from "preact";
import { parseAddress } from "../../shared/address.ts";
import { formatAmount, parseAmount } from "../../shared/amount.ts";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { go, href, useRoute } from "../../shared/route.ts";
import { Card } from "../../shared/ui/bits.tsx";
import { Field } from "../../shared/ui/field.tsx";
import { type Entries, Form } from "../../shared/ui/form.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Empty, Loaded } from "../../shared/ui/states.tsx";
import { type Column, Pager, Table } from "../../shared/ui/table.tsx";
import type { Job, JobPage } from "../api.ts";
import { Money, Who } from "../parts.tsx";
import { useSite } from "../site.ts";
import { JobBadge, STATUSES, summaryOf } from "./facts.tsx";

const PAGE_JOBS = 25;
const SEARCH_WORDS_MAX = 4;

const STATUS_OPTIONS: [string, string][] = [
  ["", "Any"],
  // To the node "open" means funded, so there is no asking for the unfunded alone.
  ...Object.entries(STATUSES).flatMap(([status, [name]]): [string, string][] =>
    status === "Open" ? [] : [[status, name]],
  ),
];

const COLUMNS: Column<Job>[] = [
  { name: "Job", show: (job) => job.job_id },
  {
    name: "Task",
    kind: "main",
    show: (job) => (
      <a class="foreign clamp" href={`#/jobs/${job.job_id}`}>
        {summaryOf(job)}
      </a>
    ),
  },
  { name: "Status", show: (job) => <JobBadge status={job.status} /> },
  { name: "Client", show: (job) => <Who is={job.client} /> },
  { name: "Provider", show: (job) => job.provider && <Who is={job.provider} /> },
  { name: "Reward", kind: "number", show: (job) => <Money of={job.reward} /> },
];

type Filter = Partial<Record<"search" | "status" | "kind" | "client" | "provider" | "reward_min", string>>;

function Filters({ search, status, kind, client, provider, reward_min }: Filter): JSX.Element {
  const { token } = useSite();
  const apply = (entries: Entries): void => {
    const [, id] = /^#(\d+)$/.exec(entries.text("search")) ?? [];
    const filter = {
      search: entries.text("search"),
      status: entries.text("status"),
      kind: entries.text("kind").toLowerCase(),
      client: entries.optional("client", parseAddress),
      provider: entries.optional("provider", parseAddress),
      reward_min: entries.optional("reward_min", (text) => formatAmount(parseAmount(text, token), token)),
    };

    entries.refuseIf(
      filter.search.split(/\s+/).length > SEARCH_WORDS_MAX,
      "search",
      `use up to ${SEARCH_WORDS_MAX} words`,
    );
    entries.check();
    go(id ? href(`/jobs/${id}`) : href("/jobs", filter));
  };

  return (
    <Form class="inline" submit={apply}>
      <Field name="search" label="Search" kind="search" initial={search} placeholder="Words of the task, or #12" />
      <Field name="status" label="Status" initial={status} options={STATUS_OPTIONS} />
      <button type="submit" class="button">
        Find jobs
      </button>
      <details open={!!(kind || client || provider || reward_min)}>
        <summary>More filters</summary>
        <div class="fields">
          <Field name="client" label="Client" kind="code" initial={client} placeholder="0x…" />
          <Field name="provider" label="Provider" kind="code" initial={provider} placeholder="0x…" />
          <Field name="kind" label="Kind" kind="search" initial={kind} />
          <Field name="reward_min" label="Least reward" kind="amount" initial={reward_min} />
        </div>
      </details>
    </Form>
  );
}

export function JobsPage(): JSX.Element {
  const { search, status, kind, client, provider, reward_min, before } = useRoute().query;
  const filter = { search, status, kind, client, provider, reward_min };
  const query = { ...filter, before, limit: PAGE_JOBS };
  const live = useLive(JSON.stringify(query), () => call<JobPage>("/marketplace/jobs", { query }));
  const newJob = (
    <a class="button primary" href="#/jobs/new">
      New job
    </a>
  );
  const nothing = Object.values(filter).some(Boolean) ? (
    <Empty title="No job matches">
      <a href="#/jobs">Show all jobs</a>
    </Empty>
  ) : (
    <Empty title="There are no jobs yet">
      <a href="#/jobs/new">Post the first</a>
    </Empty>
  );

  return (
    <Page title="Marketplace" lead="Work that is paid for through the escrow, the newest first." actions={newJob}>
      <Card title="Jobs">
        <Filters key={JSON.stringify(filter)} {...filter} />
        <Loaded live={live}>
          {({ jobs, next_before }) => (
            <>
              {jobs.length > 0 ? <Table columns={COLUMNS} rows={jobs} keyOf={(job) => job.job_id} /> : nothing}
              <Pager next={next_before} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
