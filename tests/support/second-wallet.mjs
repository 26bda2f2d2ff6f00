// A wallet that a test can configure, kill and tamper with, on a local chain that has its own.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { freePorts } from "./dev.mjs";
import { scratchFolder } from "./tallyrod.mjs";

export function editLedger(folder, statement) {
  const ledger = readdirSync(folder).find((name) => /^ledger-.*\.db$/.test(name));
  return execFileSync("sqlite3", ["-cmd", ".timeout 60000", join(folder, ledger), statement], { encoding: "utf8" });
}

/**
 * Serves the keys of some of the chain's accounts, which the test must then not use through the chain's own wallet.
 * The result stands in for `dev` as the owner, and `dev.stop` stops it.
 */
export async function startSecondWallet(dev, accounts, settings = {}) {
  const folder = scratchFolder();
  const listen = `127.0.0.1:${await freePorts()}`;
  const env = { TALLYROD_WALLET_DIR: folder, TALLYROD_WALLET_URL: `http://${listen}`, ...settings };

  mkdirSync(join(folder, "keys"));
  for (const file of ["owner-token", ...accounts.map((name) => `keys/${name}.json`)])
    copyFileSync(join(dev.folder, "wallet", file), join(folder, file));

  const wallet = {
    info: { ...dev.info, wallet_url: env.TALLYROD_WALLET_URL },
    sql: (statement) => editLedger(folder, statement),
    run: (name, args, options) => dev.run(name, args, { ...options, env }),
    json: (name, args, options) => dev.json(name, args, { ...options, env }),
    refusal: (name, args, options) => dev.refusal(name, args, { ...options, env }),
    /** Kills it, if it is running, and starts it with these flags. */
    async restart(...flags) {
      await wallet.process?.stop("SIGKILL");
      wallet.process = dev.start("owner", ["wallet", "serve", "--listen", listen, ...flags], { env });
      await wallet.process.logged(/is serving/);
    },
  };
  await wallet.restart();
  return wallet;
}
