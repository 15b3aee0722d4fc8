import type { BodyOptions, Level, LevelObject } from "../../api/level";
import type { Point, Vector } from "../../api/position";
import type { Geometry } from "../../level/geometry";
import type { LoadedLevel } from "../../level/load/loaded-level";
import { checkPlace, radiusOf } from "../hooks/arguments";

/** See `Level` in the API. */
export class LevelHandle implements Level {
  readonly #level: LoadedLevel;
  readonly #geometry: Geometry;

  constructor(level: LoadedLevel, geometry: Geometry) {
    this.#level = level;
    this.#geometry = geometry;
  }

  get objects(): readonly LevelObject[] {
    return this.#level.objects;
  }

  isWalkable(point: Point, options?: BodyOptions): boolean {
    return this.#geometry.isWalkable(checkPlace(point), radiusOf(options) ?? 0);
  }

  raycast(from: Point, to: Point, options?: BodyOptions): Vector | undefined {
    return this.#geometry.raycast(checkPlace(from), checkPlace(to), radiusOf(options) ?? 0);
  }

  findPath(from: Point, to: Point, options?: BodyOptions): Vector[] | undefined {
    const { paths } = this.#geometry;
    const search = paths.search(checkPlace(from), checkPlace(to), radiusOf(options) ?? paths.defaultRadius);
    for (;;) {
      const step = search.next();
      if (step.done) return step.value;
    }
  }

  nearestWalkable(point: Point, options?: BodyOptions): Vector | undefined {
    return this.#geometry.nearestWalkable(checkPlace(point), radiusOf(options) ?? 0);
  }
}
