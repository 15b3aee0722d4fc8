import { expect, test } from "bun:test";
import fc from "fast-check";
import { defineGame, type Npc, type Player, type Visibility } from "ninegrid";
import type { CheckingClient } from "../support/checking-client";
import { Orc } from "../support/game";
import { simulate } from "../support/simulation";

const map = { minX: 0, maxX: 40, minZ: 0, maxZ: 30, cellX: 10, cellZ: 10 };
const VISIBILITIES: Visibility[] = ["all", "all", "none", { group: "a" }, { group: "b" }];
const KINDS = [
  "join",
  "join",
  "spawn",
  "move",
  "move",
  "move",
  "zone",
  "hide",
  "hide",
  "group",
  "act",
  "say",
  "whisper",
  "remove",
  "flush",
] as const;
const step = fc.record({
  kind: fc.constantFrom(...KINDS),
  who: fc.nat(),
  pick: fc.nat(),
  x: fc.nat(39),
  z: fc.nat(29),
});

type Thing = Player | Npc;
const maySee = (player: Player, { id, visibility }: Thing) =>
  id === player.id || visibility === "all" || (visibility !== "none" && player.groups.has(visibility.group));
const isClose = (a: Thing, b: Thing, axis: "x" | "z") =>
  Math.abs(Math.floor(a.position[axis] / 10) - Math.floor(b.position[axis] / 10)) <= 1;
const sees = (player: Player, other: Thing) =>
  player.zone === other.zone && isClose(player, other, "x") && isClose(player, other, "z") && maySee(player, other);

test("with zones, groups and hiding, clients and view hooks know just what brute force allows", async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 120, size: "max" }), async (steps) => {
    const things = new Set<Thing>();
    const hooked = new Set<string>();
    const game = defineGame((game) => {
      game.onJoin((player) => things.add(player));
      game.onEnterView((player, other) =>
        expect(hooked.size).toBeLessThan(hooked.add(`${player.id}>${other.id}`).size),
      );
      game.onLeaveView((player, other) => expect(hooked.delete(`${player.id}>${other.id}`)).toBe(true));
    });
    const { engine, connect, flush, warnings } = await simulate({ game, world: map });
    const zones = [engine.game.mainZone, await engine.game.createZone("cave", { map })];
    const clients = new Map<Player, CheckingClient>();
    const audience = (test: (player: Player) => boolean) => [...clients.keys()].filter(test);
    let sent: { token: number; about?: Thing; to: Player[] }[] = [];

    async function flushAndCheck() {
      const before = new Map([...clients.values()].map((client) => [client, new Set(client.view.keys())]));
      await flush();
      const pairs = [];
      for (const [player, client] of clients) {
        const inView = [...things].filter((other) => sees(player, other));
        expect(client.view).toEqual(new Map(inView.map(({ id, position }) => [id, position])));
        pairs.push(...inView.filter((other) => other !== player).map(({ id }) => `${player.id}>${id}`));
        const knows = ({ id }: Thing) => client.view.has(id) || before.get(client)?.has(id);
        const due = sent.filter(({ about, to }) => to.includes(player) && (!about || knows(about)));
        const heard = client
          .take()
          .flatMap((event) => ("text" in event ? [Number(event.text)] : "action" in event ? [event.action] : []));
        expect(heard).toEqual(due.map(({ token }) => token));
      }
      expect([hooked, warnings()]).toEqual([new Set(pairs), []]);
      sent = [];
    }

    for (const [token, { kind, who, pick, x, z }] of steps.entries()) {
      const thing = [...things][who % things.size];
      const visibility = VISIBILITIES[pick % VISIBILITIES.length];
      if (kind === "flush") await flushAndCheck();
      else if (kind === "spawn") things.add(zones[who % 2].spawn(Orc, { x, z }, { visibility }));
      else if (kind === "join" || !thing) {
        const client = connect();
        clients.set([...things].at(-1), client);
      } else if (kind === "move") thing.moveTo({ x, z });
      else if (kind === "zone") thing.enter(zones[pick % 2], { x, z });
      else if (kind === "hide") thing.visibility = visibility;
      else if (kind === "group" && thing.isPlayer) thing[pick % 3 ? "joinGroup" : "leaveGroup"](x % 2 ? "a" : "b");
      else if (kind === "act") {
        thing.act(token);
        sent.push({ token, about: thing, to: audience((player) => sees(player, thing)) });
      } else if (kind === "say") {
        thing.say(String(token));
        sent.push({ token, to: audience((player) => maySee(player, thing)) });
      } else if (kind === "whisper") {
        thing.announce(String(token));
        sent.push({ token, to: audience((player) => player === thing) });
      } else if (kind === "remove") {
        things.delete(thing);
        if (thing.isPlayer) clients.get(thing)?.close();
        else thing.despawn();
        clients.delete(thing);
      }
    }
    await flushAndCheck();
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
}, 60_000);
