// Bad input gets a message that names the cause, and the right exit status, before anything is sent or charged.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { refusal, scratchFile, scratchFolder } from "../support/tallyrod.mjs";
import { randomAddress } from "../support/wallet.mjs";

const dev = await startDev();
after(dev.stop);

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const network = readJson(dev.info.network);
const [a, b, c] = ["a", "b", "c"].map((letter) => dev.address(`evaluator-${letter}`));
const post = (...flags) => ["job", "post", "--task", "x", ...flags];
const postOne = (...flags) => post("--reward", "1", ...flags);
const postJob = async (...flags) => (await dev.json("client", postOne(...flags))).job_id;

async function traces() {
  const { pacts } = await dev.json("owner", ["pact", "list"]);
  return {
    block: await dev.chain.getBlockNumber(),
    balances: await Promise.all([...Object.keys(dev.info.agents), "escrow", "arbiter"].map(dev.balance)),
    spent: pacts.map(({ spent }) => spent ?? assert.fail("a Pact has no spent amount")),
  };
}

/** Each case is `[args, code, pattern of the detail, account]`, and must leave no trace on the chain or in a Pact. */
async function assertRefused(expectedStatus, cases) {
  const before = await traces();

  for (const [args, expectedCode, pattern, account = "client"] of cases) {
    const { status, code, detail } = await (args.includes("--config") ? refusal(args) : dev.refusal(account, args));
    assert.deepEqual([status, code], [expectedStatus, expectedCode], `${args.join(" ")}: ${detail}`);
    assert.match(detail, pattern);
  }
  assert.deepEqual(await traces(), before);
}

test("an amount is read as people write it", async () => {
  for (const [written, units] of [
    ["$0.02", 20_000n],
    ["5 USDC", 5_000_000n],
    [" .5usdc ", 500_000n],
    ["0.000001", 1n],
  ]) {
    const before = await dev.balance("escrow");
    await dev.json("client", post("--reward", written));
    assert.equal((await dev.balance("escrow")) - before, units, written);
  }
});

test("a bad amount is refused", () =>
  assertRefused(2, [
    [post("--reward", "1,500"), "BAD_AMOUNT", /^--reward: .*"1,500".*comma/],
    [post("--reward", "-5"), "BAD_AMOUNT", /negative/],
    [post("--reward", "0.0000001"), "BAD_AMOUNT", /decimal/],
    [post("--reward", "5 ETH"), "BAD_AMOUNT", /USDC/],
    [post("--reward", "0"), "BAD_AMOUNT", /reward must be more than zero/],
    [post("--reward", `1${"0".repeat(24)}`), "BAD_AMOUNT", /over the escrow's limit/],
    [postOne("--fee", "0.200001"), "BAD_AMOUNT", /limit of 0\.20 USDC, a fifth/],
    [postOne("--bond", "1e3"), "BAD_AMOUNT", /^--bond: /],
    [post(), "MISSING_OPTION", /--reward/],
    [["dev", "fund", "client", "0", "--dir", dev.folder], "BAD_AMOUNT", /more than zero/],
    [["dev", "fund", "client", "-5", "--dir", dev.folder], "BAD_AMOUNT", /negative/],
  ]));

test("an address may be in either case, but mixed case must pass its checksum", async () => {
  const [upper, lower] = [`0x${a.slice(2).toUpperCase()}`, b.toLowerCase()];
  const { terms } = await dev.json("client", postOne("--committee", `${upper}, ${lower},${c}`));
  const mistyped = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAeD";

  assert.deepEqual(terms.committee, [a, b, c]);
  await assertRefused(2, [
    [postOne("--committee", `${a},${mistyped},${c}`), "BAD_ADDRESS", /^--committee\[1\]: .*checksum/],
    [postOne("--committee", a.slice(0, -1)), "BAD_ADDRESS", /39 digits/],
    [postOne("--providers", a.slice(2)), "BAD_ADDRESS", /does not start with 0x/],
    [["wallet", "balance", mistyped], "BAD_ADDRESS", /checksum/],
    [["dev", "fund", mistyped, "5", "--dir", dev.folder], "BAD_ADDRESS", /checksum/],
    [["dev", "fund", `0x${"0".repeat(40)}`, "5", "--dir", dev.folder], "BAD_ADDRESS", /zero address/],
    [["dev", "fund", "clint", "5", "--dir", dev.folder], "UNKNOWN_ACCOUNT", /"clint"/],
  ]);
});

test("a bad committee is refused", () =>
  assertRefused(
    2,
    [
      [["--committee", ""], /not 0/],
      [["--committee", `${a},${b}`], /1, 3, 5 or 7 members, not 2/],
      [["--committee", `${a},${b},${a.toLowerCase()}`], /listed twice/],
      [["--committee", dev.address("client")], /is the client/],
      [["--committee", Array.from({ length: 9 }, randomAddress).join()], /9 is over the limit of 7/],
      [["--quorum", "1"], /from 2 to 3, not 1/],
      [["--quorum", "4"], /from 2 to 3, not 4/],
    ].map(([flags, pattern]) => [postOne(...flags), "BAD_COMMITTEE", pattern]),
  ));

test("a bad window is refused", () =>
  assertRefused(2, [
    [postOne("--deadline", "90"), "BAD_DURATION", /^--deadline: .*unit/],
    [postOne("--deadline", "0s"), "BAD_WINDOW", /deadline is 0s/],
    [postOne("--delivery-window", "4s"), "BAD_WINDOW", /delivery window is 4s.*from 5s/],
    [postOne("--voting-window", "366d"), "BAD_WINDOW", /voting window is 366d.*to 365d/],
    [postOne("--dispute-window", "1s"), "BAD_WINDOW", /dispute window is 1s.*from 2s/],
  ]));

test("a file that cannot be used is refused, by its name", () => {
  const huge = scratchFile("huge.bin", "");
  const withTask = (path) => ["job", "post", "--reward", "1", "--task-file", path];
  truncateSync(huge, 256 * 2 ** 20 + 1);

  return assertRefused(2, [
    [postOne("--input", "missing.csv"), "FILE_NOT_FOUND", /missing\.csv/],
    [postOne("--input", scratchFolder()), "FILE_UNREADABLE", /tallyrod-test-.*(folder|directory)/],
    [postOne("--input", huge), "FILE_TOO_LARGE", /huge\.bin.*256 MiB/],
    [withTask(scratchFile("blank.txt", " \r\n")), "BAD_SPEC", /the task is empty/],
    [withTask(scratchFile("old.txt", Buffer.from("one\ncafé", "latin1"))), "BAD_TEXT", /old\.txt: line 2 .*UTF-8/],
    [withTask(scratchFile("long.txt", "x".repeat(600_000))), "SPEC_TOO_LARGE", /limit of 524288/],
    [["job", "deliver", "1", "missing.gz"], "FILE_NOT_FOUND", /missing\.gz/, "provider-a"],
    [["pact", "create", scratchFile("pact.json", "[]")], "BAD_FIELD", /pact\.json: expected an object/, "owner"],
  ]);
});

test("a bad config file is refused, with the line or the key", () => {
  const settings = readJson(dev.info.agents.client.config);
  const using = (contents) => postOne("--config", scratchFile("my.json", contents));

  return assertRefused(2, [
    [postOne("--config", "missing.json"), "FILE_NOT_FOUND", /missing\.json/],
    [using('{\n  "quorum": 2,\n}'), "BAD_JSON", /my\.json: line 2, .*trailing comma/],
    [using('{"quorum": 2,\n"quorum": 3}'), "BAD_JSON", /my\.json: line 2, .*duplicate/],
    [using({ ...settings, quorom: 3 }), "BAD_FIELD", /my\.json: unknown key "quorom"; did you mean "quorum"/],
    [using("```json\n{}\n```"), "BAD_JSON", /my\.json: line 1, .*Markdown fence/],
    [using('{\n\u00a0"quorum": 2}'), "BAD_JSON", /my\.json: line 2, .*no-break space/],
    [using({ ...settings, quorum: null }), "BAD_FIELD", /my\.json: quorum is null/],
    [using({ ...settings, committee: 3 }), "BAD_FIELD", /my\.json: committee: expected a list/],
    [using({ ...settings, wallet_url: "localhost" }), "BAD_URL", /my\.json: wallet_url: /],
    [using({ ...settings, pact_token: undefined }), "MISSING_SETTING", /pact_token/],
    [using({ ...settings, network: undefined }), "MISSING_SETTING", /no network file/],
  ]);
});

test("a network file that is malformed, or does not match the chain, is refused", () => {
  const using = (contents) => postOne("--network", scratchFile("net.json", contents));
  const token = (change) => using({ ...network, token: { ...network.token, ...change } });
  const contracts = (change) => using({ ...network, contracts: { ...network.contracts, ...change } });

  return assertRefused(2, [
    [using("{\n\n  // ours\n}"), "BAD_JSON", /net\.json: line 3, .*comment/],
    [using({ ...network, confirmation: 9 }), "BAD_FIELD", /net\.json: .*did you mean "confirmations"/],
    [using({ ...network, confirmations: null }), "BAD_FIELD", /net\.json: confirmations: expected/],
    [token({ decimals: [6] }), "BAD_FIELD", /net\.json: token\.decimals: expected/],
    [using({ ...network, chain_id: 8453 }), "WRONG_CHAIN", /serves chain 31337.*on chain 8453/],
    [token({ decimals: 18 }), "WRONG_TOKEN", /has 6 decimals.*says 18/],
    [token({ symbol: "EURC" }), "WRONG_TOKEN", /symbol is "USDC".*says "EURC"/],
    [token({ version: "1" }), "WRONG_TOKEN", /domain.*version "1"/],
    [token({ address: randomAddress() }), "WRONG_TOKEN", /the escrow holds the token/],
    [contracts({ escrow: randomAddress() }), "NO_CONTRACT", /escrow: there is no contract at/],
    [contracts({ arbiter: randomAddress() }), "NO_CONTRACT", /no arbiter at/],
    [contracts({ arbiter: network.token.address }), "NO_CONTRACT", /no arbiter at/],
  ]);
});

test("a chain, node or wallet that cannot be reached is named", async () => {
  const { nowhere } = dev;

  await assertRefused(5, [
    [postOne("--rpc-url", nowhere), "UNREACHABLE", RegExp(`the chain at ${nowhere}`)],
    [postOne("--node-url", nowhere), "UNREACHABLE", RegExp(`the node at ${nowhere}`)],
    [postOne("--wallet-url", nowhere), "UNREACHABLE", RegExp(`the wallet at ${nowhere}`)],
    [["pact", "list", "--wallet-url", nowhere], "UNREACHABLE", RegExp(`the wallet at ${nowhere}`), "owner"],
  ]);
});

test("too little token or gas is found before anything is signed", async (t) => {
  const id = await postJob("--bond", "101");
  const address = dev.address("client");
  const value = await dev.chain.getBalance({ address });

  await assertRefused(1, [
    [post("--reward", "900", "--fee", "150"), "NOT_ENOUGH_TOKEN", /has 9\d\d\.\d+ USDC, but needs 1050\.00 USDC/],
    [["job", "accept", id], "NOT_ENOUGH_TOKEN", /has 100\.00 USDC, but needs 101\.00 USDC/, "provider-b"],
  ]);
  await dev.chain.setBalance({ address, value: 1n });
  t.after(() => dev.chain.setBalance({ address, value }));
  await assertRefused(1, [
    [postOne(), "NOT_ENOUGH_GAS", /for gas/],
    [["job", "cancel", id], "NOT_ENOUGH_GAS", /for gas/],
  ]);
});

test("what a Pact denies is not sent or charged", () =>
  assertRefused(3, [[post("--reward", "250.000001"), "TRANSFER_LIMIT_EXCEEDED", /limit of 250\.00 USDC/]]));

test("every job command says when there is no such job", async () => {
  const steps = ["show", "accept", "deliverable", "release", "finalize", "dispute", "cancel", "refund"];

  await assertRefused(
    1,
    [...steps.map((step) => [step]), ["deliver", "README.md"], ["vote", "--approve"], ["rule", "--pay"]].map(
      ([step, ...rest]) => [["job", step, "999", ...rest], "JOB_NOT_FOUND", /there is no job 999/],
    ),
  );
  await assertRefused(2, [[["job", "show", "1.5"], "BAD_NUMBER", /the job's id/]]);
});

test("a step at the wrong time, or by the wrong party, is refused", async () => {
  const id = await postJob("--dispute-window", "1h");
  const step = (verb, ...rest) => ["job", verb, id, ...rest];

  await assertRefused(1, [
    [step("accept"), "WRONG_PARTY", /being its client/],
    [step("cancel"), "WRONG_PARTY", /only the client/, "provider-a"],
    [step("refund"), "TOO_EARLY", /deadline/],
    [step("release"), "WRONG_STATUS", /it is Funded/],
    [step("deliverable"), "NOT_DELIVERED", /is Funded/],
    [step("vote", "--approve"), "WRONG_STATUS", /it is Funded/, "evaluator-a"],
  ]);
  await dev.json("provider-a", step("accept"));
  await assertRefused(1, [
    [step("accept"), "WRONG_STATUS", /it is Accepted/, "provider-b"],
    [step("deliver", "README.md"), "WRONG_PARTY", /only the provider/, "provider-b"],
  ]);
  await dev.json("provider-a", step("deliver", "README.md"));
  await dev.json("evaluator-a", step("vote", "--approve"));
  await assertRefused(1, [
    [step("vote", "--reject"), "ALREADY_VOTED", /already voted/, "evaluator-a"],
    [step("vote", "--approve"), "WRONG_PARTY", /not on the committee/, "provider-a"],
    [step("cancel"), "WRONG_STATUS", /it is Submitted/],
    [step("refund"), "WRONG_STATUS", /it is Submitted/],
  ]);
  await dev.json("evaluator-b", step("vote", "--approve"));
  await assertRefused(1, [
    [step("finalize"), "TOO_EARLY", /runs for another/, "watcher"],
    [step("dispute"), "WRONG_PARTY", /only the/, "provider-a"],
    [step("rule", "--pay"), "WRONG_STATUS", /it is Resolved/, "panel-a"],
  ]);
  await dev.warp(3601);
  await assertRefused(1, [[step("dispute"), "TOO_LATE", /ended at/]]);
});
