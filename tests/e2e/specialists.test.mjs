// The local chain's five specialists, the example plan, the same through MCP, and the manual's own agent.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { startDev } from "../support/dev.mjs";
import { startUpstream } from "../support/gate.mjs";
import { configOf, connectStdio, unfence } from "../support/mcp.mjs";
import { KEY, startModelServer } from "../support/model-server.mjs";
import { refusal, run, scratchFile } from "../support/tallyrod.mjs";
import { deskOn, statusesOf } from "../support/tasks.mjs";

const dev = await startDev({ specialists: true });
const desk = deskOn(dev);
after(dev.stop);

const EXAMPLE = "examples/plans/report.json";
const work = (name, request, ...flags) =>
  run(["specialist", name, "--dir", dev.folder, ...flags], { input: JSON.stringify(request) });
const result = async (...args) => JSON.parse((await work(...args)).stdout);

test("the example plan runs on four specialists, with no model", async () => {
  const audit = await desk.audit();
  const ran = await desk.json("task", "run", "--plan", EXAMPLE, "--budget", "1", "--approve", "--wait");
  const task = await audit(ran);

  assert.deepEqual([ran.status, ran.spent, ran.refunded], ["Completed", task.spent, task.refunded]);
  assert.deepEqual(
    task.steps.map(({ lines }) => [lines[0].agent, lines[0].kind]),
    [
      ["oracle", "x402"],
      ["reader", "x402"],
      ["analyst", "session"],
      ["reporter", "x402"],
    ].map(([name, kind]) => [dev.address(name), kind]),
  );
  assert.match(
    task.steps[3].output,
    /^# The chain, and tally sticks\n.*\*\*chain_id\*\*: 31337.*recorded a debt as notches.*most often tally/s,
  );
  assert.equal(Number(task.steps[2].lines[0].spent), (2 * task.steps[2].output.trim().split("\n").length) / 1000);
});

test("a step that fails leaves the rest of the example unpaid", async () => {
  const plan = JSON.parse(readFileSync(EXAMPLE, "utf8"));
  plan.steps[1].input.url = "/missing.html";
  const audit = await desk.audit();

  const task = await audit(await desk.begin(plan.steps));
  assert.deepEqual(statusesOf(task), { chain: "Completed", web: "Failed", analysis: "Skipped", report: "Skipped" });
  assert.deepEqual([task.status, task.spent, task.refunded], ["Partial", "0.02", "0.12"]);
});

test("the oracle gives what the chain has", async () => {
  const { balances, blocks } = await result("oracle", { addresses: [dev.address("client")], blocks: 2 });
  const { number, baseFeePerGas } = await dev.chain.getBlock({ blockNumber: BigInt(blocks[0].number) });

  assert.equal(balances[0].token, "1000.00 USDC");
  assert.deepEqual(
    [Math.round(blocks[0].base_fee_gwei * 1e9), blocks[1].number],
    [Number(baseFeePerGas), Number(number) - 1],
  );
});

test("the readers take a page's words, the deep one follows its links, and both keep to the guard", async (t) => {
  const site = await startUpstream(t, ({ url }, response) =>
    response.setHeader("Content-Type", "text/html").end(
      url === "/a/next?x=1&y=2"
        ? "<p>Second.</p>"
        : `<title>T &amp; U</title><STYLE>p{}</STYLE><!-- <p>no</p> --><h1>Menu</h1><p>One   <b>bold</b>\nword.</p><script>x<y</script>
           <a href='next?x=1&amp;y=2#top'></a><A HREF="#here"></A><a href=${dev.info.pages_url}/index.html></a><a href="mailto:a@b"></a><p`,
    ),
  );
  const request = { url: `${site.url}/a/first` };

  assert.deepEqual(await result("reader", request), {
    summary: "One bold word.",
    pages: [{ url: request.url, title: "T & U", text: "Menu\nOne bold word." }],
  });
  assert.equal((await result("deep-reader", request)).summary, "One bold word. Second.");
  const guarded = ["specialist", "reader", "--dir", dev.folder, "--allow-ips", "192.0.2.0/24"];
  assert.equal((await refusal(guarded, { input: JSON.stringify(request) })).code, "ADDRESS_NOT_ALLOWED");
});

test("the reporter writes a stranger's text as text", async () => {
  const { stdout } = await work("reporter", {
    results: { sum: 0.1 + 0.2, found: { rows: [{ name: "a|b", link: "[x](y)<img>" }] } },
  });

  assert.ok(stdout.includes("| a\\|b | \\[x\\](y)\\<img\\> |"), stdout);
});

test("given a model, the local chain's specialists and its node all use it", async (t) => {
  const model = await startModelServer(t, ({ system }) => ({
    text: /You rate/.test(system) ? '{"rating":5}' : "By the model.",
  }));
  const thinking = await startDev({
    specialists: true,
    flags: ["--no-agents", "--model", "test", "--model-url", model.url],
    env: { TALLYROD_MODEL_KEY: KEY },
  });
  t.after(thinking.stop);

  const task = await thinking.json("user", ["task", "run", "--plan", EXAMPLE, "--budget", "1", "--approve", "--wait"]);
  for (const { output, rating } of task.steps) assert.deepEqual([output.includes("By the model."), rating], [true, 5]);
});

test("the manual's ten lines make an agent that a task can hire", async (t) => {
  const [, script] = readFileSync("docs/specialists.md", "utf8").match(
    /## A paid agent in ten lines.*?```sh\n(.*?)```/s,
  );
  const [, name, program, command] = script.match(/^cat > (\S+) <<'EOF'\n(.*)EOF\ntallyrod (.*)$/s);
  assert.ok(script.trim().split("\n").length <= 10);
  const words = command
    .replaceAll("\\\n", " ")
    .match(/"[^"]*"|\S+/g)
    .map((word) => word.replaceAll('"', ""));
  const gate = dev.start("seller", [...words, "--listen", "127.0.0.1:0"], {
    cwd: scratchFile(name, program).slice(0, -name.length),
  });
  t.after(() => gate.stop());
  await gate.logged(/is in the registry/);

  const task = await desk.settled(
    await desk.begin([{ id: "count", capabilities: ["word-count"], action: "Count", input: { text: "a b c" } }]),
  );
  assert.deepEqual(JSON.parse(task.steps[0].output), { words: 3 });
});

test("through MCP, a model searches, plans, approves, reads and cancels", async (t) => {
  const model = await connectStdio(t, configOf(dev, "user"));
  const plan = readFileSync(EXAMPLE, "utf8");

  const first = await model.call("search_agents", { capability: "web-read", limit: 1 });
  const second = await model.call("search_agents", { capability: "web-read", cursor: first.next_cursor });
  assert.deepEqual(
    [first, second].map(({ agents }) => JSON.parse(unfence(agents[0].about)).name),
    ["Quick reader", "Deep reader"],
  );
  const before = await model.call("vault_balance");
  const { task_id, status } = await model.call("plan_task", { plan, budget: "1", request_id: "a" });
  assert.deepEqual([status, await model.call("vault_balance")], ["AwaitingApproval", before]);
  await model.call("approve_task", { task_id });
  const task = await model.call("get_task", { task_id });
  assert.equal(task.status, "Completed");
  assert.equal((await model.call("approve_task", { task_id })).spent, task.spent);
  assert.match(unfence((await model.call("get_task_output", { task_id, step: "report" })).text), /^# The chain/);

  const unwanted = await model.call("plan_task", { plan, budget: "1" });
  assert.equal((await model.call("cancel_task", { task_id: unwanted.task_id })).status, "Cancelled");
  assert.deepEqual(
    (await model.call("list_tasks")).tasks.slice(0, 2).map((each) => each.status),
    ["Cancelled", "Completed"],
  );
  const { faults } = await model.refusal("plan_task", { plan, budget: "0.01" });
  assert.equal(JSON.parse(unfence(faults)).at(-1).code, "OVER_BUDGET");
});
