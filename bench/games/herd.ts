// 10,000 entities that each move on every other tick: half of them on each, or with HERD=together all
// on the same one. It prints each tick's CPU time, from its start to the next, sockets included.

import { defineGame, defineKind, type Game } from "ninegrid";

const COUNT: number = 10_000;
const STEP: number = 0.9;
const TOGETHER: boolean = process.env.HERD === "together";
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
    ticks++;
    for (const sheep of game.localNpcs(Sheep)) {
      if ((ticks + (TOGETHER ? 0 : sheep.id)) % 2 === 1) continue;
      const { x, z } = sheep.position;
      sheep.data.heading += (Math.random() - 0.5) * 0.4;
      sheep.moveTo({ x: x + Math.cos(sheep.data.heading) * STEP, z: z + Math.sin(sheep.data.heading) * STEP });
    }
  });
});
