import type { LevelOptions } from "../../api/level";
import type { LevelContents } from "../geometry";
import type { WallMap } from "../wall-map";
import { Walls } from "../walls";
import { collectIfLarge } from "./document";
import { within } from "./fields";
import { LayerWalls } from "./layer-walls";
import { extentOf, type PlacedLayer, type PlacedObject, placeLayers, placeObjects, toLevelObject } from "./layout";
import { Quotas } from "./limits";
import { MapReader } from "./map-reader";
import { Solidity } from "./solidity";
import { WallBuilder } from "./wall-builder";

/** Reads a map of the Tiled editor. An error's message leads from the map's path down to the fault. */
export function readTiled(path: string, options: LevelOptions): LevelContents & { readonly walls: WallMap } {
  return within(path, () => {
    const { tileSize = 1 } = options;
    const [quotas, solidity] = [new Quotas(), new Solidity(options)];
    const map = new MapReader(quotas).read(path);
    collectIfLarge(quotas);
    const layers = placeLayers(map, solidity);
    const names = layers.map(({ name }: PlacedLayer) => name);
    solidity.checkOptions(names, map.findTile);
    const placed = layers.flatMap((layer: PlacedLayer) => within(layer.place, () => placeObjects(layer, map, quotas)));
    const objects = placed.map((object: PlacedObject) => toLevelObject(object, tileSize, quotas));

    const builder = new WallBuilder(extentOf(map, layers, placed), quotas.work);
    const parts = { map, solidity, builder, work: quotas.work };
    const solids = layers.flatMap((layer: PlacedLayer) =>
      within(layer.place, () => new LayerWalls(layer, parts).build()),
    );
    const walls = builder.finish(tileSize);
    return { bounds: new Walls(walls).bounds, objects, solids, walls };
  });
}
