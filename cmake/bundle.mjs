// Builds web/ into the static files that src/site serves, each also compressed.
//
// usage: bundle.mjs FOLDER
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const folder = process.argv[2];
const { outputFiles } = await build({
  entryPoints: { node: "web/node/main.tsx", wallet: "web/wallet/main.tsx", style: "web/style/index.css" },
  tsconfig: "web/tsconfig.json",
  outdir: folder,
  bundle: true,
  format: "esm",
  target: ["es2022", "chrome111", "firefox115", "safari16.4"],
  minify: true,
  write: false,
  logLevel: "warning",
});
const page = readFileSync("web/page.html", "utf8");
const files = [
  ...outputFiles.map(({ path, contents }) => [basename(path), contents]),
  ...["node", "wallet"].map((site) => [`${site}.html`, page.replace("SCRIPT", `assets/${site}.js`)]),
  ["icon.svg", readFileSync("web/icon.svg")],
];

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const [name, contents] of files) {
  writeFileSync(`${folder}/${name}`, contents);
  writeFileSync(`${folder}/${name}.gz`, gzipSync(contents, { level: 9 }));
}
