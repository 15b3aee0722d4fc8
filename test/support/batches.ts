// A batch between nodes as plain data, for tests that look into one or change it.

import * as batch from "../../src/cluster/batch";
import { ByteWriter } from "../../src/protocol/byte-writer";

/** Each record is its handler's name and arguments. On an error, `records` keeps those that came before it. */
export function readBatch(bytes: Uint8Array, nowMs = 0, records = []) {
  const reader = new batch.BatchReader(bytes);
  const keep =
    (name) =>
    (...args) =>
      records.push([name, ...args.map((arg) => (arg?.position ? { ...arg } : arg))]);
  reader.readRecords(new Proxy({}, { get: (_, name) => keep(name) }), nowMs);
  const { node, sequence, isWhole } = reader;
  return { node, sequence, isWhole, records };
}

/** A move is written as if its entity had only just set out. */
export function writeBatch({ records, ...header }, nowMs = 0) {
  const out = new ByteWriter();
  const moving = ({ position, motion }) => ({ ...position, motion });
  const append = {
    move: (id, move) => batch.appendMoved(out, id, moving(move), nowMs),
    step: (id, position) => batch.appendStep(out, id, position),
    state: (id, state) => batch.appendState(out, id, state),
    description: (description, move) => batch.appendDescription(out, description, moving(move), nowMs),
    left: (id) => batch.appendDeparture(out, id, false),
    gone: (id) => batch.appendDeparture(out, id, true),
    nearby: (id, message, visibility) => batch.appendNearby(out, id, message, visibility),
    tell: (id, type, body) => batch.appendTell(out, id, type, body),
    envelope: (bytes) => batch.appendEnvelope(out, bytes),
  };
  out.length = batch.BATCH_HEADER_BYTES;
  for (const [name, ...args] of records) append[name](...args);
  batch.storeHeader(out, header, nowMs);
  return out.contents();
}
