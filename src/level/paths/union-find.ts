/** Disjoint sets of the numbers from 0. Each has a parent that is no higher, so a set's root is its lowest member. */
export class UnionFind {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = new Int32Array(size);
    for (let member = 0; member < size; member++) this.parents[member] = member;
  }

  /** Gives whether they were apart. */
  join(a: number, b: number): boolean {
    const rootA = this.rootOf(a);
    const rootB = this.rootOf(b);
    this.parents[Math.max(rootA, rootB)] = Math.min(rootA, rootB);
    return rootA !== rootB;
  }

  /** Numbers the sets from 0, and gives each member's. Nothing may be joined afterwards. */
  finish(): { readonly labels: Int32Array; readonly count: number } {
    const labels = this.parents;
    let count = 0;
    for (let member = 0; member < labels.length; member++) {
      const parent = labels[member] ?? 0;
      labels[member] = parent === member ? count++ : (labels[parent] ?? 0);
    }
    return { labels, count };
  }

  private rootOf(member: number): number {
    const { parents } = this;
    let at = member;
    while (parents[at] !== at) {
      const grandparent = parents[parents[at] ?? 0] ?? 0;
      parents[at] = grandparent;
      at = grandparent;
    }
    return at;
  }
}
