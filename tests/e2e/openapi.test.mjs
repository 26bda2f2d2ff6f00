// Schemathesis, against the document that the node serves, on a node that has jobs in every state.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { marketOn } from "../support/market.mjs";
import { strangerAt } from "../support/rest.mjs";
import { scratchFile, scratchFolder } from "../support/tallyrod.mjs";

const dev = await startDev();
const market = marketOn(dev);
after(dev.stop);

const SEED = process.env.TEST_SEED ?? "1";
// No schema can say that a checksum or a signature is right, or that an input has been uploaded. And amounts and
// counts are read in more forms than the one that the document gives.
const NOT_CHECKED = "positive_data_acceptance,negative_data_rejection";

async function fillNode() {
  const stranger = await strangerAt(dev.info.node_url, dev.info.rpc_url);
  const appealed = await market.decide(await market.submitted(), "--reject");

  await market.step("provider-a", "dispute", appealed);
  await market.step("client", "release", await market.submitted());
  await market.decide(await market.submitted(), "--approve");
  await market.submitted();
  await market.accepted();
  await market.post();
  await stranger.call("/marketplace/register", { body: await stranger.registration("provider", "stranger") });
  await stranger.call("/trigger", { body: { task: "Anything", reward: "1" } });
}

/** Resolves to its report. `parameters` are lines of TOML. */
async function schemathesis(flags, parameters = "") {
  const { node_token } = JSON.parse(readFileSync(dev.info.owner_config, "utf8"));
  // Random ids alone would hardly ever get past a 404.
  const config = scratchFile(
    "schemathesis.toml",
    `dictionaries.ids.values = [1, 2, 3, 4, 5, 6]
     auth.openapi.nodeToken.bearer = "${node_token}"
     [parameters]
     "path.id" = { dictionary = "ids", probability = 0.8 }
     ${parameters}`,
  );
  const options = ["--seed", SEED, "--max-examples", "25", "--exclude-checks", NOT_CHECKED, "--no-color", ...flags];
  const args = ["--config-file", config, "run", `${dev.info.node_url}/openapi.json`, ...options];
  const { failed, report } = await new Promise((done) =>
    execFile(resolve("build/schemathesis"), args, { cwd: scratchFolder() }, (failed, stdout, stderr) =>
      done({ failed, report: stdout + stderr }),
    ),
  );

  assert.ok(!failed, report);
  return report;
}

await fillNode();

test("Schemathesis finds no server error, and no reply that differs from /openapi.json", async (t) => {
  await market.agent(t, "client");
  // A stream need not end, so other tests check those routes.
  const report = await schemathesis(["--exclude-path-regex", "/events$"]);

  assert.match(report, /Tested: 47\b/);
  t.diagnostic(report.match(/\d+ generated.*/)[0]);
});

test("nor does it when it is given real parties, with which more of its calldata requests succeed", async (t) => {
  const [party, member] = [dev.address("provider-b"), dev.address("evaluator-a")];
  const parameters = `client_address = "${party}"\nprovider_address = "${party}"\ncommittee = "${member}"\nreward = "5"`;
  const report = await schemathesis(["--include-path-regex", "calldata$", "--phases", "fuzzing"], parameters);

  t.diagnostic(report.match(/\d+ generated.*/)[0]);
});
