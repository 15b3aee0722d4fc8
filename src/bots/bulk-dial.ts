import type { Socket, SocketHandler } from "bun";
import { codeOf, messageOf } from "../base/errors";
import { withoutBrackets } from "../base/host";
import { dialAt } from "../client/addresses";
import { SCHEMES } from "../client/dial";
import type { ClientSocket, ClientSocketEvents, Dial } from "../client/socket";
import { DEFAULT_PORT } from "../client/tcp";
import { overWebSocket } from "../client/websocket";
import { NO_BYTES } from "../protocol/byte-writer";
import { SodiumCipher } from "../protocol/compact/sodium-cipher";
import { SharedUdp } from "./shared-udp";

/** As the client's `dialerFor`, for thousands of connections. Bun's own sockets cost much less than its Node ones. */
export async function bulkDialer(url: URL, ca: string | undefined, isPlain: boolean): Promise<Dial> {
  const [udp, cipher] = [new SharedUdp(), await SodiumCipher.load()];
  return dialAt(url, SCHEMES, (each: URL) =>
    each.protocol.startsWith("ws") ? webSocketDialer(each, ca, isPlain) : tcpDialer(each, ca, udp, cipher),
  );
}

function webSocketDialer(url: URL, ca: string | undefined, isPlain: boolean): Dial {
  const open = (name: string): WebSocket => new WebSocket(url, { protocols: isPlain ? [] : [name], tls: { ca } });
  // Bun's messages quote the URL, which may hold a secret.
  return ({ receive, closed }: ClientSocketEvents): ClientSocket =>
    overWebSocket(open, {
      receive,
      closed: (cause: string): void => closed(cause.replace(/ to '.*' failed:/, " failed:")),
    });
}

function tcpDialer(url: URL, ca: string | undefined, udp: SharedUdp, cipher: SodiumCipher): Dial {
  const hostname = withoutBrackets(url.hostname);
  const tls = url.protocol === "tls:" && { ca, rejectUnauthorized: true };
  return (events: ClientSocketEvents): ClientSocket => {
    const stream = new Stream(events, tls !== false);
    Bun.connect({ hostname, port: Number(url.port || DEFAULT_PORT), tls, data: stream, socket: HANDLERS }).catch(
      (error: unknown) => events.closed(`connect ${codeOf(error)} ${url.host}`),
    );
    return {
      send: (bytes: Uint8Array): void => stream.send(bytes),
      close: (): void => stream.close(),
      udp: {
        cipher,
        open: (host, port, receive) => udp.open(host || (stream.socket?.remoteAddress ?? hostname), port, receive),
      },
    };
  };
}

const HANDLERS: SocketHandler<Stream> = {
  open(socket: Socket<Stream>): void {
    if (!socket.data.isTls) socket.data.begin(socket);
  },
  handshake(socket: Socket<Stream>, _, error: Error | null): void {
    if (socket.authorized) socket.data.begin(socket);
    else {
      socket.data.events.closed(error?.message ?? "the server's certificate is not for this host");
      socket.terminate();
    }
  },
  data: ({ data }: Socket<Stream>, bytes: Uint8Array): void => data.events.receive(bytes),
  drain: ({ data }: Socket<Stream>): void => data.send(NO_BYTES),
  error: ({ data }: Socket<Stream>, error: Error): void => data.events.closed(String(messageOf(error))),
  close: ({ data }: Socket<Stream>): void => data.events.closed("the connection closed"),
};

/** Keeps the bytes that the socket cannot take yet, since Bun does not. */
class Stream {
  socket: Socket<Stream> | undefined;
  private unsent: Uint8Array = NO_BYTES;
  private isClosed: boolean = false;

  constructor(
    readonly events: ClientSocketEvents,
    readonly isTls: boolean,
  ) {}

  begin(socket: Socket<Stream>): void {
    this.socket = socket;
    if (this.isClosed) socket.terminate();
    else this.send(NO_BYTES);
  }

  send(bytes: Uint8Array): void {
    const all = this.unsent === NO_BYTES ? bytes : Buffer.concat([this.unsent, bytes]);
    const sent = all.length === 0 ? 0 : Math.max(0, this.socket?.write(all) ?? 0);
    this.unsent = sent === all.length ? NO_BYTES : new Uint8Array(all.subarray(sent));
  }

  close(): void {
    this.isClosed = true;
    this.socket?.end();
  }
}
