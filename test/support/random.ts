/** Mulberry32: numbers from 0 up to 1, the same for each seed. */
export function seeded(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** `SEEDS=2000` runs that many in place of `count`, and `SEED=17` runs that one alone. */
export function seeds(count: number) {
  const { SEED, SEEDS = count } = process.env;
  return SEED ? [Number(SEED)] : Array.from({ length: Number(SEEDS) }, (_, index) => index + 1);
}

export const pickWith =
  (random: () => number) =>
  <Item>(items: readonly Item[]) =>
    items[Math.floor(random() * items.length)];
