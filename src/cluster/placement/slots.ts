// Gives each of n machines one of the places 0 to n - 1, so that few of them change place when one joins or leaves.
//
// A machine takes the lowest free slot and keeps it. Its place is its slot, unless machines have left and the slot is
// now n or more: then it stands in at a place whose slot is free. A newcomer takes that slot, and the stand-in goes back.

/** What a machine has announced. */
export interface Claim {
  readonly slot?: number;
  readonly place?: number;
}

export type Seat = Required<Claim>;

/** The first claim wins a tie, so every node must list them in one order. Claiming the result changes nothing. */
export function seatsFor(claims: readonly Claim[]): Seat[] {
  const count = claims.length;
  const slots = grant(claims.map(({ slot }: Claim) => slot));
  const held = new Set(slots);
  const places = grant(
    slots.map((slot: number, index: number) => {
      const place = claims[index]?.place ?? count;
      if (slot < count) return slot;
      return place < count && !held.has(place) ? place : undefined;
    }),
  );
  return slots.map((slot: number, index: number) => ({ slot, place: places[index] ?? slot }));
}

/** Each number goes to the first who wishes for it. The rest get the lowest numbers that are left. */
function grant(wishes: readonly (number | undefined)[]): number[] {
  const wished = new Set(wishes);
  const unclaimed = new Set(wishes);
  let next = 0;
  return wishes.map((wish: number | undefined): number => {
    if (wish !== undefined && unclaimed.delete(wish)) return wish;
    while (wished.has(next)) next++;
    return next++;
  });
}
