import type { Clock } from "../base/clock";
import type { Log, LogFields } from "../base/log";
import type { HandshakeFault } from "./handshakes";
import type { SendQueue } from "./send-queue";
import type { TlsPair } from "./tls-files";

export type Transport = "tcp" | "websocket" | "kcp" | "memory";

/** A reliable, ordered byte stream to one client, whatever carries it. */
export interface Connection {
  readonly transport: Transport;
  /** The client's IP address. */
  readonly address: string;
  /** The client's socket is on another node, which may be a worker of this process. */
  readonly isTunnelled?: boolean;
  /** The client's socket is on another machine. */
  readonly isRelayed?: boolean;
  /** Written, but not yet taken by the network. */
  readonly queuedBytes: number;
  /** Holds some or all of `queuedBytes`. A connection with no queue copies all the bytes that must wait. */
  readonly queue?: SendQueue;
  /**
   * Sends `bytes[start..end]`. Bytes that must wait are copied, unless `isShared`: then `bytes` must never change. Does
   * nothing after `close`.
   */
  write(bytes: Uint8Array, start: number, end: number, isShared?: boolean): void;
  /** Lets the transport split a frame over two of its messages, if the client's protocol can read that. */
  allowCutFrames?(): void;
  /** Closes after what is queued has gone out, waiting a bounded time. */
  close(): void;
  /** Closes now, and discards what is queued. */
  abort(): void;
  /** The last measured round trip. A call may start a new measurement. TCP does not report one. */
  measureRoundTripMs?(): number | undefined;
}

export interface Receiver {
  /** The receiver may keep `chunk`: the transport does not reuse it. */
  receive(chunk: Uint8Array): void;
  /** Counts input that is not part of the stream, such as pings and duplicates, toward the byte rate. */
  charge(bytes: number): void;
  /** Called when the network has taken all queued bytes. Only TCP calls it. */
  drained?(): void;
  /** Called once, however the connection ended. `hasLeft` is set when the transport knows that the client will not be back. */
  closed(cause: string, hasLeft?: boolean): void;
}

export type Accept = (connection: Connection) => Receiver;

/** A datagram's source or destination. `host` is as the socket gave it, and may not be canonical. */
export interface UdpPeer {
  readonly host: string;
  readonly port: number;
}

export interface UdpRecipient extends UdpPeer {
  /** Called for each datagram to it that our own send buffer had no room for. */
  dropped?(): void;
}

export interface DatagramPort {
  readonly port: number;
  /** Copies the datagram, and sends it by the end of this task. */
  send(datagram: Uint8Array, to: UdpRecipient): void;
}

export interface Listener {
  /** The port that was bound, which differs from the one asked for when that was 0. */
  readonly port: number;
  /** Uses this certificate for new connections. Open connections are not affected. */
  useTls?(tls: TlsPair): void;
  /** Stops accepting. Resolves when every connection has closed. */
  stop(): Promise<void>;
}

/** Shared bytes are copied into a write of up to this size, to save a system call. Larger ones go by reference. */
export const MAX_JOINED_BYTES: number = 16_384;

/** A write that has grown to this size is sent before more messages are added, so that its buffer stays small. */
export const MAX_WRITE_BYTES: number = 65_536;

/** How long a closing connection waits for its peer to take the last bytes. */
export const LINGER_MS: number = 1000;

/** Charged for each message or datagram on top of its data, so that a flood of empty packets is limited too. */
export const PACKET_COST_BYTES: number = 64;

/** Why a transport itself refused a peer. */
export type TransportFault = HandshakeFault | "tls-failed" | "bad-proxy-header" | "origin-refused" | "text-message";

export interface ListenOptions {
  readonly host: string;
  readonly port: number;
  readonly clock: Clock;
  readonly log: Log;
  readonly accept: Accept;
  /** Set when other threads listen on the same port. */
  readonly reusePort?: boolean;
  readonly report: (fault: TransportFault, fields: LogFields) => void;
}
