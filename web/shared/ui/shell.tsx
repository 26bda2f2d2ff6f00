// The frame round every view.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { isReachable } from "../http.ts";
import { dismiss, dismissSeen, notices as lateNotices, type Notice } from "../notices.ts";
import { toProblem } from "../problem.ts";
import { useRoute } from "../route.ts";
import { useStore } from "../store.ts";
import type { Parent } from "./bits.tsx";
import { Empty, ProblemNote } from "./states.tsx";

export interface Destination {
  name: string;
  href: string;
  isCurrent?: boolean;
  count?: number;
}

/** What strangers wrote may have any shape, and a part that cannot be drawn must not take the rest with it. */
export function Boundary({ children }: Parent): ComponentChildren {
  const [thrown] = useErrorBoundary();
  return thrown ? <ProblemNote problem={toProblem(thrown)} /> : children;
}

function LateNotice({ notice }: { notice: Notice }): JSX.Element {
  return (
    <div class="buttons late">
      <div class="grow">
        {"problem" in notice ? (
          <ProblemNote problem={notice.problem} />
        ) : (
          <p class="note good" role="status">
            {notice.text}{" "}
            {notice.href && (
              <a href={notice.href} onClick={() => dismiss(notice)}>
                See it
              </a>
            )}
          </p>
        )}
      </div>
      <button type="button" class="button" onClick={() => dismiss(notice)}>
        Dismiss
      </button>
    </div>
  );
}

interface ShellProps extends Parent {
  /** "node" or "wallet". */
  service: string;
  destinations: Destination[];
  account?: ComponentChildren;
  notices?: ComponentChildren;
}

export function Shell({ service, destinations, account, notices, children }: ShellProps): JSX.Element {
  const { path } = useRoute();
  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(path);

  useEffect(() => {
    if (lastPath.current === path) return;
    lastPath.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
    dismissSeen();
  }, [path]);
  return (
    <>
      <header class="top">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href="#/">
          <img src="assets/icon.svg" alt="" width="24" height="24" />
          Tallyrod {service === "wallet" && <span class="unit">wallet</span>}
        </a>
        <nav aria-label="Sections">
          {destinations.map(({ name, href, isCurrent, count }) => (
            <a key={name} href={href} aria-current={isCurrent ? "page" : undefined}>
              {name} {!!count && <span class="count">{count}</span>}
            </a>
          ))}
        </nav>
        <div class="account">{account}</div>
      </header>
      <main ref={main} tabIndex={-1}>
        {!useStore(isReachable) && (
          <p class="note waiting" role="alert">
            <strong>The {service} does not answer.</strong> This page may be out of date. It will catch up by itself.
          </p>
        )}
        {notices}
        {useStore(lateNotices).map((notice) => (
          <LateNotice key={notice} notice={notice} />
        ))}
        <Boundary key={path}>{children}</Boundary>
      </main>
    </>
  );
}

interface PageProps extends Parent {
  title: string;
  badge?: ComponentChildren;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Page({ title, badge, lead, actions, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Tallyrod`;
  }, [title]);
  return (
    <>
      <div class="title">
        <div>
          <div class="buttons">
            <h1>{title}</h1>
            {badge}
          </div>
          {lead && <p class="help">{lead}</p>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export function NotFound(): JSX.Element {
  return (
    <Page title="Not found">
      <Empty title="There is no page at this address">
        <a href="#/">Go to the first page</a>
      </Empty>
    </Page>
  );
}
