// `tallyrod dev --threshold`: 2-of-2 keys for every account of the local chain.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { freePorts, startDev } from "../support/dev.mjs";
import { executable, refusal, run, scratchFolder } from "../support/tallyrod.mjs";

test("the demo pays a provider on split keys, and the folder keeps them", async () => {
  const folder = join(scratchFolder(), "dev");
  const { status, stdout, stderr } = await run([
    ...["dev", "--threshold", "--demo", "--once", "--json"],
    ...["--dir", folder, "--port", await freePorts()],
  ]);

  assert.equal(status, 0, stderr);
  assert.equal(JSON.parse(stdout).jobs[0].status, "Completed");
  assert.match(stderr, /safe prime 1 of 4.*safe prime 4 of 4.*Proving.*Drawing the shares/s);
  for (const name of readdirSync(join(folder, "wallet/keys"))) {
    const [ours, theirs] = ["wallet", "cosigner"].map((side) =>
      JSON.parse(readFileSync(join(folder, side, "keys", name))),
    );

    assert.deepEqual([ours.signer, ours.parties.length, ours.address], ["threshold", 2, theirs.address]);
  }

  const dev = await startDev({ folder });
  const { pacts } = await dev.json("owner", ["pact", "list"]);
  const theirs = JSON.parse((await run(["pact", "list", "--json", "--config", dev.info.cosigner_config])).stdout).pacts;
  await dev.stop();
  assert.equal(theirs.length, pacts.length);
  assert.equal(theirs.find(({ name }) => name === "client").spent, "5.3");
});

test("a folder whose keys are whole is not split", async () => {
  const dev = await startDev();

  await dev.stop();
  assert.equal(
    (await refusal(["dev", "--threshold", "--dir", dev.folder, "--port", await freePorts()])).code,
    "KEYS_ARE_WHOLE",
  );
});

test("without the Rust program, only threshold keys are refused", async () => {
  const [bare, folder] = [scratchFolder(), join(scratchFolder(), "dev")];
  const options = { under: ["sh", "-c", `exec ${bare}/tallyrod "$@"`] };
  const dev = ["dev", "--demo", "--once", "--dir", folder, "--port", await freePorts()];

  copyFileSync(executable, join(bare, "tallyrod"));
  symlinkSync(join(dirname(executable), "anvil"), join(bare, "anvil"));
  assert.equal((await refusal([...dev, "--threshold"], options)).code, "NO_THRESHOLD_ENGINE");
  assert.equal((await run(dev, options)).status, 0);
});
