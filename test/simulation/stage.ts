// Three nodes of a small game, and all that the simulation knows of them.

import { BytesValueSchema } from "@bufbuild/protobuf/wkt";
import { defineRecords } from "ninegrid";
import type { Connection } from "../../src/transport/connection";
import { AnswerSchema, AskSchema } from "../fixtures/gen/spells_pb";
import { cluster, type SimulatedNode } from "../support/cluster";
import { Orc } from "../support/game";
import { pickWith } from "../support/random";
import { withDetours } from "./detours";
import { Host } from "./host";
import { kcpPort } from "./kcp";
import { Ledger, UP } from "./ledger";
import { MAP, NEARBY } from "./map";
import { Steps } from "./steps";
import type { Visitor } from "./visitors";
import { Witness } from "./witness";

/** Low enough to be reached, but only by a client that is flooded. */
export const LIMITS = { maxQueuedBytes: 48_000, maxTotalQueuedBytes: 64_000, resumeBytes: 32_000 };
export const ACCOUNTS = ["a", "b", "c", "d"];
export const Bank = defineRecords("banks", { initial: () => ({ gold: 0 }) })("town");
const DETOURS_MS = [0, 0, 0, 8, 40];
const SKEWS_MS = [0, 0, 3, 700, 3_600_000];

export type Stage = Awaited<ReturnType<typeof setStage>>;
export type Node = Stage["nodes"][number];

export async function setStage(seed: number, { hasTransfers = false, joinsPinned = false, ...settings } = {}) {
  const [ledger, tells, steps] = [new Ledger(), new Ledger(), new Steps()];
  const witness: Witness = new Witness(() => stage);
  function setUp(game, index: number) {
    const keep = (zone) => zone.spawn(Orc, { x: 32, z: 32 }, { state: { name: "keeper" } });
    game.onZoneSetup("cave", keep);
    game.onWorldSetup(() => keep(game.mainZone));
    game.onJoin((player) => void Object.assign(player, { isPinned: joinsPinned }));
    witness.listenTo(game, index, hasTransfers);
    function hearUp(player, body: Uint8Array) {
      witness.handle(player, index);
      ledger.hearUp(player.id, body);
    }
    game.on(UP, hearUp);
    game.onRequest(AskSchema, AnswerSchema, (player, { question }) => {
      hearUp(player, Uint8Array.fromHex(question));
      return witness.sometime(game, () => ({ text: question }));
    });
    game.onTold(BytesValueSchema, (player, { value }) => {
      witness.tell(player, index);
      tells.hear(player.id, value);
    });
  }
  const world = await cluster(0, setUp, {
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
    hasUrls: hasTransfers,
    // A real token is checked on another thread, in real time.
    verify: async (account) => ({ account, claims: {} }),
    ...settings,
  });
  const { random, clock } = world;
  const pick = pickWith(random);
  const nodes = world.nodes as (SimulatedNode & { host: Host; hasCrashed: boolean; isStopping: boolean })[];

  async function addNode() {
    const host = new Host(clock, pick(SKEWS_MS));
    const node = Object.assign(await world.addNode({}, { clock: host }), {
      host,
      hasCrashed: false,
      isStopping: false,
      /** By sender. Raising one keeps its messages in order. */
      detoursMs: new Map<number, number>(),
    });
    const { exchange } = node.engine.parts.cluster.parts;
    const receive = host.gate(exchange.receive.bind(exchange));
    const detourFrom = (sender: number) => node.detoursMs.getOrInsertComputed(sender, () => pick(DETOURS_MS));
    exchange.receive = hasTransfers ? withDetours(receive, clock, detourFrom) : receive;
    steps.watchBus(node);
    witness.watchYard(node, nodes.indexOf(node));
    return node;
  }

  const living = () => nodes.filter(({ isDead }) => !isDead);
  const kcpPorts = new Map<SimulatedNode, ReturnType<typeof kcpPort>>();
  let lastNumber = 0;
  const stage = {
    ...world,
    nodes,
    addNode,
    ledger,
    tells,
    steps,
    witness,
    living,
    /** Those that a balancer would send clients to. */
    serving: () => living().filter(({ isStopping }) => !isStopping),
    visitors: [] as Visitor[],
    connections: [] as { node: SimulatedNode; connection: Connection }[],
    pick,
    nextNumber: () => ++lastNumber,
    /** Most are near one end, where they meet. */
    spot: () => ({ x: Math.fround(random() ** 3 * MAP.maxX), z: Math.fround(random() * MAP.maxZ) }),
    everyone: () => living().flatMap(({ game }) => [...game.localPlayers(), ...game.localNpcs(Orc)]),
    kcpOf: (node: SimulatedNode) => kcpPorts.get(node) ?? kcpPorts.set(node, kcpPort(node)).get(node),
  };
  while (nodes.length < 3) await addNode();
  await world.settled(nodes[0].game.createZone("cave", { map: MAP }));
  return stage;
}
