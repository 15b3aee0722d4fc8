import { MinHeap } from "./min-heap";

export const NO_PARENT: number = -1;

const FIRST_SLOT_BITS: number = 9;
const FIRST_CAPACITY: number = 256;
/** 2³² over the golden ratio, which spreads neighbouring keys. */
const HASH_FACTOR: number = 0x9e3779b1 | 0;

/** The nodes that one search has reached, numbered from 0. It grows with the search and not with the map. */
export class NodeTable {
  size: number = 0;
  readonly open: MinHeap = new MinHeap();
  parents: Int32Array = new Int32Array(FIRST_CAPACITY);
  /** What the search has yet to do at each. */
  headings: Int32Array = new Int32Array(FIRST_CAPACITY);
  costs: Float64Array = new Float64Array(FIRST_CAPACITY);
  private xs: Int32Array = new Int32Array(FIRST_CAPACITY);
  private zs: Int32Array = new Int32Array(FIRST_CAPACITY);
  /** The nodes that `nodeAt` can find. */
  private indexed: Int32Array = new Int32Array(FIRST_CAPACITY);
  private indexedCount: number = 0;
  /** A hash table with linear probing, at most a quarter full. Each slot has a node's number plus 1, or 0. */
  private slots: Int32Array = new Int32Array(0);
  private slotBits: number = 0;

  clear(): void {
    this.size = 0;
    this.indexedCount = 0;
    this.open.size = 0;
    this.rehash(FIRST_SLOT_BITS);
  }

  xOf(node: number): number {
    return this.xs[node] ?? 0;
  }

  zOf(node: number): number {
    return this.zs[node] ?? 0;
  }

  /** A new node gets an infinite cost. */
  nodeAt(x: number, z: number): number {
    if (this.indexedCount << 2 === 1 << this.slotBits) this.rehash(this.slotBits + 3);
    const slot = this.slotOf(x, z);
    const known = this.slots[slot] ?? 0;
    if (known > 0) return known - 1;
    const node = this.append(x, z, NO_PARENT);
    this.slots[slot] = node + 1;
    this.indexed[this.indexedCount++] = node;
    this.costs[node] = Number.POSITIVE_INFINITY;
    return node;
  }

  /** A node that is only ever a parent, and so need not be found again. Lowering `size` takes it back. */
  append(x: number, z: number, parent: number): number {
    if (this.size === this.xs.length) this.grow(2 * this.size);
    this.xs[this.size] = x;
    this.zs[this.size] = z;
    this.parents[this.size] = parent;
    return this.size++;
  }

  private slotOf(x: number, z: number): number {
    const { slots, slotBits, xs, zs } = this;
    const hash = Math.imul(Math.imul(z, HASH_FACTOR) ^ x, HASH_FACTOR);
    for (let slot = hash >>> (32 - slotBits); ; slot = (slot + 1) & ~(-1 << slotBits)) {
      const known = slots[slot] ?? 0;
      if (known === 0 || (xs[known - 1] === x && zs[known - 1] === z)) return slot;
    }
  }

  private rehash(slotBits: number): void {
    this.slotBits = slotBits;
    if (1 << slotBits > this.slots.length) this.slots = new Int32Array(1 << slotBits);
    else this.slots.fill(0, 0, 1 << slotBits);
    for (let index = 0; index < this.indexedCount; index++) {
      const node = this.indexed[index] ?? 0;
      this.slots[this.slotOf(this.xOf(node), this.zOf(node))] = node + 1;
    }
  }

  private grow(capacity: number): void {
    this.xs = copied(this.xs, new Int32Array(capacity));
    this.zs = copied(this.zs, new Int32Array(capacity));
    this.indexed = copied(this.indexed, new Int32Array(capacity));
    this.parents = copied(this.parents, new Int32Array(capacity));
    this.headings = copied(this.headings, new Int32Array(capacity));
    this.costs = copied(this.costs, new Float64Array(capacity));
  }
}

function copied<Numbers extends Int32Array | Float64Array>(from: Numbers, to: Numbers): Numbers {
  to.set(from);
  return to;
}
