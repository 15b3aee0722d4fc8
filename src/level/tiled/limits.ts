import { MAX_TILES } from "../wall-map";

/** Of groups, of property values, and of files that refer to files. */
export const MAX_DEPTH: number = 32;
export const MAX_SHAPES: number = 65_535;
/** A query that touches a tile looks at each of its corners. */
export const MAX_CORNERS_IN_TILE: number = 4096;

/** A total that may not pass its limit. It is counted before the work is done, so that a refusal is quick. */
export class Quota {
  used: number = 0;

  constructor(
    private readonly limit: number,
    private readonly unit: string,
  ) {}

  take(amount: number): void {
    this.used += amount;
    if (this.used > this.limit) throw new Error(`the level is over the limit of ${counted(this.limit)} ${this.unit}`);
  }
}

/** What one map may take, together with its tilesets and templates. */
export class Quotas {
  readonly files: Quota = new Quota(4096, "files");
  readonly bytes: Quota = new Quota(128 * 2 ** 20, "bytes in its files");
  readonly elements: Quota = new Quota(1_000_000, "XML tags or JSON brackets");
  readonly tilesets: Quota = new Quota(4096, "tilesets");
  readonly layers: Quota = new Quota(4096, "layers");
  readonly chunks: Quota = new Quota(2 ** 18, "chunks");
  readonly tiles: Quota = new Quota(4 * MAX_TILES, "tiles in all its layers, which is 256 MiB decompressed");
  readonly objects: Quota = new Quota(200_000, "objects and collision shapes");
  readonly corners: Quota = new Quota(1_000_000, "corners of polygons and polylines");
  readonly properties: Quota = new Quota(2_000_000, "properties of objects");
  /** A step is about as long as clipping one corner against one line. */
  readonly work: Quota = new Quota(25_000_000, "steps to cut its walls into tiles. Use fewer or simpler shapes");
}

export function checkDepth(depth: number, things: string): void {
  if (depth > MAX_DEPTH) throw new Error(`${things} are nested more than ${MAX_DEPTH} deep`);
}

export function checkMapSize(columns: number, rows: number): void {
  if (columns * rows <= MAX_TILES) return;
  throw new Error(
    `the map spans ${counted(columns)} × ${counted(rows)} tiles, over the limit of ${counted(MAX_TILES)}`,
  );
}

/** With commas between thousands. `toLocaleString` would load megabytes of locale data. */
export function counted(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}
