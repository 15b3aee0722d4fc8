// Each player brings ten monsters that follow it. With HUNT=far, each picks another player anywhere on the map about
// every ten seconds. The command `figures` gives what happened since it was last run.

import { defineGame, defineKind, type Game, type Npc, type Player, type Point } from "ninegrid";

const PACK: number = 10;
const SPAWN_RANGE: number = 30;
/** Players run at 6, so some keep up and some fall rooms behind. */
const SPEED = { min: 4, max: 8 } as const;
const SWITCH_MS = { min: 5000, max: 15_000 } as const;
const Monster = defineKind("monster", { data: (): { prey?: Player } => ({}) });

export default defineGame((game: Game): void => {
  const between = (min: number, max: number): number => min + Math.random() * (max - min);
  const monsters: Npc<typeof Monster>[] = [];

  function hunt(monster: Npc<typeof Monster>, prey: Player | undefined): void {
    monster.data.prey = prey;
    if (prey) monster.follow(prey, { speed: between(SPEED.min, SPEED.max), distance: 1.5 });
    if (process.env.HUNT !== "far") return;
    monster.after(between(SWITCH_MS.min, SWITCH_MS.max), (): void => {
      const players = game.localPlayers();
      hunt(monster, players[Math.floor(between(0, players.length))]);
    });
  }

  game.onJoin((player: Player): void => {
    const [x, z] = [Number(player.params.x), Number(player.params.z)];
    const near = (): Point => ({
      x: x + between(-SPAWN_RANGE, SPAWN_RANGE),
      z: z + between(-SPAWN_RANGE, SPAWN_RANGE),
    });
    player.teleport({ x, z });
    for (let count = 0; count < PACK; count++) {
      const monster = player.zone.spawn(Monster, near());
      monsters.push(monster);
      hunt(monster, player);
    }
  });

  // The main thread's CPU time from one tick to the next, with sockets and views. A busy machine affects it little.
  let cpuMs: number[] = [];
  let before = process.threadCpuUsage();
  game.onTick((): void => {
    const { user, system } = process.threadCpuUsage(before);
    before = process.threadCpuUsage();
    cpuMs.push((user + system) / 1000);
  });

  game.command("figures", {}, (): object => {
    const gaps = monsters.map(({ position, data: { prey } }): number =>
      prey ? Math.hypot(position.x - prey.position.x, position.z - prey.position.z) : 0,
    );
    const figures = {
      cpuMs,
      gaps,
      walking: monsters.filter(({ destination }) => destination).length,
      inWalls: monsters.filter(({ position, zone }) => !zone.level?.isWalkable(position)).length,
    };
    cpuMs = [];
    return figures;
  });
});
