import { type CompactWriter, FrameType, MESSAGE_OVERHEAD_BYTES } from "../../../protocol/compact/frames";
import type { Message } from "../../../world/entity";
import { DATAGRAM_ROOM_BYTES } from "../link/side-channel";
import { type Baseline, holds } from "./baseline";

/** A datagram is sent after the view. If that removes the entity that a message is about, it would arrive too late. */
export function suitsDatagram({ body, about }: Message, view: Baseline): boolean {
  return body.length + MESSAGE_OVERHEAD_BYTES <= DATAGRAM_ROOM_BYTES && (!about || holds(view, about.id));
}

/** Frames messages that suit a datagram, in parts that each fit one. `scratch` must be empty. */
export function packUnreliable(messages: readonly Message[], scratch: CompactWriter): Uint8Array[] {
  const parts: Uint8Array[] = [];
  for (const { id, body, about } of messages) {
    if (scratch.length + MESSAGE_OVERHEAD_BYTES + body.length > DATAGRAM_ROOM_BYTES) parts.push(scratch.take());
    scratch.appendMessage(FrameType.unreliable, about?.id ?? 0, id, body);
  }
  if (scratch.length > 0) parts.push(scratch.take());
  return parts;
}
