import { expect, test } from "bun:test";
import game from "../../examples/starter/game";
import { CastSchema, HitSchema } from "../../examples/starter/gen/game_pb";
import { playedCluster } from "../support/played-cluster";

test("init's game plays on when its node stops, and does not welcome the player again", async () => {
  const { logIn, nodeOf, playerOf, stop, wait, faults } = await playedCluster(2, game);
  const ada = await logIn("ada", { x: 185, z: 162 });
  const [heard, hits] = [[], []];
  ada.on("chat", (text) => heard.push(text));
  ada.on(HitSchema, ({ by }) => hits.push(by));
  await stop(nodeOf(ada));
  await wait(1000);
  ada.send(CastSchema, { radius: 5 });
  await wait(100);
  const { saved, topSpeed } = playerOf(ada);
  expect([hits, heard, saved.visits, topSpeed, faults()]).toEqual([[ada.id], ["Welcome!"], 1, 10, []]);
});
