import type { Area } from "../api/map";
import type { ByteReader } from "../protocol/byte-reader";
import { Column, MotionCodec, SNAPSHOT_COLUMNS, VIEW_COLUMNS } from "../protocol/compact/motion-rows";
import { type Row, readTable } from "../protocol/compact/table";
import type { Motion } from "../protocol/motion";
import type { Following, RemoteEntity } from "./api";
import { KIND, type Kind, type Welcome } from "./control";
import { EntityInView, LiveState, Smoother } from "./entity";
import type { ClientLevel } from "./level";
import type { ClientParts } from "./parts";
import { decodePlain } from "./plain-protobuf";

interface Entry {
  readonly entity: RemoteEntity;
  readonly smoother: Smoother;
  readonly state: LiveState;
  /** The last row that was applied. */
  row: Row;
}

/** The entities in view, kept current from the server's frames. Each frame is applied whole before any handler runs. */
export class View {
  readonly ownState: LiveState = new LiveState();
  readonly privateState: LiveState = new LiveState();
  /** The areas of the closed doors in view, by entity. */
  readonly doors: Map<number, Area> = new Map();
  level: ClientLevel | undefined;
  private readonly known: Map<number, Entry> = new Map();
  private readonly kinds: Map<number, Kind> = new Map();
  private readonly codec: MotionCodec;

  constructor(
    private readonly welcome: Welcome,
    private readonly parts: ClientParts,
    public following: Following,
  ) {
    this.codec = new MotionCodec(welcome.precision);
  }

  knows(id: number): boolean {
    return id === this.welcome.id || this.known.has(id);
  }

  setFollowing(following: Following): void {
    this.following = following;
    for (const { smoother } of this.known.values()) this.startFollowing(smoother);
  }

  /** Reads each entity's last row again, with the offset to server time as it is now. */
  retime(): void {
    for (const { smoother, row } of this.known.values())
      smoother.update(this.motionOf(row), false, this.parts.clock.now());
  }

  readKind(source: ByteReader): void {
    const kind = decodePlain(KIND, source.take());
    this.kinds.set(kind.number, kind);
  }

  readView(source: ByteReader): void {
    const entered = new Set<RemoteEntity>();
    for (const row of readTable(source, VIEW_COLUMNS)) {
      const id = row[Column.id] ?? 0;
      const known = this.known.get(id);
      if (known) this.update(known, row, true);
      else if (id !== this.welcome.id) entered.add(this.add(id, row));
    }
    const changed: (Entry | undefined)[] = [];
    while (source.remaining > 0) {
      const id = source.varint();
      if (!this.knows(id)) throw new Error(`it has the state of ${id}, who is not in view`);
      const known = this.known.get(id);
      (known?.state ?? this.ownState).applyPatch(source);
      if (known?.state.blocks) this.doors.set(id, known.state.blocks);
      else this.doors.delete(id);
      if (!known || !entered.has(known.entity)) changed.push(known);
    }
    // Only now, so that if the frame is malformed, no entity gets a "leave" without an "enter".
    for (const entity of entered) this.parts.entities.set(entity.id, entity);
    this.parts.listeners.emitEach("enter", entered);
    for (const known of changed) {
      if (known) this.parts.listeners.emit("state", known.entity);
      else this.parts.listeners.emit("ownState");
    }
  }

  readPrivateState(source: ByteReader): void {
    this.privateState.applyPatch(source);
    this.parts.listeners.emit("ownState");
  }

  readSnapshot(source: ByteReader): void {
    for (const row of readTable(source, SNAPSHOT_COLUMNS)) {
      const known = this.known.get(row[Column.id] ?? 0);
      if (known) this.update(known, row, false);
    }
  }

  readLeave(source: ByteReader): void {
    for (const [id = 0] of readTable(source, 1)) this.remove(id);
  }

  clear(): void {
    for (const id of this.known.keys()) this.remove(id);
  }

  private add(id: number, row: Row): RemoteEntity {
    const kind = this.kinds.get(row[Column.kind] ?? 0);
    if (kind === undefined) throw new Error(`entity ${id} is of an unnamed kind`);
    const smoother = new Smoother(this.motionOf(row), this);
    const state = new LiveState(kind.nameField);
    const entity = new EntityInView(id, kind.name, kind.isPlayer, smoother, state, this.parts.clock);
    this.startFollowing(smoother);
    this.known.set(id, { entity, smoother, state, row });
    return entity;
  }

  /** Only a view frame may teleport. A snapshot's row with a different teleport count is dropped. */
  private update(known: Entry, row: Row, mayJump: boolean): void {
    const hasJumped = row[Column.jumps] !== known.row[Column.jumps];
    if (hasJumped ? !mayJump : (row[Column.time] ?? 0) <= (known.row[Column.time] ?? 0)) return;
    known.row = row;
    known.smoother.update(this.motionOf(row), hasJumped, this.parts.clock.now());
  }

  private remove(id: number): void {
    const entity = this.parts.entities.get(id);
    this.known.delete(id);
    this.doors.delete(id);
    this.parts.entities.delete(id);
    if (entity) this.parts.listeners.emit("leave", entity);
  }

  private motionOf(row: Row): Motion {
    return this.codec.load(row, this.parts.link.clockOffsetMs);
  }

  private startFollowing(smoother: Smoother): void {
    smoother.setFollowing(this.following, this.welcome.snapshotIntervalMs, this.parts.clock.now());
  }
}
