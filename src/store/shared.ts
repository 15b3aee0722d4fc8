import { type CharacterWrite, type Claim, callStore, type Held, type Store, storeThrough } from "./store";

/** Which node has an account. */
interface Hold {
  readonly holder: Store;
  /** Undefined while the claim is under way. */
  fence?: number;
  claiming?: Promise<unknown>;
  isWanted: boolean;
  /** Random, so that it never equals a heartbeat of the inner store. */
  heartbeat: string;
}

/** One store for the nodes of one process. They ask each other for accounts, as servers on Postgres do. */
export class SharedStore {
  private readonly holds: Map<string, Hold> = new Map();

  constructor(private readonly inner: Store) {}

  /** A store for one node. Closing it frees that node's accounts, and leaves the inner store open. */
  share(): Store {
    const { inner, holds } = this;
    const isOurs = (account: string): boolean => holds.get(account)?.holder === store;
    const store: Store = {
      ...storeThrough(true, (method, args) => callStore(inner, method, args)),
      claim: (...args) => this.claim(store, ...args),
      async save(writes: readonly CharacterWrite[]): Promise<string[]> {
        const fenced = await inner.save(writes);
        // A late write of an older session must not free the account of a newer one.
        for (const { account, releases, fence } of writes)
          if ((releases || fenced.includes(account)) && holds.get(account)?.fence === fence) holds.delete(account);
        return fenced;
      },
      async wanted(): Promise<string[]> {
        const bySiblings = [...holds.keys().filter((account: string) => holds.get(account)?.isWanted)];
        return [...bySiblings, ...(inner.isShared ? await inner.wanted() : [])].filter(isOurs);
      },
      answer(accounts: readonly string[]): Promise<void> {
        for (const hold of accounts.map((each: string) => holds.get(each)))
          if (hold) hold.heartbeat = crypto.randomUUID();
        return inner.answer(accounts);
      },
      async inherit(account: string, fence: number): Promise<void> {
        // The inner store knows only the process, and would then grant another node's claim.
        while (holds.get(account)?.claiming) await Promise.allSettled([holds.get(account)?.claiming]);
        const current = holds.get(account);
        if (current === undefined || (current.fence ?? Number.POSITIVE_INFINITY) <= fence)
          holds.set(account, { holder: store, fence, isWanted: false, heartbeat: crypto.randomUUID() });
        return inner.inherit(account, fence);
      },
      async disown(account: string): Promise<void> {
        if (isOurs(account)) holds.delete(account);
      },
      async close(): Promise<void> {
        for (const account of holds.keys()) if (isOurs(account)) holds.delete(account);
      },
    };
    return store;
  }

  private async claim(holder: Store, account: string, character: string, stale?: string): Promise<Claim | Held> {
    const { holds } = this;
    const current = holds.get(account);
    if (current && current.holder !== holder && current.heartbeat !== stale) {
      current.isWanted = true;
      return { heartbeat: current.heartbeat };
    }
    const hold: Hold = { holder, isWanted: false, heartbeat: crypto.randomUUID() };
    holds.set(account, hold);
    try {
      const claiming = this.inner.claim(account, character, stale);
      hold.claiming = claiming;
      const claim = await claiming;
      if ("fence" in claim) hold.fence = claim.fence;
      return claim;
    } finally {
      hold.claiming = undefined;
      if (hold.fence === undefined && holds.get(account) === hold) holds.delete(account);
    }
  }
}
