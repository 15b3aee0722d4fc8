// Players teleport and change zones, even in mid-transfer, on a sound bus. Some seeds add resumes, and some an update.

import { expect } from "bun:test";
import { seededEntropy } from "../support/entropy";
import { Company } from "./company";
import { MAP } from "./map";
import { replaceAll } from "./mishaps";
import { checkAtRest, finish, recover } from "./rest";
import { type Stage, setStage } from "./stage";
import type { CompactVisitor } from "./visitors";

const ROAMING_MS = 15_000;

/** Throws at the first rule that is broken. */
export async function simulateRoaming(seed: number) {
  using _ = seededEntropy(seed);
  const stage = await setStage(seed, { hasTransfers: true, joinsPinned: true, viewBytesPerSecond: 32_000 });
  const { clock, pick, random, nodes, witness } = stage;
  const [hasResumes, isUpdate] = [seed % 3 === 1, seed % 3 === 2];
  for (const { link } of nodes) link.delayMs = pick([1, 5, 30, 80]);
  const company = new Company(stage, { x: 30, z: 30 });
  await company.gather([...nodes, pick(nodes), pick(nodes)]);
  const { members } = company;
  const ids = members.map(({ id }) => id);
  company.isTogether = false;
  for (const { player } of members) player.isPinned = false;

  function frame() {
    const member = pick(members);
    if (random() < 0.12) stir(stage, member);
    if (hasResumes && random() < 0.02) dropLink(stage, member);
  }
  const untilMs = clock.now() + ROAMING_MS;
  if (isUpdate) await replaceAll(stage, company, (ms) => company.play(ms, frame));
  await company.play(untilMs - clock.now(), frame);
  await recover(stage, 2500);

  checkAtRest(stage);
  expect(members.map(({ player }) => player?.id)).toEqual(ids);
  if (!hasResumes)
    expect(members.flatMap(({ noticed }) => noticed.filter((event) => /connect/.test(event)))).toEqual([]);
  expect(witness.counts.transfers).toBeGreaterThan(0);
  await finish(stage);
}

function stir({ pick, random, clock }: Stage, { player, home, client }: CompactVisitor) {
  // A stopping node waits only so long for a player to hold still.
  if (!player || home.isStopping) return;
  const anywhere = { x: Math.fround(random() * MAP.maxX), z: Math.fround(random() * MAP.maxZ) };
  function pin() {
    player.isPinned = true;
    clock.after(500 * random(), () => player.exists && Object.assign(player, { isPinned: false }));
  }
  pick([
    pin,
    () => player.teleport(anywhere),
    () => player.teleport(anywhere),
    () => client.move(anywhere),
    () => player.enter(home.game.zone(pick(["main", "main", "cave"])), anywhere),
    () => player[pick(["joinGroup", "leaveGroup"])]("red"),
    () => player.setState({ health: pick([0, 1, 2]) }),
    () => player.setPrivateState({ health: pick([0, 1, 2]) }),
    () => Object.assign(player, { visibility: pick(["all", "all", { group: "red" }]) }),
  ])();
}

/** The resume may go to the machine that it was on, or through the balancer to any other. */
function dropLink({ pick, random, clock, serving }: Stage, { routes, openRoutes }: CompactVisitor) {
  const route = pick(openRoutes);
  if (!route) return;
  routes[0].node = routes[0].openedAs && route !== routes[0] ? routes[0].node : pick(serving());
  route.path.isDown = route.isDirect && random() < 0.5;
  clock.after(1000, () => Object.assign(route.path, { isDown: false }));
  route.cut(...pick([["client"], ["client", "server"]]));
}
