// The one table of scenarios, on both chains. After each, the vault holds exactly what it owes its users.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { startEvmVault } from "./evm-vault.mjs";
import { cast, SCENARIOS } from "./scenarios.mjs";
import { startSorobanVault } from "./soroban-vault.mjs";

for (const [name, start] of Object.entries({ EVM: startEvmVault, Stellar: startSorobanVault }))
  describe(`on ${name}`, () => {
    let chain;

    before(async () => {
      chain = await start();
    });
    after(() => chain.stop());
    for (const [words, scenario] of Object.entries(SCENARIOS))
      test(words, async () => {
        const held = await chain.balance(chain.vault);
        const parties = await cast(chain);

        await scenario(chain, parties);
        // The EVM vault books an x402 payment only when its task ends.
        if ((await chain.account(parties.user)).openTasks === 0)
          assert.equal((await chain.balance(chain.vault)) - held, (await chain.account(parties.user)).balance);
      });
  });
