import { Refusal } from "../api/refusal";
import type { RecordRef, SavedShape } from "../api/saved";
import { messageOf } from "../base/errors";
import { pause, within } from "../base/eventually";
import type { Tally } from "../core/tally";
import type { CharacterWrite, CommitOutcome, RecordWrite, Stored } from "../store/store";
import { changed, checkNotAsync, frozenValue, loaded } from "./data";
import type { Loan } from "./loans";
import { Slot } from "./slot";
import type { Writer, WriterParts } from "./writer";

const LATE: string = "its turn did not come in time";
const CONFLICT_PAUSE_MS: number = 5;
const LONGEST_PAUSE_MS: number = 100;

export interface TransactionParts extends WriterParts {
  readonly random: () => number;
  readonly tally: Tally;
  readonly settings: WriterParts["settings"] & {
    readonly maxSavedBytes: number;
    readonly maxQueuedTransactions: number;
  };
}

/** The node that has a player. Neither call rejects. */
export interface Lender {
  /** The player's. */
  readonly id: number;
  /** Undefined if it did not answer. */
  borrow(receipt: string, timeoutMs: number): Promise<Loan | undefined>;
  /** Resolves with whether it answered. */
  giveBack(receipt: string, committedJson: string | undefined): Promise<boolean>;
}

/** A player on another node. */
interface Absentee {
  readonly lender: Lender;
  readonly shape: SavedShape;
}

export type Party = Slot | RecordRef | Absentee;
type Change<Result> = (drafts: Record<string, object>) => Result;

/** One try. */
interface Round {
  readonly deadlineMs: number;
  readonly receipt: string;
  /** Copies, which stand in for the absentees. */
  readonly borrowed: Map<Slot, Lender>;
  /** "unknown" from when the store is asked until it says. A lender must then ask it too. */
  outcome: CommitOutcome | "unknown" | undefined;
}

/** Changes to several players and records. Memory changes only after the store has, so a failure leaves both as they were. */
export class Transactions {
  waitingCount: number = 0;
  failedCount: number = 0;
  /** The last transaction in line for each party, so that those which share one keep the order of the calls. */
  private readonly lines: Map<unknown, Promise<void>> = new Map();

  constructor(
    private readonly parts: TransactionParts,
    private readonly writer: Writer,
  ) {}

  async read(record: RecordRef): Promise<object> {
    const [stored] = await this.parts.store.read([{ collection: record.collection, key: record.key }]);
    return frozenValue(loaded(record.shape, stored));
  }

  async run<Result>(parties: ReadonlyMap<string, Party>, change: Change<Result>): Promise<Result> {
    const { clock, settings, tally } = this.parts;
    const { maxQueuedTransactions, storeTimeoutMs } = settings;
    const { lines } = this;
    const identities = Array.from(parties.values(), identityOf);
    // Two drafts of one purse would let it pay itself.
    if (new Set(identities).size < parties.size) throw new Refusal("The same player or record is on both sides.");
    if (tally.total("transactions") >= maxQueuedTransactions)
      throw new RangeError(`more than maxQueuedTransactions (${maxQueuedTransactions}) transactions are waiting`);

    const deadlineMs = clock.now() + storeTimeoutMs;
    const ahead = identities.flatMap((identity: unknown) => lines.get(identity) ?? []);
    const finished = Promise.withResolvers<void>();
    for (const identity of identities) lines.set(identity, finished.promise);
    this.waitingCount++;
    tally.add("transactions", 1);
    try {
      if (ahead.length > 0)
        await within(storeTimeoutMs, clock, Promise.all(ahead)).catch(() => Promise.reject(this.failure(LATE)));
      return await this.keepTrying(parties, change, deadlineMs);
    } finally {
      for (const identity of identities) if (lines.get(identity) === finished.promise) lines.delete(identity);
      finished.resolve();
      this.waitingCount--;
      tally.add("transactions", -1);
    }
  }

  /** No node waits for what another has, so they cannot deadlock. It lets go of all, and tries again. */
  private async keepTrying<Result>(
    parties: ReadonlyMap<string, Party>,
    change: Change<Result>,
    deadlineMs: number,
  ): Promise<Result> {
    const { clock, random } = this.parts;
    for (let tries = 1; clock.now() < deadlineMs; tries++) {
      const round: Round = { deadlineMs, receipt: crypto.randomUUID(), borrowed: new Map(), outcome: undefined };
      try {
        const present = await this.gather(parties, round);
        const done = present && (await this.inTurnBy(deadlineMs, () => this.attempt(present, change, round)));
        if (done) return done.result;
      } finally {
        if (round.borrowed.size > 0 && round.outcome !== "unknown") await this.giveBack(round);
      }
      await pause(random() * Math.min(tries * CONFLICT_PAUSE_MS, LONGEST_PAUSE_MS), clock);
    }
    throw this.failure(LATE);
  }

  /** Undefined if an absentee is in another transaction. */
  private async gather(
    parties: ReadonlyMap<string, Party>,
    round: Round,
  ): Promise<Map<string, Slot | RecordRef> | undefined> {
    const present = new Map<string, Slot | RecordRef>();
    for (const [name, party] of parties) {
      const here = "lender" in party ? await this.borrow(party, round) : party;
      if (here === undefined) return undefined;
      present.set(name, here);
    }
    return present;
  }

  private async borrow(
    { lender, shape }: Absentee,
    { receipt, borrowed, deadlineMs }: Round,
  ): Promise<Slot | undefined> {
    const loan = await lender.borrow(receipt, deadlineMs - this.parts.clock.now());
    if (loan === undefined) throw this.failure("a player's node did not answer");
    if (loan === "left") throw playerHasLeft();
    if (loan === "busy") return undefined;
    const slot = new Slot(loan.lease, loan.data, loan.place, shape, this.parts.settings.maxSavedBytes);
    borrowed.set(slot, lender);
    if (loan.data.version !== (shape.version ?? 1))
      throw this.failure("a player's node has another version of the saved data");
    return slot;
  }

  private async giveBack({ receipt, borrowed, outcome }: Round): Promise<void> {
    const isDone = outcome === "done";
    const answers = await Promise.all(
      Array.from(borrowed, ([{ data }, lender]) => lender.giveBack(receipt, isDone ? data.json : undefined)),
    );
    if (isDone && !answers.includes(false)) await this.parts.store.discard(receipt).catch((): void => {});
  }

  /** Work that has not begun by the deadline never does. */
  private inTurnBy<Result>(deadlineMs: number, work: () => Promise<Result>): Promise<Result> {
    const { clock } = this.parts;
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    let isLate = false;
    const cancel = clock.after(deadlineMs - clock.now(), (): void => {
      isLate = true;
      reject(this.failure(LATE));
    });
    void this.writer.inTurn(async (): Promise<void> => {
      cancel();
      if (!isLate) await work().then(resolve, reject);
    });
    return promise;
  }

  /** Undefined after a conflict. */
  private async attempt<Result>(
    parties: ReadonlyMap<string, Slot | RecordRef>,
    change: Change<Result>,
    round: Round,
  ): Promise<{ result: Result } | undefined> {
    const { store, settings } = this.parts;
    const slots = [...parties.values()].filter((party) => party instanceof Slot);
    const records = [...parties.values()].filter((party): party is RecordRef => !(party instanceof Slot));
    if (slots.some(({ isLent }: Slot) => isLent)) return undefined;
    const keys = records.map(({ collection, key }: RecordRef) => ({ collection, key }));
    const stored =
      keys.length === 0 ? [] : await store.read(keys).catch((error: unknown) => Promise.reject(this.failure(error)));
    if (slots.some(({ isClosed }: Slot) => isClosed)) throw playerHasLeft();

    const after = new Map<Slot | RecordRef, Stored>();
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

      const writes = records.flatMap((record: RecordRef, index: number): RecordWrite | [] => {
        const data = after.get(record);
        return data
          ? { collection: record.collection, key: record.key, ...data, revision: stored[index]?.revision ?? 0 }
          : [];
      });
      return (await this.commit(slots, after, writes, round)) ? { result } : undefined;
    } finally {
      // All take the result before any is let go, so that no hook sees half of it.
      for (const slot of slots) slot.take(round.outcome === "done" ? after.get(slot) : undefined);
      for (const slot of slots) slot.letGo();
    }
  }

  /** False after a conflict. */
  private async commit(
    slots: readonly Slot[],
    after: ReadonlyMap<object, Stored>,
    records: readonly RecordWrite[],
    round: Round,
  ): Promise<boolean> {
    const { borrowed } = round;
    const characters = slots.flatMap((slot: Slot): CharacterWrite | [] => slot.toWrite(after.get(slot), false) ?? []);
    const note = JSON.stringify(
      Object.fromEntries(Array.from(borrowed, ([slot, { id }]) => [id, after.get(slot)?.json])),
    );
    round.outcome = "unknown";
    const outcome = await this.parts.store
      .commit(characters, records, borrowed.size > 0 ? { id: round.receipt, note } : undefined)
      .catch((error: unknown) => Promise.reject(this.failure(error)));
    round.outcome = outcome;
    for (const slot of slots)
      slot.noteWritten(
        outcome === "done" ? characters.find(({ account }) => account === slot.lease?.account) : undefined,
      );
    if (typeof outcome !== "object") return outcome === "done";
    for (const slot of slots)
      if (slot.lease && !borrowed.has(slot) && outcome.fenced.includes(slot.lease.account)) this.writer.fence(slot);
    throw playerHasLeft();
  }

  private failure(cause: unknown): Error {
    this.failedCount++;
    return new Error(`the transaction was not stored, and changed nothing: ${messageOf(cause)}`, { cause });
  }
}

function identityOf(party: Party): unknown {
  if (party instanceof Slot) return party;
  return "lender" in party ? party.lender.id : JSON.stringify([party.collection, party.key]);
}

export function playerHasLeft(): Refusal {
  return new Refusal("That player has left.");
}
