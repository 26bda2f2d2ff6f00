import type { JSX } from "preact";
import { sentence } from "../shared/problem.ts";
import { counted } from "../shared/ui/bits.tsx";
import { WithCode } from "../shared/ui/states.tsx";
import { plainRule } from "./words.ts";

export function Sentences({ of }: { of: string[] }): JSX.Element {
  return (
    <ul class="points">
      {of.map((text) => (
        <li key={text}>
          <WithCode text={sentence(text)} />
        </li>
      ))}
    </ul>
  );
}

/** What a Pact allows, and what it does not limit. */
export function Rules({ allows, gaps }: { allows: string[]; gaps: string[] }): JSX.Element {
  return (
    <>
      <div>
        <h3>What it may do</h3>
        <Sentences of={allows.map(plainRule)} />
      </div>
      {gaps.length > 0 && (
        <details>
          <summary>It leaves {counted(gaps.length, "thing")} unlimited</summary>
          <Sentences of={gaps} />
        </details>
      )}
    </>
  );
}
