// Runs a private Stellar network for one test, and drives it with the official SDK. See docs/stellar-testbed.md.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import {
  Account,
  Address,
  Asset,
  authorizeEntry,
  BASE_FEE,
  humanizeEvents,
  Keypair,
  nativeToScVal,
  Operation,
  rpc,
  scValToNative,
  TransactionBuilder,
} from "@stellar/stellar-sdk";

const AUTHORIZATION_LEDGERS = 100;

/** The code of a TransactionResult, and then those of its inner transaction and its operations. */
export function resultCodes(result) {
  const outcome = result.result();
  const code = outcome.switch().name;
  if (code.startsWith("txFeeBumpInner")) return [code, ...resultCodes(outcome.innerResultPair().result())];
  const codeOf = (operation) =>
    (operation.switch().name === "opInner" ? operation.tr().value() : operation).switch().name;
  return [code, ...(outcome.value() ?? []).map(codeOf)];
}

/** An Error with the result's codes and the host's own errors in its message, and the server's `reply`. */
function failure(reply, result, diagnostics = []) {
  const errors = humanizeEvents(diagnostics).filter(({ topics }) => topics[0] === "error");
  const print = (value) => JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
  const lines = [resultCodes(result).join(" "), ...errors.map(({ topics, data }) => print([topics[1], data]))];
  return Object.assign(new Error(lines.join("\n")), { reply });
}

async function launch(state) {
  const program = join(process.env.TEST_BIN_DIR ?? "build/sanitize/bin", "tallyrod-stellar");
  const args = ["--listen", "127.0.0.1:0", ...(state ? ["--state", state] : [])];
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const closed = new Promise((resolve) => child.once("close", (code, signal) => resolve(signal ?? code)));
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  closed.then(() => process.off("exit", kill));

  const url = await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).once("line", resolve);
    child.once("error", reject);
    closed.then((how) => reject(new Error(`${program} ended with ${how} before it listened`)));
  });
  const stop = async () => {
    kill();
    await closed;
  };
  return { url, stop };
}

/**
 * Starts the test bed on a free loopback port. With `state`, a file's path, a later start goes on where this one was
 * stopped, which is always by SIGKILL. A `source` is a Keypair, and an address is a string or a Keypair.
 */
export async function startStellar({ state } = {}) {
  const { url, stop } = await launch(state);
  return { ...(await connectStellar(url)), stop };
}

/** The same for one that is running already. */
export async function connectStellar(url) {
  const server = new rpc.Server(url, { allowHttp: true });
  const { passphrase } = await server.getNetwork();

  // There are no time bounds, since `advance` takes the ledger's time away from this process's.
  const build = (account, operation) =>
    new TransactionBuilder(account, { fee: BASE_FEE, networkPassphrase: passphrase })
      .addOperation(operation)
      .setTimeout(0)
      .build();
  const draft = async (source, operation) => build(await server.getAccount(source.publicKey()), operation);
  const call = (contract, name, args, auth) =>
    Operation.invokeContractFunction({ contract, function: name, args, auth });
  const addressOf = (address) => new Address(address.publicKey?.() ?? address).toScVal();

  async function simulate(transaction, authMode) {
    const simulation = await server.simulateTransaction(transaction, undefined, authMode);
    if (rpc.Api.isSimulationError(simulation)) throw Object.assign(new Error(simulation.error), { reply: simulation });
    return simulation;
  }

  /** Sends a signed transaction. The test bed has applied it by the time it replies, so there is no need to poll. */
  async function send(transaction) {
    const sent = await server.sendTransaction(transaction);
    if (sent.status === "ERROR") throw failure(sent, sent.errorResult, sent.diagnosticEvents);
    const applied = await server.getTransaction(sent.hash);
    if (applied.status === "FAILED") throw failure(applied, applied.resultXdr, applied.diagnosticEventsXdr);
    return applied;
  }

  /** Sends one operation, simulated first if it is a host function, and resolves to what getTransaction says. */
  async function submit(source, operation) {
    let transaction = await draft(source, operation);
    if (transaction.operations[0].type === "invokeHostFunction")
      transaction = rpc.assembleTransaction(transaction, await simulate(transaction)).build();
    transaction.sign(source);
    return send(transaction);
  }

  /** An authorisation that none of `signers` can give is left unsigned, for the host to refuse. */
  async function invoke(source, contractId, name, args = [], { signers = [] } = {}) {
    const { result, latestLedger } = await simulate(await draft(source, call(contractId, name, args)));
    const sign = (entry) => {
      if (entry.credentials().switch().name !== "sorobanCredentialsAddress") return entry;
      const address = Address.fromScAddress(entry.credentials().address().address()).toString();
      const signer = signers.find((keypair) => keypair.publicKey() === address);
      return signer ? authorizeEntry(entry, signer, latestLedger + AUTHORIZATION_LEDGERS, passphrase) : entry;
    };
    return submit(source, call(contractId, name, args, await Promise.all(result.auth.map(sign))));
  }

  async function read(contractId, name, args = []) {
    const nobody = new Account(Keypair.master(passphrase).publicKey(), "0");
    return scValToNative((await simulate(build(nobody, call(contractId, name, args)))).result.retval);
  }

  async function deploy(source, wasm, constructorArgs = []) {
    const uploaded = await submit(source, Operation.uploadContractWasm({ wasm }));
    const creation = {
      address: new Address(source.publicKey()),
      wasmHash: uploaded.returnValue.bytes(),
      constructorArgs,
    };
    return scValToNative((await submit(source, Operation.createCustomContract(creation))).returnValue);
  }

  async function account() {
    const keypair = Keypair.random();
    await server.requestAirdrop(keypair.publicKey(), `${url}/friendbot`);
    return keypair;
  }

  /** Amounts are in units, of which a dollar has 10^7. A balance is a BigInt. */
  async function issueDollar() {
    const issuer = await account();
    const asset = new Asset("USDC", issuer.publicKey());
    const contractId = scValToNative(
      (await submit(issuer, Operation.createStellarAssetContract({ asset }))).returnValue,
    );
    return {
      asset,
      issuer,
      contractId,
      trust: (keypair) => submit(keypair, Operation.changeTrust({ asset })),
      mint: (address, units) =>
        invoke(issuer, contractId, "mint", [addressOf(address), nativeToScVal(units, { type: "i128" })]),
      balance: (address) => read(contractId, "balance", [addressOf(address)]),
    };
  }

  async function advance({ ledgers, seconds }) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "testbed_advance", params: { ledgers, seconds } });
    const { result, error } = await (await fetch(url, { method: "POST", body })).json();
    if (error) throw new Error(error.message);
    return result;
  }

  return { url, passphrase, server, advance, account, issueDollar, deploy, send, submit, invoke, read };
}
