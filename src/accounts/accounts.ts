import type { SavedShape } from "../api/saved";
import { messageOf } from "../base/errors";
import { pause, within } from "../base/eventually";
import type { Departure } from "../core/departure";
import type { Claim } from "../store/store";
import { loaded } from "./data";
import { Loans } from "./loans";
import { type Occupant, REPLACED, Slot } from "./slot";
import { type TransactionParts, Transactions } from "./transactions";
import { Writer } from "./writer";

const UNAVAILABLE: Departure = {
  reason: "unavailable",
  message: "Your character could not be loaded. Try again later.",
};
/** How often a server looks whether another wants one of its accounts, and how often that one tries again. */
const HANDOVER_POLL_MS: number = 250;

interface AccountParts extends TransactionParts {
  readonly settings: TransactionParts["settings"] & { readonly handoverMs: number; readonly handlerTimeoutMs: number };
}

/** Which accounts are here. Each has one session at a time, which loads only after the last one has saved. */
export class Accounts {
  readonly writer: Writer;
  readonly transactions: Transactions;
  readonly loans: Loans;
  /** From a load until the last save, which may be long after the player left. */
  private readonly slots: Map<string, Slot> = new Map();
  /** The last login in line, for each account that has any. */
  private readonly logins: Map<string, Promise<unknown>> = new Map();
  private isPolling: boolean = false;

  constructor(private readonly parts: AccountParts) {
    this.writer = new Writer(parts);
    this.transactions = new Transactions(parts, this.writer);
    this.loans = new Loans(parts, this.writer);
  }

  guest(shape: SavedShape | undefined): Slot {
    return new Slot(undefined, loaded(shape, undefined), null, shape, this.parts.settings.maxSavedBytes);
  }

  occupantOf(account: string): Occupant | undefined {
    return this.slots.get(account)?.occupant;
  }

  /** Never rejects. A slot must be given to `writer.close` in the end. Undefined if `isWanted` stopped holding. */
  logIn(
    account: string,
    character: string,
    shape: SavedShape | undefined,
    occupant: Occupant,
    isWanted: () => boolean,
  ): Promise<Slot | Departure | undefined> {
    const login = Promise.resolve(this.logins.get(account))
      .then(() => (isWanted() ? this.load(account, character, shape, occupant) : undefined))
      .catch((error: unknown): Departure => {
        this.parts.log("error", "a login failed: its character could not be loaded", {
          account,
          character,
          detail: messageOf(error),
        });
        return UNAVAILABLE;
      })
      .finally(() => this.logins.get(account) === login && this.logins.delete(account));
    this.logins.set(account, login);
    return login;
  }

  /** Saves all who are still here. It waits for as long as the store makes it. */
  async stop(): Promise<void> {
    await Promise.all(this.logins.values());
    const slots = [...this.slots.values()];
    for (const slot of slots) this.writer.close(slot);
    await Promise.allSettled(slots.map(({ released }: Slot) => released.promise));
    await this.writer.inTurn(async (): Promise<void> => {});
  }

  get heldCount(): number {
    return this.slots.size;
  }

  private async load(
    account: string,
    character: string,
    shape: SavedShape | undefined,
    occupant: Occupant,
  ): Promise<Slot> {
    const { clock, settings } = this.parts;
    const previous = this.slots.get(account);
    previous?.occupant?.end(REPLACED);
    if (previous) await within(settings.storeTimeoutMs, clock, Promise.allSettled([previous.released.promise]));

    const { fence, character: stored } = await this.claim(account, character);
    const slot = new Slot(
      { account, character, fence },
      loaded(shape, stored),
      JSON.parse(stored?.place ?? "null"),
      shape,
      settings.maxSavedBytes,
    );
    const forget = (): unknown => this.slots.get(account) === slot && this.slots.delete(account);
    slot.occupant = occupant;
    slot.released.promise.then(forget, forget);
    this.slots.set(account, slot);
    this.writer.add(slot);
    if (!this.isPolling) this.pollForHandovers();
    return slot;
  }

  /** A server that stops answering is taken for dead. Should it live, its saves are fenced. */
  private async claim(account: string, character: string): Promise<Claim> {
    const { store, clock, settings } = this.parts;
    const { handoverMs, storeTimeoutMs, handlerTimeoutMs } = settings;
    // Time for its last handler, its leave hooks and its save.
    const giveUpAtMs = clock.now() + handoverMs + 2 * handlerTimeoutMs + storeTimeoutMs;
    let last = { answers: 0, atMs: clock.now() };
    while (clock.now() < giveUpAtMs) {
      const takesOver = clock.now() >= last.atMs + handoverMs;
      const claim = await within(storeTimeoutMs, clock, store.claim(account, character, takesOver));
      if ("fence" in claim) return claim;
      if (claim.answers !== last.answers) last = { answers: claim.answers, atMs: clock.now() };
      await pause(HANDOVER_POLL_MS, clock);
    }
    throw new Error("another server has the account, and cannot save it");
  }

  private pollForHandovers(): void {
    const { store, clock } = this.parts;
    this.isPolling = store.isShared && this.slots.size > 0;
    if (!this.isPolling) return;
    clock.after(HANDOVER_POLL_MS, async (): Promise<void> => {
      // A store that is away is logged by the saves.
      const wanted = (await store.wanted().catch(() => [])).filter((account: string) => this.slots.has(account));
      for (const account of wanted) this.occupantOf(account)?.end(REPLACED);
      if (wanted.length > 0) await store.answer(wanted).catch((): void => {});
      this.pollForHandovers();
    });
  }
}
