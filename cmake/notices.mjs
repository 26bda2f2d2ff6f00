// Writes the licences of Tallyrod and of all that is built into it, or shipped beside it.
//
// usage: notices.mjs FILE
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const APACHE = "/usr/share/common-licenses/Apache-2.0";

const { metafile } = await build({
  entryPoints: ["web/node/main.tsx", "web/wallet/main.tsx"],
  tsconfig: "web/tsconfig.json",
  outdir: "unused",
  bundle: true,
  format: "esm",
  write: false,
  metafile: true,
});
const bundled = Object.values(metafile.outputs)
  .flatMap(({ inputs }) => Object.keys(inputs))
  .map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0])
  .filter(Boolean);

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (file === undefined && license !== "Apache-2.0") throw new Error(`${name} is bundled, and has no licence file`);
  const text = file ? readFileSync(`${folder}/${file}`, "utf8") : "See the Apache License, below.";
  return [`${name} ${version}, in the dashboard: ${license}`, text];
}

/** One for each distinct licence text among the crates, if there is a cargo to have built them. */
function crateNotices() {
  const flags = [
    "--format-version=1",
    "--locked",
    "--offline",
    "--filter-platform",
    `${process.arch === "arm64" ? "aarch64" : "x86_64"}-unknown-linux-gnu`,
  ];
  const { status, stdout } = spawnSync("cargo", ["metadata", ...flags], { cwd: "threshold", maxBuffer: 1 << 26 });
  const users = new Map();

  for (const { name, version, license, source, manifest_path } of status === 0 ? JSON.parse(stdout).packages : []) {
    const folder = dirname(manifest_path);
    const files = readdirSync(folder).filter((entry) => /^licen[cs]e/i.test(entry));
    const file = files.find((entry) => /mit/i.test(entry)) ?? files[0];
    const text = file ? readFileSync(join(folder, file), "utf8") : `${license}. The crate has no licence file.`;

    if (source) users.set(text, [...(users.get(text) ?? []), `${name} ${version}`]);
  }
  return [...users].map(([text, names]) => [`${names.join(", ")}, in tallyrod-threshold`, text]);
}

const own = readFileSync("LICENSE", "utf8");
const mit = own.slice(own.indexOf("Permission is hereby granted"));
const notices = [
  ["Tallyrod", own],
  ...[...new Set(bundled)].sort().map(notice),
  ...crateNotices(),
  ["OpenZeppelin Contracts, in the contracts: MIT", `Copyright (c) Zeppelin Group Ltd\n\n${mit}`],
  ["anvil, of Foundry: MIT or Apache-2.0", "Its source and notices are at https://github.com/foundry-rs/foundry."],
  ["Wasmtime: Apache-2.0 with the LLVM exception", "Its source and notices are at https://wasmtime.dev."],
  [
    "The Apache License",
    existsSync(APACHE) ? readFileSync(APACHE, "utf8") : "https://www.apache.org/licenses/LICENSE-2.0",
  ],
];
writeFileSync(process.argv[2], notices.map(([title, text]) => `=== ${title}\n\n${text.trim()}\n`).join("\n"));
