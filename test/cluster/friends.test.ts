import { expect, test } from "bun:test";
import game from "../../examples/recipes/game";
import { BefriendSchema, GiftSchema, GiftSentSchema } from "../../examples/recipes/gen/friends_pb";
import { PurseSchema, Status } from "../../examples/recipes/gen/game_pb";
import { ChairPlacedSchema, PlaceChairSchema, VisitSchema } from "../../examples/recipes/gen/house_pb";
import { connectInMemory } from "../../src/testing/memory-client";
import { cluster } from "../support/cluster";
import { playedCluster } from "../support/played-cluster";

test("the example's friends follow each other's status and gifts across nodes, and may log in at the same moment", async () => {
  const { nodes, wait, settled } = await cluster(3, game);
  const logIn = () =>
    settled(Promise.all(["ada", "bob"].map((account, index) => connectInMemory(nodes[index + 1].engine, { account }))));
  const first = await logIn();
  first[0].send(BefriendSchema, { account: "bob" });
  first[1].send(BefriendSchema, { account: "ada" });
  await wait(100);
  for (const hero of first) hero.close();
  await wait(100);

  const [ada, bob] = await logIn();
  await ada.player.updateSaved((saved) => Object.assign(saved, { gold: 10 }));
  await settled(ada.request(GiftSchema, GiftSentSchema, { account: "bob", gold: 3 }));
  await wait(100);
  expect(bob.privateState(PurseSchema)).toMatchObject({ gold: 3, friends: { ada: Status.ONLINE } });
  const seen = [];
  for (const step of [() => {}, () => bob.drop(), () => settled(bob.resume()), () => bob.close()]) {
    await step();
    await wait(100);
    seen.push(ada.privateState(PurseSchema).friends.bob);
  }
  expect(seen).toEqual([Status.ONLINE, Status.AWAY, Status.ONLINE, Status.OFFLINE]);
});

test("a friend stays online, is found once, and gets every gift and whisper, through transfers and stops", async () => {
  const { logIn, playerOf, nodeOf, living, stop, until, wait, settled, faults } = await playedCluster(3, game);
  const ends = [
    { x: 100, z: 100 },
    { x: 400, z: 380 },
  ];
  const [ada, bob] = [await logIn("ada", ends[0]), await logIn("bob", ends[1])];
  ada.send(BefriendSchema, { account: "bob" });
  bob.send(BefriendSchema, { account: "ada" });
  await playerOf(ada).updateSaved((saved) => Object.assign(saved, { gold: 1000 }));
  await wait(300);
  const [statuses, counts, whispers, gifts] = [new Set(), new Set(), [], []];
  bob.on("chat", (text) => whispers.push(text));

  /** Looks from every node in each millisecond, since a transfer's steps are that short. */
  async function watch(isDone: () => boolean) {
    for (let ms = 0; !isDone(); ms++) {
      statuses.add(ada.privateState(PurseSchema).friends.bob).add(bob.privateState(PurseSchema).friends.ada);
      for (const node of living().filter((each) => !each.engine.parts.cluster.placement.isStopping)) {
        void node.game.findAccount("bob").then((found) => counts.add(found ? 1 : 0));
        void node.game
          .group("friend-of:ada")
          .players()
          .then(({ length }) => counts.add(length));
      }
      if (ms % 10 === 0) gifts.push(ada.request(GiftSchema, GiftSentSchema, { account: "bob", gold: 1 }));
      if (ms % 10 === 0) await settled(gifts.at(-1));
      await wait(1);
    }
  }

  for (const end of ends) {
    const from = nodeOf(bob);
    playerOf(bob).teleport(end);
    await watch(() => ![from, undefined].includes(nodeOf(bob)));
    ada.say("/w bob hello");
    await wait(300);
  }
  bob.send(VisitSchema, {});
  await until(() => bob.zone.name === "house:bob");
  await settled(bob.request(PlaceChairSchema, ChairPlacedSchema, { colour: "red" }));
  let hasStopped = false;
  const old = nodeOf(bob);
  void old.engine.handOver().then(() => {
    hasStopped = true;
  });
  await watch(() => hasStopped);
  await stop(old);
  await wait(1000);

  expect([[...statuses], [...counts], whispers, faults()]).toEqual([[Status.ONLINE], [1], ["hello", "hello"], []]);
  expect(bob.privateState(PurseSchema).gold).toBe(gifts.length);
  expect([bob.zone.name, [...bob.entities.values()].map(({ kind }) => kind)]).toEqual(["house:bob", ["chair"]]);
});
