// mppx's check of a voucher's signature, alone. It has sessions only for the Tempo chain, whose vouchers are the same
// EIP-712 data in another domain. `Session` is its present one, and `SessionLegacy` its earlier, which is faster.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { Session, SessionLegacy } from "mppx/tempo";
import { createClient, custom, toHex } from "viem";

export const VERSIONS = { present: Session.Precompile.Voucher, legacy: SessionLegacy.Session.Voucher };

/** Resolves to a function that checks them all, and resolves to each one's milliseconds. */
export async function prepareVouchers({ signVoucher, verifyVoucher }, accounts, count, contract, chainId) {
  const client = createClient({ transport: custom({ request: assert.fail }) });
  const signed = [];

  while (signed.length < count) {
    const account = accounts[signed.length % accounts.length];
    const message = { channelId: toHex(randomBytes(32)), cumulativeAmount: BigInt(signed.length + 1) };
    const signature = await signVoucher(client, account, message, contract, chainId);

    signed.push([{ ...message, signature }, account.address]);
  }
  return async () => {
    const latencies = [];

    for (const [voucher, signer] of signed) {
      const started = performance.now();
      assert.ok(await verifyVoucher(contract, chainId, voucher, signer));
      latencies.push(performance.now() - started);
    }
    return latencies;
  };
}
