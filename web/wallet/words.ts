// The wallet's sentences name contracts' functions. These put the names in everyday words, and drop nothing.

const PHRASES: Record<string, string> = {
  postJob: "post jobs",
  createJob: "create unfunded jobs",
  fund: "fund jobs",
  cancel: "cancel jobs",
  release: "release rewards",
  claimRefund: "claim refunds",
  reopen: "reopen lapsed jobs",
  forceResolve: "close votes",
  finalize: "settle jobs",
  resolveTimeout: "end lapsed disputes",
  commitAccept: "seal bids",
  revealAccept: "take jobs",
  submitWork: "deliver work",
  castVote: "vote",
  castVotes: "relay votes",
  closeCase: "close cases",
  giveFeedback: "give feedback",
  approve: "give allowances",
  topUp: "top up",
  requestClose: "ask to close",
  registerOrchestrator: "choose an orchestrator",
  createTask: "start tasks",
  releasePayment: "pay for steps",
  returnPayment: "return payments",
  openChannel: "open channels",
  reclaimChannel: "reclaim channels",
  completeTask: "end tasks",
  cancelTask: "cancel tasks",
  revokePlan: "revoke plans",
  forceCompleteStaleTask: "end stale tasks",
  transferWithAuthorization: "signed transfers",
  receiveWithAuthorization: "signed transfers that only the payee can collect",
};

/** "call escrow (postJob or fund), up to…" */
export function plainRule(rule: string): string {
  const plain = (name: string): string => (Object.hasOwn(PHRASES, name) ? (PHRASES[name] ?? name) : name);
  return rule.replace(/\(([^()]*)\)/, (_, names: string) => `(${names.replace(/\w+/g, plain)})`);
}

/** From "TransferWithAuthorization: pay 2.00 USDC to…", what it does and then how. */
export function plainRequest(description: string): { what: string; how?: string } {
  const [, how, what = description] = /^(\w+): (pay .*)$/s.exec(description) ?? [];
  return { what, how };
}
