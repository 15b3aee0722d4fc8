import type { Area } from "../api/map";
import type { Position } from "../api/position";
import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import type { Follow } from "../motion/smoother";
import { MIN_LAG_MS } from "../motion/track";
import { ByteReader } from "../protocol/byte-reader";
import {
  Column,
  MotionCodec,
  SNAPSHOT_COLUMNS,
  TIME_STEP_MS,
  TRACK_COLUMNS,
  VIEW_COLUMNS,
} from "../protocol/compact/motion-rows";
import { findPart } from "../protocol/compact/state-patch";
import { type Row, readTable } from "../protocol/compact/table";
import { ZONE_FIELD } from "../protocol/zone-field";
import type { Client, RemoteEntity } from "./api";
import { KIND, type Kind, type Welcome } from "./control";
import { type Canvas, Drawing } from "./drawing";
import { EntityInView, LiveState } from "./entity";
import { ClientError } from "./error";
import type { ClientLevel } from "./level";
import type { ClientParts } from "./parts";
import { decodePlain, decodeText } from "./plain-protobuf";
import { Timeline } from "./timeline";

/** A spent projectile is shown at its end for this long, which is a frame or two. */
const SPENT_MS: number = 32;

interface Entry {
  readonly entity: RemoteEntity;
  readonly drawing: Drawing;
  readonly state: LiveState;
}

/**
 * The entities in view, kept current from the server's frames. Rows are taken at once, while what the program is told
 * may wait for the timeline. Each frame is applied whole before any handler runs.
 */
export class View implements Canvas {
  readonly ownState: LiveState = new LiveState();
  readonly privateState: LiveState = new LiveState();
  /** The areas of the closed doors in view, by entity. */
  readonly doors: Map<number, Area> = new Map();
  readonly clock: Clock;
  readonly codec: MotionCodec;
  readonly timeline: Timeline;
  readonly intervalMs: number;
  /** The name of the zone that the player is in, or is loading. */
  zone: string = "";
  level: ClientLevel | undefined;
  /** Joining is over. Until then no event waits, since `connect` gives a client with its view and state. */
  isLive: boolean = false;
  /**
   * The present node's server time less that of the session's first node. The view stays in the first node's time, so
   * that a transfer changes none of the times that it keeps.
   */
  shiftMs: number = 0;
  /** The entities, with the player's own, that a new node has yet to send. */
  private stale: Set<number> = new Set();
  private isPrivateStateStale: boolean = false;
  /** Those that the server has in this view, and those that the program has. */
  private readonly known: Map<number, Entry> = new Map();
  private readonly shown: Map<number, Entry> = new Map();
  private readonly kinds: Map<number, Kind> = new Map();

  constructor(
    private readonly welcome: Welcome,
    private readonly parts: ClientParts,
    private readonly player: { readonly position: Position },
    public follow: Follow,
  ) {
    this.clock = parts.clock;
    this.codec = new MotionCodec(welcome.precision);
    this.intervalMs = welcome.snapshotIntervalMs;
    this.timeline = new Timeline(parts.clock, this, this.intervalMs);
  }

  get clockOffsetMs(): number {
    return this.parts.link.clockOffsetMs - this.shiftMs;
  }

  get stats(): Client["link"] {
    return this.parts.link.stats;
  }

  get eye(): Position {
    return this.player.position;
  }

  shows(id: number): boolean {
    return id === this.welcome.id || this.shown.has(id);
  }

  /** What is seen from every zone stays in view, but a door blocks only in its own. */
  enterZone(name: string): void {
    this.zone = name;
    for (const entry of this.shown.values()) this.noteDoor(entry);
  }

  setFollow(follow: Follow): void {
    this.follow = follow;
    this.timeline.drain();
    for (const { drawing } of this.known.values()) drawing.restart();
    this.updateBound();
  }

  retime(): void {
    this.timeline.reset();
    for (const { drawing } of this.known.values()) drawing.retime();
  }

  /** The frames that follow are another node's. */
  rebase(shiftMs: number): void {
    this.shiftMs += shiftMs;
    this.kinds.clear();
    this.stale = new Set([this.welcome.id, ...this.known.keys()]);
    this.isPrivateStateStale = true;
    this.timeline.noteRebase();
  }

  /** Reads a frame that the program is told of: at once, or with `interpolate.events` when the timeline gets there. */
  tell(source: ByteReader, read: (source: ByteReader) => void): void {
    if (!this.delaysEvents) read(source);
    else this.schedule(MIN_LAG_MS, read.bind(undefined, new ByteReader(source.take())));
  }

  readKind(source: ByteReader): void {
    const kind = decodePlain(KIND, source.take());
    this.kinds.set(kind.number, kind);
  }

  readView(source: ByteReader): void {
    const entered: Entry[] = [];
    const renewed = new Set<number>();
    const rows = this.readRows(source, VIEW_COLUMNS);
    const states = source.take();
    const zones = rows.length > 0 ? zonesIn(new ByteReader(states)) : undefined;
    if (rows.length > 0) this.timeline.noteView(this.parts.link.receivedCount);
    for (const row of rows) {
      const id = row[Column.id] ?? 0;
      const known = this.known.get(id);
      if (this.stale.delete(id)) renewed.add(id);
      if (known && renewed.has(id)) known.drawing.renew(row, this.kindOf(row), zones?.get(id));
      else if (known) known.drawing.takeRow(row, true);
      else if (id !== this.welcome.id) entered.push(this.add(id, row));
      else this.ownState.nameField = this.kinds.get(row[Column.kind] ?? 0)?.nameField ?? 0;
    }
    for (const [id, name] of zones ?? []) if (!renewed.has(id)) this.known.get(id)?.drawing.enterZone(name);
    this.updateBound();
    this.tell(new ByteReader(states), (patches: ByteReader) => this.show(entered, renewed, patches));
    for (const [id = 0] of rows) {
      const entry = this.known.get(id);
      if (entry?.drawing.isSpent) this.land(entry);
    }
  }

  readPrivateState(source: ByteReader): void {
    const { privateState, isPrivateStateStale: isWhole } = this;
    this.isPrivateStateStale = false;
    this.tell(source, (patch: ByteReader): void => {
      if (!isWhole) privateState.applyPatch(patch);
      if (!isWhole || privateState.replace(patch)) this.parts.listeners.emit("ownState");
    });
  }

  readSnapshot(source: ByteReader): void {
    for (const row of this.readRows(source, SNAPSHOT_COLUMNS)) this.drawingOf(row)?.takeRow(row, false);
  }

  readTrack(source: ByteReader): void {
    const stampMs = source.varint();
    for (const row of this.readRows(source, TRACK_COLUMNS, true)) this.drawingOf(row)?.takeTrackRow(row);
    if (stampMs > 0) this.timeline.noteFrame(stampMs - this.shiftMs);
    this.updateBound();
  }

  /** An entity that is drawn in the past stays until it has been drawn to its end. */
  readLeave(source: ByteReader): void {
    for (const [id = 0] of readTable(source, 1)) {
      const entry = this.known.get(id);
      if (entry === undefined) continue;
      this.known.delete(id);
      this.stale.delete(id);
      entry.drawing.noteLeave();
      if (entry.drawing.isProjectile && entry.drawing.isOnCourse) this.withdrawAtEnd(entry, 0);
      if (!this.delaysEvents && !(this.isLive && entry.drawing.share > 0)) this.hide(entry);
      else this.schedule(this.delaysEvents ? MIN_LAG_MS : entry.drawing.lagMs, () => this.hide(entry));
    }
    this.updateBound();
  }

  clear(): void {
    this.timeline.drain();
    this.known.clear();
    for (const entry of this.shown.values()) this.hide(entry);
  }

  private get delaysEvents(): boolean {
    return this.isLive && this.follow.mode === "interpolate" && this.parts.options.interpolate?.events === true;
  }

  private schedule(lagMs: number, work: () => void, notBeforeMs?: number): void {
    this.timeline.schedule(lagMs, () => this.runLate(work), notBeforeMs);
  }

  private runLate(work: () => void): void {
    const { listeners, link } = this.parts;
    try {
      listeners.batch(work);
    } catch (cause) {
      link.close(new ClientError("bad-frame", `A frame could not be read: ${messageOf(cause)}.`));
    }
  }

  /** The server keeps a spent projectile for longer than it should be seen. What follows the hit waits for it to be drawn. */
  private land(entry: Entry): void {
    if (this.delaysEvents) this.schedule(MIN_LAG_MS, () => this.withdrawAtEnd(entry, SPENT_MS), entry.drawing.endMs);
    else this.withdrawAtEnd(entry, SPENT_MS);
  }

  private withdrawAtEnd(entry: Entry, holdMs: number): void {
    this.timeline.setAlarm(
      () => entry.drawing.endMs,
      holdMs,
      () => this.runLate(() => this.withdraw(entry)),
    );
  }

  private updateBound(): void {
    this.timeline.isBounded = [...this.known.values()].some(
      ({ drawing }: Entry) => drawing.isOnCourse && drawing.share > 0,
    );
  }

  private readRows(source: ByteReader, columnCount: number, mayRepeatIds?: boolean): Row[] {
    const rows = readTable(source, columnCount, mayRepeatIds);
    for (const row of rows) row[Column.time] = (row[Column.time] ?? 0) - this.shiftMs / TIME_STEP_MS;
    return rows;
  }

  private drawingOf([id = 0]: Row): Drawing | undefined {
    return this.stale.has(id) ? undefined : this.known.get(id)?.drawing;
  }

  private kindOf(row: Row): Kind {
    const kind = this.kinds.get(row[Column.kind] ?? 0);
    if (kind === undefined) throw new Error(`entity ${row[Column.id]} is of an unnamed kind`);
    return kind;
  }

  private add(id: number, row: Row): Entry {
    const kind = this.kindOf(row);
    const [drawing, state] = [new Drawing(row, kind, this), new LiveState(kind.nameField)];
    const entry = { entity: new EntityInView(id, kind.name, kind.isPlayer, drawing, state), drawing, state };
    this.known.set(id, entry);
    return entry;
  }

  /** A renewed entity's patch is its whole state. */
  private show(entered: readonly Entry[], renewed: Set<number>, patches: ByteReader): void {
    const { entities, listeners } = this.parts;
    const fresh = new Map(entered.map((entry: Entry) => [entry.entity.id, entry]));
    const changed: (Entry | undefined)[] = [];
    while (patches.remaining > 0) {
      const id = patches.varint();
      if (!fresh.has(id) && !this.shows(id)) throw new Error(`it has the state of ${id}, who is not in view`);
      const entry = fresh.get(id) ?? this.shown.get(id);
      const state = entry?.state ?? this.ownState;
      const isWhole = renewed.delete(id);
      if (!isWhole) state.applyPatch(patches);
      if (isWhole ? state.replace(patches) : !fresh.has(id)) changed.push(entry);
    }
    for (const id of renewed) {
      const entry = this.shown.get(id);
      if (this.shows(id) && (entry?.state ?? this.ownState).replace()) changed.push(entry);
    }
    // Only now, so that if the frame is malformed, no entity gets a "leave" without an "enter".
    for (const [id, entry] of fresh) {
      this.hide(this.shown.get(id));
      this.shown.set(id, entry);
      entities.set(id, entry.entity);
    }
    for (const entry of [...entered, ...changed]) if (entry) this.noteDoor(entry);
    listeners.emitEach(
      "enter",
      entered.map(({ entity }: Entry) => entity),
    );
    for (const entry of changed) {
      if (entry === undefined) listeners.emit("ownState");
      else if (entities.has(entry.entity.id)) listeners.emit("state", entry.entity);
    }
  }

  private noteDoor({ entity: { id, blocks }, drawing }: Entry): void {
    if (blocks && drawing.zone === this.zone) this.doors.set(id, blocks);
    else this.doors.delete(id);
  }

  private hide(entry: Entry | undefined): void {
    if (entry === undefined || this.shown.get(entry.entity.id) !== entry) return;
    for (const byId of [this.shown, this.doors]) byId.delete(entry.entity.id);
    this.withdraw(entry);
  }

  /** Takes an entity from the program. Frames may still name it until it is hidden. */
  private withdraw({ entity }: Entry): void {
    const { entities, listeners } = this.parts;
    if (entities.get(entity.id) === entity && entities.delete(entity.id)) listeners.emit("leave", entity);
  }
}

/** An entity's zone says which map its row is on, so it is taken with the row, even while state waits for the timeline. */
function zonesIn(patches: ByteReader): Map<number, string> {
  const zones = new Map<number, string>();
  while (patches.remaining > 0) {
    const [id, part] = [patches.varint(), findPart(patches, ZONE_FIELD)];
    if (part) zones.set(id, decodeText(ZONE_FIELD, part));
  }
  return zones;
}
