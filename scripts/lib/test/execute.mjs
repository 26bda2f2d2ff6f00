// Runs one test program under a time limit, and collects what it and any sanitiser wrote.
import { spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join, resolve } from "node:path";

const TIMEOUT_S = Number(process.env.TEST_TIMEOUT_S ?? 900);
const GRACE_MS = 5000;

const scratchRoot = mkdtempSync(join(tmpdir(), "tallyrod-test-"));
const runningGroups = new Set();

process.on("exit", () => {
  for (const group of runningGroups) signalGroup(group, "SIGTERM");
  rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 3 });
});
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => process.exit(128 + constants.signals[name]));

/** A new folder that lasts until this process ends. */
export function scratchFolder() {
  return mkdtempSync(join(scratchRoot, "run-"));
}

/** Resolves to `{ output, fault }`, where `fault` says what was wrong with the way the program ended, if anything. */
export async function execute(command, args, variables = {}) {
  const folder = scratchFolder();
  // A file and not a pipe, which a stray grandchild could hold open for ever.
  const outputPath = join(folder, "output");
  const descriptor = openSync(outputPath, "a");
  const env = { ...process.env, NO_COLOR: "1", ...sanitizerOptions(folder), ...variables };
  const child = spawn(command, args, { env, stdio: ["ignore", descriptor, descriptor], detached: true });
  closeSync(descriptor);

  const fault = await waitFor(child);
  const reports = sanitizerReports(folder);
  return {
    output: [readFileSync(outputPath, "utf8"), ...reports].join("\n"),
    fault: reports.length > 0 ? "a sanitiser reported an error" : fault,
  };
}

// The child leads a process group of its own, so that whatever it started can be stopped with it.
function waitFor(child) {
  return new Promise((done) => {
    child.once("error", (error) => done(`it did not start: ${error.message}`));
    if (child.pid === undefined) return;

    let late = false;
    const warning = setTimeout(() => {
      late = true;
      signalGroup(child.pid, "SIGTERM");
    }, TIMEOUT_S * 1000);
    const deadline = setTimeout(signalGroup, TIMEOUT_S * 1000 + GRACE_MS, child.pid, "SIGKILL");
    runningGroups.add(child.pid);
    child.once("exit", (status, signal) => {
      clearTimeout(warning);
      clearTimeout(deadline);
      signalGroup(child.pid, "SIGTERM");
      runningGroups.delete(child.pid);
      if (late) done(`it did not end within ${TIMEOUT_S} s`);
      else done(status === 0 ? undefined : `it ended with ${signal ?? `status ${status}`}`);
    });
  });
}

function signalGroup(group, signal) {
  try {
    process.kill(-group, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

// Reports go to files, so that one is seen even when it comes from a server whose exit status no test reads.
function sanitizerOptions(folder) {
  const log = `log_path='${join(folder, "sanitizer")}'`;
  return {
    ASAN_OPTIONS: `detect_stack_use_after_return=1:max_uar_stack_size_log=16:${process.env.ASAN_OPTIONS ?? ""}:${log}`,
    TSAN_OPTIONS: `suppressions='${resolve("tests/races.supp")}':second_deadlock_stack=1:${process.env.TSAN_OPTIONS ?? ""}:${log}`,
    UBSAN_OPTIONS: `print_stacktrace=1:${process.env.UBSAN_OPTIONS ?? ""}:${log}`,
  };
}

function sanitizerReports(folder) {
  return readdirSync(folder)
    .filter((name) => name.startsWith("sanitizer."))
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .filter((text) => /ERROR: |WARNING: ThreadSanitizer|runtime error: |fatal error|CHECK failed/.test(text));
}
