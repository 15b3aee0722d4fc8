/** Gives back the cheapest first. */
export class Heap<Item extends { readonly rank: number }> {
  private readonly items: Item[] = [];

  push(item: Item): void {
    const { items } = this;
    let at = items.length;
    for (; at > 0; at = (at - 1) >> 1) {
      const parent = items[(at - 1) >> 1];
      if (!parent || parent.rank <= item.rank) break;
      items[at] = parent;
    }
    items[at] = item;
  }

  pop(): Item | undefined {
    const { items } = this;
    const first = items[0];
    const last = items.pop();
    if (!last || items.length === 0) return first;
    let at = 0;
    for (let next = 1; next < items.length; next = 2 * at + 1) {
      if (next + 1 < items.length && (items[next + 1]?.rank ?? 0) < (items[next]?.rank ?? 0)) next++;
      const child = items[next];
      if (!child || child.rank >= last.rank) break;
      items[at] = child;
      at = next;
    }
    items[at] = last;
    return first;
  }
}
