import type { Cancel, Clock } from "../base/clock";
import { pause } from "../base/eventually";

/** Publish and subscribe. One sender's messages arrive in order, even across subjects, and any may be lost. */
export interface Channel<Payload> {
  /** Sends to every subscriber except the sender. The payload must not change afterwards. */
  publish(subject: string, payload: Payload): void;
  /** A subject may have only one subscription at a time. `receive` must not throw. */
  subscribe(subject: string, receive: (payload: Payload) => void): Cancel;
}

export interface KeyValueEntry {
  readonly value: string;
  readonly revision: number;
}

/** A store shared by all nodes. A key expires unless it is written again. Calls reject while the store is unreachable. */
export interface KeyValue {
  read(key: string): Promise<KeyValueEntry | undefined>;
  /** With a revision, this is a compare-and-set, where 0 means that the key is absent. Resolves with whether it wrote. */
  write(key: string, value: string, revision?: number): Promise<boolean>;
}

/** A lease has one writer, so it needs no revisions. */
export interface LeaseTable extends Pick<KeyValue, "read"> {
  write(key: string, value: string): Promise<boolean>;
}

/** All that nodes share, besides the store. */
export interface Bus extends Channel<Uint8Array> {
  readonly maxPayloadBytes: number;
  readonly leaseMs: number;
  /** Its keys last for `leaseMs`. */
  readonly leases: LeaseTable;
  /** Its keys last for CLAIM_LIFE_MS. */
  readonly claims: KeyValue;
  close(): Promise<void>;
}

export const CLAIM_RENEWAL_MS: number = 10 * 60_000;
export const CLAIMS_AT_ONCE: number = 16;
/** A claim then outlasts its holder by over an hour, even if the holder dies just before a renewal. */
export const CLAIM_LIFE_MS: number = 75 * 60_000;

export const ELECTION_POLL_MS: number = 250;
/** A NATS election takes up to about 10 s, and a split vote needs another. */
const MAX_ELECTION_MS: number = 30_000;

/** Repeats `work` while it fails in a way that an election could explain, for as long as an election may last. */
export async function retryDuringElection<Result>(
  clock: Clock,
  work: () => Promise<Result>,
  shouldRetry: (error: unknown) => boolean,
): Promise<Result> {
  const deadlineMs = clock.now() + MAX_ELECTION_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!shouldRetry(error) || clock.now() >= deadlineMs) throw error;
    }
    await pause(ELECTION_POLL_MS, clock);
  }
}
