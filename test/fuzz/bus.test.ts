// One node's messages are spoiled on their way, so they keep its name and numbering, and get as far as real ones.
// Whoever can publish may change the world. But nothing that it says may crash a node, or break that node's clients.

import { expect } from "bun:test";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { isBatch } from "../../src/cluster/batch";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { DescriptionSchema } from "../../src/gen/ninegrid/entities_pb";
import { HitSchema, StatsSchema } from "../fixtures/gen/spells_pb";
import { readBatch, writeBatch } from "../support/batches";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";
import { attempt, type Dice, fuzz } from "./fuzz";
import { twist } from "./messages";
import { expectFinite } from "./traffic";

const MESSAGE = 11;

/** A kick is a node's right, and a post's id and body go to clients unread. */
function isWithinItsRights(bytes: Uint8Array) {
  if (isBatch(bytes)) {
    const records = [];
    attempt(() => readBatch(bytes, 0, records));
    return records.some(([name, first, message]) =>
      name === "nearby" ? message.id !== MESSAGE : name === "envelope" && isWithinItsRights(first),
    );
  }
  const { case: kind, value } = attempt(() => fromBinary(EnvelopeSchema, bytes)).value?.body ?? {};
  return kind === "kick" || (kind === "post" && value.id !== MESSAGE);
}

function twistDescriptions(sound: Uint8Array, dice: Dice) {
  const batch = readBatch(sound);
  for (const record of batch.records.filter(([name]) => name === "description"))
    record[1] = fromBinary(DescriptionSchema, twist(DescriptionSchema, toBinary(DescriptionSchema, record[1]), dice));
  return writeBatch(batch);
}

function spoil(sound: Uint8Array, dice: Dice) {
  const twisted = () => (isBatch(sound) ? twistDescriptions(sound, dice) : twist(EnvelopeSchema, sound, dice));
  const bytes = dice.chance(isBatch(sound) ? 0.4 : 0.75) ? twisted() : dice.damage(sound);
  return isWithinItsRights(bytes) ? sound : bytes;
}

fuzz("a node skips what it cannot use, keeps its players, and forgets the sender once it is silent", async (dice) => {
  const { pick, below, chance } = dice;
  const setUp = (game) => game.onTold(HitSchema, () => {});
  const { nodes, wait, settled, lines } = await cluster(2, setUp, { seed: dice.seed, maxPayloadBytes: 400 });
  const [sound, faulty] = nodes;
  const { game } = sound;
  const ours = await sound.playerAt(180, 150, "ours");
  const theirs = await faulty.playerAt(180, 150, "theirs");
  const [watcher, runner] = await settled(Promise.all(nodes.map((node) => node.dialCompact().joining)));
  const spot = () => ({ x: 170 + below(20), z: 140 + below(20) });
  watcher.move(spot());
  const state = () => ({ name: "é".repeat(pick([1, 1, 1, 300])), health: below(9), items: ["a", "b"] });
  const orcs = () => faulty.game.localNpcs(Orc);

  faulty.link.alter = (bytes) => (chance(0.3) ? spoil(bytes, dice) : bytes);
  /** These never reject, whoever fails to answer. */
  const lookUps: Promise<unknown>[] = [];
  const lookUp = (promise: Promise<unknown>) =>
    lookUps.push(
      promise.then(
        () => {},
        (error) => error,
      ),
    );
  const swap = ({ a, b }) => Object.assign(a, { gold: b.gold });
  const trade = (node, a, b) => node.game.transact({ a, b: { id: b.id, isPlayer: true } }, swap).catch(() => {});
  const acts = [
    () => orcs().length < 4 && faulty.game.mainZone.spawn(Orc, spot(), { state: state() }),
    () => pick(orcs())?.setState(state()),
    () => pick(orcs())?.walkTo(spot(), 20),
    () => pick(orcs())?.teleport(spot()),
    () => chance(0.3) && pick(orcs())?.despawn(),
    () => pick(orcs())?.sendNearby(MESSAGE, Uint8Array.of(1)),
    () => faulty.game.send(MESSAGE, new Uint8Array(pick([1, 900]))),
    () => theirs.player.nearby(50)[0]?.tell(HitSchema, { damage: 1 }),
    () => faulty.game.zone("pit")?.destroy() ?? faulty.game.createZone("pit").catch(() => {}),
    () => lookUp(pick([() => game.mainZone.players(), () => game.findAccount("theirs")])()),
    () => faulty.game.mainZone.players().catch(() => {}),
    () => (chance(0.5) ? trade(sound, ours.player, theirs.player) : trade(faulty, theirs.player, ours.player)),
  ];
  for (let turn = 0; turn < 1200; turn++) {
    pick(acts)();
    runner.move(spot());
    await wait(below(60));
    const near = ours.player.nearby(100);
    const classicView = Array.from(ours.client.view.values(), (position) => ({ position }));
    expectFinite([...near, ...watcher.entities.values(), ...classicView]);
    for (const orc of near.filter((other) => other.is(Orc))) expect(orc.state.$typeName).toBe(StatsSchema.typeName);
    expect([watcher.status, ours.client.state, typeof ours.player.saved]).toEqual(["connected", "open", "object"]);
  }

  faulty.kill();
  await wait(10_000);
  const { parts } = sound.engine;
  expect(parts.incidents.counts["bad-bus-message"]).toBeGreaterThan(0);
  expect({
    rejections: (await Promise.all(lookUps)).filter(Boolean),
    errors: lines.filter(({ level }) => level === "error"),
    nodes: parts.cluster.nodeCount,
    mirrors: parts.cluster.mirrorCount,
    fragments: parts.cluster.parts.exchange.fragments.size,
    seen: [...watcher.entities.keys()],
    zones: parts.zones.all.filter((zone) => parts.zones.withId(zone.id) !== zone || typeof zone.type !== "string"),
  }).toEqual({ rejections: [], errors: [], nodes: 1, mirrors: 0, fragments: 0, seen: [ours.client.id], zones: [] });
});
