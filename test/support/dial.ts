// A client for each transport, with one shape.

import { connect, createServer, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { resolveSettings } from "../../src/config/resolve";
import { Conversation } from "../../src/transport/kcp/conversation";
import { parseDatagram } from "../../src/transport/kcp/segment";

export interface Dialled {
  send(bytes: Uint8Array): void;
  /** Stops reading, until `resume`. */
  pause(): void;
  resume(): void;
  /** Goes without a goodbye. */
  vanish(): void;
}

export interface Dial {
  host?: string;
  port: number;
  /** The certificate to trust, which also turns TLS on. */
  ca?: string;
  /** Sent before anything else, as by a load balancer, in one packet with the client's first bytes if there are any. */
  prefix?: string | Uint8Array;
  onData(bytes: Uint8Array): void;
}

/** A TCP relay in front of the server, which can stall any client and add a prefix to it. */
async function relay({ host = "127.0.0.1", port, prefix = "" }: Dial, clientSpeaksFirst: boolean) {
  const upstream = connect({ host, port, noDelay: true }).on("error", () => {});
  if (!clientSpeaksFirst) upstream.write(prefix);
  const front = createServer({ noDelay: true }, (client: Socket) => {
    front.close();
    let first = clientSpeaksFirst ? Buffer.from(prefix) : Buffer.alloc(0);
    client.on("error", () => {}).on("end", () => upstream.end());
    client.on("data", (bytes: Buffer) => {
      upstream.write(Buffer.concat([first, bytes]));
      first = Buffer.alloc(0);
    });
    upstream.on("data", (bytes: Buffer) => client.write(bytes)).on("close", () => client.end());
  });
  await new Promise<void>((resolve) => front.listen(0, "127.0.0.1", resolve));
  const controls = { pause: () => upstream.pause(), resume: () => upstream.resume(), vanish: () => upstream.destroy() };
  return { port: front.address().port as number, controls };
}

export async function dialTcp(dial: Dial): Promise<Dialled> {
  const { port, controls } = await relay(dial, dial.ca !== undefined);
  const to = { host: "127.0.0.1", port };
  const socket = dial.ca ? connectTls({ ...to, ca: dial.ca, servername: "localhost" }) : connect(to);
  socket.on("data", dial.onData).on("error", () => {});
  return { ...controls, send: (bytes) => socket.write(bytes) };
}

export async function dialWebSocket(dial: Dial): Promise<Dialled> {
  const { port, controls } = await relay(dial, true);
  const socket = new WebSocket(`${dial.ca ? "wss" : "ws"}://127.0.0.1:${port}`, {
    tls: { ca: dial.ca, serverName: "localhost" },
  });
  socket.onmessage = ({ data }) => dial.onData(data);
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  return { ...controls, send: (bytes) => socket.send(bytes) };
}

export async function dialKcp({ host = "127.0.0.1", port, onData }: Dial): Promise<Dialled> {
  const conversation = new Conversation(crypto.getRandomValues(new Uint32Array(1))[0], resolveSettings([]));
  let isPaused = false;
  let hasHeard = false;
  function pump() {
    if (!hasHeard) conversation.probe();
    for (const datagram of conversation.poll(performance.now())) {
      try {
        socket.send(datagram, port, host);
      } catch {}
    }
  }
  function data(_: unknown, datagram: Uint8Array) {
    if (isPaused) return;
    const segments = parseDatagram(datagram) ?? [];
    hasHeard ||= segments.length > 0;
    for (const chunk of conversation.handle(segments, performance.now())) onData(chunk);
    pump();
  }
  const socket = await Bun.udpSocket({ hostname: host, socket: { data, error() {} } });
  const timer = setInterval(pump, 10);
  pump();
  return {
    send: (bytes) => conversation.send(bytes),
    pause: () => (isPaused = true),
    resume: () => (isPaused = false),
    vanish: () => [clearInterval(timer), socket.close()],
  };
}

export const hasIpv6 = await Bun.udpSocket({ hostname: "::1" }).then(
  (socket) => !socket.close(),
  () => false,
);
