import type { Cancel, Clock } from "../base/clock";
import { Recent } from "../base/recent";
import type { Bus } from "../bus/bus";
import type { SetUpLease } from "../game/hooks/lease-scope";

const LONGEST_RENEWAL_MS: number = 1000;
/** The node treats its lease as over after this share of `leaseMs`, to allow for clock drift. */
const SAFE_SHARE: number = 0.9;
const STALL_MS: number = 200;
const RELEASES_KEPT: number = 256;

/** One unbroken period of holding the lease. Its name is its key in the lease table. */
export interface Term extends SetUpLease {
  readonly name: string;
  isOver: boolean;
  /** The term ended because this node's thread was blocked, and not because the bus was unreachable. */
  hasStalled?: boolean;
}

export function nodeOfTerm(name: string): number {
  return Number.parseInt(name, 10);
}

/** Shows that this node is alive. When a term's key expires, other nodes may take all that was claimed in that term. */
export class NodeLease {
  term: Term | undefined;
  /** Terms that this node has ended, and whose keys it keeps alive until it has written their entities. */
  private readonly ended: Term[] = [];
  /** Terms that their nodes have said are over, which is known sooner than the lease table tells. */
  private readonly released: Recent<true> = new Recent(RELEASES_KEPT);
  private termCount: number = 0;
  private cancelExpiry: Cancel | undefined;
  private isReleased: boolean = false;
  private knowsPeersAtMs: number | undefined;

  constructor(
    private readonly node: number,
    private readonly bus: Bus,
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {}

  /** False while this node is cut off, and for `leaseMs` afterwards, since after an outage the nodes come back one by one. */
  get knowsPeers(): boolean {
    return this.term !== undefined && this.clock.now() >= (this.knowsPeersAtMs ?? 0);
  }

  /** Rejects if the first try fails. */
  async start(): Promise<void> {
    await this.renew();
    this.keepRenewing();
  }

  async isAlive(term: string): Promise<boolean> {
    return !this.released.get(term) && Boolean((await this.bus.leases.read(term))?.value);
  }

  noteReleased(term: string): void {
    this.released.set(term, true);
  }

  /** Ends the term, and goes on in a new one with no break. Resolves with the old one, which the others respect until `releaseEnded`. */
  async changeTerm(): Promise<Term | undefined> {
    const { term } = this;
    const next = this.newTerm();
    const untilMs = await this.write(next);
    if (term === undefined || this.term !== term) return undefined;
    term.isOver = true;
    this.ended.push(term);
    this.hold(next, untilMs);
    this.onChange();
    return term;
  }

  async releaseEnded(): Promise<void> {
    await Promise.allSettled(this.ended.splice(0).map(({ name }: Term) => this.bus.leases.write(name, "")));
  }

  /** Ends the lease now, so that other nodes need not wait for it to expire. */
  async release(): Promise<void> {
    const { term } = this;
    this.isReleased = true;
    this.term = undefined;
    this.cancelExpiry?.();
    if (term) this.ended.push(term);
    await this.releaseEnded();
  }

  private keepRenewing(): void {
    this.clock.after(Math.min(this.bus.leaseMs / 8, LONGEST_RENEWAL_MS), async (): Promise<void> => {
      if (this.isReleased) return;
      await this.renew().catch((): void => {});
      this.keepRenewing();
    });
  }

  private async renew(): Promise<void> {
    const term = this.term ?? this.newTerm();
    for (const ended of this.ended) this.write(ended).catch((): void => {});
    const untilMs = await this.write(term);
    if (term.isOver || this.isReleased) return;
    const isNew = this.term !== term;
    this.hold(term, untilMs);
    if (!isNew) return;
    this.knowsPeersAtMs = this.clock.now() + (this.knowsPeersAtMs === undefined ? 0 : this.bus.leaseMs);
    this.onChange();
  }

  private newTerm(): Term {
    return { name: `${this.node}-${++this.termCount}`, isOver: false };
  }

  /** Resolves with the time until which the term is safe. */
  private async write({ name }: Term): Promise<number> {
    const untilMs = this.clock.now() + this.bus.leaseMs * SAFE_SHARE;
    await this.bus.leases.write(name, "alive");
    return untilMs;
  }

  private hold(term: Term, untilMs: number): void {
    const { clock } = this;
    this.term = term;
    this.cancelExpiry?.();
    this.cancelExpiry = clock.after(untilMs - clock.now(), (): void => {
      term.isOver = true;
      term.hasStalled = clock.now() - untilMs > STALL_MS;
      this.term = undefined;
      this.onChange();
    });
  }
}
