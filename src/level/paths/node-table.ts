import { MinHeap } from "./min-heap";

const FIRST_SLOT_BITS: number = 9;
/** 2³² over the golden ratio, which spreads neighbouring keys. */
const HASH_FACTOR: number = 0x9e3779b1 | 0;

/** The nodes that one search has reached, numbered from 0. It grows with the search and not with the map. */
export class NodeTable {
  size: number = 0;
  readonly open: MinHeap = new MinHeap();
  xs: Int32Array = new Int32Array(0);
  zs: Int32Array = new Int32Array(0);
  parents: Int32Array = new Int32Array(0);
  /** What the search has yet to do at each. */
  headings: Int32Array = new Int32Array(0);
  costs: Float64Array = new Float64Array(0);
  /** A hash table with linear probing, at most half full. Each slot has a node's number plus 1, or 0. */
  private slots: Int32Array = new Int32Array(0);
  private slotBits: number = 0;

  clear(): void {
    this.size = 0;
    this.open.size = 0;
    this.resize(FIRST_SLOT_BITS);
  }

  /** A new node gets an infinite cost. */
  nodeAt(x: number, z: number): number {
    if (this.size << 1 === 1 << this.slotBits) this.resize(this.slotBits + 2);
    const slot = this.slotOf(x, z);
    const known = this.slots[slot] ?? 0;
    if (known > 0) return known - 1;
    const node = this.size++;
    this.slots[slot] = node + 1;
    this.xs[node] = x;
    this.zs[node] = z;
    this.costs[node] = Number.POSITIVE_INFINITY;
    return node;
  }

  private slotOf(x: number, z: number): number {
    const { slots, slotBits, xs, zs } = this;
    for (
      let slot = Math.imul((z << 16) ^ x, HASH_FACTOR) >>> (32 - slotBits);
      ;
      slot = (slot + 1) & ~(-1 << slotBits)
    ) {
      const node = (slots[slot] ?? 0) - 1;
      if (node < 0 || (xs[node] === x && zs[node] === z)) return slot;
    }
  }

  private resize(slotBits: number): void {
    const count = 1 << slotBits;
    this.slotBits = slotBits;
    if (count > this.slots.length) {
      this.slots = new Int32Array(count);
      this.xs = copied(this.xs, new Int32Array(count / 2));
      this.zs = copied(this.zs, new Int32Array(count / 2));
      this.parents = copied(this.parents, new Int32Array(count / 2));
      this.headings = copied(this.headings, new Int32Array(count / 2));
      this.costs = copied(this.costs, new Float64Array(count / 2));
    } else this.slots.fill(0, 0, count);
    for (let node = 0; node < this.size; node++)
      this.slots[this.slotOf(this.xs[node] ?? 0, this.zs[node] ?? 0)] = node + 1;
  }
}

function copied<Numbers extends Int32Array | Float64Array>(from: Numbers, to: Numbers): Numbers {
  to.set(from);
  return to;
}
