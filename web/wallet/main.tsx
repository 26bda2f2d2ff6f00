// The owner's page, which the wallet serves.
import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { PAYERS_MAX } from "../shared/address.ts";
import { useLive } from "../shared/live.ts";
import { type Problem, toProblem } from "../shared/problem.ts";
import { href, replace, useRoute } from "../shared/route.ts";
import { useStore } from "../shared/store.ts";
import { Card } from "../shared/ui/bits.tsx";
import { NotFound, Page, Shell } from "../shared/ui/shell.tsx";
import { Busy, Loaded, ProblemNote } from "../shared/ui/states.tsx";
import type { HeldRequest, Pact } from "./api.ts";
import { AuditPage } from "./audit.tsx";
import { PactsPage } from "./pacts.tsx";
import { ask, type Session, session, signIn, signOut } from "./session.ts";

const HELD_INTERVAL_MS = 1500;

function SignedOut({ problem }: { problem?: Problem }): JSX.Element {
  return (
    <Page title="Pacts and proofs">
      <ProblemNote problem={problem} />
      <Card title="Sign in from your terminal">
        <p>Run this as the wallet's owner, and open the link that it prints.</p>
        <pre>tallyrod wallet sign-in</pre>
        <p class="help">
          Tallyrod never asks you to type the owner's token, a passphrase or a key into a page. A page that does is not
          your wallet.
        </p>
      </Card>
    </Page>
  );
}

function SignedIn({ node_url }: Session): JSX.Element {
  const { path } = useRoute();
  const pacts = useLive("pacts", async () => (await ask<{ pacts: Pact[] }>("/pacts")).pacts);
  const held = useLive(
    "held",
    async () => (await ask<{ requests: HeldRequest[] }>("/requests")).requests,
    HELD_INTERVAL_MS,
  );
  const payers = [...new Set(pacts.data?.map(({ address }) => address))].slice(0, PAYERS_MAX).join(",");
  const destinations = [
    { name: "Pacts", href: "#/", isCurrent: path === "/", count: held.data?.length },
    { name: "Audit log", href: "#/audit", isCurrent: path === "/audit" },
    { name: "Dashboard ↗", href: `${node_url}/${href("/", { payers })}` },
  ];
  const leave = (
    // If the wallet is down it has forgotten the pass already.
    <button type="button" class="button" onClick={() => signOut().catch(() => {})}>
      Sign out
    </button>
  );

  return (
    <Shell service="wallet" destinations={destinations} account={leave}>
      {path === "/" ? (
        <Loaded live={pacts}>{(all) => <PactsPage pacts={all} held={held} />}</Loaded>
      ) : path === "/audit" ? (
        <AuditPage pacts={pacts.data ?? []} />
      ) : (
        <NotFound />
      )}
    </Shell>
  );
}

function App(): JSX.Element {
  const code = /^\/sign-in\/(\w+)$/.exec(useRoute().path)?.[1];
  const signedIn = useStore(session);
  const [problem, setProblem] = useState<Problem>();

  useEffect(() => {
    if (code === undefined) return;
    setProblem(undefined);
    signIn(code)
      .catch((thrown) => setProblem(toProblem(thrown)))
      .finally(() => replace("#/"));
  }, [code]);
  if (signedIn && code === undefined) return <SignedIn {...signedIn} />;
  return (
    <Shell service="wallet" destinations={[]}>
      {code === undefined ? <SignedOut problem={problem} /> : <Busy>Signing in…</Busy>}
    </Shell>
  );
}

render(<App />, document.body);
