// Runs the tallyrod executable as a user would, with a home folder of its own.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { createDatabase } from "./postgres.mjs";

export const executable = resolve(process.env.TEST_BIN_DIR ?? "build/sanitize/bin", "tallyrod");

const WAIT_MS = 90_000;

/** A new folder, which is removed when the test file ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tallyrod-test-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

const emptyHome = scratchFolder();

/** Writes text, bytes or else JSON to a new folder, and gives the file's path. */
export function scratchFile(name, contents) {
  const path = join(mkdtempSync(join(emptyHome, "file-")), name);
  const isPlain = typeof contents === "string" || Buffer.isBuffer(contents);
  writeFileSync(path, isPlain ? contents : JSON.stringify(contents, null, 2));
  return path;
}

function environment(env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TALLYROD|XDG)_/.test(name));
  return { ...Object.fromEntries(inherited), HOME: emptyHome, ...env };
}

// In the suite `postgres`, each state folder of a node or a gate becomes a database.
function onPostgres(args, env) {
  const server = process.env.TEST_POSTGRES_URL;
  const given = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
  const folder =
    args[0] === "dev" ? given("--port") && given("--dir") : (given("--state-dir") ?? env.TALLYROD_STATE_DIR);

  if (!server || !folder || !["dev", "node", "gate"].includes(args[0])) return args;
  return [...args, "--database-url", createDatabase(server, `test_${createHash("sha1").update(folder).digest("hex")}`)];
}

/** Resolves to the first truthy value that `probe` gives. `what` completes "gave up waiting for". */
export async function until(what, probe) {
  const deadline = Date.now() + WAIT_MS;
  for (;;) {
    const value = await probe();
    if (value) return value;
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(50);
  }
}

/**
 * Starts tallyrod. `finished` resolves to `{ status, signal, bytes, stdout, stderr }`, `stop` sends a signal and does
 * the same, and `logged` waits for its standard error to match. `under` is a command that becomes it, such as prlimit.
 */
export function start(args, { env = {}, input, cwd, under = [] } = {}) {
  const [program, ...words] = [...under, executable, ...onPostgres(args, env).map(String)];
  const child = spawn(program, words, {
    cwd,
    env: environment(env),
    // In a session of its own it has no terminal to ask for a passphrase on.
    detached: true,
  });
  const kill = () => child.kill("SIGKILL");
  const chunks = [];
  let stderr = "";

  process.setMaxListeners(0).once("exit", kill);
  child.stdin.on("error", () => {}).end(input);
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  child.stderr.setEncoding("utf8").on("data", (text) => {
    stderr += text;
  });
  const finished = new Promise((done, fail) => {
    child.once("error", fail).once("close", (status, signal) => {
      const bytes = Buffer.concat(chunks);
      process.off("exit", kill);
      done({ status, signal, bytes, stdout: bytes.toString(), stderr });
    });
  });
  const running = () => child.exitCode === null && child.signalCode === null;

  return {
    pid: child.pid,
    finished,
    running,
    stderr: () => stderr,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return finished;
    },
    logged: (pattern) =>
      until(`${pattern} from tallyrod ${args.join(" ")}`, async () => {
        if (!running()) assert.match((await finished).stderr, pattern);
        return pattern.test(stderr);
      }),
  };
}

export const run = (args, options) => start(args, options).finished;

/** Runs a command with --json, which must succeed. */
export async function json(args, options) {
  const { status, stdout, stderr } = await run([...args, "--json"], options);
  assert.equal(status, 0, `tallyrod ${args.join(" ")}: ${stderr}`);
  return JSON.parse(stdout);
}

/** Runs a command with --json, which must fail. Resolves to its exit `status`, and the `code`, `detail` and `hint`. */
export async function refusal(args, options) {
  const { status, stdout, stderr } = await run([...args, "--json"], options);
  assert.ok(status > 0, `tallyrod ${args.join(" ")} should have failed: ${stdout}${stderr}`);
  return { ...JSON.parse(stdout), status };
}

/** Runs a command on a terminal of its own, and gives its exit `status` and all that reached the `screen`. */
export function runOnTerminal(args, { env } = {}) {
  const command = [executable, ...args].map((word) => `'${String(word).replaceAll("'", "'\\''")}'`).join(" ");
  const { status, stdout } = spawnSync("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
    env: environment({ SHELL: "/bin/sh", ...env }),
    encoding: "utf8",
    timeout: WAIT_MS,
  });
  return { status, screen: stdout.replaceAll("\r\n", "\n") };
}

/** Its `parent` and `command`, or undefined once it has ended. */
export function liveProcess(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    return state === "Z" ? undefined : { pid: Number(pid), parent: Number(parent), command };
  } catch {
    return undefined;
  }
}

export const childrenOf = (pid) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(liveProcess)
    .filter((found) => found?.parent === pid);
