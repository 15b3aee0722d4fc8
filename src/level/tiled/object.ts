import type { JsonObject } from "../../base/json";
import { classOf, integerIn, nodesIn, numberIn, textIn } from "./fields";
import type { Quota, Quotas } from "./limits";
import { type Form, ID_MASK, type MapObject, type TileFinder } from "./model";
import { inherit, readProperties } from "./properties";

const MARKED_FORMS: readonly Form[] = ["polygon", "polyline", "ellipse", "capsule", "point", "text"];

/** What the object does not say itself, it takes from its template. */
export function readObject(
  node: JsonObject,
  template: MapObject | undefined,
  findTile: TileFinder,
  quotas: Quotas,
): MapObject {
  const gid = integerIn(node, "gid", 0, 0);
  const tile = gid & ID_MASK ? findTile(gid) : undefined;
  const form = MARKED_FORMS.find((mark: Form) => node[mark] !== undefined && node[mark] !== false);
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
    points:
      form === "polygon" || form === "polyline" ? readPoints(node, form, quotas.corners) : (template?.points ?? []),
    gid: tile ? gid : (template?.gid ?? 0),
    tile: tile ?? template?.tile,
    properties: inherit(template?.properties ?? {}, readProperties(node), quotas.properties),
  };
}

/** XML has them as one text, such as "0,0 8,4". */
function readPoints(node: JsonObject, key: string, quota: Quota): number[] {
  const text = node[key];
  const points: number[] = [];
  for (const point of typeof text === "string" ? splitPoints(text) : nodesIn(node, key)) {
    quota.take(1);
    points.push(numberIn(point, "x"), numberIn(point, "y"));
  }
  return points;
}

function* splitPoints(text: string): Generator<JsonObject> {
  for (const [, x, y] of text.matchAll(/([^\s,]+),?(\S*)/g)) yield { x, y };
}
