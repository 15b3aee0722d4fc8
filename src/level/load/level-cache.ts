import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Log } from "../../base/log";
import { Recent } from "../../base/recent";
import { type LevelSource, LoadedLevel, openGeometry } from "./loaded-level";
import type { ReadLevel } from "./read-level";

/** Instances come and go, so this many levels stay in memory even when no zone uses them. */
const KEPT_LEVELS: number = 16;

export interface LevelCacheOptions {
  readonly read: ReadLevel;
  /** Where a file is looked for, in order. */
  readonly folders: readonly string[];
  /** A client must be able to queue the walls, with as much again of other things. */
  readonly maxQueuedBytes: number;
  readonly log: Log;
}

/** Loads each level once, however many zones ask for it. */
export class LevelCache {
  private readonly loaded: Map<string, WeakRef<LoadedLevel>> = new Map();
  private readonly loading: Map<string, Promise<LoadedLevel>> = new Map();
  private readonly recent: Recent<LoadedLevel> = new Recent(KEPT_LEVELS);

  constructor(private readonly options: LevelCacheOptions) {}

  /** Undefined unless it is in memory. */
  find(source: LevelSource): LoadedLevel | undefined {
    const level = this.loaded.get(keyOf(source))?.deref();
    if (level) this.recent.set(keyOf(source), level);
    return level;
  }

  async load(source: LevelSource): Promise<LoadedLevel> {
    const key = keyOf(source);
    const start = (): Promise<LoadedLevel> => this.read(source).finally(() => this.loading.delete(key));
    return this.find(source) ?? this.loading.getOrInsertComputed(key, start);
  }

  private async read(source: LevelSource): Promise<LoadedLevel> {
    const { read, maxQueuedBytes, log } = this.options;
    const path = this.pathOf(source.file);
    const data = await read(path, source.options);
    if ("encoded" in data && 2 * data.encoded.length > maxQueuedBytes)
      throw new RangeError(
        `the walls of ${path} take ${data.encoded.length} bytes to send: simplify them, or raise maxQueuedBytes to twice that`,
      );
    const level = new LoadedLevel(source, data, await openGeometry(data));
    for (const [key, kept] of this.loaded) if (!kept.deref()) this.loaded.delete(key);
    this.loaded.set(keyOf(source), new WeakRef(level));
    this.recent.set(keyOf(source), level);

    const { minX, maxX, minZ, maxZ } = data.bounds;
    const fields = { file: path, size: `${maxX - minX} x ${maxZ - minZ}`, objects: data.objects.length };
    if (data.solids.length > 0) log("info", "loaded a level", { ...fields, solid: data.solids.join(", ") });
    else {
      const fix = 'name a layer "walls", give tiles the property "collides", or set levelOptions.solidLayers';
      log("warn", "loaded a level in which nothing is solid", { ...fields, fix });
    }
    return level;
  }

  private pathOf(file: string): string {
    const name = file.startsWith("file:") ? fileURLToPath(file) : file;
    const paths = [...new Set(this.options.folders.map((folder: string) => resolve(folder, name)))];
    const path = paths.find((each: string) => existsSync(each));
    if (path === undefined) throw new Error(`there is no level at ${paths.join(" or ")}`);
    return path;
  }
}

function keyOf({ file, options }: LevelSource): string {
  return JSON.stringify([file, options]);
}
