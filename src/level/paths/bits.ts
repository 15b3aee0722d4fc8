// A page is a square of bits, one for each node, which is set if the node is blocked. A word holds 32 nodes of one line,
// lowest bit first, and the next word holds those beside them on the next line.

export const PAGE_SHIFT: number = 7;
export const PAGE_SIDE: number = 1 << PAGE_SHIFT;
export const PAGE_MASK: number = PAGE_SIDE - 1;
export const PAGE_WORDS: number = (PAGE_SIDE * PAGE_SIDE) / 32;

export function wordIndex(along: number, line: number): number {
  return (((along & PAGE_MASK) >> 5) << PAGE_SHIFT) | (line & PAGE_MASK);
}

export function isSet(page: Int32Array, along: number, line: number): boolean {
  return (((page[wordIndex(along, line)] ?? 0) >>> along) & 1) === 1;
}

export function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

export function highestBit(word: number): number {
  return 31 - Math.clz32(word);
}

/** Sets the bits from `first` to `last`, as far as they are on the page. */
export function setSpan(page: Int32Array, line: number, first: number, last: number): void {
  const end = Math.min(last, PAGE_MASK);
  for (let along = Math.max(first, 0); along <= end; along = (along | 31) + 1) {
    const index = wordIndex(along, line);
    page[index] = (page[index] ?? 0) | ((-1 << along) & (-1 >>> (31 - (Math.min(end, along | 31) & 31))));
  }
}

/** Sets the bits of `word`, with its lowest at `first`, as far as they are on the page. */
export function setBits(page: Int32Array, line: number, first: number, word: number): void {
  if (first >= 0 && first < PAGE_SIDE) {
    const index = wordIndex(first, line);
    page[index] = (page[index] ?? 0) | (word << first);
  }
  const next = (first | 31) + 1;
  if ((first & 31) !== 0 && next >= 0 && next < PAGE_SIDE) {
    const index = wordIndex(next, line);
    page[index] = (page[index] ?? 0) | (word >>> (next - first));
  }
}

/** A page with rows for columns. Each square of 32 swaps ever smaller quarters across its diagonal. */
export function transposed(page: Int32Array): Int32Array {
  const result = new Int32Array(PAGE_WORDS);
  for (let along = 0; along < PAGE_SIDE; along += 32) {
    for (let line = 0; line < PAGE_SIDE; line += 32) {
      const [from, to] = [wordIndex(along, line), wordIndex(line, along)];
      for (let index = 0; index < 32; index++) result[to + index] = page[from + index] ?? 0;
    }
  }
  for (let size = 16, mask = 0xffff; size > 0; size >>= 1, mask ^= mask << size) {
    for (let index = 0; index < PAGE_WORDS; index = (index + size + 1) & ~size) {
      const upper = result[index] ?? 0;
      const lower = result[index + size] ?? 0;
      const swapped = ((upper >>> size) ^ lower) & mask;
      result[index] = upper ^ (swapped << size);
      result[index + size] = lower ^ swapped;
    }
  }
  return result;
}
