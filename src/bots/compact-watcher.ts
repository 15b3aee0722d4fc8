import type { Position } from "../api/position";
import type { Clock } from "../base/clock";
import { messageOf } from "../base/errors";
import type { ConnectOptions, RemoteEntity, ZoneInfo } from "../client/api";
import type { Welcome } from "../client/control";
import { PLACE, TALK } from "../client/control";
import { ClientError } from "../client/error";
import { Listeners } from "../client/listeners";
import type { ClientParts } from "../client/parts";
import { decodePlain, encodePlain } from "../client/plain-protobuf";
import { type LinkEvents, ServerLink } from "../client/server-link";
import { ClientSession } from "../client/session";
import type { Dial } from "../client/socket";
import { BuiltInId } from "../protocol/built-in-messages";
import { ByteReader } from "../protocol/byte-reader";
import { FrameType, isMessage, readMessageHead } from "../protocol/compact/frames";
import { Column, MotionCodec, SNAPSHOT_COLUMNS } from "../protocol/compact/motion-rows";
import { readMove } from "../protocol/compact/read-move";
import { readTable } from "../protocol/compact/table";
import { type Bot, type BotOptions, helloOf, JOIN_TIMEOUT_MS } from "./bot";
import type { BotLevel } from "./levels";

/** With a precision of 1, a position stays in the wire's own steps. */
const IN_STEPS: MotionCodec = new MotionCodec(1);

type CompactOptions = Pick<ConnectOptions, "udp" | "follow">;

export function joinWatcher(dial: Dial, bot: BotOptions, clock: Clock, options: CompactOptions): Promise<Bot> {
  return new Promise((resolve, reject) => void new CompactWatcher(dial, bot, clock, options, { resolve, reject }));
}

/** The client library's own link and session. It also times the moves that it sends and receives. */
class CompactWatcher implements Bot, LinkEvents {
  private readonly parts: ClientParts;
  private current: ClientSession | undefined;
  /** By entity in view, the time of its newest row in a track frame, or in a new node's first view. */
  private readonly heardTimes: Map<number, number> = new Map();
  /** From a Rebase until the new node's first round. */
  private isRenewing: boolean = false;

  constructor(
    dial: Dial,
    private readonly options: BotOptions,
    clock: Clock,
    { udp = true, follow = "raw" }: CompactOptions,
    private readonly joining: Omit<PromiseWithResolvers<Bot>, "promise">,
  ) {
    const hello = helloOf(options);
    const fetchToken = async (): Promise<string | undefined> => options.token;
    // It never reconnects, but says that it may, so that the server keeps its frames as it does for a real client.
    const settings = { hello, fetchToken, udp, timeoutMs: JOIN_TIMEOUT_MS, reconnectMs: JOIN_TIMEOUT_MS };
    const link = new NotingLink(dial, clock, settings, this);
    link.noteMove = (x: number, z: number): void => options.sentMoves.note(this.id, x, z);
    link.noteDeclined = options.transferFailed;
    this.parts = {
      link,
      listeners: new Listeners(),
      entities: new Map(),
      walls: options.levels.maps,
      clock,
      options: { follow },
    };
    this.parts.listeners.add("enter", ({ id }: RemoteEntity) => options.entered(id));
    this.parts.listeners.add("leave", ({ id }: RemoteEntity): void => {
      this.heardTimes.delete(id);
      options.left(id);
    });
    link.connect().catch(joining.reject);
  }

  get id(): number {
    return this.session.welcome.id;
  }

  get position(): Position {
    return this.session.mover.position;
  }

  get zone(): ZoneInfo | undefined {
    return this.session.zone;
  }

  get level(): BotLevel | undefined {
    const { level } = this.session.view;
    return level && this.options.levels.levelOf(level.walls.map);
  }

  get hasTopSpeed(): boolean {
    return this.session.welcome.hasTopSpeed;
  }

  get maxError(): number {
    return this.session.welcome.precision / 2;
  }

  view(): ReadonlyMap<number, Position> {
    return new Map(this.parts.entities.values().map(({ id, position }: RemoteEntity) => [id, position]));
  }

  move(to: Position): void {
    const { mover, zone } = this.session;
    if (zone) mover.move(to, undefined, zone);
  }

  say(text: string): void {
    this.send(BuiltInId.talk, encodePlain(TALK, { text }));
  }

  send(id: number, body: Uint8Array): void {
    try {
      this.session.messages.send(FrameType.message, id, body);
    } catch (error) {
      this.parts.link.close(new ClientError("bad-frame", String(messageOf(error))));
    }
  }

  close(): void {
    this.parts.link.close(new ClientError("closed", "The bot has left."));
  }

  welcomed(welcome: Welcome): void {
    this.current = new ClientSession(welcome, this.parts, this.parts.options.follow);
  }

  ready(): void {
    // A Close in the same write must count as a refusal.
    queueMicrotask((): void => {
      this.parts.link.hasJoined = this.parts.link.error === undefined;
      this.joining.resolve(this);
    });
  }

  transferred(welcome: Welcome): void {
    this.current?.noteTransfer(welcome);
    this.options.transferred();
  }

  clockAdjusted(): void {
    this.current?.adjustToClock();
  }

  /** A drop must be counted, and not hidden by reconnecting. */
  interrupted(error: ClientError): void {
    this.parts.link.close(error);
  }

  closed(error: ClientError): void {
    const isReload = this.current?.welcome.isDev && error.reason === "shutdown";
    this.current?.end(error);
    if (!this.parts.link.hasJoined) this.joining.reject(error);
    else if (error.reason !== "closed") this.options.dropped(`${error.reason}: ${error.message}`, isReload);
  }

  /** The link calls it with no `this`. */
  readonly frame = (type: number, payload: ByteReader): void => {
    const { sentMoves, heard, received, corrected } = this.options;
    if (isMessage(type)) {
      received(readMessageHead(type, payload).id, payload.bytes.subarray(payload.at, payload.end));
      return;
    }
    const { bytes, at, end } = payload;
    this.session.handleFrame(type, payload);
    if (type === FrameType.place && !decodePlain(PLACE, bytes.subarray(at, end)).isTeleport) corrected();
    const table = new ByteReader(bytes, at, end);
    if (type === FrameType.rebase) this.isRenewing = true;
    // The new node has its own times, and repeats moves that were heard long ago.
    if (type === FrameType.view && this.isRenewing)
      for (const [id = 0, time = 0] of readTable(table, SNAPSHOT_COLUMNS)) this.heardTimes.set(id, time);
    if (type !== FrameType.snapshot && type !== FrameType.track) return;
    this.isRenewing = false;
    if (type === FrameType.track) table.varint();
    for (const row of readTable(table, SNAPSHOT_COLUMNS, true)) {
      const [id = 0, time = 0] = row;
      // A track repeats rows, and only the first sight of each is a delay.
      if (time <= (this.heardTimes.get(id) ?? 0)) continue;
      if (type === FrameType.track) this.heardTimes.set(id, time);
      const sentAtMs = sentMoves.sentAtMs(id, row[Column.x] ?? 0, row[Column.z] ?? 0);
      if (sentAtMs !== undefined && id !== this.id) heard(id, sentAtMs);
    }
  };

  private get session(): ClientSession {
    if (this.current === undefined) throw new Error("the bot has not been welcomed");
    return this.current;
  }
}

/** Reports each move as it is first sent, and each transfer that it declines. Each is the first frame of its write. */
class NotingLink extends ServerLink {
  noteMove: (x: number, z: number) => void = (): void => {};
  noteDeclined: () => void = (): void => {};
  private notedNumber: number = 0;

  override sendOnStream(): void {
    this.noteFrame();
    super.sendOnStream();
  }

  override sendUnreliably(): boolean {
    this.noteFrame();
    return super.sendUnreliably();
  }

  private noteFrame(): void {
    const frame = new ByteReader(this.out.bytes, 0, this.out.length);
    const type = frame.remaining > 0 && frame.byte();
    if (type === FrameType.transfer) this.noteDeclined();
    if (type !== FrameType.move) return;
    const { number, motion } = readMove(IN_STEPS, new ByteReader(frame.take(frame.varint())), 0);
    if (number > this.notedNumber) this.noteMove(motion.position.x, motion.position.z);
    this.notedNumber = number;
  }
}
