// Messages whose audience changes during a transfer.

import { expect, test } from "bun:test";
import { Orc } from "../support/game";
import { bodyOf, numberOf, transferring, upTo } from "../support/transfers";

test.each([0, 1])(
  "lines that wait for the chat budget of node %d reach a listener who moves meanwhile",
  async (index) => {
    const { nodes, joinAt, arrives, homeOf, wait, settled } = await transferring(2, undefined, {
      chatBytesPerSecond: 1024,
    });
    const { game } = nodes[index];
    const ada = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
    const speaker = await joinAt(nodes[index]);
    const heard = [];
    ada.client.on("chat", (text) => heard.push(Number(text)));
    ada.player.joinGroup("red");
    await wait(100);
    const ref = await settled(game.find(ada.client.id));
    const audiences = [undefined, game.mainZone, game.group("red"), game.to([ada.client.id]), ref];
    for (const number of upTo(15)) speaker.player.say(String(number).padEnd(100), audiences[number % 5]);
    await arrives(ada, nodes[1]);
    expect(heard.length).toBeLessThan(10);
    await wait(10_000);
    expect(heard).toEqual(upTo(15));
  },
);

test.each(["group", "zone", "place"])("a player whose onOut changes its %s misses no message there", async (what) => {
  let [count, hasChanged] = [0, false];
  const { nodes, joinAt, homeOf, wait, settled, ownersOf } = await transferring(3, (game) => ({
    onOut(hero) {
      if (hasChanged) return;
      hasChanged = true;
      if (what === "group") hero.joinGroup("red");
      else if (what === "zone") hero.enter(game.zone("cave"));
      else hero.teleport(orc.position);
    },
  }));
  const { game } = nodes[0];
  const at = homeOf(nodes[1]);
  const orc = game.mainZone.spawn(Orc, { x: at.x + 190, z: at.z });
  await settled(nodes[1].game.createZone("cave"));
  const ada = await joinAt(nodes[0], { at: { x: at.x - 190, z: at.z } });
  const heard = [];
  ada.client.on(20, (body) => heard.push(numberOf(body)));
  nodes[1].link.delayMs = 10;
  ada.player.isPinned = false;
  for (const _ of upTo(3000)) {
    if (hasChanged && what === "place") orc.sendNearby(20, bodyOf(count++));
    else if (hasChanged) (what === "group" ? game.group("red") : game.zone("cave")).send(20, bodyOf(count++));
    await wait(2);
  }
  await wait(500);
  expect([ownersOf(ada.client), heard]).toEqual([[1], upTo(count)]);
});

test.each([0, 1])(
  "a change of limits on a handle that was left behind costs no frame, if node %d gets it",
  async (index) => {
    const { nodes, joinAt, homeOf, until, wait, ownersOf, warnings } = await transferring(2);
    const { client, player, heard } = await joinAt(nodes[0], { at: homeOf(nodes[1]) });
    const news = [];
    client.on(20, (body) => news.push(numberOf(body)));
    nodes[1].link.delayMs = 20;
    player.isPinned = false;
    await until(() => ownersOf(client).length === 0);
    if (index === 0) nodes[1].kill();
    Object.assign(player, { dash: { distance: 5, durationMs: 100, cooldownMs: 1000 }, topSpeed: 9 });
    nodes[0].game.to([client.id]).send(20, bodyOf(1));
    await wait(2000);

    const { transferLink } = nodes[index].playerOf(client);
    expect([news, heard, transferLink.isReady, warnings().length]).toEqual([[1], [], true, 1 - index]);
    expect(client.dash({ x: 1, z: 0 })).toBe(index === 0);
  },
);
