// What a transferred client is sent between its Welcome and its view:
//
//   sequence | the old node's frames that it has not confirmed | rebase

import { RebaseSchema } from "../../gen/ninegrid/compact_pb";
import type { LinkState } from "../../gen/ninegrid/transfer_pb";
import { controlFrame, FrameType } from "../../protocol/compact/frames";
import { TIME_STEP_MS } from "../../protocol/compact/motion-rows";
import { sequenceFrame } from "../../protocol/compact/sequence";

export interface Rebase {
  readonly frames: Uint8Array;
  /** Of the Rebase, among the numbered frames. */
  readonly number: number;
  /** This node's server time less the old node's. */
  readonly shiftMs: number;
}

/** `skewMs` is this node's clock less the old node's, and `epochMs` is this node's. */
export function rebaseOf(link: LinkState, skewMs: number, epochMs: number): Rebase {
  const shiftMs = TIME_STEP_MS * Math.round((link.epochMs + skewMs - epochMs) / TIME_STEP_MS);
  const frames = Buffer.concat([
    sequenceFrame(link.confirmed + 1),
    link.frames,
    controlFrame(FrameType.rebase, RebaseSchema, { shiftMs, epochMs }),
  ]);
  return { frames, number: link.sent + 1, shiftMs };
}
