// An HTTP client that costs little, since it shares the processors with what it measures.
import { once } from "node:events";
import { connect } from "node:net";

export function requestText(url, { headers = {}, body } = {}) {
  const { host, pathname, search } = new URL(url);
  const typed = body && { "Content-Type": "application/json", "Content-Length": Buffer.byteLength(body) };
  const lines = Object.entries({ Host: host, ...headers, ...typed }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${body ? "POST" : "GET"} ${pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n${body ?? ""}`;
}

/** Its `send` resolves to the whole of a reply, which must declare its length. */
async function openConnection(url) {
  const { hostname, port } = new URL(url);
  const socket = connect({ host: hostname, port, noDelay: true }).setEncoding("latin1");
  let received = "";
  let waiting;

  socket.on("close", () => waiting?.fail(new Error(`${url} hung up`)));
  socket.on("data", (text) => {
    received += text;
    const bodyStart = received.indexOf("\r\n\r\n") + 4;
    if (bodyStart < 4 || received.length < bodyStart + Number(/content-length: (\d+)/i.exec(received)[1])) return;
    waiting.done(received);
    received = "";
  });
  await once(socket, "connect");
  return {
    close: () => socket.destroy(),
    send: (text) =>
      new Promise((done, fail) => {
        waiting = { done, fail };
        socket.write(text);
      }),
  };
}

/** Runs `work(item, send)` for every item, on that many connections. Resolves to each one's milliseconds. */
export async function drive(url, connectionCount, items, work) {
  const connections = await Promise.all(Array.from({ length: connectionCount }, () => openConnection(url)));
  const queue = items.values();
  const latencies = [];

  await Promise.all(
    connections.map(async ({ send, close }) => {
      for (const item of queue) {
        const started = performance.now();
        await work(item, send);
        latencies.push(performance.now() - started);
      }
      close();
    }),
  );
  return latencies;
}
