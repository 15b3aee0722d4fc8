// A company walks across every border and back, on a sound bus, while the nodes under it are replaced.

import { expect } from "bun:test";
import { seededEntropy } from "../support/entropy";
import { apart } from "../support/network";
import { Company } from "./company";
import { MAP } from "./map";
import { replaceAll } from "./mishaps";
import { checkAtRest, finish, recover } from "./rest";
import { setStage } from "./stage";

const SPEED = 12;
const MARCH_MS = 20_000;
/** What they walk in the time that the slowest path takes, there and back, and in the pause of a transfer. */
const MOST_LAG = 12;

/** Throws at the first rule that is broken. */
export async function simulateMarch(seed: number) {
  using _ = seededEntropy(seed);
  const stage = await setStage(seed, { hasTransfers: true, joinsPinned: true, viewBytesPerSecond: 32_000 });
  const { clock, pick, random, nodes, witness } = stage;
  for (const { link } of nodes) link.delayMs = pick([1, 1, 5, 30]);
  const company = new Company(stage, { x: 10, z: 10 + 60 * random() });
  await company.gather([...nodes, pick(nodes), pick(nodes)]);
  const { members, centre } = company;
  const ids = members.map(({ id }) => id);
  for (const { player } of members) player.isPinned = false;

  let walkedMs = 0;
  async function walk(ms: number) {
    const offsetMs = walkedMs - clock.now();
    await company.play(ms, () => frame(offsetMs + clock.now()));
  }
  function frame(elapsedMs: number) {
    walkedMs = elapsedMs;
    const [length, walked] = [MAP.maxX - 20, (SPEED * walkedMs) / 1000];
    centre.x = 10 + length - Math.abs((walked % (2 * length)) - length);
    // A raw follower draws only what it is sent, and a lossy path may hold anyone up.
    const steady = members.filter(({ route }) => route.path.loss === 0);
    for (const { id, client } of steady.filter(({ client }) => client.follow !== "raw"))
      for (const other of steady.filter((each) => each.id !== id)) {
        const drawn = client.entities.get(other.id)?.position;
        expect(drawn && apart(drawn, other.client.position), `where ${id} draws ${other.id}`).toBeLessThan(MOST_LAG);
      }
  }
  const isUpdate = seed % 2 === 0;
  if (isUpdate) await replaceAll(stage, company, walk);
  await walk(MARCH_MS - walkedMs);
  await recover(stage, 2000);

  checkAtRest(stage);
  expect(members.map(({ player }) => player?.id)).toEqual(ids);
  for (const member of members) expect(company.noticedBy(member, members), `what ${member.id} noticed`).toEqual([]);
  expect(
    company.sightings.filter((event) => !event.includes("yard")),
    "what the view hooks saw",
  ).toEqual([]);
  // A stop spoils the transfers that were going to that node.
  expect(
    stage.warnings().filter(({ message }) => !(isUpdate && /transfer failed|refused a client/.test(message))),
  ).toEqual([]);
  expect(witness.counts.transfers).toBeGreaterThanOrEqual(2 * members.length);
  await finish(stage);
}
