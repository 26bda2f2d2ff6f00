// The small pieces that every view is made of.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { showAmount } from "../amount.ts";

export interface Parent {
  children?: ComponentChildren;
}

export type Tone = "good" | "bad" | "busy" | "waiting" | "plain";

export function Badge({ tone, children }: Parent & { tone: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Amount({ of, symbol }: { of: string; symbol: string }): JSX.Element {
  return (
    <span class="amount">
      {showAmount(of)} <span class="unit">{symbol}</span>
    </span>
  );
}

export function Time({ at }: { at: string }): JSX.Element {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const format: Intl.DateTimeFormatOptions = isToday
    ? { timeStyle: "medium" }
    : { dateStyle: "medium", timeStyle: "short" };

  return (
    <time dateTime={at} title={at}>
      {date.toLocaleString([], format)}
    </time>
  );
}

export function shorten(hex: string): string {
  return `${hex.slice(0, 8)}…${hex.slice(-6)}`;
}

/** An address or a hash, cut short or under a name. Pressing it shows all of it. */
export function Hex({ of, name }: { of: string; name?: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);

  return (
    <button type="button" class={name && !isWhole ? "hex named" : "hex"} title={of} onClick={() => setWhole(true)}>
      {isWhole ? of : (name ?? shorten(of))}
    </button>
  );
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Facts({ children }: Parent): JSX.Element {
  return <dl class="facts">{children}</dl>;
}

export function Fact({ name, children }: Parent & { name: string }): JSX.Element {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Figures({ children }: Parent): JSX.Element {
  return <dl class="figures">{children}</dl>;
}

/** Only a picture: the text beside it has the numbers. */
export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: `${100 * Math.min(1, share || 0)}%` }} />
    </span>
  );
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
