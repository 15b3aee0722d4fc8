// What a client was drawing when it sent the message that follows. All are signed, and times are milliseconds:
//
//   server time of drawing | that less the timeline's | count of rounds | rounds | view frames
//
// A round is the age of its track frame's stamp, and a view frame is its number. Each is followed by the age of its arrival.

import type { ByteReader } from "../byte-reader";
import type { ByteWriter } from "../byte-writer";
import { appendSigned } from "../varint";

/** Of each kind. They cover the longest time between two rows of a moving entity. */
export const MAX_RECEIPTS: number = 6;

export interface Receipt {
  /** A stamp, or a frame's number. */
  readonly of: number;
  readonly arrivedAtMs: number;
}

/** Times are server time, and receipts are oldest first. */
export interface Sight {
  readonly drawnAtMs: number;
  /** The time at which it drew what it interpolates. */
  readonly timelineMs: number;
  readonly rounds: readonly Receipt[];
  readonly views: readonly Receipt[];
}

/** `shiftMs` is added to all its times. */
export function appendSight(out: ByteWriter, { rounds, views, ...sight }: Sight, shiftMs: number = 0): void {
  const drawnAtMs = Math.round(sight.drawnAtMs);
  const numbers = [drawnAtMs + shiftMs, drawnAtMs - sight.timelineMs, rounds.length];
  for (const { of, arrivedAtMs } of rounds) numbers.push(drawnAtMs - of, drawnAtMs - arrivedAtMs);
  for (const { of, arrivedAtMs } of views) numbers.push(of, drawnAtMs - arrivedAtMs);
  for (const number of numbers) appendSigned(out, Math.round(number));
}

export function readSight(source: ByteReader): Sight {
  const drawnAtMs = source.signed();
  const readTime = (): number => drawnAtMs - source.signed();
  const [timelineMs, count] = [readTime(), source.signed()];
  const [rounds, views]: [Receipt[], Receipt[]] = [[], []];
  if (count > MAX_RECEIPTS) throw new RangeError(`a sight lists ${count} rounds`);
  while (rounds.length < count) rounds.push({ of: readTime(), arrivedAtMs: readTime() });
  while (source.remaining > 0 && views.length < MAX_RECEIPTS)
    views.push({ of: source.signed(), arrivedAtMs: readTime() });
  return { drawnAtMs, timelineMs, rounds, views };
}
