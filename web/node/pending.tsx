// Says on every view that a transaction is on its way, and takes up one that an earlier visit left.
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { announce, announceProblem } from "../shared/notices.ts";
import { sentence, toProblem } from "../shared/problem.ts";
import { useStore } from "../shared/store.ts";
import { useClock } from "../shared/time.ts";
import { isAwaited, type Pending, pending, stopWaiting } from "./chain/pending.ts";
import { seeThrough } from "./chain/signing.ts";
import { connected } from "./chain/wallets.ts";
import { Transaction } from "./parts.tsx";
import { useSite } from "./site.ts";

/** One that ends sooner would only make the page jump. */
const QUIET_S = 2;

function PendingNotice({ sent }: { sent: Pending }): JSX.Element | null {
  const [site, signer, nowS] = [useSite(), useStore(connected), useClock()];
  const isOld = nowS - sent.sentAtS >= QUIET_S;

  useEffect(() => {
    if (!isOld || signer === null || isAwaited(sent.hash)) return;
    seeThrough({ site, signer, say: () => {} }, sent).then(
      () => announce(`${sent.what} that you sent has gone through`),
      (thrown) => announceProblem(toProblem(thrown)),
    );
  }, [isOld, signer]);
  if (!isOld) return null;
  return (
    <div class="note busy title" role="status">
      <span>
        {sentence(`${sent.what} that you sent is on its way`)} <Transaction hash={sent.hash} />
      </span>
      <button type="button" class="button" onClick={() => stopWaiting(sent.hash)}>
        Stop waiting
      </button>
    </div>
  );
}

export function PendingNotices(): JSX.Element[] {
  return useStore(pending).map((sent) => <PendingNotice key={sent.hash} sent={sent} />);
}
