// Waiting for things to settle, and what must hold when they have.

import { expect } from "bun:test";
import { Orc } from "../support/game";
import { checkBounds, checkClusterIsClean, checkNothingIsLeft } from "./queues";
import { ACCOUNTS, Bank, type Stage } from "./stage";
import { checkClients, checkNodes } from "./views";

const CLIENT_RECOVERY_MS = 90_000;
/** Longer than a node remembers a cut, or keeps a sector that it has left. */
const FORGETTING_MS = 11_000;
/** Whether the client that one is about had it coming is checked apart. */
const EXPECTED_WARNINGS = [
  /lease|claims|dropped a save|skipped ticks|a transfer failed|could not give up this node's zones/,
  /logged in again|refused a client|kicked|stopped reading|(handshake|frame) timed out/,
];

export function checkAlways(stage: Stage) {
  checkBounds(stage);
  stage.witness.checkOwners();
  expect(stage.witness.faults).toEqual([]);
}

export function checkAtRest(stage: Stage) {
  const { visitors, ledger, tells, witness } = stage;
  checkNodes(stage);
  checkClients(stage);
  witness.checkAtRest();
  for (const each of [ledger, tells]) each.check(new Set(visitors.flatMap(({ player }) => player?.id ?? [])));
  const harmed = visitors.flatMap(({ id, faults, hasEnded, isAtRisk }) =>
    [...faults, ...(hasEnded && !isAtRisk ? ["it was dropped"] : [])].map((fault) => `client ${id}: ${fault}`),
  );
  expect([...harmed, ...witness.faults]).toEqual([]);
}

/** Some player is on no node just now, or on one that has not finished with it. */
export function isAnyoneMoving({ living }: Stage) {
  const all = living().map(({ engine }) => engine.parts.cluster.transfers);
  return all.some(({ departures, arrivals }) => departures.count + arrivals.size !== 0);
}

/** Every client that is left has its player, and every player its client. */
export function isAtRest(stage: Stage) {
  const { visitors, living } = stage;
  if (isAnyoneMoving(stage) || living().some(({ isStopping }) => isStopping)) return false;
  const left = visitors.filter(({ hasEnded }) => !hasEnded);
  const players = living().flatMap(({ game }) => game.localPlayers());
  return (
    players.length === left.length &&
    left.every((each) => each.isConnected && each.isAnswered && !each.route.isCut && each.player)
  );
}

/** Waits for all to have been at rest, with nothing held up, for long enough that the last news has arrived. */
export async function recover(stage: Stage, calmForMs = 4000) {
  const { clock, wait, connections } = stage;
  const isFlowing = () => connections.every(({ node, connection }) => node.isDead || connection.queuedBytes < 100);
  const giveUpAtMs = clock.now() + CLIENT_RECOVERY_MS;
  for (let calmMs = 0; calmMs < calmForMs; calmMs = isAtRest(stage) && isFlowing() ? calmMs + 500 : 0) {
    expect(clock.now(), "every client is back or gone in time").toBeLessThan(giveUpAtMs);
    await wait(500);
    checkAlways(stage);
  }
}

/** Returns the number of trades. */
export async function finish(stage: Stage) {
  const { visitors, living, settled, flaky, warnings } = stage;
  for (const visitor of visitors) visitor.quit();
  await recover(stage, 1000);
  for (const { game } of living()) for (const orc of game.localNpcs(Orc)) orc.despawn();
  await stage.wait(FORGETTING_MS);
  checkNothingIsLeft(stage);
  checkClusterIsClean(stage);
  stage.witness.checkAtRest();
  await settled(Promise.all(living().map(({ engine }) => engine.stop())));
  expect(stage.witness.faults).toEqual([]);

  const { gold: taxes } = await living()[0].game.read(Bank);
  let gold = taxes;
  for (const account of ACCOUNTS)
    gold += JSON.parse((await flaky.inner.claim(account, "")).character?.json ?? "{}").gold ?? 100;
  expect(gold, "no gold is made or lost").toBe(100 * ACCOUNTS.length);
  expect(warnings().filter(({ message }) => !EXPECTED_WARNINGS.some((each) => each.test(message)))).toEqual([]);
  return taxes;
}
