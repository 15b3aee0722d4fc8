import { ByteReader } from "../../src/protocol/byte-reader";
import type { FrameHandler } from "../../src/protocol/compact/frames";

/** Reads whole frames, as both ends read a datagram. Throws at a frame that is cut short. */
export function forEachFrame(bytes: Uint8Array, start: number, end: number, handle: FrameHandler) {
  for (const source = new ByteReader(bytes, start, end); source.remaining > 0; ) {
    const type = source.byte();
    handle(type, bytes, source.skip(source.varint()), source.at);
  }
}
