import type { Departure } from "../api/departure";
import type { Position } from "../api/position";
import type { CharacterWrite } from "../store/store";
import { checkNotAsync, type SavedData } from "./data";

export const REPLACED: Departure = { reason: "replaced", message: "Your account has logged in somewhere else." };

export interface Place extends Position {
  readonly zone: string;
}

/** An account's right to write, for one session. */
export interface Lease {
  readonly account: string;
  readonly character: string;
  readonly fence: number;
}

/** The player that a loaded character belongs to. */
export interface CharacterOwner {
  /** Undefined until the player has begun to join. */
  readonly playerId: number | undefined;
  /** Undefined until the player is in the world. */
  place(): Place | undefined;
  changed(): void;
  end(departure: Departure): void;
}

/** A row for the store, with the data that it was made from. */
export interface PendingWrite {
  readonly row: CharacterWrite;
  readonly data: SavedData;
  /** Roughly how much the store must write. 0 if the row changes nothing. */
  readonly bytes: number;
}

/** One player's saved data, in memory. A guest's has no lease, and is never written. */
export class LoadedCharacter {
  owner: CharacterOwner | undefined;
  /** Its player's leave hooks have begun. */
  isLeaving: boolean = false;
  /** No new change may begin. */
  isClosed: boolean = false;
  /** Another node's transaction has locked the data. */
  isLockedRemotely: boolean = false;
  /** Its player is about to be transferred, so other nodes' transactions must wait. */
  refusesLocks: boolean = false;
  /** Unfinished transactions, and other nodes' reservations. They may outlast the player. */
  openTransactions: number = 0;
  /** Resolves when `isClosed` is set. */
  readonly closed: PromiseWithResolvers<void> = Promise.withResolvers();
  /** Settles when the account is free for another login. */
  readonly released: PromiseWithResolvers<void> = Promise.withResolvers();
  /** What the store is known to hold. */
  private written: { readonly data: SavedData; readonly place: string } | undefined;
  /** The updates that wait while a transaction commits this data. Undefined at other times. */
  private pausedUpdates: (() => void)[] | undefined;

  constructor(
    readonly lease: Lease | undefined,
    public data: SavedData,
    /** Where the player was when loaded, or when last checked for a save. */
    public place: Place | null,
    private readonly maxBytes: number,
    /** The store has this data and this place. */
    isStored: boolean = false,
  ) {
    if (isStored) this.written = { data, place: JSON.stringify(place) };
  }

  get saved(): object {
    return this.data.value;
  }

  get isSaved(): boolean {
    return this.data === this.written?.data && this.placeJson() === this.written.place;
  }

  /** Nothing can change the data any more, so the next save is the last. */
  get isFinished(): boolean {
    return this.isClosed && this.openTransactions === 0;
  }

  /** Runs at once, or after the transaction that is committing this data. */
  async update<Result>(change: (draft: object) => Result): Promise<Result> {
    if (this.isClosed) throw new Error("the player has left, so its saved data can no longer be changed");
    const { pausedUpdates } = this;
    if (pausedUpdates === undefined) return this.apply(change);
    return new Promise((resolve: (result: Promise<Result>) => void) =>
      pausedUpdates.push(() => resolve(Promise.try(() => this.apply(change)))),
    );
  }

  close(): void {
    this.isClosed = true;
    this.closed.resolve();
  }

  pauseUpdates(): void {
    this.pausedUpdates = [];
  }

  /** Takes a transaction's result, if it committed. The owner is told in `resumeUpdates`. */
  setCommitted(committed: SavedData | undefined): void {
    if (committed && this.set(committed)) this.pausedUpdates?.unshift(() => this.owner?.changed());
  }

  resumeUpdates(): void {
    const paused = this.pausedUpdates ?? [];
    this.pausedUpdates = undefined;
    for (const apply of paused) apply();
  }

  /** Undefined for a guest. */
  toWrite(data: SavedData = this.data): PendingWrite | undefined {
    const { lease, written } = this;
    if (lease === undefined) return undefined;
    const place = this.placeJson();
    const json = data === written?.data ? undefined : data.toStored().json;
    const row = { ...lease, version: data.version, json, place, releases: this.isFinished };
    return { row, data, bytes: json === undefined && place === written?.place ? 0 : data.bytes };
  }

  noteWritten({ data, row }: PendingWrite): void {
    this.written = { data, place: row.place };
  }

  /** Call it after another node's write, and after a failed write, which may still have reached the store. */
  forgetWritten(): void {
    this.written = undefined;
  }

  private placeJson(): string {
    this.place = this.owner?.place() ?? this.place;
    return JSON.stringify(this.place);
  }

  private apply<Result>(change: (draft: object) => Result): Result {
    const before = this.data;
    const draft = before.draft();
    const result = checkNotAsync(change(draft.value));
    if (this.data !== before) throw new Error("saved data was changed from inside a function that was changing it");
    if (this.set(before.changedBy(draft, this.maxBytes))) this.owner?.changed();
    return result;
  }

  /** Returns whether the data changed. */
  private set(data: SavedData): boolean {
    const differs = data !== this.data;
    this.data = data;
    return differs;
  }
}
