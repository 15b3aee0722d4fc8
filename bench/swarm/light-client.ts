import type { Position } from "../../src/api/position";
import type { SentMoves } from "../../src/bots/sent-moves";
import { HELLO, PING, PLACE, PONG, WELCOME } from "../../src/client/control";
import { decodePlain, encodePlain } from "../../src/client/plain-protobuf";
import type { ClientSocket, Dial } from "../../src/client/socket";
import { Reckoner } from "../../src/motion/reckoner";
import { DatagramSeal } from "../../src/protocol/compact/datagram";
import { COMPACT_VERSION, CompactWriter, FrameType } from "../../src/protocol/compact/frames";
import { MotionCodec } from "../../src/protocol/compact/motion-rows";
import { CompactReader } from "../../src/protocol/compact/reader";
import { FrameSequence } from "../../src/protocol/compact/sequence";
import type { Motion } from "../../src/protocol/motion";
import type { Player, Seat } from "./player";

const PROBE_INTERVAL_MS: number = 500;

/** Sends just what the real client would, but reads only pings and sets no timers. */
export class LightClient implements Player {
  readonly joined: PromiseWithResolvers<Player> = Promise.withResolvers();
  id: number = 0;
  private readonly out: CompactWriter = new CompactWriter();
  private readonly stream: ClientSocket;
  private side: { readonly socket: ClientSocket; readonly seal: DatagramSeal } | undefined;
  private motion: { readonly reckoner: Reckoner; readonly codec: MotionCodec } | undefined;
  private hasUdp: boolean = false;
  private probeAtMs: number = 0;
  private clockOffsetMs: number = 0;
  private datagrams: number = 0;
  private readonly sequence: FrameSequence = new FrameSequence(0);
  private place: number = 0;
  private moves: number = 0;

  constructor(
    dial: Dial,
    { closed, token }: Seat,
    private readonly sentMoves: SentMoves,
  ) {
    const reader = new CompactReader(Number.POSITIVE_INFINITY, { frame: this.readFrame.bind(this), oversized: closed });
    this.stream = dial({ receive: (bytes: Uint8Array): void => reader.push(bytes), closed });
    this.out.appendFrame(FrameType.hello, encodePlain(HELLO, { version: COMPACT_VERSION, token, isResumable: true }));
    this.flush(false);
  }

  move(to: Position): void {
    const nowMs = performance.now();
    if (!this.hasUdp && nowMs >= this.probeAtMs) this.probe(nowMs);
    if (this.motion === undefined) return;
    const { reckoner } = this.motion;
    reckoner.observe(to, nowMs);
    const motion = reckoner.poll(nowMs);
    if (motion === undefined) return;
    this.appendMove(motion, this.motion.codec);
    this.flush(this.hasUdp && motion.durationMs > 0);
  }

  send(id: number, body: Uint8Array): void {
    const motion = this.motion?.reckoner.take(performance.now());
    if (motion && this.motion) this.appendMove(motion, this.motion.codec);
    this.out.appendMessage(FrameType.message, 0, id, body);
    this.flush(false);
  }

  private appendMove(motion: Motion, codec: MotionCodec): void {
    const { out, place } = this;
    const frame = out.beginFrame(FrameType.move);
    codec.appendMove(out, { number: ++this.moves, place, motion }, this.clockOffsetMs);
    out.endFrame(frame);
    this.sentMoves.note(
      this.id,
      Math.round(motion.position.x / codec.precision),
      Math.round(motion.position.z / codec.precision),
    );
  }

  private readFrame(type: number, bytes: Uint8Array, start: number, end: number): void {
    if (!this.sequence.takeFromStream(type, bytes, start, end)) return;
    if (type === FrameType.ping) this.answerPing(bytes.subarray(start, end), false);
    else if (type === FrameType.welcome) this.readWelcome(bytes.subarray(start, end));
    else if (type === FrameType.place) {
      this.place = decodePlain(PLACE, bytes.subarray(start, end)).number;
      this.joined.resolve(this);
    }
  }

  private readWelcome(payload: Uint8Array): void {
    const { id, precision, tolerance, timeMs, udp: offer } = decodePlain(WELCOME, payload);
    const { udp } = this.stream;
    this.id = id;
    this.clockOffsetMs = timeMs - performance.now();
    this.motion = {
      reckoner: new Reckoner(tolerance, { x: 0, y: 0, z: 0, facing: 0 }),
      codec: new MotionCodec(precision),
    };
    if (!offer || !udp) return;
    const frame = (type: number, bytes: Uint8Array, start: number, end: number): void => {
      if (type === FrameType.ping) this.answerPing(bytes.subarray(start, end), true);
    };
    const socket = udp.open(offer.host, offer.port, (datagram: Uint8Array): void => {
      if (!this.side?.seal.accept(datagram)) return;
      this.datagrams++;
      const gapReport = this.sequence.readDatagram(datagram, frame);
      if (gapReport) this.stream.send(gapReport);
    });
    this.side = { socket, seal: new DatagramSeal(offer.session, offer.clientKey, offer.serverKey, udp.cipher) };
  }

  private answerPing(payload: Uint8Array, isDatagram: boolean): void {
    const { id, link } = decodePlain(PING, payload);
    if (link) this.clockOffsetMs = link.clockOffsetMs;
    if (!isDatagram) this.hasUdp = link?.udp ?? false;
    this.out.appendFrame(
      FrameType.pong,
      encodePlain(PONG, {
        id,
        clockMs: performance.now(),
        received: this.sequence.receivedCount,
        datagrams: this.datagrams,
      }),
    );
    this.flush(isDatagram);
  }

  private probe(nowMs: number): void {
    this.probeAtMs = nowMs + PROBE_INTERVAL_MS;
    this.out.appendFrame(FrameType.padding, new Uint8Array(16));
    this.flush(true);
  }

  private flush(asDatagram: boolean): void {
    const { side, out } = this;
    const datagram = asDatagram ? side?.seal.seal(out.contents()) : undefined;
    if (datagram) side?.socket.send(datagram);
    else this.stream.send(out.contents());
    out.length = 0;
  }
}
