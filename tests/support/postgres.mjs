// Runs a private PostgreSQL on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const DEBIAN = "/usr/lib/postgresql";
const START_TIMEOUT_MS = 60_000;

// Debian keeps the server's programs out of PATH.
function program(name) {
  const newest = existsSync(DEBIAN) && readdirSync(DEBIAN).sort((left, right) => right - left)[0];
  return newest ? join(DEBIAN, newest, "bin", name) : name;
}

/** What a statement gives, as text. */
export const psql = (url, sql) =>
  execFileSync(program("psql"), ["-XAtq", "-v", "ON_ERROR_STOP=1", url, "-c", sql], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();

/** Makes a database on the server of `url`, unless it is there, and gives its URL. */
export function createDatabase(url, name) {
  if (!psql(url, `SELECT 1 FROM pg_database WHERE datname = '${name}'`)) psql(url, `CREATE DATABASE ${name}`);
  return new URL(name, url).href;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Resolves to its `url`, `crash`, `start` and `stop`. The last also removes it. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "tallyrod-postgres-"));
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
  const options = { ...user, cwd: folder };
  const port = await freePort();
  let child;

  if (user.uid !== undefined) chownSync(folder, user.uid, user.gid);
  execFileSync(
    program("initdb"),
    ["-D", folder, "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"],
    options,
  );
  const quit = () => child.kill("SIGQUIT");
  const server = {
    url: `postgres://tester@127.0.0.1:${port}/postgres`,
    async start() {
      const settings = {
        port,
        listen_addresses: "127.0.0.1",
        unix_socket_directories: "",
        max_connections: 400,
        fsync: "off",
      };
      const flags = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
      child = spawn(program("postgres"), ["-D", folder, ...flags], { ...options, stdio: "ignore" });
      process.once("exit", quit);
      for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(50)) {
        try {
          return psql(server.url, "SELECT 1");
        } catch (error) {
          assert.ok(child.exitCode === null && Date.now() < deadline, `PostgreSQL did not start: ${error.stderr}`);
        }
      }
    },
    /** With no checkpoint, and no word to its clients. */
    async crash() {
      process.off("exit", quit);
      if (child.exitCode === null && quit()) await once(child, "exit");
    },
    async stop() {
      await server.crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
