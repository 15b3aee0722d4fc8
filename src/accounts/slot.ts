import type { SavedShape } from "../api/saved";
import type { Departure } from "../core/departure";
import type { CharacterWrite, Stored } from "../store/store";
import type { Position } from "../wire/position";
import { changed, checkNotAsync, frozenValue } from "./data";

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

/** The player that a slot belongs to. */
export interface Occupant {
  /** Undefined until it is in the world. */
  place(): Place | undefined;
  changed(): void;
  end(departure: Departure): void;
}

/** One player's saved data while it is here. A guest has one too, with no lease, which is never written. */
export class Slot {
  occupant: Occupant | undefined;
  /** Nothing more may change. For an account, only its last save remains. */
  isClosed: boolean = false;
  /** Another node's transaction has its data. */
  isLent: boolean = false;
  /** Settles when the account is free for another login. */
  readonly released: PromiseWithResolvers<void> = Promise.withResolvers();
  /** What the store is known to hold. */
  private written: Pick<CharacterWrite, "json" | "place"> | undefined;
  private value: object | undefined;
  /** Set while a transaction that has this data is being committed. */
  private heldChanges: (() => void)[] | undefined;

  constructor(
    readonly lease: Lease | undefined,
    public data: Stored,
    /** As loaded, and then as of the last look. */
    public place: Place | null,
    readonly shape: SavedShape | undefined,
    private readonly maxBytes: number,
  ) {}

  get saved(): object {
    this.value ??= frozenValue(this.data);
    return this.value;
  }

  /** At once, unless a transaction is being committed: then on top of however that turns out. */
  async update<Result>(change: (draft: object) => Result): Promise<Result> {
    if (this.isClosed) throw new Error("the player has left, so its saved data can no longer be changed");
    const { heldChanges } = this;
    if (heldChanges === undefined) return this.apply(change);
    return new Promise((resolve: (result: Promise<Result>) => void) =>
      heldChanges.push(() => resolve(Promise.try(() => this.apply(change)))),
    );
  }

  hold(): void {
    this.heldChanges = [];
  }

  /** A transaction's result, if it was committed. Nobody hears of it until `letGo`. */
  take(committed: Stored | undefined): void {
    if (committed && this.set(committed)) this.heldChanges?.unshift(() => this.occupant?.changed());
  }

  letGo(): void {
    const held = this.heldChanges ?? [];
    this.heldChanges = undefined;
    for (const apply of held) apply();
  }

  /** Undefined for a guest. */
  toWrite(data: Stored = this.data, releases: boolean = this.isClosed): CharacterWrite | undefined {
    this.place = this.occupant?.place() ?? this.place;
    return this.lease && { ...this.lease, ...data, place: JSON.stringify(this.place), releases };
  }

  needs({ json, place, releases }: CharacterWrite): boolean {
    return releases || json !== this.written?.json || place !== this.written.place;
  }

  /** Undefined after a write that failed, since it may have gone through all the same. */
  noteWritten(write: CharacterWrite | undefined): void {
    this.written = write;
  }

  private apply<Result>(change: (draft: object) => Result): Result {
    const before = this.data;
    const draft = JSON.parse(before.json);
    const result = checkNotAsync(change(draft));
    if (this.data !== before) throw new Error("saved data was changed from inside a function that was changing it");
    if (this.set(changed(before, draft, this.shape, this.maxBytes))) this.occupant?.changed();
    return result;
  }

  /** Returns whether it differs. */
  private set(data: Stored): boolean {
    if (data.json === this.data.json) return false;
    this.data = data;
    this.value = undefined;
    return true;
  }
}
