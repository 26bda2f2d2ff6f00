// Runs `tallyrod gate` in front of a service whose calls a test can see.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const decode = (header) => JSON.parse(Buffer.from(header, "base64").toString());

/**
 * An HTTP service, until the test `t` ends. `calls` has the `method`, `url`, `headers` and `body` of each request.
 * `answer` gets one of those and the response, and can be replaced.
 */
export async function startUpstream(t, answer = (_, response) => response.end("the goods")) {
  const upstream = { calls: [], answer };
  const server = createServer({ maxHeaderSize: 1 << 16 }, async (request, response) => {
    const { method, url, headers } = request;

    upstream.calls.push({ method, url, headers, body: await buffer(request) });
    upstream.answer(upstream.calls.at(-1), response);
  }).listen(0, "127.0.0.1");

  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(upstream, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A gate of the account `seller`, until the test `t` ends. `kill` is kill -9, and `restart` keeps its port. */
export async function startGate(t, dev, flags, { as = "seller", under } = {}) {
  const gate = {
    kill: () => gate.process.stop("SIGKILL"),
    async restart(newFlags = flags) {
      const listen = gate.url ? new URL(gate.url).host : "127.0.0.1:0";

      await gate.process?.stop();
      gate.process = dev.start(as, ["gate", "--listen", listen, ...newFlags], { under });
      await gate.process.logged(/is serving/);
      [, gate.url] = gate.process.stderr().match(/is serving at (\S+),/);
    },
  };

  t.after(async () => {
    const { status, signal, stderr } = await gate.process.stop();
    assert.ok(status === 0 || signal === "SIGKILL", stderr);
  });
  await gate.restart();
  return gate;
}
