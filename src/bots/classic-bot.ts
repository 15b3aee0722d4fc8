import { fromBinary } from "@bufbuild/protobuf";
import type { Position } from "../api/position";
import { messageOf } from "../base/errors";
import type { ClientSocket, Dial } from "../client/socket";
import type { FrameLayout } from "../config/choices";
import { BroadCastSchema, PositionSchema, TalkSchema } from "../gen/pb/classic_pb";
import { BroadcastType, BuiltInId, SERVER_PID } from "../protocol/built-in-messages";
import { ByteReader } from "../protocol/byte-reader";
import { FrameReader } from "../protocol/classic/frame-reader";
import { FrameWriter } from "../protocol/classic/frames";
import { moveDecoder } from "../protocol/classic/move";
import type { Decoder } from "../protocol/decoder";
import { encodeMessage } from "../protocol/encode-message";
import { ClientView } from "../testing/client-view";
import { type Bot, type BotOptions, JOIN_TIMEOUT_MS } from "./bot";

const MAX_BODY_BYTES: number = 2 ** 24;
const PID_TAG: number = 0x08;
/** In a move's broadcast, what is between the id and the length of the position. */
const MOVED: readonly number[] = [0x10, BroadcastType.moved, 0x22];

export function joinClassic(dial: Dial, options: BotOptions, layout: FrameLayout): Promise<Bot> {
  return new ClassicBot(dial, options, layout).joined.promise;
}

/** Only a watcher decodes frames about others, since decoding them costs more than the server spends to send them. */
class ClassicBot implements Bot {
  readonly joined: PromiseWithResolvers<Bot> = Promise.withResolvers();
  readonly zone: undefined = undefined;
  readonly maxError: number = 0;
  position: Position = { x: 0, y: 0, z: 0, facing: 0 };
  private readonly known: ClientView = new ClientView();
  private readonly decodePosition: Decoder<Position> = moveDecoder();
  private readonly out: FrameWriter;
  private readonly socket: ClientSocket;
  private readonly timeout: Timer;
  /** The last frame, if it was the server's own chat line. That is how a classic server says why it closes. */
  private closeReason: string | undefined;
  /** Where the server last said that this bot is. */
  private told: Position | undefined;
  private stage: "joining" | "playing" | "closed" = "joining";

  constructor(
    dial: Dial,
    private readonly options: BotOptions,
    layout: FrameLayout,
  ) {
    const reader = new FrameReader(layout, MAX_BODY_BYTES, {
      frame: this.readFrame.bind(this),
      oversized: (): void => this.fail(`its frames are not classic ones in the ${layout} layout`),
    });
    const receive = (bytes: Uint8Array): void => {
      try {
        reader.push(bytes);
      } catch (error) {
        this.fail(`a frame could not be read: ${messageOf(error)}`);
      }
    };
    this.out = new FrameWriter(layout);
    this.socket = dial({ receive, closed: (cause: string): void => this.fail(this.closeReason ?? cause) });
    this.timeout = setTimeout(() => this.fail(`no login came within ${JOIN_TIMEOUT_MS} ms`), JOIN_TIMEOUT_MS);
  }

  get id(): number {
    return this.known.id;
  }

  view(): ReadonlyMap<number, Position> | undefined {
    return this.options.isWatcher ? this.known.view : undefined;
  }

  move({ x, y, z, facing }: Position): void {
    this.position = { x: Math.fround(x), y, z: Math.fround(z), facing };
    this.options.sentMoves.note(this.id, this.position.x, this.position.z);
    this.send(BuiltInId.move, encodeMessage(PositionSchema, { X: x, Y: y, Z: z, V: facing }));
  }

  /** A refused move goes unnoticed if the one before it is confirmed in the same write. */
  poll(): void {
    this.position = this.told ?? this.position;
  }

  say(text: string): void {
    this.send(BuiltInId.talk, encodeMessage(TalkSchema, { Content: text }));
  }

  close(): void {
    if (this.stage === "closed") return;
    this.stage = "closed";
    clearTimeout(this.timeout);
    this.socket.close();
  }

  send(id: number, body: Uint8Array): void {
    this.out.length = 0;
    this.out.appendFrame(id, body);
    if (this.stage !== "closed") this.socket.send(this.out.contents().slice());
  }

  private readFrame(id: number, bytes: Uint8Array, start: number, end: number): void {
    const { isWatcher } = this.options;
    this.closeReason = undefined;
    if (id === BuiltInId.heartbeat) this.send(id, bytes.subarray(start, end));
    else if (id === BuiltInId.broadcast) {
      // Most frames are about others, and the first byte of the id shows that for nearly all of them.
      const isAnothers = bytes[start] === PID_TAG && (((bytes[start + 1] ?? 0) ^ this.id) & 0x7f) !== 0;
      if (isWatcher || !isAnothers) this.readBroadcast(bytes, start, end);
    } else if (isWatcher || id === BuiltInId.yourId) this.known.apply(id, bytes.subarray(start, end));
  }

  private readBroadcast(bytes: Uint8Array, start: number, end: number): void {
    const source = new ByteReader(bytes, start, end);
    // The usual form of a move is read by hand, which is many times faster.
    const pid = end > start && source.byte() === PID_TAG ? source.varint() : SERVER_PID;
    const { at } = source;
    if (
      MOVED.every((byte, index) => bytes[at + index] === byte) &&
      at + MOVED.length + 1 + (bytes[at + MOVED.length] ?? 0) === end
    ) {
      this.readPosition(pid, true, this.decodePosition(bytes, at + MOVED.length + 1, end));
      return;
    }
    const { Pid, Tp, Data } = fromBinary(BroadCastSchema, bytes.subarray(start, end));
    if (Data.case === "Content" && Pid === SERVER_PID) this.closeReason = Data.value;
    if (Data.case !== "P") return;
    const { X: x, Y: y, Z: z, V: facing } = Data.value;
    this.readPosition(Pid, Tp === BroadcastType.moved, { x, y, z, facing });
  }

  private readPosition(pid: number, isMove: boolean, position: Position): void {
    const { sentMoves, heard, isWatcher } = this.options;
    if (pid !== this.id && !isWatcher) return;
    const sentAtMs = sentMoves.sentAtMs(pid, position.x, position.z);
    if (pid !== this.id) {
      this.known.view.set(pid, position);
      if (isMove && sentAtMs !== undefined) heard(pid, sentAtMs);
      return;
    }
    // A position that this bot never sent is its spawn point, or the game's doing. A correction repeats the last one.
    const isCorrection = isMove && position.x === this.told?.x && position.z === this.told.z;
    if (isCorrection) this.options.corrected();
    if (isCorrection || sentAtMs === undefined) this.position = position;
    this.told = position;
    if (this.stage !== "joining") return;
    this.stage = "playing";
    clearTimeout(this.timeout);
    this.joined.resolve(this);
  }

  private fail(why: string): void {
    if (this.stage === "playing") this.options.dropped(why);
    if (this.stage === "joining") this.joined.reject(new Error(why));
    this.close();
  }
}
