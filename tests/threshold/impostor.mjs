// What a test needs to play a party that has turned bad: its secrets, its end of a link, and an engine that lies.
import { execFileSync } from "node:child_process";
import { scryptSync } from "node:crypto";
import { once } from "node:events";
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createServer } from "node:tls";
import { xchacha20poly1305 } from "@noble/ciphers/chacha";
import canonicalize from "canonicalize";
import { executable, scratchFile, scratchFolder } from "../support/tallyrod.mjs";

export function unseal(path, passphrase = "correct horse") {
  const { sealed, ...others } = JSON.parse(readFileSync(path, "utf8"));
  const cost = { N: 2 ** sealed.scrypt_log_n, r: 8, p: 1, maxmem: 1 << 30 };
  const key = scryptSync(passphrase, Buffer.from(sealed.salt.slice(2), "hex"), 32, cost);
  const cipher = xchacha20poly1305(key, new Uint8Array(24), Buffer.from(canonicalize(others)));

  return Buffer.from(cipher.decrypt(Buffer.from(sealed.ciphertext, "base64")));
}

export function frame(kind, payload, party = 0) {
  const head = Buffer.from([0, 0, 0, 0, kind.charCodeAt(0), party]);

  head.writeUInt32BE(Buffer.byteLength(payload));
  return Buffer.concat([head, Buffer.from(payload)]);
}

export async function* framesOf(stream) {
  let held = Buffer.alloc(0);

  for await (const piece of stream) {
    held = Buffer.concat([held, piece]);
    while (held.length >= 6 && held.length >= 6 + held.readUInt32BE()) {
      const end = 6 + held.readUInt32BE();

      if (held[4] !== ".".charCodeAt(0))
        yield { kind: String.fromCharCode(held[4]), party: held[5], payload: held.subarray(6, end) };
      held = held.subarray(end);
    }
  }
}

/** Listens in the place of a wallet, with its stolen identity. `ask` gives "agreed", or the code of the refusal. */
export async function stealWallet(t, host) {
  const pkcs8 = Buffer.concat([
    Buffer.from("302e020100300506032b657004220420", "hex"),
    unseal(join(host.folder, "identity.json")),
  ]);
  const key = `-----BEGIN PRIVATE KEY-----\n${pkcs8.toString("base64")}\n-----END PRIVATE KEY-----\n`;
  const cert = execFileSync("openssl", ["req", "-x509", "-subj", "/CN=thief", "-key", scratchFile("key.pem", key)]);
  const server = createServer({ key, cert, requestCert: true, rejectUnauthorized: false });
  const waiting = [];

  server.on("secureConnection", (socket) => waiting.push(socket.on("error", () => {})));
  await once(server.listen(host.link.split(":")[1], "127.0.0.1"), "listening");
  t.after(() => server.close());

  async function ask(account, method, params) {
    const socket = waiting.pop() ?? (await once(server, "secureConnection").then(() => waiting.pop()));
    const frames = framesOf(socket);

    socket.write(frame("H", (await frames.next()).value.payload));
    socket.write(frame("Q", JSON.stringify({ draw: `0x${"11".repeat(32)}`, account, method, params })));
    const { kind, payload } = (await frames.next()).value;
    socket.destroy();
    return kind === "A" ? "agreed" : JSON.parse(payload).data.code;
  }
  function close() {
    server.close();
    for (const socket of waiting) socket.destroy();
  }
  return { ask, close };
}

/**
 * A copy of tallyrod whose engine changes what it sends, as `mode` says: "garbage", "last" for a wrong part of the
 * signature, "late" for a result that is slow to come, or "silence". `ids` gives the id of each run so far.
 */
export function lyingBuild() {
  const folder = scratchFolder();
  const [mode, ids, engine] = ["mode", "ids", "tallyrod-threshold"].map((name) => join(folder, name));

  copyFileSync(executable, join(folder, "tallyrod"));
  writeFileSync(mode, "");
  writeFileSync(ids, "");
  writeFileSync(
    engine,
    `#!${process.execPath}
    const { appendFileSync, readFileSync } = require("node:fs");
    const real = require("node:child_process").spawn("${join(dirname(executable), "tallyrod-threshold")}");
    const mode = readFileSync("${mode}", "utf8");
    ${frame}
    ${framesOf}
    (async () => {
      let count = 0;
      for await (const { kind, party, payload } of framesOf(process.stdin)) {
        if (count++ === 1) appendFileSync("${ids}", payload.toString("hex") + "\\n");
        real.stdin.write(frame(kind, payload, party));
      }
    })();
    (async () => {
      for await (const { kind, party, payload } of framesOf(real.stdout)) {
        let text = payload.toString("latin1");
        if (mode === "garbage" && kind === "M") text = text.slice(0, 40);
        if (mode === "last" && text.includes("sigma")) text = text.replace(/.(?="}+$)/, (digit) => (digit === "0" ? "1" : "0"));
        if (mode === "late" && kind === "R") await new Promise((wake) => setTimeout(wake, 1000));
        if (mode !== "silence") process.stdout.write(frame(kind, Buffer.from(text, "latin1"), party));
      }
    })();`,
  );
  chmodSync(engine, 0o755);
  return {
    options: { under: ["sh", "-c", `exec ${folder}/tallyrod "$@"`] },
    mode: (name) => writeFileSync(mode, name),
    ids: () => readFileSync(ids, "utf8").split("\n").slice(0, -1),
  };
}
