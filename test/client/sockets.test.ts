import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { connect } from "ninegrid/client";
import { BotPool } from "../../src/bots/pool";
import { findTarget } from "../../src/bots/target";
import { selfSigned } from "../support/certificates";
import { temporaryFolders } from "../support/folder";
import { brokers, skipsNats } from "../support/nats";
import { record } from "../support/network";
import { freePort } from "../support/ports";
import { openServers } from "../support/servers";
import { until } from "../support/socket-client";

const world = { minX: 0, maxX: 1200, minZ: 0, maxZ: 300, cellX: 30, cellZ: 30 };

describe.skipIf(skipsNats)("between real servers,", () => {
  const open = openServers();
  const startBroker = brokers();
  const folderWith = temporaryFolders();

  test.each(["wss", "tls"])(
    "a client and a bot move over %s, and trust the given certificate on both",
    async (scheme) => {
      const [{ url: nats }, { cert: ca, key }] = [await startBroker(), await selfSigned()];
      const folder = folderWith({ "cert.pem": ca, "key.pem": key });
      const common = { nats, world, tlsCert: join(folder, "cert.pem"), tlsKey: join(folder, "key.pem") };
      const nodes = [];
      while (nodes.length < 2) {
        const [wsPort, compactPort] = [freePort(), freePort()];
        const publicUrl = [`wss://localhost:${wsPort}`, `tls://localhost:${compactPort}`];
        nodes.push(await open({ ...common, wsPort, compactPort, publicUrl }, (game) => game.allowTransfers()));
      }
      const url = nodes[0].url(scheme, "localhost");
      const client = await connect(url, { ca });
      const heard = record(client, "disconnect", "reconnect", "close", "chat");
      const target = await findTarget(url, { ca, protocol: "compact", frameLayout: "little-endian" });
      const pool = new BotPool(target, { players: 1, mode: "walk", tokens: [], map: world });
      await pool.join();

      // Each end of the map is one node's, so the second node gets one of them, and then the other.
      const arrived = new Set();
      for (const [clientX, botX] of [
        [10, 1190],
        [1190, 10],
      ]) {
        for (const player of nodes.flatMap(({ game }) => game.localPlayers()))
          player.teleport({ x: player.id === client.id ? clientX : botX, z: 150 });
        const players = () => nodes[1].game.localPlayers();
        await until(
          () => players().length === 1 && !arrived.has(players()[0].id) && nodes[0].game.localPlayers().length === 1,
        );
        arrived.add(players()[0].id);
      }
      client.say("here");
      await until(() => heard.length > 0);
      expect([heard.map(([name]) => name), pool.bots.length, pool.disconnects.size]).toEqual([["chat"], 1, 0]);
      client.close();
      pool.close();
      // While the broker is still there.
      for (const { server } of nodes) await server.stop();
    },
  );
});
