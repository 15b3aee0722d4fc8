// A watcher is the real client. The others are light ones, which skip what they are shown.

import type { Position } from "../../src/api/position";
import type { SentMoves } from "../../src/bots/sent-moves";
import { notingMoves, tapped, timingRows } from "../../src/bots/taps";
import type { RemoteEntity } from "../../src/client/api";
import { join } from "../../src/client/join";
import type { ClientSocketEvents, Dial } from "../../src/client/socket";
import { attackTimeOf, HIT_ID } from "../games/fight-rules";
import { LightClient } from "./light-client";
import type { Player, Seat } from "./player";

export async function joinCompact(seat: Seat, sentMoves: SentMoves): Promise<Player> {
  const dial = (events: ClientSocketEvents) => seat.network.dial(events, seat.traffic);
  if (!seat.isWatcher) return new LightClient(dial, seat, sentMoves).joined.promise;
  const watcher: Player = await joinWatcher(
    tapped(
      dial,
      notingMoves(sentMoves, () => watcher.id),
      timingRows(sentMoves, seat.heard),
    ),
    seat,
  );
  return watcher;
}

async function joinWatcher(dial: Dial, { closed, token, heardHit }: Seat): Promise<Player> {
  const client = await join(dial, { token, reconnectMs: 0 });
  client.on("close", closed);
  client.on(HIT_ID, (hit: Uint8Array) => heardHit(attackTimeOf(hit)));
  return {
    id: client.id,
    send: (id: number, body: Uint8Array): void => client.send(id, body),
    move: (to: Position): void => client.move(to),
    drawn: () => client.entities.values().map(({ id, position }: RemoteEntity): [number, Position] => [id, position]),
  };
}
