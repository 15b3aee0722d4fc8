import type { Departure } from "../api/departure";
import type { SavedShape } from "../api/saved";
import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import { type Eventually, endsWithin, isPending, pause, within } from "../base/eventually";
import type { Claim, Held } from "../store/store";
import { SavedData } from "./data";
import { type CharacterOwner, LoadedCharacter, REPLACED } from "./loaded-character";
import { RemoteLocks } from "./remote-locks";
import { type TransactionParts, Transactions } from "./transactions";
import { Writer } from "./writer";

const UNAVAILABLE: Departure = {
  reason: "unavailable",
  message: "Your character could not be loaded. Try again later.",
};
/** How often a server checks whether another wants one of its accounts, and how often the other retries its claim. */
const HANDOVER_POLL_MS: number = 250;
/** How many time-outs a hook may get at shutdown, so that a hanging hook cannot block a busy server for ever. */
const MAX_HOOK_PERIODS: number = 10;

interface AccountParts extends TransactionParts {
  readonly settings: TransactionParts["settings"] & { readonly handoverMs: number; readonly handlerTimeoutMs: number };
}

interface LoadRequest {
  readonly account: string;
  readonly character: string;
  readonly shape: SavedShape | undefined;
  readonly owner: CharacterOwner;
  isWanted(): boolean;
  /** Runs once the account is claimed. If it refuses, nothing is loaded, and so nothing is saved. */
  readonly recheck: (() => Promise<Departure | undefined>) | undefined;
}

/** What a shutdown could not store. */
export interface Losses {
  readonly players: number;
  readonly transactions: number;
  /** Persistent entities. */
  readonly entities: number;
  /** Hooks and commands that did not finish in time, and so may have had more to store. */
  readonly hooks: number;
}

/** The accounts on this node. Each has one session at a time, which loads only after the previous session has saved. */
export class Accounts {
  readonly writer: Writer;
  readonly transactions: Transactions;
  readonly remoteLocks: RemoteLocks;
  /** By account. Each stays from its load until its last save, which may be long after the player left. */
  private readonly characters: Map<string, LoadedCharacter> = new Map();
  /** Each account's latest unfinished login. The next login waits for it. */
  private readonly logins: Map<string, Promise<unknown>> = new Map();
  /** Settles when the store has answered this server's claims on an account. */
  private readonly unansweredClaims: Map<string, Promise<unknown>> = new Map();
  /** The players whose leave hooks are being waited for, or were given up on in the shutdown. */
  private unfinishedLeaveCount: number = 0;
  private isPolling: boolean = false;
  /** Set when a shutdown begins. */
  private failuresBeforeStop: number | undefined;
  private fencedInStopCount: number = 0;

  constructor(private readonly parts: AccountParts) {
    this.writer = new Writer(parts);
    this.transactions = new Transactions(parts, this.writer);
    this.remoteLocks = new RemoteLocks(parts, this.writer);
  }

  guest(shape: SavedShape | undefined): LoadedCharacter {
    return new LoadedCharacter(undefined, SavedData.load(shape, undefined), null, this.parts.settings.maxSavedBytes);
  }

  /** The account's character, from its load until its last save. */
  characterOf(account: string): LoadedCharacter | undefined {
    return this.characters.get(account);
  }

  isLoggingIn(account: string): boolean {
    return this.logins.has(account);
  }

  /** Ends the session with that fence, which is on no node of this world: its server gives it up, or is taken for dead. */
  free(account: string, character: string, fence: number): Promise<void> {
    // A claim would also end any later session, so it stops as soon as there is one.
    const isOver = async (): Promise<boolean> => {
      const now = await this.parts.store.lookUp(account, character);
      return now.fence !== fence || !now.isLoaded;
    };
    return this.inTurn(account, async (): Promise<void> => {
      const nextTry = this.claimer(account, character);
      while (!this.characters.has(account) && !(await isOver())) {
        const claim = await nextTry();
        if (claim) return this.releaseClaim(account, character, claim);
      }
    });
  }

  /**
   * Ends the account's session on any server, and waits for its last save. No login begins while `whileOut` runs.
   * Resolves with its fence, which each login and each eviction raises by one.
   */
  evict(account: string, whileOut?: () => Promise<void>): Promise<number> {
    return this.inTurn(account, async (): Promise<number> => {
      await this.endLocalSession(account);
      const claim = await this.claim(account, "");
      try {
        await whileOut?.();
        return claim.fence;
      } finally {
        await this.releaseClaim(account, "", claim);
      }
    });
  }

  playerIdOf(account: string): number | undefined {
    return this.characters.get(account)?.owner?.playerId;
  }

  /** Never rejects. The caller must pass the character to `writer.close` in the end. Undefined if `isWanted` became false. */
  logIn(request: LoadRequest): Promise<LoadedCharacter | Departure | undefined> {
    const { account, character, isWanted } = request;
    return this.inTurn(account, () => (isWanted() ? this.load(request) : undefined)).catch(
      (error: unknown): Departure => {
        const detail = messageOf(error);
        this.parts.log("error", "a login failed: its character could not be loaded", { account, character, detail });
        return UNAVAILABLE;
      },
    );
  }

  /** Nothing is changing or writing a player's data. Other nodes' transactions that only wait for it will follow it. */
  isIdle(player: number, loaded: LoadedCharacter): boolean {
    const hasTransactions = loaded.openTransactions > this.remoteLocks.reservationCount(player);
    return !(hasTransactions || loaded.isLockedRemotely || loaded.isClosed || this.writer.isSaving(loaded));
  }

  /**
   * Lets go of an idle character, whose session goes on elsewhere with the same fence. `hasLeft` resolves with false if it
   * came back. Until then its account's logins wait, since the store still takes it to be this server's.
   */
  transferOut(player: number, loaded: LoadedCharacter, hasLeft: Promise<boolean>): void {
    const account = loaded.lease?.account;
    this.remoteLocks.unreserveAll(player);
    loaded.isClosed = true;
    if (account === undefined) return;
    this.writer.remove(loaded);
    this.characters.delete(account);
    void this.inTurn(account, async (): Promise<void> => {
      if (await hasLeft) await this.parts.store.disown(account).catch((): void => {});
    });
  }

  /** Takes on a transferred character. Resolves once the store knows that it is this server's. It never rejects. */
  async transferIn(loaded: LoadedCharacter): Promise<void> {
    const { store, clock } = this.parts;
    const { lease } = loaded;
    loaded.isClosed = false;
    if (lease === undefined) return;
    const isStored = (): Promise<boolean> =>
      store.inherit(lease.account, lease.fence).then(
        () => true,
        () => false,
      );
    this.add(lease.account, loaded);
    // Or it could move on, and this write then take it from its next server.
    this.writer.countTransactions(loaded, 1);
    // The store would grant a claim that arrived after it had made this server the holder.
    await this.unansweredClaims.get(lease.account);
    while (!(await isStored()) && !loaded.isClosed) await pause(HANDOVER_POLL_MS, clock);
    this.writer.countTransactions(loaded, -1);
  }

  /** Calls a player's leave hooks, which must not throw or reject, and closes its character when they end or time out. */
  closeAfter(loaded: LoadedCharacter, callLeaveHooks: () => Eventually<unknown>[]): Eventually<void> {
    const { transactions, writer } = this;
    loaded.isLeaving = true;
    const running = transactions.inLeaveHook(callLeaveHooks).filter(isPending);
    if (running.length === 0) return writer.close(loaded);
    return this.waitForLeaveHooks(loaded, Promise.all(running)).then(() => writer.close(loaded));
  }

  /** Saves everyone now, since a supervisor may not wait for the rest of the shutdown. */
  beginStop(): void {
    this.failuresBeforeStop = this.transactions.failedCount;
    this.transactions.beginStop();
    this.writer.saveAllNow();
  }

  /**
   * Resolves with whether a hook ended in time. At shutdown the hook may just be waiting behind other players'
   * transactions, so its time-out starts again while the store makes progress with those.
   */
  async waitForHook(hook: Promise<unknown>, timeoutMs: number, clock: Clock): Promise<boolean> {
    const { progress } = this.writer;
    for (let periods = 0; periods < MAX_HOOK_PERIODS; periods++) {
      const writesBefore = progress.count;
      if (await endsWithin(timeoutMs, clock, hook)) return true;
      if (!this.isStopping || this.transactions.waitingCount === 0 || progress.count === writesBefore) break;
    }
    return false;
  }

  /** Stores all that is left, with no time limit. */
  async stop(): Promise<void> {
    const closeAll = (): Promise<unknown> => {
      const all = [...this.characters.values()];
      for (const loaded of all) this.writer.close(loaded);
      return Promise.allSettled(all.map(({ released }: LoadedCharacter) => released.promise));
    };
    await Promise.all([closeAll(), ...this.logins.values()]);
    await Promise.all([closeAll(), this.remoteLocks.whenIdle()]);
    await this.transactions.stop();
  }

  /** What would be lost, if the shutdown ended now. */
  get losses(): Omit<Losses, "entities"> {
    const { waitingCount, failedCount } = this.transactions;
    const unsaved = [...this.characters.values()].filter(({ isSaved }: LoadedCharacter) => !isSaved);
    return {
      players: unsaved.length + this.fencedInStopCount,
      transactions: waitingCount + failedCount - (this.failuresBeforeStop ?? failedCount),
      hooks: this.unfinishedLeaveCount,
    };
  }

  get heldCount(): number {
    return this.characters.size;
  }

  private get isStopping(): boolean {
    return this.failuresBeforeStop !== undefined;
  }

  /** Runs after the account's earlier claims have ended. */
  private inTurn<Result>(account: string, claim: () => Eventually<Result>): Promise<Result> {
    const result = Promise.resolve(this.logins.get(account))
      .then(claim)
      .finally(() => this.logins.get(account) === ended && this.logins.delete(account));
    const ended: Promise<unknown> = result.catch((): void => {});
    this.logins.set(account, ended);
    return result;
  }

  private async waitForLeaveHooks(loaded: LoadedCharacter, hooks: Promise<unknown>): Promise<void> {
    const { clock, settings, log } = this.parts;
    const { handlerTimeoutMs } = settings;
    this.unfinishedLeaveCount++;
    const hasEnded = await this.waitForHook(hooks, handlerTimeoutMs, clock);
    if (hasEnded || !this.isStopping) this.unfinishedLeaveCount--;
    const account = loaded.lease?.account;
    if (!hasEnded) log("error", "gave up waiting for the game's onLeave hooks", { account, handlerTimeoutMs });
  }

  private async load(request: LoadRequest): Promise<LoadedCharacter | Departure> {
    const { account, owner } = request;
    await this.endLocalSession(account);
    const loaded = await this.claimAndRead(request);
    if (!(loaded instanceof LoadedCharacter)) return loaded;
    loaded.owner = owner;
    this.add(account, loaded);
    return loaded;
  }

  private add(account: string, loaded: LoadedCharacter): void {
    const forget = (): unknown => this.characters.get(account) === loaded && this.characters.delete(account);
    loaded.released.promise.then(forget, (): void => {
      if (this.isStopping && !loaded.isSaved) this.fencedInStopCount++;
      forget();
    });
    this.characters.set(account, loaded);
    this.writer.add(loaded);
    if (!this.isPolling) this.pollForHandovers();
  }

  private async endLocalSession(account: string): Promise<void> {
    const { clock, settings } = this.parts;
    const previous = this.characters.get(account);
    if (previous === undefined) return;
    previous.owner?.end(REPLACED);
    // One time-out for the session's last handler, and one for its leave hooks.
    await within(2 * settings.handlerTimeoutMs, clock, previous.closed.promise);
    await within(settings.storeTimeoutMs, clock, Promise.allSettled([previous.released.promise]));
  }

  private async claim(account: string, character: string): Promise<Claim> {
    const nextTry = this.claimer(account, character);
    let claim = await nextTry();
    while (claim === undefined) {
      // The session that it waits for may have been transferred here.
      await this.endLocalSession(account);
      claim = await nextTry();
    }
    return claim;
  }

  private async claimAndRead({
    account,
    character,
    shape,
    recheck,
  }: LoadRequest): Promise<LoadedCharacter | Departure> {
    const claim = await this.claim(account, character);
    const { fence, character: stored } = claim;
    const { maxSavedBytes, storeTimeoutMs } = this.parts.settings;
    try {
      const refusal = recheck && (await within(storeTimeoutMs, this.parts.clock, recheck()));
      if (refusal) {
        await this.releaseClaim(account, character, claim);
        return refusal;
      }
      const data = SavedData.load(shape, stored);
      const place = JSON.parse(stored?.place ?? "null");
      return new LoadedCharacter({ account, character, fence }, data, place, maxSavedBytes, data.isStoredAs(stored));
    } catch (error) {
      await this.releaseClaim(account, character, claim);
      throw error;
    }
  }

  /** Frees an account that was claimed and not loaded, and changes no data. If this fails, another server can take it over. */
  private async releaseClaim(account: string, character: string, { fence, character: stored }: Claim): Promise<void> {
    const { place = "null", version = 0 } = stored ?? {};
    const write = { account, character, fence, place, version, json: undefined, releases: true };
    await this.parts.store.save([write]).catch((): void => {});
  }

  /**
   * Each call of the result is one try at a claim, which ends with a pause if another server has the account.
   * It takes the account over from a server that is silent for handoverMs. If that server is alive, its saves are fenced.
   */
  private claimer(account: string, character: string): () => Promise<Claim | undefined> {
    const { store, clock, settings } = this.parts;
    const { handoverMs, storeTimeoutMs, handlerTimeoutMs } = settings;
    // Time for the other server to run the player's last handler and leave hooks, and to save.
    const giveUpAtMs = clock.now() + handoverMs + 2 * handlerTimeoutMs + storeTimeoutMs;
    let last: Partial<Held> & { atMs: number } = { atMs: clock.now() };
    return async (): Promise<Claim | undefined> => {
      if (clock.now() >= giveUpAtMs) throw new Error("another server has the account, and cannot save it");
      if (this.characters.has(account)) return undefined;
      const staleHeartbeat = clock.now() >= last.atMs + handoverMs ? last.heartbeat : undefined;
      const claiming = store.claim(account, character, staleHeartbeat);
      this.noteClaim(account, claiming);
      const claim = await within(storeTimeoutMs, clock, claiming).catch((error: unknown): never => {
        claiming
          .then((late: Claim | Held) => ("fence" in late ? this.releaseClaim(account, character, late) : undefined))
          .catch((): void => {});
        throw error;
      });
      if ("fence" in claim) return claim;
      if (claim.heartbeat !== last.heartbeat) last = { ...claim, atMs: clock.now() };
      await pause(HANDOVER_POLL_MS, clock);
      return undefined;
    };
  }

  private noteClaim(account: string, claiming: Promise<unknown>): void {
    const { unansweredClaims } = this;
    const answered: Promise<unknown> = Promise.allSettled([unansweredClaims.get(account), claiming]).then(
      () => unansweredClaims.get(account) === answered && unansweredClaims.delete(account),
    );
    unansweredClaims.set(account, answered);
  }

  private pollForHandovers(): void {
    const { store, clock } = this.parts;
    this.isPolling = store.isShared && this.characters.size > 0;
    if (!this.isPolling) return;
    clock.after(HANDOVER_POLL_MS, async (): Promise<void> => {
      // Errors are ignored here, since the failing saves already log an outage.
      const wanted = (await store.wanted().catch(() => [])).filter((account: string) => this.characters.has(account));
      for (const account of wanted) this.characters.get(account)?.owner?.end(REPLACED);
      if (wanted.length > 0) await store.answer(wanted).catch((): void => {});
      this.pollForHandovers();
    });
  }
}
