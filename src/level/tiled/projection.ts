// Where Tiled draws things. The screen is in pixels, with its origin at the first corner of the tile at column 0, row 0.

import { type Affine, chain, IDENTITY, linear, rotate, scale, TRANSPOSE, translate } from "./affine";
import { FLIPPED_X, FLIPPED_Y, type Grid, type MapObject, type Size, type Tile, TRANSPOSED } from "./model";

export function screenToTiles({ isIsometric, width, height }: Grid): Affine {
  return isIsometric ? linear(1 / width, -1 / width, 1 / height, 1 / height) : scale(1 / width, 1 / height);
}

/** On an isometric grid, objects are measured along the grid's axes, and a cell's side counts as its height. */
export function pixelsToScreen({ isIsometric, width, height }: Grid): Affine {
  return isIsometric ? linear(width / height / 2, 0.5, -width / height / 2, 0.5) : IDENTITY;
}

/** From a drawing whose origin is the object's position. It turns on the screen, and not on the ground. */
export function objectToScreen({ x, y, rotation }: MapObject, grid: Grid): Affine {
  const { e: screenX, f: screenY } = chain(translate(x, y), pixelsToScreen(grid));
  return chain(rotate(rotation), translate(screenX, screenY));
}

/** From the box that a tile object's image fills, with the origin at its top left. */
export function boxToScreen(object: MapObject, grid: Grid): Affine {
  const { x, y } = object.tile?.style.anchor ?? { x: grid.isIsometric ? 0.5 : 0, y: 1 };
  return chain(translate(-x * object.width, -y * object.height), objectToScreen(object, grid));
}

/** From a tile's image, when it is at column 0, row 0. A large one reaches up and to the right. */
export function cellImageToScreen(tile: Tile, gid: number, grid: Grid): Affine {
  const box = tile.style.isSizedToGrid ? grid : tile;
  return chain(imageToBox(tile, gid, box), translate(grid.isIsometric ? -grid.width / 2 : 0, grid.height - box.height));
}

/** A tile's image is scaled to its box and flipped about its centre. The tileset's offset is scaled but not flipped. */
export function imageToBox({ width, height, style }: Tile, gid: number, box: Size): Affine {
  const stretch = [box.width / width || 1, box.height / height || 1];
  const [scaleX = 1, scaleY = 1] = style.keepsAspect ? stretch.fill(Math.min(...stretch)) : stretch;
  // A transposed image keeps the bottom left corner of its box.
  const shift = gid & TRANSPOSED ? (box.height - box.width) / 2 : 0;
  return chain(
    translate(-width / 2, -height / 2),
    scale(scaleX, scaleY),
    gid & TRANSPOSED ? TRANSPOSE : IDENTITY,
    scale(gid & FLIPPED_X ? -1 : 1, gid & FLIPPED_Y ? -1 : 1),
    translate(box.width / 2 + style.offset.x * scaleX + shift, box.height / 2 + style.offset.y * scaleY + shift),
  );
}

/** From the screen of Tiled's collision editor, where an isometric cell lies at the foot of the image. */
export function editorToImage({ height, style: { grid } }: Tile): Affine {
  return grid.isIsometric ? translate(grid.width / 2, height - grid.height) : IDENTITY;
}
