/** A reliable, ordered byte stream to one client, whatever carries it. */
export interface Connection {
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
}

export interface Receiver {
  /** `chunk` is the receiver's to keep. */
  receive(chunk: Uint8Array): void;
  /** Called once, however the connection ended. */
  closed(cause: string): void;
}

export type Accept = (connection: Connection) => Receiver;

export interface Listener {
  /** The port that was bound, which differs from the one asked for when that was 0. */
  readonly port: number;
  /** Stops accepting. Resolves when every connection has closed. */
  stop(): Promise<void>;
}
