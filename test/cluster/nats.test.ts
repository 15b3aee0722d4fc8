import { afterEach, describe, expect, test } from "bun:test";
import { connect as connectTcp, createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { createServer, defineGame, defineRecords } from "ninegrid";
import { connect } from "ninegrid/client";
import * as pb from "../../examples/wolves/gen/game_pb";
import { mintToken } from "../../src/accounts/tokens";
import { mayBeElection } from "../../src/bus/nats-bucket";
import { selfSigned } from "../support/certificates";
import { move } from "../support/classic";
import { builtExecutable } from "../support/executable";
import { failure, Hero, Orc } from "../support/game";
import { recordLog, settingsWith } from "../support/logs";
import { brokers, skipsNats, threeBrokers } from "../support/nats";
import { SocketClient, until } from "../support/socket-client";
import { freshPostgres, skipsPostgres } from "../support/stores";

const SLOW = 60_000;
const Bank = defineRecords("banks", { initial: () => ({}) })("a");
const game = defineGame(Hero, (game) => game.onWorldSetup(() => game.mainZone.spawn(Orc, { x: 180, z: 150 })));

describe.skipIf(skipsNats)("through NATS", () => {
  const running = [];
  afterEach(() => Promise.all(running.splice(0).map((server) => server.stop())));
  const startBroker = brokers();
  const { serve, run, folderWith } = builtExecutable();

  async function node(nats: string, options = {}) {
    const { log, lines } = recordLog();
    const server = await createServer({ game, nats, log, leaseMs: 2000, ...options });
    running.push(server);
    const client = await server.connect();
    client.move({ x: 180, z: 150 });
    return { server, client, lines, orcs: () => server.game.localNpcs(Orc).length };
  }

  /** Each sees the other and the one orc. */
  const whole = (a, b) =>
    until(
      () =>
        a.client.view.has(b.client.id) &&
        b.client.view.has(a.client.id) &&
        a.client.view.size + b.client.view.size === 4 &&
        a.orcs() + b.orcs() === 1,
    );

  test.each([false, true])(
    "views mend after the broker is killed and restarted (without its files: %p)",
    async (losesFiles) => {
      const broker = await startBroker();
      const [a, b] = await Promise.all([node(broker.url), node(broker.url)]);
      await whole(a, b);
      await broker.kill();
      await until(() => a.client.view.size + b.client.view.size === 0);
      a.client.move({ x: 185, z: 150 });
      expect([a.orcs() + b.orcs(), (await a.server.connect()).isConnected]).toEqual([0, true]);
      for (const guest of a.server.game.localPlayers().slice(1)) guest.kick();
      await broker.start({ losesFiles });
      await whole(a, b);
      expect(b.client.view.get(a.client.id).x).toBe(185);
      const late = await node(broker.url);
      await until(() => late.client.view.size === 3);
    },
    SLOW,
  );

  test(
    "a node whose link is cut gives up its set-up, and comes back",
    async () => {
      const broker = await startBroker();
      const cable = await broker.cable();
      const [a, b] = [await node(cable.url), await node(broker.url)];
      await whole(a, b);
      cable.isCut = true;
      await until(() => b.orcs() === 1);
      expect(a.orcs()).toBe(0);
      await until(() => a.client.view.size === 0 && b.client.view.size === 1);
      cable.isCut = false;
      await whole(a, b);
    },
    SLOW,
  );

  test(
    "killing the one of three brokers that leads the leases changes nothing in the game",
    async () => {
      const { servers, leaderOf } = await threeBrokers(startBroker);
      const defaults = { leaseMs: undefined };
      // One node on each, so that one of them loses its link too.
      const nodes = [];
      for (const { url } of servers) nodes.push(await node(url, defaults));
      await until(() => nodes.every(({ client }) => client.view.size === 3));
      const views = () => nodes.map(({ client }) => [...client.view.keys()].sort().join()).join(" ");
      const seen = new Set([views()]);
      const watching = setInterval(() => seen.add(views()), 5);
      running.push({ stop: () => clearInterval(watching) });
      while ((await leaderOf("leases")) === (await leaderOf("spare_leases")));

      const leader = await leaderOf("leases");
      await leader.kill();
      const zones = await Promise.all(nodes.map(({ server }, index) => server.game.createZone(`zone ${index}`)));
      while ((await leaderOf("leases")) === leader);
      // It is ready for the next one.
      while ((await leaderOf("leases")) === (await leaderOf("spare_leases")));
      await until(() => nodes.every(({ server }) => zones.every(({ name }) => server.game.zone(name))));
      const said = (words) =>
        nodes.flatMap(({ lines }) => lines).filter(({ message }) => message.includes(words)).length;
      expect([seen.size, said("lost its lease"), said("runs a zone's set-up"), said("NATS is back") > 0]).toEqual([
        1,
        0,
        1,
        true,
      ]);
    },
    2 * SLOW,
  );

  test(
    "a node that starts during an election waits for it, and joins",
    async () => {
      const [survivor, ...others] = (await threeBrokers(startBroker)).servers;
      await (await node(survivor.url)).server.stop();
      // With two of three away, the election lasts until they are back.
      await Promise.all(others.map(({ kill }) => kill()));
      const { log, lines } = recordLog();
      const starting = node(survivor.url, { log, leaseMs: undefined });
      await Promise.race([starting, until(() => lines.some(({ message }) => message.includes("elect a leader")))]);
      await Promise.all(others.map(({ start }) => start()));
      expect((await starting).orcs()).toBe(1);
    },
    2 * SLOW,
  );

  test(
    "a lack of permission is not taken for an election",
    async () => {
      const conf = 'authorization { users = [{ user: a, password: b, permissions: { publish: { deny: "$JS.>" } } }] }';
      const { port } = await startBroker(["--jetstream", "--config", join(folderWith({ conf }), "conf")]);
      const { message, cause } = await failure(node(`nats://a:b@127.0.0.1:${port}`));
      expect([message, mayBeElection(cause)]).toEqual([expect.stringContaining("Permissions Violation"), false]);
    },
    SLOW,
  );

  test(
    "a password and TLS are used, and a failure names its cause but not the password",
    async () => {
      const { cert, key } = await selfSigned();
      const folder = folderWith({ cert, key });
      const [natsCa, natsKey] = [join(folder, "cert"), join(folder, "key")];
      const { port } = await startBroker([
        "--jetstream",
        "--user",
        "game",
        "--pass",
        "p@ss word",
        "--tls",
        "--tlscert",
        natsCa,
        "--tlskey",
        natsKey,
      ]);
      const why = async (...args) => (await failure(node(...args))).message;
      expect(await why(`tls://game:hunter2@localhost:${port}`, { natsCa })).toMatch(
        /^cannot use NATS at localhost:\d+: .*Authorization/,
      );
      expect(await why(`tls://game:p%40ss%20word@localhost:${port}`)).toMatch(/certificate/);
      expect((await node(`tls://game:p%40ss%20word@localhost:${port}`, { natsCa })).orcs()).toBe(1);
    },
    SLOW,
  );

  test(
    "start-up is refused with no JetStream, with another map, or with a store of its own",
    async () => {
      const why = async (...args) => (await failure(node(...args))).message;
      expect(await why((await startBroker([])).url)).toContain("--jetstream");
      const { url } = await startBroker();
      const { server } = await node(url);
      expect(await why(url, { world: { cellX: 16 } })).toContain("world.cellX is 16 here and 32 there");
      expect(await why(url, { data: folderWith() })).toContain("Postgres");
      expect((await failure(server.game.transact({ bank: Bank }, () => {}))).message).toContain("Postgres");
      expect((await node(url, { world: { cellX: 16 }, clusterName: "other" })).orcs()).toBe(1);
      expect(await run(["--nats", "nats://user:hunter2@127.0.0.1:1", "--port", "0"])).toMatchObject({
        code: 1,
        stderr: "ninegrid: cannot use NATS at 127.0.0.1:1: connection refused\n",
      });
    },
    SLOW,
  );

  test(
    "a set-up that blocks for longer than the lease stops start-up, until leaseMs is raised",
    async () => {
      const { url } = await startBroker();
      const slow = defineGame((game) => game.onWorldSetup(() => Bun.sleepSync(1500)));
      expect((await failure(node(url, { game: slow, leaseMs: 1000 }))).message).toContain("raise leaseMs");
      expect((await node(url, { game: slow, leaseMs: 4000 })).client.isConnected).toBe(true);
    },
    SLOW,
  );

  test(
    "so does a region's set-up",
    async () => {
      const slow = defineGame((game) =>
        game.onRegionSetup("main", (_, { index }) => index === 5 && Bun.sleepSync(1500)),
      );
      const error = await failure(node((await startBroker()).url, { game: slow, leaseMs: 1000 }));
      expect(error.message).toContain("raise leaseMs");
    },
    SLOW,
  );

  test.skipIf(skipsPostgres)(
    "a node with another database is refused",
    async () => {
      const { url } = await startBroker();
      await node(url, { data: await freshPostgres() });
      expect((await failure(node(url, { data: await freshPostgres() }))).message).toContain("the database is Postgres");
    },
    SLOW,
  );

  test(
    "a killed process's players and entities vanish, and workers elsewhere set the world up again",
    async () => {
      const { url } = await startBroker();
      const env = { NINEGRID_DEMO_ENTITIES: "3", NINEGRID_WORLD_CELL_X: "200", NINEGRID_WORLD_CELL_Z: "200" };
      const files = { "game.ts": 'import { defineGame } from "ninegrid"; export default defineGame(() => {});' };
      const first = await serve(["game.ts", "--nats", url, "--demo"], { env, files });
      const second = await serve(["game.ts", "--nats", url, "--demo", "--workers", "2"], { env, files });
      const [ada, bob] = [await SocketClient.join(first.port), await SocketClient.join(second.port)];
      ada.send(move(200, 150));
      await until(() => bob.view.get(ada.id)?.x === 200 && bob.view.size === 5);
      const old = new Set(bob.view.keys());
      first.child.kill("SIGKILL");
      await until(() => bob.view.size === 4 && [...bob.view.keys()].every((id) => id === bob.id || !old.has(id)));
      expect(bob.faults).toEqual([]);
    },
    SLOW,
  );

  test(
    "a session goes on at any worker of either process, and at those of its own while the broker is down",
    async () => {
      const broker = await startBroker();
      const files = {
        "game.ts": `import { defineGame } from "ninegrid";
          export default defineGame((game) => game.on(11, (player, body) => player.send(11, body)));`,
      };
      const env = { NINEGRID_PORT: "off", NINEGRID_COMPACT_PORT: "0", NINEGRID_UDP_PUBLIC_HOST: "127.0.0.1" };
      const start = () => serve(["game.ts", "--nats", broker.url, "--workers", "2"], { env, files });
      const [home, other] = [await start(), await start()];
      let [target, cut] = [home, () => {}];
      const balancer = createTcpServer((client) => {
        const upstream = connectTcp(target.port, "127.0.0.1");
        for (const socket of [client, upstream]) socket.on("error", () => {}).setNoDelay();
        client.pipe(upstream).pipe(client);
        cut = () => [client.destroy(), upstream.destroy()];
      });
      await new Promise((resolve) => balancer.listen(0, "127.0.0.1", resolve));
      const client = await connect(`tcp://127.0.0.1:${balancer.address().port}`);
      running.push({ stop: () => [client.close(), balancer.close()] });
      const [echoes, resumes, endings] = [[], [], []];
      client.on(11, ([number]) => echoes.push(number));
      client.on("reconnect", (isResumed) => resumes.push(isResumed));
      client.on("disconnect", ({ reason }) => endings.push(reason));
      async function comeBack(leave = cut) {
        const round = resumes.length;
        client.send(11, Uint8Array.of(round));
        leave();
        await until(() => resumes.length > round && client.link.udp && echoes.length > round);
      }

      target = other;
      for (let round = 0; round < 4; round++) await comeBack();
      target = home;
      await comeBack(() => other.child.kill("SIGTERM"));
      expect(await other.child.exited).toBe(0);
      await broker.kill();
      await until(() => home.log().filter(({ message }) => message.startsWith("lost its lease")).length === 2);
      for (let round = 0; round < 6; round++) await comeBack();
      home.child.kill("SIGTERM");
      await until(() => endings.length > resumes.length);
      expect([echoes, new Set(resumes), endings.at(-1)]).toEqual([[...Array(11).keys()], new Set([true]), "shutdown"]);
      expect(await home.child.exited).toBe(0);
    },
    SLOW,
  );

  test.skipIf(skipsPostgres)(
    "the example game runs unchanged on three nodes",
    async () => {
      const [{ url }, jwtSecret] = [await startBroker(), "a secret of at least thirty-two bytes"];
      const env = {
        NINEGRID_PORT: "off",
        NINEGRID_COMPACT_PORT: "0",
        NINEGRID_JWT_SECRET: jwtSecret,
        NINEGRID_DATA: await freshPostgres(),
      };
      const cwd = join(import.meta.dir, "../../examples/wolves");
      const start = () => serve(["game.ts", "--nats", url], { cwd, env });
      const nodes = [await start(), await start(), await start()];
      const logIn = async (account: string, { port }) =>
        connect(`tcp://127.0.0.1:${port}`, {
          token: await mintToken(settingsWith({ jwtSecret }), account, 60),
          reconnectMs: 0,
        });
      const [ada, bob] = [await logIn("ada", nodes[1]), await logIn("bob", nodes[2])];

      await until(() => ada.entities.has(bob.id) && bob.entities.has(ada.id));
      ada.send(pb.InviteSchema, { hero: bob.id });
      await new Promise((resolve) => bob.on(pb.InviteSchema, resolve));
      bob.send(pb.AcceptInviteSchema, { hero: ada.id });
      await until(() => ada.privateState(pb.PurseSchema).done.includes(pb.Goal.PARTY));

      ada.send(pb.OfferSchema, { hero: bob.id });
      await new Promise((resolve) => bob.on(pb.OfferSchema, resolve));
      bob.send(pb.AcceptOfferSchema, { hero: ada.id });
      await new Promise((resolve) => ada.on(pb.TradedSchema, resolve));

      // She walks to the first node's portal, and takes him along from the third.
      const walking = setInterval(() => ada.move({ x: Math.min(176, ada.position.x + 0.4), z: ada.position.z }), 50);
      await until(() => ada.position.x > 175).finally(() => clearInterval(walking));
      ada.send(pb.JoinQueueSchema, {});
      await new Promise((resolve) => bob.on("zone", resolve));
      await until(() => bob.entities.has(ada.id) && bob.privateState(pb.PurseSchema).done.length === 3);

      const replaced = new Promise((resolve) => bob.on("close", resolve));
      const again = await logIn("bob", nodes[0]);
      expect([(await replaced).reason, again.zone.name, again.privateState(pb.PurseSchema).done]).toEqual([
        "replaced",
        ada.zone.name,
        [pb.Goal.PARTY, pb.Goal.TRADE, pb.Goal.QUEUE],
      ]);
      for (const hero of [ada, again]) hero.close();
    },
    SLOW,
  );
});
