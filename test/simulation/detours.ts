import { fromBinary } from "@bufbuild/protobuf";
import type { Clock } from "../../src/base/clock";
import { BatchReader, isBatch } from "../../src/cluster/batch";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";

/** Delays each sender by a time of its own, as a bus of several servers may. An answer can then overtake its cause. */
export function withDetours(receive: (bytes: Uint8Array) => void, clock: Clock, delayOf: (node: number) => number) {
  return (bytes: Uint8Array) => {
    const { node } = isBatch(bytes) ? new BatchReader(bytes) : fromBinary(EnvelopeSchema, bytes);
    const delayMs = delayOf(node);
    const copy = bytes.slice();
    if (delayMs === 0) receive(bytes);
    else clock.after(delayMs, () => receive(copy));
  };
}
