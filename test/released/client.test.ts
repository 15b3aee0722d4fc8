import { afterEach, describe, expect, setDefaultTimeout, test } from "bun:test";
import { createServer as createRelay, connect as dial, type Socket } from "node:net";
import { createServer, defineGame, defineKind, Refusal } from "ninegrid";
import { until } from "../support/socket-client";
import { RELEASES, randomSecret, signToken } from "./releases";

setDefaultTimeout(20_000);
const jwtSecret = randomSecret();
const [ECHO, UNRELIABLE_ECHO] = [5000, 5001];
const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Stands between clients and a port, so that a test can cut their streams. */
async function relayTo(port: number) {
  const sockets: Socket[] = [];
  const relay = createRelay((near) => {
    const far = dial(port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}).setNoDelay());
    near.pipe(far).pipe(near);
  });
  await new Promise<void>((resolve) => relay.listen(0, "127.0.0.1", resolve));
  const cut = () => sockets.splice(0).map((socket) => socket.destroy());
  cleanUps.push(() => relay.close(), cut);
  return { port: relay.address().port, cut };
}

/** Gathers what a client hands to the handlers of an event or a message. */
function heard(client, what) {
  const calls = [];
  client.on(what, (...args) => calls.push(args));
  return calls;
}

const isNear = (position, { x, y, z }) => Math.hypot(position.x - x, position.y - y, position.z - z) < 0.1;

for (const { version, path } of RELEASES) {
  const { connect } = await import(path("client.js"));
  const pb = await import(path("examples/wolves/gen/game_pb.ts"));
  const Hero = defineKind("hero", { state: pb.VitalsSchema, privateState: pb.PurseSchema });
  const Wolf = defineKind("wolf", { state: pb.VitalsSchema });

  const game = defineGame(Hero, (game) => {
    game.onJoin((hero) => {
      hero.teleport({ x: 170, z: 150 });
      hero.setState({ health: 100 });
      hero.setPrivateState({ gold: 9 });
    });
    game.on(pb.JoinPartySchema, (hero, party) => hero.sendNearby(pb.JoinPartySchema, party));
    game.on(ECHO, (hero, body) => hero.send(ECHO, body));
    game.on(UNRELIABLE_ECHO, (hero, body) => hero.send(UNRELIABLE_ECHO, body, { reliable: false }));
    game.onRequest(pb.EnterDungeonSchema, pb.DungeonEnteredSchema, () => ({}), { perSecond: 0.01 });
    game.onRequest(pb.AcceptSchema, pb.TradedSchema, (_hero, { price }) => {
      if (price === 0) throw new Refusal("Rien n’est gratuit.");
      return { tax: price / 10 };
    });
  });

  describe.each(["ws", "tcp"])(`the client of ${version}, over %s,`, (scheme) => {
    // 0.1.0 knows only the side channel that was not encrypted, so it sees no offer and plays on its stream.
    const hasUdp = scheme === "tcp" && version !== "0.1.0";

    async function start(options = {}) {
      const ports = { host: "127.0.0.1", wsPort: 0, compactPort: 0 };
      const accounts = { jwtSecret, allowGuests: true, data: "memory" };
      const server = await createServer({ game, ...ports, ...accounts, logLevel: "error", ...options });
      cleanUps.push(() => server.stop());
      const port = scheme === "ws" ? server.wsPort : server.compactPort;
      async function join(options = {}, through = port) {
        const client = await connect(`${scheme}://127.0.0.1:${through}`, options);
        cleanUps.push(() => client.close());
        if (hasUdp) await until(() => client.link.udp);
        return client;
      }
      const playerOf = (client) => server.game.localPlayers().find(({ id }) => id === client.id);
      return { server, port, join, playerOf };
    }

    test("joins, and sees another come, move and go", async () => {
      const { join, playerOf } = await start();
      const ada = await join({ params: { name: "Адa", level: 3 } });
      expect(playerOf(ada).params).toEqual({ name: "Адa", level: "3" });
      expect(ada.zone).toMatchObject({ name: "main", map: { minX: 85, maxX: 410, minZ: 75, maxZ: 400 } });
      expect(ada.position).toMatchObject({ x: 170, z: 150 });

      const bob = await join();
      await until(() => ada.entities.has(bob.id));
      const seen = ada.entities.get(bob.id);
      expect(seen).toMatchObject({ kind: "hero", isPlayer: true, position: { x: 170, z: 150 } });
      const goal = { x: 174.5, y: 2, z: 147, facing: 90 };
      bob.move(goal, { velocity: { x: 4, z: -2 } });
      await until(() => seen.velocity.x > 1 && seen.velocity.z < -0.5);
      await until(() => {
        bob.move(goal, { velocity: { x: 0, z: 0 } });
        return isNear(seen.position, goal) && Math.abs(seen.position.facing - goal.facing) < 3;
      });
      expect(isNear(playerOf(bob).position, goal)).toBe(true);

      bob.close();
      await until(() => ada.entities.size === 0);
    });

    test("sees a projectile fly, end where it hit, and go", async () => {
      const { server, join, playerOf } = await start();
      const ada = await join({ follow: "raw" });
      const toward = server.game.mainZone.spawn(Wolf, { x: 176.5, z: 150 }).position;
      const { id } = playerOf(ada).shoot(Wolf, { toward, speed: 15, range: 40 });
      await until(() => ada.entities.has(id));
      const seen = ada.entities.get(id);
      await until(() => !ada.entities.has(id));
      expect(seen.position).toMatchObject({ x: 176, z: 150 });
    });

    test("follows state, a teleport and a change of zone", async () => {
      const { server, join, playerOf } = await start();
      const loaded = [];
      const ada = await join({ loadZone: async ({ name }) => loaded.push(name) });
      expect([ada.state(pb.VitalsSchema).health, ada.privateState(pb.PurseSchema).gold]).toEqual([100, 9]);
      playerOf(ada).setPrivateState({ pelts: 2 });
      await until(() => ada.privateState(pb.PurseSchema).pelts === 2);
      expect(ada.privateState(pb.PurseSchema).gold).toBe(9);

      playerOf(ada).teleport({ x: 300, y: 1, z: 310 });
      await until(() => isNear(ada.position, { x: 300, y: 1, z: 310 }));

      const cave = await server.game.createZone("洞窟", { map: { minX: -64, maxX: 64, minZ: -64, maxZ: 64 } });
      const wolf = cave.spawn(Wolf, { x: -5, z: 5 }, { state: { health: 30 } });
      playerOf(ada).enter(cave, { x: 0, z: 0 });
      await until(() => ada.entities.has(wolf.id));
      const seen = ada.entities.get(wolf.id);
      expect([loaded, ada.zone.map.minX]).toEqual([["main", "洞窟"], -64]);
      expect([seen.kind, seen.isPlayer, seen.state(pb.VitalsSchema).health]).toEqual(["wolf", false, 30]);
      wolf.setState({ health: 0 });
      wolf.walkTo({ x: -3, z: 4 }, 20);
      await until(() => seen.state(pb.VitalsSchema).health === 0 && isNear(seen.position, { x: -3, y: 0, z: 4 }));
    });

    test("chats, acts, and exchanges messages and requests", async () => {
      const { join, playerOf } = await start();
      const [ada, bob] = [await join(), await join()];
      await until(() => bob.entities.has(ada.id));
      const [chat, actions, parties] = ["chat", "action", pb.JoinPartySchema].map((what) => heard(bob, what));
      ada.say("héllo 🐺");
      ada.act(7);
      ada.send(pb.JoinPartySchema, { name: "red" });
      await until(() => chat.length && actions.length && parties.length);
      expect([chat, actions, parties]).toMatchObject([
        [["héllo 🐺", ada.id, expect.any(String)]],
        [[7, ada.id]],
        [[{ name: "red" }]],
      ]);

      const echoes = heard(ada, UNRELIABLE_ECHO);
      ada.send(UNRELIABLE_ECHO, Uint8Array.of(1, 255), { reliable: false });
      await until(() => echoes.length);
      expect([[...echoes[0][0]], playerOf(ada).link.udp, ada.link.udp]).toEqual([[1, 255], hasUdp, hasUdp]);

      const accept = (price) => ada.request(pb.AcceptSchema, pb.TradedSchema, { price }).catch((error) => error);
      expect(await accept(30)).toMatchObject({ tax: 3 });
      expect(await accept(0)).toMatchObject({ reason: "refused", message: "Rien n’est gratuit." });
    });

    test("takes a failure whose reason is newer than it is, and plays on", async () => {
      const ada = await (await start()).join();
      const ask = () => ada.request(pb.EnterDungeonSchema, pb.DungeonEnteredSchema, {}).catch((error) => error);
      expect((await Promise.all([ask(), ask(), ask()])).at(-1)).toMatchObject({
        reason: version === "0.1.0" ? "unknown" : "too-many-requests",
        message: "Too many of these requests. Try again later.",
      });
      expect(ada.status).toBe("connected");
    });

    test("logs in with a token, and is told why it is turned away", async () => {
      const { join, playerOf } = await start({ allowGuests: false });
      const refusal = (token) => join({ token }).catch(({ reason }) => reason);
      expect(await refusal(undefined)).toBe("login-required");
      expect(await refusal(await signToken(randomSecret(), "zoë"))).toBe("bad-token");
      expect(await refusal(await signToken(jwtSecret, "zoë", "-1h"))).toBe("token-expired");

      const token = await signToken(jwtSecret, "zoë");
      const first = await join({ token });
      const closes = heard(first, "close");
      expect(playerOf(first).account).toBe("zoë");
      const second = await join({ token });
      await until(() => closes.length);
      second.on("close", (error) => closes.push([error]));
      playerOf(second).kick("Au revoir.");
      await until(() => closes.length === 2);
      expect(closes).toMatchObject([[{ reason: "replaced" }], [{ reason: "kicked", message: "Au revoir." }]]);
    });

    test("resumes after a cut, and each message arrives once", async () => {
      const { port, join, playerOf } = await start();
      const relay = await relayTo(port);
      const ada = await join({ token: await signToken(jwtSecret, "ada") }, relay.port);
      const player = playerOf(ada);
      const [echoes, reconnects] = [heard(ada, ECHO), heard(ada, "reconnect")];
      ada.send(ECHO, Uint8Array.of(1));
      await until(() => echoes.length);

      relay.cut();
      player.send(ECHO, Uint8Array.of(2));
      ada.send(ECHO, Uint8Array.of(3));
      await until(() => reconnects.length);
      expect([reconnects, ada.id]).toEqual([[[true]], player.id]);
      ada.send(ECHO, Uint8Array.of(4));
      await until(() => echoes.at(-1)[0][0] === 4);
      expect(echoes.map(([body]) => body[0])).toEqual([1, 2, 3, 4]);
      if (hasUdp) await until(() => ada.link.udp && player.link.udp);
    });
  });
}
