// What the fuzzing of the bus has found, each by itself.

import { expect, test } from "bun:test";
import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { isBatch } from "../../src/cluster/batch";
import { EnvelopeSchema } from "../../src/gen/ninegrid/cluster_pb";
import { StatsSchema } from "../fixtures/gen/spells_pb";
import { readBatch, writeBatch } from "../support/batches";
import { cluster } from "../support/cluster";
import { Orc } from "../support/game";

/** Two nodes with a player each, and an orc on the second, whose envelopes of one case, or records of one name, are then changed. */
async function altering(of: string, change: (value) => unknown) {
  const world = await cluster(2);
  const [near, far] = world.nodes;
  const [ada, bob] = [await near.playerAt(180, 150, "ada"), await far.playerAt(180, 150, "bob")];
  const watcher = await world.settled(near.dialCompact().joining);
  const orc = far.game.mainZone.spawn(Orc, { x: 180, z: 150 }, { state: { name: "orc" } });
  watcher.move({ x: 180, z: 150 });
  await world.wait(1000);
  far.link.alter = (bytes) => {
    if (isBatch(bytes)) {
      const batch = readBatch(bytes);
      for (const record of batch.records) if (record[0] === of) change(record);
      return writeBatch(batch);
    }
    const envelope = fromBinary(EnvelopeSchema, bytes);
    if (envelope.body.case !== of) return bytes;
    change(envelope.body.value);
    return toBinary(EnvelopeSchema, envelope);
  };
  const skipped = () => near.engine.parts.incidents.counts["bad-bus-message"] ?? 0;
  return { ...world, near, far, ada, bob, watcher, orc, skipped };
}

const each = (fields: object) => (value) => {
  for (const item of value.entities ?? value.kept) Object.assign(item, fields);
};

test("state that cannot be read is skipped, and clients keep the last", async () => {
  const { orc, watcher, wait, skipped } = await altering("state", (record) =>
    record.splice(2, 1, Uint8Array.of(0x0a, 9)),
  );
  orc.setState({ name: "new" });
  await wait(500);
  expect([watcher.entities.get(orc.id).state(StatsSchema).name, skipped()]).toEqual(["orc", 1]);
});

test("an entity in view keeps its kind", async () => {
  const { orc, watcher, wait } = await altering("description", ([, description]) =>
    Object.assign(description, { kind: "elf" }),
  );
  orc.setState({ name: "new" });
  orc.teleport({ x: 181, z: 150 });
  await wait(500);
  const seen = watcher.entities.get(orc.id);
  expect([seen.kind, seen.state(StatsSchema).name]).toEqual(["orc", "new"]);
});

test("an id that passes to another kind between two rounds stays in a compact view", async () => {
  const { orc, watcher, wait, skipped } = await altering("description", (record) => {
    const [, description] = record;
    if (description.secrecy) record.splice(0, 3, "left", description.id);
    else description.kind = "elf";
  });
  orc.visibility = "none";
  await wait(3);
  orc.visibility = "all";
  await wait(500);
  expect([watcher.entities.has(orc.id), skipped()]).toEqual([true, 0]);
});

test("a look-up leaves out an answer that it cannot use", async () => {
  const { near, settled, skipped } = await altering("answer", each({ id: 0 }));
  expect([await settled(near.game.findAccount("bob")), skipped()]).toEqual([undefined, 1]);
});

test.each([[{ id: 0 }], [{ plan: '{"name":"main"}' }], [{ plan: '{"name":"cave","type":7}' }]])(
  "news of a zone with %j is skipped",
  async (fields) => {
    const { near, far, settled, wait, skipped } = await altering("zones", each(fields));
    const owners = () => [...near.engine.parts.cluster.parts.directory.owners.values()];
    const before = owners();
    await settled(far.game.createZone("cave"));
    await wait(10);
    expect([owners(), skipped()]).toEqual([before, 1]);
  },
);

const pay = ({ game }, from, to) =>
  game.transact({ from, to: { id: to.id, isPlayer: true } }, ({ from, to }) => [from.gold--, to.gold++]);

test("saved data that comes back unreadable is taken from the store", async () => {
  const { far, ada, bob, settled, wait } = await altering("question", ({ topic }) => {
    if (topic.case === "unlock") topic.value.data = "{";
  });
  await settled(pay(far, bob.player, ada.player));
  await wait(3000);
  expect([ada.player.saved.gold, bob.player.saved.gold]).toEqual([101, 99]);
});

test("a lock reply that cannot be read fails its transaction as silence would", async () => {
  const { near, ada, bob, settled } = await altering("answer", (answer) => Object.assign(answer, { lock: "{}" }));
  expect(await settled(pay(near, ada.player, bob.player).catch(({ message }) => message))).toContain("did not answer");
});
