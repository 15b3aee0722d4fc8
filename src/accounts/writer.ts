import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { within } from "../base/eventually";
import type { Log } from "../base/log";
import type { Store } from "../store/store";
import { type LoadedCharacter, type PendingWrite, REPLACED } from "./loaded-character";
import { SaveRetries } from "./save-retries";
import { WriteQueue } from "./write-queue";

/** A batch is full at either limit. Building one blocks the main loop, so it must take only a few milliseconds. */
const BATCH_PLAYERS: number = 512;
const BATCH_BYTES: number = 512 * 1024;
/** At shutdown nobody is playing, and larger batches wait for the disk less often. */
const SHUTDOWN_BATCH_BYTES: number = 8 * 1024 * 1024;
/** The part of a batch that urgent saves may fill, so that they cannot starve the periodic saves. */
const URGENT_SHARE: number = 0.75;
const SWEEPS_PER_INTERVAL: number = 50;

export interface WriterParts {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly settings: { readonly saveIntervalMs: number; readonly storeTimeoutMs: number };
}

type Waiter = PromiseWithResolvers<void>;

interface Save {
  readonly loaded: LoadedCharacter;
  readonly write: PendingWrite;
  readonly waiters: ReadonlySet<Waiter>;
}

/** Saves players in batches. Batches and transactions take turns, and a batch reads its data only when its turn comes. */
export class Writer {
  readonly queue: WriteQueue = new WriteQueue();
  savedCount: number = 0;
  failedCount: number = 0;
  /** How many batches and transactions have been stored, and when the last one was. */
  readonly progress: { count: number; atMs: number } = { count: 0, atMs: Number.NEGATIVE_INFINITY };
  /** Characters whose save the game awaits, or whose player has left. */
  private readonly urgent: Set<LoadedCharacter> = new Set();
  private readonly due: Set<LoadedCharacter> = new Set();
  private readonly retries: SaveRetries;
  /** Those of the batch that the store has not answered yet. */
  private writing: ReadonlySet<LoadedCharacter> = new Set();
  private readonly waiters: Map<LoadedCharacter, Set<Waiter>> = new Map();
  /** Each sweep saves one of these groups, so that saves are spread over the interval. */
  private readonly groups: Set<LoadedCharacter>[] = Array.from({ length: SWEEPS_PER_INTERVAL }, () => new Set());
  private readonly groupOf: Map<LoadedCharacter, Set<LoadedCharacter>> = new Map();
  private addedCount: number = 0;
  private batchBytes: number = BATCH_BYTES;
  private isSweeping: boolean = false;
  private isBatchQueued: boolean = false;
  private wasRetry: boolean = false;

  constructor(private readonly parts: WriterParts) {
    this.retries = new SaveRetries(parts.clock, () => this.queueBatch());
  }

  get waitingCount(): number {
    return this.urgent.size + this.due.size + this.retries.size;
  }

  /** Starts saving a character periodically. */
  add(loaded: LoadedCharacter): void {
    const group = this.groups[this.addedCount++ % SWEEPS_PER_INTERVAL] ?? new Set();
    this.groupOf.set(loaded, group.add(loaded));
    if (!this.isSweeping) this.sweep(0);
  }

  /** Stops saving a character. */
  remove(loaded: LoadedCharacter): void {
    this.groupOf.get(loaded)?.delete(loaded);
    this.groupOf.delete(loaded);
    this.urgent.delete(loaded);
    this.due.delete(loaded);
  }

  /** A save of it is awaited, or may still reach the store. */
  isSaving(loaded: LoadedCharacter): boolean {
    return this.writing.has(loaded) || this.waiters.has(loaded) || this.retries.has(loaded);
  }

  /** Resolves once the character's current data is stored. It rejects after storeTimeoutMs, though the retries go on. */
  save(loaded: LoadedCharacter): Promise<void> {
    const { clock, settings } = this.parts;
    const waiter: Waiter = Promise.withResolvers();
    if (!this.groupOf.has(loaded)) return loaded.released.promise;
    this.addWaiters(loaded, [waiter]);
    this.saveSoon(loaded);
    return within(settings.storeTimeoutMs, clock, waiter.promise).catch((error: unknown): never => {
      this.waiters.get(loaded)?.delete(waiter);
      throw new Error(`the player could not be saved: ${messageOf(error)}`, { cause: error });
    });
  }

  /** For a shutdown. */
  saveAllNow(): void {
    this.batchBytes = SHUTDOWN_BATCH_BYTES;
    for (const loaded of this.groupOf.keys()) this.due.add(loaded);
    this.queueBatch();
  }

  /** Saves a character for the last time, once its transactions have ended, and then releases its account. */
  close(loaded: LoadedCharacter): void {
    loaded.close();
    this.saveSoon(loaded);
  }

  /** Call it when a character's lock or transaction ends, since a save may have been waiting for that. */
  resume(loaded: LoadedCharacter): void {
    if (loaded.isFinished || this.waiters.has(loaded)) this.saveSoon(loaded);
  }

  /** A character stays loaded while it has open transactions. */
  countTransactions(loaded: LoadedCharacter, by: 1 | -1): void {
    loaded.openTransactions += by;
    if (loaded.isFinished) this.resume(loaded);
  }

  noteProgress(): void {
    this.progress.count++;
    this.progress.atMs = this.parts.clock.now();
  }

  /** A newer session on another server has the account, so this session may write nothing more. */
  fence(loaded: LoadedCharacter): void {
    const error = new Error("the account has logged in on another server");
    this.parts.log("warn", "dropped a save: a newer session has the account", { account: loaded.lease?.account });
    for (const waiter of this.takeWaiters(loaded)) waiter.reject(error);
    loaded.close();
    this.remove(loaded);
    loaded.released.reject(error);
    loaded.owner?.end(REPLACED);
  }

  private saveSoon(loaded: LoadedCharacter): void {
    if (this.groupOf.has(loaded)) this.urgent.add(loaded);
    this.queueBatch();
  }

  private sweep(index: number): void {
    const { clock, settings } = this.parts;
    this.isSweeping = this.groupOf.size > 0;
    if (!this.isSweeping) return;
    clock.after(settings.saveIntervalMs / SWEEPS_PER_INTERVAL, (): void => {
      for (const loaded of this.groups[index] ?? []) this.due.add(loaded);
      this.queueBatch();
      this.sweep((index + 1) % SWEEPS_PER_INTERVAL);
    });
  }

  /** Leaves one turn of the event loop between batches, so that a waiting transaction gets to begin. */
  private queueBatch(): void {
    if (this.isBatchQueued || (this.urgent.size + this.due.size === 0 && !this.retries.isDue)) return;
    this.isBatchQueued = true;
    this.parts.clock.after(0, async (): Promise<void> => {
      await this.queue.runNext(() => this.saveBatch());
      this.isBatchQueued = false;
      this.queueBatch();
    });
  }

  private async saveBatch(): Promise<void> {
    const { store, log } = this.parts;
    this.wasRetry = this.retries.isDue && !this.wasRetry;
    const batch = this.wasRetry
      ? this.retries.take().flatMap((loaded: LoadedCharacter) => this.saveOf(loaded) ?? [])
      : this.takeBatch();
    const characters = batch.map(({ loaded }: Save) => loaded);
    if (batch.length === 0) return;
    this.writing = new Set(characters);
    try {
      const fenced = await store.save(batch.map(({ write }: Save) => write.row));
      this.noteProgress();
      this.retries.noteSuccess(characters);
      for (const save of batch) this.finish(save, fenced.includes(save.write.row.account));
    } catch (error) {
      this.failedCount++;
      const players = characters.length;
      const account = players === 1 ? characters[0]?.lease?.account : undefined;
      log("error", "a save failed, and will be tried again", { players, account, detail: messageOf(error) });
      for (const { loaded, write, waiters } of batch) {
        if (write.bytes > 0) loaded.forgetWritten();
        this.addWaiters(loaded, waiters);
      }
      this.retries.noteFailure(characters);
    }
    this.writing = new Set();
  }

  private takeBatch(): Save[] {
    const batch: Save[] = [];
    let checked = 0;
    let bytes = 0;
    for (const queue of [this.urgent, this.due]) {
      const share = queue === this.urgent ? URGENT_SHARE : 1;
      const checkedBefore = checked;
      for (const loaded of queue) {
        if (checked > checkedBefore && (checked >= share * BATCH_PLAYERS || bytes >= share * this.batchBytes)) break;
        const save = this.saveOf(loaded);
        checked++;
        if (save) batch.push(save);
        bytes += save?.write.bytes ?? 0;
      }
    }
    return batch;
  }

  /** Takes a character off the queues. Undefined if it needs no write, or cannot be written yet. */
  private saveOf(loaded: LoadedCharacter): Save | undefined {
    this.urgent.delete(loaded);
    this.due.delete(loaded);
    if (loaded.isLockedRemotely || this.retries.has(loaded) || !this.groupOf.has(loaded)) return undefined;
    const waiters = this.takeWaiters(loaded);
    const write = loaded.isSaved && !loaded.isFinished ? undefined : loaded.toWrite();
    if (write === undefined) for (const waiter of waiters) waiter.resolve();
    return write && { loaded, write, waiters };
  }

  private finish({ loaded, write, waiters }: Save, isFenced: boolean): void {
    if (isFenced) {
      this.addWaiters(loaded, waiters);
      this.fence(loaded);
      return;
    }
    this.savedCount++;
    loaded.noteWritten(write);
    for (const waiter of [...waiters, ...(write.row.releases ? this.takeWaiters(loaded) : [])]) waiter.resolve();
    if (!write.row.releases) return;
    this.remove(loaded);
    loaded.released.resolve();
  }

  private addWaiters(loaded: LoadedCharacter, added: Iterable<Waiter>): void {
    for (const waiter of added) this.waiters.set(loaded, (this.waiters.get(loaded) ?? new Set<Waiter>()).add(waiter));
  }

  private takeWaiters(loaded: LoadedCharacter): ReadonlySet<Waiter> {
    const waiters = this.waiters.get(loaded) ?? new Set();
    this.waiters.delete(loaded);
    return waiters;
  }
}
