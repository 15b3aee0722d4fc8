import { messageOf } from "../base/errors";
import { decodeWallMap, type WallMap } from "../level/wall-map";
import { FOLLOW_MODES } from "../motion/smoother";
import type { ByteReader } from "../protocol/byte-reader";
import { FrameType, isMessage } from "../protocol/compact/frames";
import type { Following, ZoneInfo } from "./api";
import { DASH, FOLLOW, LOADED, PLACE, REBASE, SHIFT, type Welcome } from "./control";
import { Dasher } from "./dasher";
import { ClientError } from "./error";
import { ClientLevel } from "./level";
import { Messages } from "./messages";
import { Mover } from "./mover";
import type { ClientParts } from "./parts";
import { decodePlain, encodePlain } from "./plain-protobuf";
import { View } from "./view";

/** One login, from its welcome on. It passes each frame to the view, the mover or the messages. */
export class ClientSession {
  readonly view: View;
  readonly mover: Mover;
  readonly dasher: Dasher;
  readonly messages: Messages;
  zone: ZoneInfo | undefined;
  /** Called when the server has let the player into a zone that it loaded. */
  onEntered: () => void = (): void => {};
  /** Set while a zone loads. It never rejects. */
  loading: Promise<void> | undefined;
  /** The walls that came for the next Place. */
  #newWalls: WallMap | undefined;
  #hasEnded: boolean = false;

  constructor(
    readonly welcome: Welcome,
    readonly parts: ClientParts,
    following: Following = "spline",
  ) {
    const { kinds = [], within = 0 } = parts.options.interpolate ?? {};
    const follow = { mode: "spline", kinds: [...kinds], within: within < 1e9 ? within : 0 } as const;
    this.mover = new Mover(welcome, parts.link, parts.clock);
    this.dasher = new Dasher(this.mover, parts.clock);
    this.view = new View(welcome, parts, this.mover, follow);
    this.messages = new Messages(parts, this.mover, this.view, welcome);
    this.setFollowing(following);
  }

  setFollowing(mode: Following): void {
    const { view, mover, parts } = this;
    if (mode === view.follow.mode) return;
    view.setFollow({ ...view.follow, mode });
    // All of a game's clients draw alike, so one that interpolates knows that others will need more of its own moves.
    mover.sender.confirmsCourses = mode === "interpolate";
    const follow = { mode: FOLLOW_MODES.indexOf(mode), kinds: [...view.follow.kinds], within: view.follow.within };
    parts.link.sendFrame(FrameType.follow, encodePlain(FOLLOW, follow));
  }

  /** A type that this version does not know is skipped. */
  handleFrame(type: number, payload: ByteReader): void {
    const { view } = this;
    if (type === FrameType.snapshot) view.readSnapshot(payload);
    else if (type === FrameType.track) view.readTrack(payload);
    else if (type === FrameType.view) view.readView(payload);
    else if (type === FrameType.leave) view.readLeave(payload);
    else if (type === FrameType.kind) view.readKind(payload);
    else if (type === FrameType.privateState) view.readPrivateState(payload);
    else if (type === FrameType.walls) this.#newWalls = decodeWallMap(payload);
    else if (type === FrameType.place) this.#readPlace(payload);
    else if (type === FrameType.shift) this.#readShift(payload);
    else if (type === FrameType.dash) this.dasher.grant = decodePlain(DASH, payload.take());
    else if (type === FrameType.loaded) this.#enter();
    else if (type === FrameType.rebase) this.#readRebase(payload);
    else if (isMessage(type)) view.tell(payload, (own: ByteReader) => this.messages.read(type, own));
  }

  /** Redoes the work that used the old offset to server time. */
  adjustToClock(): void {
    this.view.retime();
    this.mover.refresh();
  }

  noteTransfer({ maxMessageBytes }: Welcome): void {
    this.welcome.maxMessageBytes = maxMessageBytes;
    // The last move may have gone by UDP to a node that no longer listened.
    this.mover.sender.sendOnStream(undefined);
  }

  end(error: ClientError): void {
    this.#hasEnded = true;
    this.mover.stop();
    // Messages that wait for the timeline have arrived, and must not be lost.
    this.view.timeline.drain();
    this.messages.failAll(error);
    this.view.clear();
  }

  #enter(): void {
    this.view.isLive = true;
    this.onEntered();
  }

  /** Nothing of the old zone waits for the timeline, since it would be shown in the new one. */
  #leaveZone(): void {
    const { view, parts } = this;
    view.timeline.drain();
    if (!view.isLive) return;
    view.isLive = false;
    // The rest of this write holds the old zone's leaves.
    if (parts.options.loadZone === undefined) parts.clock.after(0, () => Object.assign(view, { isLive: true }));
  }

  #readPlace(payload: ByteReader): void {
    const place = decodePlain(PLACE, payload.take());
    if (place.zone) this.#leaveZone();
    if (place.zone) this.view.level = this.#levelWith(place.zone.walls);
    const { level } = this.view;
    const { listeners } = this.parts;
    const { x, y, z, facing, push, isTeleport } = place;
    const onPushEnd = (): void => listeners.emit("place", this.mover.position, false);
    this.mover.putAt(place, place.ignoresWalls ? undefined : level, onPushEnd);
    const { position } = this.mover;
    if (place.zone) {
      const { name, type, minX, maxX, minZ, maxZ, cellX, cellZ } = place.zone;
      this.zone = Object.freeze({ name, type, map: Object.freeze({ minX, maxX, minZ, maxZ, cellX, cellZ }), level });
      this.view.enterZone(name);
      this.#load(this.zone, place.number);
      listeners.emit("zone", this.zone);
    }
    if (!push || isTeleport) listeners.emit("place", position, isTeleport);
    if (push) listeners.emit("push", Object.freeze({ x, y, z, facing }), push.durationMs);
  }

  #levelWith(hash: string): ClientLevel | undefined {
    const { walls } = this.parts;
    if (hash === "") return undefined;
    const map = this.#newWalls ?? walls.get(hash);
    if (map === undefined) throw new Error("its zone's walls were never sent");
    this.#newWalls = undefined;
    walls.set(hash, map);
    return new ClientLevel(map, this.view.doors, this.welcome.precision);
  }

  #readRebase(payload: ByteReader): void {
    const { shiftMs, epochMs } = decodePlain(REBASE, payload.take());
    const { link } = this.parts;
    this.welcome.epochMs = epochMs;
    link.clockOffsetMs += shiftMs;
    this.view.rebase(shiftMs);
    link.sendFrame(FrameType.rebase);
  }

  #readShift(payload: ByteReader): void {
    this.mover.shiftTo(decodePlain(SHIFT, payload.take()));
    this.parts.listeners.emit("place", this.mover.position, false);
  }

  /** Loads run one at a time. A waiting load is skipped if the zone has changed again. */
  #load(zone: ZoneInfo, place: number): void {
    const { link, options } = this.parts;
    const { loadZone } = options;
    if (loadZone === undefined) return;
    const finish = (): void => {
      if (zone !== this.zone || this.#hasEnded) return;
      this.loading = undefined;
      link.sendFrame(FrameType.loaded, encodePlain(LOADED, { place }));
    };
    const fail = (cause: unknown): void =>
      link.close(new ClientError("load-failed", `loadZone failed: ${messageOf(cause)}`, { cause }));
    this.loading = Promise.resolve(this.loading)
      .then(() => (zone === this.zone && !this.#hasEnded ? loadZone(zone) : undefined))
      .then(finish, fail);
  }
}
