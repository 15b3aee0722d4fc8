import { describe, expect, test } from "bun:test";
import { FrameType } from "../../../src/protocol/compact/frames";
import { move } from "../../support/classic";
import { BAD_LINK, dodger } from "../../support/fights";
import { levelFiles, ROOMS, SPAWN } from "../../support/levels";
import { recordRejections, stepBy } from "../../support/moves";
import { apart, world } from "../../support/network";

const level = levelFiles()(ROOMS, SPAWN);

async function limited(options = {}, setUp = (_) => {}, settings = {}) {
  const rejections = [];
  const all = await world(
    (game) => {
      game.onJoin((player) => player.teleport({ x: 200, z: 150 }));
      recordRejections(game, rejections);
      setUp(game);
    },
    { topSpeed: 8, ...settings },
  );
  return { ...all, ...(await all.joinAt(200, 150, options)), rejections };
}

describe.each([true, false])("with UDP %p,", (udp) => {
  test("a player who has stood still can jump 5 units and no more", async () => {
    const { client, player, wait, rejections } = await limited({ udp });
    for (const waitMs of [3500, 3570, 3640, 3710, 3780, 3850]) {
      await wait(waitMs);
      client.move({ x: 205.2, z: 150 });
    }
    await wait(3500);
    expect(rejections).toEqual(Array(6).fill(["speed", 205]));
    client.move({ x: 205, z: 150 });
    await wait(500);
    expect(player.position.x).toBe(205);
  });

  const mishaps = {
    "a stalled link": ({ path, game, clock }) => {
      Object.assign(path, { stalledUntilMs: game.now() + 2300, blocked: ["up", "down"] });
      clock.after(2300, () => Object.assign(path, { blocked: [] }));
    },
    "a blackout of UDP": ({ path, clock }) => {
      path.blocked = ["up"];
      clock.after(2300, () => Object.assign(path, { blocked: [] }));
    },
    "the loss of UDP for good": ({ path }) => Object.assign(path, { blocked: ["up", "down"] }),
    "a resume": ({ path, clock }) => {
      path.cut();
      clock.after(1200, () => path.cut("client", "server"));
    },
    "a slow handler": ({ client }) => client.send(5000, new Uint8Array()),
  };
  const slowly = (game) =>
    game.on(5000, async (player) => {
      await new Promise((resolve) => game.after(2000, resolve));
      player.topSpeed = 8;
    });

  test.each(Object.keys(mishaps))("a runner at top speed passes after %s", async (name) => {
    const all = await limited({ udp, path: BAD_LINK }, slowly);
    await all.wait(4000);
    await all.play(7000, (seconds) => {
      if (seconds === 0.02) mishaps[name](all);
      stepBy(all.client, 0.16);
    });
    await all.wait(1000);
    expect([all.rejections, all.player.position.x]).toEqual([[], 256]);
  });

  test("a dodger at top speed is never rejected, on a link that loses a twentieth", async () => {
    const all = await limited({ udp, path: { ...BAD_LINK, loss: 0.05 } }, undefined, { topSpeed: 9 });
    await all.play(60_000, dodger(all.client, all.random));
    await all.wait(1000);
    expect([all.rejections, apart(all.client.position, all.player.position) < 0.03]).toEqual([[], true]);
  });

  test("only a player with a limit is pinged more often", async () => {
    const { player, path, wait } = await limited({ udp });
    async function pingsIn10Seconds() {
      path.packets = [];
      await wait(10_000);
      return path.take("down", FrameType.ping).length;
    }
    expect(await pingsIn10Seconds()).toBeWithin(24, 29);
    player.topSpeed = Number.POSITIVE_INFINITY;
    expect(await pingsIn10Seconds()).toBeLessThan(11);
  });
});

test("a silence is credited for a second, and up to maxLagMs", async () => {
  const { game, client, path, wait, rejections } = await limited({ udp: false }, undefined, { maxLagMs: 1500 });
  async function jumpAfterSilence(distance, pauseMs) {
    path.stalledUntilMs = game.now() + 2500;
    await wait(2500 + pauseMs);
    stepBy(client, distance);
    await wait(5000);
    return rejections.splice(0).length === 0;
  }
  expect([await jumpAfterSilence(12, 0), await jumpAfterSilence(13, 0)]).toEqual([true, false]);
  expect(await jumpAfterSilence(12, 4000)).toBe(false);
});

test("the game hears of each rejected move in either protocol, and not of steps or portals", async () => {
  const rejections = [];
  const { game, joinAt, playerAt, wait } = await world(
    (game) => {
      recordRejections(game, rejections);
      game.onMove((player, { x, z }) => (z > 8 ? player.teleport({ x: 6, z: 2 }) : x > 3 && undefined));
    },
    { level },
  );
  const [compact, classic] = [await joinAt(6, 2), await playerAt(6, 2)];
  const moves = [(x, z) => compact.client.move({ x, z }), (x, z) => classic.send(move(x, z))];
  for (const [index, player] of game.localPlayers().entries()) {
    rejections.length = 0;
    const tries = async (x, z) => {
      moves[index](x, z);
      await wait(1500);
    };
    await tries(2, 2);
    await tries(6, 9);
    player.topSpeed = 0.1;
    await tries(8, 2);
    expect(rejections.flat()).toEqual(["rule", 2, "speed", 8]);
  }
  classic.send(move(12, 2));
  compact.player.topSpeed = Number.POSITIVE_INFINITY;
  compact.client.move({ x: 3.1, z: 2 }, { velocity: { x: -9, z: 0 } });
  await wait(1000);
  expect(rejections.slice(2)).toEqual([["wall", 12]]);
});
