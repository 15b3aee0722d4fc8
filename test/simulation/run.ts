import { seededEntropy } from "../support/entropy";
import { heal, killNode, stopAnyNode, upsetBus, upsetVisitor } from "./mishaps";
import { play, post, runAbout, SORTS } from "./play";
import { checkAlways, checkAtRest, finish, isAnyoneMoving, isAtRest, recover } from "./rest";
import { type Stage, setStage } from "./stage";
import { checkNodes } from "./views";

const TURNS = 300;
/** The documented 5 s, and time for what was done at the last moment to travel. */
const BUS_RECOVERY_MS = 5300;

/** Throws at the first rule that is broken. Returns a digest of every packet and log line, and what happened. */
export async function simulateWhole(seed: number) {
  using _ = seededEntropy(seed);
  const stage = await setStage(seed, { hasTransfers: seed % 4 !== 0 });
  const { visitors, lines, random } = stage;
  for (const [Sort, transport] of SORTS) visitors.push(new Sort(stage, transport));
  await recover(stage);

  const rounds = [
    { bus: false, clients: true },
    { bus: true, clients: false },
    { bus: true, clients: true },
  ];
  while (rounds.length > 0) await playRound(stage, ...rounds.splice(Math.floor(random() * rounds.length), 1));
  const trades = await finish(stage);

  const digest = new Bun.CryptoHasher("sha256").update(JSON.stringify(lines));
  for (const route of visitors.flatMap(({ routes }) => routes))
    for (const { atMs, way, bytes } of route.path.packets) digest.update(`${atMs} ${way}`).update(bytes);
  const sum = (count) => visitors.reduce((total, visitor) => total + (count(visitor) ?? 0), 0);
  const happened = {
    trades,
    ...stage.witness.counts,
    resumes: sum(({ comebacks }) => comebacks?.resumed),
    freshLogins: sum(({ comebacks }) => comebacks?.fresh),
    slowReaders: lines.filter(({ message }) => message.includes("stopped reading")).length,
    lostLeases: lines.filter(({ message }) => message.includes("lost its lease")).length,
    deadNodes: stage.nodes.filter(({ hasCrashed }) => hasCrashed).length,
    stoppedNodes: stage.nodes.filter(({ isStopping }) => isStopping).length,
  };
  return { digest: digest.digest("hex"), happened };
}

async function playRound(stage: Stage, faulty: { bus: boolean; clients: boolean }) {
  const { random, wait, visitors, living } = stage;
  const killAt = faulty.bus && random() < 0.5 ? Math.floor(random() * TURNS) : undefined;
  const stopAt = killAt === undefined && random() < 0.3 ? Math.floor(random() * TURNS) : undefined;
  for (let turn = 0; turn < TURNS; turn++) {
    play(stage);
    if (turn === killAt) killNode(stage);
    if (turn === stopAt) stopAnyNode(stage);
    if (faulty.bus && random() < 0.02) upsetBus(stage);
    if (faulty.clients && random() < 0.12) upsetVisitor(stage);
    if (faulty.bus) riskThoseInTransit(stage);
    if (random() < 0.4) continue;
    await wait(random() < 0.015 ? 3000 : random() * 40);
    runAbout(stage);
    checkAlways(stage);
  }
  heal(stage);
  const isStill = !faulty.clients && isAtRest(stage);
  await wait(BUS_RECOVERY_MS);
  if (isStill && !isAnyoneMoving(stage)) checkNodes(stage);

  await recover(stage);
  for (const node of living()) post(stage, node, true);
  await wait(1500);
  while (isAnyoneMoving(stage)) await recover(stage);
  checkAtRest(stage);
  for (const visitor of visitors) if (visitor.player) visitor.isAtRisk = visitor.account !== undefined;
  if (living().length < 3) await stage.addNode();
}

/** On a bus that fails, a player whose transfer is committed may be lost, and a resume may not find its node. */
function riskThoseInTransit({ visitors }: Stage) {
  for (const visitor of visitors.filter(({ protocol, home, route }) => protocol === "compact" && home !== route.node)) {
    visitor.isAtRisk = true;
    visitor.mayVanish.add(visitor.id);
  }
}
