import { create, toBinary } from "@bufbuild/protobuf";
import { BroadCastSchema } from "../gen/pb/classic_pb";

export const ClassicId = {
  yourId: 1,
  talk: 2,
  move: 3,
  action: 4,
  broadcast: 200,
  left: 201,
  inView: 202,
  heartbeat: 99_999,
} as const;

/** The values of `BroadCast.Tp`. */
export const BroadcastType = { chat: 1, appeared: 2, action: 3, moved: 4 } as const;

/** The sender of the server's own chat lines. */
export const SERVER_PID: number = 0;

export function encodeChat(pid: number, text: string): Uint8Array {
  const Data = { case: "Content", value: text } as const;
  return toBinary(BroadCastSchema, create(BroadCastSchema, { Pid: pid, Tp: BroadcastType.chat, Data }));
}

export function encodeAction(pid: number, action: number): Uint8Array {
  const Data = { case: "ActionData", value: action } as const;
  return toBinary(BroadCastSchema, create(BroadCastSchema, { Pid: pid, Tp: BroadcastType.action, Data }));
}
