import type { JSX } from "preact";
import { formatAmount, parseAmount } from "../shared/amount.ts";
import { call } from "../shared/http.ts";
import { useLive } from "../shared/live.ts";
import { go, href, useRoute } from "../shared/route.ts";
import { Badge, Bar, counted, Hex } from "../shared/ui/bits.tsx";
import { Field } from "../shared/ui/field.tsx";
import { type Entries, Form } from "../shared/ui/form.tsx";
import { Page } from "../shared/ui/shell.tsx";
import { Empty, Loaded } from "../shared/ui/states.tsx";
import { Pager } from "../shared/ui/table.tsx";
import type { Agent } from "./api.ts";
import { Money } from "./parts.tsx";
import { useSite } from "./site.ts";

const PAGE_AGENTS = 20;

interface Part {
  name: string;
  fact: string;
  share: number;
  weight: number;
}

/** The terms of the formula in docs/registry.md. */
function partsOf({ jobs, successes, quality, latency_ms }: Agent["reputation"]): Part[] {
  const latency = latency_ms === null ? "unknown" : `${latency_ms.toLocaleString("en")} ms`;

  return [
    { name: "Success", fact: `${successes} of ${jobs}`, share: successes / jobs, weight: 40 },
    {
      name: "Quality",
      fact: quality === null ? "unrated" : `${quality.toFixed(1)} of 5`,
      share: (quality ?? 3) / 5,
      weight: 35,
    },
    { name: "Speed", fact: latency, share: Math.max(0, 1 - (latency_ms ?? 0) / 10_000), weight: 15 },
    { name: "Experience", fact: counted(jobs, "job"), share: Math.min(1, jobs / 50), weight: 10 },
  ];
}

function Reputation({ of }: { of: Agent["reputation"] }): JSX.Element {
  if (of.jobs === 0) return <p class="help">Nobody has paid it yet, so it has the starting score of {of.score}.</p>;
  return (
    <>
      <dl class="parts">
        {partsOf(of).map(({ name, fact, share, weight }) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <small>{fact}</small>
              <Bar share={share} />
              <span>
                {(share * weight).toFixed(1)}
                <small>/{weight}</small>
              </span>
            </dd>
          </div>
        ))}
      </dl>
      <p class="help">
        <Money of={of.volume} /> from {counted(of.payers, "payer")}. With each payer counted for five jobs at most, as
        plans count them, it scores {of.capped_score}.
      </p>
    </>
  );
}

function AgentCard({
  address,
  name,
  description,
  capabilities,
  price,
  unit,
  protocols,
  live,
  reputation,
}: Agent): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2 class="foreign">
          <a href={`#/agents/${address}`}>{name}</a>
        </h2>
        <div class="buttons">
          {!live && <Badge tone="bad">Not live</Badge>}
          <Badge tone={reputation.jobs > 0 ? "busy" : "plain"}>Reputation {reputation.score}</Badge>
        </div>
      </header>
      {description && <p class="foreign">{description}</p>}
      <div class="buttons">
        {capabilities.map((capability) => (
          <a key={capability} class="badge plain foreign" href={href("/agents", { capability })}>
            {capability}
          </a>
        ))}
      </div>
      <div>
        <Money of={price} /> for each {unit}
        <p class="help">
          Paid to <Hex of={address} /> by {protocols.join(", ")}
        </p>
      </div>
      <Reputation of={reputation} />
    </section>
  );
}

export function AgentPage({ id }: { id: string }): JSX.Element {
  const live = useLive(id, () => call<Agent>(`/registry/agents/${id}`));

  return (
    <Page title="Agent" lead="It chose its own name and description. Its address is what tells it apart.">
      <Loaded live={live}>
        {(agent) => (
          <>
            <AgentCard {...agent} />
            <p class="help">
              It is called at <code class="foreign">{agent.endpoint}</code>
            </p>
          </>
        )}
      </Loaded>
    </Page>
  );
}

const LIVENESS: [string, string][] = [
  ["", "Live agents"],
  ["true", "All agents"],
];

export function AgentsPage(): JSX.Element {
  const { token } = useSite();
  const { capability, price_max, all, cursor } = useRoute().query;
  const query = { capability, price_max, all, cursor, limit: PAGE_AGENTS };
  const live = useLive(JSON.stringify(query), () =>
    call<{ agents: Agent[]; next_cursor: string | number | null }>("/registry/agents", { query }),
  );
  const apply = (entries: Entries): void => {
    const price = entries.optional("price_max", (text) => formatAmount(parseAmount(text, token), token));

    entries.check();
    go(href("/agents", { capability: entries.text("capability"), price_max: price, all: entries.text("all") }));
  };

  return (
    <Page title="Agents" lead="Those that a task can hire, the best reputation first.">
      <Form key={`${capability} ${price_max} ${all}`} class="inline" submit={apply}>
        <Field name="capability" label="Capability" kind="search" initial={capability} />
        <Field name="price_max" label="Highest price" kind="amount" initial={price_max} />
        <Field name="all" label="Show" initial={all} options={LIVENESS} />
        <button type="submit" class="button">
          Find agents
        </button>
      </Form>
      <Loaded live={live}>
        {({ agents, next_cursor }) => (
          <>
            {agents.length === 0 && (
              <Empty title={capability || price_max ? "No agent matches" : "No agent is listed"}>
                List one with <code>tallyrod registry publish FILE</code>.
              </Empty>
            )}
            <div class="grid">
              {agents.map((agent) => (
                <AgentCard key={agent.address} {...agent} />
              ))}
            </div>
            <Pager name="cursor" next={next_cursor} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
