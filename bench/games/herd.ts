// 10,000 entities that each move on every other tick: half of them on each, or with HERD=together all
// on the same one. HERD=none leaves the players alone. It prints each tick's CPU time, from its start
// to the next, sockets included.

import { defineGame, defineKind, type Game, type Npc } from "ninegrid";

const COUNT: number = process.env.HERD === "none" ? 0 : 10_000;
const STEP: number = 0.9;
const TOGETHER: boolean = process.env.HERD === "together";
const Sheep = defineKind("sheep", { data: () => ({ heading: Math.random() * 2 * Math.PI }) });

export default defineGame((game: Game): void => {
  const onEvenTicks: Npc<typeof Sheep>[] = [];
  const onOddTicks: Npc<typeof Sheep>[] = [];
  game.onWorldSetup((): void => {
    const { minX, maxX, minZ, maxZ } = game.mainZone.map;
    for (let count = 0; count < COUNT; count++) {
      const point = { x: minX + Math.random() * (maxX - minX), z: minZ + Math.random() * (maxZ - minZ) };
      (TOGETHER || count % 2 === 0 ? onEvenTicks : onOddTicks).push(game.mainZone.spawn(Sheep, point));
    }
  });

  let ticks = 0;
  let before = process.cpuUsage();
  game.onTick((): void => {
    const { user, system } = process.cpuUsage(before);
    before = process.cpuUsage();
    console.log(`tick ${(user + system) / 1000}`);
    for (const sheep of ++ticks % 2 === 0 ? onEvenTicks : onOddTicks) {
      const { x, z } = sheep.position;
      sheep.data.heading += (Math.random() - 0.5) * 0.4;
      sheep.moveTo({ x: x + Math.cos(sheep.data.heading) * STEP, z: z + Math.sin(sheep.data.heading) * STEP });
    }
  });
});
