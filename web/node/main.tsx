// The dashboard, which a node serves.
import { type JSX, render } from "preact";
import { useEffect } from "preact/hooks";
import { useLive } from "../shared/live.ts";
import { useRoute } from "../shared/route.ts";
import { useStore } from "../shared/store.ts";
import { Card } from "../shared/ui/bits.tsx";
import { type Destination, NotFound, Page, Shell } from "../shared/ui/shell.tsx";
import { Loaded } from "../shared/ui/states.tsx";
import { AgentPage, AgentsPage } from "./agents.tsx";
import { browserWallets, discoverWallets, localWallets, reconnect } from "./chain/wallets.ts";
import { NetworkNotice, WalletButton } from "./connect.tsx";
import { EvidencePage, HoldoutPage, ReceiptPage } from "./evidence/pages.tsx";
import { JobPage } from "./jobs/job.tsx";
import { JobsPage } from "./jobs/list.tsx";
import { NewJobPage } from "./jobs/new.tsx";
import { RunPage } from "./jobs/run.tsx";
import { OverviewPage } from "./overview/page.tsx";
import { PendingNotices } from "./pending.tsx";
import { followEvents, loadSite, type Site, SiteContext, useSite } from "./site.ts";
import { TasksPage } from "./tasks/list.tsx";
import { TaskPage } from "./tasks/task.tsx";

/** For a node that does not know its visitor's wallet. */
function PactsPage(): JSX.Element {
  return (
    <Page title="Pacts and proofs" lead="Your own wallet serves these, so that no node can see or change them.">
      <Card title="Open them from your terminal">
        <p>Run this as the wallet's owner, and open the link that it prints.</p>
        <pre>tallyrod wallet sign-in</pre>
        <p class="help">Never type the owner's token, a passphrase or a key into any page.</p>
      </Card>
    </Page>
  );
}

const VIEWS: [RegExp, (props: { id: string }) => JSX.Element][] = [
  [/^\/$/, OverviewPage],
  [/^\/jobs$/, JobsPage],
  [/^\/jobs\/new$/, NewJobPage],
  [/^\/jobs\/(\d+)$/, JobPage],
  [/^\/jobs\/runs\/(\d+)$/, RunPage],
  [/^\/tasks$/, TasksPage],
  [/^\/tasks\/(0x[0-9a-f]{64})$/, TaskPage],
  [/^\/agents$/, AgentsPage],
  [/^\/agents\/(\w+)$/, AgentPage],
  [/^\/pacts$/, PactsPage],
  [/^\/evidence$/, EvidencePage],
  [/^\/evidence\/holdouts\/(\w+)$/, HoldoutPage],
  [/^\/evidence\/receipts\/(\d+)$/, ReceiptPage],
];

function View(): JSX.Element {
  const { path } = useRoute();

  if (useSite().passphrase !== undefined && !/^\/(tasks|agents|pacts)/.test(path))
    return path === "/" ? <TasksPage /> : <NotFound />;
  const [pattern, Found = NotFound] = VIEWS.find(([candidate]) => candidate.test(path)) ?? [];

  return <Found id={pattern?.exec(path)?.[1] ?? ""} />;
}

function destinations(path: string, site?: Site): Destination[] {
  const section = (name: string, root: string): Destination => ({
    name,
    href: `#/${root}`,
    isCurrent: path.split("/")[1] === root,
  });
  const pacts = site?.wallet_url && { name: "Pacts ↗", href: `${site.wallet_url}/`, count: site.held_requests ?? 0 };

  if (site?.passphrase !== undefined)
    return [section("Tasks", "tasks"), section("Agents", "agents"), pacts || section("Pacts", "pacts")];
  return [
    section("Overview", ""),
    section("Marketplace", "jobs"),
    section("Tasks", "tasks"),
    section("Agents", "agents"),
    section("Evidence", "evidence"),
    pacts || section("Pacts", "pacts"),
  ];
}

function Notices({ site }: { site: Site }): JSX.Element {
  return (
    <>
      {site.status === "stalled" && (
        <p class="note waiting" role="alert">
          <strong>The node cannot follow the chain.</strong> It shows the world as of block {site.indexed_block}.
        </p>
      )}
      <NetworkNotice />
      <PendingNotices />
    </>
  );
}

function App(): JSX.Element {
  const live = useLive("site", loadSite);
  const site = live.data;
  const inBrowser = useStore(browserWallets);

  useEffect(() => {
    if (site) discoverWallets(site);
    if (site?.contracts.escrow) followEvents();
  }, [site === undefined]);
  useEffect(() => {
    if (site) void reconnect([...inBrowser, ...localWallets(site)]);
  }, [inBrowser, site]);
  return (
    <SiteContext.Provider value={site ?? null}>
      <Shell
        service="node"
        destinations={destinations(useRoute().path, site)}
        account={site && <WalletButton />}
        notices={site && <Notices site={site} />}
      >
        <Loaded live={live}>{() => <View />}</Loaded>
      </Shell>
    </SiteContext.Provider>
  );
}

render(<App />, document.body);
