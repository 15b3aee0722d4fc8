import type { Tally } from "../base/tally";

export interface WorkerProcess {
  /** Random, and so unlike that of any other process in the cluster. */
  readonly id: number;
  readonly workers: number;
}

/** The other workers of this process, which share its ports. */
export interface Siblings {
  readonly index: number;
  readonly process: WorkerProcess;
  readonly tally: Tally;
  /** Makes this worker known to the others by its id in the cluster. */
  listenAs(node: number, receive: (bytes: Uint8Array, from: number) => void): void;
  /** Whether a running worker of this process is that node. */
  hasNode(node: number): boolean;
  /** Does not use the bus, and loses nothing. */
  send(to: number, bytes: Uint8Array, from: number): void;
}
