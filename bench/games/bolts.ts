// Keeps BOLTS projectiles in flight for each player. Each is shot by a random player, in a random direction.

import { defineGame, defineKind, type Game, type Npc } from "ninegrid";

const PER_PLAYER: number = Number(process.env.BOLTS ?? 1);
/** Spreads the first shots, so that they do not all end in one tick ever after. */
const MAX_SHARE_PER_TICK: number = 0.1;
const Bolt = defineKind("bolt");

export default defineGame((game: Game): void => {
  let bolts: Npc[] = [];
  const totals = { ticks: 0, inFlight: 0, shots: 0, hits: 0 };
  const onHit = (): number => totals.hits++;

  game.onTick((): void => {
    const players = game.localPlayers();
    const wanted = PER_PLAYER * players.length;
    bolts = bolts.filter(({ exists }: Npc) => exists);
    for (let count = Math.min(wanted - bolts.length, wanted * MAX_SHARE_PER_TICK); count > 0; count--) {
      const player = players[Math.floor(Math.random() * players.length)];
      if (player === undefined) return;
      const [{ x, z }, angle] = [player.position, 2 * Math.PI * Math.random()];
      const toward = { x: x + Math.cos(angle), z: z + Math.sin(angle) };
      bolts.push(player.shoot(Bolt, { toward, speed: 30, range: 40, onHit }));
      totals.shots++;
    }
    totals.ticks++;
    totals.inFlight += bolts.length;
  });

  game.command("totals", {}, (): object => totals);
});
