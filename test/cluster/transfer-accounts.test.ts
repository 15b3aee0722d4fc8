// An account whose session is between two nodes.

import { expect, test } from "bun:test";
import { transferring } from "../support/transfers";

test.each([0, 1, 2])(
  "a login on node %d during a transfer ends that session, and has all of its data",
  async (index) => {
    const { nodes, joinAt, homeOf, until, wait, ownersOf, warnings } = await transferring(3, (game) => {
      game.onLeave((hero) => hero.updateSaved((saved) => void saved.items.push("left")));
      return { onOut: (hero) => hero.updateSaved((saved) => void saved.items.push("out")) };
    });
    const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
    nodes[1].link.delayMs = 20;
    ada.player.isPinned = false;
    await until(() => ownersOf(ada.client).length === 0);

    const again = await nodes[index].playerAt(10, 10, "ada");
    await wait(1000);

    expect(again.player.saved.items).toEqual(["out", "left"]);
    expect([ada.heard.at(-1)[1].reason, ownersOf(ada.client)]).toEqual(["replaced", []]);
    expect(warnings()).toMatchObject([{ message: "dropped a client: its account logged in again" }]);
  },
);

test("the key that the admin page has for a player still names it", async () => {
  const { nodes, joinAt, arrives, homeOf } = await transferring(2);
  const [before, after] = nodes.map(({ engine }) => engine.parts.commands.playerKeys);
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
  const key = before.of(ada.player);
  const moved = await arrives(ada, nodes[1]);
  expect([after.of(moved), after.find(key)?.id]).toEqual([key, moved.id]);
});

test("a node whose store is away confirms an arrival all the same, and can stop", async () => {
  const { nodes, joinAt, arrives, homeOf, wait, warnings } = await transferring(2);
  const { store, cluster } = nodes[1].engine.parts;
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  store.inherit = () => Promise.reject(new Error("the database is away"));
  (await arrives(ada, nodes[1])).isPinned = true;
  let hasHandedOver = false;
  void cluster.handOver().then(() => (hasHandedOver = true));
  await wait(30_000);
  expect([hasHandedOver, warnings()]).toEqual([true, []]);
});

test("a session that has lost its account unawares is not transferred to the node of the newer one", async () => {
  const { nodes, joinAt, homeOf, wait, ownersOf } = await transferring(3);
  const stale = await joinAt(nodes[0], { at: homeOf(nodes[1]), account: "ada" });
  const saving = stale.player.save();
  await wait(100);
  await saving;
  nodes[0].engine.parts.store.wanted = async () => [];
  const newer = await joinAt(nodes[1], { account: "ada" });
  await newer.player.updateSaved((saved) => void saved.gold++);
  stale.player.isPinned = false;
  await wait(1500);

  const latest = await joinAt(nodes[2], { account: "ada" });
  expect([latest.player.saved.gold, ownersOf(newer.client)]).toEqual([101, []]);
});

test("the token of an account of the server's own stays off the bus, and the player can still set a password", async () => {
  const { nodes, joinAt, arrives, homeOf, settled } = await transferring(2, undefined, {
    login: ["device", "password"],
  });
  const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]), login: { device: "d".repeat(32) } });
  const { token } = ada.player.identity.own;
  const sent = [];
  nodes[0].link.alter = (payload) => sent.push(payload) && payload;
  const moved = await arrives(ada, nodes[1]);
  expect(Buffer.concat(sent).includes(token)).toBe(false);
  const asker = { address: moved.address, isWaiting: () => true };
  const adding = nodes[1].engine.parts.loginService.addPassword(moved.identity.own, "ada", "a long password", asker);
  expect((await settled(adding)).name).toBe("ada");
});
