// A watcher is the real client. The others are light ones, which skip what they are shown.

import type { RemoteEntity } from "../../src/client/api";
import type { CarrierEvents, Dial } from "../../src/client/carrier";
import { join } from "../../src/client/join";
import { ByteReader } from "../../src/wire/byte-reader";
import { FrameType, forEachFrame } from "../../src/wire/compact-frames";
import { CompactReader } from "../../src/wire/compact-reader";
import { DATAGRAM_HEADER_BYTES, TAG_BYTES } from "../../src/wire/datagram";
import { Column, MotionCodec, SNAPSHOT_COLUMNS } from "../../src/wire/motion-rows";
import type { Position } from "../../src/wire/position";
import { readTable } from "../../src/wire/table";
import { LightClient } from "./light-client";
import type { Tap } from "./network";
import type { Player, Seat } from "./player";

const KEPT_SENDINGS: number = 32;
/** With a precision of 1, a position stays in the wire's own steps. */
const IN_STEPS: MotionCodec = new MotionCodec(1);

/** Each player's latest transmissions, so that a row which arrives can be matched to its own. */
export type Sendings = Map<number, { readonly x: number; readonly z: number; readonly atMs: number }[]>;

export async function joinCompact(seat: Seat, sendings: Sendings): Promise<Player> {
  const own: NonNullable<ReturnType<Sendings["get"]>> = [];
  const noteSent = (x: number, z: number): void => {
    if (own.push({ x, z, atMs: performance.now() }) > KEPT_SENDINGS) own.shift();
  };
  const readMove = (payload: ByteReader): void => {
    const { x, z } = IN_STEPS.readMove(payload, 0).motion.position;
    noteSent(x, z);
  };
  const timeRows = (payload: ByteReader): void => {
    for (const row of readTable(payload, SNAPSHOT_COLUMNS)) {
      const id = row[Column.id] ?? 0;
      const sent = sendings.get(id)?.findLast(({ x, z }) => x === row[Column.x] && z === row[Column.z]);
      if (sent) seat.heard(id, sent.atMs);
    }
  };
  const { network, traffic, isWatcher, closed } = seat;
  const taps = isWatcher
    ? { onSend: framesOf(FrameType.move, readMove), onReceive: framesOf(FrameType.snapshot, timeRows) }
    : {};
  const dial = (events: CarrierEvents) => network.dial(events, { traffic, ...taps });
  const player = await (isWatcher ? joinWatcher(dial, seat) : new LightClient(dial, closed, noteSent).joined.promise);
  sendings.set(player.id, own);
  return player;
}

async function joinWatcher(dial: Dial, { closed }: Seat): Promise<Player> {
  const client = await join(dial, {});
  client.on("close", closed);
  return {
    id: client.id,
    move: (to: Position): void => client.move(to),
    drawn: () => client.entities.values().map(({ id, position }: RemoteEntity): [number, Position] => [id, position]),
  };
}

/** A tap that picks out the frames of one type, from the stream and from datagrams. */
function framesOf(wanted: number, handle: (payload: ByteReader) => void): Tap {
  const frame = (type: number, bytes: Uint8Array, start: number, end: number): void => {
    if (type === wanted) handle(new ByteReader(bytes, start, end));
  };
  const reader = new CompactReader(Number.POSITIVE_INFINITY, { frame, oversized: (): void => {} });
  return (bytes: Uint8Array, isDatagram: boolean): void =>
    isDatagram ? forEachFrame(bytes, DATAGRAM_HEADER_BYTES, bytes.length - TAG_BYTES, frame) : reader.push(bytes);
}
