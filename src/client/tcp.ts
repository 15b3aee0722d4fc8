import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { withoutBrackets } from "../base/host";
import { ClientCipher } from "./cipher";
import type { ClientSocket, ClientSocketEvents } from "./socket";
import { overUdp } from "./udp";

export const DEFAULT_PORT: number = 9002;
/** How long a closed stream may take to send its last bytes. */
const LINGER_MS: number = 1000;

/** For `tcp://` and `tls://`, in Bun and Node. */
export function overTcp(url: URL, ca: string | undefined, events: ClientSocketEvents): ClientSocket {
  const host = withoutBrackets(url.hostname);
  const port = Number(url.port || DEFAULT_PORT);
  const socket: Socket =
    url.protocol === "tls:"
      ? connectTls({ host, port, ca, servername: isIP(host) ? undefined : host })
      : connect({ host, port });
  socket.setNoDelay(true);
  socket.on("data", (bytes: Uint8Array) => events.receive(bytes));
  socket.on("error", (error: NodeJS.ErrnoException) => events.closed(error.message || String(error.code)));
  socket.on("close", () => events.closed("the connection closed"));
  return {
    send: (bytes: Uint8Array): void => void socket.write(bytes),
    close(): void {
      if (socket.connecting) socket.destroy();
      else socket.end();
      setTimeout(() => socket.destroy(), LINGER_MS).unref();
    },
    udp: {
      cipher: new ClientCipher(),
      open: (udpHost: string, udpPort: number, receive: (datagram: Uint8Array) => void): ClientSocket =>
        overUdp(udpHost || (socket.remoteAddress ?? host), udpPort, receive),
    },
  };
}
