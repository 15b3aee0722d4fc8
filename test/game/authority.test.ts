import { describe, expect, test } from "bun:test";
import { defineGame } from "ninegrid";
import { move } from "../support/classic";
import { games, Orc } from "../support/game";
import { simulate } from "../support/simulation";

const start = games();

test("a move hook accepts, clamps or rejects, and a rejection is told to the mover alone", async () => {
  const game = defineGame((game) =>
    game.onMove((_, to) => (to.z > 110 ? false : to.x > 110 ? { x: 110, z: to.z } : undefined)),
  );
  const { playerAt, flush } = await simulate({ game });
  const [mover, witness] = [await playerAt(100, 100), await playerAt(100, 100)];
  async function seenAfter(...moves: Uint8Array[]) {
    mover.send(...moves);
    await flush();
    return [mover, witness].map((client) => client.take().map(({ x, z, facing }) => [x, z, facing]));
  }
  expect(await seenAfter(move(105, 101))).toEqual([[[105, 101, 0]], [[105, 101, 0]]]);
  expect(await seenAfter(move(120, 102, 0, 90))).toEqual([[[110, 102, 90]], [[110, 102, 90]]]);
  expect(await seenAfter(move(100, 111), move(100, 112))).toEqual([[[110, 102, 90]], []]);
});

test("a hook that gives NaN is blamed, and the move is not made", async () => {
  const { playerAt, warnings } = await start((game) => game.onMove(() => ({ x: Number.NaN, z: 0 })));
  expect((await playerAt(100, 100)).position.x).toBe(184.5);
  expect(warnings()).toMatchObject([
    { message: "the game's onMove rule failed", at: expect.stringContaining("authority.test.ts") },
  ]);
});

describe("a teleport", () => {
  test("is not undone by moves that were in flight", async () => {
    const { playerAt, clock } = await start();
    const client = await playerAt(100, 100);
    client.player.teleport({ x: 300, z: 300 });
    client.move({ x: 101, z: 100 });
    await clock.advance(200);
    expect(client.position.x).toBe(300);
    for (const x of [301, 101]) {
      client.move({ x, z: x });
      expect(client.player.position.x).toBe(x);
    }
  });

  test("from a move rule, or while one awaits, is not undone by that move", async () => {
    const { playerAt, clock, wait, game } = await start((game) => {
      game.onWorldSetup(() => game.createZone("cave"));
      game.onMove((player, to) =>
        to.x > 300 ? player.enter(game.zone("cave"), { x: 90, z: 90 }) : to.x > 200 ? wait(100) : undefined,
      );
    });
    const [traveller, slow] = [await playerAt(301, 100), await playerAt(201, 100)];
    slow.player.teleport({ x: 400, z: 400 });
    await clock.advance(100);
    expect([traveller.player.zone, traveller.position.x, slow.position.x]).toEqual([game.zone("cave"), 90, 400]);
  });

  test("does not trip the top speed", async () => {
    const { server, clock, warnings } = await start(undefined, { topSpeed: 10 });
    const client = await server.connect();
    client.player.teleport({ x: 400, z: 400 });
    client.move({ x: 185, z: 158 });
    await clock.advance(100);
    client.move({ x: 399, z: 400 });
    expect([client.player.position.x, warnings()]).toEqual([399, []]);
  });
});

describe("top speed", () => {
  async function runner() {
    const started = await start((game) => game.on(1001, () => started.wait(8000)), {
      topSpeed: 10,
      world: { minX: 0, maxX: 10_000 },
    });
    const client = await started.server.connect();
    let x = client.position.x;
    /** Ten moves a second, which arrive in bunches. Returns how far the server's position falls short. */
    async function run(speed: number, seconds: number, bunch = 1) {
      for (let sent = 0; sent < seconds * 10; ) {
        await started.clock.advance(bunch * 100);
        for (const end = sent + bunch; sent < end; sent++) {
          x += speed / 10;
          client.move({ x, z: client.position.z });
        }
      }
      await started.clock.advance();
      return x - client.position.x;
    }
    return { ...started, client, run };
  }

  test("lets a player run at it for minutes, even when lag delivers three seconds at once", async () => {
    const { run, warnings } = await runner();
    expect([await run(10, 60), await run(10, 120, 30), warnings()]).toEqual([0, 0, []]);
  });

  test("rejects an impossible jump, even after an hour's rest, and corrects the client", async () => {
    const { client, clock, warnings } = await runner();
    await clock.advance(3_600_000);
    client.move({ x: 230, z: 158.5 });
    await clock.advance();
    expect([client.position.x, client.player.position.x]).toEqual([184.5, 184.5]);
    expect(warnings()).toMatchObject([{ message: "rejected a move: over the player's top speed" }]);
  });

  test("judges moves by when they came, not by when a slow handler let them through", async () => {
    const { client, run, warnings } = await runner();
    client.send(1001, new Uint8Array());
    expect([await run(10, 10), warnings()]).toEqual([0, []]);
  });

  test("catches a steady cheat", async () => {
    expect(await (await runner()).run(12, 60)).toBeGreaterThan(50);
  });

  test("changes per player: a mount, a root that still lets it turn, and none", async () => {
    const { client, run, clock } = await runner();
    client.player.topSpeed = 30;
    expect(await run(30, 30, 20)).toBe(0);

    client.player.moveTo({ x: 1084.1, z: 158.1 });
    client.player.topSpeed = 0;
    await clock.advance();
    client.move({ ...client.position, facing: 90 });
    client.move({ ...client.position, x: 1084.2 });
    expect(client.player.position).toMatchObject({ x: Math.fround(1084.1), facing: 90 });

    client.player.topSpeed = Number.POSITIVE_INFINITY;
    client.move({ x: 9000, z: 100 });
    expect(client.player.position.x).toBe(9000);
  });
});

describe("walkTo", () => {
  test("goes straight, at its speed, facing ahead, and lands exactly", async () => {
    const { game, clock, playerAt } = await start();
    const client = await playerAt(100, 100);
    const orc = game.mainZone.spawn(Orc, { x: 110, z: 100 });
    const arrivals: number[] = [];
    orc.walkTo({ x: 0, z: 100 }, 10, () => arrivals.push(game.now()));
    await clock.advance(1000);
    expect([client.view.get(orc.id), orc.destination?.x]).toEqual([{ x: 100, y: 0, z: 100, facing: 270 }, 85]);
    await clock.advance(5000);
    expect([orc.position.x, orc.destination, arrivals]).toEqual([85, undefined, [2500]]);
  });

  test("ends at any other move, and an endless patrol on the spot takes a tick a leg", async () => {
    const { game, clock } = await start();
    const orcs = [1, 2, 3].map(() => game.mainZone.spawn(Orc, { x: 100, z: 100 }));
    let arrivals = 0;
    for (const orc of orcs) orc.walkTo({ x: 101, z: 100 }, 100, () => arrivals++);
    orcs[0].stop();
    orcs[1].teleport({ x: 100, z: 100 });
    orcs[2].despawn();
    await clock.advance(500);
    expect(arrivals).toBe(0);

    orcs[0].walkTo(orcs[0].position, 1, () => orcs[1].stop());
    orcs[1].walkTo(orcs[1].position, 1, () => arrivals++);
    await clock.advance(50);
    expect(arrivals).toBe(0);

    const patrol = () => orcs[0].walkTo(orcs[0].position, 1, () => ++arrivals && patrol());
    patrol();
    await clock.advance(500);
    expect(arrivals).toBe(10);
  });
});
