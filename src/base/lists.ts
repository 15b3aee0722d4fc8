/** Assigning to `length` is a slow call and frees the array's storage; popping is neither. */
export function empty(list: unknown[]): void {
  while (list.length > 0) list.pop();
}

/** Removes an item that is in the list, by moving the last one into its place. */
export function removeUnordered<Item>(list: Item[], item: Item): void {
  const last = list.pop();
  if (last !== undefined && last !== item) list[list.indexOf(item)] = last;
}
