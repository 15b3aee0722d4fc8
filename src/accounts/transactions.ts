import { Refusal } from "../api/refusal";
import type { RecordRef } from "../api/saved";
import { messageOf } from "../base/errors";
import { pause } from "../base/eventually";
import type { CharacterWrite, CommitOutcome, RecordWrite, Stored } from "../store/store";
import { changed, checkNotAsync, frozenValue, loaded } from "./data";
import { Slot } from "./slot";
import type { Writer, WriterParts } from "./writer";

/** Only another server can cause a conflict, since ours take turns. */
const MAX_ATTEMPTS: number = 20;
const CONFLICT_PAUSE_MS: number = 5;

export interface TransactionParts extends WriterParts {
  readonly random: () => number;
  readonly settings: WriterParts["settings"] & {
    readonly maxSavedBytes: number;
    readonly maxQueuedTransactions: number;
  };
}

export type Party = Slot | RecordRef;
type Change<Result> = (drafts: Record<string, object>) => Result;

/** Changes to several players and records. Memory changes only after the store has, so a failure leaves both as they were. */
export class Transactions {
  waitingCount: number = 0;
  failedCount: number = 0;

  constructor(
    private readonly parts: TransactionParts,
    private readonly writer: Writer,
  ) {}

  async read(record: RecordRef): Promise<object> {
    const [stored] = await this.parts.store.read([{ collection: record.collection, key: record.key }]);
    return frozenValue(loaded(record.shape, stored));
  }

  async run<Result>(parties: ReadonlyMap<string, Party>, change: Change<Result>): Promise<Result> {
    const { clock, settings, random } = this.parts;
    const { maxQueuedTransactions, storeTimeoutMs } = settings;
    const identities = Array.from(parties.values(), (party) =>
      party instanceof Slot ? party : JSON.stringify([party.collection, party.key]),
    );
    // Two drafts of one purse would let it pay itself.
    if (new Set(identities).size < parties.size) throw new Refusal("The same player or record is on both sides.");
    if (this.waitingCount >= maxQueuedTransactions)
      throw new RangeError(`more than maxQueuedTransactions (${maxQueuedTransactions}) transactions are waiting`);

    const deadlineMs = clock.now() + storeTimeoutMs;
    this.waitingCount++;
    try {
      for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
        const done = await this.inTurnBy(deadlineMs, () => this.attempt(parties, change));
        if (done) return done.result;
        await pause(random() * attempt * CONFLICT_PAUSE_MS, clock);
      }
      throw this.failure("other servers kept changing its records");
    } finally {
      this.waitingCount--;
    }
  }

  /** Work that has not begun by the deadline never does. */
  private inTurnBy<Result>(deadlineMs: number, work: () => Promise<Result>): Promise<Result> {
    const { clock } = this.parts;
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    let isLate = false;
    const cancel = clock.after(deadlineMs - clock.now(), (): void => {
      isLate = true;
      reject(this.failure("its turn did not come in time"));
    });
    void this.writer.inTurn(async (): Promise<void> => {
      cancel();
      if (!isLate) await work().then(resolve, reject);
    });
    return promise;
  }

  /** Undefined after a conflict. */
  private async attempt<Result>(
    parties: ReadonlyMap<string, Party>,
    change: Change<Result>,
  ): Promise<{ result: Result } | undefined> {
    const { store, settings } = this.parts;
    const slots = [...parties.values()].filter((party: Party) => party instanceof Slot);
    const records = [...parties.values()].filter((party: Party): party is RecordRef => !(party instanceof Slot));
    const keys = records.map(({ collection, key }: RecordRef) => ({ collection, key }));
    const stored =
      keys.length === 0 ? [] : await store.read(keys).catch((error: unknown) => Promise.reject(this.failure(error)));
    if (slots.some(({ isClosed }: Slot) => isClosed)) throw new Refusal("That player has left.");

    const after = new Map<Party, Stored>();
    let outcome: CommitOutcome | undefined;
    for (const slot of slots) slot.hold();
    try {
      const entries = Array.from(parties, ([name, party]) => {
        const data = party instanceof Slot ? party.data : loaded(party.shape, stored[records.indexOf(party)]);
        return { name, party, data, draft: JSON.parse(data.json) };
      });
      // Frozen, so that putting a new object in a draft's place throws and is not ignored.
      const result = checkNotAsync(
        change(Object.freeze(Object.fromEntries(entries.map(({ name, draft }) => [name, draft])))),
      );
      for (const { party, data, draft } of entries)
        after.set(party, changed(data, draft, party.shape, settings.maxSavedBytes));

      const characters = slots.flatMap((slot: Slot): CharacterWrite | [] => slot.toWrite(after.get(slot), false) ?? []);
      const writes = records.flatMap((record: RecordRef, index: number): RecordWrite | [] => {
        const data = after.get(record);
        return data
          ? { collection: record.collection, key: record.key, ...data, revision: stored[index]?.revision ?? 0 }
          : [];
      });
      outcome = await store.commit(characters, writes).catch((error: unknown) => Promise.reject(this.failure(error)));
      for (const slot of slots)
        slot.noteWritten(
          outcome === "done" ? characters.find(({ account }) => account === slot.lease?.account) : undefined,
        );
      if (outcome === "done") return { result };
      if (typeof outcome !== "object") return undefined;
      for (const slot of slots) if (slot.lease && outcome.fenced.includes(slot.lease.account)) this.writer.fence(slot);
      throw new Refusal("That player has left.");
    } finally {
      // All take the result before any is let go, so that no hook sees half of it.
      for (const slot of slots) slot.take(outcome === "done" ? after.get(slot) : undefined);
      for (const slot of slots) slot.letGo();
    }
  }

  private failure(cause: unknown): Error {
    this.failedCount++;
    return new Error(`the transaction was not stored, and changed nothing: ${messageOf(cause)}`, { cause });
  }
}
