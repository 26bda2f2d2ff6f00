import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Problem, sentence } from "../../shared/problem.ts";
import { Badge, counted, Fact, Facts, Hex, Time } from "../../shared/ui/bits.tsx";
import { ProblemNote } from "../../shared/ui/states.tsx";
import type { Budget, HoldoutTerms, LogEntry } from "../api.ts";
import { save } from "../blobs.tsx";
import { type Receipt, verifyReceipt } from "./proof.ts";

/** Attempts, or bits. */
export function inWholeUnits(count: number, { unit }: Budget): number {
  return unit === "attempts" ? count : count / 1e6;
}

export function showBudget(count: number, budget: Budget): string {
  return counted(inWholeUnits(count, budget), budget.unit === "attempts" ? "attempt" : "bit");
}

export function TestTerms({ terms }: { terms: HoldoutTerms }): JSX.Element {
  const { min_pass, rows, baseline, alpha } = terms;

  return (
    <p class="foreign">
      {`A pass needs ${min_pass} right of ${rows}. Work that is no better than an accuracy of ${baseline} passes with a chance of ${alpha} at most.`}
    </p>
  );
}

export function Decision({ entry }: { entry: LogEntry }): JSX.Element {
  const { event, decision, reply, certified } = entry;
  const isBad =
    reply?.symbol === "fail" || ["refused", "revoked", "tainted", "frozen"].includes(event ?? decision ?? "");
  const words = certified ? "certified" : event ? `holdout ${event}` : `${reply?.symbol ?? decision}`;

  return <Badge tone={certified ? "good" : isBad ? "bad" : "plain"}>{sentence(words).slice(0, -1)}</Badge>;
}

interface ReceiptProps {
  receipt: Receipt;
  kernelKey: string;
  /** What it is offered as a receipt for. */
  about?: { holdout: string; artifact: string | null };
}

export function ReceiptView({ receipt, kernelKey, about }: ReceiptProps): JSX.Element {
  const text = JSON.stringify(receipt, null, 2);
  const isProved = useMemo(() => verifyReceipt(JSON.parse(text), kernelKey), [text, kernelKey]);
  const { entry, index } = receipt;
  const { capsule, budget } = entry;
  const isApt = !about || (capsule?.holdout === about.holdout && capsule.artifact === about.artifact);

  if (!isProved)
    return (
      <ProblemNote
        problem={new Problem("BAD_RECEIPT", "this receipt is not proved by the kernel's key", "do not rely on it")}
      />
    );
  return (
    <div class="quoted stack">
      <div class="title">
        <div class="buttons">
          <Decision entry={entry} />
          <Badge tone="good">Proof checked in this browser</Badge>
          {!isApt && <Badge tone="bad">For other work, or another holdout</Badge>}
        </div>
        <button type="button" class="button" onClick={() => save(new Blob([text]), `receipt-${index}.json`)}>
          Download the receipt
        </button>
      </div>
      {entry.detail && <p class="foreign">{sentence(entry.detail)}</p>}
      <Facts>
        <Fact name={`Entry ${index}`}>
          <Time at={String(entry.time)} />
        </Fact>
        {capsule && (
          <Fact name="Artifact">
            <Hex of={String(capsule.artifact)} />
          </Fact>
        )}
        {budget && (
          <Fact name="Charged">
            {showBudget(budget.charged, budget)}, which left {showBudget(budget.total - budget.spent, budget)}
          </Fact>
        )}
        <Fact name="Kernel's key">
          <Hex of={kernelKey} />
        </Fact>
      </Facts>
    </div>
  );
}
