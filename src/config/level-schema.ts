import * as z from "zod";
import { anyText, decimal, integer, listOf, textLike, yesOrNo } from "./values";

const length = decimal(0.01, 1000);

/** Each default belongs to the reader of the format that the option is for. */
export const levelOptionsSchema = z.strictObject({
  solidLayers: listOf(textLike("a name", (name: string) => name || undefined)).optional(),
  solidTiles: listOf(integer(1, 2 ** 28 - 1)).optional(),
  solidProperty: anyText().optional(),
  tileSize: decimal(0.01, 10_000).optional(),
  walkerRadii: listOf(length).optional(),
  walkerHeight: length.optional(),
  maxStep: decimal(0, 1000).optional(),
  maxSlope: decimal(0, 89).optional(),
  mirrorX: yesOrNo().optional(),
});
