import type { EntityRef } from "../../api/entities";
import type { Volume } from "../../api/level";
import type { Visibility } from "../../api/visibility";
import type { Cancel } from "../../base/clock";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import { secretUint32 } from "../../base/random";
import { StartupError } from "../../base/startup-error";
import { type Bus, CLAIM_RENEWAL_MS, retryDuringElection } from "../../bus/bus";
import { handleOf } from "../../game/entities/handles";
import type { Cluster, Reach, TriggerSink, ZonePlan } from "../../game/node/cluster";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Answer, Beat } from "../../gen/ninegrid/cluster_pb";
import type { Siblings } from "../../players/siblings";
import { Tunnels } from "../../transport/tunnel/tunnels";
import type { Entity, EntityObserver, Message } from "../../world/entity";
import { Crossings } from "../crossings";
import { Exchange, type ExchangeParts } from "../exchange";
import { Expectations } from "../expectations";
import { Feeds } from "../feeds";
import { Finder, type FinderParts } from "../finder";
import { blockOf, IdAllocator } from "../ids";
import { MessageLog } from "../message-log";
import { MessageRouter } from "../message-router";
import type { Mirror, MirrorGame } from "../mirror";
import { Mirrors } from "../mirrors";
import { NodeLease } from "../node-lease";
import { Owners } from "../owners";
import { Peers, SWEEP_MS } from "../peers";
import { Placement, type PlacementGame } from "../placement/placement";
import { PublishedEntity } from "../published-entity";
import { Publisher } from "../publisher";
import { QueueRpc, type QueueRpcParts } from "../queue-rpc";
import { Regions } from "../regions";
import { Rpc } from "../rpc";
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
import type { Membership } from "./membership";

const JOIN_POLL_MS: number = 25;
/** Time for the other nodes to answer the first heartbeat, and so list their id blocks. */
const DISCOVERY_MS: number = 250;

type NodeGame = QueueRpcParts &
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

/** One node's membership of a cluster. It builds the parts, and runs their periodic sweep. */
export class ClusterNode implements Membership {
  readonly node: number;
  readonly storage: ClusterStorage;
  readonly placement: Placement;
  readonly tunnels: Tunnels;
  readonly transfers: Transfers;
  private readonly owners: Owners;
  private readonly expectations: Expectations;
  private readonly crossings: Crossings;
  private readonly mirrors: Mirrors;
  private readonly regions: Regions;
  private readonly streams: Streams;
  private readonly feeds: Feeds;
  private readonly publisher: Publisher;
  private readonly exchange: Exchange;
  private readonly peers: Peers;
  private readonly lease: NodeLease;
  private readonly ids: IdAllocator;
  private readonly rpc: Rpc;
  private readonly router: MessageRouter;
  private readonly finder: Finder;
  private readonly queueRpc: QueueRpc;
  private readonly directory: ZoneDirectory;
  private readonly areas: SharedAreas;
  private readonly ownership: ZoneOwnership;
  private readonly regionSetUps: RegionSetUps;
  private readonly handing: HandOver;
  private renewAtMs: number = 0;
  private isRenewing: boolean = false;

  constructor(
    private readonly game: NodeGame,
    bus: Bus,
    storeIdentity: string,
    siblings: Siblings | undefined,
  ) {
    const { settings, clock, zones } = game;
    const node = secretUint32();
    const traits = traitsOf(settings, zones.main.plan, storeIdentity);
    const exchange = new Exchange(node, bus, `${settings.clusterName}.${fingerprintOf(traits)}`, game);
    const lease = new NodeLease(node, bus, clock, () => this.handleLeaseChange());
    const peers = new Peers(exchange, {
      describeSelf: () => ({
        term: lease.term?.name,
        idBlocks: [...this.ids.blocks],
        zonesVersion: directory.version,
        areasVersion: this.areas.version,
        ownersVersion: this.owners.version,
        placementVersion: this.placement.statusVersion,
      }),
      heard: (from: number, beat: Beat) => {
        this.publisher.setPeers(peers.nodes);
        directory.compare(from, beat);
        this.areas.compare(from, beat);
        this.owners.compare(from, beat);
        this.placement.heard(from, beat);
      },
      mayHaveMissed: () => this.regions.all.forEach((region) => void region.announceSoon()),
      lost: (from: number) => this.forget(from),
    });
    const rpc = new Rpc(exchange, peers, clock);
    const directory = new ZoneDirectory(game, exchange, rpc, lease, (zone: ZoneHandle): void => {
      this.areas.addZone(zone);
      this.feeds.showEarly();
      if (this.placement.isLarge(zone)) this.regionSetUps.sweep();
    });
    this.placement = new Placement(game, { exchange, lease, directory });
    const mirrors = new Mirrors({
      game,
      hasOwner: (id: number) => this.owners.ownerOf(id) !== undefined,
      kick: (id: number, reason: string) => this.router.kick(id, reason),
      tell: (id: number, type: string, body: Uint8Array) => this.router.tell(id, type, body),
      refresh: ({ id }: Mirror) => void this.find(id).catch((): void => {}),
    });
    this.regions = new Regions(exchange, settings.maxNearbyRadius);
    this.streams = new Streams(exchange, clock);
    this.publisher = new Publisher(this.regions, this.streams, clock, 1000 / settings.tickRate);
    exchange.on("wantsWhole", (_: boolean, from: number) => this.publisher.sendWhole(from, game.population.all));
    this.ids = new IdAllocator(String(node), bus.claims, settings.maxNpcs + settings.maxConnections, {
      isAnnounced: (block: number) => peers.hasBlock(block) || this.owners.listedBlocks.has(block),
      changed: () => peers.heartbeat(),
      lost: (block: number) => this.evict(block),
    });
    const { publisher, placement } = this;
    const isOwnBlock = (block: number): boolean => this.ids.blocks.has(block);
    const owners = new Owners({ exchange, peers, rpc, publisher, clock, isOwnBlock });
    const messageLog = new MessageLog(clock);
    this.router = new MessageRouter({ game, exchange, peers, publisher, mirrors, owners, messageLog });
    const expectations = new Expectations({ regions: this.regions, router: this.router, messageLog });
    this.feeds = new Feeds({ mirrors, zones, incidents: game.incidents, messages: this.router }, exchange, clock);
    this.finder = new Finder(game, rpc, owners, mirrors, expectations);
    const crossings = new Crossings(exchange, this.finder, mirrors);
    this.areas = new SharedAreas(zones, exchange, rpc, crossings);
    const shared = { game, exchange, rpc, peers, lease, placement, publisher, mirrors, crossings };
    this.transfers = new Transfers({ ...shared, owners, expectations, messageLog });
    this.tunnels = new Tunnels(new TunnelCarrier(exchange, peers, lease, siblings), game);
    this.queueRpc = new QueueRpc(game, rpc, this.finder);
    this.storage = new ClusterStorage(game, { rpc, peers, lease, directory, owners, expectations });
    const claims = new ZoneClaims(bus.claims, lease, traits, clock, (term: string) => peers.declareOver(term));
    const setUpParts = { node, exchange, lease, peers, rpc, directory, placement, publisher };
    const regionSetUps = new RegionSetUps(game, { ...setUpParts, claims: bus.claims });
    const ownership = new ZoneOwnership({ ...setUpParts, game, claims, regionSetUps });
    this.handing = new HandOver(game, { ...setUpParts, ownership, regionSetUps, adoption: this.storage.adoption });
    this.regionSetUps = regionSetUps;
    this.ownership = ownership;
    rpc.answer("zone", (id: number) => ({ emptyForMs: zones.withId(id)?.emptyForMs ?? Number.POSITIVE_INFINITY }));
    this.node = node;
    this.exchange = exchange;
    this.lease = lease;
    this.peers = peers;
    this.rpc = rpc;
    this.directory = directory;
    this.mirrors = mirrors;
    this.owners = owners;
    this.crossings = crossings;
    this.expectations = expectations;
  }

  get otherNodes(): number[] {
    return this.peers.nodes;
  }

  get nodeCount(): number {
    return this.peers.count + 1;
  }

  get regionCount(): number {
    return this.regions.count;
  }

  get mirrorCount(): number {
    return this.mirrors.shownCount;
  }

  get gapCount(): number {
    return this.mirrors.gapCount;
  }

  get isInTouch(): boolean {
    return this.lease.term !== undefined;
  }

  get isStopping(): boolean {
    return this.placement.isStopping;
  }

  async join(): Promise<void> {
    const { clock } = this.game;
    const isTemporary = (error: unknown): boolean => !(error instanceof StartupError);
    const retry = (step: () => Promise<void>): Promise<void> => retryDuringElection(clock, step, isTemporary);
    try {
      await retry(() => this.lease.start());
      await pause(DISCOVERY_MS, clock);
      await retry(() => this.ids.topUp());
      await retry(() => this.ownership.adoptOrphans());
    } catch (error) {
      throw error instanceof StartupError ? error : new StartupError(`cannot join the cluster: ${messageOf(error)}`);
    }
    this.sweep();
    while (!this.directory.isComplete || !this.areas.isComplete || !this.owners.isComplete) {
      await pause(JOIN_POLL_MS, clock);
      await this.ownership.adoptOrphans().catch((error: unknown) => isTemporary(error) || Promise.reject(error));
    }
    if (this.directory.failure) throw new StartupError(`cannot join the cluster: ${this.directory.failure}.`);
    this.placement.start();
  }

  declareDead(node: number): void {
    this.peers.declareDead(node);
  }

  async handOver(): Promise<void> {
    await this.handing.run();
    await this.transfers.transferAll();
  }

  retire(): void {
    this.handing.close();
  }

  async leave(): Promise<void> {
    const tunnelsClosed = this.tunnels.close();
    this.publisher.sendNow();
    this.peers.heartbeat(true);
    this.exchange.close();
    this.directory.close();
    await Promise.all([this.lease.release(), tunnelsClosed]);
  }

  nextId(): number {
    return this.ids.next();
  }

  publish(entity: Entity): EntityObserver {
    const published = new PublishedEntity(entity, this.publisher);
    published.changed();
    return published;
  }

  listen(reach: Reach): Cancel {
    return this.router.listen(reach);
  }

  post(reach: Reach, message: Message, visibility?: Visibility): void {
    this.router.post(reach, message, visibility);
  }

  postNearby(about: Entity, message: Message): void {
    this.router.postNearby(about, message);
  }

  find(id: number): Promise<EntityRef | undefined> {
    return this.finder.find(id);
  }

  findAccount(account: string): ReturnType<Cluster["findAccount"]> {
    return this.finder.findAccount(account);
  }

  players(reach: Reach): Promise<EntityRef[]> {
    return this.finder.players(reach);
  }

  headCounts(type: string): ReturnType<Cluster["headCounts"]> {
    return this.finder.headCounts(type);
  }

  ownerOf(id: number): number | undefined {
    return this.game.population.find(id) ? undefined : this.owners.ownerOf(id);
  }

  nodesOf(id: number): number[] {
    return this.owners.nodesOf(id);
  }

  expectedIn(group: string): number[] {
    return this.expectations.in({ group }).map(({ id }) => id);
  }

  askQueues(...args: Parameters<Cluster["askQueues"]>): ReturnType<Cluster["askQueues"]> {
    return this.queueRpc.ask(...args);
  }

  kickAccount(account: string, reason: string): void {
    this.router.kickAccount(account, reason);
  }

  createZone(plan: ZonePlan): Promise<ZoneHandle> {
    return this.ownership.create(plan);
  }

  shareArea(zone: number, area: Volume, trigger?: TriggerSink): Cancel {
    return this.areas.share(zone, area, trigger);
  }

  noteTransferInside(trigger: TriggerSink, player: EntityRef, isHere: boolean): void {
    this.crossings.noteTransfer(trigger, player, isHere);
  }

  zoneDestroyed(zone: ZoneHandle): void {
    this.ownership.destroyed(zone);
  }

  async zoneEmptyForMs(id: number): Promise<number> {
    const { answers, isComplete } = await this.rpc.askAll({ case: "zone", value: id });
    return isComplete && this.isInTouch ? Math.min(...answers.map(({ emptyForMs }: Answer) => emptyForMs)) : 0;
  }

  private sweep(): void {
    const { clock, log } = this.game;
    const { ownership, ids } = this;
    clock.after(SWEEP_MS, () => this.sweep());
    this.exchange.sweep();
    this.peers.sweep();
    this.regions.sweep();
    this.streams.sweep();
    this.feeds.sweep();
    this.placement.sweep();
    this.transfers.sweep();
    if (!this.isInTouch) return;
    const warn = (error: unknown): void =>
      log("warn", "could not keep up this node's claims", { detail: messageOf(error) });
    for (const job of [ownership.giveUpAbandoned(), ownership.adoptOrphans(), this.renewClaims(), ids.topUp()])
      job.catch(warn);
    if (!ownership.isClosing) this.storage.adoption.sweep().catch(warn);
    this.regionSetUps.sweep();
    this.handing.sweep();
  }

  private async renewClaims(): Promise<void> {
    const { clock, population, zones } = this.game;
    if (this.isRenewing || clock.now() < this.renewAtMs) return;
    this.isRenewing = true;
    try {
      const inUse = new Set([...population.all, ...zones.all].map(({ id }) => blockOf(id)));
      await this.ids.renew(inUse);
      const transferred = new Set(Array.from(this.owners.ownIds, blockOf)).difference(this.ids.blocks);
      await this.ids.keep([...transferred].filter((block: number) => !this.peers.hasBlock(block)));
      await this.ownership.renewClaims();
      this.renewAtMs = clock.now() + CLAIM_RENEWAL_MS;
    } finally {
      this.isRenewing = false;
    }
  }

  private handleLeaseChange(): void {
    const { log, zones } = this.game;
    this.peers.heartbeat();
    this.renewAtMs = 0;
    if (this.isInTouch) return;
    log(
      "warn",
      "lost its lease: the bus was away, or this node stalled, for leaseMs. It gives up its set-up, and refuses logins",
    );
    zones.removeExpired();
  }

  private forget(node: number): void {
    for (const region of this.regions.all) region.forget(node);
    this.publisher.setPeers(this.peers.nodes);
    this.feeds.forget(node);
    this.directory.forget(node);
    this.areas.forget(node);
    this.placement.forget(node);
    this.owners.forget(node);
    this.transfers.forget(node);
    this.exchange.forget(node);
    this.rpc.giveUpOn(node);
  }

  private evict(block: number): void {
    const { log, population } = this.game;
    log("error", "another node has taken some of this node's ids, so their entities must go");
    for (const entity of population.all) {
      const handle = handleOf(entity);
      if (blockOf(handle.id) !== block) continue;
      if (handle.isPlayer)
        handle.session.end({ reason: "unavailable", message: "The server lost touch for too long. Join again." });
      else handle.unload();
    }
  }
}
