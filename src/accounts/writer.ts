import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { within } from "../base/eventually";
import type { Log } from "../base/log";
import type { CharacterWrite, Store } from "../store/store";
import { REPLACED, type Slot } from "./slot";

/** Small enough that making one never holds the main loop for a millisecond or two. */
const BATCH_PLAYERS: number = 128;
const BATCH_BYTES: number = 256 * 1024;
const SWEEPS_PER_INTERVAL: number = 50;
const FIRST_RETRY_MS: number = 100;
const LAST_RETRY_MS: number = 2000;

export interface WriterParts {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly settings: { readonly saveIntervalMs: number; readonly storeTimeoutMs: number };
}

type Waiter = PromiseWithResolvers<void>;

/**
 * Every write of one server, one at a time: a batch of saves, or a transaction. So no save can
 * overtake another or land inside a transaction, and each takes its data only when its turn comes.
 */
export class Writer {
  savedCount: number = 0;
  failedCount: number = 0;
  /** To be looked at, with whoever awaits each. Those that are awaited, or leaving, go first. */
  private readonly urgent: Map<Slot, Waiter[]> = new Map();
  private readonly due: Set<Slot> = new Set();
  /** Lent when their turn came. */
  private readonly parked: Map<Slot, Waiter[]> = new Map();
  /** Each sweep takes one of these, so that saves are spread over the interval. */
  private readonly groups: Set<Slot>[] = Array.from({ length: SWEEPS_PER_INTERVAL }, () => new Set());
  private readonly groupOf: Map<Slot, Set<Slot>> = new Map();
  private addedCount: number = 0;
  private isSweeping: boolean = false;
  private isBatchQueued: boolean = false;
  private retryMs: number = FIRST_RETRY_MS;
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: WriterParts) {}

  get waitingCount(): number {
    return this.urgent.size + this.due.size;
  }

  /** From now on it is saved while it changes. */
  add(slot: Slot): void {
    const group = this.groups[this.addedCount++ % SWEEPS_PER_INTERVAL] ?? new Set();
    this.groupOf.set(slot, group.add(slot));
    if (!this.isSweeping) this.sweep(0);
  }

  /** Resolves once its data as of now is stored. If that is late it rejects, though the tries go on. */
  save(slot: Slot): Promise<void> {
    const { clock, settings } = this.parts;
    const waiter: Waiter = Promise.withResolvers();
    if (!this.groupOf.has(slot)) return slot.released.promise;
    this.hurry(slot, [waiter]);
    return within(settings.storeTimeoutMs, clock, waiter.promise).catch((error: unknown): never => {
      const waiters = this.urgent.get(slot);
      if (waiters?.includes(waiter)) waiters.splice(waiters.indexOf(waiter), 1);
      throw new Error(`the player could not be saved: ${messageOf(error)}`, { cause: error });
    });
  }

  /** Saves it a last time, and then releases it. */
  close(slot: Slot): void {
    slot.isClosed = true;
    if (this.groupOf.has(slot)) this.hurry(slot, []);
  }

  /** It is no longer lent. */
  resume(slot: Slot): void {
    const waiters = this.parked.get(slot);
    if (waiters && this.parked.delete(slot)) this.hurry(slot, waiters);
  }

  /** Runs work when no other write is running. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.lastTurn.then(work);
    this.lastTurn = turn.catch((): void => {});
    return turn;
  }

  /** A newer session on another server has the account, so nothing of this one may be written. */
  fence(slot: Slot): void {
    const error = new Error("the account has logged in on another server");
    this.parts.log("warn", "dropped a save: a newer session has the account", { account: slot.lease?.account });
    for (const waiter of this.urgent.get(slot) ?? []) waiter.reject(error);
    slot.isClosed = true;
    this.forget(slot);
    slot.released.reject(error);
    slot.occupant?.end(REPLACED);
  }

  private hurry(slot: Slot, waiters: readonly Waiter[]): void {
    this.urgent.set(slot, [...(this.urgent.get(slot) ?? []), ...waiters]);
    this.queueBatch(0);
  }

  private sweep(index: number): void {
    const { clock, settings } = this.parts;
    this.isSweeping = this.groupOf.size > 0;
    if (!this.isSweeping) return;
    clock.after(settings.saveIntervalMs / SWEEPS_PER_INTERVAL, (): void => {
      for (const slot of this.groups[index] ?? []) this.due.add(slot);
      this.queueBatch(0);
      this.sweep((index + 1) % SWEEPS_PER_INTERVAL);
    });
  }

  private queueBatch(delayMs: number): void {
    if (this.isBatchQueued || this.waitingCount === 0) return;
    this.isBatchQueued = true;
    this.parts.clock.after(delayMs, async (): Promise<void> => {
      const isSaved = await this.inTurn(() => this.saveBatch());
      this.retryMs = isSaved ? FIRST_RETRY_MS : Math.min(2 * this.retryMs, LAST_RETRY_MS);
      this.isBatchQueued = false;
      this.queueBatch(isSaved ? 0 : this.retryMs);
    });
  }

  private async saveBatch(): Promise<boolean> {
    const { store, log } = this.parts;
    const batch = this.takeBatch();
    try {
      const fenced = batch.length > 0 ? await store.save(batch.map(({ write }) => write)) : [];
      for (const { slot, write, waiters } of batch) {
        if (fenced.includes(write.account)) {
          this.hurry(slot, waiters);
          this.fence(slot);
        } else this.finish(slot, write, waiters);
      }
      return true;
    } catch (error) {
      this.failedCount++;
      log("error", "a save failed, and will be tried again", { players: batch.length, detail: messageOf(error) });
      for (const { slot, waiters } of batch) {
        slot.noteWritten(undefined);
        this.hurry(slot, waiters);
      }
      return false;
    }
  }

  private takeBatch(): { readonly slot: Slot; readonly write: CharacterWrite; readonly waiters: Waiter[] }[] {
    const batch: ReturnType<Writer["takeBatch"]> = [];
    let looks = 0;
    let bytes = 0;
    for (const queue of [this.urgent, this.due]) {
      for (const slot of queue.keys()) {
        // The urgent leave some room, so that a stream of them cannot put the others off for ever.
        if (looks >= BATCH_PLAYERS - (queue === this.urgent ? BATCH_PLAYERS / 4 : 0) || bytes >= BATCH_BYTES) break;
        const write = slot.toWrite();
        const waiters = this.urgent.get(slot) ?? [];
        this.urgent.delete(slot);
        this.due.delete(slot);
        looks++;
        if (slot.isLent) this.parked.set(slot, [...(this.parked.get(slot) ?? []), ...waiters]);
        else if (write && slot.needs(write)) {
          batch.push({ slot, write, waiters });
          bytes += write.json.length;
        } else for (const waiter of waiters) waiter.resolve();
      }
    }
    return batch;
  }

  private finish(slot: Slot, write: CharacterWrite, waiters: readonly Waiter[]): void {
    this.savedCount++;
    slot.noteWritten(write);
    for (const waiter of [...waiters, ...(write.releases ? (this.urgent.get(slot) ?? []) : [])]) waiter.resolve();
    if (!write.releases) return;
    this.forget(slot);
    slot.released.resolve();
  }

  private forget(slot: Slot): void {
    this.groupOf.get(slot)?.delete(slot);
    this.groupOf.delete(slot);
    this.urgent.delete(slot);
    this.due.delete(slot);
  }
}
