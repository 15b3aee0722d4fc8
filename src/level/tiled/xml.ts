// Gives an XML file the structure of Tiled's JSON, so that one reader serves both. Numbers and lists stay text.

import type { XML } from "bun";
import type { JsonObject } from "../../base/json";
import { checkDepth } from "./limits";

type Child = XML.Node["children"][number];

const LAYER_TYPES: ReadonlyMap<string, string> = new Map([
  ["layer", "tilelayer"],
  ["objectgroup", "objectgroup"],
  ["imagelayer", "imagelayer"],
  ["group", "group"],
]);

export function fromXml(root: XML.Node): JsonObject {
  const type = root.name;
  const tilesets = childrenOf(root, "tileset").map(tilesetOf);
  if (type === "tileset") return { ...tilesetOf(root), type };
  if (type === "template") return { type, tileset: tilesets[0], object: childrenOf(root, "object").map(objectOf)[0] };
  return { ...root.attributes, type, tilesets, layers: layersOf(root, 0) };
}

function tilesetOf(element: XML.Node): JsonObject {
  return {
    ...element.attributes,
    ...imageOf(element),
    tileoffset: childOf(element, "tileoffset")?.attributes,
    grid: childOf(element, "grid")?.attributes,
    tiles: childrenOf(element, "tile").map((tile: XML.Node) => ({
      ...tile.attributes,
      ...imageOf(tile),
      properties: propertiesOf(tile, 0),
      objectgroup: layersOf(tile, 0)[0],
    })),
  };
}

function imageOf(parent: XML.Node): JsonObject {
  const image = childOf(parent, "image")?.attributes;
  return image ? { image: image.source ?? "", imagewidth: image.width, imageheight: image.height } : {};
}

function layersOf(parent: XML.Node, depth: number): JsonObject[] {
  const elements = childrenOf(parent).filter(({ name }: XML.Node) => LAYER_TYPES.has(name));
  if (elements.length > 0) checkDepth(depth, "groups");
  return elements.map((element: XML.Node) => ({
    ...element.attributes,
    ...childrenOf(element, "data").map(dataOf)[0],
    type: LAYER_TYPES.get(element.name),
    properties: propertiesOf(element, 0),
    objects: childrenOf(element, "object").map(objectOf),
    layers: layersOf(element, depth + 1),
  }));
}

function dataOf(element: XML.Node): JsonObject {
  const { encoding, compression } = element.attributes;
  const chunks = childrenOf(element, "chunk").map((chunk: XML.Node) => ({ ...chunk.attributes, data: textOf(chunk) }));
  return chunks.length > 0 ? { encoding, compression, chunks } : { encoding, compression, data: textOf(element) };
}

function objectOf(element: XML.Node): JsonObject {
  const object: JsonObject = { ...element.attributes, properties: propertiesOf(element, 0) };
  for (const { name, attributes } of childrenOf(element)) {
    if (name === "polygon" || name === "polyline") object[name] = attributes.points ?? "";
    else if (["ellipse", "capsule", "point", "text"].includes(name)) object[name] = true;
  }
  return object;
}

function propertiesOf(parent: XML.Node, depth: number): JsonObject[] {
  const elements = childrenOf(parent, "properties").flatMap((list: XML.Node) => childrenOf(list, "property"));
  return elements.map((element: XML.Node) => propertyOf(element, depth));
}

/** A class's members keep their types, which JSON has no need of, and so are under a key of their own. */
function propertyOf(element: XML.Node, depth: number): JsonObject {
  checkDepth(depth, "properties");
  const { name, type, value } = element.attributes;
  if (type === "class") return { name, type, properties: propertiesOf(element, depth + 1) };
  if (type !== "list") return { name, type, value: value ?? (textOf(element) || undefined) };
  return { name, type, value: childrenOf(element, "item").map((item: XML.Node) => propertyOf(item, depth + 1)) };
}

function childrenOf(parent: XML.Node, name?: string): XML.Node[] {
  return parent.children.filter(
    (child: Child): child is XML.Node =>
      typeof child !== "string" && "name" in child && (name === undefined || child.name === name),
  );
}

function childOf(parent: XML.Node, name: string): XML.Node | undefined {
  return childrenOf(parent, name)[0];
}

/** A <tile> in a layer's data counts as an entry of CSV. */
function textOf({ children }: XML.Node): string {
  const textIn = (child: Child): string =>
    typeof child === "string" ? child : "name" in child && child.name === "tile" ? `${child.attributes.gid ?? 0},` : "";
  return children.map(textIn).join("");
}
