import { expect, test } from "bun:test";
import { join } from "node:path";
import { closingClients } from "../support/clients";
import { builtExecutable } from "../support/executable";
import { ROOMS, SPAWN, tiledMap } from "../support/levels";
import { box, floor, glb } from "../support/scenes";
import { until } from "../support/socket-client";

const { serve, run, folderWith } = builtExecutable();
const connect = closingClients();
const compactOnly = { NINEGRID_PORT: "off", NINEGRID_COMPACT_PORT: "0" };

test.each(process.platform === "linux" ? ["1", "2"] : ["1"])(
  "--level gives a world with walls, on %s workers",
  async (count) => {
    const files = { "town.tmj": tiledMap(ROOMS, SPAWN) };
    const { port, log } = await serve(["--level", "town.tmj", "--workers", count], { files, env: compactOnly });
    const client = await connect(`tcp://127.0.0.1:${port}`);
    client.move({ x: 20, z: 2.5 });
    expect(client.position.x).toBeWithin(9.9, 10);
    expect(log().find(({ message }) => message === "loaded a level").solid).toContain("walls");
  },
  30_000,
);

test("a game's 3D level is found beside the game, and built while the ticks go on", async () => {
  const game = `import { defineGame } from "ninegrid";
    export default defineGame((game) => game.onJoin(async (player) => {
      let ticks = 0;
      game.every(1, () => ticks++);
      const { level } = await game.createZone("hall", { level: "levels/hall.glb" });
      game.log("info", "built", { ticks, corners: level.findPath({ x: 2, z: 2 }, { x: 30, z: 2 }).length });
    }));`;
  const folder = folderWith({ "game.ts": game, "levels/hall.glb": glb([floor(64), box([16, 0, 0], [17, 3, 10])]) });
  const { port, log } = await serve([join(folder, "game.ts")], { env: compactOnly });
  await connect(`tcp://127.0.0.1:${port}`);
  const built = () => log().find(({ message }) => message === "built");
  await until(built);
  expect([built().ticks > 0, built().corners > 2]).toEqual([true, true]);
}, 30_000);

test("a damaged level stops start-up with one line", async () => {
  const files = { "town.tmj": tiledMap(ROOMS).slice(0, 200) };
  const { stderr, code } = await run(["--level", "town.tmj", "--port", "off"], { files });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*cannot load the level[^\n]*town\.tmj[^\n]*\n$/)]);
}, 30_000);
