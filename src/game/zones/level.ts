import type { BodyOptions, Level, LevelObject } from "../../api/level";
import type { Point, Vector } from "../../api/position";
import { checkKeys } from "../../base/checks";
import type { Geometry } from "../../level/geometry";
import type { LoadedLevel } from "../../level/load/loaded-level";
import { checkPlace, checkRadius } from "../hooks/arguments";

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

function radiusOf(options: BodyOptions | undefined): number | undefined {
  if (options === undefined) return undefined;
  if (typeof options !== "object") throw new TypeError("a radius is given as an option, as in { radius: 0.5 }");
  checkKeys("a level's options", options, ["radius"]);
  return options.radius === undefined ? undefined : checkRadius(options.radius);
}
