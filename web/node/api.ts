// What the node's routes give, as far as the pages use it. src/node/openapi.json has the whole.
import type { Address, Hex } from "viem";

export interface Health {
  status: "ok" | "stalled";
  chain_id: number;
  /** Only on Stellar, which has a vault and no other contract. Its addresses are strkeys, whatever their type here. */
  passphrase?: string;
  indexed_block: number;
  node_url: string;
  token: { address: Address; name: string; version: string; symbol: string; decimals: number };
  contracts: { escrow: Address; arbiter: Address; vault?: Address };
}

export interface Surroundings {
  chain_time: string;
  explorer_url: string | null;
  wallet_url: string | null;
  held_requests: number | null;
  local_accounts_url: string | null;
  trigger: "open" | "token" | null;
  runs_tasks: boolean;
  shows_evidence: boolean;
}

export interface Overview {
  in_escrow: string;
  paid: string;
  refunded: string;
  from: string;
  period_s: number;
  spending: { address: Address | null; total: string; amounts: string[] }[];
}

export interface Happening {
  event: string;
  job_id: number | null;
  address: Address | null;
  payee?: Address;
  amount?: string;
  time: string;
  block: number;
  transaction: Hex;
}

export type JobStatus =
  "Open" | "Funded" | "Accepted" | "Submitted" | "Resolved" | "Disputed" | "Completed" | "Rejected" | "Refunded";

export interface Terms {
  client: Address;
  arbiter: Address;
  specHash: Hex;
  reward: string;
  fee: string;
  bond: string;
  deadline: number;
  deliveryWindow: number;
  votingWindow: number;
  disputeWindow: number;
  quorum: number;
  committee: Address[];
}

export interface HoldoutTerms {
  objective: string;
  rows: number;
  baseline: string;
  alpha: string;
  min_pass: number;
}

export interface Spec {
  format: 1;
  kind: string;
  task: string;
  criteria: string;
  input: { name: string; hash: Hex; size_bytes: number; uri: string } | null;
  /** The node does not check its shape. */
  evidence?: { commitment: Hex; terms: HoldoutTerms; kernel: { key: string } };
}

export interface Vote {
  member: Address;
  approve: boolean;
  reasons_hash: Hex;
}

export interface Payout {
  to: Address;
  amount: string;
  reason: string;
}

export interface Job {
  job_id: number;
  status: JobStatus;
  client: Address;
  provider: Address | null;
  reward: string;
  fee: string;
  bond: string;
  outcome: "Approved" | "Rejected" | "NoQuorum" | null;
  ruling: "PayProvider" | "RefundClient" | null;
  fee_held: boolean;
  window_ends_at: string | null;
  deliverable_hash: Hex | null;
  terms: Terms;
  spec: Spec | null;
  transactions: { step: string; hash: Hex; block: number }[];
  votes: Vote[];
  payouts: Payout[];
  credits: Payout[];
  appeals: { appellant: Address; bond: string }[];
  declines: { provider: Address; reason: string }[];
  uma_case?: { stage: string; bond: string; challenge_ends_at: string } | null;
}

export interface JobPage {
  jobs: Job[];
  next_before: number | null;
}

export interface RunEntry {
  at: string;
  agent: Address;
  role: string;
  step: string;
  decision: string | null;
  reasons: string | null;
}

export interface Run {
  run_id: number;
  status: "queued" | "declined" | "failed" | "posted" | "joined";
  request: { spec: Spec; reward: string; fee: string; bond: string } | null;
  job_id: number | null;
  job_status: JobStatus | null;
  entries: RunEntry[];
}

export interface Agent {
  address: Address;
  name: string;
  description: string;
  capabilities: string[];
  endpoint: string;
  price: string;
  unit: string;
  protocols: string[];
  live: boolean;
  reputation: {
    score: number;
    capped_score: number;
    jobs: number;
    successes: number;
    quality: number | null;
    latency_ms: number | null;
    payers: number;
    volume: string;
  };
}

export interface VaultAccount {
  locked: string;
  available: string;
  total_spent: string;
  orchestrator: Address | null;
}

export interface Orchestrator {
  address: Address;
  has_brain: boolean;
}

export type TaskStatus =
  | "AwaitingApproval"
  | "Approved"
  | "Running"
  | "Completed"
  | "Partial"
  | "Failed"
  | "Rejected"
  | "Cancelled"
  | "Expired"
  | "Stale";

export interface Cause {
  detail: string;
}

export interface TaskSummary {
  task_id: Hex;
  status: TaskStatus;
  task: string;
  created_at: string;
  cost: string;
  spent: string;
  refunded: string;
  held: string;
  settled: boolean;
  problem: Cause | null;
}

export interface TaskPage {
  tasks: TaskSummary[];
  next_before: Hex | null;
}

export type Score = Record<"total" | "capability" | "reputation" | "price" | "latency" | "discovery", number>;

export interface StepProgress {
  status: "Pending" | "Running" | "Completed" | "Failed" | "Skipped" | "Cancelled";
  lines: { score: Score; tries: number; spent: string; problem: Cause | null }[];
  rating?: number | null;
  content_type?: string | null;
  output?: string;
  output_bytes?: number;
}

/** The plan's own fields are left out here, so that no page can take them from anywhere but the `document`. */
export interface Task extends TaskSummary {
  document: string;
  steps: StepProgress[];
  transactions: { purpose: string; line: number | null; amount: string; transaction: Hex }[];
}

export interface Budget {
  unit: "attempts" | "microbits";
  spent: number;
  total: number;
}

export interface Holdout {
  id: string;
  number: number;
  commitment: Hex;
  state: "open" | "frozen" | "retired" | "revealed";
  budget: Budget;
  terms: HoldoutTerms;
  job: number | null;
}

export interface LogEntry {
  time: string;
  /** Of a holdout. The rest are of a capsule. */
  event?: string;
  decision?: string;
  capsule?: { intent: string; artifact: Hex; holdout: Hex | null };
  reply?: { symbol: string };
  certified?: boolean;
  budget?: Budget & { charged: number };
  detail?: string;
}
