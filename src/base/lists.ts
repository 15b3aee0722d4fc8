/** Assigning to `length` is a slow call and frees the array's storage; popping is neither. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}

/** Removes an item that is in the list, by moving the last one into its place. */
export function removeUnordered<Item>(list: Item[], item: Item): void {
  const last = list.pop();
  if (last !== undefined && last !== item) list[list.indexOf(item)] = last;
}

/** Works on `size` items at a time. A failure ends it, once the rest of that chunk has ended too. */
export async function inChunks<Item>(
  items: readonly Item[],
  size: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  for (let start = 0; start < items.length; start += size) {
    const outcomes = await Promise.allSettled(items.slice(start, start + size).map(work));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}
