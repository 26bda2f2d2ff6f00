// The vault on an EVM chain.
import {
  type Address,
  encodeAbiParameters,
  encodeFunctionData,
  type Hex,
  keccak256,
  parseAbi,
  parseAbiParameters,
} from "viem";
import { readContract } from "viem/actions";
import { parseAmount } from "../../shared/amount.ts";
import { Problem } from "../../shared/problem.ts";
import { parseDuration, secondsOf } from "../../shared/time.ts";
import type { Site } from "../site.ts";
import { LINE_KINDS, linesOf, type Plan } from "../tasks/plan.ts";
import { allow, type Errand, readBalance, readChain, sign, type TypedData, transact } from "./signing.ts";
import type { Vault, VaultTask } from "./vault.ts";

const abi = parseAbi([
  "struct TaskInfo { address user; address orchestrator; bytes32 planHash; uint128 planCost; uint128 spent; uint128 held; uint64 createdAt; uint64 staleAt; uint8 status; }",
  "struct LineInfo { address payee; uint128 price; uint8 kind; uint8 status; uint128 spent; }",
  "function deposit(uint256 amount)",
  "function withdraw(uint256 amount)",
  "function registerOrchestrator(address orchestrator)",
  "function revokePlan(bytes32 nonce)",
  "function cancelTask(bytes32 taskId)",
  "function getTask(bytes32 taskId) view returns (TaskInfo task, LineInfo[] lines)",
]);

function vaultOf(site: Site): Address {
  if (!site.contracts.vault) throw new Problem("NO_VAULT", "this network has no vault");
  return site.contracts.vault;
}

function domainOf(site: Site): TypedData["domain"] {
  return { name: "Tallyrod Vault", version: "1", verifyingContract: vaultOf(site) };
}

async function send(errand: Errand, what: string, data: Hex): Promise<void> {
  await transact(errand, what, vaultOf(errand.site), data);
}

async function deposit(errand: Errand, amount: bigint): Promise<void> {
  await allow(errand, vaultOf(errand.site), amount);
  await send(errand, "the deposit", encodeFunctionData({ abi, functionName: "deposit", args: [amount] }));
}

function withdraw(errand: Errand, amount: bigint): Promise<void> {
  return send(errand, "the withdrawal", encodeFunctionData({ abi, functionName: "withdraw", args: [amount] }));
}

function registerOrchestrator(errand: Errand, address: Address): Promise<void> {
  return send(
    errand,
    "the orchestrator",
    encodeFunctionData({ abi, functionName: "registerOrchestrator", args: [address] }),
  );
}

async function readTask(errand: Omit<Errand, "say">, id: Hex): Promise<VaultTask> {
  const vault = { address: vaultOf(errand.site), abi };
  const [task] = await readChain(errand, (client) =>
    readContract(client, { ...vault, functionName: "getTask", args: [id] }),
  );

  return task;
}

function signAccess(errand: Errand, deadline: number): Promise<Hex> {
  return sign(errand, "the message", {
    domain: domainOf(errand.site),
    types: { TaskAccess: "address user,string node,uint64 deadline" },
    message: { user: errand.signer.address, node: errand.site.node_url, deadline },
  });
}

function signPlan(errand: Errand, plan: Plan): Promise<Hex> {
  return sign(errand, "the plan", {
    domain: domainOf(errand.site),
    types: {
      Plan: "bytes32 planHash,address user,address orchestrator,bytes32 nonce,uint64 deadline,uint32 staleAfter,Line[] lines",
      Line: "address payee,uint128 price,uint8 kind",
    },
    message: {
      planHash: plan.hash,
      user: plan.user,
      orchestrator: plan.orchestrator,
      nonce: plan.hash,
      deadline: secondsOf(plan.approve_by),
      staleAfter: parseDuration(plan.stale_after),
      lines: linesOf(plan).map(({ payee, price, kind }) => ({
        payee,
        price: String(parseAmount(price, errand.site.token)),
        kind: LINE_KINDS.indexOf(kind),
      })),
    },
  });
}

export const evmVault: Vault = {
  taskId: (user, nonce) => keccak256(encodeAbiParameters(parseAbiParameters("address, bytes32"), [user, nonce])),
  readBalance,
  readTask,
  deposit,
  withdraw,
  registerOrchestrator,
  revokePlan: (errand, nonce) =>
    send(errand, "revoking the plan", encodeFunctionData({ abi, functionName: "revokePlan", args: [nonce] })),
  cancelTask: (errand, id) =>
    send(errand, "the cancellation", encodeFunctionData({ abi, functionName: "cancelTask", args: [id] })),
  signAccess,
  signPlan,
};
