import { expect, test } from "bun:test";
import { fromBinary } from "@bufbuild/protobuf";
import type { Npc, Player, Visibility } from "ninegrid";
import { hmacSha256 } from "../../src/client/tcp";
import { WelcomeSchema } from "../../src/gen/ninegrid/compact_pb";
import { CompactWriter, FrameType } from "../../src/wire/compact-frames";
import { DatagramSeal } from "../../src/wire/datagram";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { move } from "../support/classic";
import { Orc } from "../support/game";
import { apart, type Member, world } from "../support/network";
import { seeds } from "../support/random";

const map = { minX: 0, maxX: 50, minZ: 0, maxZ: 40, cellX: 10, cellZ: 10 };
const VISIBILITIES: Visibility[] = ["all", "all", "all", "none", { group: "a" }];

type Thing = Player | Npc;
const cellOf = (value: number, count: number) => Math.min(Math.floor(value / 10), count - 1);
const sees = ({ position: a, zone, groups }: Player, { position: b, visibility, zone: theirs }: Thing) =>
  zone === theirs &&
  Math.abs(cellOf(a.x, 5) - cellOf(b.x, 5)) <= 1 &&
  Math.abs(cellOf(a.z, 4) - cellOf(b.z, 4)) <= 1 &&
  (visibility === "all" || (visibility !== "none" && groups.has(visibility.group)));

test.each(seeds(12))(
  "seed %d: through loss, duplication, reordering, outages and cuts, every view converges",
  async (seed) => {
    const settings = { seed, world: map, viewBytesPerSecond: seed % 2 ? 1024 : 32_000 };
    const { joinAt, playerAt, play, wait, game, clock, random, warnings } = await world(() => {}, settings);
    const pick = <Item>(items: readonly Item[]) => items[Math.floor(random() * items.length)];
    const anywhere = () => ({ x: random() * 50, z: random() * 40 });
    const zones = [game.mainZone, game.mainZone, await game.createZone("cave", { map })];
    const classic = await playerAt(25, 20);
    const members: (Member & { heading: number; sent: number[]; heard: number[] })[] = [];
    for (let index = 0; index < 6; index++) {
      const loadZone = index === 1 ? () => new Promise((resolve) => clock.after(300, resolve)) : undefined;
      const path = { hasUdp: index > 0, delayMs: 10 + 100 * random() };
      const joining = joinAt(25, 20, { path, loadZone: loadZone && (() => members.length > 1 && loadZone()) });
      const member = { ...(await joining), heading: 0, sent: [], heard: [] };
      const known = new Set<number>();
      member.client.on("enter", ({ id }) => expect(known.size).toBeLessThan(known.add(id).size));
      member.client.on("leave", ({ id }) => expect(known.delete(id)).toBe(true));
      member.client.on("action", (_, from) => expect(from === member.client.id || known.has(from)).toBe(true));
      member.client.on("chat", (text) => member.heard.push(Number(text)));
      Object.assign(member.path, { loss: 0.3 * random(), duplication: 0.2, jitterMs: 300 * random() });
      members.push(member);
    }
    const things = (): Thing[] => [...game.localPlayers(), ...game.localNpcs(Orc)];
    let token = 0;
    const events = [
      () => pick(zones).spawn(Orc, anywhere(), { visibility: pick(VISIBILITIES), state: { name: "orc" } }),
      () =>
        pick(zones)
          .spawn(Orc, anywhere())
          .walkTo(anywhere(), 5 + 20 * random()),
      () => pick(game.localNpcs(Orc))?.walkTo(anywhere(), 10 + 20 * random()),
      () => pick(game.localNpcs(Orc))?.stop(),
      () => pick(game.localNpcs(Orc))?.despawn(),
      () => pick(things()).moveTo(anywhere()),
      () => pick(things()).teleport(anywhere()),
      () => pick(things()).enter(pick(zones), anywhere()),
      () => pick(things()).setState({ health: token++ % 3, items: random() < 0.5 ? [] : [String(token)] }),
      () => pick(things()).act(1),
      () => Object.assign(pick(things()), { visibility: pick(VISIBILITIES) }),
      () => pick(members).player[random() < 0.5 ? "joinGroup" : "leaveGroup"]("a"),
      () => pick(members).player.setPrivateState({ health: token++ % 3 }),
      () => classic.send(move(random() * 50, random() * 40)),
      () =>
        Object.assign(
          pick(members).path,
          pick([{ blocked: pick([[], [], ["up"], ["down"]]) }, { port: 5000 + token++ }]),
        ),
      () => random() < 0.2 && Object.assign(pick(members).path, { stalledUntilMs: clock.now() + 2000 * random() }),
      () => random() < 0.3 && pick(members).path.cut(...pick([["client"], ["client", "server"]])),
      () => {
        const audience = random() < 0.5 ? members : [pick(members)];
        (audience === members ? game : audience[0].player).announce(String(++token));
        for (const { sent } of audience) sent.push(token);
      },
    ];

    await play(12_000, (seconds) => {
      if (random() < 0.7) pick(events)();
      for (const [index, member] of members.entries()) {
        const { x, z } = member.client.position;
        member.heading += random() - 0.5;
        if (Math.sin(seconds * 2 + index) > -0.5)
          member.client.move({ x: x + 0.2 * Math.cos(member.heading), z: z + 0.2 * Math.sin(member.heading) });
      }
    });
    for (const { path } of members) Object.assign(path, { loss: 0, blocked: [] });
    await wait(20_000);

    for (const { client, player, sent, heard } of members) {
      const inView = things().filter((other) => other !== player && sees(player, other));
      expect(new Set(client.entities.keys())).toEqual(new Set(inView.map(({ id }) => id)));
      for (const { id, position, state, kind } of inView) {
        const seen = client.entities.get(id);
        expect([apart(seen.position, position) < 0.023, seen.state(StatsSchema), seen.kind]).toEqual([
          true,
          state,
          kind,
        ]);
      }
      expect([apart(client.position, player.position) < 0.023, client.zone.name]).toEqual([true, player.zone.name]);
      expect([client.state(StatsSchema), client.privateState(StatsSchema)]).toEqual([
        player.state,
        player.privateState,
      ]);
      expect(heard).toEqual(sent);
    }
    const self = game.localPlayers()[0];
    const classicView = things().filter((other) => other === self || sees(self, other));
    // A cut in the middle of a reconnect leaves a connection that never says Hello.
    const unexpected = warnings().filter(({ message }) => !message.includes("handshake timed out"));
    expect([new Set(classic.view.keys()), unexpected]).toEqual([new Set(classicView.map(({ id }) => id)), []]);
  },
);

test.each(seeds(4))(
  "seed %d: truncated, altered and random frames crash neither side, nor hurt a bystander",
  async (seed) => {
    const { joinAt, start, wait, play, game, random, engine, lines } = await world((game) => game.on(11, () => {}), {
      seed,
    });
    const below = (limit: number) => Math.floor(random() * limit);
    const bystander = await joinAt(180, 150);
    const orc = game.mainZone.spawn(Orc, { x: 180, z: 150 }, { state: { name: "orc" } });
    const model = start();
    await wait(100);
    const client = await model.joining;
    orc.walkTo({ x: 190, z: 150 }, 9);
    await play(600, (seconds) => [
      client.move({ x: 180 + seconds, z: 150 }),
      client.send(11, Uint8Array.of(1)),
      orc.act(1),
    ]);
    const recorded = model.path.packets;
    const samples = (way: "up" | "down") =>
      Object.values(FrameType).flatMap((type) => {
        model.path.packets = [...recorded];
        return model.path
          .take(way, type)
          .slice(0, 2)
          .map(({ payload }) => ({ type, payload }));
      });
    const corpus = { up: samples("up"), down: samples("down") };

    function garbage(way: "up" | "down") {
      const { type, payload } = corpus[way][below(corpus[way].length)];
      const noise = Uint8Array.from({ length: below(40) }, () => (random() < 0.3 ? 255 : below(256)));
      const out = new CompactWriter();
      const choice = below(4);
      if (choice === 0) return noise;
      if (choice === 1) out.appendFrame(below(18), noise);
      if (choice === 2) out.appendFrame(type, payload.subarray(0, below(payload.length)));
      if (choice === 3)
        out.appendFrame(
          type,
          payload.map((byte) => (random() < 0.15 ? below(256) : byte)),
        );
      return out.take();
    }

    for (let round = 0; round < 150; round++) {
      const { path, joining } = start({ udp: false, reconnectMs: 0, path: { delayMs: 1 } });
      await wait(round % 10 ? 2 : 0);
      const offer = path
        .take("down", FrameType.welcome)
        .map(({ payload }) => fromBinary(WelcomeSchema, payload).udp)[0];
      const seal = offer && new DatagramSeal(offer.session, hmacSha256(offer.clientKey), hmacSha256(offer.serverKey));
      for (let count = 0; count < 5; count++) {
        if (round % 3 === 0) path.toClient.receive(garbage("down"));
        else if (round % 3 === 1 || !seal) path.toServer.receive(garbage("up"));
        else engine.receiveDatagram(seal.seal(garbage("up")).slice(), { host: "127.0.0.1", port: 5000 });
      }
      await wait(120);
      for (const { position } of [...game.localPlayers(), ...bystander.client.entities.values()])
        expect(Number.isFinite(position.x + position.y + position.z + position.facing)).toBe(true);
      void joining.then(
        (victim) => victim.close(),
        () => {},
      );
    }
    expect([bystander.client.status === "connected", lines.filter(({ level }) => level === "error")]).toEqual([
      true,
      [],
    ]);
  },
);
