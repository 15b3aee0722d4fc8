import type { Server, ServerWebSocket } from "bun";
import { canonicalAddress } from "../addresses";
import { type Accept, type Listener, type ListenOptions, PACKET_COST_BYTES, type Receiver } from "../connection";
import { OpenCount } from "../open-count";
import type { TlsPair } from "../tls-files";
import { WebSocketConnection } from "./connection";
import { clientAddress, type ProxyTrust } from "./forwarded";

/** A message may join many frames. */
const MIN_MESSAGE_LIMIT_BYTES: number = 1024 * 1024;
/** Subprotocols that start so name our own protocols. A classic client may ask for any other, as it may of Zinx. */
const OWN_SUBPROTOCOLS: string = "ninegrid.";
const GOING_AWAY: number = 1001;
const UNSUPPORTED_DATA: number = 1003;

interface WebSocketOptions extends ListenOptions, ProxyTrust {
  /** Our own protocols, by subprotocol. Every other client goes to `accept`. */
  readonly subprotocols?: ReadonlyMap<string, Accept>;
  /** Answers a plain GET or HEAD, or gives undefined. */
  readonly site?: (request: Request, path: string) => Promise<Response | undefined>;
  readonly wsPath: string;
  /** Empty allows every origin. */
  readonly wsOrigins: readonly string[];
  readonly maxFrameBytes: number;
  readonly keepAliveMs: number;
  readonly handshakeTimeoutMs: number;
  readonly tls?: TlsPair;
}

interface Peer {
  readonly address: string;
  readonly accept: Accept;
  connection?: WebSocketConnection;
  receiver?: Receiver;
}

type PeerSocket = ServerWebSocket<Peer>;

export function listenWebSocket(options: WebSocketOptions): Listener {
  const { clock, report } = options;
  const sockets = new OpenCount();
  const server = Bun.serve<Peer>({
    hostname: options.host,
    port: options.port,
    tls: options.tls,
    development: false,
    // Outside development Bun would otherwise share the port with a second server.
    reusePort: options.reusePort ?? false,
    idleTimeout: Math.min(255, Math.ceil(options.handshakeTimeoutMs / 1000)),
    maxRequestBodySize: 0,
    fetch(request: Request, self: Server<Peer>): Response | Promise<Response> | undefined {
      const path = URL.parse(request.url, "http://host")?.pathname ?? "";
      const isPlain =
        !/websocket/i.test(request.headers.get("upgrade") ?? "") && ["GET", "HEAD"].includes(request.method);
      if (!isPlain || !options.site) return upgrade(request, path, self, options);
      return options.site(request, path).then((response) => response ?? refuse(404, "Nothing is served at this path."));
    },
    error(error: Error): Response {
      options.log("error", "a request to the WebSocket port failed", { error });
      return refuse(500, "The request failed.");
    },
    websocket: {
      maxPayloadLength: Math.max(MIN_MESSAGE_LIMIT_BYTES, 2 * options.maxFrameBytes),
      // The session bounds the queue and says why. Bun's own bound would drop messages silently.
      backpressureLimit: 2 ** 31 - 1,
      closeOnBackpressureLimit: true,
      idleTimeout: 0,
      sendPings: false,
      open(socket: PeerSocket): void {
        sockets.opened();
        socket.data.connection = new WebSocketConnection(socket, socket.data.address, options.keepAliveMs, clock);
        socket.data.receiver = socket.data.accept(socket.data.connection);
      },
      message(socket: PeerSocket, message: string | Buffer): void {
        const { address, connection, receiver } = socket.data;
        connection?.handleSignOfLife();
        receiver?.charge(PACKET_COST_BYTES);
        if (typeof message === "string") {
          report("text-message", { address });
          socket.close(UNSUPPORTED_DATA, "Send frames in binary messages, not text.");
          return;
        }
        // An exception here would end the process.
        try {
          receiver?.receive(message);
        } catch (error) {
          options.log("error", "closed a connection after an internal error", { error });
          socket.terminate();
        }
      },
      ping: ({ data }: PeerSocket, payload: Buffer): void => data.receiver?.charge(PACKET_COST_BYTES + payload.length),
      pong({ data }: PeerSocket, payload: Buffer): void {
        data.receiver?.charge(PACKET_COST_BYTES + payload.length);
        data.connection?.handlePong(payload);
      },
      drain: ({ data }: PeerSocket): void => data.connection?.handleDrain(),
      close({ data }: PeerSocket, code: number, reason: string): void {
        sockets.closed();
        data.connection?.handleClose();
        // A browser that tears a page down may drop its last messages, the goodbye too, and send only this.
        const hasLeft = code === GOING_AWAY && reason === "";
        data.receiver?.closed(
          data.connection?.fault ?? `connection closed (${code}${reason && `: ${reason}`})`,
          hasLeft,
        );
      },
    },
  });
  return {
    port: server.port ?? options.port,
    async stop(): Promise<void> {
      // Neither is awaited, since Bun's promise can outlive the last connection.
      void server.stop();
      await sockets.whenNone();
      void server.stop(true);
    },
  };
}

function refuse(status: number, why: string): Response {
  return new Response(`${why}\n`, { status, headers: { connection: "close" } });
}

function upgrade(
  request: Request,
  path: string,
  server: Server<Peer>,
  options: WebSocketOptions,
): Response | undefined {
  const { wsPath, wsOrigins } = options;
  // As in Zinx, a path that ends in a slash covers all below it.
  if (path !== wsPath && !(wsPath.endsWith("/") && path.startsWith(wsPath)))
    return refuse(404, "Nothing is served at this path.");

  const peer = canonicalAddress(server.requestIP(request)?.address ?? "");
  if (peer === undefined) return refuse(400, "The connection has already been reset.");
  const address = clientAddress(peer, request.headers, options);
  // Only browsers send an origin, and only they can be made to connect by someone else's page.
  const origin = request.headers.get("origin");
  if (origin !== null && wsOrigins.length > 0 && !wsOrigins.includes(origin.toLowerCase())) {
    options.report("origin-refused", { address, origin });
    return refuse(403, "Pages from this origin may not connect.");
  }

  const offered = request.headers
    .get("sec-websocket-protocol")
    ?.split(",")
    .map((name: string) => name.trim());
  const chosen =
    offered?.find((name: string) => options.subprotocols?.has(name)) ??
    offered?.find((name: string) => !name.startsWith(OWN_SUBPROTOCOLS));
  if (offered && chosen === undefined) return refuse(400, "This server does not speak that subprotocol.");
  const headers = chosen ? { "sec-websocket-protocol": chosen } : undefined;
  const accept = options.subprotocols?.get(chosen ?? "") ?? options.accept;
  return server.upgrade(request, { data: { address, accept }, headers })
    ? undefined
    : refuse(426, "This port speaks WebSocket.");
}
