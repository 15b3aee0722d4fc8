import type { WallMap } from "../wall-map";
import { BitLines } from "./bit-lines";
import { PAGE_MASK, PAGE_SHIFT, PAGE_SIDE } from "./bits";
import { type Chunk, chunkOf, componentAt, linksBetween } from "./chunk";
import { type Lattice, nodeAt } from "./lattice";
import { Rasterizer } from "./raster";
import { UnionFind } from "./union-find";

export interface GridData {
  readonly lattice: Lattice;
  /** In chunks. */
  readonly width: number;
  readonly chunks: readonly Chunk[];
  /** Two lists for each chunk: its links to the next along x, and along z. */
  readonly links: readonly (readonly number[])[];
}

/** Draws one chunk at a time, so that a search can spread that over ticks. */
export class GridBuilder {
  private readonly width: number;
  private readonly count: number;
  private readonly rasterizer: Rasterizer;
  private readonly chunks: Chunk[] = [];
  private readonly links: number[][] = [];

  constructor(
    map: WallMap,
    private readonly lattice: Lattice,
  ) {
    const chunksOver = (tiles: number): number => ((nodeAt(lattice, tiles) + 1) >> PAGE_SHIFT) + 1;
    this.width = chunksOver(map.columns);
    this.count = this.width * chunksOver(map.rows);
    this.rasterizer = new Rasterizer(map, lattice);
  }

  /** Gives false if there was none left. */
  drawChunk(): boolean {
    const { chunks, width } = this;
    const index = chunks.length;
    if (index === this.count) return false;
    chunks.push(chunkOf(this.rasterizer.drawWalls((index % width) * PAGE_SIDE, Math.floor(index / width) * PAGE_SIDE)));
    if (index >= width) this.links.push(...linksOf(chunks, width, index - width));
    return true;
  }

  finish(): GridData {
    const { lattice, width, chunks, links } = this;
    while (this.drawChunk());
    while (links.length < 2 * chunks.length) links.push(...linksOf(chunks, width, links.length / 2));
    return { lattice, width, chunks, links };
  }
}

/** The free nodes of a lattice, and their connected islands. It never changes, so a search can keep it while doors do. */
export class Grid {
  readonly lattice: Lattice;
  readonly rows: BitLines;
  readonly columns: BitLines;
  /** Where each chunk's components start in `islands`. */
  private readonly firstComponents: Int32Array;
  private readonly islands: Int32Array;

  constructor(readonly data: GridData) {
    const { lattice, width, chunks, links } = data;
    this.lattice = lattice;
    const [rowPages, columnPages] = [chunks.map(({ rows }) => rows), chunks.map(({ columns }) => columns)];
    this.rows = new BitLines(rowPages, 1, width);
    this.columns = new BitLines(columnPages, width, 1);
    const firsts = new Int32Array(chunks.length + 1);
    for (let index = 0; index < chunks.length; index++)
      firsts[index + 1] = (firsts[index] ?? 0) + (chunks[index]?.componentCount ?? 0);
    const sets = new UnionFind(firsts[chunks.length] ?? 0);
    for (let side = 0; side < links.length; side++) {
      const pairs = links[side] ?? [];
      const own = firsts[side >> 1] ?? 0;
      const next = firsts[(side >> 1) + (side & 1 ? width : 1)] ?? 0;
      for (let at = 0; at < pairs.length; at += 2) sets.join(own + (pairs[at] ?? 0), next + (pairs[at + 1] ?? 0));
    }
    this.firstComponents = firsts;
    this.islands = sets.finish().labels;
  }

  /** Undefined if the node is blocked, or off the lattice. */
  islandAt(x: number, z: number): number | undefined {
    const { width, chunks } = this.data;
    const index = (z >> PAGE_SHIFT) * width + (x >> PAGE_SHIFT);
    const chunk = x >= 0 && z >= 0 && x < width * PAGE_SIDE ? chunks[index] : undefined;
    if (chunk === undefined || !this.rows.isFree(x, z)) return undefined;
    return this.islands[(this.firstComponents[index] ?? 0) + componentAt(chunk, x & PAGE_MASK, z & PAGE_MASK)];
  }

  /** A grid with other chunks at those indexes. */
  with(replacements: ReadonlyMap<number, Chunk>): Grid {
    const { lattice, width } = this.data;
    const [chunks, links] = [this.data.chunks.slice(), this.data.links.slice()];
    const relinked = new Set<number>();
    for (const [index, chunk] of replacements) {
      chunks[index] = chunk;
      for (const neighbour of [index, index - 1, index - width]) if (neighbour >= 0) relinked.add(neighbour);
    }
    for (const index of relinked) links.splice(2 * index, 2, ...linksOf(chunks, width, index));
    return new Grid({ lattice, width, chunks, links });
  }
}

/** The border is blocked, so the last chunk of a row gets no link to the first of the next. */
function linksOf(chunks: readonly Chunk[], width: number, index: number): number[][] {
  const chunk = chunks[index];
  return chunk ? [linksBetween(chunk, chunks[index + 1], "x"), linksBetween(chunk, chunks[index + width], "z")] : [];
}
