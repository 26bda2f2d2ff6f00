// The Soroban vault on the test bed, behind the same calls as evm-vault.mjs. The SDK encodes each call from the
// interface in the Wasm, and every transaction runs with authorisation enforced.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Address,
  authorizeInvocation,
  contract,
  nativeToScVal,
  Operation,
  scValToNative,
  xdr,
} from "@stellar/stellar-sdk";
import { toHex } from "viem";
import { probe } from "../differential/probe.mjs";
import { startStellar } from "../support/stellar.mjs";

export const WASM = readFileSync(join(process.env.TEST_BIN_DIR ?? "build/sanitize/bin", "vault.wasm"));
export const spec = await contract.Spec.fromWasm(WASM);

export const invocation = (address, functionName, args, subInvocations = []) =>
  new xdr.SorobanAuthorizedInvocation({
    function: xdr.SorobanAuthorizedFunction.sorobanAuthorizedFunctionTypeContractFn(
      new xdr.InvokeContractArgs({ contractAddress: new Address(address).toScAddress(), functionName, args }),
    ),
    subInvocations,
  });

export const transferArgs = (from, to, amount) => [
  ...[from, to].map(({ address }) => new Address(address).toScVal()),
  nativeToScVal(amount, { type: "i128" }),
];

const encodePlan = ({ user, orchestrator, nonce, planHash, deadline, staleAfter, lines }) => ({
  user: user.address,
  orchestrator: orchestrator.address,
  nonce,
  plan_hash: planHash,
  deadline,
  stale_after: staleAfter,
  lines: lines.map(({ payee, ...line }) => ({ ...line, payee: payee.address })),
});

function rename(cause) {
  const [, type, code] = cause.message.match(/^HostError: Error\((\w+), #?(\w+)\)/) ?? [];
  const named = spec.errorCases().find((one) => one.value() === Number(code));

  if (type === "Auth") throw new Error("NotAuthorized", { cause });
  throw named ? new Error(named.name().toString(), { cause }) : cause;
}

/** The vault's consent to `root`, for a line, as our C signs it. */
export async function signLine(stellar, vault, by, id, line, root) {
  const credentials = new xdr.SorobanAddressCredentials({
    address: new Address(vault.address).toScAddress(),
    nonce: new xdr.Int64(randomBytes(8).readBigInt64BE()),
    signatureExpirationLedger: (await stellar.server.getLatestLedger()).sequence + 1000,
    signature: xdr.ScVal.scvVoid(),
  });
  const entry = new xdr.SorobanAuthorizationEntry({
    credentials: xdr.SorobanCredentials.sorobanCredentialsAddress(credentials),
    rootInvocation: root,
  }).toXDR("base64");
  const [signed] = probe("stellar_sign_entry", [
    { entry, key: toHex(by.rawSecretKey()), passphrase: stellar.passphrase, task_id: toHex(id), line },
  ]);
  return xdr.SorobanAuthorizationEntry.fromXDR(signed.entry, "base64");
}

export async function startSorobanVault() {
  const stellar = await startStellar();
  const dollar = await stellar.issueDollar();
  const token = { address: dollar.contractId };
  const vault = { address: await stellar.deploy(dollar.issuer, WASM, [new Address(token.address).toScVal()]) };

  const lastLedger = async () => (await stellar.server.getLatestLedger()).sequence + 1000;
  const submit = (by, { address }, name, args, auth) =>
    stellar.submit(by, Operation.invokeContractFunction({ contract: address, function: name, args, auth }));
  const read = (name, args) => stellar.read(vault.address, name, spec.funcArgsToScVals(name, args));
  const call = (by, name, args) =>
    stellar.invoke(by, vault.address, name, spec.funcArgsToScVals(name, args)).catch(rename);
  const onLine = (name) => (by, task_id, line, amount) => call(by, name, { task_id, line, amount });
  const onTask = (name) => (by, task_id) => call(by, name, { task_id });

  const signForVault = (...terms) => signLine(stellar, vault, ...terms);

  return {
    stop: stellar.stop,
    vault,
    token,
    soroban: { stellar, dollar, call, submit, signForVault },
    async party(funds = 0n) {
      const party = await stellar.account();
      await dollar.trust(party);
      if (funds > 0n) await dollar.mint(party, funds);
      return Object.assign(party, { address: party.publicKey() });
    },
    deposit: (by, amount) => call(by, "deposit", { user: by.address, amount }),
    withdraw: (by, amount) => call(by, "withdraw", { user: by.address, amount }),
    register: (by, { address }) => call(by, "register_orchestrator", { user: by.address, orchestrator: address }),
    async create(by, plan, { signer = plan.user, signed = plan } = {}) {
      const argsOf = (which) => spec.funcArgsToScVals("create_task", { plan: encodePlan(which) });
      const root = (which) => invocation(vault.address, "create_task", argsOf(which));
      const auth = [
        await authorizeInvocation(signer, await lastLedger(), root(signed), undefined, stellar.passphrase),
        new xdr.SorobanAuthorizationEntry({
          credentials: xdr.SorobanCredentials.sorobanCredentialsSourceAccount(),
          rootInvocation: root(plan),
        }),
      ];
      auth[0].credentials().address().address(new Address(plan.user.address).toScAddress());
      return scValToNative((await submit(by, vault, "create_task", argsOf(plan), auth).catch(rename)).returnValue);
    },
    revoke: (by, nonce) => call(by, "revoke_plan", { user: by.address, nonce }),
    release: onLine("release_payment"),
    giveBack: onLine("return_payment"),
    complete: onTask("complete_task"),
    cancel: onTask("cancel_task"),
    force: onTask("force_complete_stale_task"),
    async signPayment(by, id, line, payee, amount) {
      const args = transferArgs(vault, payee, amount);
      const entry = await signForVault(by, id, line, invocation(token.address, "transfer", args));
      return () =>
        submit(dollar.issuer, token, "transfer", args, [entry]).catch((cause) => {
          throw /^HostError: Error\(Auth,/.test(cause.message) ? new Error("PaymentRefused", { cause }) : cause;
        });
    },
    balance: ({ address }) => dollar.balance(address),
    async account({ address }) {
      const { balance, locked, total_deposited, total_spent, open_tasks } = await read("get_account", {
        user: address,
      });
      return { balance, locked, deposited: total_deposited, spent: total_spent, openTasks: open_tasks.length };
    },
    async task(task_id) {
      const { status, plan_cost, lines } = await read("get_task", { task_id });
      return { status, cost: plan_cost, spent: lines.map(({ spent }) => spent) };
    },
    now: async () => BigInt((await stellar.server.getTransaction("0".repeat(64))).latestLedgerCloseTime),
    advance: (seconds) => stellar.advance({ ledgers: 1, seconds }),
  };
}
