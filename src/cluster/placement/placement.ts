import { isInside } from "../../api/geometry";
import type { Area } from "../../api/map";
import type { Point } from "../../api/position";
import type { Log } from "../../base/log";
import type { ZoneHandle } from "../../game/zones/zone";
import { MAIN_ZONE_ID } from "../../game/zones/zones";
import type { Beat } from "../../gen/ninegrid/cluster_pb";
import type { Exchange } from "../exchange";
import { type NodeLease, nodeOfTerm } from "../node-lease";
import type { ZoneDirectory } from "../zone-directory";
import { Advice } from "./advice";
import { areasOf, centreOf, nearestTo, type RegionPlan, regionsOf, withMargin } from "./geometry";
import {
  type Machine,
  type Member,
  machineForZone,
  machineKeyOf,
  machinesOf,
  nodeForRegion,
  preferring,
  type SeatedMachine,
  type ZoneKey,
} from "./machines";
import { OwnStatus, type StatusGame } from "./own-status";
import { Roster } from "./roster";

export type { Machine, RegionPlan };

/** How many more instances a machine runs than another, for each worker, before it passes new ones on. Each costs its players a transfer. */
const SPARE_INSTANCES: number = 4;

export interface PlacementGame extends StatusGame {
  readonly log: Log;
  /** Resolves when this node's ports are open. Undefined if it has none to wait for. */
  readonly listening: Promise<void> | undefined;
}

interface PlacementParts {
  readonly exchange: Exchange;
  readonly lease: NodeLease;
  readonly directory: ZoneDirectory;
}

/** A machine's share of a zone. */
export interface Share {
  readonly machine: SeatedMachine;
  readonly area: Area;
}

interface Layout {
  readonly shares: readonly Share[];
  /** The shares of the other machines that take players. */
  readonly open: readonly Share[];
  /** This machine's area, with its margin. */
  readonly home: Area | undefined;
}

/** Says which machine serves each place. Every node works out the same answer from the nodes' statuses. */
export class Placement {
  /** This node's machine, if it has a publicUrl. */
  readonly own: Machine | undefined;
  /** Rises when the nodes that it works from, or their areas, change. */
  version: number = 0;
  private readonly key: string;
  private readonly status: OwnStatus;
  private readonly roster: Roster;
  private readonly advice: Advice;
  private readonly regionLists: WeakMap<ZoneHandle, readonly RegionPlan[]> = new WeakMap();
  private layouts: WeakMap<ZoneHandle, Layout> = new WeakMap();
  private machines: readonly SeatedMachine[] = [];
  private isReady: boolean = false;
  private hasStopped: boolean = false;

  constructor(
    private readonly game: PlacementGame,
    private readonly parts: PlacementParts,
  ) {
    this.status = new OwnStatus(game, parts.exchange.node);
    this.roster = new Roster(parts.exchange, () => this.update());
    this.advice = new Advice(game, this.status);
    const { identity } = this.status;
    this.key = machineKeyOf(identity);
    this.own = identity.urls.length > 0 ? { urls: identity.urls } : undefined;
  }

  /** It is announced at once, and every node then leaves this one out. */
  get isStopping(): boolean {
    return this.hasStopped;
  }

  set isStopping(isStopping: boolean) {
    this.hasStopped = isStopping;
    this.update();
  }

  /** False while this node is cut off, or may lack some node that the others count. Its answers are then its own alone. */
  get isInformed(): boolean {
    return this.parts.lease.knowsPeers && this.roster.isComplete;
  }

  /** Nothing shows that there is, or is meant to be, another machine. */
  get isAlone(): boolean {
    return this.own === undefined && this.machines.every((machine: SeatedMachine) => this.isOwn(machine));
  }

  /** How many times another node has dropped out without saying that it was stopping. */
  get lossCount(): number {
    return this.roster.lossCount;
  }

  /** For this node's heartbeat. */
  get statusVersion(): number {
    return this.roster.version;
  }

  /**
   * Where a player of this node should go, or undefined to stay. One that has just joined or jumped gets no margin.
   * A stopping node's players must go somewhere, so the machines that one has failed to reach come last.
   */
  targetOf(
    zone: ZoneHandle,
    position: Point,
    hasJumped: boolean = false,
    hasFailed: (machine: Machine) => boolean = () => false,
  ): Machine | undefined {
    if (!this.isInformed || !this.game.hooks.transfers) return undefined;
    if (this.hasStopped) return this.targetAtStop(zone, position, hasFailed);
    // A node that can get no players would only empty itself onto the others.
    if (!this.isReady || !this.status.wantsPlayers) return undefined;
    const home = this.isLarge(zone) && !hasJumped ? this.layoutOf(zone).home : undefined;
    if (home && isInside(home, position)) return undefined;
    const machine = nearestTo(position, this.sharesOf(zone))?.machine;
    return machine && this.isOpen(machine) ? machine : undefined;
  }

  /**
   * A large zone is shared among the machines. Any other is an instance, which one machine runs. All their games must
   * cut it into regions, or during an update two machines would send a player to each other.
   */
  isLarge({ id, type }: ZoneKey): boolean {
    const hasRegions = ({ regionTypes }: SeatedMachine): boolean => regionTypes.includes(type);
    return id === MAIN_ZONE_ID || (this.game.hooks.regionSetup.has(type) && this.machines.every(hasRegions));
  }

  /** The fixed regions of a large zone, the same on every node whatever the nodes are. */
  regionsOf(zone: ZoneHandle): readonly RegionPlan[] {
    return this.regionLists.getOrInsertComputed(zone, () => regionsOf(zone.map));
  }

  /** The node that should run a region's set-up. While no node is ready, it is this one. */
  nodeOf(zone: ZoneHandle, region: number): number {
    const { area } = this.regionsOf(zone)[region] ?? { area: zone.map };
    const able = preferring(this.layoutOf(zone).shares, ({ machine }: Share) =>
      machine.regionTypes.includes(zone.type),
    );
    const share = nearestTo(centreOf(area), able);
    return (share && nodeForRegion(share.machine, region)) ?? this.parts.exchange.node;
  }

  /** The node that should take over an instance whose owner stops: one on the machine that its players go to. */
  heirOf(zone: ZoneKey): number | undefined {
    const machine = machineForZone(this.machines, zone);
    return machine && nodeForRegion(machine, zone.id);
  }

  /**
   * The node that should create a zone in place of this one, if this machine has more than its share of them. A lobby is
   * one machine's, and its matches must not all be. `pendingCount` is how many this node is setting up already.
   */
  relieverFor(zone: ZoneKey, pendingCount: number): number | undefined {
    const [own, other] = [this.machineOf(this.parts.exchange.node), machineForZone(this.machines, zone)];
    if (!own || !other || !this.isInformed || !this.status.wantsPlayers || !this.isOpen(other)) return undefined;
    const lead = (this.instanceCountOf(own) + pendingCount) / own.weight - this.instanceCountOf(other) / other.weight;
    return lead >= SPARE_INSTANCES ? nodeForRegion(other, zone.id) : undefined;
  }

  /** Each machine's area of a large zone, or the whole of an instance for the machine that runs it. */
  sharesOf(zone: ZoneHandle): readonly Share[] {
    if (this.isLarge(zone)) return this.layoutOf(zone).shares;
    const machine = this.ownerOf(zone);
    return machine ? [{ machine, area: zone.map }] : [];
  }

  /** Whether a node is ready, holds its lease and is not stopping. */
  includes(node: number): boolean {
    return this.machineOf(node) !== undefined;
  }

  isOwn({ key }: SeatedMachine): boolean {
    return key === this.key;
  }

  /** This node has joined. It enters the placement once it listens too. */
  start(): void {
    const enter = (): void => {
      this.isReady = true;
      this.advice.start();
      this.update();
    };
    if (this.game.listening) void this.game.listening.then(enter);
    else enter();
  }

  heard(node: number, beat: Beat): void {
    this.roster.heard(node, beat);
  }

  forget(node: number): void {
    this.roster.forget(node);
  }

  sweep(): void {
    this.roster.sweep();
    this.status.measureLoad();
    if (this.isReady && !this.hasStopped) this.advice.sweep(this.roster.others);
    this.update();
  }

  private update(): void {
    const { roster, status, parts } = this;
    const isIn = this.isReady && !this.hasStopped;
    // With only some of the others' slots known, it might claim one that is taken.
    const counts = isIn && parts.lease.term !== undefined && (this.isInformed || status.current.slot !== undefined);
    const self: Member[] = counts ? [{ node: parts.exchange.node, status: status.current }] : [];
    // The workers of a process stop together, though the others may not have said so yet.
    const others = roster.others.filter(
      (other: Member) => !this.hasStopped || other.status.process !== status.identity.process,
    );
    const machines = machinesOf([...others, ...self]);
    const hasChanged = shapeOf(machines) !== shapeOf(this.machines);
    this.machines = machines;
    this.layouts = new WeakMap();
    const own = machines.find((machine: SeatedMachine) => this.isOwn(machine));
    if (own && counts && this.isInformed) status.take(own);
    roster.announce(isIn && status.current.slot !== undefined ? status.current : undefined);
    if (hasChanged) this.version++;
  }

  private targetAtStop(
    zone: ZoneHandle,
    position: Point,
    hasFailed: (machine: Machine) => boolean,
  ): Machine | undefined {
    if (this.isLarge(zone)) {
      const shares = preferring(this.layoutOf(zone).open, ({ machine }: Share) => !hasFailed(machine));
      return nearestTo(position, shares)?.machine;
    }
    const open = this.machines.filter((machine: SeatedMachine) => this.isOpen(machine));
    const choices = preferring(open, (machine: SeatedMachine) => !hasFailed(machine));
    const owner = this.ownerOf(zone);
    return owner && choices.includes(owner) ? owner : machineForZone(choices, zone);
  }

  private instanceCountOf({ members }: SeatedMachine): number {
    const nodes = new Set(members.map(({ node }: Member) => node));
    const owned = [...this.parts.directory.owners].filter(([, term]) => nodes.has(nodeOfTerm(term)));
    return owned.filter(([zone]) => !this.isLarge(zone)).length;
  }

  private ownerOf(zone: ZoneHandle): SeatedMachine | undefined {
    return this.machineOf(nodeOfTerm(this.parts.directory.owners.get(zone) ?? ""));
  }

  private machineOf(node: number): SeatedMachine | undefined {
    return this.machines.find(({ members }: SeatedMachine) => members.some((member: Member) => member.node === node));
  }

  private isOpen(machine: SeatedMachine): boolean {
    return machine.takesPlayers && !this.isOwn(machine);
  }

  private layoutOf(zone: ZoneHandle): Layout {
    const known = this.layouts.get(zone);
    if (known) return known;
    const weights = this.machines.map(({ weight }: SeatedMachine) => weight);
    const areas = areasOf(zone.map, weights);
    const shares = this.machines.map((machine: SeatedMachine) => ({ machine, area: areas[machine.place] as Area }));
    const own = shares.find(({ machine }: Share) => this.isOwn(machine));
    const open = shares.filter(({ machine }: Share) => this.isOpen(machine));
    const layout = { shares, open, home: own && withMargin(own.area, zone.map) };
    this.layouts.set(zone, layout);
    return layout;
  }
}

/** All that the areas, and the nodes of the regions, depend on. */
function shapeOf(machines: readonly SeatedMachine[]): string {
  return machines.map(({ members }: SeatedMachine) => members.map(({ node }: Member) => node).join()).join(" ");
}
