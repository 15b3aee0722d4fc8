// A parser makes a value of each tile in a JSON array, and a whole element of each in XML: over a gigabyte for a large map.
// So tile lists, as Tiled writes them, become CSV in the file's bytes first. All else is left to the parser as it is.

/** A chunk's list is longer. A short one costs little, and might be a property's. */
const MIN_LIST_BYTES: number = 500;
const [SPACE, QUOTE, COMMA, ZERO, NINE]: readonly [number, number, number, number, number] = [32, 34, 44, 48, 57];
const [OPEN_BRACKET, CLOSE_BRACKET]: readonly [number, number] = [91, 93];

/** Turns each long `"data":[1, 2]` into `"data":"1, 2"`, in place. */
export function quoteJsonLists(bytes: Buffer): Buffer {
  const key = '"data":';
  for (let at = bytes.indexOf(key); at >= 0; at = bytes.indexOf(key, at + 1)) {
    const start = skipSpace(bytes, at + key.length);
    if (bytes[start] !== OPEN_BRACKET) continue;
    let end = start + 1;
    // JSON's text may hold no line break or tab.
    for (; end < bytes.length; end++) {
      const byte = bytes[end] ?? 0;
      if (isSpace(byte)) bytes[end] = SPACE;
      else if (byte !== COMMA && !isDigit(byte)) break;
    }
    if (bytes[end] === CLOSE_BRACKET && end - start >= MIN_LIST_BYTES) bytes[start] = bytes[end] = QUOTE;
  }
  return bytes;
}

/** Turns each `<tile gid="1"/>` into `1,` and each `<tile/>` into `0,`. It overwrites the bytes, and returns fewer. */
export function joinXmlTiles(bytes: Buffer): Buffer {
  if (!bytes.includes("<tile gid=") && !bytes.includes("<tile/>")) return bytes;
  // In CDATA, a tag is a user's text.
  if (bytes.includes("<![CDATA[")) return bytes;
  let length = 0;
  for (let at = 0; at < bytes.length; ) {
    const end = endOfTile(bytes, at);
    if (end === at) {
      bytes[length++] = bytes[at++] ?? 0;
      continue;
    }
    const start = length;
    for (; at < end; at++) if (isDigit(bytes[at] ?? 0)) bytes[length++] = bytes[at] ?? 0;
    if (length === start) bytes[length++] = ZERO;
    bytes[length++] = COMMA;
    at = skipSpace(bytes, end);
  }
  return bytes.subarray(0, length);
}

/** It is `start` if no tile starts there. */
function endOfTile(bytes: Buffer, start: number): number {
  if (!hasAt(bytes, start, "<tile")) return start;
  let at = start + "<tile".length;
  if (hasAt(bytes, at, ' gid="')) {
    at += ' gid="'.length;
    while (isDigit(bytes[at] ?? 0)) at++;
    if (bytes[at++] !== QUOTE) return start;
  }
  at = skipSpace(bytes, at);
  return hasAt(bytes, at, "/>") ? at + "/>".length : start;
}

function hasAt(bytes: Buffer, at: number, text: string): boolean {
  for (let index = 0; index < text.length; index++) if (bytes[at + index] !== text.charCodeAt(index)) return false;
  return true;
}

function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (isSpace(bytes[at] ?? 0)) at++;
  return at;
}

function isSpace(byte: number): boolean {
  return byte === SPACE || byte === 9 || byte === 10 || byte === 13;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= NINE;
}
