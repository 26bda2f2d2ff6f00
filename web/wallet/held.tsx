// Requests that wait for the owner.
import type { JSX } from "preact";
import { sentence } from "../shared/problem.ts";
import { secondsOf, showDuration, useClock } from "../shared/time.ts";
import { ActionButton, ActionState, ConfirmButton, useAction } from "../shared/ui/action.tsx";
import { Card } from "../shared/ui/bits.tsx";
import type { HeldRequest, Pact } from "./api.ts";
import { ask } from "./session.ts";
import { plainRequest } from "./words.ts";

function Held({ request, pact }: { request: HeldRequest; pact?: Pact }): JSX.Element {
  const action = useAction();
  const leftS = secondsOf(request.ends_at) - useClock();
  const decide = (verb: string) => () => ask(`/requests/${request.id}/${verb}`, { body: {} });
  const { what, how } = plainRequest(request.description);
  const asker = pact ? `“${pact.name}”, on the account ${pact.account}` : "an agent that has no Pact";

  return (
    <li>
      <div class="grow">
        <strong class="foreign">{sentence(what)}</strong>
        <p>
          From <bdi>{asker}</bdi>. {sentence(request.reason)}
        </p>
        <details>
          <summary>
            {how ?? "Request"} {request.id}, which lapses in {showDuration(leftS)}
          </summary>
          <pre>{request.request}</pre>
        </details>
        <ActionState of={action} />
      </div>
      <div class="buttons">
        <ActionButton of={action} work={decide("reject")}>
          Reject
        </ActionButton>
        {/* The list can shift under the pointer as agents add to it, so the dialog says which this is. */}
        <ConfirmButton label="Approve" look="primary" question="Approve this request?" work={decide("approve")}>
          <p class="foreign">{sentence(request.description)}</p>
          <p class="help">
            From <bdi>{asker}</bdi>. It can collect this once.
          </p>
        </ConfirmButton>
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
