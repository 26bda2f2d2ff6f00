// The agents that docs/programs.md shows, which use nothing of Tallyrod's but its wallet and its MCP server.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { dirname, resolve } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { startDev } from "../support/dev.mjs";
import { openStall } from "../support/offers.mjs";
import { executable, scratchFolder } from "../support/tallyrod.mjs";

const dev = await startDev();
after(dev.stop);

for (const [language, command, ...words] of [
  ["Python", "build/python/bin/python", "examples/agents/agent.py"],
  ["TypeScript", execFileSync("scripts/lib/node-22", { encoding: "utf8" }).trim(), "examples/agents/agent.ts"],
]) {
  const run = (url) =>
    promisify(execFile)(
      resolve(command),
      [...words, dev.info.agents.buyer.config, url, dev.info.agents.client.config],
      {
        env: { ...process.env, PATH: `${dirname(executable)}:${process.env.PATH}`, XDG_STATE_HOME: scratchFolder() },
      },
    );

  test(`the ${language} agent buys a reply and posts a job, and cannot pay more than its Pact allows`, async (t) => {
    const [cheap, dear] = await Promise.all([openStall(t, dev), openStall(t, dev, ["--price", "900"])]);
    const [, id] = (await run(cheap.gate.url)).stdout.match(/^bought: the goods\nposted job (\d+)\n$/);

    await cheap.assertTally(1, 1);
    assert.equal((await dev.job(id)).status, "Funded");
    await assert.rejects(run(dear.gate.url), ({ stderr }) => /_EXCEEDED/.test(stderr));
    assert.equal(await dear.earned(), 0n);
  });
}
