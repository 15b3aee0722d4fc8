import { expect, test } from "bun:test";
import { UInt32ValueSchema } from "@bufbuild/protobuf/wkt";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { Orc } from "../support/game";
import { apart } from "../support/network";
import { bodyOf, ECHO, numberOf, stepOf, transferring, upTo } from "../support/transfers";

const DASH = { distance: 5, durationMs: 100, cooldownMs: 60_000 };

test("a player moves to its region's node with all that it has, and neither it nor the game sees a leave or a join", async () => {
  const { nodes, joinAt, arrives, homeOf, events, warnings, wait } = await transferring(2);
  const [a, b] = nodes;
  const ada = await joinAt(a, { at: homeOf(b), account: "ada", params: { team: "red" } });
  const { client, player, heard } = ada;
  const data = { score: 7, seen: new Map([[1, new Set(["x"])]]), at: new Date(5), big: 2n ** 70n, none: undefined };
  player.setState({ name: "Ada", health: 9 });
  player.setPrivateState({ health: 3 });
  Object.assign(player, { data, topSpeed: 8, dash: DASH, visibility: { group: "red" } });
  player.joinGroup("red");
  await player.updateSaved((saved) => void saved.items.push("sword"));
  const { position, ref } = player;

  const moved = await arrives(ada, b);

  expect(events).toEqual([`out ${client.id} at 0`, `in ${client.id} at 1`]);
  expect(moved).toMatchObject({ id: client.id, account: "ada", position, topSpeed: 8, dash: DASH, isConnected: true });
  expect(moved.data).toEqual(data);
  expect([moved.state.name, moved.privateState.health, moved.params.team]).toEqual(["Ada", 3, "red"]);
  expect([[...moved.groups], moved.visibility, moved.saved.items]).toEqual([["red"], { group: "red" }, ["sword"]]);
  expect([client.state(StatsSchema).health, client.privateState(StatsSchema).health]).toEqual([9, 3]);
  expect([player.exists, ref.exists, a.game.localPlayers()]).toEqual([false, true, []]);
  expect(await a.game.find(client.id)).toBe(ref);
  for (const call of [() => player.save(), () => player.updateSaved(() => {})])
    await expect(call()).rejects.toThrow("has been transferred");

  client.move({ x: position.x + 1, z: position.z });
  moved.setPrivateState({ health: 4 });
  await wait(500);
  expect(moved.position.x).toBeCloseTo(position.x + 1, 1);
  expect(client.privateState(StatsSchema).health).toBe(4);
  expect([heard, warnings()]).toEqual([[], []]);
});

test.each(["spline", "interpolate"])(
  "watchers on three nodes who follow by %s see it walk on smoothly",
  async (follow) => {
    const views = [];
    const { nodes, joinAt, homeOf, wait, playerOf, warnings } = await transferring(3, (game) => {
      game.onEnterView((player, other) => views.push(`${player.id} sees ${other.id}`));
      game.onLeaveView((player, other) => views.push(`${player.id} loses ${other.id}`));
    });
    const at = homeOf(nodes[1]);
    const watchers = [];
    for (const node of nodes) watchers.push(await joinAt(node, { at, follow }));
    const classic = await nodes[0].playerAt(at.x, at.z);
    const walker = await joinAt(nodes[0], { at, follow });
    const steps = [];
    const drawn = () => watchers.map(({ client }) => client.entities.get(walker.client.id).position);
    await wait(500);
    for (const list of [views, ...watchers.map(({ heard }) => heard)]) list.length = 0;

    for (let frame = 0, before = drawn(); frame < 200; frame++) {
      if (frame === 50) walker.player.isPinned = false;
      walker.client.move({ x: at.x + frame / 10, z: at.z });
      await wait(20);
      const now = drawn();
      if (frame >= 50) steps.push(...now.map(({ x }, index) => x - before[index].x));
      before = now;
    }

    expect(nodes[1].playerOf(walker.client)).toBeDefined();
    expect(Math.min(...steps)).toBeGreaterThan(0.07);
    expect(Math.max(...steps)).toBeLessThan(0.13);
    expect(apart(playerOf(walker.client).position, walker.client.position)).toBeLessThan(0.5);
    expect(nodes[0].playerOf(classic.client)).toBe(classic.player);
    expect([views, warnings(), ...[walker, ...watchers].map(({ heard }) => heard)].flat()).toEqual([]);
  },
);

// The delays make each node in turn the one whose messages come late.
test.each([[[1, 1, 1]], [[30, 1, 1]], [[1, 30, 1]], [[1, 1, 30]]])(
  "with bus delays of %j ms, every sort of message from every node arrives once and in order",
  async (delays) => {
    const told = [];
    const { nodes, joinAt, homeOf, wait, playerOf, settled, events, warnings } = await transferring(3, (game) =>
      game.onTold(UInt32ValueSchema, (_, { value }) => told.push(value)),
    );
    const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
    const { client } = ada;
    ada.player.joinGroup("red");
    const orcs = nodes.map(({ game }) => game.mainZone.spawn(Orc, homeOf(nodes[1])));
    await wait(200);
    const refs = await settled(Promise.all(nodes.map(({ game }) => game.find(client.id))));
    const heard = nodes.map(() => []);
    const echoes = [];
    for (const index of nodes.keys()) client.on(20 + index, (body) => heard[index].push(numberOf(body)));
    client.on(ECHO, (body) => echoes.push(numberOf(body)));
    for (const [index, node] of nodes.entries()) node.link.delayMs = delays[index];

    ada.player.isPinned = false;
    const COUNT = 1800;
    for (let number = 0; number < COUNT; number++) {
      for (const [index, { game }] of nodes.entries()) {
        const audiences = [refs[index], game, game.mainZone, game.group("red"), game.to([client.id]), ada.player];
        const audience = audiences[number % (index === 0 ? 7 : 5)];
        if (audience && number % 3) audience.send(20 + index, bodyOf(number));
        else orcs[index].sendNearby(20 + index, bodyOf(number));
        refs[index].tell(UInt32ValueSchema, { value: index * COUNT + number });
      }
      if (number % 20 === 0) client.send(ECHO, bodyOf(number / 20));
      await wait(1);
    }
    await wait(500);

    expect(events).toEqual([`out ${client.id} at 0`, `in ${client.id} at 1`]);
    expect(heard).toEqual(nodes.map(() => upTo(COUNT)));
    for (const index of nodes.keys())
      expect(told.filter((value) => Math.floor(value / COUNT) === index).map((value) => value % COUNT)).toEqual(
        upTo(COUNT),
      );
    expect(echoes).toEqual(upTo(COUNT / 20));
    expect([playerOf(client).exists, ada.heard.filter(([event]) => event !== "enter"), warnings()]).toEqual([
      true,
      [],
      [],
    ]);
  },
);

test("a player is still found, told and kicked after the node that gave it its id has gone", async () => {
  const { nodes, joinAt, arrives, homeOf, wait, settled, addNode, hub } = await transferring(2);
  const [a, b] = nodes;
  const ada = await joinAt(a, { at: homeOf(b) });
  (await arrives(ada, b)).isPinned = true;
  await settled(a.engine.stop());
  a.kill();
  // Longer than a claim on a block of ids lasts.
  for (let minutes = 0; minutes < 80; minutes++) await wait(60_000);
  const late = await addNode();
  const others = [await joinAt(late), await joinAt(b)];

  const ref = await settled(late.game.find(ada.client.id));
  const echoes = [];
  ada.client.on(ECHO, (body) => echoes.push(numberOf(body)));
  late.game.to([ada.client.id]).send(ECHO, bodyOf(5));
  ref.kick("bye");
  await wait(200);

  expect(others.map(({ client }) => client.id >> 17)).not.toContain(ada.client.id >> 17);
  expect(await hub.join(() => {}).claims.read(`ids.${ada.client.id >> 17}`)).toBeDefined();
  expect([echoes, ada.heard.at(-1)[1].reason]).toEqual([[5], "kicked"]);
});

test("a node that stops transfers all who can go, says who could not, and runs onLeave only for those", async () => {
  const { nodes, joinAt, settled, wait, events, lines, ownersOf } = await transferring(2);
  const [a] = nodes;
  const [free, pinned, briefly] = [await joinAt(a), await joinAt(a), await joinAt(a)];
  const classic = await a.playerAt(10, 10, "carl");
  free.player.isPinned = false;
  briefly.player.after(2000, () => Object.assign(briefly.player, { isPinned: false }));
  await settled(a.engine.stop());
  await wait(100);

  expect([free, briefly].map(({ client }) => [client.status, ownersOf(client)])).toEqual(
    Array(2).fill(["connected", [1]]),
  );
  expect(events.filter((event) => event.startsWith("onLeave")).sort()).toEqual(
    [pinned, classic].map(({ client }) => `onLeave ${client.id} at 0`).sort(),
  );
  expect(lines).toContainEqual({
    level: "info",
    message: "some players could not be transferred",
    pinned: 1,
    cannotFollow: 1,
  });
});

test("players who cross a border one after another arrive in rounds, since every node answers each round", async () => {
  const { nodes, joinAt, homeOf, wait, ownersOf, warnings } = await transferring(2);
  const walkers = [];
  for (let count = 0; count < 8; count++) walkers.push(await joinAt(nodes[0]));
  await wait(1000);
  let rounds = 0;
  nodes[0].link.drops = (payload) => {
    if (stepOf(payload) === "expecting") rounds++;
    return false;
  };
  for (const { player } of walkers) {
    player.isPinned = false;
    player.teleport(homeOf(nodes[1]));
    await wait(500);
  }
  await wait(2500);
  expect([walkers.flatMap(({ client }) => ownersOf(client)), rounds, warnings()]).toEqual([Array(8).fill(1), 3, []]);
});
