// The .deb, the tarball and `cmake --install` from a clone, each used by a user who is not root, with no checkout.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { freePorts, startDev } from "../support/dev.mjs";
import { balanced, startKernel } from "../support/evidence.mjs";
import { openStall } from "../support/offers.mjs";
import { json, scratchFile, scratchFolder } from "../support/tallyrod.mjs";

const PATH = "/usr/bin:/bin";
const sh = (command, args, options) => execFileSync(command, args, { encoding: "utf8", stdio: "pipe", ...options });
const user =
  process.getuid() === 0 ? { uid: Number(sh("id", ["-u", "nobody"])), gid: Number(sh("id", ["-g", "nobody"])) } : {};
const built = (suffix) =>
  resolve(
    "build/dist",
    readdirSync("build/dist").find((name) => name.endsWith(suffix)),
  );

function openFolder() {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  return folder;
}

/** Runs the installed command as a new user, with nothing in the environment. */
function asUser(prefix, args) {
  const home = openFolder();
  if (user.uid !== undefined) chownSync(home, user.uid, user.gid);
  return sh("tallyrod", args, { ...user, cwd: home, env: { HOME: home, PATH: `${prefix}/bin:${PATH}` } });
}

async function assertWorks(prefix) {
  const summary = JSON.parse(
    asUser(prefix, ["dev", "--demo", "--once", "--json", "--port", String(await freePorts())]),
  );
  const module = join(openFolder(), "guest.wasm");

  assert.match(JSON.stringify(summary), /"Completed"/);
  assert.ok(existsSync(`${prefix}/lib/tallyrod/tallyrod-threshold`));
  sh("clang", [
    "--target=wasm32",
    "-O2",
    "-nostdlib",
    "-Wl,--no-entry",
    `${prefix}/share/tallyrod/examples/evidence/classifier.c`,
    "-o",
    module,
  ]);
  assert.match(asUser(prefix, ["evidence", "admit", module]), /admi/i);
  // Nothing may lead back to where it was built.
  for (const name of ["tallyrod/tallyrod", "tallyrod/tallyrod-sandbox", "libtallyrod.so"])
    assert.ok(!readFileSync(join(prefix, "lib", name)).includes(resolve(".")), name);
}

const unpacked = openFolder();
sh("tar", ["-xzf", built(".tar.gz"), "-C", unpacked, "--strip-components=1"]);

test("the demo pays a provider from the tarball", () => assertWorks(unpacked));

test("the demo pays a provider from the .deb, which names the libraries that it needs", async () => {
  const root = openFolder();

  mkdirSync(join(root, "var/lib/dpkg"), { recursive: true });
  sh(
    "dpkg",
    [`--root=${root}`, `--log=${root}/log`, "--force-depends,not-root,script-chrootless", "--install", built(".deb")],
    {
      env: { PATH: `${PATH}:/usr/sbin:/sbin` },
    },
  );
  await assertWorks(join(root, "usr"));
  const depends = sh("dpkg-deb", ["--field", built(".deb"), "Depends"]);
  for (const name of ["libpq5", "libsecp256k1", "libmicrohttpd", "libseccomp2"])
    assert.ok(depends.includes(name), depends);
});

test("the demo pays a provider from a clone that was built, installed and removed", async () => {
  const [clone, prefix] = [join(scratchFolder(), "clone"), openFolder()];

  sh("git", ["clone", "--quiet", `file://${resolve(".")}`, clone]);
  sh("scripts/build", [], { cwd: clone });
  sh("cmake", ["--install", "build", "--prefix", prefix], { cwd: clone });
  rmSync(clone, { recursive: true });
  await assertWorks(prefix);
});

test("the manual page has every command, and formats with no warning", async () => {
  const { stdout, stderr } = spawnSync("man", ["--warnings", "-l", `${unpacked}/share/man/man1/tallyrod.1`], {
    env: { PATH, MANWIDTH: "200", LC_ALL: "C.UTF-8" },
    encoding: "utf8",
  });

  assert.equal(stderr, "");
  for (const { usage } of (await json(["--help"])).commands) assert.ok(stdout.includes(`tallyrod ${usage}\n`), usage);
});

test("bash, zsh and fish complete commands and flags", () => {
  const share = `${unpacked}/share`;
  const shells = {
    bash: (line) =>
      `source ${share}/bash-completion/completions/tallyrod; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _tallyrod; echo "\${COMPREPLY[@]}"`,
    zsh: (line) =>
      `compadd() { echo \${(M)choices:#$PREFIX*} }; words=(${line}); CURRENT=$#words; PREFIX=$words[-1]; fpath=(${share}/zsh/vendor-completions); autoload _tallyrod; _tallyrod`,
    fish: (line) => `source ${share}/fish/vendor_completions.d/tallyrod.fish; complete -C '${line}'`,
  };

  for (const [shell, script] of Object.entries(shells))
    for (const [line, expected] of [
      ["doc", "doctor"],
      ["evidence holdout a", "add"],
      ["job post --task x --rew", "--reward"],
    ])
      assert.equal(
        sh(shell, ["-c", script(`tallyrod ${line}`)], { env: { PATH, HOME: scratchFolder() } }).trim(),
        expected,
        shell,
      );
});

test("systemd finds each unit sound and well confined, and the wallet has a user of its own", () => {
  const folder = `${unpacked}/lib/systemd/system`;
  const users = {};

  for (const name of readdirSync(folder)) {
    const text = readFileSync(join(folder, name), "utf8");
    const unit = scratchFile(name.replace("@", "@watcher"), text.replace("ExecStart=", `ExecStart=${unpacked}/bin/`));
    const verdict = spawnSync("systemd-analyze", ["verify", "--man=no", unit], { encoding: "utf8" });

    assert.deepEqual([verdict.status, verdict.stderr], [0, ""]);
    sh("systemd-analyze", ["security", "--offline=true", "--threshold=20", unit]);
    [, users[name]] = text.match(/^User=(.*)/m);
    assert.match(
      readFileSync(`${unpacked}/lib/sysusers.d/tallyrod.conf`, "utf8"),
      new RegExp(`^u ${users[name]} `, "m"),
    );
  }
  assert.equal(new Set(Object.values(users)).size, 6);
});

test("the notices have the licence of each library in the dashboard", () => {
  const notices = readFileSync(`${unpacked}/share/doc/tallyrod/copyright`, "utf8");

  for (const name of ["preact", "viem", "marked", "@noble/hashes", "canonicalize", "@stellar/freighter-api"])
    assert.ok(notices.includes(`=== ${name} `), name);
  assert.ok(existsSync(`${unpacked}/share/doc/tallyrod/docs/security.md`));
});

function compile(source) {
  const flags = sh("pkg-config", ["--cflags", "--libs", "tallyrod"], {
    env: { PATH, PKG_CONFIG_PATH: `${unpacked}/lib/pkgconfig` },
  });
  const program = join(scratchFolder(), "program");

  sh("cc", [
    "-Wall",
    "-Wextra",
    "-Werror",
    source,
    "-o",
    program,
    ...flags.trim().split(" "),
    `-Wl,-rpath,${unpacked}/lib`,
  ]);
  return (...args) => promisify(execFile)(program, args, { encoding: "buffer", env: { HOME: scratchFolder() } });
}

test("the library exports what its header declares, and nothing else", () => {
  const declared = readFileSync(`${unpacked}/include/tallyrod.h`, "utf8").match(/tallyrod_\w+(?=\()/g);
  const exported = sh("nm", ["--dynamic", "--defined-only", "--just-symbols", `${unpacked}/lib/libtallyrod.so`])
    .trim()
    .split("\n");

  assert.deepEqual(exported.map((name) => name.split("@")[0]).sort(), ["TALLYROD_0", ...declared].sort());
});

test("an agent in C buys a reply, hires a provider, and is held to its Pact", async (t) => {
  const dev = await startDev({ flags: [] });
  const [cheap, dear] = await Promise.all([openStall(t, dev, ["--price", "0.05"]), openStall(t, dev)]);
  t.after(dev.stop);
  const agent = compile(`${unpacked}/share/tallyrod/examples/agents/agent.c`);
  const { buyer, client, watcher } = dev.info.agents;
  const { stdout, stderr } = await agent(buyer.config, cheap.gate.url, client.config, resolve("README.md"));

  assert.match(String(stderr), /bought: the goods/);
  assert.ok(gunzipSync(stdout).equals(readFileSync("README.md")));
  assert.equal(await cheap.earned(), 50_000n);
  const fails = (code, pattern) => (error) => error.code === code && pattern.test(error.stderr);
  await assert.rejects(agent(buyer.config, dear.gate.url, client.config, "x"), fails(1, /PRICE_OVER_MAX/));
  await assert.rejects(agent(watcher.config, cheap.gate.url, client.config, "x"), fails(3, /Pact/));
  await assert.rejects(agent("missing.json", cheap.gate.url, client.config, "x"), fails(2, /FILE_NOT_FOUND/));
});

test("the library accepts a kernel's receipt, and refuses one that was altered or is another's", async (t) => {
  const [kernel, other] = await Promise.all([startKernel(), startKernel()]);
  t.after(() => Promise.all([kernel.stop(), other.stop()]));
  const labels = balanced("library", 100);
  const receipt = JSON.stringify(await kernel.submit(await kernel.add(labels), labels));
  const verify = compile("tests/release/verify.c");

  assert.match(String((await verify(receipt, kernel.key)).stdout), /^1 \{.*"pass"/);
  for (const args of [
    [receipt.replace('"pass"', '"fail"'), kernel.key],
    [receipt, other.key],
  ])
    await assert.rejects(verify(...args), ({ stdout }) => String(stdout) === "BAD_RECEIPT\n");
});
