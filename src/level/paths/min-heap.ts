/** A binary heap of whole numbers, by priority. */
export class MinHeap {
  size: number = 0;
  private readonly items: number[] = [];
  private readonly priorities: number[] = [];

  push(item: number, priority: number): void {
    const { items, priorities } = this;
    let at = this.size++;
    while (at > 0) {
      const parent = (at - 1) >> 1;
      const above = priorities[parent] ?? 0;
      if (above < priority) break;
      priorities[at] = above;
      items[at] = items[parent] ?? 0;
      at = parent;
    }
    priorities[at] = priority;
    items[at] = item;
  }

  /** It must not be empty. */
  pop(): number {
    const { items, priorities } = this;
    const top = items[0] ?? 0;
    const size = --this.size;
    const priority = priorities[size] ?? 0;
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      // One past the end is the item being placed, which is harmless to compare.
      child += Number((priorities[child + 1] ?? 0) < (priorities[child] ?? 0));
      const below = priorities[child] ?? 0;
      if (below >= priority) break;
      priorities[at] = below;
      items[at] = items[child] ?? 0;
      at = child;
    }
    priorities[at] = priority;
    items[at] = items[size] ?? 0;
    return top;
  }
}
