import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { distance } from "ninegrid";
import { withCrowd } from "../../examples/wolves/game";
import * as pb from "../../examples/wolves/gen/game_pb";
import { Boss, Furniture, Loot, PartyMember, Wolf } from "../../examples/wolves/kinds";
import { connectInMemory } from "../../src/testing/memory-client";
import { cluster } from "../support/cluster";
import { playedCluster } from "../support/played-cluster";
import { stepOf } from "../support/transfers";

const folder = join(import.meta.dir, "../../examples/wolves");
const level = join(folder, "levels/world.tmj");

test("heroes of two nodes kill a third node's wolf, take each pile once, and trade with nothing lost", async () => {
  const { nodes, wait, settled, warnings } = await cluster(3, withCrowd(0), { level });
  for (const wolf of nodes.flatMap(({ game }) => game.localNpcs(Wolf))) wolf.despawn();
  const heroes = await settled(
    Promise.all(["ada", "bob"].map((account, index) => connectInMemory(nodes[index + 1].engine, { account }))),
  );
  const [ada, bob] = heroes;
  const purses = () => heroes.map((hero) => hero.privateState(pb.PurseSchema));
  const total = (key) => purses().reduce((sum, purse) => sum + purse[key], 0);
  for (const { player } of heroes) player.teleport({ x: 146, z: 145 });
  const wolf = nodes[0].game.mainZone.spawn(Wolf, { x: 145, z: 145 }, { state: { level: 1, health: 20 } });
  await wait(300);
  for (const hero of heroes) hero.send(pb.StrikeSchema, {});
  await wait(100);
  for (const { player } of heroes) player.teleport(wolf.position);
  await wait(1500);
  expect([total("xp"), total("gold"), total("pelts"), nodes[0].game.localNpcs(Loot)]).toEqual([20, 8, 2, []]);

  const [seller, buyer] = purses()[0].pelts > 0 ? [ada, bob] : [bob, ada];
  await buyer.player.updateSaved((saved) => Object.assign(saved, { gold: saved.gold + 10 }));
  seller.send(pb.OfferSchema, { hero: buyer.id, pelts: 1, price: 10 });
  await wait(100);
  for (const _ of [1, 2]) buyer.send(pb.AcceptOfferSchema, { hero: seller.id, pelts: 1, price: 10 });
  await wait(1000);
  expect(seller.received(pb.TradedSchema)).toMatchObject([{ gold: 10, pelts: -1 }]);
  expect([total("gold"), total("pelts"), warnings()]).toEqual([18, 2, []]);
});

describe("with transfers", () => {
  const SQUARE = { x: 165, z: 145 };
  const DOOR = { x: 159, z: 142 };
  const PORTAL = { x: 176, z: 145 };
  /** Out of every den's sight, on another machine than the town's. */
  const WILDS = { x: 90, z: 82 };
  const cwd = process.cwd();
  beforeAll(() => process.chdir(folder)); // where the game's levels are looked for
  afterAll(() => process.chdir(cwd));

  const purseOf = (hero) => hero.privateState(pb.PurseSchema);
  const barsOf = (hero) =>
    [...hero.entities.values()]
      .filter(({ kind }) => kind === "party-member")
      .map((bar) => bar.state(pb.PartyMemberSchema));

  async function start() {
    const world = await playedCluster(3, withCrowd(0), { level });
    const { wait, until, playerOf, logIn } = world;
    async function send(hero, schema, message = {}, waitMs = 300) {
      hero.send(schema, message);
      await wait(waitMs);
    }
    async function party() {
      const heroes = [await logIn("ada", SQUARE), await logIn("bob", SQUARE)];
      await send(heroes[0], pb.InviteSchema, { hero: heroes[1].id });
      await send(heroes[1], pb.AcceptInviteSchema, { hero: heroes[0].id });
      return heroes;
    }
    async function dungeonRun() {
      const [ada, bob] = await party();
      await world.travel(bob, WILDS);
      playerOf(ada).teleport(PORTAL);
      await send(ada, pb.JoinQueueSchema);
      await until(() => ada.zone.type === "dungeon" && bob.zone.name === ada.zone.name);
      await until(() => world.nodeOf(ada) && world.nodeOf(ada) === world.nodeOf(bob));
      await wait(500);
      expect(world.nodeOf(ada).game.localNpcs(Boss)).toHaveLength(1);
      return [ada, bob];
    }
    return { ...world, send, party, dungeonRun };
  }

  test("the wolves are spread over the nodes, and are all back after one has stopped", async () => {
    const { nodes, npcs, stop, wait, faults } = await start();
    const homes = nodes.filter(({ game }) => game.localNpcs(Wolf).length > 0);
    expect([homes.length > 1, npcs(Wolf).length]).toEqual([true, 47]);
    await stop(homes[0]);
    await wait(1000);
    expect([npcs(Wolf).length, faults()]).toEqual([47, []]);
  });

  test("a party's bars never go missing, and its chat and health go on, through transfers and a stop", async () => {
    const { party, travel, stop, nodeOf, playerOf, npcs, wait, until, send, faults } = await start();
    const [ada, bob] = await party();
    const gaps = [];
    const lines = [];
    for (const hero of [ada, bob])
      hero.on("leave", () => new Set(barsOf(hero).map((bar) => bar.hero)).size < 2 && gaps.push(hero.id));
    ada.on("chat", (text) => lines.push(text));

    await travel(bob, WILDS);
    await travel(ada, WILDS);
    await travel(bob, SQUARE);
    await stop(nodeOf(bob));
    await stop(nodeOf(ada));
    await wait(1500);
    playerOf(bob).setState({ health: 1 });
    bob.say("/p help");
    await until(() => barsOf(ada).some(({ hero, creature }) => hero === bob.id && creature.health === 1), 200);
    await wait(100);
    expect([gaps, lines, barsOf(ada).length, barsOf(bob).length]).toEqual([[], ["help"], 2, 2]);

    for (const hero of [ada, bob]) await send(hero, pb.LeavePartySchema);
    expect([npcs(PartyMember), faults()]).toEqual([[], []]);
  });

  test("a transfer that fails after onOut leaves the hero one bar", async () => {
    const { party, nodes, nodeOf, playerOf, npcs, wait, until, warnings } = await start();
    const [ada, bob] = await party();
    const [home, first] = [nodeOf(bob), npcs(PartyMember)];
    for (const { link } of nodes) link.drops = (payload) => stepOf(payload) === "prepared";
    playerOf(bob).teleport(WILDS);
    await until(() => warnings().length > 0);
    playerOf(bob).isPinned = true;
    await wait(1500);
    const renewed = npcs(PartyMember).filter((bar) => !first.includes(bar));
    expect([nodeOf(bob) === home, renewed.length, barsOf(ada).length]).toEqual([true, 1, 2]);
  });

  test.each(["is transferred", "has its node stop"])("a dead hero who %s wakes once, on time", async (way) => {
    const { logIn, playerOf, nodeOf, stop, until, wait, clock, faults } = await start();
    const ada = await logIn("ada", { x: 176, z: 160 });
    const [home, diedAtMs] = [nodeOf(ada), clock.now()];
    playerOf(ada).tell(pb.DamageSchema, { amount: 100 });
    await wait(100);
    if (way === "is transferred") playerOf(ada).teleport(WILDS);
    else await stop(home);
    await until(() => playerOf(ada) && nodeOf(ada) !== home);
    expect([playerOf(ada).state.health, playerOf(ada).topSpeed]).toEqual([0, 0]);

    await until(() => ada.state(pb.CreatureSchema).health === 100);
    expect(clock.now() - diedAtMs).toBeWithin(2500, 2700);
    await wait(3000);
    expect([playerOf(ada).topSpeed, distance(ada.position, SQUARE) < 4, faults()]).toEqual([10, true, []]);
  });

  test("a wounded hero heals on its new node, and a bolt that it left in the air still counts", async () => {
    const { logIn, playerOf, nodeOf, until, wait, faults } = await start();
    const ada = await logIn("ada", { x: 160, z: 145 });
    const [home, shooter] = [nodeOf(ada), playerOf(ada)];
    const wolf = home.game.mainZone.spawn(Wolf, { x: 175, z: 145 }, { state: { level: 1, health: 40 } });
    wolf.data.busyUntilMs = Number.POSITIVE_INFINITY;
    shooter.setState({ health: 90 });
    void home.engine.handOver();
    ada.send(pb.CastSchema, { x: 175, z: 145 });
    await until(() => !shooter.exists);
    expect(wolf.state.health).toBe(40);
    await until(() => wolf.state.health === 28, 1000);
    wolf.despawn();
    await wait(5500);
    expect([purseOf(ada).done, playerOf(ada).state.health, faults()]).toEqual([[pb.Goal.BOLT], 100, []]);
  });

  test("an offer and an invitation travel, and trades that cross a stop each happen once", async () => {
    const { logIn, playerOf, nodeOf, travel, stop, send, until, wait, faults } = await start();
    const [ada, bob] = [await logIn("ada", SQUARE), await logIn("bob", SQUARE)];
    await playerOf(ada).updateSaved((saved) => Object.assign(saved, { pelts: 10 }));
    await playerOf(bob).updateSaved((saved) => Object.assign(saved, { gold: 100 }));
    const offer = () => send(ada, pb.OfferSchema, { hero: bob.id, pelts: 1, price: 10 }, 1000);
    const accept = (ms) => send(bob, pb.AcceptOfferSchema, { hero: ada.id, pelts: 1, price: 10 }, ms);
    const purses = () => [ada, bob].flatMap((hero) => [purseOf(hero).gold, purseOf(hero).pelts]);

    await send(ada, pb.InviteSchema, { hero: bob.id });
    await offer();
    for (const hero of [bob, ada]) await travel(hero, WILDS);
    await send(bob, pb.AcceptInviteSchema, { hero: ada.id });
    await accept(300);
    expect([purses(), purseOf(ada).done]).toEqual([
      [10, 9, 90, 1],
      [pb.Goal.PARTY, pb.Goal.TRADE],
    ]);

    for (const _ of [1, 2]) {
      await offer();
      const [old, buyer] = [nodeOf(bob), playerOf(bob)];
      void old.engine.handOver();
      // It is on no node now.
      await until(() => !buyer.exists);
      for (const _ of [1, 2]) await accept(0);
      await stop(old);
      await wait(300);
    }
    expect([purses(), faults()]).toEqual([[30, 7, 70, 3], []]);
  });

  test("a house keeps its hero and its furniture when its node stops", async () => {
    const { logIn, nodeOf, stop, send, until, wait, npcs, faults } = await start();
    const ada = await logIn("ada", DOOR);
    await send(ada, pb.GoHomeSchema);
    await until(() => ada.zone.name === "house:ada");
    await send(ada, pb.PlaceFurnitureSchema, { item: "chair" });
    const seen = () => [...ada.entities.values()].map(({ kind }) => kind).sort();
    const before = seen();
    await stop(nodeOf(ada));
    await wait(15_000);
    expect([ada.zone.name, seen(), nodeOf(ada).game.localNpcs(Furniture).length]).toEqual(["house:ada", before, 1]);
    expect(before).toEqual(["door", "furniture"]);
    await send(ada, pb.TakeFurnitureSchema);
    expect([purseOf(ada).furniture, npcs(Furniture), faults()]).toEqual([{ chair: 1 }, [], []]);
  });

  test("a dungeon gathers its party, goes on after a stop, and stays won after another", async () => {
    const { dungeonRun, playerOf, nodeOf, stop, send, wait, npcs, settled, living, faults } = await start();
    const [ada, bob] = await dungeonRun();
    const { name } = ada.zone;
    await stop(nodeOf(ada));
    await wait(1000);
    const [boss, ...others] = nodeOf(ada).game.localNpcs(Boss);
    expect([ada.zone.name, bob.zone.name, nodeOf(bob) === nodeOf(ada), others]).toEqual([name, name, true, []]);

    boss.setState({ health: 1 });
    boss.tell(pb.DamageSchema, { by: ada.id, amount: 1 });
    playerOf(ada).teleport(boss.position);
    await wait(300);
    expect(purseOf(ada).done).toContain(pb.Goal.BOSS);
    await stop(nodeOf(ada));
    await wait(1000);
    expect([ada.zone.name, npcs(Boss), barsOf(bob).map(({ place }) => place)]).toEqual([
      name,
      [],
      ["dungeon", "dungeon"],
    ]);

    for (const hero of [ada, bob]) await send(hero, pb.GoToTownSchema, {}, 12_000);
    expect([await settled(living()[0].game.instances("dungeon")), faults()]).toEqual([[], []]);
  });

  test("a hero who waits for a dungeon as its node stops gets there", async () => {
    const { logIn, nodeOf, stop, send, until, wait, npcs, faults } = await start();
    const ada = await logIn("ada", PORTAL);
    await send(ada, pb.JoinQueueSchema);
    await stop(nodeOf(ada));
    await until(() => ada.zone.type === "dungeon");
    await wait(1000);
    expect([purseOf(ada).isQueued, npcs(Boss).length, faults()]).toEqual([false, 1, []]);
  });

  test("an account that a stopping node deletes loses its furniture", async () => {
    const { logIn, nodeOf, send, until, stop, settled, npcs } = await start();
    const ada = await logIn("ada", DOOR);
    await send(ada, pb.GoHomeSchema);
    await until(() => ada.zone.name === "house:ada");
    await send(ada, pb.PlaceFurnitureSchema, { item: "chair" });
    const old = nodeOf(ada);
    await settled(old.engine.handOver());
    await settled(old.game.deleteAccount("ada"));
    await stop(old);
    const again = await logIn("ada", DOOR);
    await send(again, pb.GoHomeSchema);
    await until(() => again.zone.name === "house:ada");
    expect(npcs(Furniture)).toHaveLength(0);
  });
});
