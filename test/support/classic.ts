// The classic protocol from a client's side, on the generated code alone.

import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import * as pb from "../../src/gen/pb/classic_pb";

export const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");

export function frame(id: number, body: Uint8Array = new Uint8Array()) {
  const header = Buffer.alloc(8);
  header.writeUInt32LE(body.length, 0);
  header.writeUInt32LE(id, 4);
  return Buffer.concat([header, body]);
}

export const talk = (Content: string) => frame(2, toBinary(pb.TalkSchema, create(pb.TalkSchema, { Content })));
export const move = (X: number, Z: number, Y = 0, V = 0) =>
  frame(3, toBinary(pb.PositionSchema, create(pb.PositionSchema, { X, Y, Z, V })));
export const act = (ActionData: number) => frame(4, toBinary(pb.ActionSchema, create(pb.ActionSchema, { ActionData })));

type Place = { x: number; y: number; z: number; facing: number };

export type Event =
  | { type: "id" | "left"; pid: number }
  | ({ type: "appeared" | "moved"; pid: number } & Place)
  | { type: "chat"; pid: number; text: string }
  | { type: "action"; pid: number; action: number }
  | { type: "inView"; players: ({ pid: number } & Place)[] }
  | { type: "other"; id: number; body: Uint8Array };

function place(position: pb.Position | undefined): Place {
  if (!position) throw new Error("a position is missing");
  return { x: position.X, y: position.Y, z: position.Z, facing: position.V };
}

function decode(id: number, body: Uint8Array): Event {
  if (id === 1 || id === 201) return { type: id === 1 ? "id" : "left", pid: fromBinary(pb.SyncPidSchema, body).Pid };
  if (id === 202) {
    const { ps } = fromBinary(pb.SyncPlayersSchema, body);
    return { type: "inView", players: ps.map(({ Pid, P }) => ({ pid: Pid, ...place(P) })) };
  }
  if (id !== 200) return { type: "other", id, body: new Uint8Array(body) };
  const { Pid: pid, Tp, Data } = fromBinary(pb.BroadCastSchema, body);
  if (Tp === 1 && Data.case === "Content") return { type: "chat", pid, text: Data.value };
  if (Tp === 2 && Data.case === "P") return { type: "appeared", pid, ...place(Data.value) };
  if (Tp === 3 && Data.case === "ActionData") return { type: "action", pid, action: Data.value };
  if (Tp === 4 && Data.case === "P") return { type: "moved", pid, ...place(Data.value) };
  throw new Error(`Tp ${Tp} came with ${Data.case}`);
}

/** What a client knows, from the bytes that it was sent. */
export class ClassicView {
  id = 0;
  readonly view = new Map<number, Place>();
  /** Breaches of the protocol, which every test expects to stay empty. */
  readonly faults: string[] = [];
  events: Event[] = [];
  private rest = Buffer.alloc(0);

  get isMidFrame() {
    return this.rest.length > 0;
  }

  /** Returns the events that these bytes completed. */
  read(bytes: Uint8Array) {
    const events: Event[] = [];
    let data = Buffer.concat([this.rest, bytes]);
    while (data.length >= 8 && data.length >= 8 + data.readUInt32LE(0)) {
      const end = 8 + data.readUInt32LE(0);
      events.push(decode(data.readUInt32LE(4), data.subarray(8, end)));
      data = data.subarray(end);
    }
    this.rest = data;
    for (const event of events) {
      this.apply(event);
      this.events.push(event);
    }
    return events;
  }

  /** The events since the last call. */
  take() {
    return this.events.splice(0);
  }

  /** The chat lines from one sender; 0 is the server. */
  linesFrom(pid: number) {
    return this.events.flatMap((event) => (event.type === "chat" && event.pid === pid ? [event.text] : []));
  }

  private apply(event: Event) {
    if (["moved", "action", "left"].includes(event.type) && "pid" in event && !this.view.has(event.pid)) {
      this.faults.push(`${event.type} for ${event.pid}, who is not in view`);
    }
    if (event.type === "id") this.id = event.pid;
    if (event.type === "left") this.view.delete(event.pid);
    const sightings = event.type === "inView" ? event.players : "x" in event ? [event] : [];
    for (const { pid, x, y, z, facing } of sightings) this.view.set(pid, { x, y, z, facing });
  }
}
