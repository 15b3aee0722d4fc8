import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Volume } from "../api/level";
import type { Cancel } from "../base/clock";
import { checkVolume } from "../game/hooks/arguments";
import type { TriggerSink } from "../game/node/cluster";
import type { ZoneHandle } from "../game/zones/zone";
import type { Zones } from "../game/zones/zones";
import type { AreaNews, Beat, SharedArea, SharedAreaSchema } from "../gen/ninegrid/cluster_pb";
import type { Crossings } from "./crossings";
import { type Exchange, TO_ALL, toNode } from "./exchange";
import type { Rpc } from "./rpc";

type AreaInit = MessageInitShape<typeof SharedAreaSchema>;

/** Another node's door or trigger. */
interface RemoteArea {
  readonly node: number;
  readonly area: SharedArea;
  /** Set once its zone is known here. */
  installed: { readonly zone: ZoneHandle; readonly remove: Cancel } | undefined;
}

/**
 * Every node has every closed door and every trigger, since a path may lead anywhere in a zone, and only an entity's
 * owner knows which of its moves are certain. This replicates each node's list of them.
 */
export class SharedAreas {
  /** The version of this node's list. */
  version: number = 0;
  private readonly own: Map<number, AreaInit> = new Map();
  private readonly byNode: Map<number, Map<number, RemoteArea>> = new Map();
  /** By zone id, known here or not. A zone is announced only after its set-up, which has closed its doors by then. */
  private readonly byZone: Map<number, Set<RemoteArea>> = new Map();
  /** The last applied version of each other node's list. */
  private readonly versions: Map<number, number> = new Map();
  private readonly behind: Set<number> = new Set();

  constructor(
    private readonly zones: Zones,
    private readonly exchange: Exchange,
    private readonly rpc: Rpc,
    private readonly crossings: Crossings,
  ) {
    exchange.on("areas", (news: AreaNews, from: number) => this.apply(news, from));
    rpc.answer("areas", (_: boolean, from: number) => {
      this.announce(toNode(from), [...this.own.values()], [], true);
      crossings.reportAll(from);
      return {};
    });
  }

  get isComplete(): boolean {
    return this.behind.size === 0;
  }

  share(zone: number, volume: Volume, trigger: TriggerSink | undefined): Cancel {
    const id = ++this.version;
    const area = { ...volume, id, zone, isTrigger: trigger !== undefined };
    const stopListening = trigger && this.crossings.listen(id, trigger);
    this.own.set(id, area);
    this.announce(TO_ALL, [area], []);
    return (): void => {
      if (!this.own.delete(id)) return;
      stopListening?.();
      this.version++;
      this.announce(TO_ALL, [], [id]);
    };
  }

  /** Called when this node has learnt of a zone, which may be one that it had destroyed. */
  addZone(zone: ZoneHandle): void {
    for (const remote of this.byZone.get(zone.id) ?? [])
      if (remote.installed?.zone !== zone) this.install(remote, zone);
  }

  compare(node: number, { areasVersion }: Beat): void {
    if (this.versions.get(node) === areasVersion) return;
    this.behind.add(node);
    void this.rpc.ask(node, { case: "areas", value: true });
  }

  forget(node: number): void {
    for (const remote of this.byNode.get(node)?.values() ?? []) this.drop(remote);
    this.byNode.delete(node);
    this.versions.delete(node);
    this.behind.delete(node);
    this.crossings.forget(node);
  }

  private announce(subject: string, added: AreaInit[], removed: number[], isWhole: boolean = false): void {
    this.exchange.send(subject, { case: "areas", value: { version: this.version, isWhole, added, removed } });
  }

  private apply({ version, isWhole, added, removed }: AreaNews, node: number): void {
    const known = this.byNode.getOrInsertComputed(node, () => new Map());
    const gone = isWhole ? new Set(known.keys()).difference(new Set(added.map(({ id }: SharedArea) => id))) : removed;
    for (const area of added) {
      if (known.has(area.id)) continue;
      checkVolume("an area", area);
      const remote: RemoteArea = { node, area, installed: undefined };
      const zone = this.zones.withId(area.zone);
      known.set(area.id, remote);
      this.byZone.getOrInsertComputed(area.zone, () => new Set()).add(remote);
      if (zone) this.install(remote, zone);
    }
    for (const id of gone) {
      const remote = known.get(id);
      if (remote && known.delete(id)) this.drop(remote);
    }
    if (isWhole || version - 1 === this.versions.get(node)) this.versions.set(node, version);
    if (isWhole && this.behind.delete(node)) this.crossings.reportAll(node);
  }

  private install(remote: RemoteArea, zone: ZoneHandle): void {
    const { node, area } = remote;
    const volume = checkVolume("an area", area);
    remote.installed?.remove();
    const remove = area.isTrigger ? this.crossings.watch(node, area.id, zone, volume) : zone.addDoor(volume);
    remote.installed = { zone, remove };
  }

  private drop(remote: RemoteArea): void {
    const { zone } = remote.area;
    remote.installed?.remove();
    if (this.byZone.get(zone)?.delete(remote) && this.byZone.get(zone)?.size === 0) this.byZone.delete(zone);
  }
}
