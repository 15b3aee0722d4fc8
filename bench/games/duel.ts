// The game of bench/fights.ts. Each message names an entity, or nothing.

import { defineGame, defineKind, type Game, type Player } from "ninegrid";

export const DuelId = { seen: 5000, push: 5001, bolt: 5002, ended: 5003 } as const;
export const DASH = { distance: 5, durationMs: 200, cooldownMs: 600 } as const;
export const TOP_SPEED: number = 9;
const PUSH = { distance: 8, durationMs: 200 } as const;

const Bolt = defineKind("bolt");

export function bytesOf(...numbers: number[]): Uint8Array {
  return new Uint8Array(Float64Array.from(numbers).buffer);
}

export function numbersIn(bytes: Uint8Array): number[] {
  return [...new Float64Array(bytes.slice().buffer)];
}

export default defineGame((game: Game): void => {
  const named = (body: Uint8Array): Player | undefined =>
    game.localPlayers().find(({ id }: Player) => id === numbersIn(body)[0]);

  game.onJoin((player: Player): void => {
    player.teleport({ x: Number(player.params.x), z: Number(player.params.z) });
    player.topSpeed = TOP_SPEED;
    player.dash = DASH;
  });
  game.on(DuelId.seen, (player: Player, body: Uint8Array): void => {
    const { x, z } = player.positionSeen(named(body) ?? player);
    player.send(DuelId.seen, bytesOf(x, z));
  });
  game.on(DuelId.push, (_: Player, body: Uint8Array): void =>
    named(body)?.push({ x: PUSH.distance * (numbersIn(body)[1] ?? 0), z: 0 }, PUSH.durationMs),
  );
  game.on(DuelId.bolt, (player: Player, body: Uint8Array): void => {
    const toward = named(body)?.position ?? player.position;
    const onHit = ({ id, position }: Pick<Player, "id" | "position">): void =>
      player.send(DuelId.ended, bytesOf(id, position.x));
    player.shoot(Bolt, { toward, speed: 30, range: 40, onHit });
  });
});
