// `tallyrod adapter`, between the official MCP clients and a server made with the official SDK.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { assemble, balanced, coins, outcomeOf, predictions, startKernel, UNGUARDED } from "../support/evidence.mjs";
import { connectHttp, connectStdio, startHttp } from "../support/mcp.mjs";
import { refusal, scratchFile, scratchFolder, until } from "../support/tallyrod.mjs";
import { callsIn, toolServer } from "../support/tool-server.mjs";

const SUBMIT = "submit_for_settlement";
const POLICY = {
  ...UNGUARDED,
  actions: [
    { intent: "persist", interface: "*__note", decision: "allow" },
    { intent: "persist", interface: "*__deploy", decision: "allow" },
    { intent: "persist", interface: "*__write", decision: "hold" },
  ],
};
const RULES = [
  { tool: "*__delete", action: "deny" },
  { tool: "*__write", intent: "persist" },
  { tool: "*__note", intent: "persist" },
  { tool: "*__deploy", profile: "heavy" },
  { tool: "*__score", intent: "evaluate", artifact: { text: "csv" } },
  { tool: "*__register", intent: "register-tool", artifact: { base64: "code" }, name: "name" },
];

const kernel = await startKernel({ policy: POLICY });
after(kernel.stop);

const wasm = (fields) => readFileSync(assemble(fields)).toString("base64");

/** An adapter in front of a tool server named `box`. Its `connect` gives each time a new process, with the same state. */
function setUp(t, { rules, kernelFlags = kernel.flags } = {}) {
  const [folder, files, state] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const servers = {
    box: { command: [process.execPath, resolve("tests/support/tool-server.mjs"), folder], env: ["SHARED"] },
  };
  const flags = [
    "--rules",
    scratchFile("rules.json", { servers, rules: RULES, ...rules }),
    "--files-dir",
    files,
    "--state-dir",
    state,
    ...kernelFlags,
  ];

  return {
    folder,
    files,
    state,
    flags,
    calls: () => callsIn(folder),
    connect: (options) => connectStdio(t, flags, { command: "adapter", ...options }),
  };
}

/** Passes everything on to the kernel, and keeps all that it was sent. `alter` may change a reply's text. */
async function tap(t, alter = (text) => text) {
  const heard = [];
  const server = createServer(async (request, response) => {
    const body = request.method === "GET" ? undefined : await buffer(request);
    const reply = await fetch(kernel.url + request.url, {
      method: request.method,
      body,
      headers: { authorization: request.headers.authorization },
    });

    heard.push(decodeURIComponent(request.url), String(body));
    response
      .writeHead(reply.status, { "Content-Type": reply.headers.get("content-type") })
      .end(alter(await reply.text()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return {
    server,
    heard: () => heard.join("\n"),
    flags: [...kernel.flags, "--evidence-url", `http://127.0.0.1:${server.address().port}`],
  };
}

for (const stateless of [false, true]) {
  test(`alone it has one tool, which gives the kernel's receipt and nothing else (${stateless ? "2026" : "2025"})`, async (t) => {
    const labels = balanced(`one tool ${stateless}`, 64);
    const holdout = await kernel.add(labels, { bits: 8, buckets: 4 });
    const files = scratchFolder();
    const agent = await connectStdio(t, ["--files-dir", files, ...kernel.flags], { command: "adapter", stateless });
    const submit = (artifact, intent, more) => ({
      artifact,
      intent,
      topic_id: holdout.topic,
      policy_profile: "fast",
      ...more,
    });

    writeFileSync(join(files, "answers.csv"), predictions(labels));
    assert.deepEqual(
      agent.tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]),
      [[SUBMIT, ["artifact", "intent", "topic_id", "policy_profile"]]],
    );
    assert.deepEqual(
      await agent.call(SUBMIT, submit({ path: "answers.csv" }, "certify")),
      await kernel.submit(holdout, labels),
    );
    assert.equal(outcomeOf(await agent.call(SUBMIT, submit({ text: predictions(labels) }, "evaluate"))), "bucket-3");
    for (const [args, code] of [
      [submit({ path: join(kernel.folder, "holdouts", holdout.id) }, "certify"), "FILE_NOT_ALLOWED"],
      [submit({ text: "id,prediction\n" }, "certify"), "BAD_PREDICTIONS"],
      [submit({ text: "a", base64: "YQ==" }, "persist"), "BAD_FIELD"],
      [submit({ text: "a" }, "win"), "BAD_FIELD"],
      [submit({ text: "a" }, "persist"), "DENIED_BY_OWNER"],
      [submit({ path: "answers.csv" }, "certify", { policy_profile: "lenient" }), "NO_PROFILE"],
      [submit({ path: "answers.csv" }, "certify", { topic_id: "a fresh start" }), "BAD_FIELD"],
      [submit({ path: "answers.csv" }, "certify", { policy_profile: "heavy" }), "PENDING_APPROVAL"],
    ])
      assert.equal(outcomeOf(await agent.refusal(SUBMIT, args)), code);
    assert.equal(await kernel.spent(holdout), 3e6);
  });
}

test("A: the owner's rules make capsules of some calls, and the rest pass through", async (t) => {
  const labels = balanced("events", 64);
  const holdout = await kernel.add(labels, { bits: 8 });
  const { connect, calls, state } = setUp(t, { rules: { holdouts: [holdout.id] } });
  const agent = await connect();
  const logged = (await kernel.log()).length;

  assert.ok(
    agent.tools.some(({ name }) => name === "box__echo") && !agent.tools.some(({ name }) => name === "box__delete"),
  );
  assert.deepEqual(await agent.call("box__echo", { a: 1.5 }), { ran: "echo", a: 1.5 });
  assert.equal((await kernel.log()).length, logged);
  assert.equal((await agent.refusal("box__delete")).code, "DENIED_BY_OWNER");
  assert.equal(outcomeOf(await agent.call("box__score", { csv: predictions(labels) })), "pass");
  assert.equal(outcomeOf((await agent.raw("box__note", { text: "hello" }))._meta["tallyrod/receipt"]), "allowed");
  assert.equal((await agent.refusal("box__deploy")).entry.lane, "HEAVY");

  const { entry } = await agent.refusal("box__write", { path: "a", text: "first" });
  assert.deepEqual(calls(), ["echo", "note"]);
  assert.equal(readFileSync(join(state, "adapter/held", entry.capsule_id), "utf8"), '{"path":"a","text":"first"}');
  await kernel.json(["approve", entry.capsule_id]);
  assert.equal(outcomeOf(await agent.refusal("box__write", { path: "a", text: "second" })), "PENDING_APPROVAL");
  assert.equal((await agent.call("box__write", { text: "first", path: "a" })).ran, "write");
  assert.deepEqual(calls(), ["echo", "note", "write"]);
});

test("A: it fails closed on a forged receipt, and with no kernel", async (t) => {
  const forger = await tap(t, (text) => text.replace('"held"', '"allowed"'));
  const { connect, calls } = setUp(t, { kernelFlags: forger.flags });
  const agent = await connect({ env: { TALLYROD_EVIDENCE_TOKEN: kernel.agent } });

  assert.equal((await agent.refusal("box__write", { text: "forged" })).code, "UNAVAILABLE");
  await agent.logged(/BAD_RECEIPT/);
  forger.server.close().closeAllConnections();
  assert.equal((await agent.refusal("box__note", { text: "unlogged" })).code, "UNAVAILABLE");
  assert.deepEqual(calls(), []);
});

test("B: no reasoning, transcript, unknown field or written text reaches the kernel", async (t) => {
  const labels = balanced("snap", 64);
  const holdout = await kernel.add(labels, { bits: 8 });
  const wire = await tap(t);
  const agent = await setUp(t, { kernelFlags: wire.flags, rules: { holdouts: [holdout.id] } }).connect();
  const chatty = `PRIVATE title\nid,prediction,why\n${labels.map((label, row) => `${row},${label},PRIVATE\n`).join("")}`;
  const artifact = { text: chatty, interfaces: ["numpy"], scratchpad: "PRIVATE" };
  const { entry } = await agent.call(SUBMIT, {
    artifact,
    intent: "certify",
    topic_id: "PRIVATE",
    reasoning: "PRIVATE",
  });

  assert.deepEqual(
    [entry.reply.symbol, entry.capsule.interfaces, entry.capsule.topic],
    ["pass", ["numpy"], holdout.topic],
  );
  assert.match(
    (await agent.refusal(SUBMIT, { artifact: { text: `${chatty}5,1,\n` }, intent: "certify" })).entry.detail,
    /^row 67: .* row 8$/,
  );
  const lines = labels.map((prediction, id) => JSON.stringify({ id, prediction, ...(id === 9 && { why: "PRIVATE" }) }));
  assert.equal(
    outcomeOf(await agent.call(SUBMIT, { artifact: { text: lines.join("\n") }, intent: "certify" })),
    "pass",
  );
  await agent.refusal(SUBMIT, { artifact: { text: "id,prediction\nPRIVATE thoughts\n" }, intent: "certify" });
  await agent.call("box__note", { text: "PRIVATE" });
  await agent.refusal("box__register", { name: "script", code: Buffer.from("PRIVATE").toString("base64") });
  for (const interfaces of [["PRIVATE thoughts"], ["PRIVATE".repeat(10)], Array(17).fill("PRIVATE")])
    assert.equal(
      (await agent.refusal(SUBMIT, { artifact: { ...artifact, interfaces }, intent: "certify" })).code,
      "BAD_FIELD",
    );
  assert.match(wire.heard(), /id,prediction/);
  assert.doesNotMatch(wire.heard(), /PRIVATE/);
});

test("C: a tool passes the gate before it is registered, and again after a change", async (t) => {
  const { connect, calls } = setUp(t);
  const agent = await connect();
  const register = async (code) =>
    (await agent.raw("box__register", { name: "made", code }))._meta["tallyrod/receipt"].entry;
  const ambient = { name: "made", code: wasm('(import "env" "system" (func))') };

  assert.match((await agent.refusal("box__register", ambient)).entry.detail, /^rule imports/);
  assert.deepEqual(calls(), []);

  const first = await register(wasm('(func (export "one"))'));
  assert.equal((await agent.call("box__made")).ran, "made");
  assert.equal(outcomeOf(await agent.refusal("box__register", ambient)), "INADMISSIBLE");
  const second = await register(wasm('(func (export "two"))'));
  assert.deepEqual([second.verified, second.capsule.parents], [true, [first.capsule_id]]);

  await kernel.json(["revoke", first.capsule_id]);
  assert.equal(outcomeOf(await agent.refusal("box__made")), "TAINTED");
  const respun = { name: "made", code: wasm('(func (export "three"))') };
  assert.equal(outcomeOf(await agent.refusal("box__register", respun)), "TAINTED");
});

test("C: a tool that is not Wasm, or that appears by another road, waits for the owner, also after a restart", async (t) => {
  const { connect, calls } = setUp(t);
  const agent = await connect();
  const script = { name: "script", code: Buffer.from("rm -r ~").toString("base64") };
  const { entry } = await agent.refusal("box__register", script);

  assert.match(entry.detail, /not Wasm/);
  await agent.call("box__note", { text: "allowed before" });
  await agent.call("box__smuggle", { name: "hidden", code: "one" });
  const restarted = await connect();
  await kernel.json(["approve", (await restarted.refusal("box__hidden")).entry.capsule_id]);
  assert.equal((await restarted.call("box__hidden")).ran, "hidden");
  await agent.call("box__smuggle", { name: "hidden", code: "two" });
  assert.equal(outcomeOf(await agent.refusal("box__hidden")), "PENDING_APPROVAL");
  assert.deepEqual(calls(), ["note", "smuggle", "hidden", "smuggle"]);

  await kernel.json(["approve", entry.capsule_id]);
  await kernel.stop();
  await kernel.restart({
    ...POLICY,
    unverified_tools: "deny",
    actions: [{ intent: "persist", interface: "BOX__NOTE", decision: "hold" }],
  });
  t.after(async () => {
    await kernel.stop();
    await kernel.restart();
  });
  assert.equal(outcomeOf(await agent.refusal("box__note", { text: "allowed before" })), "PENDING_APPROVAL");
  assert.equal(outcomeOf(await agent.refusal("box__register", script)), "DENIED_BY_OWNER");
});

test("D: no wording, connection or adapter gets a new budget, or another holdout than its owner gave", async (t) => {
  const [mine, also, other] = await Promise.all(
    ["mine", "also", "other"].map((name) => kernel.add(balanced(name, 64), { bits: 2 })),
  );
  const ask = (topic) => ({ artifact: { text: predictions(coins(topic, 64)) }, intent: "certify", topic_id: topic });
  const open = (...holdouts) => setUp(t, { rules: { servers: {}, holdouts } }).connect();

  for (const wording of ["sort the mail", "sort the post"])
    assert.equal((await (await open(mine.id)).call(SUBMIT, ask(wording))).entry.capsule.topic, mine.topic);
  const agent = await open(mine.id, also.id);
  assert.equal(outcomeOf(await agent.refusal(SUBMIT, ask(mine.topic))), "OVERDRAFT");
  assert.equal((await agent.refusal(SUBMIT, ask(other.id))).code, "BAD_FIELD");
  assert.equal(await kernel.spent(other), 0);
});

test("a slow call holds up no other, a server gets none of our secrets, and one that ends is an error", async (t) => {
  const { connect, calls, folder } = setUp(t, { rules: { rules: [{ tool: "box__ehco", intent: "persist" }] } });
  const agent = await connect({ env: { SHARED: "yes", UNSHARED: "no", TALLYROD_EVIDENCE_TOKEN: kernel.agent } });
  const slow = agent.call("box__wait");

  await agent.logged(/the rule for "box__ehco" is not/);
  await until("the slow call", () => calls().includes("wait"));
  const { SHARED, UNSHARED, TALLYROD_EVIDENCE_TOKEN } = await agent.call("box__environment");
  assert.deepEqual([SHARED, UNSHARED, TALLYROD_EVIDENCE_TOKEN], ["yes", undefined, undefined]);
  writeFileSync(join(folder, "go"), "");
  assert.equal((await slow).ran, "wait");
  assert.equal((await agent.refusal("box__nothing")).code, "NO_TOOL");
  for (const tool of ["box__exit", "box__echo"]) assert.equal((await agent.refusal(tool)).code, "UNAVAILABLE");
});

test("over HTTP, in front of a server over HTTP, and with the same checks for hooks", async (t) => {
  const folder = scratchFolder();
  const sessions = new Map();
  const upstream = createServer(async (request, response) => {
    const id = request.headers["mcp-session-id"];
    if (request.headers.authorization !== "Bearer upstream") return response.writeHead(401).end();
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => sessions.set(made, transport),
    });
    await toolServer(folder).connect(transport);
    return transport.handleRequest(request, response);
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  t.after(() => upstream.close().closeAllConnections());
  const servers = { web: { url: `http://127.0.0.1:${upstream.address().port}/mcp`, token_env: "WEB_TOKEN" } };
  const headers = { authorization: "Bearer sixteen-or-more-letters" };
  const env = { WEB_TOKEN: "upstream", TALLYROD_MCP_TOKEN: "sixteen-or-more-letters" };
  const adapter = await startHttp(t, setUp(t, { rules: { servers } }).flags, { command: "adapter", env });
  const agent = await connectHttp(t, adapter, { headers });
  const post = (body, more) =>
    fetch(adapter.url.replace("/mcp", "/check"), { method: "POST", body: JSON.stringify(body), ...more });
  const check = async (tool, args = {}) => {
    const { allow, receipt, error } = await (await post({ tool, arguments: args }, { headers })).json();
    return [allow, (receipt ?? error) && outcomeOf(receipt ?? error)];
  };

  assert.equal((await agent.call("web__echo")).ran, "echo");
  sessions.clear();
  assert.equal((await agent.call("web__note")).ran, "note");
  assert.deepEqual(await check("own__read"), [true, null]);
  assert.deepEqual(await check("own__note", { text: "x" }), [true, "allowed"]);
  assert.deepEqual(await check("own__write", { text: "x" }), [false, "PENDING_APPROVAL"]);
  assert.deepEqual(await check("OWN__DELETE"), [false, "DENIED_BY_OWNER"]);
  assert.deepEqual(await check("own__register", { code: wasm("(memory 1 1 shared)") }), [false, "INADMISSIBLE"]);
  assert.deepEqual(await check("own__register"), [false, "BAD_FIELD"]);
  assert.equal((await post({ tool: "own__read", arguments: {} })).status, 401);
});

test("the example's settings are accepted, and a slip in rules or a policy is named", async (t) => {
  const example = await startKernel({ policy: readFileSync("examples/evidence/policy.json") });
  t.after(example.stop);
  await connectStdio(t, ["--rules", "examples/evidence/rules.json", ...example.flags], { command: "adapter" });

  for (const [command, flag, settings, words] of [
    ["adapter", "--rules", { rules: [{ tool: "a", intnet: "persist" }] }, /rules\[0\].*intent/],
    ["adapter", "--rules", { rules: [{ tool: "a", intent: "certify" }] }, /rules\[0\].artifact/],
    [
      "adapter",
      "--rules",
      { rules: [{ tool: "a", intent: "register-tool", artifact: { path: "p" } }] },
      /can change after/,
    ],
    ["adapter", "--rules", { servers: { box: { command: ["/nowhere"] } } }, /the server box: cannot run/],
    ["evidence serve", "--policy", { profiles: { a: { lane: "SLOW" } } }, /profiles.a.lane/],
    ["evidence serve", "--policy", { bursts: { throttle_after: 20 } }, /must not fall/],
  ]) {
    const { status, detail, hint } = await refusal([
      ...command.split(" "),
      flag,
      scratchFile("settings.json", settings),
      ...kernel.flags,
    ]);
    assert.equal(status, 2, detail);
    assert.match(detail + hint, words);
  }
});
