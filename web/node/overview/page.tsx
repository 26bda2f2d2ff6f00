import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { PAYERS_MAX, parseAddresses } from "../../shared/address.ts";
import { call } from "../../shared/http.ts";
import { useLive } from "../../shared/live.ts";
import { go, hrefWith, useRoute } from "../../shared/route.ts";
import { Dialog } from "../../shared/ui/action.tsx";
import { Card, counted, Fact, Figures } from "../../shared/ui/bits.tsx";
import { Field } from "../../shared/ui/field.tsx";
import { Form } from "../../shared/ui/form.tsx";
import { Page } from "../../shared/ui/shell.tsx";
import { Loaded } from "../../shared/ui/states.tsx";
import { Choice } from "../../shared/ui/table.tsx";
import type { Overview } from "../api.ts";
import { Money } from "../parts.tsx";
import { Activity } from "./activity.tsx";
import { SpendingChart } from "./chart.tsx";
import { Waiting } from "./waiting.tsx";

const RANGES: [string, string][] = [
  ["1h", "Hour"],
  ["24h", "Day"],
  ["7d", "Week"],
  ["30d", "Month"],
  ["1y", "Year"],
];
const PARTIES: [string, string][] = [
  ["payer", "By payer"],
  ["payee", "By payee"],
];

function PayersButton({ payers }: { payers?: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);

  return (
    <>
      <button type="button" class="button" onClick={() => setOpen(true)}>
        Choose accounts
      </button>
      {isOpen && (
        <Dialog title="Whose spending?" onClose={close}>
          <Form
            submit={(entries) => {
              const addresses = entries.optional("payers", parseAddresses) ?? [];

              entries.refuseIf(addresses.length > PAYERS_MAX, "payers", `give no more than ${PAYERS_MAX}`);
              entries.check();
              go(hrefWith({ payers: addresses.join(",") }));
              close();
            }}
          >
            <Field
              name="payers"
              label="Your agents' addresses"
              kind="code"
              lines={5}
              initial={payers?.replaceAll(",", "\n")}
              help="Leave it empty for everyone. Your wallet's page links here with all of its own."
            />
            <div class="buttons end">
              <button type="button" class="button" onClick={close}>
                Go back
              </button>
              <button type="submit" class="button primary">
                Show
              </button>
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}

export function OverviewPage(): JSX.Element {
  const { payers, range, by } = useRoute().query;
  const live = useLive(`${payers} ${range} ${by}`, () => call<Overview>("/overview", { query: { payers, range, by } }));
  const whose = payers
    ? `the ${counted(payers.split(",").length, "account")} that you chose`
    : "everyone on this network";
  const total = (name: string, amount?: string): JSX.Element => (
    <Fact name={name}>{amount ? <Money of={amount} /> : "…"}</Fact>
  );
  const actions = (
    <>
      <PayersButton payers={payers} />
      <a class="button primary" href="#/jobs/new">
        New job
      </a>
    </>
  );
  const choices = (
    <div class="buttons">
      <Choice name="by" of={PARTIES} />
      <Choice name="range" of={RANGES} usual="24h" />
    </div>
  );

  return (
    <Page title="Overview" lead={`The jobs and tasks of ${whose}.`} actions={actions}>
      <Waiting payers={payers} />
      <Figures>
        {total("In escrow", live.data?.in_escrow)}
        {total("Paid", live.data?.paid)}
        {total("Refunded", live.data?.refunded)}
      </Figures>
      <Card title="Spending" aside={choices}>
        <Loaded live={live}>{(overview) => <SpendingChart {...overview} />}</Loaded>
      </Card>
      <Activity payers={payers} />
    </Page>
  );
}
