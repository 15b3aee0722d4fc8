import { highestBit, lowestBit, PAGE_SHIFT, wordIndex } from "./bits";

/** A scan that found only a dead end. No free node has this coordinate. */
export const DEAD_END: number = 0;
/** A scan stops after so many words, so that a short path over open ground does not look across the whole map. */
const MAX_WORDS: number = 6;

/** All the rows of a lattice, or all its columns. */
export class BitLines {
  constructor(
    private readonly pages: readonly Int32Array[],
    /** From one page to the next, along a line and across the lines. */
    private readonly strideAlong: number,
    private readonly strideAcross: number,
  ) {}

  isFree(along: number, line: number): boolean {
    return ((this.wordAt(along, line) >>> along) & 1) === 0;
  }

  /** The first node after `from` at which a wall beside the line has ended, or the `goal` on this line if that is sooner. */
  scanForward(from: number, line: number, goal: number): number {
    let ahead = -2 << from;
    let lastLeft = 0;
    let lastRight = 0;
    for (let start = from & ~31, count = 1; ; start += 32, count++) {
      const walls = this.wordAt(start, line);
      const left = this.wordAt(start, line - 1);
      const right = this.wordAt(start, line + 1);
      const openings = (~left & ((left << 1) | (lastLeft >>> 31))) | (~right & ((right << 1) | (lastRight >>> 31)));
      const stops = count === MAX_WORDS ? 1 : (walls | openings) & ahead;
      if (stops !== 0) {
        const stop = start + lowestBit(stops);
        if (goal > from && goal <= stop) return goal;
        return (walls >>> stop) & 1 ? DEAD_END : stop;
      }
      ahead = -1;
      lastLeft = left;
      lastRight = right;
    }
  }

  scanBackward(from: number, line: number, goal: number): number {
    let ahead = ~(-1 << from);
    let lastLeft = 0;
    let lastRight = 0;
    for (let start = from & ~31, count = 1; ; start -= 32, count++) {
      const walls = this.wordAt(start, line);
      const left = this.wordAt(start, line - 1);
      const right = this.wordAt(start, line + 1);
      const openings = (~left & ((left >>> 1) | (lastLeft << 31))) | (~right & ((right >>> 1) | (lastRight << 31)));
      const stops = count === MAX_WORDS ? -1 : (walls | openings) & ahead;
      if (stops !== 0) {
        const stop = start + highestBit(stops);
        if (goal < from && goal >= stop) return goal;
        return (walls >>> stop) & 1 ? DEAD_END : stop;
      }
      ahead = -1;
      lastLeft = left;
      lastRight = right;
    }
  }

  private wordAt(along: number, line: number): number {
    const page = this.pages[(along >> PAGE_SHIFT) * this.strideAlong + (line >> PAGE_SHIFT) * this.strideAcross];
    return page?.[wordIndex(along, line)] ?? -1;
  }
}
