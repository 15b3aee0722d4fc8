import { expect } from "bun:test";
import { seededEntropy } from "../support/entropy";
import { heal, killNode, upsetBus, upsetVisitor } from "./mishaps";
import { play, post, runAbout, SORTS } from "./play";
import { checkBounds, checkNothingIsLeft } from "./queues";
import { ACCOUNTS, Bank, type Stage, setStage } from "./stage";
import { checkClients, checkNodes } from "./views";

const TURNS = 300;
/** The documented 5 s, and time for what was done at the last moment to travel. */
const BUS_RECOVERY_MS = 5300;
const CLIENT_RECOVERY_MS = 90_000;
/** Whether the client that one is about had it coming is checked apart. */
const EXPECTED_WARNINGS =
  /lease|logged in again|claims|dropped a save|refused a client|kicked|stopped reading|(handshake|frame) timed out/;

/** Throws at the first rule that is broken. Returns a digest of every packet and log line, and what happened. */
export async function simulateWhole(seed: number) {
  using _ = seededEntropy(seed);
  const stage = await setStage(seed);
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
  for (const { route } of visitors)
    for (const { atMs, way, bytes } of route.path.packets) digest.update(`${atMs} ${way}`).update(bytes);
  const sum = (count) => visitors.reduce((total, visitor) => total + (count(visitor) ?? 0), 0);
  const happened = {
    trades,
    resumes: sum(({ comebacks }) => comebacks?.resumed),
    freshLogins: sum(({ comebacks }) => comebacks?.fresh),
    slowReaders: lines.filter(({ message }) => message.includes("stopped reading")).length,
    lostLeases: lines.filter(({ message }) => message.includes("lost its lease")).length,
    deadNodes: stage.nodes.length - stage.living().length,
  };
  return { digest: digest.digest("hex"), happened };
}

async function playRound(stage: Stage, faulty: { bus: boolean; clients: boolean }) {
  const { random, wait, visitors, living } = stage;
  const killAt = faulty.bus && random() < 0.5 ? Math.floor(random() * TURNS) : undefined;
  for (let turn = 0; turn < TURNS; turn++) {
    play(stage);
    if (turn === killAt) killNode(stage);
    if (faulty.bus && random() < 0.02) upsetBus(stage);
    if (faulty.clients && random() < 0.12) upsetVisitor(stage);
    if (random() < 0.4) continue;
    await wait(random() < 0.015 ? 3000 : random() * 40);
    runAbout(stage);
    checkBounds(stage);
  }
  heal(stage);
  const isStill = !faulty.clients && isAtRest(stage);
  await wait(BUS_RECOVERY_MS);
  if (isStill) checkNodes(stage);

  await recover(stage);
  for (const node of living()) post(stage, node, true);
  await wait(1500);
  checkNodes(stage);
  checkClients(stage);
  stage.ledger.check(new Set(visitors.flatMap(({ player }) => player?.id ?? [])));
  const harmed = visitors.flatMap(({ id, faults, hasEnded, isAtRisk }) =>
    [...faults, ...(hasEnded && !isAtRisk ? ["it was dropped"] : [])].map((fault) => `client ${id}: ${fault}`),
  );
  expect(harmed).toEqual([]);
  for (const visitor of visitors) if (visitor.player) visitor.isAtRisk = visitor.account !== undefined;
  if (living().length < 3) await stage.addNode();
}

/** Every client that is left has its player, and every player its client. */
function isAtRest({ visitors, living }: Stage) {
  const left = visitors.filter(({ hasEnded }) => !hasEnded);
  const players = living().flatMap(({ game }) => game.localPlayers());
  return players.length === left.length && left.every((each) => each.isConnected && !each.route.isCut && each.player);
}

/** Waits for all to have been at rest, with nothing held up, for long enough that the last news has arrived. */
async function recover(stage: Stage) {
  const { clock, wait, connections } = stage;
  const isFlowing = () => connections.every(({ node, connection }) => node.isDead || connection.queuedBytes < 100);
  const giveUpAtMs = clock.now() + CLIENT_RECOVERY_MS;
  for (let calmMs = 0; calmMs < 4000; calmMs = isAtRest(stage) && isFlowing() ? calmMs + 500 : 0) {
    expect(clock.now(), "every client is back or gone in time").toBeLessThan(giveUpAtMs);
    await wait(500);
    checkBounds(stage);
  }
}

/** Returns the number of trades. */
async function finish(stage: Stage) {
  const { visitors, living, settled, flaky, warnings } = stage;
  for (const visitor of visitors) visitor.quit();
  await recover(stage);
  checkNothingIsLeft(stage);
  for (const { engine } of living()) await settled(engine.stop());

  const { gold: taxes } = await living()[0].game.read(Bank);
  let gold = taxes;
  for (const account of ACCOUNTS)
    gold += JSON.parse((await flaky.inner.claim(account, "")).character?.json ?? "{}").gold ?? 100;
  expect(gold, "no gold is made or lost").toBe(100 * ACCOUNTS.length);
  expect(warnings().filter(({ message }) => !EXPECTED_WARNINGS.test(message))).toEqual([]);
  return taxes;
}
