// The Soroban vault. The page encodes every call itself, and what the user authorises with it.
import canonicalize from "canonicalize";
import { type Address, bytesToHex, type Hex, hexToBytes, sha256, stringToBytes } from "viem";
import { parseAmount } from "../../shared/amount.ts";
import { parseDuration, secondsOf } from "../../shared/time.ts";
import { checkNonePending } from "../chain/pending.ts";
import { checkNetwork, type Errand, seeThrough } from "../chain/signing.ts";
import type { Vault } from "../chain/vault.ts";
import { askWallet } from "../chain/wallets.ts";
import type { Site } from "../site.ts";
import { LINE_KINDS, linesOf, type Plan } from "../tasks/plan.ts";
import { envelopeOf, lookFor, operationOf, read } from "./rpc.ts";
import { callOf, fromBase64, join, sc, toBase64, treeOf, u32 } from "./xdr.ts";

const ENVELOPE_AUTHORIZATION = 9;
/** As in src/chain/vault.c. */
const [LEDGER_S_MIN, LEDGER_STEP] = [5, 8192];

const hash = (hex: Hex): Uint8Array => sc.bytes(hexToBytes(hex));
const vaultCall = (site: Site, name: string, ...args: Uint8Array[]): Uint8Array =>
  callOf(site.contracts.vault ?? "", name, args);

async function send(errand: Errand, what: string, call: Uint8Array, inner?: Uint8Array[]): Promise<void> {
  const { site, signer, say } = errand;

  checkNonePending(signer.address);
  await checkNetwork(errand);
  say(`Confirm ${what} in your wallet.`);

  const envelope = envelopeOf(operationOf(call, treeOf(call, inner)));
  const sent = await askWallet<string>(signer, "stellar_sendTransaction", [envelope, signer.address]);
  const to = site.contracts.vault as Address;
  await seeThrough(errand, { hash: `0x${sent}`, what, from: signer.address, to, sentAtS: Date.now() / 1000 });
}

function sendAsUser(
  errand: Errand,
  what: string,
  name: string,
  value: Uint8Array,
  inner?: Uint8Array[],
): Promise<void> {
  return send(errand, what, vaultCall(errand.site, name, sc.address(errand.signer.address), value), inner);
}

async function sign(errand: Errand, what: string, method: string, text: string): Promise<Uint8Array> {
  await checkNetwork(errand);
  errand.say(`Sign ${what} in your wallet.`);
  return fromBase64(await askWallet<string>(errand.signer, method, [errand.signer.address, text]));
}

function planValue(site: Site, plan: Plan): Uint8Array {
  const lines = linesOf(plan).map(({ payee, price, kind }) =>
    sc.struct({
      kind: sc.u32(LINE_KINDS.indexOf(kind)),
      payee: sc.address(payee),
      price: sc.amount(parseAmount(price, site.token)),
    }),
  );

  return sc.struct({
    deadline: sc.u64(secondsOf(plan.approve_by)),
    lines: sc.vec(lines),
    nonce: hash(plan.hash),
    orchestrator: sc.address(plan.orchestrator),
    plan_hash: hash(plan.hash),
    stale_after: sc.u32(parseDuration(plan.stale_after)),
    user: sc.address(plan.user),
  });
}

interface StoredTask {
  status: bigint;
  plan_cost: bigint;
  locked: bigint;
  lines: { spent: bigint }[];
}

export const stellarVault: Vault = {
  taskId: (user, nonce) => sha256(sc.vec([sc.address(user), hash(nonce)])),
  readBalance: async ({ site, signer }) =>
    (await read(callOf(site.token.address, "balance", [sc.address(signer.address)]))) as bigint,

  async readTask({ site }, id) {
    const task = (await read(vaultCall(site, "get_task", hash(id)))) as StoredTask | null;
    const { status = 0n, plan_cost: planCost = 0n, locked: held = 0n, lines = [] } = task ?? {};

    return { status: Number(status), planCost, held, spent: lines.reduce((sum, { spent }) => sum + spent, 0n) };
  },

  deposit(errand, amount) {
    const { site, signer } = errand;
    const parties = [signer.address, site.contracts.vault ?? ""].map(sc.address);
    const pull = callOf(site.token.address, "transfer", [...parties, sc.amount(amount)]);

    return sendAsUser(errand, "the deposit", "deposit", sc.amount(amount), [treeOf(pull)]);
  },
  withdraw: (errand, amount) => sendAsUser(errand, "the withdrawal", "withdraw", sc.amount(amount)),
  registerOrchestrator: (errand, address) =>
    sendAsUser(errand, "the orchestrator", "register_orchestrator", sc.address(address)),
  revokePlan: (errand, nonce) => sendAsUser(errand, "revoking the plan", "revoke_plan", hash(nonce)),
  cancelTask: (errand, id) => send(errand, "the cancellation", vaultCall(errand.site, "cancel_task", hash(id))),

  async signAccess(errand, deadline) {
    const { site, signer } = errand;
    const statement = canonicalize({
      domain: { network: site.passphrase, vault: site.contracts.vault },
      message: { user: signer.address, node: site.node_url, deadline },
      primaryType: "TaskAccess",
    });

    return bytesToHex(await sign(errand, "the message", "stellar_signMessage", statement ?? ""));
  },

  async signPlan(errand, plan) {
    const { latestLedger, latestLedgerCloseTime } = await lookFor();
    const ledgers = Math.max(0, secondsOf(plan.approve_by) - Number(latestLedgerCloseTime)) / LEDGER_S_MIN;
    const lastLedger = u32((Math.floor((latestLedger + ledgers) / LEDGER_STEP) + 2) * LEDGER_STEP);
    const preimage = join(
      u32(ENVELOPE_AUTHORIZATION),
      sha256(stringToBytes(errand.site.passphrase ?? ""), "bytes"),
      hexToBytes(plan.hash).slice(0, 8),
      lastLedger,
      treeOf(vaultCall(errand.site, "create_task", planValue(errand.site, plan))),
    );

    return bytesToHex(join(await sign(errand, "the plan", "stellar_signAuthEntry", toBase64(preimage)), lastLedger));
  },
};
