// What is solid, and why.

import type { LevelOptions, LevelProperties } from "../../api/level";
import { shown, within } from "./fields";
import { ID_MASK, type Layer, type MapObject, type Tile, type TileFinder } from "./model";
import { flagOf } from "./properties";

const DEFAULT_LAYERS: readonly string[] = ["collision", "collisions", "walls"];
const SPAWN: RegExp = /^\s*spawn\s*$/i;
const MAX_NAMES_LISTED: number = 50;

/** All of a thing is solid, for any reason but "shapes", where just its tile's collision shapes are. */
export type Reason = "layer" | "property" | "listed" | "shapes";
/** True if all on the layer is solid, false if it is opted out, and undefined if each thing speaks for itself. */
export type LayerFlag = boolean | undefined;

export class Solidity {
  readonly property: string;
  private readonly names: ReadonlySet<string>;
  private readonly tileIds: ReadonlySet<number>;

  constructor(private readonly options: LevelOptions) {
    this.property = options.solidProperty ?? "collides";
    this.names = new Set((options.solidLayers ?? DEFAULT_LAYERS).map(fold));
    this.tileIds = new Set(options.solidTiles?.map((gid: number) => gid & ID_MASK));
  }

  /** An option that names nothing in the map is a slip, and would leave a wall open. */
  checkOptions(layerNames: readonly string[], findTile: TileFinder): void {
    for (const id of this.tileIds) within("solidTiles", () => findTile(id));
    const present = new Set(layerNames.map(fold));
    const unknown = this.options.solidLayers?.find((name: string) => !present.has(fold(name)));
    if (unknown === undefined) return;
    const names = [...new Set(layerNames)].map(shown);
    if (names.length > MAX_NAMES_LISTED) names.splice(MAX_NAMES_LISTED, names.length, "…");
    throw new Error(
      `solidLayers names ${shown(unknown)}, which is no layer. The map has ${names.join(", ") || "none"}`,
    );
  }

  ofLayer({ name, properties }: Layer, group: LayerFlag): LayerFlag {
    const isNamed = this.names.has(fold(name));
    if (isNamed && this.options.solidLayers) return true;
    return this.flagIn(properties) ?? (isNamed || group);
  }

  ofTile(tile: Tile, gid: number, layer: LayerFlag): Reason | undefined {
    if (layer) return "layer";
    if (this.tileIds.has(gid & ID_MASK)) return "listed";
    const flag = layer ?? this.flagIn(tile.properties);
    if (flag !== undefined) return flag ? "property" : undefined;
    return this.shapesOf(tile).length > 0 ? "shapes" : undefined;
  }

  ofObject(object: MapObject, layer: LayerFlag): Reason | undefined {
    if (!this.mayBeWall(object)) return undefined;
    if (layer) return "layer";
    if (this.flagIn(object.properties)) return "property";
    return object.tile && this.ofTile(object.tile, object.gid, layer);
  }

  shapesOf(tile: Tile): MapObject[] {
    return tile.shapes.filter((shape: MapObject) => this.mayBeWall(shape));
  }

  private mayBeWall({ name, type, tile, form, width, height, points, properties }: MapObject): boolean {
    if (SPAWN.test(name) || SPAWN.test(type || (tile?.type ?? ""))) return false;
    if (form === "point" || form === "text" || this.flagIn(properties) === false) return false;
    // Before Tiled had points, a rectangle with no size was one.
    return form === "polygon" || form === "polyline" ? points.length > 2 : width !== 0 || height !== 0;
  }

  private flagIn(properties: LevelProperties): boolean | undefined {
    return flagOf(properties[this.property]);
  }
}

function fold(name: string): string {
  return name.trim().toLowerCase().normalize();
}
