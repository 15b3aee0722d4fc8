import type { DatagramCipher } from "../protocol/compact/datagram";

/** A byte stream to the server. Bytes that are sent before it has connected are queued. */
export interface ClientSocket {
  send(bytes: Uint8Array): void;
  /** Drops any bytes that are queued while connecting. `closed` may still be called. */
  close(): void;
  /** Absent where there is no UDP. */
  readonly udp?: Udp;
}

export interface Udp {
  readonly cipher: DatagramCipher;
  /** An empty host means the stream's host. `receive` may change the datagram. It never fails: on an error, datagrams are lost. */
  open(host: string, port: number, receive: (datagram: Uint8Array) => void): Omit<ClientSocket, "udp">;
}

export interface ClientSocketEvents {
  receive(bytes: Uint8Array): void;
  /** The connection could not be made, or has ended. */
  closed(cause: string): void;
}

export interface Dial {
  (events: ClientSocketEvents): ClientSocket;
  /** A password may be sent. */
  readonly isPrivate?: boolean;
  /** Picks one of a transfer's URLs. Without it, or if none suits, the client stays where it is. */
  to?(urls: readonly string[]): Dial | undefined;
}
