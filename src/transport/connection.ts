import type { Clock } from "../base/clock";
import type { Log, LogFields } from "../base/log";

export type Transport = "tcp" | "websocket" | "kcp" | "memory";

/** A reliable, ordered byte stream to one client, whatever carries it. */
export interface Connection {
  readonly transport: Transport;
  /** The client's IP address. */
  readonly address: string;
  /** Written, but not yet taken by the network. */
  readonly queuedBytes: number;
  /** Sends `bytes[start..end]`, copying what has to wait. Does nothing once closing. */
  write(bytes: Uint8Array, start: number, end: number): void;
  /** Closes after what is queued has gone out, waiting a bounded time. */
  close(): void;
  /** Closes now, and discards what is queued. */
  abort(): void;
  /** The last that is known. Asking may start a new measurement. TCP keeps its own to itself. */
  measureRoundTripMs?(): number | undefined;
}

export interface Receiver {
  /** `chunk` is the receiver's to keep. */
  receive(chunk: Uint8Array): void;
  /** Counts input that is not part of the stream, such as pings and duplicates, toward the byte rate. */
  charge(bytes: number): void;
  /** Called once, however the connection ended. `hasLeft` is set when the transport knows that the client will not be back. */
  closed(cause: string, hasLeft?: boolean): void;
}

export type Accept = (connection: Connection) => Receiver;

/** Where datagrams go, as the socket spells it. */
export interface UdpPeer {
  readonly host: string;
  readonly port: number;
}

export interface DatagramPort {
  readonly port: number;
  /** Copies the datagram, and sends it by the end of this task. */
  send(datagram: Uint8Array, to: UdpPeer): void;
}

export interface Listener {
  /** The port that was bound, which differs from the one asked for when that was 0. */
  readonly port: number;
  /** Stops accepting. Resolves when every connection has closed. */
  stop(): Promise<void>;
}

/** How long a closing connection waits for its peer to take the last bytes. */
export const LINGER_MS: number = 1000;

/** What each message or datagram is charged beyond its data, so that a flood of empty ones is limited too. */
export const PACKET_COST_BYTES: number = 64;

/** Why a transport turned a peer away by itself. */
export type TransportFault =
  "handshake-timeout" | "too-many-handshakes" | "tls-failed" | "bad-proxy-header" | "origin-refused" | "text-message";

/** What every listener is given. */
export interface ListenOptions {
  readonly host: string;
  readonly port: number;
  readonly clock: Clock;
  readonly log: Log;
  readonly accept: Accept;
  /** Other threads listen on it too. */
  readonly reusePort?: boolean;
  readonly report: (fault: TransportFault, fields: LogFields) => void;
}
