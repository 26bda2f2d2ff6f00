// What must hold of a vault on any chain. Each scenario has a user with 100 in the vault, its orchestrator, a seller and
// a stranger. `plan` makes a plan of lines, and `start` makes its task.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

const [DIRECT, X402, RELAY] = [0, 1, 3];
const [OPEN, COMPLETED, CANCELLED, STALE] = [1, 2, 3, 4];

export const direct = (payee, price) => ({ payee, price, kind: DIRECT });
export const x402 = (payee, price) => ({ payee, price, kind: X402 });
const relay = (payee, price) => ({ payee, price, kind: RELAY });
export const refused = (attempt, message) => assert.rejects(attempt, { message });

export async function cast(chain) {
  const [user, orchestrator, seller, stranger] = [
    await chain.party(150n),
    await chain.party(),
    await chain.party(),
    await chain.party(),
  ];
  const deadline = (await chain.now()) + 600n;
  const plan = (lines, changes) => ({
    user,
    orchestrator,
    nonce: randomBytes(32),
    planHash: randomBytes(32),
    deadline,
    staleAfter: 0,
    lines,
    ...changes,
  });

  await chain.deposit(user, 100n);
  await chain.register(user, orchestrator);
  return { user, orchestrator, seller, stranger, plan, start: (...lines) => chain.create(orchestrator, plan(lines)) };
}

const settled = (spent) => ({ balance: 100n - spent, locked: 0n, deposited: 100n, spent, openTasks: 0 });

export const SCENARIOS = {
  async "a task pays its lines, and what is left is free again"(chain, { user, orchestrator, seller, start }) {
    const id = await start(direct(seller, 30n), x402(seller, 20n), direct(seller, 10n));

    assert.deepEqual(await chain.account(user), { ...settled(0n), locked: 60n, openTasks: 1 });
    await chain.release(orchestrator, id, 0, 25n);
    await (await chain.signPayment(orchestrator, id, 1, seller, 20n))();
    assert.deepEqual(await chain.task(id), { status: OPEN, cost: 60n, spent: [25n, 20n, 0n] });
    await chain.complete(orchestrator, id);
    assert.deepEqual([await chain.account(user), (await chain.task(id)).status], [settled(45n), COMPLETED]);
    await chain.withdraw(user, 55n);
    assert.deepEqual([await chain.balance(user), await chain.balance(seller)], [105n, 45n]);
  },

  async "what is locked can be neither withdrawn nor locked again"(chain, { user, seller, stranger, start }) {
    await start(direct(seller, 70n));
    await refused(chain.withdraw(user, 31n), "InsufficientFreeBalance");
    await refused(start(direct(seller, 31n)), "InsufficientFreeBalance");
    await refused(chain.withdraw(stranger, 1n), "InsufficientFreeBalance");
    await refused(chain.withdraw(user, 0n), "ZeroAmount");
    await refused(chain.deposit(user, 0n), "ZeroAmount");
    await chain.withdraw(user, 30n);
  },

  async "a hostile orchestrator cannot start a plan that the user has not authorised"(chain, parties) {
    const { user, orchestrator, seller, stranger, plan } = parties;
    const signed = plan([direct(seller, 10n)]);

    await refused(chain.create(orchestrator, signed, { signer: orchestrator }), "NotAuthorized");
    for (const changes of [
      { lines: [direct(stranger, 10n)] },
      { lines: [direct(seller, 11n)] },
      { lines: [x402(seller, 10n)] },
      { lines: [direct(seller, 10n), relay(orchestrator, 5n)] },
      { staleAfter: 1e9 },
      { nonce: randomBytes(32) },
    ])
      await refused(chain.create(orchestrator, { ...signed, ...changes }, { signed }), "NotAuthorized");
    assert.deepEqual(await chain.account(user), settled(0n));
    await chain.create(orchestrator, signed);
  },

  async "a hostile orchestrator pays a line once, and at most its price"(chain, { orchestrator, seller, start }) {
    const id = await start(direct(seller, 10n), x402(seller, 10n));

    await refused(chain.release(orchestrator, id, 0, 11n), "AmountOverPrice");
    await refused(chain.release(orchestrator, id, 0, 0n), "ZeroAmount");
    await refused(chain.release(orchestrator, id, 1, 10n), "WrongKind");
    await refused(chain.release(orchestrator, id, 2, 1n), "NoSuchLine");
    await chain.release(orchestrator, id, 0, 4n);
    await refused(chain.release(orchestrator, id, 0, 6n), "LineUsed");
    assert.equal(await chain.balance(seller), 4n);
  },

  async "a hostile orchestrator can sign only an x402 line's own transfer, once"(chain, parties) {
    const { orchestrator, seller, stranger, start } = parties;
    const id = await start(x402(seller, 10n), direct(seller, 10n));
    const pay = async (...terms) => (await chain.signPayment(...terms))();

    for (const terms of [
      [orchestrator, id, 0, orchestrator, 10n],
      [orchestrator, id, 0, seller, 11n],
      [orchestrator, id, 0, seller, 9n],
      [orchestrator, id, 1, seller, 10n],
      [orchestrator, id, 2, seller, 10n],
      [stranger, id, 0, seller, 10n],
    ])
      await refused(pay(...terms), "PaymentRefused");

    const redeem = await chain.signPayment(orchestrator, id, 0, seller, 10n);
    await redeem();
    await refused(redeem(), "PaymentRefused");
    await refused(pay(orchestrator, id, 0, seller, 10n), "PaymentRefused");
    assert.deepEqual([await chain.balance(seller), await chain.balance(orchestrator)], [10n, 0n]);
  },

  async "an orchestrator is paid only by a relay line, and can give back what that paid"(chain, parties) {
    const { user, orchestrator, seller, stranger, start } = parties;

    for (const line of [direct(orchestrator, 5n), x402(orchestrator, 5n), relay(seller, 5n)])
      await refused(start(line), "RelayMismatch");

    const id = await start(relay(orchestrator, 10n), direct(seller, 5n));
    await chain.release(orchestrator, id, 0, 10n);
    await chain.complete(orchestrator, id);
    await refused(chain.giveBack(orchestrator, id, 0, 11n), "ReturnOverPaid");
    await refused(chain.giveBack(orchestrator, id, 1, 1n), "WrongKind");
    await refused(chain.giveBack(stranger, id, 0, 1n), "NotAuthorized");
    await chain.giveBack(orchestrator, id, 0, 7n);
    assert.deepEqual([await chain.account(user), await chain.balance(orchestrator)], [settled(3n), 3n]);
  },

  async "each step is its own party's alone"(chain, { user, orchestrator, seller, stranger, plan, start }) {
    const id = await start(direct(seller, 10n));

    for (const other of [user, stranger]) {
      await refused(chain.release(other, id, 0, 10n), "NotAuthorized");
      await refused(chain.complete(other, id), "NotAuthorized");
    }
    for (const other of [orchestrator, stranger]) await refused(chain.cancel(other, id), "NotAuthorized");
    await refused(chain.create(stranger, plan([direct(seller, 1n)])), "NotAuthorized");
    assert.deepEqual(await chain.task(id), { status: OPEN, cost: 10n, spent: [0n] });
  },

  async "a cancelled task pays nothing more, even by a payment that was already signed"(chain, parties) {
    const { user, orchestrator, seller, start } = parties;
    const id = await start(x402(seller, 10n), direct(seller, 10n));
    const redeem = await chain.signPayment(orchestrator, id, 0, seller, 10n);

    await chain.cancel(user, id);
    await refused(redeem(), "PaymentRefused");
    await refused(chain.release(orchestrator, id, 1, 10n), "TaskNotOpen");
    await refused(chain.complete(orchestrator, id), "TaskNotOpen");
    await refused(chain.cancel(user, id), "TaskNotOpen");
    assert.deepEqual([await chain.account(user), (await chain.task(id)).status], [settled(0n), CANCELLED]);
  },

  async "a plan starts once, and not after it is revoked or past its deadline"(chain, parties) {
    const { user, orchestrator, seller, plan } = parties;
    const [used, revoked, late] = [1, 2, 3].map(() => plan([direct(seller, 10n)]));

    await chain.complete(orchestrator, await chain.create(orchestrator, used));
    await refused(chain.create(orchestrator, used), "NonceUsed");
    await chain.revoke(user, revoked.nonce);
    await refused(chain.create(orchestrator, revoked), "NonceUsed");
    await chain.advance(601);
    await refused(chain.create(orchestrator, late), "PlanExpired");
  },

  async "an orchestrator that is replaced finishes its tasks, and starts no more"(chain, parties) {
    const { user, orchestrator, seller, stranger, start } = parties;
    const id = await start(direct(seller, 10n));

    await chain.register(user, stranger);
    await refused(start(direct(seller, 10n)), "OrchestratorNotRegistered");
    await refused(chain.release(stranger, id, 0, 10n), "NotAuthorized");
    await chain.release(orchestrator, id, 0, 10n);
  },

  async "anyone ends a task that is stale, and not before half an hour"(chain, { user, seller, stranger, start }) {
    const id = await start(direct(seller, 10n));

    await chain.advance(1500);
    await refused(chain.force(stranger, id), "TaskNotStale");
    await chain.advance(300);
    await chain.force(stranger, id);
    assert.deepEqual([await chain.account(user), (await chain.task(id)).status], [settled(0n), STALE]);
  },

  async "a plan has 1 to 64 lines, each with a price and a payee that can be paid"(chain, parties) {
    const { user, orchestrator, seller, start } = parties;
    const lines = (count) => Array(count).fill(x402(seller, 1n));

    for (const count of [0, 65]) await refused(start(...lines(count)), "WrongLineCount");
    await refused(start(direct(seller, 0n)), "ZeroPrice");
    for (const payee of [chain.vault, chain.token]) await refused(start(direct(payee, 1n)), "InvalidPayee");

    const id = await start(...lines(64));
    await (await chain.signPayment(orchestrator, id, 63, seller, 1n))();
    await chain.complete(orchestrator, id);
    assert.deepEqual(await chain.account(user), settled(1n));
  },
};
