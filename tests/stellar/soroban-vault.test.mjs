// What only the Soroban vault has to get right.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, test } from "node:test";
import { Address, contract, nativeToScVal, scValToNative, xdr } from "@stellar/stellar-sdk";
import { cast, direct, refused, x402 } from "./scenarios.mjs";
import { invocation, spec, startSorobanVault, transferArgs, WASM } from "./soroban-vault.mjs";

const MONTH_LEDGERS = 30 * 17280;

const chain = await startSorobanVault();
const { stellar, dollar, call, submit, signForVault } = chain.soroban;
const { vault, token } = chain;
after(chain.stop);

test("the SDK's client learns the interface from the chain, and it is all that the module exports", async () => {
  const user = await chain.party(5n);
  const client = await contract.Client.from({
    contractId: vault.address,
    rpcUrl: stellar.url,
    allowHttp: true,
    networkPassphrase: stellar.passphrase,
    publicKey: user.address,
    ...contract.basicNodeSigner(user, stellar.passphrase),
  });
  const exported = WebAssembly.Module.exports(new WebAssembly.Module(WASM)).filter(({ kind }) => kind === "function");

  await (await client.deposit({ user: user.address, amount: 5n })).signAndSend();
  assert.equal((await client.get_account({ user: user.address })).result.balance, 5n);
  assert.equal((await client.get_task({ task_id: randomBytes(32) })).result ?? null, null);
  assert.deepEqual(
    exported.map(({ name }) => name).sort(),
    spec
      .funcs()
      .map((one) => String(one.name()))
      .sort(),
  );
});

test("nobody acts for a user by naming it, or sets the vault up again", async () => {
  const { user, stranger } = await cast(chain);

  for (const [name, args] of Object.entries({
    deposit: { amount: 1n },
    withdraw: { amount: 1n },
    register_orchestrator: { orchestrator: stranger.address },
    revoke_plan: { nonce: randomBytes(32) },
  }))
    await refused(call(stranger, name, { user: user.address, ...args }), "NotAuthorized");
  await assert.rejects(call(stranger, "__constructor", { token: stranger.address }), /reserved function/);
});

test("an amount that is negative, of another type or too large to add is refused", async () => {
  const { user, orchestrator, seller, plan, start } = await cast(chain);
  const most = 2n ** 127n - 1n;

  for (const amount of [-1n, -most]) {
    await refused(chain.withdraw(user, amount), "BadArgument");
    await refused(start(direct(seller, 5n), direct(seller, amount)), "BadArgument");
  }
  await refused(chain.deposit(user, most), "Overflow");
  await refused(start(direct(seller, most), direct(seller, 2n)), "Overflow");
  await refused(start(direct(seller, 2n ** 64n + 1n)), "InsufficientFreeBalance");
  await assert.rejects(
    submit(user, vault, "withdraw", [new Address(user.address).toScVal(), nativeToScVal(1, { type: "u64" })]),
    /Error\((Value|Object), /,
  );
  assert.equal(
    (await chain.task(await chain.create(orchestrator, plan([direct(seller, 1n)], { deadline: 2n ** 64n - 1n })))).cost,
    1n,
  );
});

test("a line's signature lets the vault do nothing but that transfer, and is for that line alone", async () => {
  const { orchestrator, seller, start } = await cast(chain);
  const [id, twin] = [await start(x402(seller, 10n)), await start(x402(seller, 10n))];
  const other = await stellar.issueDollar();
  const args = transferArgs(vault, seller, 10n);
  const signed = (...root) => signForVault(orchestrator, id, 0, invocation(...root));
  const isRefused = (...attempt) => assert.rejects(submit(seller, ...attempt), /^Error: HostError: Error\(Auth,/);
  const allowance = [...args, nativeToScVal((await stellar.server.getLatestLedger()).sequence + 99, { type: "u32" })];
  const burning = [args[0], args[2]];

  await other.trust(seller);
  await other.mint(vault.address, 10n);
  await isRefused(token, "approve", allowance, [await signed(token.address, "approve", allowance)]);
  await isRefused(token, "burn", burning, [await signed(token.address, "burn", burning)]);
  await isRefused({ address: other.contractId }, "transfer", args, [await signed(other.contractId, "transfer", args)]);
  await isRefused(token, "transfer", args, [
    await signed(token.address, "transfer", args, [invocation(token.address, "burn", burning)]),
  ]);

  const entry = await signed(token.address, "transfer", args);
  const taskId = entry.credentials().address().signature().map().at(-1);
  taskId.val(xdr.ScVal.scvBytes(twin));
  await isRefused(token, "transfer", args, [entry]);
  taskId.val(xdr.ScVal.scvBytes(id));
  await submit(seller, token, "transfer", args, [entry]);
  assert.deepEqual([(await chain.task(id)).spent, (await chain.task(twin)).spent], [[10n], [0n]]);
});

test("a payee with no trustline is not paid, and its line's price comes back", async () => {
  const { user, orchestrator, start } = await cast(chain);
  const payee = { address: (await stellar.account()).publicKey() };
  const id = await start(direct(payee, 10n), x402(payee, 10n));

  await assert.rejects(chain.release(orchestrator, id, 0, 10n), ({ cause }) =>
    /trustline entry is missing/.test(cause),
  );
  await assert.rejects((await chain.signPayment(orchestrator, id, 1, payee, 10n))(), /trustline entry is missing/);
  await chain.complete(orchestrator, id);
  assert.deepEqual(await chain.account(user), { balance: 100n, locked: 0n, deposited: 100n, spent: 0n, openTasks: 0 });
});

test("each step emits its event, and an x402 payment only the token's until its task ends", async () => {
  const { user, orchestrator, seller, plan } = await cast(chain);
  const terms = plan([direct(seller, 10n), x402(seller, 20n)]);
  const startLedger = (await stellar.server.getLatestLedger()).sequence + 1;
  const id = await chain.create(orchestrator, terms);

  await chain.release(orchestrator, id, 0, 7n);
  const payment = await (await chain.signPayment(orchestrator, id, 1, seller, 20n))();
  await chain.complete(orchestrator, id);
  const { events } = await stellar.server.getEvents({ startLedger, filters: [{ contractIds: [vault.address] }] });

  assert.equal(payment.events.contractEventsXdr.flat().length, 1);
  assert.deepEqual(
    events.map(({ topic, value }) => [...topic, value].map(scValToNative)),
    [
      ["task_created", [orchestrator.address, terms.planHash, 30n]],
      ["paid", [seller.address, 0, 7n]],
      ["paid", [seller.address, 1, 20n]],
      ["refunded", 3n],
      ["task_ended", 2],
    ].map(([name, data]) => [name, id, user.address, data]),
  );
});

test("the events of the largest task fit in the transaction that ends it", async () => {
  const { user, orchestrator, seller, start } = await cast(chain);
  const id = await start(...Array.from({ length: 64 }, () => x402(seller, 1n)));

  for (let line = 0; line < 63; line++) await (await chain.signPayment(orchestrator, id, line, seller, 1n))();
  await chain.cancel(user, id);
  assert.deepEqual(await chain.account(user), { balance: 37n, locked: 0n, deposited: 100n, spent: 63n, openTasks: 0 });
});

test("use keeps its entries alive for a month, and those that are archived come back whole", async () => {
  const { user, orchestrator, seller, plan } = await cast(chain);
  const terms = plan([direct(seller, 10n), direct(seller, 10n)], { deadline: 2n ** 60n });
  const id = await chain.create(orchestrator, terms);
  const keys = [
    nativeToScVal([xdr.ScVal.scvSymbol("Account"), new Address(user.address)]),
    nativeToScVal([xdr.ScVal.scvSymbol("Task"), id]),
    xdr.ScVal.scvLedgerKeyContractInstance(),
  ];
  async function lives() {
    const { sequence } = await stellar.server.getLatestLedger();
    const entries = await Promise.all(keys.map((key) => stellar.server.getContractData(vault.address, key)));
    return entries.map(({ liveUntilLedgerSeq }) => liveUntilLedgerSeq - sequence);
  }

  await stellar.advance({ ledgers: Math.min(...(await lives())) - 1000 });
  await chain.release(orchestrator, id, 0, 10n);
  for (const life of await lives()) assert.ok(life > MONTH_LEDGERS - 10, `it has ${life} ledgers left`);

  await stellar.advance({ ledgers: 4 * MONTH_LEDGERS });
  await refused(chain.create(orchestrator, terms), "NonceUsed");
  await chain.cancel(user, id);
  await chain.withdraw(user, 90n);
  assert.equal(await dollar.balance(user), 140n);
});
