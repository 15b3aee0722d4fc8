// State is a protobuf message, replicated by top-level field, so neither end needs its schema:
//
//   count | for each field: number, length, all that field's encoded bytes      varints
//
// A length of 0 clears the field. Joining the fields that a client holds gives the message.

import { BinaryReader } from "@bufbuild/protobuf/wire";
import type { ByteReader } from "../byte-reader";
import { ByteWriter, NO_BYTES } from "../byte-writer";
import { storeVarint, varintBytes } from "../varint";

interface Field {
  readonly number: number;
  bytes: Uint8Array;
  revision: number;
}

/** The server's side: each field's latest value, and when it changed. Nothing is compared until a patch is asked for. */
export class StateLog {
  private readonly fields: Field[] = [];
  /** The message that `fields` was last brought up to. */
  private compared: Uint8Array | undefined;
  /** The revisions of the last two changes that were found. */
  private revision: number = 0;
  private previousRevision: number = 0;
  /** The patches that nearly every client needs: for one that has no state, and for one that lacks only the last change. */
  private wholePatch: Uint8Array | undefined;
  private lastPatch: Uint8Array | undefined;

  constructor(
    private message: Uint8Array,
    private messageRevision: number,
  ) {}

  update(message: Uint8Array, revision: number): void {
    if (message === this.message) return;
    this.message = message;
    this.messageRevision = revision;
  }

  /** The fields that changed after revision `known`, which is 0 for a client with no state. Undefined if there are none. */
  patchSince(known: number): Uint8Array | undefined {
    if (this.compared !== this.message) this.compare();
    if (this.revision <= known) return undefined;
    if (known === 0) {
      this.wholePatch ??= this.encode(0);
      return this.wholePatch;
    }
    if (known < this.previousRevision) return this.encode(known);
    this.lastPatch ??= this.encode(known);
    return this.lastPatch;
  }

  private compare(): void {
    const { fields, messageRevision: revision } = this;
    const current = splitFields(this.message);
    this.compared = this.message;
    for (const number of current.keys())
      if (!fields.some((field: Field) => field.number === number)) fields.push({ number, bytes: NO_BYTES, revision });
    for (const field of fields) {
      const bytes = current.get(field.number) ?? NO_BYTES;
      const isChanged = !isSame(bytes, field.bytes);
      // Even if it is the same, so that no field keeps an old message in memory.
      field.bytes = bytes;
      if (!isChanged) continue;
      field.revision = revision;
      if (this.revision < revision) this.previousRevision = this.revision;
      this.revision = revision;
      this.wholePatch = this.lastPatch = undefined;
    }
  }

  private encode(known: number): Uint8Array {
    const changed = this.fields.filter(
      ({ revision, bytes }: Field) => revision > known && (known > 0 || bytes.length > 0),
    );
    const sizeOf = ({ number, bytes }: Field): number => varintBytes(number) + varintBytes(bytes.length) + bytes.length;
    const patch = new Uint8Array(changed.reduce((sum, field) => sum + sizeOf(field), varintBytes(changed.length)));
    let at = storeVarint(patch, 0, changed.length);
    for (const { number, bytes } of changed) {
      at = storeVarint(patch, storeVarint(patch, at, number), bytes.length);
      patch.set(bytes, at);
      at += bytes.length;
    }
    return patch;
  }
}

/** The client's side. */
export class StateCopy {
  private readonly fields: Map<number, Uint8Array> = new Map();

  applyPatch(source: ByteReader): void {
    for (let count = source.varint(); count > 0; count--)
      this.fields.set(source.varint(), source.take(source.varint()));
  }

  field(number: number): Uint8Array {
    return this.fields.get(number) ?? NO_BYTES;
  }

  message(): Uint8Array {
    const out = new ByteWriter();
    for (const bytes of this.fields.values()) out.append(bytes);
    return out.contents();
  }
}

/** A repeated field's items usually follow one another, and are then not copied. */
function splitFields(message: Uint8Array): Map<number, Uint8Array> {
  const runs: { readonly number: number; readonly start: number; end: number }[] = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len; ) {
    const start = reader.pos;
    const [number, wireType] = reader.tag();
    reader.skip(wireType, number);
    const last = runs.at(-1);
    if (last?.number === number) last.end = reader.pos;
    else runs.push({ number, start, end: reader.pos });
  }
  const fields = new Map<number, Uint8Array>();
  for (const { number, start, end } of runs) {
    const earlier = fields.get(number);
    const bytes = message.subarray(start, end);
    fields.set(number, earlier ? Uint8Array.from([...earlier, ...bytes]) : bytes);
  }
  return fields;
}

function isSame(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte: number, index: number) => byte === b[index]);
}
