// The least that a service can do: one fixed reply to each GET. It sends its URL to the process that forked it.
import { createServer } from "node:net";

const REPLY = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: 9\r\n\r\nthe goods";

const server = createServer({ noDelay: true }, (socket) =>
  socket.on("error", () => {}).on("data", (text) => text.includes("\r\n\r\n") && socket.write(REPLY)),
).listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
