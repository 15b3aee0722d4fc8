import type { Position, Vector } from "../api/position";
import type { Clock } from "../base/clock";
import { FOLLOW, PLACE, SHIFT, TALK, type Welcome } from "../client/control";
import type { ClientError } from "../client/error";
import { MAX_IN_DOUBT } from "../client/move-sender";
import { decodePlain, encodePlain } from "../client/plain-protobuf";
import type { Dial } from "../client/socket";
import { decodeWallMap } from "../level/wall-map";
import type { Walls } from "../level/walls";
import { difference, STILL, shifted } from "../motion/predict";
import { Reckoner } from "../motion/reckoner";
import { FOLLOW_MODES } from "../motion/smoother";
import { stopAtWalls } from "../motion/stop-at-walls";
import { BuiltInId } from "../protocol/built-in-messages";
import { ByteReader } from "../protocol/byte-reader";
import { CompactWriter, FrameType } from "../protocol/compact/frames";
import { MotionCodec } from "../protocol/compact/motion-rows";
import type { Motion, Move } from "../protocol/motion";
import { appendVarint } from "../protocol/varint";
import { type Bot, type BotOptions, helloOf } from "./bot";
import type { BotLevel } from "./levels";
import { LightLink, type LightLinkEvents } from "./light-link";
import { Origins } from "./origins";

/** The client would set a timer for a move that is due this soon. Steps come a little early or late, so that is common. */
const NEARLY_DUE_MS: number = 20;

/** What all the light bots of a run share, which keeps it in the processor's cache. */
export class LightBots {
  readonly out: CompactWriter = new CompactWriter();

  constructor(
    readonly clock: Clock,
    readonly udp: boolean,
    readonly interpolates: boolean = false,
  ) {}

  join(dial: Dial, options: BotOptions): Promise<Bot> {
    return new LightBot(dial, options, this).joined.promise;
  }
}

/**
 * A compact bot that sends what the client library would, on the library's own connection. It skips the frames about
 * others, since decoding them costs more than the server spends to send them. So it knows of no doors. It sets no
 * timer for its moves, and leaves it to its walk to keep off the walls.
 */
class LightBot implements Bot, LightLinkEvents {
  readonly joined: PromiseWithResolvers<Bot> = Promise.withResolvers();
  id: number = 0;
  position: Position = { x: 0, y: 0, z: 0, facing: 0 };
  zone: Bot["zone"];
  level: BotLevel | undefined;
  hasTopSpeed: boolean = false;
  private readonly link: LightLink;
  private reckoner: Reckoner = new Reckoner(0, this.position);
  private codec: MotionCodec = new MotionCodec(1);
  private place: number = 0;
  /** The total since the last Place. */
  private shift: Vector = STILL;
  private moveCount: number = 0;
  /** The last move, if it went by UDP and so may not have arrived. */
  private unconfirmed: Move | undefined;
  /** Undefined if walls do not hold it. */
  private walls: Walls | undefined;
  /** The walls that came for the next Place, which names them. */
  private newWalls: Uint8Array | undefined;
  private readonly origins: Origins = new Origins();
  /** The last motion, if it promised that its course would be confirmed. */
  private confirming: Motion | undefined;
  private hasJoined: boolean = false;
  private isDev: boolean = false;

  constructor(
    dial: Dial,
    private readonly options: BotOptions,
    private readonly shared: LightBots,
  ) {
    this.link = new LightLink(dial, { ...helloOf(options), token: options.token }, shared, this);
  }

  get maxError(): number {
    return this.codec.precision / 2;
  }

  view(): undefined {
    return undefined;
  }

  move(to: Position): void {
    const { reckoner, shift } = this;
    const nowMs = this.shared.clock.now();
    const unshifted = shift === STILL ? to : shifted(to, shift, -1);
    if (this.walls && this.turnsCorner(this.walls, unshifted)) this.sendLatest();
    this.position = to;
    reckoner.observe(unshifted, nowMs);
    const motion =
      reckoner.poll(nowMs) ?? (reckoner.dueAtMs < nowMs + NEARLY_DUE_MS ? reckoner.take(nowMs) : undefined);
    if (motion) this.sendMove(motion);
    else if (this.confirming) this.confirm(nowMs - this.confirming.timeMs);
  }

  poll(): void {
    this.sendMove(this.reckoner.poll(this.shared.clock.now()));
  }

  say(text: string): void {
    this.send(BuiltInId.talk, encodePlain(TALK, { text }));
  }

  /** The latest position goes first, so that the game handles the message at that position. */
  send(id: number, body: Uint8Array): void {
    const { out } = this.shared;
    this.appendLatest();
    out.appendMessage(FrameType.message, 0, id, body);
    this.link.sendOnStream(out.take());
  }

  close(): void {
    this.link.close();
  }

  welcomed({ id, tolerance, precision, isDev, hasTopSpeed }: Welcome): void {
    this.hasTopSpeed = hasTopSpeed;
    this.isDev = isDev;
    this.id = id;
    this.reckoner = new Reckoner(tolerance, this.position, (motion: Motion) => this.asReceived(motion));
    this.codec = new MotionCodec(precision);
    if (!this.shared.interpolates) return;
    this.shared.out.appendFrame(FrameType.follow, encodePlain(FOLLOW, { mode: FOLLOW_MODES.indexOf("interpolate") }));
    this.link.sendOnStream(this.shared.out.take());
  }

  frame(type: number, payload: ByteReader): void {
    if (type === FrameType.place) this.readPlace(payload);
    else if (type === FrameType.shift) this.readShift(payload);
    else if (type === FrameType.walls) this.newWalls = payload.take();
  }

  ready(): void {
    // A Close in the same write must count as a refusal.
    queueMicrotask((): void => {
      this.hasJoined = true;
      this.joined.resolve(this);
    });
  }

  transferred(): void {
    // The last move may have gone by UDP to a node that no longer listened.
    this.appendForStream(this.unconfirmed);
    this.flush();
    this.options.transferred();
  }

  transferFailed(): void {
    this.options.transferFailed();
  }

  closed(error: ClientError): void {
    if (this.hasJoined)
      this.options.dropped(`${error.reason}: ${error.message}`, this.isDev && error.reason === "shutdown");
    else this.joined.reject(error);
  }

  private readPlace(payload: ByteReader): void {
    const { number, x, y, z, facing, zone, isTeleport, ignoresWalls } = decodePlain(PLACE, payload.take());
    this.place = number;
    this.shift = STILL;
    this.position = { x, y, z, facing };
    this.unconfirmed = undefined;
    this.reckoner.reset(this.position);
    this.origins.reset(this.position);
    if (zone) {
      this.zone = { name: zone.name, map: zone };
      this.level = zone.walls ? this.levelWith(zone.walls) : undefined;
    }
    this.walls = ignoresWalls ? undefined : this.level?.walls;
    if (!isTeleport) this.options.corrected();
  }

  private levelWith(hash: string): BotLevel {
    const { levels } = this.options;
    const map = levels.maps.get(hash) ?? (this.newWalls && decodeWallMap(new ByteReader(this.newWalls)));
    if (map === undefined) throw new Error("its zone's walls were never sent");
    this.newWalls = undefined;
    levels.maps.set(hash, map);
    return levels.levelOf(map);
  }

  private readShift(payload: ByteReader): void {
    const total = decodePlain(SHIFT, payload.take());
    const to = shifted(this.position, difference(total, this.shift));
    this.position = this.walls ? { ...to, ...this.level?.slide(this.position, to) } : to;
    this.shift = total;
  }

  private turnsCorner(walls: Walls, position: Position): boolean {
    const { level, origins, shift, codec } = this;
    if (shift === STILL && level?.open.has(origins.boxTo(position, codec.precision))) return false;
    const to = this.onServer(position);
    return origins.places.some((from: Position) => walls.firstHit(this.onServer(from), to) !== undefined);
  }

  private onServer(position: Position): Position {
    return shifted(this.codec.rounded(position), this.shift);
  }

  private asReceived(motion: Motion): Motion {
    if (this.walls === undefined) return motion;
    const { position, velocity } = this.codec.asSent(motion);
    return { ...stopAtWalls({ ...motion, position: shifted(position, this.shift), velocity }, this.walls), position };
  }

  private appendLatest(): void {
    const motion = this.reckoner.take(this.shared.clock.now());
    this.appendForStream(motion ? this.numbered(motion) : this.unconfirmed);
  }

  private appendForStream(move: Move | undefined): void {
    this.unconfirmed = undefined;
    if (move === undefined) return;
    this.append(move);
    if (this.walls) this.origins.reset(move.motion.position);
  }

  private sendLatest(): void {
    this.appendLatest();
    this.flush();
  }

  private flush(): void {
    const { out } = this.shared;
    if (out.length > 0) this.link.sendOnStream(out.take());
  }

  private sendMove(motion: Motion | undefined): void {
    if (motion === undefined) return;
    const { connection } = this.link;
    const { out } = this.shared;
    const move = this.numbered(motion);
    this.append(move);
    const isDatagram = connection.fitsDatagram(out.length);
    if (isDatagram) connection.sendDatagram(out.contents());
    // No move follows a stop, so it is repeated on the stream.
    const isInDoubt = isDatagram && motion.durationMs > 0 && this.origins.places.length < MAX_IN_DOUBT;
    this.unconfirmed = isInDoubt ? move : undefined;
    if (this.walls && isInDoubt) this.origins.add(motion.position);
    else if (this.walls) this.origins.reset(motion.position);
    if (!isInDoubt) this.link.sendOnStream(out.take());
    out.length = 0;
  }

  /** A move is timed from here, however often it is sent. */
  private numbered(motion: Motion): Move {
    const { x, z } = motion.position;
    const { precision } = this.codec;
    this.options.sentMoves.note(this.id, Math.round(x / precision), Math.round(z / precision));
    const confirms = this.shared.interpolates && motion.durationMs > 0 && !this.link.connection.fitsDatagram(0);
    this.confirming = confirms ? { ...motion, confirmedMs: 0 } : undefined;
    return { number: ++this.moveCount, place: this.place, motion: this.confirming ?? motion };
  }

  private confirm(confirmedMs: number): void {
    const { out } = this.shared;
    const frame = out.beginFrame(FrameType.confirm);
    appendVarint(out, this.moveCount);
    appendVarint(out, Math.floor(confirmedMs));
    out.endFrame(frame);
    this.link.sendOnStream(out.take());
  }

  private append(move: Move): void {
    const { out } = this.shared;
    const frame = out.beginFrame(FrameType.move);
    this.codec.appendMove(out, move, this.link.clockOffsetMs);
    out.endFrame(frame);
  }
}
