import { gunzipSync, inflateSync, zstdDecompressSync } from "node:zlib";
import { codeOf, messageOf } from "../../base/errors";
import type { JsonObject } from "../../base/json";
import { shown, textIn, within, wrong } from "./fields";
import { counted } from "./limits";

const MAX_GID: number = 2 ** 32 - 1;
const MIN_ZLIB_CHUNK: number = 64;
const [SPACE, COMMA, ZERO, NINE]: readonly [number, number, number, number] = [0x20, 0x2c, 0x30, 0x39];

type Decompressor = (bytes: Uint8Array, options: { maxOutputLength: number; chunkSize: number }) => Uint8Array;

const DECOMPRESSORS: ReadonlyMap<string, Decompressor> = new Map<string, Decompressor>([
  ["zlib", inflateSync],
  ["gzip", gunzipSync],
  ["zstd", zstdDecompressSync],
]);

/** The global tile ids of a layer, or of one of its chunks. There must be exactly `count`. */
export function decodeGids(data: unknown, layer: JsonObject, count: number): Int32Array {
  const encoding = textIn(layer, "encoding") || "csv";
  if (encoding !== "csv" && encoding !== "base64") throw wrong("the encoding", encoding, "csv or base64");
  if (Array.isArray(data)) return fromList(data, count);
  if (typeof data !== "string") throw wrong("the tile data", data, "a list or text");
  return encoding === "csv" ? fromCsv(data, count) : fromBase64(data, textIn(layer, "compression"), count);
}

function fromList(list: readonly unknown[], count: number): Int32Array {
  checkCount(list.length, count);
  const gids = new Int32Array(count);
  for (let index = 0; index < count; index++) {
    const gid = list[index];
    if (typeof gid !== "number" || gid >>> 0 !== gid) throw badEntry(index, gid);
    gids[index] = gid;
  }
  return gids;
}

/** Reads digit by digit, since splitting would make a string of each tile. */
function fromCsv(text: string, count: number): Int32Array {
  const gids = new Int32Array(count);
  let index = 0;
  for (let at = skipSpace(text, 0); at < text.length; index++) {
    const start = at;
    let gid = 0;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code < ZERO || code > NINE) break;
      gid = gid * 10 + (code - ZERO);
    }
    const isNumber = at > start && gid <= MAX_GID;
    at = skipSpace(text, at);
    if (!isNumber || (at < text.length && text.charCodeAt(at) !== COMMA))
      throw badEntry(index, text.slice(start, start + 20).split(",")[0]);
    if (index < count) gids[index] = gid;
    at = skipSpace(text, at + 1);
  }
  checkCount(index, count);
  return gids;
}

function skipSpace(text: string, from: number): number {
  let at = from;
  while (at < text.length && text.charCodeAt(at) <= SPACE) at++;
  return at;
}

/** The ids are little-endian, as is every machine that Bun runs on. */
function fromBase64(text: string, compression: string, count: number): Int32Array {
  const packed = within("the tile data is not valid base64", () => Uint8Array.fromBase64(text));
  const bytes = compression ? decompress(packed, compression, count) : packed;
  checkCount(bytes.length / 4, count);
  const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
  return new Int32Array(aligned.buffer, aligned.byteOffset, count);
}

function decompress(packed: Uint8Array, compression: string, count: number): Uint8Array {
  const decompressor = DECOMPRESSORS.get(compression);
  if (!decompressor) throw wrong("the compression", compression, "zlib, gzip or zstd");
  try {
    // With room to spare in one buffer, the output is never copied.
    return decompressor(packed, { maxOutputLength: Math.max(1, 4 * count), chunkSize: 4 * count + MIN_ZLIB_CHUNK });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE")
      throw new Error(`the ${compression} data holds more than the ${counted(count)} tiles that its size calls for`);
    throw new Error(`the ${compression} data is damaged or cut off: ${messageOf(error)}`);
  }
}

function checkCount(found: number, count: number): void {
  if (found !== count) throw new Error(`the data holds ${found} tiles, where its size calls for ${count}`);
}

function badEntry(index: number, entry: unknown): Error {
  return new Error(`entry ${index + 1} of the tile data is ${shown(entry)}, not a tile id`);
}
