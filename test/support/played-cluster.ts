// A whole game, such as an example, on a cluster with transfers. Real clients play it on the fake clock.

import type { GameDefinition, Point } from "ninegrid";
import { cluster } from "./cluster";
import { record } from "./network";

export async function playedCluster(count: number, game: GameDefinition, settings = {}) {
  // Any text is a token, and names its account.
  const verify = async (account: string) => ({ account, claims: {} });
  const common = { hasUrls: true, jwtSecret: "a secret of at least thirty-two bytes", verify };
  const all = await cluster(count, game, { ...common, ...settings });
  const { nodes, wait, settled, warnings } = all;
  const linkEvents: unknown[][][] = [];
  await wait(5000);

  const living = () => nodes.filter(({ isDead }) => !isDead);
  const nodeOf = (client) => living().find((node) => node.playerOf(client));
  const playerOf = (client) => nodeOf(client)?.playerOf(client);

  /** A level's file is read in real time, so this lets real time pass too. */
  async function until(condition: () => unknown, limitMs = 30_000) {
    for (let waitedMs = 0; !condition(); waitedMs += 2) {
      if (waitedMs > limitMs) throw new Error(`never true: ${condition}\n${JSON.stringify(warnings())}`);
      await Promise.all([wait(2), new Promise(setImmediate)]);
    }
  }

  /** It joins at the first node, and has come to the node of its point. */
  async function logIn(account: string, point: Point) {
    const { path, joining } = living()[0].dialCompact({ token: account });
    path.delayMs = 5;
    const client = await settled(joining);
    linkEvents.push(record(client, "disconnect", "close"));
    await wait(100);
    await until(() => playerOf(client));
    playerOf(client).teleport(point);
    await wait(3000);
    return client;
  }

  /** To a point that another node serves. */
  async function travel(client, point: Point) {
    const from = nodeOf(client);
    playerOf(client).teleport(point);
    await until(() => ![from, undefined].includes(nodeOf(client)));
    await wait(300);
  }

  async function stop(node) {
    let hasStopped = false;
    void node.engine.stop().then(() => {
      hasStopped = true;
    });
    await until(() => hasStopped);
    await wait(10);
    node.kill();
  }

  const npcs = (kind) => living().flatMap(({ game }) => game.localNpcs(kind));
  /** Every warning, and every link that dropped. */
  const faults = () => [...warnings(), ...linkEvents.flat()];
  return { ...all, living, nodeOf, playerOf, until, logIn, travel, stop, npcs, faults };
}
