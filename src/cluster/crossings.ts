import type { MessageInitShape } from "@bufbuild/protobuf";
import type { EntityRef } from "../api/entities";
import type { Volume } from "../api/level";
import type { Cancel } from "../base/clock";
import type { TriggerSink } from "../game/node/cluster";
import type { Sensor } from "../game/zones/sensors";
import type { ZoneHandle } from "../game/zones/zone";
import type { Crossing, CrossingSchema } from "../gen/ninegrid/cluster_pb";
import type { Description } from "../gen/ninegrid/entities_pb";
import type { Entity } from "../world/entity";
import { describe } from "./descriptions";
import { type Exchange, toNode } from "./exchange";
import type { Finder } from "./finder";
import type { Mirrors } from "./mirrors";

/** One of this node's triggers, and the other nodes' entities that are in it. */
interface Listener {
  readonly trigger: TriggerSink;
  /** A player who is between two nodes has neither. */
  readonly inside: Map<number, { readonly ref: EntityRef; node: number | undefined }>;
}

/** Another node's trigger. */
interface Watch {
  readonly node: number;
  readonly trigger: number;
  readonly zone: ZoneHandle;
  readonly sensor: Sensor;
}

/** Carries each crossing of a trigger from the entity's node to the trigger's. */
export class Crossings {
  private readonly listeners: Map<number, Listener> = new Map();
  private readonly watches: Set<Watch> = new Set();

  constructor(
    private readonly exchange: Exchange,
    private readonly finder: Finder,
    private readonly mirrors: Mirrors,
  ) {
    exchange.on("crossing", (crossing: Crossing, from: number) => this.receive(crossing, from));
  }

  listen(id: number, trigger: TriggerSink): Cancel {
    this.listeners.set(id, { trigger, inside: new Map() });
    return (): void => void this.listeners.delete(id);
  }

  watch(node: number, trigger: number, zone: ZoneHandle, volume: Volume): Cancel {
    const crossed = (entity: Entity, isInside: boolean): void => {
      if (entity.stage === "gone") this.send(node, { trigger, gone: [entity.id] });
      else this.send(node, { trigger, [isInside ? "entered" : "left"]: [describe(entity)] });
    };
    // The trigger's node knows that it is inside, and learns only who has it now.
    const transferred = (entity: Entity, isHere: boolean): void => void (isHere && crossed(entity, true));
    const watch: Watch = { node, trigger, zone, sensor: { ...volume, crossed, transferred } };
    const remove = zone.addSensor(watch.sensor);
    this.watches.add(watch);
    return (): void => void (this.watches.delete(watch) && remove());
  }

  /** Tells a node who is in each of its triggers, after a time in which either may have missed the other. */
  reportAll(to: number): void {
    for (const { node, trigger, zone, sensor } of this.watches) {
      if (node !== to) continue;
      const entered = zone.sensors.entitiesIn(sensor).map((entity: Entity) => describe(entity));
      this.send(node, { trigger, entered, isWhole: true });
    }
  }

  /** A player in one of this node's triggers has come from another node, or has gone to one. */
  noteTransfer(trigger: TriggerSink, ref: EntityRef, isHere: boolean): void {
    const inside = this.listeners.values().find((each: Listener) => each.trigger === trigger)?.inside;
    if (!isHere) inside?.set(ref.id, { ref, node: undefined });
    else if (!inside?.delete(ref.id)) trigger.crossed(ref, true);
  }

  /** Call it after `noteTransfer`. A trigger that still lists the player has missed its leaving. */
  noteArrival(id: number): void {
    for (const listener of this.listeners.values()) this.leave(listener, id);
  }

  /** A player has left this node for another, or with no node for none. */
  noteOwner(id: number, node: number | undefined): void {
    for (const listener of this.listeners.values()) {
      const entry = listener.inside.get(id);
      if (entry) entry.node ??= node;
      if (entry && entry.node === undefined) this.leave(listener, id);
    }
  }

  /** A dead node's entities leave every trigger. */
  forget(node: number): void {
    for (const listener of this.listeners.values()) this.keepOnly(listener, node, []);
  }

  private send(node: number, value: MessageInitShape<typeof CrossingSchema>): void {
    this.exchange.send(toNode(node), { case: "crossing", value });
  }

  private receive({ trigger, entered, left, gone, isWhole }: Crossing, node: number): void {
    const listener = this.listeners.get(trigger);
    if (listener === undefined) return;
    if (isWhole) this.keepOnly(listener, node, entered);
    for (const id of gone) this.mirrors.find(id)?.end();
    // The handler must see where those that left are now.
    this.finder.refsOf(left);
    for (const id of [...gone, ...left.map(({ id }: Description) => id)]) this.leave(listener, id);
    for (const ref of this.finder.refsOf(entered)) {
      const isNew = !listener.inside.has(ref.id);
      listener.inside.set(ref.id, { ref, node });
      if (isNew) listener.trigger.crossed(ref, true);
    }
  }

  private keepOnly(listener: Listener, from: number, kept: readonly Description[]): void {
    const ids = new Set(kept.map(({ id }: Description) => id));
    for (const [id, { node }] of listener.inside) if (node === from && !ids.has(id)) this.leave(listener, id);
  }

  private leave({ inside, trigger }: Listener, id: number): void {
    const ref = inside.get(id)?.ref;
    if (ref && inside.delete(id)) trigger.crossed(ref, false);
  }
}
