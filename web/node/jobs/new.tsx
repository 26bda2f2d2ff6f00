import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Problem } from "../../shared/problem.ts";
import { useRoute } from "../../shared/route.ts";
import { useStore } from "../../shared/store.ts";
import type { Say } from "../../shared/ui/action.tsx";
import { Card } from "../../shared/ui/bits.tsx";
import { Field, FillButton } from "../../shared/ui/field.tsx";
import { type Entries, Form } from "../../shared/ui/form.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Choice } from "../../shared/ui/table.tsx";
import { connected } from "../chain/wallets.ts";
import { PlayButton, WalletButton } from "../connect.tsx";
import { Who } from "../parts.tsx";
import { type Site, useSite } from "../site.ts";
import { jobDraft } from "./draft.ts";
import { postByHostedClient, postFromWallet } from "./posting.ts";

const PAYERS: [string, string][] = [
  ["hosted", "The hosted client"],
  ["wallet", "My wallet"],
];

/** The one kind of job that the local chain's agents can do with no model. */
function example(): Record<string, string | File> {
  const rows = Array.from({ length: 200 }, (_, day) => `${day + 1},${(day * 37) % 100}\n`);

  return {
    task: "Compress the input with gzip.",
    criteria: "The archive expands to exactly the input.",
    kind: "compress",
    reward: "5",
    fee: "0.30",
    input_name: new File(["day,sales\n", ...rows], "sales.csv"),
  };
}

function WalletFields({ site }: { site: Site }): JSX.Element {
  const signer = useStore(connected);
  const evaluators = site.players.filter(({ role }) => role === "evaluator").map(({ address }) => address);

  return (
    <>
      <div class="buttons">
        {signer ? (
          <p>
            <Who is={signer.address} /> pays the reward and the fee.
          </p>
        ) : (
          <WalletButton label="Choose a wallet" />
        )}
        <PlayButton as="client" />
      </div>
      <Field
        name="committee"
        label="Committee"
        kind="code"
        lines={3}
        initial={evaluators.join("\n")}
        help="1, 3, 5 or 7 addresses that judge the work. A majority decides."
      />
      <details>
        <summary>Times and the arbiter</summary>
        <div class="stack">
          <div class="fields">
            <Field name="deadline" label="Time to bid" initial="1h" />
            <Field name="delivery_window" label="Time to deliver" initial="15m" />
            <Field name="voting_window" label="Time to vote" initial="15m" />
            <Field name="dispute_window" label="Time to dispute" initial={evaluators.length > 0 ? "30s" : "1h"} />
          </div>
          <Field
            name="arbiter"
            label="Arbiter"
            kind="code"
            initial={site.contracts.arbiter}
            help="The contract that hears a dispute."
          />
        </div>
      </details>
    </>
  );
}

function HostedFields({ site }: { site: Site }): JSX.Element {
  return (
    <>
      <p class="help">
        This node's client agent decides whether to post it, and pays within its Pact. It picks the committee.
      </p>
      {site.trigger === "token" && (
        <Field
          name="trigger_token"
          label="This node's trigger token"
          kind="password"
          help="From the node's operator. It is never your wallet's token."
        />
      )}
    </>
  );
}

export function NewJobPage(): JSX.Element {
  const [site, signer, { payer }] = [useSite(), useStore(connected), useRoute().query];
  const isHosted = site.trigger !== null && payer !== "wallet";
  const visit = useMemo(() => crypto.getRandomValues(new Uint32Array(4)).join(), []);

  const { symbol } = site.token;

  const submit = async (entries: Entries, say: Say): Promise<void> => {
    if (isHosted)
      return entries.leadTo(`#/jobs/runs/${await postByHostedClient(entries, site, visit, say)}`, "your job is queued");
    if (signer === null) throw new Problem("NO_WALLET", "no wallet is connected", "choose one, and post the job again");
    entries.leadTo(`#/jobs/${await postFromWallet(entries, { site, signer, say })}`, "your job is posted");
  };

  return (
    <Page
      title="New job"
      lead="The reward waits in escrow until the work passes review. The task, its input and the work are public."
    >
      <Form submit={submit} draft={jobDraft}>
        <div class="columns">
          <Card
            title="The work"
            aside={site.players.length > 0 && <FillButton values={example()}>Fill in an example</FillButton>}
          >
            <Field name="task" label="Task" lines={5} help="What is to be done. Markdown works." />
            <Field name="criteria" label="Criteria" lines={3} help="Optional. What the committee checks." />
            <Field name="kind" label="Kind" kind="search" initial="task" help="Providers choose jobs by this." />
            <Field name="input_name" label="Input file" kind="file" help="Optional." />
          </Card>
          <div class="stack">
            <Card title="The money">
              <Field name="reward" label={`Reward in ${symbol}`} kind="amount" />
              <div class="fields">
                <Field name="fee" label="Committee's fee" kind="amount" placeholder="0" help="On top, up to a fifth." />
                <Field
                  name="bond"
                  label="Provider's bond"
                  kind="amount"
                  placeholder="0"
                  help="Lost if it does not deliver."
                />
              </div>
            </Card>
            <Card title="Who pays" aside={site.trigger !== null && <Choice name="payer" of={PAYERS} />}>
              {isHosted ? <HostedFields site={site} /> : <WalletFields site={site} />}
            </Card>
          </div>
        </div>
        <div class="buttons end">
          <button type="submit" class="button primary">
            Post the job
          </button>
        </div>
      </Form>
    </Page>
  );
}
