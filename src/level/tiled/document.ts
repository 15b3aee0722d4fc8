import { readFileSync, statSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { XML } from "bun";
import { codeOf, messageOf } from "../../base/errors";
import { isJsonObject, type JsonObject } from "../../base/json";
import { shown, within } from "./fields";
import type { Quota, Quotas } from "./limits";
import { joinXmlTiles, quoteJsonLists } from "./to-csv";
import { fromXml } from "./xml";

const LARGE_FILE_BYTES: number = 3 * 2 ** 20;

export type DocumentKind = "map" | "tileset" | "template";

/** Reads one of Tiled's files, and gives it in the structure of Tiled's JSON. */
export function readDocument(path: string, kind: DocumentKind, quotas: Quotas): JsonObject {
  const bytes = readBytes(path, quotas);
  const isJson = /\.(json|tmj|tsj|tj)$/i.test(path);
  const document = isJson ? parseJson(quoteJsonLists(bytes), quotas) : fromXml(parseXml(joinXmlTiles(bytes), quotas));
  const found = isJsonObject(document) ? kindOf(document) : undefined;
  if (isJsonObject(document) && found === `a Tiled ${kind}`) return document;
  throw new Error(found ? `this is ${found}, not a Tiled ${kind}` : `this is not a Tiled ${kind}`);
}

function readBytes(path: string, quotas: Quotas): Buffer {
  quotas.files.take(1);
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("this is not a regular file");
    if (stats.size === 0) throw new Error("the file is empty");
    quotas.bytes.take(stats.size);
    return readFileSync(path);
  } catch (error) {
    throw codeOf(error) === "ENOENT" ? new Error("there is no such file") : error;
  }
}

function parseJson(bytes: Buffer, quotas: Quotas): unknown {
  for (const bracket of "{[") countSigns(bytes, bracket, quotas.elements);
  const decoder = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true });
  const text = within("the text is not UTF-8", () => decoder.decode(bytes));
  return within("the JSON is damaged or cut off", () => JSON.parse(text));
}

function parseXml(bytes: Buffer, quotas: Quotas): XML.Node {
  // Either can make a small file huge. The UTF-16LE form without its last byte is also found in UTF-16BE.
  for (const keyword of ["<!ENTITY", "<!ATTLIST"])
    if (bytes.includes(keyword) || bytes.includes(Buffer.from(keyword, "utf16le").subarray(0, -1)))
      throw new Error(`XML with an ${keyword}> declaration is not read. Tiled writes none`);
  countSigns(bytes, "<", quotas.elements);
  try {
    return Bun.XML.parse(bytes, { compact: false });
  } catch (error) {
    if (error instanceof RangeError) throw new Error("the XML is nested too deeply");
    throw new Error(`the XML is damaged or cut off: ${messageOf(error)}`);
  }
}

/** The collector would let a large file's bytes and text lie until the end, which adds half to the peak of memory. */
export function collectIfLarge({ bytes }: Quotas): void {
  if (bytes.used > LARGE_FILE_BYTES) Bun.gc(true);
}

/** A parser makes an object of each, which takes many times the room that it does in the file. */
function countSigns(bytes: Buffer, sign: string, quota: Quota): void {
  const byte = sign.charCodeAt(0);
  for (let at = bytes.indexOf(byte); at >= 0; at = bytes.indexOf(byte, at + 1)) quota.take(1);
}

/** JSON from before Tiled 1.0 has no `type`. */
function kindOf(document: JsonObject): string | undefined {
  const { type } = document;
  if (type === "map" || type === "tileset" || type === "template" || type === "world") return `a Tiled ${type}`;
  if ("__header__" in document || "ldtk" in document || ("defs" in document && "levels" in document))
    return "an LDtk project";
  if ("maps" in document || "patterns" in document) return "a Tiled world";
  if ("asset" in document && "scenes" in document) return "a glTF scene";
  if (type !== undefined) return `a file of type ${shown(type)}`;
  if ("layers" in document && "tilewidth" in document) return "a Tiled map";
  return "tilewidth" in document ? "a Tiled tileset" : undefined;
}
