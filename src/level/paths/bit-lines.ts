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
    return this.bitAt(along, line) === 0;
  }

  /** Whether a wall on this line has just ended, for one who goes along it in the direction of `step`. */
  opensAt(along: number, line: number, step: number): boolean {
    return (this.bitAt(along - step, line) & ~this.bitAt(along, line)) === 1;
  }

  /**
   * Finds the first node after `from` at which a wall beside the line has ended, or the `goal` on this line if that is
   * sooner. It gives DEAD_END, or a stop for `nodeOf` and `bendOf`.
   */
  scanForward(from: number, line: number, goal: number): number {
    let ahead = -2 << from;
    let lastLeft = 0;
    let lastRight = 0;
    for (let start = from & ~31, count = 1; ; start += 32, count++) {
      const walls = this.wordAt(start, line);
      const left = this.wordAt(start, line - 1);
      const right = this.wordAt(start, line + 1);
      const opensLeft = ~left & ((left << 1) | (lastLeft >>> 31));
      const opensRight = ~right & ((right << 1) | (lastRight >>> 31));
      const stops = (walls | opensLeft | opensRight) & ahead;
      if (stops !== 0 || count === MAX_WORDS) {
        const node = start + lowestBit(stops || 1);
        return goal > from && goal <= node ? goal << 2 : stopAt(node, walls, walls >>> 1, opensLeft, opensRight);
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
      const opensLeft = ~left & ((left >>> 1) | (lastLeft << 31));
      const opensRight = ~right & ((right >>> 1) | (lastRight << 31));
      const stops = (walls | opensLeft | opensRight) & ahead;
      if (stops !== 0 || count === MAX_WORDS) {
        const node = start + highestBit(stops || -1);
        return goal < from && goal >= node ? goal << 2 : stopAt(node, walls, walls << 1, opensLeft, opensRight);
      }
      ahead = -1;
      lastLeft = left;
      lastRight = right;
    }
  }

  private bitAt(along: number, line: number): number {
    return (this.wordAt(along, line) >> along) & 1;
  }

  private wordAt(along: number, line: number): number {
    const page = this.pages[(along >> PAGE_SHIFT) * this.strideAlong + (line >> PAGE_SHIFT) * this.strideAcross];
    return page?.[wordIndex(along, line)] ?? -1;
  }
}

export function nodeOf(stop: number): number {
  return stop >> 2;
}

/** The side to turn to, -1 or 1, if the way ahead is blocked and just one side opens. Otherwise 0. */
export function bendOf(stop: number): number {
  return (stop << 30) >> 30;
}

/** `wallsAhead` lacks a wall in the next word. A bend there is missed, which only makes it a node like any other. */
function stopAt(node: number, walls: number, wallsAhead: number, opensLeft: number, opensRight: number): number {
  if ((walls >> node) & 1) return DEAD_END;
  const bend = (((opensRight & wallsAhead) >> node) & 1) - (((opensLeft & wallsAhead) >> node) & 1);
  return (node << 2) | (bend & 3);
}
