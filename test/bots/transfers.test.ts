import { expect, test } from "bun:test";
import { mintToken } from "../../src/accounts/tokens";
import { joinWatcher } from "../../src/bots/compact-watcher";
import { BotLevels } from "../../src/bots/levels";
import { LightBots } from "../../src/bots/light-bot";
import { SentMoves } from "../../src/bots/sent-moves";
import { Path } from "../support/network";
import { seeded } from "../support/random";
import { bodyOf, numberOf, transferring, upTo } from "../support/transfers";

const COUNT = 12;

/** A bot with an account, on a node whose server time is seconds from that of the node which serves its place. */
async function misplaced(kind: string, udp: boolean) {
  const got: number[] = [];
  const all = await transferring(1, (game) => game.on(COUNT, (_, body) => void got.push(numberOf(body))));
  const { clock, nodes, wait } = all;
  await wait(5000);
  await all.addNode();
  await wait(2000);
  const [from, to] = nodes;
  const path = Object.assign(new Path(from.engine, clock, seeded(1)), { delayMs: 20, resolve: () => to.engine });
  const told: string[] = [];
  const options = {
    name: "",
    token: await mintToken(from.engine.parts.settings, "bot-1", 3600),
    sentMoves: new SentMoves(),
    levels: new BotLevels(),
    ...Object.fromEntries(["heard", "entered", "left", "received"].map((name) => [name, () => {}])),
    ...Object.fromEntries(
      ["corrected", "dropped", "transferred", "transferFailed"].map((name) => [name, () => told.push(name)]),
    ),
  };
  const bot = await all.settled(
    kind === "watcher"
      ? joinWatcher(path.dial, options, clock, { udp })
      : new LightBots(clock, udp).join(path.dial, options),
  );
  const player = from.playerOf(bot);
  player.teleport(all.homeOf(to));
  await wait(500);
  player.isPinned = false;

  /** Walks in a circle, and returns the furthest that the server's idea of it was from the truth. */
  async function walk(steps: number) {
    let worst = 0;
    for (let step = 0; step < steps; step++) {
      const { x, z } = bot.position;
      bot.move({ x: x + 0.18 * Math.cos(step / 50), y: 0, z: z + 0.18 * Math.sin(step / 50), facing: 0 });
      if (step % 2 === 0) bot.send(COUNT, bodyOf(step / 2));
      await wait(20);
      const seen = all.playerOf(bot)?.position ?? bot.position;
      worst = Math.max(worst, Math.hypot(seen.x - bot.position.x, seen.z - bot.position.z));
    }
    await wait(100);
    return worst;
  }
  return { ...all, bot, path, told, got, walk };
}

test.each([
  ["light bot", true],
  ["light bot", false],
  ["watcher", true],
])("a %s (UDP: %p) follows a transfer, and none of its moves or messages is lost", async (kind, udp) => {
  const { bot, told, got, walk, ownersOf, playerOf, warnings } = await misplaced(kind, udp);
  expect(await walk(400)).toBeLessThan(1.5);
  expect([ownersOf(bot), playerOf(bot).link.udp, told, warnings()]).toEqual([[1], udp, ["transferred"], []]);
  expect(got).toEqual(upTo(200));
});

test.each(["light bot", "watcher"])("a %s that cannot reach the new node counts that, and plays on", async (kind) => {
  const { bot, path, told, got, walk, ownersOf, warnings } = await misplaced(kind, true);
  path.resolve = () => undefined;
  await walk(300);
  expect([ownersOf(bot), new Set(told), got]).toEqual([[0], new Set(["transferFailed"]), upTo(150)]);
  expect(JSON.stringify(warnings())).toContain("its client could not connect");
});

test("a light bot that loses its new node is dropped", async () => {
  const { path, told, until, wait } = await misplaced("light bot", true);
  await until(() => told.length > 0);
  await wait(500);
  path.onward[0].cut("client");
  expect(told).toEqual(["transferred", "dropped"]);
});
