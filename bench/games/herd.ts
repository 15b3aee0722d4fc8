// 10,000 entities that all move on every other tick, which is the lumpiest way to make 10 Hz. It
// prints each tick's CPU time: all from its start to the next one's, flushes and sockets included.

import { defineGame, defineKind, type Game } from "ninegrid";

const COUNT: number = 10_000;
const STEP: number = 0.9;
const Sheep = defineKind("sheep", { data: () => ({ heading: Math.random() * 2 * Math.PI }) });

export default defineGame((game: Game): void => {
  game.onWorldSetup((): void => {
    const { minX, maxX, minZ, maxZ } = game.mainZone.map;
    for (let count = 0; count < COUNT; count++) {
      game.mainZone.spawn(Sheep, { x: minX + Math.random() * (maxX - minX), z: minZ + Math.random() * (maxZ - minZ) });
    }
  });

  let ticks = 0;
  let before = process.cpuUsage();
  game.onTick((): void => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    console.log(`tick ${(user + system) / 1000}`);
    if (++ticks % 2 === 1) return;
    for (const sheep of game.localNpcs(Sheep)) {
      const { x, z } = sheep.position;
      sheep.data.heading += (Math.random() - 0.5) * 0.4;
      sheep.moveTo({ x: x + Math.cos(sheep.data.heading) * STEP, z: z + Math.sin(sheep.data.heading) * STEP });
    }
  });
});
