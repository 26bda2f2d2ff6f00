// What holds for every command: help, usage errors, --config, --json and what reaches a terminal.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { json, refusal, run, runOnTerminal, scratchFile, scratchFolder } from "../support/tallyrod.mjs";

const { commands } = await json(["--help"]);
const dev = await startDev();
after(dev.stop);

const clientConfig = dev.info.agents.client.config;
const post = (...flags) => dev.json("client", ["job", "post", "--reward", "1", ...flags]);

/** The arguments of an example, without its redirection or its choice of config. */
function argumentsOf(example) {
  const line = example.replace(/ > \S+$/, "").replace(/ --(as|config) \S+/, "");
  return [...line.matchAll(/"([^"]*)"|(\S+)/g)].map(([, quoted, word]) => quoted ?? word).slice(1);
}

test("the help lists every command", async () => {
  const groups = {
    dev: "fund",
    wallet: "init attach import export serve balance send trust audit sign-in",
    pact: "create list show check extend revoke freeze pending approve reject",
    job: "post list show accept deliver deliverable vote release finalize dispute challenge rule cancel refund withdraw",
    agent: "client provider evaluator watcher",
    gate: "earnings",
    store: "move",
    threshold: "id keygen",
    pay: "history channels close",
    registry: "publish remove search show feedback",
    vault: "deposit withdraw show register ledger recover",
    evidence: "serve show submit pending approve reject revoke unfreeze reveal log audit verify replay admit mark",
    "evidence holdout": "add list",
    task: "run list show output approve reject cancel",
  };
  const names = Object.entries(groups).flatMap(([group, verbs]) => verbs.split(" ").map((verb) => `${group} ${verb}`));
  const alone = ["init", "deploy", "doctor", "backup", "restore"];
  const { stdout } = await run(["--help"]);

  assert.deepEqual(
    commands.map(({ name }) => name).sort(),
    [
      "dev",
      "node",
      "mcp",
      "gate",
      "facilitator",
      "pay",
      "specialist",
      "adapter",
      "cosigner",
      ...alone,
      ...names,
    ].sort(),
  );
  for (const { usage } of commands) assert.ok(stdout.includes(`\n  ${usage} `), usage);
  assert.deepEqual(
    (await json(["help", "agent"])).commands.map(({ name }) => name),
    names.filter((name) => name.startsWith("agent ")),
  );
});

test("every command has help with an example, which is one JSON value under --json", async () => {
  for (const { name, example } of commands) {
    const { status, stdout, stderr } = await run([...name.split(" "), "--help"]);
    const help = await json([...name.split(" "), "--help"]);

    assert.deepEqual([status, stderr], [0, ""]);
    assert.ok(example.startsWith(`tallyrod ${name}`) && stdout.endsWith(`\nExample:\n  ${example}\n`), name);
    for (const { flag, short, variable } of [...help.options, ...help.connections, ...help.common])
      assert.ok(stdout.includes(`\n  ${short ? `${short}, ` : ""}${flag ?? variable} `), `${name} ${flag}`);
  }
});

// The usage is checked before the config is read, so an error about the config shows that the rest was accepted.
test("every command accepts its example, reads --config, and fails with one JSON value", async () => {
  const config = scratchFile("broken.json", "{");

  for (const { name, example } of commands) {
    const { status, code, detail } = await refusal([...argumentsOf(example), "--config", config]);
    assert.deepEqual([status, code], [2, "BAD_JSON"], `${name}: ${detail}`);
    assert.ok(detail.startsWith(config), detail);
  }
});

test("bad usage exits 2, and says what was probably meant", async () => {
  for (const [line, pattern] of [
    ["", /a command is needed/],
    ["job", /`job` needs a second word/],
    ["evidence holdout", /`evidence holdout` needs a third word/],
    ["evidence holdout ad", /did you mean `tallyrod evidence holdout add`/],
    ["job pots", /did you mean `tallyrod job post`/],
    ["job post --rewrad 1", /did you mean --reward/],
    ["job post --reward", /--reward needs a value/],
    ["job post --reward 1 --reward 2", /--reward is given twice/],
    ["job post --task x --reward 5 USDC", /does not expect "USDC"/],
    ["job post --wait=no", /--wait takes no value/],
    ["job list --reward 1", /`job list` has no option --reward/],
    ["job list --dir=", /--dir is empty/],
    ["job deliver 1", /needs ID FILE.*for example: tallyrod job deliver/],
    ["job vote 1 --approve --reject", /either --approve or --reject/],
  ]) {
    const { status, code, detail, hint } = await refusal(line.split(" ").filter(Boolean));
    assert.deepEqual([status, code], [2, "BAD_USAGE"], line);
    assert.match(`${detail} ${hint}`, pattern);
  }
});

test("a secret is refused as an argument, and not repeated", async () => {
  for (const flags of [["--pact-token", "hunter2"], ["--owner-token=hunter2"], ["--passphrase", "hunter2"]]) {
    const { status, stdout, stderr } = await dev.run("owner", ["wallet", "balance", ...flags, "--json"]);
    assert.equal(status, 2);
    assert.doesNotMatch(stdout + stderr, /hunter2/);
  }
  assert.match((await refusal(["job", "withdraw", "--pact-token", "x"])).hint, /TALLYROD_PACT_TOKEN/);
});

test("the exit status tells a failure, bad input, a denial and an outage apart, with the same words in both forms", async () => {
  const { nowhere } = dev;

  for (const [expected, args] of [
    [1, ["job", "show", "999"]],
    [2, ["job", "show", "first"]],
    [3, ["job", "post", "--task", "x", "--reward", "251"]],
    [5, ["job", "list", "--rpc-url", nowhere]],
  ]) {
    const { status, code, detail, hint } = await dev.refusal("client", args);
    const plain = await dev.run("client", args);

    assert.deepEqual([status, plain.status, plain.stdout], [expected, expected, ""]);
    assert.equal(
      plain.stderr.replace(/^An appeal would .*\n/, ""),
      `error: ${detail} (${code})\n${hint && `hint:  ${hint}\n`}`,
    );
  }
});

test("a job's JSON has the fields that scripts rely on", async () => {
  const posted = await post("--task", "x");

  for (const job of [posted, await dev.json("client", ["job", "show", posted.job_id])]) {
    assert.deepEqual([job.status, job.client, job.provider, job.reward], ["Funded", dev.address("client"), null, "1"]);
    assert.deepEqual(
      job.transactions.map(({ step }) => step),
      ["postJob"],
    );
    assert.equal((await dev.chain.getTransactionReceipt({ hash: job.transactions[0].hash })).status, "success");
  }
});

test("a service that is stopped prints one JSON value too", async () => {
  const flags = ["--listen", "127.0.0.1:0", "--state-dir", scratchFolder(), "--json"];
  const node = dev.start("owner", ["node", ...flags]);
  await node.logged(/http:\/\/127\.0\.0\.1/);
  const { status, stdout } = await node.stop();

  assert.deepEqual([status, JSON.parse(stdout)], [0, { status: "stopped" }]);
});

test("there is colour only on a terminal, and never under NO_COLOR", async () => {
  assert.ok(runOnTerminal(["nonsense"], { env: { NO_COLOR: "" } }).screen.startsWith("\x1b["));
  assert.ok(runOnTerminal(["nonsense"], { env: { NO_COLOR: "1" } }).screen.startsWith("error: "));
  assert.ok((await run(["nonsense"], { env: { NO_COLOR: "" } })).stderr.startsWith("error: "));
});

test("a stranger's control characters never reach the terminal, and a program still gets them exactly", async () => {
  const text = "a\x1b[2J\x07\r\x7f\u009b31m\u202eé";
  const spelled = /a\\u001b\[2J.*\\u007f\\u009b31m\\u202eé/i;
  const { job_id: id } = await post("--task", text, "--criteria", text, "--input", scratchFile(text, "x"));
  await dev.json("provider-a", ["job", "accept", id]);
  await dev.json("provider-a", ["job", "deliver", id, "-"], { input: text });
  await dev.json("evaluator-a", ["job", "vote", id, "--reject", "--reasons", text]);

  for (const args of [
    ["show", id],
    ["show", id, "--json"],
    ["deliverable", id],
    ["show", text],
    ["show", text, "--json"],
  ]) {
    const { screen } = runOnTerminal(["job", ...args, "--config", clientConfig], { env: { NO_COLOR: "1" } });
    assert.match(screen, spelled);
    assert.doesNotMatch(screen.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  }

  const { spec, votes } = await dev.json("client", ["job", "show", id]);
  const saved = join(scratchFolder(), "work");
  await dev.json("client", ["job", "deliverable", id, "--output", saved]);
  const { stdout } = await dev.run("client", ["job", "deliverable", id, "--output", "-"], { cwd: scratchFolder() });
  for (const got of [spec.task, spec.criteria, spec.input.name, votes[0].reasons, readFileSync(saved, "utf8"), stdout])
    assert.equal(got, text);
});
