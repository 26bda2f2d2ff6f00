// The node's index and routes, behind a chain that is hard to read and in front of callers who send rubbish.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { keccak256, numberToHex, parseSignature, serializeSignature, toHex, zeroHash } from "viem";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { startDev } from "../support/dev.mjs";
import { ask, escrowDomain, marketOn, voteTypedData, WORK } from "../support/market.mjs";
import { outsiderOn } from "../support/outsider.mjs";
import { startProxy } from "../support/proxy.mjs";
import { until } from "../support/tallyrod.mjs";

const dev = await startDev();
const market = marketOn(dev);
const outsider = await outsiderOn(dev);

after(dev.stop);

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
const DECLINES_PER_JOB_MAX = 64;

// Something for an index to hold: a job that was paid, one that was rejected, and one that is still open.
await market.settle(await market.decide(await market.submitted(), "--approve"));
await market.settle(await market.decide(await market.submitted(), "--reject"));
await market.post();

async function listPages(nodeUrl, query = "") {
  const pages = [];
  for (let before = ""; before !== null; ) {
    const { body } = await ask(`${nodeUrl}/marketplace/jobs?${query}${before}`);
    pages.push(body.jobs);
    before = body.next_before && `&before=${body.next_before}`;
  }
  return pages;
}
const idsOf = (pages) => pages.map((jobs) => jobs.map((job) => job.job_id));

/** Declines and specifications are left out, since the chain does not have them. */
async function assertSameJobs(nodeUrl) {
  const head = Number(await market.head());
  const [theirs, ours] = await Promise.all(
    [nodeUrl, dev.info.node_url].map(async (url) => {
      await until(`${url} to catch up`, async () => (await ask(`${url}/health`)).body.indexed_block === head);
      return (await listPages(url)).flat().map((job) => ({ ...job, declines: [], spec: null }));
    }),
  );
  assert.equal(BigInt(theirs.length), await dev.chain.readContract({ ...dev.escrow, functionName: "jobCount" }));
  assert.deepEqual(theirs, ours);
}

function assertProblem({ status, type, body }, expectedStatus, code, label) {
  assert.deepEqual([status, type], [expectedStatus, "application/problem+json"], label);
  if (code) assert.equal(body.code, code, label);
  assert.ok(body.code && body.detail, label);
}

async function signDecline(account, id, termsHash, reason) {
  const fields = { jobId: "uint256", termsHash: "bytes32", reason: "string" };
  const signature = await account.signTypedData({
    domain: escrowDomain(dev),
    primaryType: "Decline",
    types: { Decline: Object.entries(fields).map(([name, type]) => ({ name, type })) },
    message: { jobId: id, termsHash, reason },
  });
  return { provider: account.address, reason, signature };
}

test("jobs are listed newest first, by state and in pages", async () => {
  const list = async (query) => idsOf(await listPages(dev.info.node_url, query));

  await market.untilIndexed(3);
  assert.deepEqual(await list("limit=2"), [[3, 2], [1]]);
  assert.deepEqual(await list("limit=3"), [[3, 2, 1]]);
  assert.deepEqual(await list("status=open"), [[3]]);
  assert.deepEqual(await list("status=Open"), [[]]);
  assert.deepEqual(await list("status=rejected"), [[2]]);

  const { deadline } = (await ask(market.jobUrl(3))).body.terms;
  assert.deepEqual([await list(`due_by=${deadline}`), await list(`due_by=${deadline + 1}`)], [[[]], [[3]]]);
});

test("a node that starts from nothing rebuilds the same jobs", async (t) => {
  const node = await market.otherNode(t);

  await node.start();
  await assertSameJobs(node.url);
});

test("a range of logs that the chain refuses is halved until it is served, and nothing is missed", async (t) => {
  const widths = [];
  const rpcUrl = await startProxy(t, dev.info.rpc_url, ({ json: { id, method, params }, forward }) => {
    if (method !== "eth_getLogs" || params[0].blockHash) return forward();
    const width = params[0].toBlock - params[0].fromBlock + 1;
    if (params[0].address === dev.escrow.address) widths.push(width);
    if (width <= 3) return forward();
    return Response.json({ jsonrpc: "2.0", id, error: { code: -32005, message: "the range is too wide" } });
  });
  const node = await market.otherNode(t, { rpc_url: rpcUrl });

  await node.start();
  await assertSameJobs(node.url);
  assert.ok(widths[0] > 12 && widths[1] <= widths[0] / 2 && widths[2] <= widths[1] / 2, String(widths));
});

test("a block with more logs than can be fetched is indexed without its sealed bids", async (t) => {
  const id = await market.accepted();
  const [bid] = (await market.events("AcceptCommitted")).slice(-1);
  const rpcUrl = await startProxy(t, dev.info.rpc_url, ({ json: { id, method, params }, forward }) => {
    if (method !== "eth_getLogs") return forward();
    const { blockHash, fromBlock, toBlock, topics } = params[0];
    const hasBid = blockHash
      ? blockHash === bid.blockHash
      : BigInt(fromBlock) <= bid.blockNumber && BigInt(toBlock) >= bid.blockNumber;
    if (!hasBid || (topics && !topics[0].includes(bid.topics[0]))) return forward();
    return Response.json({ jsonrpc: "2.0", id, error: { code: -32005, message: "more than 10000 results" } });
  });
  const node = await market.otherNode(t, { rpc_url: rpcUrl });

  await node.start();
  await market.untilIndexed(id, node.url);
  const { transactions } = (await ask(`${node.url}/marketplace/jobs/${id}`)).body;
  assert.deepEqual(
    transactions.map(({ step }) => step),
    ["postJob", "revealAccept"],
  );
});

test("with no node at all, a client still gets its money back", async (t) => {
  const expectChanges = await market.books();
  const id = await market.post();
  const nodeUrl = await startProxy(t, dev.info.node_url, () => new Response("down", { status: 500 }));
  const rpcUrl = await startProxy(t, dev.info.rpc_url, ({ json: { id, method, params }, forward }) =>
    method === "eth_getLogs" && params[0].toBlock - params[0].fromBlock > 2
      ? Response.json({ jsonrpc: "2.0", id, error: { code: -32005, message: "the range is too wide" } })
      : forward(),
  );

  await dev.chain.mine({ blocks: 9 });
  const job = await dev.json("client", ["job", "cancel", id, "--node-url", nodeUrl, "--rpc-url", rpcUrl]);
  assert.equal(job.status, "Refunded");
  await expectChanges({});
});

test("while the chain is down the node serves what it has, and afterwards it has lost nothing", async (t) => {
  let isDown = false;
  const rpcUrl = await startProxy(t, dev.info.rpc_url, ({ forward }) =>
    isDown ? new Response("down", { status: 503 }) : forward(),
  );
  const node = await market.otherNode(t, { rpc_url: rpcUrl });
  const running = await node.start();

  await market.untilIndexed(3, node.url);
  isDown = true;
  await running.logged(/following the chain.*UNREACHABLE/);
  await market.step("client", "cancel", 3);
  await market.post();
  assert.equal((await ask(`${node.url}/marketplace/jobs/3`)).body.status, "Funded");

  isDown = false;
  await assertSameJobs(node.url);
});

test("a location that is not text neither stalls the index nor reaches a terminal", async () => {
  const id = await outsider.create(await outsider.terms(), "\u001b[2J\u0000é");

  await market.untilIndexed(id);
  const { status, stdout } = await dev.run("client", ["job", "show", id]);
  assert.equal(status, 0);
  assert.ok(!stdout.includes("\u001b"));
});

test("a bad id or query gets a problem that names it", async () => {
  const cases = [
    ...["0", "-1", "abc", "1.5", "9".repeat(20), "1%20OR%201=1"].map((id) => [`/marketplace/jobs/${id}`, 400]),
    ...["status=paid", "status=%ff", "limit=0", "limit=101", "before=x", "due_by=-1"].map((query) => [
      `/marketplace/jobs?${query}`,
      400,
    ]),
    ["/marketplace/jobs/999", 404, "JOB_NOT_FOUND"],
    ["/marketplace/jobs/999/votes", 404, "JOB_NOT_FOUND"],
    ["/blobs/index.db", 400],
    [`/blobs/${zeroHash}`, 404, "BLOB_NOT_FOUND"],
  ];

  for (const [path, status, code] of cases) assertProblem(await ask(dev.info.node_url + path), status, code, path);
});

test("a vote is refused unless a member signed it, for this job and deliverable, as the escrow demands", async () => {
  const id = await market.submitted({ committee: dev.address("evaluator-a") });
  const vote = await market.signVote("evaluator-a", id, true);
  const { r, s, yParity } = parseSignature(vote.signature);
  const highS = numberToHex(CURVE_ORDER - BigInt(s), { size: 32 });
  const message = { jobId: id, approve: true, deliverableHash: keccak256(WORK), reasonsHash: zeroHash };
  const strangers = await outsider.account.signTypedData(voteTypedData(dev, message));
  const forgeries = {
    "the other verdict": { ...vote, approve: false },
    "other reasons": { ...vote, reasons_hash: keccak256("0x01") },
    "another job's": await market.signVote("evaluator-a", id + 1, true),
    "another deliverable's": await market.signVote("evaluator-a", id, true, keccak256("0x01")),
    "a stranger's signature": { ...vote, signature: strangers },
    "a high s": { ...vote, signature: serializeSignature({ r, s: highS, yParity: 1 - yParity }) },
    "a v of 0 or 1": { ...vote, signature: vote.signature.slice(0, -2) + toHex(yParity, { size: 1 }).slice(2) },
    "no signature": { ...vote, signature: "0x" },
  };
  const post = (body, jobId = id) => ask(market.jobUrl(jobId, "/votes"), body);

  for (const [name, body] of Object.entries(forgeries)) assertProblem(await post(body), 400, "BAD_SIGNATURE", name);
  for (const body of [[], { ...vote, approve: "true" }, { ...vote, weight: 2 }]) assertProblem(await post(body), 400);
  assertProblem(await post({ ...vote, member: outsider.address, signature: strangers }), 409, "WRONG_PARTY");
  assertProblem(await post(await market.signVote("evaluator-a", 1, true), 1), 409, "WRONG_STATUS");
  assert.deepEqual((await ask(market.jobUrl(id, "/votes"))).body.votes, []);
  assert.deepEqual((await post(vote)).body.votes, [vote]);
});

test("the tally is hidden until there is a quorum, and a member's first vote stands", async () => {
  const id = await market.submitted();
  const hidden = { votes: [], relayer: null, waiting_s: 0 };
  const cast = async (name, approve) =>
    (await ask(market.jobUrl(id, "/votes"), await market.signVote(name, id, approve))).body;

  assert.deepEqual(await cast("evaluator-a", true), hidden);
  assert.deepEqual(await cast("evaluator-b", false), hidden);
  assert.deepEqual(await cast("evaluator-b", false), hidden);
  assert.equal((await cast("evaluator-b", true)).code, "ALREADY_VOTED");
  assert.deepEqual((await ask(market.jobUrl(id, "/votes"))).body, hidden);
  assert.deepEqual((await ask(market.jobUrl(id))).body.votes, []);

  const { votes, relayer } = await cast("evaluator-c", true);
  assert.deepEqual([votes.map(({ approve }) => approve), relayer], [[true, false, true], dev.address("evaluator-c")]);
});

test("nobody can decline in another's name, or change the reason", async () => {
  const id = await market.post();
  const { termsHash } = await dev.job(id);
  const decline = await signDecline(outsider.account, id, termsHash, "too dull");
  const post = (body, jobId = id) => ask(market.jobUrl(jobId, "/declines"), body);

  await market.untilIndexed(id);
  assertProblem(await post({ ...decline, provider: dev.address("provider-a") }), 400, "BAD_SIGNATURE");
  assertProblem(await post({ ...decline, reason: "too hard" }), 400, "BAD_SIGNATURE");
  assertProblem(await post(await signDecline(outsider.account, id, zeroHash, "too dull")), 400, "BAD_SIGNATURE");
  assertProblem(await post(await signDecline(outsider.account, id, termsHash, "x".repeat(501))), 400);
  assertProblem(await post(decline, 1), 409, "WRONG_STATUS");
  assert.equal((await post(decline)).status, 204);
  assert.deepEqual((await ask(market.jobUrl(id))).body.declines, [{ provider: outsider.address, reason: "too dull" }]);
});

test("jobs stuffed with declines make for more pages, and not for one too large to read", async () => {
  const strangers = Array.from({ length: DECLINES_PER_JOB_MAX + 1 }, () => privateKeyToAccount(generatePrivateKey()));
  // Each of these bytes takes six in JSON.
  const reason = "\u0001".repeat(500);
  const terms = await outsider.terms();
  let id;

  for (let count = 0; count < 7; count++) {
    id = await outsider.post(terms);
    await market.untilIndexed(id);
    const { termsHash } = await dev.job(id);
    for (const stranger of strangers)
      await ask(market.jobUrl(id, "/declines"), await signDecline(stranger, id, termsHash, reason));
  }

  const pages = await listPages(dev.info.node_url, "limit=100");
  assert.equal(pages[0][0].declines.length, DECLINES_PER_JOB_MAX);
  assert.ok(pages[0].length < 7);
  assert.deepEqual(
    idsOf(pages).flat(),
    Array.from({ length: id }, (_, i) => id - i),
  );
});
