// Runs a private chain for one test.
import { spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { foundry } from "./foundry.mjs";

const START_TIMEOUT_MS = 30_000;

/**
 * Starts anvil on a free loopback port, and resolves to `{ url, stop }` once it listens.
 * `blockTime` is in seconds; without it, each transaction is mined at once. `timestamp` is the first block's.
 */
export async function startAnvil({ blockTime, timestamp, flags = [] } = {}) {
  const args = ["--host", "127.0.0.1", "--port", "0", ...flags];
  if (blockTime) args.push("--block-time", String(blockTime));
  if (timestamp) args.push("--timestamp", String(timestamp));

  // anvil logs every request. A pipe would fill while the test waits for a synchronous child, and anvil would hang.
  const folder = mkdtempSync(join(tmpdir(), "tallyrod-anvil-"));
  const log = join(folder, "log");
  const output = openSync(log, "w");
  const child = spawn(foundry("anvil"), args, { stdio: ["ignore", output, output] });
  closeSync(output);

  let ending;
  child.once("error", (error) => {
    ending = `did not start: ${error.message}`;
  });
  const closed = new Promise((resolve) => child.once("close", (code, signal) => resolve(signal ?? code))).then(
    (how) => {
      ending ??= `ended with ${how} before it listened`;
    },
  );
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const stop = async () => {
    process.off("exit", kill);
    kill();
    await closed;
  };

  try {
    return { url: `http://${await listeningAddress(log, () => ending)}`, stop };
  } catch (error) {
    await stop();
    throw error;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function listeningAddress(log, ending) {
  const deadline = Date.now() + START_TIMEOUT_MS;
  for (;;) {
    const output = readFileSync(log, "utf8");
    const match = output.match(/Listening on (\S+)\n/);
    if (match) return match[1];
    if (ending() || Date.now() > deadline)
      throw new Error(`anvil ${ending() ?? `did not listen within ${START_TIMEOUT_MS} ms`}\n${output}`);
    await sleep(10);
  }
}
