// State is a protobuf message, replicated in numbered parts, so a client needs no schema to keep it:
//
//   count | for each part: number, length, bytes      varints
//
// A part is all the encoded bytes of one top-level field, or one entry of a map (see map-parts.ts). A length of 0 clears
// it. Joining the parts that a client holds gives the message.

import type { ByteReader } from "../byte-reader";
import { ByteWriter, NO_BYTES } from "../byte-writer";

/** The client's side. `StateLog` is the server's. */
export class StateCopy {
  private readonly parts: Map<number, Uint8Array> = new Map();

  applyPatch(source: ByteReader): void {
    for (let count = source.varint(); count > 0; count--) {
      const [number, bytes] = [source.varint(), source.take(source.varint())];
      if (bytes.length > 0) this.parts.set(number, bytes);
      else this.parts.delete(number);
    }
  }

  field(number: number): Uint8Array {
    return this.parts.get(number) ?? NO_BYTES;
  }

  /** Part numbers are left out, since each node gives a map's entries its own. */
  isSameAs(other: StateCopy): boolean {
    const textOf = ({ parts }: StateCopy): string => [...parts.values()].map(String).sort().join(";");
    return textOf(this) === textOf(other);
  }

  message(): Uint8Array {
    const out = new ByteWriter();
    for (const bytes of this.parts.values()) out.append(bytes);
    return out.contents();
  }
}

/** Reads past a patch, and returns the part with that number if it has one. */
export function findPart(source: ByteReader, number: number): Uint8Array | undefined {
  let found: Uint8Array | undefined;
  for (let count = source.varint(); count > 0; count--) {
    if (source.varint() === number) found = source.take(source.varint());
    else source.skip(source.varint());
  }
  return found;
}
