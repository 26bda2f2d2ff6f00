// Freighter, made to answer what Tallyrod's own wallet does: see docs/stellar.md.
import freighter from "@stellar/freighter-api";
import type { Provider, Wallet } from "../chain/wallets.ts";
import { prepare, submit } from "./rpc.ts";
import { fromBase64 } from "./xdr.ts";

/** Freighter's code for it, and EIP-1193's. */
const [DECLINED, REFUSED] = [-4, 4001];
/** What envelopeOf puts before the one operation, and after it. */
const [HEAD_BYTES, TAIL_BYTES] = [80, 8];

async function answered<T extends { error?: { code: number; message: string } }>(reply: Promise<T>): Promise<T> {
  const { error } = await reply;

  if (error) throw Object.assign(new Error(error.message), error.code === DECLINED && { code: REFUSED });
  return reply;
}

async function request(
  networkPassphrase: string,
  method: string,
  [first = "", second = ""]: string[],
): Promise<unknown> {
  const options = { networkPassphrase, address: first };

  switch (method) {
    case "eth_requestAccounts":
      return [(await answered(freighter.requestAccess())).address];
    case "eth_accounts":
      return [(await answered(freighter.getAddress())).address].filter((address) => address !== "");
    case "getNetwork":
      return { passphrase: (await answered(freighter.getNetwork())).networkPassphrase };
    case "stellar_signMessage":
      return (await answered(freighter.signMessage(second, options))).signedMessage;
    case "stellar_signAuthEntry":
      return (await answered(freighter.signAuthEntry(second, options))).signedAuthEntry;
    case "stellar_sendTransaction": {
      const prepared = await prepare(second, fromBase64(first).slice(HEAD_BYTES, -TAIL_BYTES));
      const signing = freighter.signTransaction(prepared, { networkPassphrase, address: second });

      return submit(networkPassphrase, (await answered(signing)).signedTxXdr);
    }
    default:
      throw new Error(`Freighter has no ${method}`);
  }
}

export async function findFreighter(passphrase: string): Promise<Wallet[]> {
  const provider: Provider = {
    request: ({ method, params = [] }) => request(passphrase, method, Object.values(params as object)),
  };

  return (await freighter.isConnected()).isConnected ? [{ id: "freighter", name: "Freighter", provider }] : [];
}
