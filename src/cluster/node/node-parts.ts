// Builds the parts of a node, and wires them to each other.

import { secretUint32 } from "../../base/random";
import type { Bus } from "../../bus/bus";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Beat } from "../../gen/ninegrid/cluster_pb";
import type { Siblings } from "../../players/siblings";
import { Tunnels } from "../../transport/tunnel/tunnels";
import { Crossings } from "../crossings";
import { Exchange, type ExchangeParts } from "../exchange";
import { Expectations } from "../expectations";
import { Feeds } from "../feeds";
import { Finder, type FinderParts } from "../finder";
import { IdAllocator } from "../ids";
import { MessageLog } from "../message-log";
import { MessageRouter } from "../message-router";
import type { Mirror, MirrorGame } from "../mirror";
import { Mirrors } from "../mirrors";
import { NodeLease } from "../node-lease";
import { Owners } from "../owners";
import { Peers } from "../peers";
import { Placement, type PlacementGame } from "../placement/placement";
import { Publisher } from "../publisher";
import { QueueRpc, type QueueRpcParts } from "../queue-rpc";
import { Rpc } from "../rpc";
import { Sectors } from "../sectors";
import { HandOver, type HandOverGame } from "../set-up/hand-over";
import { RegionSetUps, type RegionsGame } from "../set-up/region-set-ups";
import { ZoneClaims } from "../set-up/zone-claims";
import { type OwnershipGame, ZoneOwnership } from "../set-up/zone-ownership";
import { SharedAreas } from "../shared-areas";
import { ClusterStorage, type StorageGame } from "../storage";
import { Streams } from "../streams";
import { fingerprintOf, traitsOf } from "../traits";
import type { TransferGame } from "../transfer/parts";
import { Transfers } from "../transfer/transfers";
import { TunnelCarrier } from "../tunnel-carrier";
import { type DirectoryGame, ZoneDirectory } from "../zone-directory";

export type NodeGame = QueueRpcParts &
  ExchangeParts &
  OwnershipGame &
  FinderParts &
  MirrorGame &
  DirectoryGame &
  StorageGame &
  TransferGame &
  RegionsGame &
  HandOverGame &
  PlacementGame;

export interface NodeOptions {
  readonly bus: Bus;
  readonly storeIdentity: string;
  readonly siblings: Siblings | undefined;
}

/** What concerns the whole node, and not one part. */
export interface NodeEvents {
  leaseChanged(): void;
  lostPeer(node: number): void;
  lostIds(block: number): void;
}

export interface NodeParts {
  readonly exchange: Exchange;
  readonly lease: NodeLease;
  readonly peers: Peers;
  readonly rpc: Rpc;
  readonly directory: ZoneDirectory;
  readonly placement: Placement;
  readonly mirrors: Mirrors;
  readonly sectors: Sectors;
  readonly streams: Streams;
  readonly publisher: Publisher;
  readonly ids: IdAllocator;
  readonly owners: Owners;
  readonly router: MessageRouter;
  readonly expectations: Expectations;
  readonly feeds: Feeds;
  readonly finder: Finder;
  readonly crossings: Crossings;
  readonly areas: SharedAreas;
  readonly transfers: Transfers;
  readonly tunnels: Tunnels;
  readonly queueRpc: QueueRpc;
  readonly storage: ClusterStorage;
  readonly regionSetUps: RegionSetUps;
  readonly ownership: ZoneOwnership;
  readonly handOver: HandOver;
}

/** A callback may name a part that is built after it, since none is called before the node joins. */
export function buildNode(game: NodeGame, options: NodeOptions, events: NodeEvents): NodeParts {
  const { settings, clock, zones } = game;
  const { bus, storeIdentity, siblings } = options;
  const node = secretUint32();
  const traits = traitsOf(settings, zones.main.plan, storeIdentity);

  // Who is in the cluster, and which zones it has.
  const exchange = new Exchange(node, bus, `${settings.clusterName}.${fingerprintOf(traits)}`, game);
  const lease = new NodeLease(node, bus, clock, events.leaseChanged);
  const peers: Peers = new Peers(exchange, {
    describeSelf: () => ({
      term: lease.term?.name,
      idBlocks: [...ids.blocks],
      zonesVersion: directory.version,
      areasVersion: areas.version,
      ownersVersion: owners.version,
      placementVersion: placement.statusVersion,
    }),
    heard: (from: number, beat: Beat): void => {
      publisher.setPeers(peers.nodes);
      directory.compare(from, beat);
      areas.compare(from, beat);
      owners.compare(from, beat);
      placement.heard(from, beat);
    },
    mayHaveMissed: () => sectors.all.forEach((sector) => void sector.announceSoon()),
    lost: events.lostPeer,
  });
  const rpc = new Rpc(exchange, peers, clock);
  const directory: ZoneDirectory = new ZoneDirectory(game, exchange, rpc, lease, (zone: ZoneHandle): void => {
    areas.addZone(zone);
    feeds.showEarly();
    if (placement.isLarge(zone)) regionSetUps.sweep();
  });
  const placement = new Placement(game, { exchange, lease, directory });

  // Entities and their messages.
  const mirrors: Mirrors = new Mirrors({
    game,
    hasOwner: (id: number) => owners.ownerOf(id) !== undefined,
    kick: (id: number, reason: string) => router.kick(id, reason),
    tell: (id: number, type: string, body: Uint8Array) => router.tell(id, type, body),
    refresh: ({ id }: Mirror) => void finder.find(id).catch((): void => {}),
  });
  const sectors = new Sectors(exchange, settings.maxNearbyRadius);
  const streams = new Streams(exchange, clock);
  const publisher = new Publisher(sectors, streams, clock, 1000 / settings.tickRate);
  exchange.on("wantsWhole", (_: boolean, from: number) => publisher.sendWhole(from, game.population.all));
  const ids: IdAllocator = new IdAllocator(String(node), bus.claims, settings.maxNpcs + settings.maxConnections, {
    isAnnounced: (block: number) => peers.hasBlock(block) || owners.listedBlocks.has(block),
    changed: () => peers.heartbeat(),
    lost: events.lostIds,
  });
  const isOwnBlock = (block: number): boolean => ids.blocks.has(block);
  const owners = new Owners({ exchange, peers, rpc, publisher, clock, isOwnBlock });
  const messageLog = new MessageLog(clock);
  const router = new MessageRouter({ game, exchange, peers, publisher, mirrors, owners, messageLog });
  const expectations = new Expectations({ sectors, router, messageLog });
  const feeds = new Feeds({ mirrors, zones, incidents: game.incidents, messages: router }, exchange, clock);
  const finder = new Finder(game, rpc, owners, mirrors, expectations);
  const crossings = new Crossings(exchange, finder, mirrors);
  const areas = new SharedAreas(zones, exchange, rpc, crossings);

  // Players' sessions, queues and accounts.
  const common = { node, exchange, rpc, peers, lease, directory, placement, publisher };
  const transfers = new Transfers({ ...common, game, mirrors, crossings, owners, expectations, messageLog });
  const tunnels = new Tunnels(new TunnelCarrier(exchange, peers, lease, siblings), game);
  const queueRpc = new QueueRpc(game, rpc, finder);
  const storage = new ClusterStorage(game, { rpc, peers, lease, directory, owners, expectations });

  // Who runs each set-up.
  const claims = new ZoneClaims(bus.claims, lease, traits, clock, (term: string) => peers.declareOver(term));
  const regionSetUps = new RegionSetUps(game, { ...common, claims: bus.claims });
  const ownership = new ZoneOwnership({ ...common, game, claims, regionSetUps });
  const handOver = new HandOver(game, { ...common, ownership, regionSetUps, adoption: storage.adoption });
  rpc.answer("zone", (id: number) => ({ emptyForMs: zones.withId(id)?.emptyForMs ?? Number.POSITIVE_INFINITY }));

  return {
    ...common,
    ...{ mirrors, sectors, streams, ids, owners, router, expectations, feeds, finder, crossings, areas },
    ...{ transfers, tunnels, queueRpc, storage, regionSetUps, ownership, handOver },
  };
}
