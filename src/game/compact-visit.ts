import type { Cancel } from "../base/clock";
import { messageOf } from "../base/errors";
import type { Eventually } from "../base/eventually";
import type { Departure } from "../core/departure";
import { HelloSchema, LoadedSchema, PongSchema } from "../gen/ninegrid/compact_pb";
import { Failure_Reason, FailureSchema } from "../gen/ninegrid/failure_pb";
import type { LinkOwner } from "../link/links";
import { CompactViewer } from "../sync/compact/viewer";
import type { Connection, DatagramPort } from "../transport/connection";
import { ByteReader } from "../wire/byte-reader";
import { ClassicId } from "../wire/classic-messages";
import {
  COMPACT_VERSION,
  FrameType,
  forEachFrame,
  isNumbered,
  MESSAGE_OVERHEAD_BYTES,
  readMessageHead,
} from "../wire/compact-frames";
import { CompactReader } from "../wire/compact-reader";
import { DATAGRAM_HEADER_BYTES, TAG_BYTES } from "../wire/datagram";
import { protobufDecoder } from "../wire/decoder";
import type { FrameSink } from "../wire/frame-reader";
import { closeFrame, welcomeOf } from "./compact-greetings";
import type { PlayerHandle } from "./handles/player";
import { Pilot } from "./pilot";
import type { Runtime } from "./runtime";
import { Visit, type VisitHost } from "./visit";

const MAX_HELLO_BYTES: number = 16_384;
const decodeHello = protobufDecoder(HelloSchema);
const decodePong = protobufDecoder(PongSchema);
const decodeLoaded = protobufDecoder(LoadedSchema);

/** A compact client joins once it has said hello. This reads its frames, from the stream and from datagrams. */
export class CompactVisit extends Visit implements LinkOwner {
  private viewer: CompactViewer | undefined;
  private pilot: Pilot | undefined;
  private loadsZones: boolean = false;
  private cancelHelloTimer: Cancel | undefined;

  constructor(
    connection: Connection,
    runtime: Runtime,
    host: VisitHost,
    private readonly udp: DatagramPort | undefined,
  ) {
    const maxPayloadBytes = runtime.settings.maxFrameBytes + MESSAGE_OVERHEAD_BYTES;
    super(
      connection,
      runtime,
      host,
      "compact",
      (sink: FrameSink) => new CompactReader(maxPayloadBytes, sink, MAX_HELLO_BYTES),
    );
  }

  begin(): void {
    const { handshakeTimeoutMs } = this.runtime.settings;
    const message = `Timed out: no Hello came within ${handshakeTimeoutMs} ms. This port speaks the compact protocol.`;
    this.cancelHelloTimer = this.runtime.clock.after(handshakeTimeoutMs, () =>
      this.session.end({ reason: "handshake-timeout", message }),
    );
  }

  message(type: number, bytes: Uint8Array, start: number, end: number): void {
    const link = this.viewer?.link;
    try {
      if (link === undefined) this.greet(type, bytes, start, end);
      else if (type === FrameType.pong)
        link.handlePong(decodePong(bytes, start, end), false, this.session.receivedAtMs);
      else {
        if (isNumbered(type)) link.receivedCount++;
        this.enqueue(type, bytes, start, end);
      }
    } catch (error) {
      this.endOverBadFrame(error);
    }
  }

  datagram(datagram: Uint8Array): void {
    const { session } = this;
    session.traffic.bytesIn += datagram.length;
    try {
      forEachFrame(datagram, DATAGRAM_HEADER_BYTES, datagram.length - TAG_BYTES, (type, bytes, start, end): void => {
        if (!session.admitFromSide(end - start)) return;
        if (type === FrameType.move || type === FrameType.unreliable) this.enqueue(type, bytes, start, end);
        if (type === FrameType.pong)
          this.viewer?.link.handlePong(decodePong(bytes, start, end), true, session.receivedAtMs);
      });
      session.charge(DATAGRAM_HEADER_BYTES + TAG_BYTES);
    } catch (error) {
      this.endOverBadFrame(error);
    }
  }

  override ended(departure: Departure): void {
    this.cancelHelloTimer?.();
    this.pilot?.stop();
    if (this.viewer) this.runtime.links.close(this.viewer.link);
    super.ended(departure);
  }

  override sayGoodbye(departure: Departure): void {
    super.sayGoodbye(departure);
    if (this.viewer) this.runtime.world.mail.callOn(this.viewer);
  }

  override close(departure: Departure): void {
    const frame = closeFrame(departure);
    if (frame) this.session.connection.write(frame, 0, frame.length);
    super.close(departure);
  }

  protected enterWorld(player: PlayerHandle): void {
    const { viewer, runtime } = this;
    if (viewer === undefined) return;
    viewer.welcome = welcomeOf(player.id, viewer.link, runtime);
    this.pilot = new Pilot(player, viewer, runtime, this.host.rules.judge, this.loadsZones && !this.session.hasEnded);
    player.pilot = this.pilot;
    player.appear();
    runtime.world.mail.callOn(viewer);
  }

  protected handle(
    player: PlayerHandle,
    type: number,
    bytes: Uint8Array,
    start: number,
    end: number,
  ): Eventually<void> {
    try {
      const source = new ByteReader(bytes, start, end);
      if (type === FrameType.move) return this.handleMove(player, source);
      if (isNumbered(type) || type === FrameType.unreliable) return this.handleMessage(player, type, source);
      if (type === FrameType.loaded) this.pilot?.finishLoading(decodeLoaded(bytes, start, end).place);
      else if (type !== FrameType.padding)
        this.runtime.incidents.report("unknown-message", { player: player.id, type });
    } catch (error) {
      this.endOverBadFrame(error);
    }
  }

  private greet(type: number, bytes: Uint8Array, start: number, end: number): void {
    if (type !== FrameType.hello) throw new Error("this port speaks the compact protocol, which starts with a Hello");
    const { version, params, loadsZones } = decodeHello(bytes, start, end);
    if (version < COMPACT_VERSION) {
      const message = `This server speaks version ${COMPACT_VERSION} of the compact protocol, not ${version}.`;
      this.session.end({ reason: "bad-version", message });
      return;
    }
    this.cancelHelloTimer?.();
    this.loadsZones = loadsZones;
    this.viewer = new CompactViewer(this.session, this.runtime.links.open(this.session, this.udp, this));
    this.join(this.viewer, params);
  }

  private handleMove(player: PlayerHandle, source: ByteReader): Eventually<void> {
    const { replicas } = this.runtime;
    const move = replicas.codec.readMove(source, -replicas.epochMs);
    return this.pilot?.steering.report(move, player.messageArrivedAtMs);
  }

  private handleMessage(player: PlayerHandle, type: number, source: ByteReader): Eventually<void> {
    const { lead, id } = readMessageHead(type, source);
    if (id === ClassicId.move) throw new Error("a move has a frame type of its own");
    player.ticket = type === FrameType.ticketed ? lead : 0;
    if (player.ticket === 0 || this.runtime.hooks.routes.get(id)?.isRequest)
      return this.host.rules.router.dispatch(player, id, source.bytes, source.at, source.end);
    this.runtime.incidents.report("unknown-message", { player: player.id, id });
    const message = `The game has no onRequest for message id ${id}.`;
    player.answer(FailureSchema, { requestId: id, reason: Failure_Reason.NO_HANDLER, message });
  }

  private endOverBadFrame(error: unknown): void {
    this.session.end({ reason: "bad-frame", message: `A frame could not be read: ${messageOf(error)}.` });
  }
}
