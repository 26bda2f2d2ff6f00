// Requests that wait for the owner.
import type { JSX } from "preact";
import { sentence } from "../shared/problem.ts";
import { secondsOf, showDuration, useClock } from "../shared/time.ts";
import { ActionButton, ActionState, ConfirmButton, useAction } from "../shared/ui/action.tsx";
import { Card } from "../shared/ui/bits.tsx";
import { type HeldRequest, ONBOARDING, type Pact } from "./api.ts";
import { Rules } from "./rules.tsx";
import { ask } from "./session.ts";
import { plainRequest } from "./words.ts";

interface HeldProps {
  request: HeldRequest;
  pact?: Pact;
}

function decide({ id }: HeldRequest, verb: "approve" | "reject"): Promise<unknown> {
  return ask(`/requests/${id}/${verb}`, { body: {} });
}

/** Anyone can ask for one, so a pass that could grant it could spend: it takes the owner's token. */
function AskedPact({ id, request }: HeldRequest): JSX.Element {
  const { purpose, allows, does_not_limit }: Pick<Pact, "allows" | "does_not_limit"> & { purpose: string } =
    JSON.parse(request);

  return (
    <>
      <p class="foreign">It says that this is for: {purpose}</p>
      <Rules allows={allows} gaps={does_not_limit} />
      <p>
        To grant it, run <code>tallyrod pact approve {id}</code>.
      </p>
    </>
  );
}

function Held({ request, pact }: HeldProps): JSX.Element {
  const action = useAction();
  const leftS = secondsOf(request.ends_at) - useClock();
  const { what, how } = plainRequest(request.description);
  const asksForPact = request.pact === ONBOARDING;
  const asker = pact
    ? `“${pact.name}”, on the account ${pact.account}`
    : asksForPact
      ? "an agent with no Pact"
      : `Pact ${request.pact}`;

  return (
    <li>
      <div class="grow">
        <strong class="foreign">{sentence(what)}</strong>
        <p>
          From <bdi>{asker}</bdi>. {sentence(request.reason)}
        </p>
        {asksForPact && <AskedPact {...request} />}
        <details>
          <summary>
            {how ?? "Request"} {request.id}, which lapses in {showDuration(leftS)}
          </summary>
          <pre>{request.request}</pre>
        </details>
        <ActionState of={action} />
      </div>
      <div class="buttons">
        <ActionButton of={action} work={() => decide(request, "reject")}>
          Reject
        </ActionButton>
        {/* The list can shift under the pointer as agents add to it, so the dialog says which this is. */}
        {!asksForPact && (
          <ConfirmButton
            label="Approve"
            look="primary"
            question={`Approve request ${request.id}?`}
            work={() => decide(request, "approve")}
          >
            <p class="foreign">{sentence(request.description)}</p>
            <p class="help">
              From <bdi>{asker}</bdi>. It can collect this once.
            </p>
          </ConfirmButton>
        )}
      </div>
    </li>
  );
}

export function HeldRequests({ requests, pacts }: { requests: HeldRequest[]; pacts: Pact[] }): JSX.Element {
  if (requests.length === 0) return <p class="note good">No request is waiting for you.</p>;
  return (
    <div class="urgent">
      <Card title="Waiting for you">
        <ul class="list">
          {requests.map((request) => (
            <Held key={request.id} request={request} pact={pacts.find(({ id }) => id === request.pact)} />
          ))}
        </ul>
      </Card>
    </div>
  );
}
