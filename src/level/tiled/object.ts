import type { JsonObject } from "../../base/json";
import { classOf, integerIn, nodesIn, numberIn, textIn } from "./fields";
import type { Quota } from "./limits";
import { type Form, ID_MASK, type MapObject, type TileFinder } from "./model";
import { inherit, readProperties } from "./properties";

const MARKED_FORMS: readonly Form[] = ["polygon", "polyline", "ellipse", "capsule", "point", "text"];

/** What the object does not say itself, it takes from its template. */
export function readObject(
  node: JsonObject,
  template: MapObject | undefined,
  findTile: TileFinder,
  properties: Quota,
): MapObject {
  const gid = integerIn(node, "gid", 0, 0);
  const tile = gid & ID_MASK ? findTile(gid) : undefined;
  const form = MARKED_FORMS.find((mark: Form) => node[mark]);
  const pointsIn = (key: string): number[] =>
    nodesIn(node, key).flatMap((point: JsonObject) => [numberIn(point, "x"), numberIn(point, "y")]);
  return {
    id: numberIn(node, "id", 0),
    name: textIn(node, "name") || (template?.name ?? ""),
    type: classOf(node) || (template?.type ?? ""),
    x: numberIn(node, "x", 0),
    y: numberIn(node, "y", 0),
    width: numberIn(node, "width", 0) || template?.width || (tile?.width ?? 0),
    height: numberIn(node, "height", 0) || template?.height || (tile?.height ?? 0),
    rotation: numberIn(node, "rotation", template?.rotation ?? 0),
    form: form ?? template?.form ?? "rectangle",
    points: form === "polygon" || form === "polyline" ? pointsIn(form) : (template?.points ?? []),
    gid: tile ? gid : (template?.gid ?? 0),
    tile: tile ?? template?.tile,
    properties: inherit(template?.properties ?? {}, readProperties(node), properties),
  };
}
