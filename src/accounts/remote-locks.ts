import type { Cancel } from "../base/clock";
import { pause } from "../base/eventually";
import type { Stored } from "../store/store";
import type { Lease, LoadedCharacter, Place } from "./loaded-character";
import type { Writer, WriterParts } from "./writer";

/** When a lock expires, its node settles the receipt in the store. That is safe, since it blocks any later commit. */
const LOCK_MS: number = 2000;
const RETRY_MS: number = 250;
/** A reservation ends by itself after this long, in case the other node has died. */
export const RESERVATION_MS: number = 5000;

export type LockReply =
  "busy" | "left" | { readonly lease?: Lease; readonly data: Stored; readonly place: Place | null };

/** A receipt's note: the JSON of each locked player's committed data, by player id. */
type Note = Readonly<Record<number, string | undefined>>;

interface Reservations {
  readonly loaded: LoadedCharacter;
  /** Cancels the expiry of each transaction's reservation. */
  readonly expiries: Map<string, Cancel>;
}

/** The locks that other nodes' transactions hold on this node's players. A locked player is neither changed nor saved. */
export class RemoteLocks {
  private readonly locks: Map<number, { readonly loaded: LoadedCharacter; readonly receipt: string }> = new Map();
  private readonly reserved: Map<number, Reservations> = new Map();
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly parts: WriterParts,
    private readonly writer: Writer,
  ) {}

  /** Keeps a player's data loaded for another node's transaction, even if the player leaves. A second call renews. */
  reserve(player: number, present: LoadedCharacter | undefined, transaction: string): void {
    const { loaded = present, expiries = new Map<string, Cancel>() } = this.reserved.get(player) ?? {};
    const cancelExpiry = expiries.get(transaction);
    if (loaded === undefined || (loaded.isClosed && !cancelExpiry)) return;
    if (!cancelExpiry) loaded.openTransactions++;
    cancelExpiry?.();
    const expire = (): void => this.unreserve(player, transaction);
    expiries.set(transaction, this.parts.clock.after(RESERVATION_MS, expire));
    this.reserved.set(player, { loaded, expiries });
    // The other node renews only while its store makes progress, so a shutdown here may go on waiting.
    if (cancelExpiry) this.writer.noteProgress();
  }

  unreserve(player: number, transaction: string): void {
    const { loaded, expiries } = this.reserved.get(player) ?? {};
    if (!loaded || !expiries?.has(transaction)) return;
    expiries.get(transaction)?.();
    expiries.delete(transaction);
    if (expiries.size === 0) this.reserved.delete(player);
    loaded.openTransactions--;
    this.writer.resume(loaded);
    if (this.reserved.size === 0) this.onIdle?.();
  }

  reservationCount(player: number): number {
    return this.reserved.get(player)?.expiries.size ?? 0;
  }

  /** For a player who moves to another node. Each transaction's next renewal goes there. */
  unreserveAll(player: number): void {
    for (const transaction of this.reserved.get(player)?.expiries.keys() ?? []) this.unreserve(player, transaction);
  }

  /** Resolves once no player is reserved. */
  async whenIdle(): Promise<void> {
    if (this.reserved.size > 0) await new Promise<void>((resolve: () => void) => (this.onIdle = resolve));
  }

  /** Runs in the write queue, so that no save of older data is still in flight. */
  lock(player: number, present: () => LoadedCharacter | undefined, receipt: string): Promise<LockReply> {
    return this.writer.queue.runNext(async (): Promise<LockReply> => {
      const loaded = present() ?? this.reserved.get(player)?.loaded;
      if (loaded === undefined || loaded.isFinished) return "left";
      if (loaded.isLockedRemotely || loaded.refusesLocks) return "busy";
      loaded.isLockedRemotely = true;
      loaded.pauseUpdates();
      this.locks.set(player, { loaded, receipt });
      void this.settleOnExpiry(player, receipt);
      return { lease: loaded.lease, data: loaded.data.toStored(), place: loaded.owner?.place() ?? loaded.place };
    });
  }

  /** `json` is the data that was committed. Undefined if nothing was committed. */
  unlock(player: number, receipt: string, json: string | undefined): void {
    const lock = this.locks.get(player);
    if (lock?.receipt !== receipt) return;
    const { loaded } = lock;
    this.locks.delete(player);
    loaded.isLockedRemotely = false;
    if (json !== undefined) {
      loaded.forgetWritten();
      this.writer.noteProgress();
    }
    loaded.setCommitted(json === undefined ? undefined : loaded.data.replacedBy(json));
    loaded.resumeUpdates();
    this.writer.resume(loaded);
  }

  private async settleOnExpiry(player: number, receipt: string): Promise<void> {
    const { store, clock } = this.parts;
    await pause(LOCK_MS, clock);
    while (this.locks.get(player)?.receipt === receipt) {
      const text = await store.settle(receipt).catch(() => null);
      const note: Note = JSON.parse(text ?? "{}");
      // The other node unlocked meanwhile. Its discard may have run before `settle` created the receipt.
      if (text === undefined && this.locks.get(player)?.receipt !== receipt)
        await store.discard(receipt).catch((): void => {});
      else if (text === null) await pause(RETRY_MS, clock);
      else this.unlock(player, receipt, note[player]);
    }
  }
}
