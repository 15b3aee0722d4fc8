// The command "load" makes a zone with a level, and says how long that took and how long the main thread stalled meanwhile.

import { monitorEventLoopDelay } from "node:perf_hooks";
import { defineGame, type Game } from "ninegrid";

export default defineGame((game: Game): void => {
  game.command("load", { args: { file: "string" } }, async ({ file }) => {
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    // The monitor needs a turn before the work, and one after it.
    await Bun.sleep(5);
    const startMs = performance.now();
    await game.createZone("loaded", { level: file });
    const ms = performance.now() - startMs;
    await Bun.sleep(5);
    delays.disable();
    return { ms, stallMs: delays.max / 1e6 };
  });
});
