import { expect, test } from "bun:test";
import { createServer, defineGame } from "ninegrid";
import { until } from "../support/socket-client";
import { RELEASES } from "./releases";

test.each(RELEASES)("the client of $version lands at a push's end, and skips a dash's grant", async ({ path }) => {
  const { connect } = await import(path("client.js"));
  const game = defineGame((game) => game.onJoin((player) => player.teleport({ x: 200, z: 150 })));
  const server = await createServer({ game, host: "127.0.0.1", wsPort: 0, compactPort: 0, logLevel: "error" });
  try {
    const client = await connect(`tcp://127.0.0.1:${server.compactPort}`, { reconnectMs: 0 });
    const [player] = server.game.localPlayers();
    player.dash = { distance: 6, durationMs: 150, cooldownMs: 1000 };
    player.push({ x: 8, z: 0 }, 50);
    await until(() => client.position.x === 208 && !player.isPushed);
    client.move({ x: 209, z: 150 });
    await until(() => player.position.x === 209);
    expect(client.status).toBe("connected");
    client.close();
  } finally {
    await server.stop();
  }
});
