// What a view shows while it is loading, empty or failing.
import type { ComponentChildren, JSX } from "preact";
import type { Live } from "../live.ts";
import { type Problem, sentence } from "../problem.ts";
import type { Parent } from "./bits.tsx";

/** The services put `backticks` round a command. */
export function WithCode({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code key={part}>{part}</code> : part))}</>;
}

export function ProblemNote({ problem }: { problem?: Problem }): JSX.Element | null {
  if (!problem) return null;
  return (
    <p class="note bad" role="alert">
      <strong>{sentence(problem.message)}</strong> {problem.hint && <WithCode text={sentence(problem.hint)} />}{" "}
      <small>{problem.code}</small>
    </p>
  );
}

export function Empty({ title, children }: Parent & { title: string }): JSX.Element {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Busy({ children }: Parent): JSX.Element {
  return (
    <p class="busy-note" role="status">
      <span class="spinner" aria-hidden="true" />
      {children}
    </p>
  );
}

/** With something to show, a lost connection is left to the page's banner. */
export function Loaded<T>({
  live,
  children,
}: {
  live: Live<T>;
  children: (data: T) => ComponentChildren;
}): JSX.Element {
  const { data, problem } = live;

  if (data === undefined) return problem ? <ProblemNote problem={problem} /> : <Busy>Loading…</Busy>;
  return (
    <>
      {problem?.code !== "UNREACHABLE" && <ProblemNote problem={problem} />}
      {children(data)}
    </>
  );
}
