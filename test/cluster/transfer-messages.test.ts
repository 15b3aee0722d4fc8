// Messages whose audience changes during a transfer.

import { expect, test } from "bun:test";
import { transferring, upTo } from "../support/transfers";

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
