// A plan, read from the document whose hash is in its task's id: see src/task/plan.h. What the page shows and what it
// has signed both come from here.
import { type Address, type Hex, keccak256, stringToBytes } from "viem";
import { type Asset, parseAmount } from "../../shared/amount.ts";
import { Problem } from "../../shared/problem.ts";

/** In the order of the vault's enum. */
export const LINE_KINDS = ["direct", "x402", "session", "relay"] as const;

export interface Line {
  line: number;
  agent: Address;
  name: string;
  endpoint: string;
  kind: (typeof LINE_KINDS)[number];
  payee: Address;
  unit: string;
  unit_price: string;
  price: string;
}

export interface Step {
  id: string;
  action: string;
  input: Record<string, unknown>;
  depends_on: string[];
  /** The second is a fallback. */
  lines: [Line, ...Line[]];
}

export interface Plan {
  task: string;
  user: Address;
  orchestrator: Address;
  budget: string;
  cost: string;
  approve_by: string;
  stale_after: string;
  steps: Step[];
  hash: Hex;
  taskId: Hex;
}

export function linesOf({ steps }: Plan): Line[] {
  return steps.flatMap(({ lines }) => lines);
}

function findFault(plan: Plan, id: string, user: Address, token: Asset): string | undefined {
  const total = linesOf(plan).reduce((sum, { price }) => sum + parseAmount(price, token), 0n);
  const isPaidAsShown = ({ kind, agent, payee }: Line): boolean =>
    LINE_KINDS.includes(kind) && payee === (kind === "relay" ? plan.orchestrator : agent);

  if (plan.taskId !== id || plan.user !== user) return "is not this task's";
  if (total !== parseAmount(plan.cost, token)) return "has prices that do not add up to its cost";
  if (total > parseAmount(plan.budget, token)) return "costs more than its budget";
  return linesOf(plan).every(isPaidAsShown) ? undefined : "pays someone other than the agent that it names";
}

export function readPlan(
  document: string,
  id: string,
  user: Address,
  token: Asset,
  taskIdOf: (user: Address, nonce: Hex) => Hex,
): Plan {
  const hash = keccak256(stringToBytes(document));
  const taskId = taskIdOf(user, hash);
  const plan: Plan = { ...JSON.parse(document), hash, taskId };
  const fault = findFault(plan, id, user, token);

  if (fault)
    throw new Problem("BAD_PLAN", `the plan that the node sent ${fault}`, "do not sign anything from this node");
  return plan;
}
