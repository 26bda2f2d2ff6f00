// The vault's calls, and what a user signs for it, on whichever chain the node is.
import type { Address, Hex } from "viem";
import type { Site } from "../site.ts";
import { stellarVault } from "../stellar/vault.ts";
import type { Plan } from "../tasks/plan.ts";
import { evmVault } from "./evm-vault.ts";
import { checkFunds, type Errand } from "./signing.ts";

const [TASK_NONE, TASK_OPEN] = [0, 1];

export interface VaultTask {
  status: number;
  planCost: bigint;
  spent: bigint;
  held: bigint;
}

export interface Vault {
  taskId(user: Address, nonce: Hex): Hex;
  /** Of the token, in the user's own hands. */
  readBalance(errand: Omit<Errand, "say">): Promise<bigint>;
  readTask(errand: Omit<Errand, "say">, id: Hex): Promise<VaultTask>;
  deposit(errand: Errand, amount: bigint): Promise<void>;
  withdraw(errand: Errand, amount: bigint): Promise<void>;
  registerOrchestrator(errand: Errand, address: Address): Promise<void>;
  revokePlan(errand: Errand, nonce: Hex): Promise<void>;
  cancelTask(errand: Errand, id: Hex): Promise<void>;
  signAccess(errand: Errand, deadline: number): Promise<Hex>;
  /** Made from the same `plan` that the page shows. The node's `typed_data` is never used. */
  signPlan(errand: Errand, plan: Plan): Promise<Hex>;
}

export function vaultOn(site: Site): Vault {
  return site.passphrase === undefined ? evmVault : stellarVault;
}

export async function deposit(errand: Errand, amount: bigint): Promise<void> {
  await checkFunds(errand, amount, vaultOn(errand.site).readBalance);
  await vaultOn(errand.site).deposit(errand, amount);
}

/** On the chain, so that it holds whatever the orchestrator does. The task can start while its plan is being revoked. */
export async function cancelTask(errand: Errand, plan: Plan): Promise<void> {
  const vault = vaultOn(errand.site);
  const readStatus = async (): Promise<number> => (await vault.readTask(errand, plan.taskId)).status;

  if ((await readStatus()) === TASK_NONE)
    await vault.revokePlan(errand, plan.hash).catch(async (thrown) => {
      if ((await readStatus()) === TASK_NONE) throw thrown;
    });
  if ((await readStatus()) === TASK_OPEN) await vault.cancelTask(errand, plan.taskId);
}
