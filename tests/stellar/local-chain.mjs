// `tallyrod dev --chain stellar` for a test, with the SDK to look at its chain, and agents to ask its wallet.
import { randomBytes } from "node:crypto";

import { Account, Asset, hash, Operation, TransactionBuilder, xdr } from "@stellar/stellar-sdk";
import { parseUnits } from "viem";
import { freePorts, startDev } from "../support/dev.mjs";
import { editLedger } from "../support/second-wallet.mjs";
import { connectStellar } from "../support/stellar.mjs";
import { json, scratchFolder } from "../support/tallyrod.mjs";
import { agentUnder } from "../support/wallet.mjs";
import { invocation, transferArgs } from "./soroban-vault.mjs";

export const units = (amount) => parseUnits(String(amount), 7);

export async function startStellarDev(options) {
  const dev = await startDev({ flags: ["--chain", "stellar"], ...options });
  const stellar = await connectStellar(dev.info.rpc_url);
  const { token } = dev.info;
  const transfer = (from, to, amount) => transferArgs({ address: from }, { address: to }, units(amount));
  const fund = (address, amount) => json(["dev", "fund", address, amount, "--dir", dev.folder]);

  /** `owner` is the local chain's wallet, or another. */
  async function agent(document, owner = dev) {
    const under = await agentUnder(owner, document);

    return {
      ...under,
      /** Asks for a signature over that tree, good for 100 ledgers unless `changes` says otherwise. */
      async authorize(root, { passphrase = stellar.passphrase, ledgers = 100, line } = {}) {
        const preimage = xdr.HashIdPreimage.envelopeTypeSorobanAuthorization(
          new xdr.HashIdPreimageSorobanAuthorization({
            networkId: hash(Buffer.from(passphrase)),
            nonce: new xdr.Int64(randomBytes(8).readBigInt64BE()),
            signatureExpirationLedger: (await stellar.server.getLatestLedger()).sequence + ledgers,
            invocation: root,
          }),
        );
        const reply = await under.rpc("stellar_signAuthEntry", [under.address, preimage.toXDR("base64"), line]);
        return { ...reply, digest: hash(preimage.toXDR()) };
      },
      call(contract, name, args, { auth, id } = {}) {
        const envelope = new TransactionBuilder(new Account(under.address, "0"), {
          fee: "0",
          networkPassphrase: "unused",
        })
          .addOperation(Operation.invokeContractFunction({ contract, function: name, args, auth }))
          .setTimeout(0)
          .build();
        return under.rpc("stellar_sendTransaction", [envelope.toXDR()], id && { "Idempotency-Key": id });
      },
      pay(to, amount, options) {
        return this.call(token.address, "transfer", transfer(under.address, to, amount), options);
      },
    };
  }

  return Object.assign(dev, {
    stellar,
    agent,
    fund,
    transfer,
    transferTree: (from, to, amount, inner) => invocation(token.address, "transfer", transfer(from, to, amount), inner),
    balance: (name) =>
      stellar.read(token.address, "balance", transfer(dev.address(name), token.address, 0).slice(0, 1)),
    /** An account that no wallet holds. */
    async outsider(amount) {
      const keypair = await stellar.account();

      await stellar.submit(keypair, Operation.changeTrust({ asset: new Asset(...token.asset.split(":")) }));
      if (amount) await fund(keypair.publicKey(), amount);
      return Object.assign(keypair, { address: keypair.publicKey() });
    },

    /** A wallet with the one account "buyer", which does not exist yet. It goes in place of `dev` as an owner. */
    async secondWallet(rpcUrl = dev.info.rpc_url) {
      const listen = `127.0.0.1:${await freePorts()}`;
      const env = { TALLYROD_WALLET_DIR: scratchFolder(), TALLYROD_WALLET_URL: `http://${listen}` };
      const wallet = {
        info: { ...dev.info, wallet_url: env.TALLYROD_WALLET_URL },
        json: (name, args, more) => dev.json(name, args, { ...more, env }),
        refusal: (name, args) => dev.refusal(name, args, { env }),
        sql: (statement) => editLedger(env.TALLYROD_WALLET_DIR, statement),
        async serve() {
          wallet.process = dev.start("owner", ["wallet", "serve", "--listen", listen, "--rpc-url", rpcUrl], { env });
          await wallet.process.logged(/is serving/);
        },
      };

      wallet.address = (
        await wallet.json("owner", ["wallet", "init", "--chain", "stellar", "--account", "buyer"])
      ).address;
      await wallet.serve();
      return wallet;
    },
  });
}
