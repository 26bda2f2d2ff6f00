// What the wallet's routes give. docs/wallet.md and docs/pacts.md describe them.

export interface Pact {
  id: string;
  name: string;
  account: string;
  address: string;
  status: "active" | "expired" | "revoked";
  budget: string;
  spent: string;
  remaining: string;
  symbol: string;
  native: { remaining: string; symbol: string };
  gas: { remaining: string; symbol: string };
  expires_at: string;
  allows: string[];
  does_not_limit: string[];
}

/** With what can still be spent. */
export interface FrozenPact extends Pact {
  signatures: { kind: string; payee: string; amount: string; valid_before: string }[];
  more_signatures: boolean;
  allowances: { spender: string; amount: string | null }[];
  transactions: string[];
  channels: { id: string; payee: string; deposit: string }[];
  plans?: { task_id: string; cost: string }[];
  more_plans?: boolean;
}

/** The `pact` of a request for a Pact. */
export const ONBOARDING = "onboarding";

export interface HeldRequest {
  id: string;
  pact: string;
  description: string;
  reason: string;
  ends_at: string;
  request: string;
}

export interface AuditEntry {
  sequence: number;
  time: string;
  event: string;
  pact?: string;
  code?: string;
  amount?: string;
  symbol?: string;
  detail?: string;
}
