import type { KeyValue } from "../bus/bus";

const BLOCK_IDS: number = 2 ** 17;
/** The classic protocol carries ids as int32. */
const BLOCK_COUNT: number = 2 ** 31 / BLOCK_IDS;

/** Stands for the holder of a claim that only transferred players keep. */
const IN_USE: string = "in use";

export function blockOf(id: number): number {
  return Math.floor(id / BLOCK_IDS);
}

interface IdEvents {
  /** Whether a live node has the block, or has had a player from it. The claims would not show this if the bus had lost them. */
  isAnnounced(block: number): boolean;
  /** This node's set of blocks has changed. */
  changed(): void;
  /** Another node has claimed one of our blocks, so every entity with an id in it must be removed. */
  lost(block: number): void;
}

/** Gives ids from blocks that this node has claimed. A claim outlives its last use by an hour. */
export class IdAllocator {
  readonly blocks: Set<number> = new Set();
  /** The blocks that have unused ids. The first is being used now. */
  private fresh: number[] = [];
  private usedOfFirst: number = 0;
  private nextToTry: number = 0;
  private claiming: Promise<void> | undefined;

  constructor(
    private readonly holder: string,
    private readonly claims: KeyValue,
    /** How many ids to keep claimed, so that a game can spawn up to its limit at once, or while the bus is down. */
    private readonly reserve: number,
    private readonly events: IdEvents,
  ) {}

  next(): number {
    const [block] = this.fresh;
    if (block === undefined)
      throw new RangeError("this node has no entity ids left, and has not yet been able to claim more");
    // Counts from 1, since 0 is not a valid entity id.
    const id = block * BLOCK_IDS + ++this.usedOfFirst;
    if (this.usedOfFirst === BLOCK_IDS - 1) this.retire(block);
    return id;
  }

  topUp(): Promise<void> {
    this.claiming ??= this.claimEnough().finally((): void => {
      this.claiming = undefined;
    });
    return this.claiming;
  }

  /** Renews the claims, and releases the used-up blocks that have no live entity. */
  async renew(inUse: ReadonlySet<number>): Promise<void> {
    const { claims, holder, events } = this;
    for (const block of this.blocks) {
      const entry = await claims.read(keyOf(block));
      const isOurs = [holder, IN_USE].includes(entry?.value ?? holder);
      if (isOurs && !(await claims.write(keyOf(block), holder, entry?.revision ?? 0)))
        throw new Error("a claim changed");
      if (isOurs && (inUse.has(block) || this.fresh.includes(block))) continue;
      this.retire(block);
      this.blocks.delete(block);
      if (!isOurs) events.lost(block);
      events.changed();
    }
  }

  /** Renews the claims on other nodes' blocks, whose ids live on here though no node has them any more. */
  async keep(blocks: Iterable<number>): Promise<void> {
    for (const block of blocks) {
      const entry = await this.claims.read(keyOf(block));
      // A conflict means that another node has just done the same.
      await this.claims.write(keyOf(block), entry?.value ?? IN_USE, entry?.revision ?? 0);
    }
  }

  private retire(block: number): void {
    if (this.fresh[0] === block) this.usedOfFirst = 0;
    this.fresh = this.fresh.filter((other: number) => other !== block);
  }

  private async claimEnough(): Promise<void> {
    for (let tries = 0; this.fresh.length * BLOCK_IDS - this.usedOfFirst <= this.reserve; tries++) {
      if (tries === BLOCK_COUNT) throw new Error("every entity id has been in use within the last hour");
      const block = this.nextToTry++ % BLOCK_COUNT;
      if (this.blocks.has(block) || this.events.isAnnounced(block)) continue;
      if (!(await this.claims.write(keyOf(block), this.holder, 0))) continue;
      this.blocks.add(block);
      this.fresh.push(block);
      this.events.changed();
    }
  }
}

function keyOf(block: number): string {
  return `ids.${block}`;
}
