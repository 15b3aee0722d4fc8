import type { EntityRef } from "../../api/entities";
import type { Volume } from "../../api/level";
import type { Visibility } from "../../api/visibility";
import type { Cancel } from "../../base/clock";
import { messageOf } from "../../base/errors";
import { pause } from "../../base/eventually";
import { StartupError } from "../../base/startup-error";
import { CLAIM_RENEWAL_MS, retryDuringElection } from "../../bus/bus";
import { handleOf } from "../../game/entities/handles";
import type { Cluster, Reach, TriggerSink, ZonePlan } from "../../game/node/cluster";
import type { ZoneHandle } from "../../game/zones/zone";
import type { Answer } from "../../gen/ninegrid/cluster_pb";
import type { Tunnels } from "../../transport/tunnel/tunnels";
import type { Entity, EntityObserver, Message } from "../../world/entity";
import { blockOf } from "../ids";
import { SWEEP_MS } from "../peers";
import type { Placement } from "../placement/placement";
import { PublishedEntity } from "../published-entity";
import type { ClusterStorage } from "../storage";
import type { Transfers } from "../transfer/transfers";
import type { Membership } from "./membership";
import { buildNode, type NodeGame, type NodeOptions, type NodeParts } from "./node-parts";

const JOIN_POLL_MS: number = 25;
/** Time for the other nodes to answer the first heartbeat, and so list their id blocks. */
const DISCOVERY_MS: number = 250;

/** One node's membership of a cluster: what the game asks of its parts, and their start, periodic sweep and end. */
export class ClusterNode implements Membership {
  readonly node: number;
  readonly storage: ClusterStorage;
  readonly placement: Placement;
  readonly tunnels: Tunnels;
  readonly transfers: Transfers;
  private readonly parts: NodeParts;
  private renewAtMs: number = 0;
  private isRenewing: boolean = false;

  constructor(
    private readonly game: NodeGame,
    options: NodeOptions,
  ) {
    this.parts = buildNode(game, options, {
      leaseChanged: () => this.handleLeaseChange(),
      lostPeer: (node: number) => this.forget(node),
      lostIds: (block: number) => this.evict(block),
    });
    this.node = this.parts.exchange.node;
    this.storage = this.parts.storage;
    this.placement = this.parts.placement;
    this.tunnels = this.parts.tunnels;
    this.transfers = this.parts.transfers;
  }

  get otherNodes(): number[] {
    return this.parts.peers.nodes;
  }

  get nodeCount(): number {
    return this.parts.peers.count + 1;
  }

  get sectorCount(): number {
    return this.parts.sectors.count;
  }

  get mirrorCount(): number {
    return this.parts.mirrors.shownCount;
  }

  get gapCount(): number {
    return this.parts.mirrors.gapCount;
  }

  get isInTouch(): boolean {
    return this.parts.lease.term !== undefined;
  }

  get isStopping(): boolean {
    return this.placement.isStopping;
  }

  async join(): Promise<void> {
    const { lease, ids, ownership, directory, areas, owners } = this.parts;
    const { clock } = this.game;
    const isTemporary = (error: unknown): boolean => !(error instanceof StartupError);
    const retry = (step: () => Promise<void>): Promise<void> => retryDuringElection(clock, step, isTemporary);
    try {
      await retry(() => lease.start());
      await pause(DISCOVERY_MS, clock);
      await retry(() => ids.topUp());
      await retry(() => ownership.adoptOrphans());
    } catch (error) {
      throw error instanceof StartupError ? error : new StartupError(`cannot join the cluster: ${messageOf(error)}`);
    }
    this.sweep();
    while (!directory.isComplete || !areas.isComplete || !owners.isComplete) {
      await pause(JOIN_POLL_MS, clock);
      await ownership.adoptOrphans().catch((error: unknown) => isTemporary(error) || Promise.reject(error));
    }
    if (directory.failure) throw new StartupError(`cannot join the cluster: ${directory.failure}.`);
    this.placement.start();
  }

  declareDead(node: number): void {
    this.parts.peers.declareDead(node);
  }

  async handOver(): Promise<void> {
    await this.parts.handOver.run();
    await this.transfers.transferAll();
  }

  retire(): void {
    this.parts.handOver.close();
  }

  async leave(): Promise<void> {
    const { publisher, peers, exchange, directory, lease } = this.parts;
    const tunnelsClosed = this.tunnels.close();
    publisher.sendNow();
    peers.heartbeat(true);
    exchange.close();
    directory.close();
    await Promise.all([lease.release(), tunnelsClosed]);
  }

  nextId(): number {
    return this.parts.ids.next();
  }

  publish(entity: Entity): EntityObserver {
    const published = new PublishedEntity(entity, this.parts.publisher);
    published.changed();
    return published;
  }

  listen(reach: Reach): Cancel {
    return this.parts.router.listen(reach);
  }

  post(reach: Reach, message: Message, visibility?: Visibility): void {
    this.parts.router.post(reach, message, visibility);
  }

  postNearby(about: Entity, message: Message): void {
    this.parts.router.postNearby(about, message);
  }

  find(id: number): Promise<EntityRef | undefined> {
    return this.parts.finder.find(id);
  }

  findAccount(account: string): ReturnType<Cluster["findAccount"]> {
    return this.parts.finder.findAccount(account);
  }

  players(reach: Reach): Promise<EntityRef[]> {
    return this.parts.finder.players(reach);
  }

  headCounts(type: string): ReturnType<Cluster["headCounts"]> {
    return this.parts.finder.headCounts(type);
  }

  ownerOf(id: number): number | undefined {
    return this.game.population.find(id) ? undefined : this.parts.owners.ownerOf(id);
  }

  nodesOf(id: number): number[] {
    return this.parts.owners.nodesOf(id);
  }

  expectedIn(group: string): number[] {
    return this.parts.expectations.in({ group }).map(({ id }) => id);
  }

  askQueues(...args: Parameters<Cluster["askQueues"]>): ReturnType<Cluster["askQueues"]> {
    return this.parts.queueRpc.ask(...args);
  }

  kickAccount(account: string, reason: string): void {
    this.parts.router.kickAccount(account, reason);
  }

  createZone(plan: ZonePlan): Promise<ZoneHandle> {
    return this.parts.ownership.create(plan);
  }

  shareArea(zone: number, area: Volume, trigger?: TriggerSink): Cancel {
    return this.parts.areas.share(zone, area, trigger);
  }

  noteTransferInside(trigger: TriggerSink, player: EntityRef, isHere: boolean): void {
    this.parts.crossings.noteTransfer(trigger, player, isHere);
  }

  zoneDestroyed(zone: ZoneHandle): void {
    this.parts.ownership.destroyed(zone);
  }

  async zoneEmptyForMs(id: number): Promise<number> {
    const { answers, isComplete } = await this.parts.rpc.askAll({ case: "zone", value: id });
    return isComplete && this.isInTouch ? Math.min(...answers.map(({ emptyForMs }: Answer) => emptyForMs)) : 0;
  }

  private sweep(): void {
    const { exchange, peers, sectors, streams, feeds, regionSetUps, handOver, ownership, ids } = this.parts;
    const { clock, log } = this.game;
    clock.after(SWEEP_MS, () => this.sweep());
    exchange.sweep();
    peers.sweep();
    sectors.sweep();
    streams.sweep();
    feeds.sweep();
    this.placement.sweep();
    this.transfers.sweep();
    if (!this.isInTouch) return;
    const warn = (error: unknown): void =>
      log("warn", "could not keep up this node's claims", { detail: messageOf(error) });
    for (const job of [ownership.giveUpAbandoned(), ownership.adoptOrphans(), this.renewClaims(), ids.topUp()])
      job.catch(warn);
    if (!ownership.isClosing) this.storage.adoption.sweep().catch(warn);
    regionSetUps.sweep();
    handOver.sweep();
  }

  private async renewClaims(): Promise<void> {
    const { ids, owners, peers, ownership } = this.parts;
    const { clock, population, zones } = this.game;
    if (this.isRenewing || clock.now() < this.renewAtMs) return;
    this.isRenewing = true;
    try {
      const inUse = new Set([...population.all, ...zones.all].map(({ id }) => blockOf(id)));
      await ids.renew(inUse);
      const transferred = new Set(Array.from(owners.ownIds, blockOf)).difference(ids.blocks);
      await ids.keep([...transferred].filter((block: number) => !peers.hasBlock(block)));
      await ownership.renewClaims();
      this.renewAtMs = clock.now() + CLAIM_RENEWAL_MS;
    } finally {
      this.isRenewing = false;
    }
  }

  private handleLeaseChange(): void {
    const { log, zones } = this.game;
    this.parts.peers.heartbeat();
    this.renewAtMs = 0;
    if (this.isInTouch) return;
    log(
      "warn",
      "lost its lease: the bus was away, or this node stalled, for leaseMs. It gives up its set-up, and refuses logins",
    );
    zones.removeExpired();
  }

  private forget(node: number): void {
    const { sectors, publisher, peers, feeds, directory, areas, owners, exchange, rpc } = this.parts;
    for (const sector of sectors.all) sector.forget(node);
    publisher.setPeers(peers.nodes);
    feeds.forget(node);
    directory.forget(node);
    areas.forget(node);
    this.placement.forget(node);
    owners.forget(node);
    this.transfers.forget(node);
    exchange.forget(node);
    rpc.giveUpOn(node);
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
