// A game that lets its clients push at each limit, and tells what the server holds.

import { heapStats } from "bun:jsc";
import { defineGame, defineKind, defineRecords } from "ninegrid";

const Hero = defineKind("hero", { saved: { initial: () => ({ text: "" }) } });
const Rock = defineKind("rock");
const Counter = defineRecords("counters", { initial: () => ({ count: 0 }) })("one");
const PAGE: Uint8Array = new Uint8Array(100_000);

export function idle(): void {}

export default defineGame(Hero, (game) => {
  const task = game.task(import.meta.url, idle);
  game.onJoin((hero) => void hero.every(1000, (): void => {}));
  game.onTold(Rock.state, (): void => {});
  game.on(11, (hero, body) => hero.send(11, body));
  game.on(12, () => new Promise((): void => {}));
  // Sends as many megabytes as the body's first byte says, over ten ticks each.
  game.on(13, (hero, [megabytes = 0]): void => {
    for (let sent = 0; sent < 10 * megabytes; sent++) hero.after(50 * sent, () => hero.send(13, PAGE));
  });

  game.command("holdings", {}, () => {
    Bun.gc(true);
    const { heapSize, objectTypeCounts } = heapStats();
    return { heapMb: heapSize / 1e6, timers: objectTypeCounts.Timeout ?? 0 };
  });

  const deeds: Readonly<Record<string, (index: number) => unknown>> = {
    maxNpcs: () => game.mainZone.spawn(Rock, { x: 400, z: 400 }),
    maxZones: (index: number) => game.createZone(`zone ${index}`),
    maxQueuedTells: () => game.localPlayers()[0]?.tell(Rock.state, {}),
    maxQueuedTasks: () => task(),
    maxQueuedTransactions: () => game.transact({ counter: Counter }, ({ counter }) => counter.count++),
  };
  game.command("repeat", { args: { deed: "string", times: "integer" } }, async ({ deed, times }) => {
    const pending: Promise<unknown>[] = [];
    let refused = 0;
    const count = (error: unknown): number => (String(error).includes(deed) ? refused++ : 0);
    for (let index = 0; index < times; index++) {
      try {
        const result = deeds[deed]?.(index);
        if (result instanceof Promise) pending.push(result.catch(count));
      } catch (error) {
        count(error);
      }
    }
    await Promise.all(pending);
    return refused;
  });
});
