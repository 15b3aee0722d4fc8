// Three nodes of a small game, and all that the simulation knows of them.

import { defineRecords } from "ninegrid";
import type { Connection } from "../../src/transport/connection";
import { cluster, type SimulatedNode } from "../support/cluster";
import { Orc } from "../support/game";
import { pickWith } from "../support/random";
import { kcpPort } from "./kcp";
import { Ledger } from "./ledger";
import type { Visitor } from "./visitors";

export const CELL = 16;
const spawn = { minX: 20, maxX: 40, minZ: 20, maxZ: 40 };
export const MAP = { minX: 0, maxX: 16 * CELL, minZ: 0, maxZ: 5 * CELL, cellX: CELL, cellZ: CELL, spawn };
export const NEARBY = 40;
/** Low enough to be reached, but only by a client that is flooded. */
export const LIMITS = { maxQueuedBytes: 48_000, maxTotalQueuedBytes: 64_000, resumeBytes: 32_000 };
export const ACCOUNTS = ["a", "b", "c", "d"];
export const Bank = defineRecords("banks", { initial: () => ({ gold: 0 }) })("town");

export type Stage = Awaited<ReturnType<typeof setStage>>;

export async function setStage(seed: number) {
  const ledger = new Ledger();
  function setUp(game) {
    const keep = (zone) => zone.spawn(Orc, { x: 32, z: 32 }, { state: { name: "keeper" } });
    game.onZoneSetup("cave", keep);
    game.onWorldSetup(() => keep(game.mainZone));
    ledger.listenTo(game);
  }
  const world = await cluster(3, setUp, {
    ...LIMITS,
    seed,
    world: MAP,
    maxNearbyRadius: NEARBY,
    maxPayloadBytes: 600,
    viewBytesPerSecond: seed % 2 ? 1024 : 32_000,
    kcpCongestionControl: seed % 3 === 0,
    chatBytesPerSecond: 16_000,
    keepAliveMs: 5000,
    resumeMs: 20_000,
    allowGuests: true,
    // A real token is checked on another thread, in real time.
    verify: async (account) => ({ account, claims: {} }),
  });
  const { nodes, random } = world;
  await world.settled(nodes[0].game.createZone("cave", { map: MAP }));
  const living = () => nodes.filter(({ isDead }) => !isDead);
  const kcpPorts = new Map<SimulatedNode, ReturnType<typeof kcpPort>>();
  let lastNumber = 0;
  return {
    ...world,
    ledger,
    living,
    visitors: [] as Visitor[],
    connections: [] as { node: SimulatedNode; connection: Connection }[],
    pick: pickWith(random),
    nextNumber: () => ++lastNumber,
    /** Most are near one end, where they meet. */
    spot: () => ({ x: Math.fround(random() ** 3 * MAP.maxX), z: Math.fround(random() * MAP.maxZ) }),
    everyone: () => living().flatMap(({ game }) => [...game.localPlayers(), ...game.localNpcs(Orc)]),
    kcpOf: (node: SimulatedNode) => kcpPorts.get(node) ?? kcpPorts.set(node, kcpPort(node)).get(node),
  };
}
