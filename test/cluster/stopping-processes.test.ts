import { describe, expect, test } from "bun:test";
import { connect } from "ninegrid/client";
import { frame } from "../support/classic";
import { builtExecutable } from "../support/executable";
import { brokers, skipsNats } from "../support/nats";
import { freePort } from "../support/ports";
import { SocketClient, until } from "../support/socket-client";
import { freshPostgres, skipsPostgres } from "../support/stores";

const SLOW = 90_000;
/** 32 regions with an orc each, and 6 inns with a chair each. Each node logs its counts when they change. Message 11 hangs it, and 12 is echoed. */
const GAME = `import { defineGame, defineKind } from "ninegrid";
  const Orc = defineKind("orc");
  const Chair = defineKind("chair", { persistent: true });
  export default defineGame((game) => {
    game.allowTransfers();
    game.onRegionSetup("main", (zone, { area }) => zone.spawn(Orc, { x: area.minX, z: area.minZ }));
    game.onWorldSetup(() => Promise.all([1, 2, 3, 4, 5, 6].map((n) => game.createZone("inn " + n, { type: "inn" }))));
    game.onZoneSetup("inn", (zone) => {
      if (game.localNpcs(Chair).some((chair) => chair.zone === zone)) return;
      zone.spawn(Chair, { x: 100, z: 100 });
      game.log("info", "furnished");
    });
    let last = "";
    game.onTick(() => {
      const counts = { orcs: game.localNpcs(Orc).length, chairs: game.localNpcs(Chair).length };
      if (JSON.stringify(counts) !== last) game.log("info", "counts", counts);
      last = JSON.stringify(counts);
    });
    game.onShutdown(() => game.log("info", "onShutdown", { orcs: game.localNpcs(Orc).length }));
    game.on(12, (player, body) => player.send(12, body));
    game.on(11, () => { game.log("info", "hanging"); setTimeout(() => { for (;;); }); });
  });`;

/** Without the lines that a busy machine causes. */
const linesOf = ({ log }) => log().filter(({ message }) => !/held up a tick|skipped ticks/.test(message));
const said = (server, words: string) => linesOf(server).filter(({ message }) => message.includes(words));
const troubles = (server) =>
  linesOf(server).filter(({ level, message }) => level !== "INFO" && !/publicUrl|descriptor/.test(message));
const countsOf = (server) => [...new Map(said(server, "counts").map((line) => [line.worker, line])).values()];
const total = (servers, what: string) => servers.flatMap(countsOf).reduce((sum, counts) => sum + counts[what], 0);
const isWhole = (...servers) => total(servers, "orcs") === 32 && total(servers, "chairs") === 6;
const isSpread = (workers: number, ...servers) =>
  isWhole(...servers) && servers.flatMap(countsOf).filter(({ orcs }) => orcs > 0).length === workers;

describe.skipIf(process.platform !== "linux")("real processes", () => {
  const { serve } = builtExecutable();
  const startBroker = brokers();
  const start = (env = {}) => serve(["game.ts", "--workers", "2"], { env, files: { "game.ts": GAME } });
  const stop = (server) => {
    server.child.kill("SIGTERM");
    return server.drained.then(() => server.child.exited);
  };

  test(
    "workers share the regions, and give each other nothing when they stop",
    async () => {
      const server = await start({ NINEGRID_DRAIN_MS: "500" });
      await until(() => isSpread(2, server));
      expect([await stop(server), said(server, "gave up"), troubles(server)]).toEqual([0, [], []]);
      expect(said(server, "onShutdown").map(({ orcs }) => orcs)).toEqual([16, 16]);
    },
    SLOW,
  );

  test.skipIf(skipsNats || skipsPostgres)(
    "a process hands over as its drain begins, or with no drain, and the last one keeps the world",
    async () => {
      const env = { NINEGRID_NATS: (await startBroker()).url, NINEGRID_DATA: await freshPostgres() };
      const first = await start({ ...env, NINEGRID_DRAIN_MS: "600000" });
      const second = await start(env);
      await until(() => isSpread(4, first, second));
      const client = await SocketClient.join(first.port);
      first.child.kill("SIGTERM");
      await until(() => isWhole(second) && total([first], "orcs") + total([first], "chairs") === 0);
      expect([client.ended, (await SocketClient.join(first.port)).ended]).toEqual([false, false]);
      expect(await stop(first)).toBe(0);

      const third = await start(env);
      await until(() => countsOf(third).length === 2);
      expect(await stop(second)).toBe(0);
      await until(() => isWhole(third));
      expect(await stop(third)).toBe(0);
      const servers = [first, second, third];
      const leftOn = (server) => said(server, "onShutdown").reduce((sum, { orcs }) => sum + orcs, 0);
      expect(servers.map(leftOn)).toEqual([0, 0, 32]);
      expect(servers.map((server) => said(server, "furnished").length)).toEqual([6, 0, 0]);
      expect(servers.flatMap(troubles)).toEqual([]);
    },
    SLOW,
  );

  test.skipIf(skipsNats || skipsPostgres)(
    "clients play on while every process is replaced, even by two signals at once",
    async () => {
      const shared = { NINEGRID_NATS: (await startBroker()).url, NINEGRID_DATA: await freshPostgres() };
      async function machine(env = {}) {
        const port = freePort();
        const url = `tcp://127.0.0.1:${port}`;
        const ports = { NINEGRID_PORT: "off", NINEGRID_COMPACT_PORT: String(port), NINEGRID_PUBLIC_URL: url };
        return { ...(await start({ ...shared, ...ports, ...env })), url };
      }
      const first = await machine({ NINEGRID_DRAIN_MS: "600000" });
      const clients = await Promise.all(Array.from({ length: 8 }, () => connect(first.url)));
      const [echoes, breaks] = [clients.map(() => []), []];
      for (const [index, client] of clients.entries()) {
        client.on(12, (body) => echoes[index].push(Number(Buffer.from(body))));
        client.on("disconnect", (why) => breaks.push(why));
      }
      let sent = 0;
      const sending = setInterval(() => {
        for (const client of clients) client.send(12, Buffer.from(String(sent)));
        sent++;
      }, 50);
      try {
        const second = await machine();
        await until(() => isSpread(4, first, second));
        first.child.kill("SIGINT");
        await until(() => said(first, "draining").length > 0);
        expect(await stop(first)).toBe(0);
        const third = await machine();
        await until(() => countsOf(third).length === 2);
        expect(await stop(second)).toBe(0);
        clearInterval(sending);
        await until(() => breaks.length > 0 || (isWhole(third) && echoes.every(({ length }) => length >= sent)));
        expect([breaks, echoes]).toEqual([[], clients.map(() => [...Array(sent).keys()])]);
      } finally {
        clearInterval(sending);
        for (const client of clients) client.close();
      }
    },
    SLOW,
  );

  test.skipIf(skipsNats || skipsPostgres)(
    "a worker that hangs does not keep the other from handing over and stopping",
    async () => {
      const env = { NINEGRID_NATS: (await startBroker()).url, NINEGRID_DATA: await freshPostgres() };
      const [first, second] = [await start(env), await start(env)];
      await until(() => isSpread(4, first, second));
      (await SocketClient.join(first.port)).send(frame(11, new Uint8Array()));
      await until(() => said(first, "hanging").length > 0);
      expect([await stop(first), said(first, "onShutdown").map(({ orcs }) => orcs)]).toEqual([1, [0]]);
      expect(await first.child.stderr.text()).toContain("stuck for 3000 ms");
      await until(() => isWhole(second));
      expect(said(second, "furnished")).toEqual([]);
    },
    SLOW,
  );
});
